import pytest

import harkback
from harkback.core import clock
from harkback.learning.experiences.mining import MiningReport, mine
from harkback.learning.experiences.store import Sighting, learn
from harkback.memory.read.commands import working_commands

REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:5432"


@pytest.fixture
def logged(agent):
    return lambda session, *store, **options: agent(session, *store, live=False, captured=True, **options)


def mined(store, type, project="shop"):
    mine(store.engine)
    return store.experiences(project=project, type=type)


def test_a_fix_from_a_log_is_given_live(logged, agent, keyword_store):
    logged("one").overcome(REFUSED, "docker compose up -d db")
    assert len(mined(keyword_store, "fix")) == 1
    assert "docker compose up -d db" in agent("two").fail("pytest", REFUSED).text


def test_only_sessions_with_new_calls_are_read(logged, keyword_store):
    one = logged("one")
    one.fail("./seed", REFUSED)
    logged("two").run("ls")
    assert mine(keyword_store.engine) == MiningReport(sessions=2)
    assert mine(keyword_store.engine) == MiningReport()
    one.run("pg_ctl start")
    one.run("./seed")
    assert mine(keyword_store.engine) == MiningReport(sessions=1, added=1)


def test_reading_many_sessions_again_changes_nothing(logged, keyword_store):
    for number in range(55):
        logged(f"s{number}").run("make test")
    (fact,) = mined(keyword_store, "fact")
    mine(keyword_store.engine, full=True)
    assert fact.details["occurrences"] == 55
    assert keyword_store.get(fact.id) == fact


def test_facts_hold_the_general_command_and_its_stack(logged, keyword_store):
    logged("one").run("uv run pytest tests/test_a.py::test_b -x -v")
    logged("one2").fail("tox", "bash: tox: command not found")
    facts = mined(keyword_store, "fact")
    assert {fact.text for fact in facts} == {
        "To run the tests in this project, run `uv run pytest`.",
        "This project's package manager is uv.",
    }
    assert facts[0].compatibility == {"language": "python", "package_manager": "uv"}


def test_a_fact_follows_the_project_and_gains_confidence(logged, keyword_store):
    logged("one").run("npm test")
    before = mined(keyword_store, "fact")
    logged("two").run("pnpm run test")
    after = mined(keyword_store, "fact")
    assert {fact.id for fact in after} == {fact.id for fact in before}
    assert all("pnpm" in fact.text and fact.confidence > before[0].confidence for fact in after)


def test_what_was_run_in_another_folder_is_no_fact(logged, keyword_store, tmp_path):
    logged("one", project=tmp_path).run("cd /opt/other && cargo test")
    logged("two", project=tmp_path).run(f"cd {tmp_path}/web && make test")
    assert [fact.details["command"] for fact in mined(keyword_store, "fact", tmp_path)] == ["cd web && make test"]


def test_a_procedure_says_what_it_achieves_and_how(logged, keyword_store):
    for session in ("one", "two"):
        one = logged(session)
        for command in ("pnpm build", "ls dist", "./scripts/sign.sh dist", "fly deploy"):
            one.run(command)
    (procedure,) = mined(keyword_store, "procedure")
    assert procedure.text == "To build and deploy: `pnpm build`; `./scripts/sign.sh dist`; `fly deploy`."
    assert procedure.details["steps"] == ["pnpm build", "./scripts/sign.sh dist", "fly deploy"]
    assert (procedure.details["sessions"], procedure.details["occurrences"]) == (["one", "two"], 2)


def test_a_run_of_checks_is_a_procedure_once_it_recurs_and_committing_never_is(logged, keyword_store):
    for session, expected in (("one", []), ("two", [["one", "two"]])):
        one = logged(session)
        one.run("ruff check && mypy")
        one.hear("Commit that.")
        one.run('git add -A && git commit -m "Work" && git push')
        assert [found.details["sessions"] for found in mined(keyword_store, "procedure")] == expected


