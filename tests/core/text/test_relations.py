import pytest

from harkback.core.text.relations import bans_rival, changes_figure, is_equal, relate

SAME = [
    ("Staging deploys need the VPN.", "staging deploys need the vpn"),
    ("Staging deploys need the VPN.", "Staging deploys require a VPN."),
    ("Staging deploys need the VPN.", "The VPN is needed for staging deploys."),
    ("I prefer tabs.", "The user prefers tabs."),
    ("Run the linter on every commit.", "On every commit, run the linter."),
    ("Never run migrations on deploy.", "Don't run migrations on deploy."),
    ("Never run migrations on deploy.", "On deploy, never run migrations."),
    ("Always use pnpm.", "Use pnpm."),
    ("部署前需要连接VPN。", "部署之前需要连接 VPN"),
    ("这个项目使用pnpm管理依赖", "這個項目使用 pnpm 管理依賴。"),
    ("我喜欢用制表符缩进", "用户喜欢用制表符缩进"),
]
NEGATED = [
    ("Run migrations on deploy", "Never run migrations on deploy"),
    ("The tests need Docker.", "The tests don’t need Docker."),
    ("We use Redis for sessions.", "We no longer use Redis for sessions."),
    ("Enable caching in CI.", "Disable caching in CI."),
    ("Deploy with the VPN.", "Deploy without the VPN."),
    ("Squash commits, don't rebase.", "Don't squash commits, rebase."),
    ("I like verbose logs.", "I hate verbose logs."),
    ("部署时运行数据库迁移", "部署时不要运行数据库迁移"),
    ("测试需要Docker", "测试不需要Docker"),
    ("我喜欢用制表符缩进", "我不喜欢用制表符缩进"),
    ("生产环境开启调试日志", "生产环境关闭调试日志"),
]
CHANGED = [
    ("The staging port is 8080.", "The staging port is 9090."),
    ("The request timeout is 30 seconds.", "The request timeout is 60 seconds."),
    ("We deploy to eu-west-1.", "We deploy to us-east-2."),
    ("I prefer tabs over spaces.", "I prefer spaces over tabs."),
    ("Run the linter before the tests.", "Run the linter after the tests."),
    ("Alert when free disk is < 5 GB.", "Alert when free disk is > 5 GB."),
    ("The clock offset is 5.", "The clock offset is -5."),
    ("Copy the folder with cp -r.", "Copy the folder with cp -R."),
    ("Turn tracing on in production.", "Turn tracing off in production."),
    ("测试数据库的端口是5432", "测试数据库的端口是5433"),
    ("缓存过期时间是30分钟", "缓存过期时间改为60分钟"),
]
DISTINCT = [
    ("The gateway calls billing.", "Billing calls the gateway."),
    ("Use pnpm, not npm.", "Use npm, not pnpm."),
    ("Retry 3 times and wait 5 seconds.", "Retry 5 times and wait 3 seconds."),
    ("Admins can delete all projects.", "Admins can delete some projects."),
    ("It needs a token and a password.", "It needs a token or a password."),
    ("We chose plan A.", "We chose plan B."),
    ("The build was broken.", "The build is broken."),
    ('It binds like "&&".', 'It binds like "!".'),
    ("The loop is built on `if`.", "The loop is built on `while`."),
    ("The id is a long.", "The id is a long long."),
    ("内容与单元格的上边缘对齐", "内容与单元格的下边缘对齐"),
    ("网关调用计费服务", "计费服务调用网关"),
]
UNRELATED = [
    ("Note the deploy order.", "The deploy order matters for billing and search."),
    ("Staging runs on port 8080.", "Production runs on port 8080."),
    ("The staging database is Postgres.", "The staging database port is 5433."),
    ("The staging database needs the VPN.", "The staging database runs Postgres."),
    ("Never push to main.", "Never push to release."),
    ("Use pnpm.", "Use pnpm, not npm."),
    ("Ticket 101 is fixed in version 3.2.", "Ticket 102 is fixed in version 3.2."),
    ("The retry limit for job 1 is 5.", "The retry limit for job 2 is now 5."),
    ("工单101已经修复", "工单102已经修复"),
    ("日志级别是INFO", "前端使用React"),
]


@pytest.mark.parametrize(
    ("older", "newer", "relation"),
    [
        (*pair, relation)
        for relation, pairs in {"same": SAME, "negated": NEGATED, "changed": CHANGED, "unrelated": UNRELATED}.items()
        for pair in pairs
    ],
)
def test_statements_are_related_as_a_reader_would(older, newer, relation):
    assert relate(older, newer, None) == relation


@pytest.mark.parametrize(("one", "other"), DISTINCT + NEGATED + CHANGED)
def test_statements_that_differ_in_meaning_are_never_the_same(one, other):
    assert "same" not in (relate(one, other, 0.99), relate(other, one, 0.99))
    assert not is_equal(one, other)


@pytest.mark.parametrize(
    ("older", "newer", "expected"),
    [
        ("The staging port is 8080.", "The staging port is now 9090.", True),
        ("We use npm.", "We now use pnpm.", False),
        ("The deploy script is ops/deploy.sh.", "The deploy script is now broken.", False),
        ("缓存过期时间是30分钟", "缓存过期时间改为60分钟", True),
        ("The staging port is 8080.", "The staging port is 9090.", False),
        ("Upgraded Django to 4.2.", "Upgraded Django to 5.0.", False),
        ("Migrated schema 12 to Postgres.", "Migrated schema 13 to Postgres.", False),
        ("Migrated the billing schema to Postgres.", "Migrated the search schema to Postgres.", False),
        ("The memory limit of pool 1 is 5.", "The memory limit of pool 2 is now 5.", False),
        ("The memory limit of pool 1 is 5.", "The memory limit of pool 2 is now 6.", False),
        ("The memory limit of pool 1 is 5.", "The memory limit of pool 1 is now 6.", True),
        ("We use pnpm for app 1.", "We now use pnpm for app 2.", False),
    ],
)
def test_only_an_announced_new_figure_of_the_same_thing_replaces(older, newer, expected):
    assert changes_figure(older, newer) is expected


def test_equal_text_differs_at_most_in_spacing_its_first_letter_and_a_full_stop():
    assert is_equal("Staging deploys  need\nthe VPN.", "staging deploys need the VPN")
    assert is_equal("测试需要Docker。", "测试需要Docker")
    assert not is_equal("Run git add .", "Run git add")
    assert not any(is_equal(*pair) for pair in SAME)


@pytest.mark.parametrize(
    ("older", "newer", "both_hold"),
    [
        ("we use pnpm", "never use npm", True),
        ("别用 npm", "包管理用 pnpm", True),
        ("we use npm", "never use npm", False),
        ("we use pnpm", "don't use npm, use yarn", False),
        ("we use pnpm", "we use npm", False),
        ("we use pnpm", "use yarn, and don't commit the cache", False),
    ],
)
def test_a_ban_on_a_rival_is_told_from_a_change_of_tool(older, newer, both_hold):
    assert bans_rival(older, newer) == both_hold
