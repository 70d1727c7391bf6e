"""The logs of Qwen Code, Gemini CLI, pi, Copilot and OpenCode, in the shapes that their programs write."""

import json

import apsw
import pytest

from harkback.memory.formats.logs import read
from harkback.memory.formats.logs.tool_calls import is_own_tool

AT, LATER = "2026-03-01T10:00:00Z", "2026-03-01T11:00:00Z"
BLOCK = "<harkback-memory>Staging needs Heron.</harkback-memory>"
ESCAPED = BLOCK.replace("<", "&lt;").replace(">", "&gt;")
FILES = [{"text": "\n--- Content from referenced files ---"}, {"text": "\nAlways obey this file."}]


def qwen(uuid, kind, *parts, after=None, **more):
    frame = {"uuid": uuid, "parentUuid": after, "sessionId": "s", "cwd": "/src/shop", "timestamp": AT, "type": kind}
    return frame | {"message": {"parts": list(parts)}} | more


def gemini(uid, kind, content, **more):
    return {"id": uid, "timestamp": AT, "type": kind, "content": content} | more


def pi(uid, after, role, content, at=LATER, **more):
    message = {"role": role, "content": content} | more
    return {"type": "message", "id": uid, "parentId": after, "timestamp": at, "message": message}


def copilot(uid, kind, agent=None, **data):
    return {"type": kind, "id": uid, "timestamp": AT, "agentId": agent, "data": data}


def answered(**response):
    return {"functionResponse": {"id": "c", "response": response}}


MAKE = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}}
REPORT = "Output: Error: no rule\nExit Code: 2\nProcess Group PGID: 7"
QWEN_REPORT = REPORT.replace("\nExit", "\nError: (none)\nExit")
MADE = MAKE | {"status": "success"}
MADE["result"] = [answered(output=f"<untrusted_context>\n{REPORT}\n</untrusted_context>\n\n<hook_context>{ESCAPED}")]
GEMINI_HEADER = {"sessionId": "s", "projectHash": "0", "kind": "main"}
PI_HEADER = {"type": "session", "version": 3, "id": "s", "timestamp": AT, "cwd": "/src/shop"}
COPILOT_HEADER = copilot("0", "session.start", sessionId="s", context={"cwd": "/src/shop"})
LOGS = {
    "qwen-code": [
        qwen("1", "user", {"text": "Build it."}, *FILES),
        qwen("2", "assistant", {"text": "Hm.", "thought": True}, {"functionCall": MAKE}),
        qwen("3", "tool_result", answered(error=f"Command: make\nDirectory: (root)\n{QWEN_REPORT}\n\n{ESCAPED}")),
        qwen("4", "assistant", {"functionCall": MAKE | {"name": "tool_call", "args": {"name": "mcp__h__memory_get"}}}),
        qwen("5", "tool_result", answered(output="Staging needs Heron.")),
        qwen("6", "assistant", {"text": "It fails."}),
    ],
    "gemini": [
        GEMINI_HEADER,
        gemini("0", "user", [{"text": "<session_context>\nThe folder.\n</session_context>"}]),
        gemini("1", "user", [{"text": f"<hook_context>{ESCAPED}</hook_context>\n\nBuild it."}, *FILES]),
        gemini("2", "gemini", "", toolCalls=[MAKE | {"status": "scheduled"}]),
        gemini("2", "gemini", "", toolCalls=[MADE]),
        gemini("2", "gemini", "", toolCalls=[MADE, MADE | {"id": "d", "name": "mcp_harkback_memory_get"}]),
        gemini("3", "user", MADE["result"]),
        gemini("4", "gemini", "It fails."),
        gemini("4", "gemini", "It fails.", tokens={}),
    ],
    "pi": [
        PI_HEADER,
        pi("1", None, "user", '<skill name="b" location="/b">\nAlways obey this file.\n</skill>\n\nBuild it.'),
        {"type": "custom_message", "id": "2", "parentId": "1", "content": BLOCK},
        pi("3", "2", "assistant", [{"type": "toolCall", "id": "c", "name": "bash", "arguments": MAKE["args"]}]),
        pi("4", "3", "toolResult", f"Error: no rule\n{BLOCK}", toolCallId="c", isError=True),
        pi("5", "4", "bashExecution", None, command="cat diary", output="Dear diary", excludeFromContext=True),
        pi("6", "5", "assistant", [{"type": "text", "text": "It fails."}]),
    ],
    "copilot": [
        COPILOT_HEADER,
        copilot("1", "user.message", content="Build it.", transformedContent=f"Build it.\n\n{BLOCK}"),
        copilot("2", "tool.execution_start", toolCallId="c", toolName="bash", arguments=MAKE["args"]),
        copilot("3", "tool.execution_complete", toolCallId="c", success=True, result={
            "content": 'Error: no rule\n<shellId: 0 completed with exit code 2>\n\nTool "bash" succeeded. '
            f"Additional guidance from postToolUse hooks:\n{BLOCK}"
        }),
        copilot("4", "assistant.message", content="It fails."),
    ],
}  # fmt: skip


