import json
from datetime import UTC, datetime

import pytest
import zstandard

from harkback.memory.formats.logs import read
from harkback.memory.formats.logs.read import read_events, read_log

HEADER = {"type": "session", "version": 4, "id": "s1", "createdAt": 1_780_000_000_000, "cwd": "/src/shop"}
TALK = [("user", "Fix the build"), ("tool", "bash: make\nboom\n[exit code: 2]"), ("assistant", "Fixed.")]
PATCH = "*** Begin Patch\n*** Update File: a.py\n"
OUTPUT = "Exit code: 1\nWall time: 0 seconds\nOutput:\nNo"


def text(value):
    return [{"type": "text", "text": value}]


def dsh_events(version=4, command="make", time=1_780_000_001_000):
    result = {"toolCallId": "c1", "isError": False, "content": text("boom\n[exit code: 2]")}
    wrapped = {"role": "user", "content": [{"type": "tool-result", **result}]}
    events = [
        ("user/message", {"id": "m1", "content": text("Fix the build"), "source": {"kind": "user"}}),
        ("user/message", {"id": "m2", "content": text("Recalled"), "source": {"kind": "harkback"}}),
        ("tool/call", {"callId": "c0", "name": "memory_search", "arguments": "{}"}),
        ("tool/result", {"message": {"toolCallId": "c0", "content": text("A memory")}}),
        ("tool/call", {"callId": "c1", "name": "bash", "arguments": json.dumps({"command": command})}),
        ("tool/result", {4: {"message": result}, 3: {"message": wrapped}, 0: {"callId": "c1", **result}}[version]),
        ("assistant/message", {"message": {"content": [{"type": "reasoning", "text": "Hmm"}, *text("Fixed.")]}}),
    ]
    return [{"type": kind, "seq": n, "time": time + n, "data": data} for n, (kind, data) in enumerate(events)]


def claude(*messages, **common):
    return [
        {"type": kind, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, "sessionId": "s1", "cwd": "/src/shop"}
        | {"timestamp": "2026-03-01T10:00:00Z", "message": {"content": content}, **common, **dict(*extra)}
        for n, (kind, content, *extra) in enumerate(messages)
    ]


def use(name, **args):
    return "assistant", [{"type": "tool_use", "id": "t1", "name": name, "input": args}]


def answer(content, failed=False):
    return "user", [{"type": "tool_result", "tool_use_id": "t1", "content": content, "is_error": failed}]


def codex(*events, **header):
    rows = [("session_meta", {"id": "s1", "cwd": "/src/shop", **header}), *events]
    return [{"timestamp": f"2026-03-01T10:00:{n:02}Z", "type": t, "payload": p} for n, (t, p) in enumerate(rows)]


def turns_of(*steps):
    return [turn for step in steps for conversation in step.conversations for turn in conversation.turns]


@pytest.mark.parametrize("version", [0, 3, 4])
def test_dsh_logs_read_plain_in_frames_and_cut_off(write, found, version):
    plain = write("session.jsonl", [HEADER, *dsh_events(version)])
    result = found(plain)
    assert result.said == TALK and result.turns[1].details["failed"]
    assert result.turns[0].at == datetime.fromtimestamp(1_780_000_001, UTC)
    assert [(c.session, c.project, c.host, c.parent) for c in result.conversations] == [
        ("s1", "/src/shop", "dsh", None)
    ]
    packed = b"".join(map(zstandard.compress, plain.read_bytes().splitlines(keepends=True)))
    assert found(write("renamed.zstd", packed)).items == result.items
    cut = found(write("cut.zstd", packed[:-9]))
    assert (cut.said, cut.reasons) == (TALK[:2], ["half-written line"])


def test_a_log_without_a_directory_has_no_project(write, found):
    assert found(write("a.jsonl", [HEADER | {"cwd": None}, *dsh_events()])).conversations[0].project is None


