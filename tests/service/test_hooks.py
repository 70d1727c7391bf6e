"""The hooks of Claude Code and Codex, on the payloads that their documentation gives."""

import hmac
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hook_chat import Chat
from service_fixtures import eventually

from harkback.core.home import default_home
from harkback.service import client

VPN = "Staging deploys only work from inside the VPN."
ASKED = "Why do staging deploys only work from inside the VPN?"


@pytest.fixture
def chat(shared_service, tmp_path):
    return lambda **options: Chat(shared_service, tmp_path, **options)


@pytest.fixture
def remember(shared_service, tmp_path):
    return lambda text, **fields: shared_service.call("remember", text=text, project=str(tmp_path), **fields)


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_session_gets_each_thing_once_until_it_is_compacted(chat, remember, host):
    remember(VPN), remember("Answer in British English.", kind="preference")
    session = chat(host=host)
    assert "British" in session.send("SessionStart", source="startup")
    assert VPN in (first := session.send("UserPromptSubmit", prompt=ASKED)) and "British" not in first
    assert session.send("UserPromptSubmit", prompt=ASKED) == ""
    assert session.send("SessionStart", source="resume") == ""
    assert session.send("PreCompact", trigger="auto") == ""
    assert "British" in session.send("SessionStart", source="compact")
    assert VPN in session.send("UserPromptSubmit", prompt=ASKED)


def test_the_profile_comes_with_the_first_prompt_if_the_start_was_missed(chat, remember):
    remember("Answer in British English.", kind="preference")
    assert "British" in chat().send("UserPromptSubmit", prompt="thanks")


def test_chinese_is_recalled_whatever_the_locale(chat, remember, shared_service):
    remember("昨天修复了连接池泄漏问题")
    event = chat().payload("UserPromptSubmit", prompt="连接池泄漏怎么修的")
    body = json.dumps(event, ensure_ascii=False)
    done = subprocess.run(
        [*client.command(str(shared_service.home)), "hook", "codex"],
        input=body.encode(),
        capture_output=True,
        env=os.environ | {"LC_ALL": "C", "LANG": "C"},
    )
    assert "昨天修复了连接池泄漏问题" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_stop_captures_new_lines_once_and_never_an_echo(chat, remember):
    remember(VPN)
    session = chat()
    for _ in range(3):
        block = session.send("UserPromptSubmit", prompt=ASKED)
        session.write("user", f"{ASKED} <private>my salary</private>\n{block}")
        session.write("assistant", "Because of the firewall.")
        assert session.send("Stop", last_assistant_message="Because of the firewall.") == ""
    session.send("SessionEnd")
    eventually(lambda: len(session.texts()) >= 6)
    assert session.texts() == [ASKED, "Because of the firewall."] * 3


def test_a_reply_that_reaches_the_log_after_stop_is_captured(chat):
    session = chat()
    session.write("user", "Rename the module.")
    session.send("Stop")
    session.write("assistant", "It is renamed.")
    eventually(lambda: session.texts() == ["Rename the module.", "It is renamed."])