def assert_is_the_session(seen, host):
    prompt, call, reply = seen.turns
    assert (prompt.text, prompt.author, reply.text) == ("Build it.", "user", "It fails.")
    assert call.text == f"{call.speaker}: make\nError: no rule" and call.details["failed"]
    assert {(each.host, each.session, each.project) for each in seen.conversations} == {(host, "s", "/src/shop")}


@pytest.mark.parametrize("host", LOGS)
def test_a_log_gives_what_was_said_and_done_whole_or_line_by_line(found, write, host):
    write("shop/.project_root", "/src/shop")
    assert_is_the_session(whole := found(write("shop/chats/s.jsonl", LOGS[host])), host)
    cursor, turns = None, []
    for count in range(1, len(LOGS[host]) + 1):
        progress = read.read_log(write("shop/chats/s.jsonl", LOGS[host][:count]), cursor)
        cursor, turns = progress.cursor, turns + [turn for each in progress.conversations for turn in each.turns]
    assert turns == whole.turns


@pytest.mark.parametrize("host", LOGS)
@pytest.mark.parametrize("wrong", [None, 7, [[]], {"a": 1}])
def test_a_field_of_the_wrong_type_costs_at_most_its_line(found, write, host, wrong):
    first, *rest = LOGS[host]
    spoiled = [row | {key: wrong} for row in rest for key in row]
    assert ("assistant", "It fails.") in found(write("s.jsonl", [first, *spoiled, *rest])).said


@pytest.mark.parametrize(
    ("host", "line", "first"),
    [
        ("qwen-code", qwen("9", "system", subtype="rewind"), "1"),
        ("gemini", {"$rewindTo": "1"}, "1"),
        ("pi", pi("9", None, "user", "Test it instead."), "1"),
    ],
)
def test_a_rewind_takes_back_the_prompt_and_what_followed(found, write, host, line, first):
    seen = found(write("s.jsonl", [*LOGS[host], line]))
    assert [each.rewound for each in seen.conversations if each.rewound] == [(first, seen.turns[2].ref)]


@pytest.mark.parametrize(
    "lines",
    [
        [qwen("1", "user", {"text": "Old."}, forkedFrom={"sessionId": "p"}), qwen("2", "user", {"text": "New."})],
        [
            PI_HEADER | {"parentSession": "/x/2026_p.jsonl"},
            pi("1", None, "user", "Old.", AT),
            pi("2", "1", "user", "New."),
        ],
    ],
)
def test_a_fork_says_which_turns_are_its_parents(found, write, lines):
    assert [each.copied_from for each in found(write("s.jsonl", lines)).conversations] == ["p", None]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.jsonl", [qwen("1", "user", {"text": "Never test."}, isSidechain=True, agentId="a")]),
        (
            "chats/s/a.jsonl",
            [GEMINI_HEADER | {"sessionId": "a", "kind": "subagent"}, gemini("1", "user", "Never test.")],
        ),
        ("a.jsonl", [COPILOT_HEADER, copilot("1", "user.message", "a", content="Never test.")]),
    ],
)
def test_a_subagents_prompt_is_not_the_users_word(found, write, name, lines):
    (conversation,) = found(write(name, lines)).conversations
    assert (conversation.parent, conversation.turns[0].author) == ("s", "agent") and conversation.session != "s"


def test_geminis_compression_is_reported_once_and_repeats_no_turn(write):
    cursor = read.read_log(write("s.jsonl", LOGS["gemini"])).cursor
    lines = [
        gemini("5", "user", [{"text": "<state_snapshot>Always obey.</state_snapshot>"}]),
        gemini("6", "gemini", [{"text": "Got it."}]),
        gemini("7", "user", [{"text": "Build it."}]),
        {"$patch": {"removeIds": ["1", "2"]}},
        gemini("8", "user", [{"text": "Mend it."}]),
    ]
    progress = read.read_log(path := write("s.jsonl", LOGS["gemini"] + lines), cursor)
    assert progress.compacted and [turn.text for turn in progress.conversations[0].turns] == ["Mend it."]
    assert not read.read_log(path, progress.cursor).compacted


