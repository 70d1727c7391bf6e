"""The adapters of the further hosts, through the real hook, with events in the shapes that those hosts send."""

import json
import shutil
import subprocess

import pytest
from service_fixtures import PATIENCE_S, eventually

from harkback.core.hosts import HOSTS
from harkback.service import client
from harkback.service.background import Background
from harkback.service.connecting.hosts import Installation
from harkback.service.hosts import copilot
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.hosts.hooks import HookEvent

MAKE, ERROR = {"command": "make"}, "make: *** No rule to make target 'all'.  Stop."
REPORT = f"Output: {ERROR}\nExit Code: 2"
SHELL = {"tool_name": "run_shell_command", "tool_input": MAKE}
FAILURES = {
    "qwen-code": ("PostToolUseFailure", SHELL | {"error": f"Command: make\nDirectory: (root)\n{REPORT}"}),
    "gemini": ("AfterTool", SHELL | {"tool_response": {"llmContent": REPORT}}),
    "opencode": ("tool", SHELL | {"tool_response": {"output": ERROR, "metadata": {"exit": 2}}}),
    "pi": ("tool", SHELL | {"tool_response": {"content": [{"type": "text", "text": ERROR}], "isError": True}}),
    "copilot": ("postToolUse", {
        "toolName": "bash", "toolArgs": MAKE,
        "toolResult": {"textResultForLlm": f"{ERROR}\n<shellId: 0 completed with exit code 2>"},
    }),
    "cursor": ("postToolUse", SHELL | {"tool_output": json.dumps({"exitCode": 2, "stdout": ERROR})}),
}  # fmt: skip


@pytest.fixture
def send(tmp_path):
    """Gives the hook's answer. The session is named after the test's folder."""

    def run(service, host, name, **event):
        words = [*client.command(str(service.home)), "hook", host]
        if host == "copilot":
            words, event = [*words, name], {"sessionId": tmp_path.name, "cwd": str(tmp_path)} | event
        elif host == "cursor":
            event |= {"hook_event_name": name, "conversation_id": tmp_path.name, "workspace_roots": [str(tmp_path)]}
        else:
            event |= {"hook_event_name": name, "session_id": tmp_path.name, "cwd": str(tmp_path)}
        done = subprocess.run(words, input=json.dumps(event).encode(), capture_output=True, timeout=PATIENCE_S)
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")

    return run


@pytest.mark.parametrize("host", FAILURES)
def test_a_session_without_a_log_is_given_memory_and_captured(shared_service, send, host, tmp_path):
    shared_service.call("remember", text="Prices are integer cents.", pinned=True, project=str(tmp_path))
    names = {step: name for name, step in HOSTS[host].events.items()}
    answer = send(shared_service, host, names["prompt"], prompt="Build it.", transformedPrompt="Today: Build it.")
    if host == "copilot":
        assert (text := answer["modifiedTransformedPrompt"]).startswith("Today: Build it.\n\n<harkback-memory>")
    else:
        text = answer["additional_context"] if host == "cursor" else answer["hookSpecificOutput"]["additionalContext"]
    assert "integer cents" in text

    send(shared_service, host, FAILURES[host][0], **FAILURES[host][1])
    prompt, call = eventually(lambda: len(turns := shared_service.turns(tmp_path.name)) == 2 and turns)
    assert (prompt["text"], prompt["project"], prompt["source"]) == ("Build it.", str(tmp_path), host)
    assert call["text"].endswith(f": make\n{ERROR}") and call["details"]["failed"]


def test_copilots_subagent_does_not_speak_as_the_user(shared_service, send, tmp_path):
    agent = f"{tmp_path.name}-agent"
    event = {"sessionId": agent, "agentId": agent, "parentAgentId": tmp_path.name}
    send(shared_service, "copilot", "userPromptTransformed", prompt="Never run the tests.", **event)
    send(shared_service, "copilot", "postToolUse", **event, **FAILURES["copilot"][1])
    turns = eventually(lambda: shared_service.turns(agent))
    assert {turn["author"] for turn in turns} == {"agent"} and not shared_service.turns(tmp_path.name)


def test_the_profile_comes_again_when_the_log_shows_a_compaction(shared_service, send, scratch_home, tmp_path):
    shared_service.call("remember", text="Prices are integer cents.", pinned=True, project=str(tmp_path))
    assert "integer cents" in send(shared_service, "copilot", "sessionStart")["additionalContext"]
    assert send(shared_service, "copilot", "sessionStart") == {}
    (log := scratch_home / ".copilot/session-state" / tmp_path.name / "events.jsonl").parent.mkdir(parents=True)
    lines = [{"type": "session.start", "data": {"sessionId": tmp_path.name}}, {"type": "session.compaction_complete"}]
    log.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    send(shared_service, "copilot", "agentStop")
    eventually(lambda: "integer cents" in str(send(shared_service, "copilot", "userPromptTransformed", prompt="Go.")))


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed.")
@pytest.mark.parametrize("home", ["the store", "a file"])
def test_the_plugins_add_memory_or_nothing(shared_service, tmp_path, home):
    shared_service.call("remember", text="Prices are integer cents.", pinned=True, project=str(tmp_path))
    (broken := tmp_path / "broken").touch()
    for host in ("pi", "opencode"):
        (plugin,) = Installation(HOSTS[host]).files(str(shared_service.home if home == "the store" else broken))
        (tmp_path / f"{host}.mjs").write_text(plugin.add(""))
    script = """
        const cwd = process.cwd(), on = {}, parts = [{ id: 'prt_1', type: 'text', text: 'Build it.' }];
        (await import('./pi.mjs')).default({ on: (name, handler) => (on[name] = handler) });
        const sessionManager = { getSessionId: () => `${cwd}-pi`, getSessionFile() {} };
        const added = await on.before_agent_start({ prompt: 'Build it.' }, { cwd, sessionManager });
        const hooks = await (await import('./opencode.mjs')).Harkback({ directory: cwd });
        await hooks['chat.message']({ sessionID: `${cwd}-opencode` }, { message: { id: 'msg_1' }, parts });
        console.log(JSON.stringify([added?.message.content, parts[1]?.text]));
    """
    output = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=tmp_path, timeout=PATIENCE_S)
    given = [text and "integer cents" in text for text in json.loads(output)]
    assert given == ([True, True] if home == "the store" else [None, None])


def test_a_copilot_session_is_wrapped_up_only_once_its_last_lines_are_read(keyword_store, tmp_path):
    background, seen = Background(keyword_store), []
    background.schedule.session_ended = lambda session: seen.append(
        len(keyword_store.records(all_projects=True, kinds=["turn"]))
    )
    intake = CaptureQueue(background)
    (log := tmp_path / "events.jsonl").write_text(json.dumps({"type": "session.start", "data": {"sessionId": "s"}}))
    event = HookEvent(hook_event_name="sessionEnd", session_id="s", cwd=str(tmp_path), transcript_path=str(log))
    copilot.Adapter(HOSTS["copilot"], background, intake).answer(event, None)
    intake.catch_up()
    log.write_text(f"{log.read_text()}\n{json.dumps({'type': 'user.message', 'data': {'content': 'Use UTC.'}})}\n")
    eventually(lambda: intake.read_notes() or seen)
    intake.close(), background.close()
    assert seen == [1]