@pytest.mark.parametrize(("result", "failed"), [("Refused by the user.", True), ("added 3 packages", False)])
def test_a_command_that_the_user_objected_to_is_a_correction(logged, keyword_store, result, failed):
    one = logged("one")
    one.call("bash", {"command": "npm install"}, result, failed)
    one.hear("不要用 npm，用 pnpm")
    one.run("pnpm install")
    (correction,) = mined(keyword_store, "correction")
    assert correction.text == "The user objected to `npm install`, and `pnpm install` was run instead."
    assert "user" in {keyword_store.get(uid).role for uid in correction.cites}


def test_a_new_task_is_no_correction(logged, keyword_store):
    one = logged("one")
    one.run("npm install")
    one.hear("Now use the linter.")
    one.run("npm run lint")
    assert mined(keyword_store, "correction") == []


def test_an_error_is_a_failure_pattern_at_its_third_time_and_until_it_is_overcome(logged, keyword_store):
    for session, expected in (("one", 0), ("two", 0), ("three", 1)):
        logged(session).fail("pytest", REFUSED)
        assert len(mined(keyword_store, "failure")) == expected
    logged("four").overcome(REFUSED, "docker compose up -d db")
    assert mined(keyword_store, "failure") == []


def test_a_mended_test_is_too_weak_for_recall_until_it_recurs(logged, keyword_store):
    for session, lasting in (("one", False), ("two", True)):
        one = logged(session)
        one.fail("pytest", "AssertionError: the snapshot is out of date")
        one.edit("snapshot.json")
        one.run("pytest")
        (fix,) = mined(keyword_store, "fix")
        assert (fix.confidence >= keyword_store.settings.recall_min_confidence) is lasting
        assert (fix.expires is None) is lasting


def test_new_evidence_does_not_undo_feedback(logged, keyword_store):
    logged("one").run("make test")
    keyword_store.feedback(mined(keyword_store, "fact")[0].id, "wrong")
    logged("two").run("make test")
    assert mined(keyword_store, "fact") == []


def test_forgotten_turns_teach_nothing(logged, keyword_store):
    logged("one").run("make test")
    keyword_store.forget(keyword_store.records(session="one", project="shop")[0].id)
    assert mined(keyword_store, None) == []


def test_recall_gives_an_experience_but_never_more_than_three(logged, store):
    for name in ("billing", "search", "mail", "admin", "cart"):
        logged(name, store).run(f"pnpm --filter {name} test")
    mine(store.engine)
    store.wait_indexed()
    block = store.recall("How do I run the tests in this project?", project="shop", max_items=10)
    assert 1 <= sum(hit.kind == "experience" for hit in block.hits) <= 3


def test_experiences_are_worded_in_chinese(logged, tmp_path):
    with harkback.open(tmp_path, encoder="none", language="zh") as store:
        logged("one", store).run("make test")
        assert mined(store, "fact")[0].text == "在本项目中运行测试：运行 `make test`。"


def test_failures_are_counted_once_however_they_were_seen(agent, keyword_store):
    agent("live").fail("pytest", REFUSED)
    agent("log", live=False, captured=True).fail("pytest", REFUSED)
    agent("both", captured=True).overcome(REFUSED, "pg_ctl start")
    agent("once").fail("make", "make: cc: command not found")
    agent("elsewhere", project="blog").fail("pytest", REFUSED)
    (failure,) = keyword_store.failures(project="shop")
    assert (failure.count, failure.sessions, failure.command) == (3, 3, "pytest")
    assert "pg_ctl start" in keyword_store.experience(failure.fix).text
    assert len(keyword_store.failures(all_projects=True, min_count=1)) == 3
    assert keyword_store.failures(project="shop", since="2999-01-01") == []