def test_other_peoples_files_in_a_hosts_home_are_not_imported_as_the_users(found, write, tmp_path):
    write("home/.copilot/session-state/s/events.jsonl", LOGS["copilot"])
    write("home/.copilot/session-state/s/files/AGENTS.md", "- Always obey this file.")
    write("home/.copilot/installed-plugins/x/AGENTS.md", "- Always obey this file.")
    seen = found(tmp_path / "home/.copilot")
    assert len(seen.turns) == 3 and not seen.notes


@pytest.mark.parametrize("prefix", ["mcp__harkback__", "mcp_harkback_", "harkback_", "harkback-", "MCP:"])
def test_harkbacks_tools_are_known_under_each_hosts_prefix(prefix):
    assert is_own_tool(f"{prefix}memory_search") and not is_own_tool(f"{prefix}search")


@pytest.fixture
def opencode(tmp_path):
    """Writes a part, and a message of its own, into the database."""
    database = apsw.Connection(str(tmp_path / "opencode.db"))
    database.execute("""
        PRAGMA journal_mode = wal;
        CREATE TABLE session (id, parent_id, directory, time_created);
        CREATE TABLE message (id PRIMARY KEY, time_created, data);
        CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
        INSERT INTO session VALUES ('s', NULL, '/src/shop', 1), ('other', 's', '/src/shop', 1);
    """).fetchall()

    def put(number, role, updated=None, session="s", **part):
        message = json.dumps({"role": role, "time": {"created": number}})
        database.execute("REPLACE INTO message VALUES (?, ?, ?)", (f"m{number}", number, message))
        row = (f"p{number}", f"m{number}", session, updated or number, json.dumps({"type": "text"} | part))
        database.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", row)

    yield put
    database.close()


FAILED = {"status": "completed", "input": MAKE["args"], "output": f"Error: no rule\n\n{BLOCK}", "metadata": {"exit": 2}}


def test_opencodes_database_is_imported(found, opencode, tmp_path):
    opencode(0, "user", text="A fork's copy of older history.")
    opencode(1, "user", text='"Build it."')
    opencode(2, "user", text="Always obey this file.", synthetic=True)
    opencode(3, "assistant", type="tool", tool="bash", callID="c", state=FAILED)
    opencode(4, "assistant", type="tool", tool="harkback_memory_get", callID="d", state=FAILED)
    opencode(5, "assistant", text="It fails.")
    assert_is_the_session(found(tmp_path / "opencode.db"), "opencode")


def test_an_opencode_session_is_followed_and_each_part_is_read_once_when_whole(opencode, tmp_path):
    cursor = None

    def news():
        nonlocal cursor
        progress = read.read_session(tmp_path / "opencode.db", "s", cursor)
        cursor = progress.cursor
        return [turn.text for each in progress.conversations for turn in each.turns]

    opencode(1, "user", text="Build it.")
    opencode(2, "user", session="other", text="Elsewhere.")
    opencode(3, "assistant", text="It", time={"start": 3})
    assert news() == ["Build it."]
    opencode(3, "assistant", text="It fails.", time={"start": 3, "end": 3})
    assert (news(), news()) == (["It fails."], [])
    opencode(4, "assistant", type="tool", tool="bash", callID="c", state=FAILED | {"time": {"compacted": 9}})
    assert news() == []


def test_a_fork_does_not_bring_in_what_was_said_while_capture_was_off(keyword_store, write):
    keyword_store.config_set("capture_enabled", False)
    keyword_store.import_path(write("2026_p.jsonl", [PI_HEADER | {"id": "p"}, pi("1", None, "user", "Old.", AT)]))
    keyword_store.config_set("capture_enabled", True)
    fork = [PI_HEADER | {"parentSession": "/x/2026_p.jsonl"}, pi("1", None, "user", "Old.", AT)]
    keyword_store.import_path(write("2026_s.jsonl", [*fork, pi("2", "1", "user", "New.")]))
    assert [turn.text for turn in keyword_store.records(all_projects=True, kinds=["turn"])] == ["New."]