def test_a_session_without_a_log_is_captured_live(chat):
    session = chat(host="codex", logged=False)
    session.send("UserPromptSubmit", prompt="Run the tests \ud83d")
    session.send("PostToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_response="ok", tool_use_id="1")
    session.send("Stop", last_assistant_message="They pass.")
    eventually(lambda: session.texts() == ["Run the tests \ufffd", "Bash: make\nok", "They pass."])


def test_a_session_keeps_its_first_project_and_an_unknown_one_is_not_the_users(chat, shared_service, tmp_path):
    moved, lost = chat(), chat(logged=False)
    moved.send("SessionStart", source="startup")
    moved.write("user", "The shell has moved on.")
    moved.send("Stop", cwd="/tmp")
    lost.send("Stop", cwd=None, last_assistant_message="Nobody knows where.")
    eventually(lambda: moved.texts() and lost.texts())
    assert shared_service.turns(moved.id)[0]["project"] == str(tmp_path.resolve())
    assert shared_service.turns(lost.id)[0]["project"] == "unknown project"


def test_what_is_said_while_capture_is_off_is_never_taken(chat, shared_service, tmp_path):
    session, config = chat(), shared_service.home / "config.toml"
    config.write_text(f"capture_excluded_projects = [{json.dumps(str(tmp_path))}]")
    session.write("user", "This is off the record.")
    session.send("Stop")
    session.tool("memory_forget", id="none")  # A write waits for all that is being captured.
    config.unlink()
    session.write("user", "This is on the record.")
    session.send("Stop")
    assert eventually(session.texts) == ["This is on the record."]


@pytest.mark.parametrize("in_log", [True, False])
def test_an_agents_write_is_judged_by_the_users_latest_words(chat, in_log):
    session, said = chat(), f"Never push to the {'release' if in_log else 'hotfix'} branch on Fridays."
    session.send("UserPromptSubmit", prompt=said)
    if in_log:
        session.write("user", said)
    assert session.tool("memory_remember", text=said, kind="instruction").startswith("Remembered")
    if not in_log:
        session.write("user", said)
    session.send("Stop")
    assert session.texts() == [said]


@pytest.mark.parametrize("mark", [{"isMeta": True}, {"origin": {"kind": "cron"}}])
def test_a_scheduled_prompt_is_not_the_users_word(chat, mark):
    session, said = chat(), "Always squash commits before merging."
    session.send("UserPromptSubmit", prompt=said)
    session.write("user", said, **mark)
    assert "waits for the user's approval" in session.tool("memory_remember", text=said, kind="instruction")


def test_the_log_has_the_last_word_on_who_sent_a_prompt(chat, shared_service):
    session, said = chat(), "Check the nightly build."
    session.send("UserPromptSubmit", prompt=said)
    session.tool("memory_forget", id="none")
    session.write("user", said, origin={"kind": "cron"})
    session.send("Stop")
    eventually(lambda: [turn["author"] for turn in shared_service.turns(session.id)] == ["agent"])


def test_a_subagent_sees_its_parents_session_memories(chat, remember, shared_service):
    parent, stranger = chat(logged=False), chat(logged=False)
    remember(VPN, session=parent.id)
    assert VPN in parent.send("UserPromptSubmit", prompt=ASKED, agent_id="a1")
    (turn,) = eventually(lambda: shared_service.turns(f"{parent.id}/a1"))
    assert turn["author"] == "agent"
    # Neither the memory nor the orders to the subagent are any other session's business.
    assert "VPN" not in stranger.send("SessionStart")
    assert stranger.send("UserPromptSubmit", prompt="Do staging deploys only work from inside the VPN?") == ""


def test_a_loop_of_failures_is_pointed_out(chat):
    session = chat()
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2\nError: no rule for target"}
    answers = [session.send("PostToolUseFailure", tool_use_id=str(number), **call) for number in range(7)]
    assert answers[0] == "" and any("<harkback-memory>" in answer for answer in answers)


def test_an_answer_that_comes_too_late_does_not_count_as_given(chat, remember, shared_service):
    remember(VPN), remember("Answer in British English.", kind="preference")
    session = chat()
    body = json.dumps(session.payload("UserPromptSubmit", prompt=ASKED)).encode()
    link = client.Link(str(shared_service.home), time.time() + 30)
    head = f"POST /adapter/hook/codex HTTP/1.1\r\nX-Deadline: 1\r\nContent-Length: {len(body)}\r\n"
    head += f"Authorization: Bearer {client.read(str(shared_service.home), client.ADAPTER_TOKEN)}\r\n"
    assert link._exchange(head, body, None, 1000) == (200, b"{}")
    link.close()
    text = session.send("UserPromptSubmit", prompt=ASKED)
    assert VPN in text and "British" in text


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b"\xff\xfe", b"{", b"[" * 100_000, b'{"hook_event_name": "Stop"}',
     b'{"hook_event_name": "New", "session_id": "s"}',
     b'{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": 1, "cwd": [], "transcript_path": {}}',
     b'{"hook_event_name": "Stop", "session_id": "s", "transcript_path": "/", "cwd": "a\\u0000"}',
     b'{"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "x", "tool_response": [[null]]}'],
    ids=range(10),
)  # fmt: skip
def test_a_hook_is_silent_on_bad_input(shared_service, body):
    shared_service.post("/adapter/hook/claude-code", {"hook_event_name": "SessionStart", "session_id": "s"})
    assert shared_service.hook("claude-code", body) == ""


@pytest.mark.parametrize("arguments", [[], ["emacs"], ["codex", "--bogus"]])
def test_a_hook_exits_0_on_bad_arguments(cli, shared_service, arguments):
    assert cli("hook", *arguments, stdin="{}").stdout == ""


@pytest.mark.parametrize("words", [["codex"], ["copilot", "sessionStart"]])
def test_a_hook_imports_nothing_heavy_and_none_of_the_projects_modules(shared_service, tmp_path, words):
    (tmp_path / "_socket.py").write_text("raise SystemExit(2)")
    python, *rest = client.command(str(shared_service.home))
    done = subprocess.run(
        [python, "-X", "importtime", *rest, "hook", *words],
        input='{"hook_event_name": "UserPromptSubmit", "session_id": "harkback-doctor"}',
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": "."},
    )
    imported = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
    others = {name for name in imported[imported.index("site") + 1 :] if not name.startswith("harkback")}
    assert "Harkback answers" in done.stdout and "harkback.service.client" in imported
    assert others <= {"_json", "_sha2", "_sha256", "_socket"}


@pytest.mark.parametrize("token", ["", "a" * 64, "b" * 65])
def test_the_proof_is_an_hmac(token):
    assert client.proof(token, 80, "once") == hmac.new(token.encode(), b"80 once", "sha256").hexdigest()


