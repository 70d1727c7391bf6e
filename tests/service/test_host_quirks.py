"""Where the hosts differ from one another, and from what one would expect."""

import json
import sys
import tomllib
from pathlib import Path

import pytest
from hook_chat import Chat
from service_fixtures import eventually

from harkback.core.hosts import HOSTS
from harkback.service import client
from harkback.service.connecting import hosts

VPN = "Staging deploys only work from inside the VPN."


def installed(host, home="/store"):
    return [file.add("") for file in hosts.Installation(HOSTS[host]).files(home)]


@pytest.mark.parametrize(("exit_code", "failures"), [(2, 1), (0, 0)])
def test_codex_has_a_commands_exit_code_only_in_its_log(shared_service, tmp_path, exit_code, failures):
    chat, output = Chat(shared_service, tmp_path, "codex"), "Error: no rule for target"
    items = [
        {"type": "CommandExecution", "id": "exec-1", "aggregated_output": output, "exit_code": exit_code},
        {"type": "CommandExecution", "id": "exec-2", "aggregated_output": "exec-1", "exit_code": 2 - exit_code},
    ]
    lines = [json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}) for item in items]
    chat.log.write_text("\n".join([*lines, '{"unfinished": "exec-1"']))
    chat.send(
        "PostToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_response=output, tool_use_id="exec-1"
    )
    assert len(shared_service.call("activity", kinds=["failure"], session=chat.id)) == failures


def test_no_answer_is_longer_than_claude_code_takes(shared_service, tmp_path):
    for number, name in enumerate(("Heron", "Plover", "Egret")):
        text = f"{VPN} {name} " + " ".join(f"{name}{number}x{step} is a gateway." for step in range(250))
        shared_service.call("remember", text=text, project=str(tmp_path))
        rule = " ".join(f"Paint {name} wall {step} blue." for step in range(90))
        shared_service.call("remember", text=rule, pinned=True, project=str(tmp_path))
    settings = "recall_max_chars = 30000\nrecall_min_relevance = 0.1\nprofile_max_chars = 8000"
    (shared_service.home / "config.toml").write_text(settings)
    text = Chat(shared_service, tmp_path).send("UserPromptSubmit", prompt=VPN)
    assert 9_000 < len(text) < 10_000 and VPN in text and text.endswith("</harkback-memory>")


def test_vs_code_is_served_through_claude_codes_hooks(shared_service, tmp_path):
    shared_service.call("remember", text="Answer in British English.", kind="preference", project=str(tmp_path))
    (log := tmp_path / "chat.jsonl").write_text('{"kind": "not a log of Claude Code"}\n')
    common = {"sessionId": "vs", "cwd": str(tmp_path), "timestamp": "2026-06-01T10:00:00Z", "transcript_path": str(log)}

    def send(name, **fields):
        return shared_service.post("/adapter/hook/claude-code", {"hookEventName": name} | common | fields)[1]

    assert "British" in send("SessionStart")["hookSpecificOutput"]["additionalContext"]
    send("UserPromptSubmit", prompt="Rename the module.")
    eventually(lambda: [turn["text"] for turn in shared_service.turns("vs")] == ["Rename the module."])


def test_cursor_is_left_to_its_own_hooks(shared_service, tmp_path):
    event = {"hook_event_name": "sessionStart", "conversation_id": "c", "cursor_version": "3.18", "workspace_roots": []}
    assert shared_service.post("/adapter/hook/claude-code", event) == (200, {})


def test_on_windows_a_path_with_a_space_reaches_the_program(monkeypatch):
    monkeypatch.setattr(sys, "executable", python := r"C:\Program Files\O'Neil $x\python.exe")
    monkeypatch.setattr("harkback.service.connecting.hook_settings._WINDOWS", True)
    claude, codex = (
        json.loads(installed(host)[0])["hooks"]["Stop"][0]["hooks"][0] for host in ("claude-code", "codex")
    )
    assert [claude["command"], *claude["args"]] == [python, *client.command("/store")[1:], "hook", "claude-code"]
    assert codex["command"].startswith("& 'C:/Program Files/O''Neil $x/python.exe' ")
    for host in ("claude-code", "codex"):
        hooks = hosts.Installation(HOSTS[host]).files("/store")[0]
        assert hooks.add(hooks.add("")) == hooks.add("") and hooks.remove(hooks.add("")) == ""


def test_codex_passes_the_users_variables_on_to_the_mcp_server():
    config = hosts.Installation(HOSTS["codex"]).files("/store")[1]
    text = config.add('[mcp_servers.harkback]\nenv_vars = ["MINE"]\n')
    names = tomllib.loads(text)["mcp_servers"]["harkback"]["env_vars"]
    assert {"MINE", "HTTPS_PROXY", "HF_HOME", "HARKBACK_MODEL_CACHE", "HARKBACK_LLM_API_KEY"} <= set(names)
    assert config.add(text) == text


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_the_user_is_shown_that_a_write_waits(shared_service, tmp_path, host):
    chat = Chat(shared_service, tmp_path, host)

    def shown(chat, event):
        return shared_service.post(f"/adapter/hook/{host}", chat.payload(event))[1]

    assert "systemMessage" not in shown(chat, "SessionStart") | shown(chat, "Stop")
    chat.tool("memory_remember", text="Always squash commits before merging.", kind="instruction")
    answer = shown(chat, "Stop")
    assert list(answer) == ["systemMessage"] and "harkback pending" in answer["systemMessage"]
    assert shown(chat, "Stop") == {}
    assert "1 write waits" in shown(Chat(shared_service, tmp_path, host), "SessionStart")["systemMessage"]


def test_the_plugins_hooks_stand_back_once_claude_code_is_connected(shared_service):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "harkback-doctor"}
    assert shared_service.hook("claude-code", event, flags=["--plugin"])
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text(installed("claude-code")[0])
    assert not shared_service.hook("claude-code", event, flags=["--plugin"])
    assert shared_service.hook("claude-code", event)
