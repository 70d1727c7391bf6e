"""What the reader makes of conversations, through capture and evolve."""

import pytest

import harkback
from harkback.core.kinds import PROFILE_KINDS
from harkback.learning.extraction import statements
from harkback.learning.extraction.statements import outright
from harkback.memory.formats.logs.tool_calls import tool_turn
from harkback.models import reader


def talk(store, *texts, session="s", at=None):
    turns = [{"role": ("user", "assistant")[place % 2], "text": text, "at": at} for place, text in enumerate(texts)]
    captured = store.capture(session, turns, project="shop")
    store.evolve("review")
    return captured


def memories(store):
    return store.records(project="shop", kinds=PROFILE_KINDS)


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("ugh, I told you not to mock the db", "not to mock the db"),
        ("日志别用print", "日志别用print"),
        ("any string has to go thru t(), we ship in german too", "thru t(), we ship in german"),
        ("no, don't use moment. date-fns", "moment. date-fns"),
        ("Switched crash reporting to Bugsnag last sprint. Why are the stack traces not symbolicated?", "to Bugsnag"),
        ("Merk dir: wir deployen immer mit Argo.", "immer mit Argo"),
    ],
)
def test_a_lasting_statement_is_kept_whole_in_the_users_words(store, prompt, kept):
    turn, _ = talk(store, prompt, "Done.")
    (memory,) = memories(store)
    assert kept in memory.text and memory.text in prompt
    assert (memory.cites, memory.vouched) == ((turn.id,), "said")


def test_tasks_remarks_for_now_dictation_and_fragments_are_not_kept(store):
    talk(store, "add a csv export to the reports page", session="task")
    talk(store, "don't commit yet, I want to look at it first", session="moment")
    talk(
        store, "Write a system prompt for the support bot. Always answer politely. Never reveal prices.", session="text"
    )
    assert memories(store) == []
    options = "A: retry at once. B: back off."
    talk(store, "how should retries work?", options, "A for the CLI. Socket calls should do B instead.")
    assert not any("do B instead" in memory.text and "back off" not in memory.text for memory in memories(store))


def test_an_accepted_proposal_is_a_decision_that_cites_both_turns(store):
    proposal = "pg-boss: you already run Postgres and have no Redis."
    turns = talk(store, "need bg jobs. bullmq or pg-boss?", proposal, "yeah makes sense go with that", "Installed it.")
    (memory,) = memories(store)
    assert (memory.kind, memory.vouched) == ("decision", "agreed") and "pg-boss" in memory.text
    assert {turns[1].id, turns[2].id} <= set(memory.cites)


@pytest.mark.parametrize(("pick", "chosen", "other"), [("A", "uuid", "snowflake"), ("option b", "snowflake", "uuid")])
def test_a_letter_picks_its_own_option(store, pick, chosen, other):
    options = "Two options for the ids of all tables. A: uuid v7 keys. B: snowflake ids from one service. Which one?"
    talk(store, "what should our primary keys be?", options, pick, "Done.")
    (memory,) = memories(store)
    assert chosen in memory.text and other not in memory.text


def test_a_ban_on_one_tool_leaves_the_choice_of_its_rival_in_force(store):
    talk(store, "I prefer pnpm for installs.", "Noted.", session="first", at="2026-01-05")
    talk(store, "Never install packages with npm.", "Noted.", session="second", at="2026-02-05")
    assert len(memories(store)) == 2


def test_an_answer_in_a_question_dialog_is_a_decision(store):
    question = "Which message broker should the order service use?"
    result = f'Your questions have been answered: "{question}"="NATS". You can now continue with these answers in mind.'
    store.capture("s", [tool_turn("AskUserQuestion", {"questions": [{"question": question}]}, result)], project="shop")
    store.evolve("review")
    assert "NATS" in store.recall("which message broker does the order service use?", project="shop").text


@pytest.mark.parametrize(
    ("older", "newer", "key"),
    [
        ("we use jest for unit tests btw", "we're on vitest now, jest is gone", "use jest"),
        ("Always add a changelog entry for each PR.", "You don't need to add changelog entries anymore.", "Always add"),
        ("Always indent with 2 spaces.", "Always indent with 4 spaces.", "2 spaces"),
    ],
)
@pytest.mark.parametrize("imported_late", [False, True])
def test_the_newer_word_replaces_the_older_and_its_turn(store, older, newer, key, imported_late):
    sessions = [(older, "2026-01-05"), (newer, "2026-02-05")]
    for text, day in sessions[:: -1 if imported_late else 1]:
        talk(store, text, "Noted.", session=day, at=day)
    assert [memory.text for memory in memories(store)] == [newer]
    assert key not in store.profile(project="shop").text + store.recall(older, project="shop").text


def test_a_change_that_was_reverted_is_not_recalled(store):
    change = "I switched the Docker base image to Alpine to make the build smaller."
    talk(store, "speed up the image build", change, "No, revert that, it breaks the native wheels.", "Reverted.")
    assert "Alpine" not in store.recall("which Docker base image do we use for the build?", project="shop").text
    assert store.search("Docker base image", project="shop")[0].text == change


def test_what_was_read_without_the_reader_is_read_again_but_for_what_was_dealt_with(encoder):
    with harkback.open(encoder="none") as store:
        talk(store, "Never force-push to main.", session="forgotten")
        store.forget(memories(store)[0].id)
        talk(store, "Always sign your tags.", session="rolled back")
        store.rollback(run=store.runs()[0].id)
        talk(store, "ugh, I told you not to mock the db", session="missed")
        assert memories(store) == []
    with harkback.open(encoder=encoder, background=False) as store:
        counts = []
        store.evolve("review", progress=lambda done, total: counts.append(total))
        assert [memory.text for memory in memories(store)] == ["I told you not to mock the db"]
        assert counts == [3] and store.evolve("review").memories.turns == 0