def test_a_store_in_the_usual_place_is_where_platformdirs_puts_it(monkeypatch, tmp_path):
    for name in ("HARKBACK_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path(expected := default_home()).mkdir(parents=True)
    monkeypatch.setitem(sys.modules, "platformdirs", None)
    assert default_home() == expected


def test_with_the_service_stopped_a_hook_starts_it_and_no_capture_is_lost(cold_service, tmp_path):
    session = Chat(cold_service, tmp_path)
    session.write("user", "The pelican flies at noon.")
    assert session.send("Stop", last_assistant_message="pelican") == ""
    assert ["pelican" in note.read_text() for note in (cold_service.home / "unread").iterdir()] == [False]
    eventually(lambda: (cold_service.home / client.ADDRESS).exists())
    assert eventually(session.texts) == ["The pelican flies at noon."]
    eventually(lambda: not list((cold_service.home / "unread").iterdir()))


@pytest.mark.skipif(sys.platform == "win32", reason="It needs SIGSTOP.")
def test_a_hung_service_costs_a_prompt_a_bounded_time(service, tmp_path):
    os.kill(service.pid, signal.SIGSTOP)
    try:
        # No second service is started while one was started a moment ago.
        client.write(str(service.home), client.STARTING, b"")
        began = time.monotonic()
        assert Chat(service, tmp_path).send("UserPromptSubmit", prompt=ASKED) == ""
        assert time.monotonic() - began < 10
    finally:
        os.kill(service.pid, signal.SIGCONT)


def test_a_stranger_on_the_port_gets_neither_token_nor_prompt(cold_service, tmp_path):
    received = []

    def pose(listener):
        connection, _ = listener.accept()
        while data := connection.recv(65536):
            received.append(data)
            connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 14\r\n\r\nbeef 9.9.9 1 e")
        connection.close()

    home = cold_service.home
    home.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (home / client.ADDRESS).write_text(f"{listener.getsockname()[1]} 1")
        (home / client.ADAPTER_TOKEN).write_text("f" * 64)
        (home / client.STARTING).touch()
        os.utime(home / client.STARTING, (time.time() - 11,) * 2)
        (stranger := threading.Thread(target=pose, args=(listener,))).start()
        assert Chat(cold_service, tmp_path).send("UserPromptSubmit", prompt=ASKED) == ""
        stranger.join()
    assert len(received) == 1 and received[0].startswith(b"GET /hello?") and b"f" * 64 not in received[0]


def test_backslashes_typed_to_break_lines_are_not_captured(chat):
    session = chat()
    session.write("user", "It fails.\\\n\\\nWhy?")
    session.write("user", "make \\\n  test")
    session.send("Stop")
    eventually(lambda: session.texts() == ["It fails.\n\nWhy?", "make \\\n  test"])


@pytest.mark.parametrize(
    ("host", "tool", "args"),
    [
        ("claude-code", "Edit", {"file_path": "src/api/client.gen.ts", "old_string": "a", "new_string": "b"}),
        (
            "codex",
            "apply_patch",
            {"command": "*** Begin Patch\n*** Update File: src/api/client.gen.ts\n+b\n*** End Patch"},
        ),
    ],
)
def test_a_call_is_given_its_rule_once_and_is_neither_denied_nor_approved(
    chat, remember, shared_service, host, tool, args
):
    remember(rule := "These are generated: change openapi.yaml.", applies_to=["src/api/*.gen.ts"])
    session = chat(host=host)
    assert session.send("PreToolUse", tool_name="Bash", tool_input={"command": "git status"}) == ""
    event = session.payload("PreToolUse", tool_name=tool, tool_input=args)
    (answer,) = shared_service.post(f"/adapter/hook/{host}", event)[1].values()
    assert set(answer) == {"hookEventName", "additionalContext"} and rule in answer["additionalContext"]
    assert shared_service.hook(host, event) == ""
    (given,) = shared_service.call("helped", project=str(session.folder))["last"]["given"]
    assert (given["occasion"], given["cause"]) == ("call", "src/api/*.gen.ts")


@pytest.mark.parametrize("kind", ["tool/call", "tool/ptc-dispatch"])
def test_deepseek_harness_gets_a_calls_rule_with_the_next_step(remember, shared_service, tmp_path, kind):
    remember(rule := "These are generated: change openapi.yaml.", applies_to=["*.gen.ts"])
    args = {"file_path": "client.gen.ts"}
    call = {"type": kind, "data": {"name": "read", "arguments": json.dumps(args) if kind == "tool/call" else args}}
    header = {"id": f"dsh {kind}", "cwd": str(tmp_path)}
    assert shared_service.post("/adapter/dsh", {"header": header, "events": [call]})[1]["text"] == ""
    assert rule in shared_service.post("/adapter/dsh", {"header": header, "step": []})[1]["text"]