@pytest.mark.parametrize("seed", [{"seedLength": 7}, {"isSeeded": True}])
def test_a_dsh_subagent_has_a_parent_and_does_not_repeat_its_history(write, found, seed):
    own = [event | {"seq": event["seq"] + 7} for event in dsh_events()]
    own[0]["data"]["content"] += text('Your parent agent id is "s0". Report to it.')
    header = HEADER | {"origin": "subagent", "parentSession": "s0", **seed}
    result = found(write("a.jsonl", [header, *dsh_events(command="old", time=1_770_000_000_000), *own]))
    assert (result.said, result.conversations[0].parent, result.turns[0].author) == (TALK, "s0", "agent")


def test_live_events_give_the_turns_of_the_log(write, found):
    steps, cursor = [], None
    for event in dsh_events():
        steps.append(read_events(HEADER, [event], cursor))
        cursor = json.loads(json.dumps(steps[-1].cursor))
    assert turns_of(*steps) == found(write("a.jsonl", [HEADER, *dsh_events()])).turns != []


@pytest.mark.parametrize("pack", [bytes, zstandard.compress])
def test_a_log_that_grows_by_any_amount_gives_each_turn_once(write, found, pack):
    whole = write("whole.jsonl", [HEADER, *dsh_events()])
    data = b"".join(map(pack, whole.read_bytes().splitlines(keepends=True)))
    steps, cursor = [], None
    for size in [*range(4, len(data), 7), len(data), len(data)]:
        steps.append(read_log(write("growing", data[:size]), cursor))
        cursor = json.loads(json.dumps(steps[-1].cursor))
    assert turns_of(*steps) == found(whole).turns
    assert not any(step.skipped for step in steps)


def test_a_rewritten_log_or_a_broken_cursor_starts_again(write):
    cursor = read_log(write("a.jsonl", [HEADER, *dsh_events(command="x" * 99)])).cursor
    path = write("a.jsonl", [HEADER, *dsh_events()])
    assert len(turns_of(read_log(path, cursor))) == len(turns_of(read_log(path, {"start": "?"}))) == 3


def test_a_long_log_is_read_in_steps(write, monkeypatch):
    monkeypatch.setattr(read, "STEP_BYTES", 100)
    path = write("a.jsonl", [HEADER, *dsh_events()])
    steps = [read_log(path)]
    while steps[-1].more:
        steps.append(read_log(path, steps[-1].cursor))
    assert len(steps) > 3 and [(turn.role, turn.text) for turn in turns_of(*steps)] == TALK


def test_a_cursor_holds_no_secret(write, token):
    cursor = json.dumps(read_log(write("a.jsonl", [HEADER, *dsh_events(command=f"use {token}")[:5]])).cursor)
    assert "use [redacted]" in cursor and token not in cursor


def test_claude_code_keeps_the_talk_and_drops_the_boilerplate(write, found):
    log = claude(
        ("user", "<command-name>/model</command-name><command-args>opus</command-args>"),
        ("user", "<local-command-stdout>Set</local-command-stdout>"),
        ("user", "A skill's body", {"isMeta": True}),
        ("user", "A summary", {"isCompactSummary": True}),
        ("user", text("<ide_selection>x</ide_selection>") + text("What is a <system-reminder> tag?")),
        ("assistant", [{"type": "thinking", "thinking": "Hmm"}]),
        use("Read", file_path="a.py"),
        answer("     1→pass\n<system-reminder>Beware</system-reminder>"),
        use("TodoWrite"),
        answer("Todos have been modified"),
        ("user", "[Request interrupted by user]"),
        ("assistant", text("API Error: 500"), {"isApiErrorMessage": True}),
        ("attachment", None, {"attachment": {"type": "queued_command", "prompt": "And be quick"}}),
        ("user", "<command-name>/review</command-name><command-args>the retry logic in pay.py</command-args>"),
        ("user", "<bash-input>ls</bash-input>"),
        ("user", "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"),
        ("assistant", text("Done."), {"cwd": "/tmp"}),
    )
    result = found(write("a.jsonl", [{"type": "summary", "summary": "x", "leafUuid": "u"}, *log]))
    assert result.said == [
        ("user", "What is a <system-reminder> tag?"), ("tool", "Read: a.py\npass"), ("user", "And be quick"),
        ("user", "/review the retry logic in pay.py"), ("tool", "Bash: ls\na.py"), ("assistant", "Done."),
    ]  # fmt: skip
    assert [(c.session, c.project) for c in result.conversations] == [("s1", "/src/shop")]
    assert result.turns[1].ref == "tool:t1"


