import json

import pytest

from harkback.memory.formats.logs.tool_calls import OWN_TOOLS, tool_turn
from harkback.memory.formats.logs.tool_results import has_failed
from harkback.memory.safety.private_spans import without_private


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x</private>b", "a b"),
        ("a <PRIVATE>x\ny", "a"),
        ("<private>x<private>y</private>z</private>b", "b"),
        ('<harkback-memory n="1">\n<private>\n</harkback-memory>\nb', "b"),
        (" a </private> List<privateKey> ", " a </private> List<privateKey> "),
    ],
)
def test_private_spans_and_own_blocks_are_removed(text, kept):
    assert without_private(text) == kept


def test_a_call_and_its_result_are_one_turn():
    turn = tool_turn("shell", '{"command": ["bash", "-lc", "make\\ntest"]}', "\x1b[31mboom\x1b[0m\n[exit code: 2]")
    assert (turn.role, turn.speaker, turn.text) == ("tool", "shell", "shell: make test\nboom\n[exit code: 2]")
    assert turn.details == {"args": {"command": ["bash", "-lc", "make\ntest"]}, "failed": True}


def test_output_and_arguments_are_bounded_and_keep_both_ends():
    args = {"content": "x" * 99_999, "file_path": "a.py", "edits": [{"old": "y" * 999, "new": ["z" * 99] * 99}] * 99}
    turn = tool_turn("Write", args, "head" + "." * 99_999 + "tail")
    assert turn.text.startswith("Write: a.py\nhead") and turn.text.endswith("tail") and len(turn.text) < 2_100
    assert turn.details["args"]["file_path"] == "a.py" and len(json.dumps(turn.details)) < 3_000


@pytest.mark.parametrize("padding", [170, 975, 990])
def test_no_half_of_a_secret_or_private_span_survives_the_cut(token, padding):
    text = "." * padding + f" {token} " + "." * 3_000 + "<private>" + "diary " * 300 + "</private>"
    dumped = tool_turn("Bash", {"command": text}, text).model_dump_json()
    assert token[:8] not in dumped and "diary" not in dumped


def test_a_password_in_its_own_argument_is_redacted():
    password = "Xk3" + "9fQ2zLw"
    assert password not in tool_turn("shell", {"command": ["login", "--password", password]}, "").model_dump_json()


@pytest.mark.parametrize("prefix", ["", "mcp__harkback__", "mcp__plugin_x_y__"])
def test_own_tools_are_not_kept(prefix):
    assert [tool_turn(prefix + tool, {}, "a memory") for tool in OWN_TOOLS] == [None] * 7


def test_own_commands_are_not_kept_but_mentions_are():
    assert tool_turn("Bash", {"command": "cd x && harkback search vpn"}, "a memory") is None
    assert tool_turn("Bash", {"command": "grep harkback notes"}, "").text == "Bash: grep harkback notes"


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ("Exit code 127\nnot found", True),
        ("Exit code: 0\nWall time: 1 s\nOutput:\nExit code: 1", False),
        ("Chunk ID: a\nWall time: 1 s\nProcess exited with code 2\nOriginal token count: 3\nOutput:\nno", True),
        ('{"output":"no","metadata":{"exit_code":1}}', True),
        ('{"output":"Exit code 1","metadata":{"exit_code":0}}', False),
        ({"stdout": "Exit code 1", "stderr": "warning", "interrupted": False}, False),
        ({"content": [{"type": "text", "text": "no"}], "isError": True}, True),
        ([{"type": "text", "text": "no\n[exit code: 1]\n"}], True),
        ("the log says\n[exit code: 1]\nand goes on", False),
        ("failed in sandbox MacosSeatbelt", True),
        (None, False),
    ],
)
def test_failure_is_read_from_the_hosts_own_marks(result, failed):
    assert has_failed(result) is failed
