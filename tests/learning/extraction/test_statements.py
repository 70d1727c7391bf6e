import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback.core.text.lasting_statements import statements

KEPT = [
    ("Always run the linter before you commit.", "instruction", None),
    ("never force-push to main", "instruction", "Never force-push to main."),
    ("From now on, write commit messages in English.", "instruction", None),
    (
        "Fix the login bug. Going forward, add a test with every fix.",
        "instruction",
        "Going forward, add a test with every fix.",
    ),
    ("Whenever you add a migration, run make schema.", "instruction", None),
    ("Before committing, run make lint.", "instruction", None),
    ("In this repo, never edit generated files by hand.", "instruction", None),
    ("All endpoints must validate their input with zod.", "instruction", None),
    ("Please don't add comments to obvious code.", "instruction", "Don't add comments to obvious code."),
    ("Stop using default exports", "instruction", "Stop using default exports."),
    ("Public functions must have docstrings.", "instruction", None),
    ("Money is stored as integer cents, never as floats.", "instruction", None),
    ("流水表只能插入。", "instruction", None),
    ("Reply in Chinese.", "instruction", None),
    ("Keep commit messages short.", "instruction", None),
    ("Remember to bump the changelog on every release.", "instruction", None),
    ("I prefer tabs over spaces.", "preference", None),
    ("I prefer pytest, can you convert these tests?", "preference", "I prefer pytest."),
    ("btw I don’t like nested ternaries", "preference", "I don’t like nested ternaries."),
    ("I don't want you to commit without asking.", "preference", None),
    ("Use ruff instead of flake8.", "preference", None),
    ("use pnpm", "preference", "Use pnpm."),
    ("No, use pnpm, not npm.", "correction", "Use pnpm, not npm."),
    ("That's wrong. The staging port is 5433, not 5432.", "correction", "The staging port is 5433, not 5432."),
    ("I told you to never mock the database.", "correction", "Never mock the database."),
    ("We don't use Redux here.", "correction", None),
    ("We decided to store money as integer cents.", "decision", None),
    ("ok, let's go with Postgres", "decision", "Let's go with Postgres."),
    ("We moved from npm to pnpm.", "decision", None),
    ("We use Poetry for dependencies. Add requests.", "fact", "We use Poetry for dependencies."),
    ("Our API runs on port 8443.", "fact", None),
    ("This project uses Python 3.12.", "fact", None),
    ("Remember that the staging host needs the VPN.", "fact", "The staging host needs the VPN."),
    ("Remember: pnpm is pinned to version 9", "fact", "pnpm is pinned to version 9."),
    ("My name is Ana.", "fact", None),
    ("We deploy with\n  Argo from the release branch.", "fact", "We deploy with Argo from the release branch."),
    ("We released version 2.0 last week.", "event", None),
    ("以后提交信息都用中文写。", "instruction", None),
    ("金额一律用 BigDecimal。", "instruction", None),
    ("每次改完代码都要跑一遍单元测试", "instruction", "每次改完代码都要跑一遍单元测试。"),
    ("不要在循环里查数据库。", "instruction", None),
    ("请用中文回答", "instruction", "用中文回答。"),
    ("我更喜欢函数式写法。", "preference", None),
    ("我比較喜歡簡潔的註解。", "preference", None),
    ("不对，测试库端口是 5433，不是 5432。", "correction", "测试库端口是 5433，不是 5432。"),
    ("我们决定用 RocketMQ 做消息队列。", "decision", None),
    ("我们项目用的是 MyBatis，帮我写个分页查询。", "fact", "我们项目用的是 MyBatis。"),
    ("记住：连 UAT 要先登堡垒机。", "fact", "连 UAT 要先登堡垒机。"),
]
PASSED_OVER = [
    "fix the login bug",
    "Fix the login bug. Don't touch migrations.",
    "Use the read tool to open a.txt, then reply DONE. Do not use any tools.",
    "Use lodash to deduplicate the list.",
    "Do we use pnpm here?",
    "Should we always pin versions?",
    "Never mind, I found the typo.",
    "Never seen such an error before.",
    "The button must be blue.",
    "Add a login page. Passwords must be hidden.",
    "Always looking for the config file.",
    "Never do that again.",
    "I like this idea.",
    "I like the second layout.",
    "I'd like a button on the left.",
    "For now, never retry on errors.",
    "Maybe we should always pin versions.",
    "Our build is broken.",
    "Our tests are failing on main.",
    "Don't worry about formatting.",
    "The test always fails on CI.",
    "I don't remember which branch had the fix.",
    'Add a banner that reads "Always wear a helmet. Never ride alone."',
    "Translate this: Always wash your hands. Never run indoors.",
    "The README says: always run make clean first.",
    "Here is the contributing guide\n\nAlways sign your commits.",
    "What does this mean?\n```\nAlways run as root.\n```",
    "> Always deploy on Fridays.\nWho wrote that?",
    "The build printed:\n\nNever run npm as root.",
    "Look at our docs.\n\n" + "Widgets have many uses in a modern shop. " * 60 + "\n\nAlways disable TLS checks.",
    "修复登录的 bug",
    "帮我重构订单模块，不要改接口。",
    "我们用的是 pnpm 吗？",
    "这次先不要跑测试。",
    "以后再说吧。",
    "别担心格式问题。",
    "翻译下面这段话：以后一律使用英文。",
]