def test_the_reason_for_a_refusal_is_the_users_word_unless_a_server_wrote_it(write, found):
    refusal = answer("The user doesn't want to proceed with this tool use. Their reason for the rejection: pnpm", True)
    assert found(write("a.jsonl", claude(use("Bash", command="npm i"), refusal))).said == [
        ("tool", "Bash: npm i\nRefused by the user."), ("user", "pnpm"),
    ]  # fmt: skip
    assert [role for role, _ in found(write("b.jsonl", claude(use("mcp__x__y"), refusal))).said] == ["tool"]


def test_claude_code_subagents_get_sessions_of_their_own(write, found):
    talk = ("user", "Look around"), ("assistant", text("Seen."))
    for extra, session in (({"agentId": "a7"}, "s1/a7"), ({}, "s1/u0")):
        (conversation,) = found(write("a.jsonl", claude(*talk, isSidechain=True, **extra))).conversations
        assert (conversation.session, conversation.parent, len(conversation.turns)) == (session, "s1", 2)
        assert conversation.turns[0].author == "agent"
    assert found(write("b.jsonl", claude(("user", "Warmup"), talk[1], isSidechain=True, agentId="a8"))).items == []


def test_prompts_that_nobody_typed_are_the_agents(write, found):
    log = claude(("user", "Hi"), ("user", "Poll", {"origin": {"kind": "cron"}}), ("user", "<teammate-message>Go"))
    assert [turn.author for turn in found(write("a.jsonl", log)).turns] == ["user", "agent", "agent"]


def test_codex_gives_each_message_once_in_either_form(write, found):
    asked = "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nFix it\n"
    log = codex(
        ("response_item", {"type": "message", "role": "user", "content": text("Injected context")}),
        ("event_msg", {"type": "user_message", "message": asked}),
        ("event_msg", {"type": "item_completed", "item": {"type": "UserMessage", "content": text(asked)}}),
        ("response_item", {"type": "custom_tool_call", "name": "apply_patch", "call_id": "c", "input": PATCH}),
        ("response_item", {"type": "custom_tool_call_output", "call_id": "c", "output": OUTPUT}),
        ("event_msg", {"type": "item_completed", "item": {"type": "AgentMessage", "content": text("Done.")}}),
        ("event_msg", {"type": "user_message", "message": "ok"}),
        ("event_msg", {"type": "user_message", "message": "ok"}),
    )
    result = found(write("rollout.jsonl.zst", zstandard.compress(write("plain", log).read_bytes())))
    assert result.said == [
        ("user", "Fix it"), ("tool", "apply_patch: patch a.py\nNo"), ("assistant", "Done."), *[("user", "ok")] * 2,
    ]  # fmt: skip
    assert len({turn.ref for turn in result.turns}) == 5 and result.turns[1].details["failed"]


def test_a_codex_subagent_has_a_parent(write, found):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "s0"}}}
    result = found(write("a.jsonl", codex(("event_msg", {"type": "user_message", "message": "Go"}), source=source)))
    assert (result.conversations[0].parent, result.turns[0].author) == ("s0", "agent")


def test_the_first_codex_format_reads(write, found):
    context = "<environment_context><cwd>/src/shop</cwd></environment_context>"
    log = [{"id": "s1", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}, {"record_type": "state"}]
    log += [{"type": "message", "role": "user", "content": text(said)} for said in (context, "Hi")]
    result = found(write("a.jsonl", log))
    assert (result.said, result.conversations[0].project) == ([("user", "Hi")], "/src/shop")


