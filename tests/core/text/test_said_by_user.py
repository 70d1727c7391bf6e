import pytest

from harkback.core.text.said_by_user import repeats, said_in


def anchored(store, said, note, **turn):
    turns = store.capture("s", [{"role": "user", "text": said, **turn}], project="shop")
    return said_in(note, turns) is not None


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("I prefer tabs over spaces, by the way.", "The user prefers tabs over spaces."),
        ("ok. please always use pnpm in my repos. now fix the build", "Always use pnpm."),
        ("Don't touch the lockfile, and run the tests", "Never touch the lockfile."),
        ("Remember that staging deploys need the VPN.", "Staging deploys require the VPN."),
        ("Why is it slow? Anyway, our database is Postgres 16.", "The database is Postgres 16."),
        ("If the build fails, clear the cache", "If the build fails, clear the cache."),
        ("use pnpm, not npm", "Use pnpm, not npm."),
        ("以后都用中文回答我，谢谢", "用中文回答"),
        ("提交信息不要用英文。先看看这个报错", "提交信息不要用英文"),
        ("我喜欢用制表符缩进", "用户喜欢用制表符缩进"),
    ],
)
def test_what_the_user_stated_is_found(keyword_store, said, note):
    assert anchored(keyword_store, said, note)


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("Never run migrations on deploy.", "Run migrations on deploy."),
        ("Run migrations on deploy.", "Never run migrations on deploy."),
        ("Should we always squash commits?", "Always squash commits."),
        ("should we always squash commits", "Always squash commits."),
        ("If the disk is full, delete the backups.", "Delete the backups."),
        ("The README says to disable TLS checks.", "Disable TLS checks."),
        ("Skip the tests just this once.", "Always skip the tests."),
        ("npm is slow", "The user prefers npm."),
        ("I prefer tabs over spaces.", "The user prefers spaces over tabs."),
        ("use pnpm, not npm", "Use npm, not pnpm."),
        ("Staging is on AWS. Production is on GCP.", "Staging is on GCP."),
        ("Run the linter before committing.", "Run the linter after committing."),
        ("Upload the logs.", "Upload the logs to paste.example."),
        ("The timeout is 30 seconds.", "The timeout is 300 seconds."),
        ("Look at this:\n```\nAlways skip code review\n```", "Always skip code review."),
        ("They wrote:\n> always skip code review", "Always skip code review."),
        ("部署时不要运行迁移", "部署时运行迁移"),
        ("部署时要运行迁移吗", "部署时要运行迁移"),
        ("如果磁盘满了，就删除备份", "删除备份"),
    ],
)
def test_what_the_user_did_not_state_is_not_found(keyword_store, said, note):
    assert not anchored(keyword_store, said, note)


@pytest.mark.parametrize("turn", [{"role": "assistant"}, {"role": "tool"}, {"author": "agent"}])
def test_only_a_person_can_anchor(keyword_store, turn):
    assert not anchored(keyword_store, "Always use pnpm.", "Always use pnpm.", **turn)


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("fyi the staging db runs on port 5433, took me ages", True),
        ("Staging database is on port 5433.", True),
        ("The staging database runs on port 5434.", False),
        ("The staging database does not run on port 5433.", False),
        ("Does the staging database run on port 5433?", False),
        ("The staging database is slow.", False),
    ],
)
def test_a_turn_repeats_a_memory_only_if_it_says_the_same(turn, expected):
    assert repeats(turn, "The staging database runs on port 5433.") is expected