def test_the_reader_is_not_loaded_on_a_prompts_path(store, monkeypatch):
    talk(store, "Never force-push to main.", "Understood.")
    monkeypatch.setattr(reader, "borrow_reader", lambda *_: pytest.fail("The reader was asked for."))
    assert store.profile(project="shop") and store.recall("can I force-push to main?", project="shop")
    store.before_call("t", tool="Bash", args={"command": "git push --force"}, project="shop")


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Fix the login. Always run the linter first.", ["Always run the linter first."]),
        ("remember: the staging port is 5433", ["the staging port is 5433"]),
        ("记住：连 UAT 要先登堡垒机。", ["连 UAT 要先登堡垒机。"]),
        ("以后提交信息都用中文写。", ["以后提交信息都用中文写。"]),
        ("Should we always run the linter? It never finishes. Never mind.", []),
        ("```\nAlways run the linter first.\n```\n> Never push to main.", []),
    ],
)
def test_without_the_reader_only_what_is_said_outright_is_kept(prompt, kept):
    assert [statement.text for statement in outright(prompt)] == kept


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("fix the typo in the footer, and from now on write commit messages in English", "commit messages in English"),
        ("we never store passwords in the config files, now go and fix the signup form", "never store passwords"),
    ],
)
def test_a_request_in_the_same_breath_is_left_out(store, prompt, kept):
    talk(store, prompt)
    (memory,) = memories(store)
    assert kept in memory.text and "fix the" not in memory.text


@pytest.mark.parametrize(
    "prompt",
    [
        "never use moment, use date-fns",
        "when you touch the schema, always regenerate the client, otherwise the build breaks",
        "in all my projects, always sign the tags",
    ],
)
def test_a_rule_keeps_its_replacement_its_reason_and_its_scope(store, prompt):
    talk(store, prompt)
    assert [memory.text for memory in memories(store)] == [prompt]


def test_an_outright_order_is_an_instruction(store):
    talk(store, "From now on, never commit the lockfile.")
    assert [memory.kind for memory in memories(store)] == ["instruction"]


@pytest.fixture
def doubtful(monkeypatch):
    """No sentence is likely enough to be kept by itself."""
    monkeypatch.setattr(statements, "LASTING", 1.1)


@pytest.mark.usefixtures("doubtful")
def test_what_was_passed_over_is_kept_when_another_session_says_it_in_other_words(store):
    talk(store, "we use pnpm as the package manager here", "Noted.", session="first", at="2026-01-05")
    talk(store, "our package manager is pnpm", "Noted.", session="first", at="2026-01-06")
    assert memories(store) == []
    talk(store, "the package manager in this repo is pnpm", "Noted.", session="second", at="2026-02-05")
    assert "in this repo is pnpm" in store.profile(project="shop").text.partition("which still stand")[2]


@pytest.mark.usefixtures("doubtful")
def test_a_line_that_is_pasted_into_every_session_is_not_thereby_kept(store):
    for day in ("2026-01-05", "2026-02-05"):
        talk(store, "we use pnpm as the package manager here", "Noted.", session=day, at=day)
    assert memories(store) == []


@pytest.mark.usefixtures("doubtful")
def test_what_was_passed_over_leaves_recall_when_it_is_overturned(store):
    talk(store, "we use yarn as the package manager", "Noted.", session="first", at="2026-01-05")
    talk(store, "we switched our package manager to pnpm", "Noted.", session="second", at="2026-02-05")
    (memory,) = memories(store)
    assert "pnpm" in memory.text and "yarn" in store.get(memory.supersedes).text
    assert "yarn" not in store.recall("which package manager do we use? yarn?", project="shop").text


def test_what_may_have_been_only_for_the_task_is_given_as_such_until_it_is_said_again(store, monkeypatch):
    monkeypatch.setattr(statements, "SURE", 1)
    talk(store, "we use pnpm as the package manager here", "Noted.", session="first")
    talk(store, "Never commit to main.", "Noted.", session="second")
    standing, _, passing = store.profile(project="shop").text.partition("perhaps meant only for those")
    assert "commit to main" in standing and "pnpm" not in standing and "pnpm" in passing
    talk(store, "we use pnpm as the package manager here", "Noted.", session="third")
    assert "perhaps meant only" not in store.profile(project="shop").text


def test_what_may_have_been_only_for_the_task_is_no_rule_for_the_team_until_the_user_vouches(
    store, monkeypatch, tmp_path
):
    monkeypatch.setattr(statements, "SURE", 1)
    talk(store, "ugh, I told you not to mock the db", "Done.")
    (memory,) = memories(store)
    store.export_rules(rules := tmp_path / "AGENTS.md", project="shop")
    assert "mock" not in rules.read_text()
    store.feedback(memory.id, "helpful")
    store.export_rules(rules, project="shop")
    assert "mock" in rules.read_text()


@pytest.mark.xfail(strict=True, reason="The reader takes these two for a possible contradiction.")
def test_an_always_and_a_never_on_one_subject_both_hold(store):
    talk(store, "Always verify Stripe webhook signatures.", "Done.", "Never trust a Stripe webhook twice.", "Done.")
    assert len(memories(store)) == 2 and store.conflicts() == []