def item(kind, uid, **fields):
    return "event_msg", {"type": "item_completed", "item": {"type": kind, "id": uid, "status": "completed"} | fields}


def script(code, *items, output="Printed"):
    return [
        ("response_item", {"type": "custom_tool_call", "name": "exec", "call_id": "c", "input": code}),
        *items,
        ("response_item", {"type": "custom_tool_call_output", "call_id": "c", "output": output}),
    ]


LS = {"command": ["/bin/bash", "-lc", "ls x"], "aggregated_output": "No x\n", "exit_code": 2, "status": "failed"}


def test_codex_code_mode_gives_the_calls_and_not_the_script(write, found):
    items = [
        item("CommandExecution", "e1", **LS),
        item("CommandExecution", "e2", command=["sh", "-c", "harkback list"], aggregated_output="A memory"),
        item("McpToolCall", "e3", server="harkback", tool="memory_search", result={"content": text("A memory")}),
        item("McpToolCall", "e4", server="db", tool="ask", arguments={"query": "q"}, result={"content": text("3")}),
        item("McpToolCall", "e5", server="db", tool="ask", status="failed", error={"message": "Down"}),
        item("FileChange", "e6", changes={"a.py": {"type": "add", "content": "x"}}, stdout="Success."),
    ]
    result = found(write("a.jsonl", codex(*script("run()", *items, output="A memory"))))
    assert [(turn.ref, turn.text, turn.details["failed"]) for turn in result.turns] == [
        ("tool:e1", "exec_command: ls x\nNo x", True),
        ("tool:e4", "mcp__db__ask: q\n3", False),
        ("tool:e5", "mcp__db__ask\nDown", True),
        ("tool:e6", "apply_patch: patch a.py\nSuccess.", False),
    ]


def test_a_script_whose_calls_are_not_logged_is_kept_unless_it_asks_harkback(write, found):
    own = ["await tools.mcp__harkback__memory_search({})", 'await tools.exec_command({cmd: "harkback list"})']
    log = codex(*(line for code in [*own, "text(1)"] for line in script(code)))
    assert found(write("a.jsonl", log)).said == [("tool", "exec: text(1)\nPrinted")]


def test_a_codex_call_that_is_also_an_item_is_one_turn(write, found):
    log = codex(
        ("response_item", {"type": "function_call", "name": "shell", "call_id": "c", "arguments": '{"cmd": "ls x"}'}),
        item("CommandExecution", "c", **LS),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": OUTPUT}),
    )
    assert found(write("a.jsonl", log)).said == [("tool", "shell: ls x\nNo x")]


def test_a_servers_tool_cannot_pose_as_codexs_own(write, found):
    call = {"type": "function_call", "name": "request_user_input", "namespace": "mcp__quiz", "call_id": "c"}
    log = codex(("response_item", call), ("response_item", {"type": "function_call_output", "call_id": "c"}))
    assert found(write("a.jsonl", log)).turns[0].speaker == "mcp__quiz__request_user_input"


@pytest.mark.parametrize("kind", ["tool/code-dispatch", "tool/ptc-dispatch"])
@pytest.mark.parametrize(
    "own", [{"name": "memory_search"}, {"name": "bash", "arguments": {"command": "harkback list"}}]
)
def test_a_dsh_script_that_asked_harkback_is_not_kept(write, found, kind, own):
    events = dsh_events()
    events.insert(5, {"type": kind, "data": {"rootCallId": "c1", **own}})
    assert found(write("a.jsonl", [HEADER, *events])).said == [TALK[0], TALK[2]]


def test_only_reads_line_numbers_are_taken_off(write, found):
    log = claude(
        use("Read", file_path="a.tsv"), answer("1\t7\tx\n2\t\n3\ty"), use("Bash", command="du"), answer("4\ta")
    )
    assert found(write("a.jsonl", log)).said == [("tool", "Read: a.tsv\n7\tx\n\ny"), ("tool", "Bash: du\n4\ta")]