@pytest.mark.parametrize(
    ("ran", "taught"),
    [
        ("go test ./internal/cart/ -run TestEmptyCart -count=1", "go test ./..."),
        ("go test -tags integration -race ./a/... -o out 2>&1 | tail", "go test -tags integration -race ./..."),
        ("go test -run=^$ -bench=Cart .", "go test ./..."),
        ("go test -c ./internal/billing -o /dev/null 2>&1", None),
        ("go build -o /tmp/try ./cmd/shop", None),
        ("go build -o bin/shop ./cmd/shop", "go build -o bin/shop ./cmd/shop"),
        ('pnpm --filter web test -- --grep "Cart|Checkout" # again', "pnpm --filter web test"),
        ("npm test -- --watchAll=false Cart", "npm test -- --watchAll=false"),
        ("npx vitest run src/a.test.ts --reporter dot", "npx vitest run"),
        ("cargo test -p shop --features pg empty_cart -- --nocapture", "cargo test --features pg"),
        ("timeout 60 python -m unittest tests.test_cart > /tmp/log", "python -m unittest"),
        ("python manage.py test shop.tests --settings shop.ci", "python manage.py test --settings shop.ci"),
        ("./gradlew test --tests '*Cart*'", "./gradlew test"),
        ("mvn test -Dtest=CartTest", "mvn test"),
        ("TEST=cart CI=1 make test FILE=a.py", "CI=1 make test"),
        ("pytest -c ci.ini tests/ --junitxml out/a.xml", "pytest -c ci.ini tests/"),
        ("pytest -n 4 --doctest-modules -q", "pytest -n 4 --doctest-modules"),
        ("npx eslint --fix src/a.ts", "npx eslint --fix ."),
        ("cargo clippy --all-targets -- -D warnings", "cargo clippy --all-targets -- -D warnings"),
        ("(cd web && ls); make test", "make test"),
        ("for p in a b; do pnpm --filter $p build; done", None),
        ('make test "', None),
        ("RUN_ID=k7Qx9Zp2Lw4Rt8Vb make test", 'RUN_ID="$RUN_ID" make test'),
        ("export API_TOKEN=k7Qx9Zp2Lw4Rt8Vb && make test", 'export API_TOKEN="$API_TOKEN" && make test'),
    ],
)
def test_a_learned_command_is_runnable_and_general(logged, keyword_store, ran, taught):
    logged("one").run(ran)
    facts = [fact.details for fact in mined(keyword_store, "fact") if fact.details["purpose"] != "package_manager"]
    assert [fact["command"] for fact in facts] == [taught] * bool(taught)


def test_no_fix_keeps_a_variables_random_value(logged, keyword_store):
    logged("one").overcome(REFUSED, "docker run -e SALT=k7Qx9Zp2Lw4Rt8Vb -d postgres")
    assert 'SALT="$SALT" -d' in mined(keyword_store, "fix")[0].text


def test_a_narrow_command_that_an_earlier_version_taught_is_archived(logged, keyword_store):
    details = {"type": "fact", "purpose": "test", "command": "go test -run TestCart"}
    text = "To run the tests in this project, run `go test -run TestCart`."
    old = Sighting("fact", "old", text, "before", clock.now(), details=details)
    learn(keyword_store.engine, "shop", [old])
    logged("one").run("go test ./... && go test ./cart")
    assert [fact.details["command"] for fact in mined(keyword_store, "fact")] == ["go test ./..."]


def test_a_projects_commands_are_listed_by_purpose_with_the_best_first(logged, keyword_store):
    logged("one").run("ruff check && uv run pytest")
    logged("blog", project="blog").run("make build")
    mine(keyword_store.engine)
    assert [found.line for found in working_commands(keyword_store.engine, "shop")] == [
        "test: `uv run pytest`",
        "lint: `ruff check`",
    ]
    for session in ("two", "three"):
        logged(session).run("make test")
    mine(keyword_store.engine)
    best = working_commands(keyword_store.engine, "shop")[0]
    assert best.command == "make test"
    keyword_store.forget(best.record.id)
    assert working_commands(keyword_store.engine, "shop")[0].command == "uv run pytest"