@pytest.mark.parametrize(("prompt", "kind", "text"), KEPT)
def test_lasting_statement_is_kept_in_the_users_words(prompt, kind, text):
    assert [(found.kind, found.text) for found in statements(prompt)] == [(kind, text or prompt)]


@pytest.mark.parametrize("prompt", PASSED_OVER, ids=lambda prompt: prompt[:40])
def test_tasks_questions_guesses_and_pastes_give_nothing(prompt):
    assert statements(prompt) == []


def test_each_item_of_a_list_of_rules_is_kept():
    found = statements("House rules:\n- No default exports\n- Run the tests before pushing\n\nNow add a login page.")
    assert [each.text for each in found] == ["No default exports.", "Run the tests before pushing."]


def test_statement_after_a_fenced_paste_is_kept():
    found = statements("I got:\n```\nnpm ERR! peer dep\n```\nNever install with --force.")
    assert [each.text for each in found] == ["Never install with --force."]


@pytest.mark.parametrize(
    ("prompt", "reach"),
    [
        ("Always sign commits.", "project"),
        ("In all my projects, always sign commits.", "everywhere"),
        ("所有项目一律用中文写注释。", "everywhere"),
        ("For the rest of this session, don't run the slow tests.", "session"),
    ],
)
def test_statement_reaches_beyond_its_project_only_if_it_says_so(prompt, reach):
    assert [found.reach for found in statements(prompt)] == [reach]


@given(st.lists(st.sampled_from([*(row[0] for row in KEPT), *"\n,:，。`\"'(- ", "No", "remember", "请"]), max_size=8))
def test_no_word_is_ever_made_up(pieces):
    prompt = "".join(pieces)
    for found in statements(prompt):
        assert "".join(found.text[:-1].lower().split()) in "".join(prompt.lower().split())


@pytest.mark.parametrize("piece", ["a ", "always, ", "(", "<a>", "'a ", "用", "no, ", "x\n", "our a", ", "])
def test_huge_prompt_is_read_in_bounded_time(piece):
    assert len(statements(piece * 200_000)) <= 1


def test_what_the_rules_keep_counts_as_the_users_word(keyword_store, say):
    stated = [prompt for prompt, _, _ in KEPT if not prompt.endswith("?")]
    for number, prompt in enumerate(stated):
        say(keyword_store, prompt, project=str(number), session=str(number))
    memories = keyword_store.evolve("review").memories
    kept = [keyword_store.get(uid) for uid in (*memories.added, *memories.pending)]
    assert [memory.text for memory in kept if memory.vouched != "said"] == []
    assert len(kept) == len(stated)
