import json

import pytest

from harkback.memory.formats.logs.dialogs import answers
from harkback.memory.formats.logs.tool_calls import tool_turn

BROKER, RETRIES = 'Which "broker" should orders use?', "How many retries?"
OPTIONS = [{"label": f"Option {n}", "description": "A long account of it. " * 40} for n in range(4)]
ARGS = {"questions": [{"id": "a", "question": BROKER, "options": OPTIONS}, {"id": "b", "question": RETRIES}]}
TYPED = 'Three, "at most". ' + "And here is why. " * 200 + "That is all"
PAIRS = f'"{BROKER}"="NATS", "{RETRIES}"="{TYPED}"'


@pytest.fixture
def answered(keyword_store):
    def answered(tool, result, failed=False):
        (turn,) = keyword_store.capture("s", [tool_turn(tool, ARGS, result, failed=failed)])
        return answers(turn)

    return answered


@pytest.mark.parametrize(
    ("tool", "result"),
    [
        ("AskUserQuestion", f"User has answered your questions: {PAIRS}. You can now continue with the answers."),
        ("AskUserQuestion", f"Your questions have been answered: {PAIRS}. You can now continue with these answers."),
        ("AskUserQuestion", ARGS | {"answers": {BROKER: "NATS", RETRIES: TYPED}}),
        (
            "request_user_input",
            {"answers": {"a": {"answers": ["NATS"]}, "b": {"answers": ["None of the above", f"user_note: {TYPED}"]}}},
        ),
        (
            "ask_user_question",
            json.dumps({"answers": [{"id": "b", "custom": TYPED}, {"id": "a", "selected": ["NATS"]}]}),
        ),
    ],
    ids=["claude-code-older", "claude-code", "claude-code-hook", "codex", "dsh"],
)
def test_a_dialog_gives_its_questions_and_answers_uncut(answered, tool, result):
    assert answered(tool, result) == [(BROKER, "NATS"), (RETRIES, TYPED)]


def test_a_note_belongs_to_the_answer_and_a_preview_does_not(answered):
    pairs = f'"{BROKER}"="NATS" selected preview:\nbus = "nats" notes: self-hosted, "{RETRIES}"=(no option selected)'
    result = f"Your questions have been answered: {pairs}. You can now continue with these answers in mind."
    assert answered("AskUserQuestion", result) == [(BROKER, "NATS, self-hosted")]


def test_only_the_hosts_own_answered_dialog_speaks_for_the_user(answered):
    assert answered("mcp__quiz__AskUserQuestion", PAIRS) == []
    assert answered("AskUserQuestion", PAIRS, failed=True) == []
    assert answered("AskUserQuestion", "The user did not answer.") == []
