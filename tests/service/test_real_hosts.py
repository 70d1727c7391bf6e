"""Each host's own program, set up by `harkback connect` alone."""

import json
import os
import sys
from pathlib import Path

import pytest
from real_hosts import scripted
from service_fixtures import eventually

FACT = "Our staging deploys only work from inside the VPN called Heron."
QUESTION = "Which VPN do our staging deploys work from?"
BLOCK = "<harkback-memory>"

# Plays the web client: it types /memory commands, and picks the first option of any question.
USER = """
export const inject = ['commands'];
export function apply(ctx) {
  const fs = process.getBuiltinModule('fs');
  ctx.on('user-questions/request', async ({ questions: [asked] }) => {
    fs.writeFileSync('asked.txt', asked.question);
    return { answers: [{ id: asked.id, selected: [asked.options[0].label] }] };
  }, { global: true });
  ctx.on('agent/pre-step', async ({ agent, signal }, next) => {
    if (!fs.existsSync('typed.json')) {
      const results = [];
      const remember = "/memory remember I don't want emoji in commits --kind preference";
      for (const line of [remember, '/memory list', '/memory serve'])
        results.push((await ctx.commands.execute(agent, line, [], signal)).result);
      fs.writeFileSync('typed.json', JSON.stringify(results));
    }
    return next();
  });
}
"""


def turns(service):
    return service.call("list", all_projects=True, kinds=["turn"])


def test_dsh_remembers_across_sessions_and_stays_silent_otherwise(dsh, llm, cold_service):
    dsh(FACT, ("read", {"file_path": "pelican.txt"}), "Noted.")
    service = cold_service.start()
    assert sorted(turn["role"] for turn in eventually(lambda: len(turns(service)) == 3 and turns(service))) == [
        "assistant", "tool", "user",
    ]  # fmt: skip
    service.call("wait_indexed")

    dsh(QUESTION)
    assert llm.heard(0).count("Heron") == 1

    dsh("Write a haiku about autumn.", ("memory_search", {"query": "staging VPN"}), ("memory_get", {"id": 7, "x": 1}))
    assert llm.heard(0).count(BLOCK) == 1 and "Heron" not in llm.heard(0)  # The one block is the profile.
    assert "Heron" in llm.heard(1)
    assert "x: is not a known field" in llm.heard(2)
    assert sum("Heron" in turn["text"] for turn in turns(service)) == 1


def test_dsh_finishes_its_turn_with_the_service_broken_and_loses_nothing(dsh, llm, cold_service):
    (config := cold_service.home / "config.toml").write_text("no such = [setting")
    done = dsh(FACT, ("memory_search", {"query": "staging"}), "All the same, done.")
    assert "All the same, done." in done.stdout
    assert "harkback doctor" in llm.heard(1)
    assert "Heron" not in "".join(note.read_text() for note in (cold_service.home / "unread").iterdir())

    config.unlink()
    (cold_service.home / "service.starting").unlink()
    service = cold_service.start()
    eventually(lambda: {turn["text"] for turn in turns(service)} == {FACT, "All the same, done."})


def test_dsh_runs_memory_commands_as_the_user_and_asks_in_the_turn(dsh, llm, service, tmp_path):
    (service.home / "config.toml").write_text("approval_ask_in_turn = true")
    (plugin := tmp_path / "user.mjs").write_text(USER)
    said = {"text": "Invoices are kept as integer cents.", "scope": "user"}
    unsaid = {"text": "Always rebase before merging.", "kind": "instruction"}
    dsh(said["text"], ("memory_remember", said), ("memory_remember", unsaid), plugins=[plugin])

    remembered, listed, refused = json.loads((tmp_path / "typed.json").read_text())
    assert remembered["kind"] == "success" and "I don't want emoji in commits" in listed["text"]
    assert refused["kind"] == "error"
    assert unsaid["text"] in (tmp_path / "asked.txt").read_text() and "The user approved" in llm.heard(2)
    memories = service.call("list", all_projects=True, kinds=["preference", "fact", "instruction"])
    authors = {memory["text"]: memory["author"] for memory in memories}
    assert authors.items() >= {
        ("I don't want emoji in commits", "user"),
        (said["text"], "agent"),
        (unsaid["text"], "agent"),
    }


def test_what_claude_code_is_told_reaches_codex_and_back(claude_code, codex, llm, service, tmp_path):
    service.call("remember", text="Answer in British English.", kind="preference")
    wide = {"text": "Staging deploys only work from inside the VPN called Heron.", "scope": "user"}
    claude_code(FACT, ("Bash", {"command": "ls /no/such/folder"}), ("mcp__harkback__memory_remember", wide), "Noted.")
    assert llm.heard(0).count("British English") == 1
    assert "Remembered" in llm.heard(2) or "Reinforced" in llm.heard(2)
    eventually(lambda: sorted(turn["role"] for turn in turns(service)) == ["assistant", "tool", "user"])

    search = scripted("mcp__harkback__conversation_search", query="no such folder")
    codex(QUESTION, search, "The billing export runs at 02:00 every night.")
    assert "Heron" in llm.heard(0) and llm.heard(0).count("British English") == 1
    assert "ls /no/such/folder" in llm.heard(1)
    eventually(lambda: any("02:00" in turn["text"] for turn in turns(service)))
    service.call("wait_indexed")

    claude_code("At what time does the billing export run every night?")
    assert "02:00" in llm.heard(0)
    assert not any(BLOCK in turn["text"] or "British" in turn["text"] for turn in turns(service))


@pytest.mark.parametrize("host", ["dsh", "claude_code", "codex"])
def test_no_host_fills_in_a_template(host, request, llm, service):
    code = "Greet with {{name}}, {{cwd}}, {{.Names}}, ${{ github.sha }} and {% if x %}."
    service.call("remember", text=code, pinned=True, scope="user")
    request.getfixturevalue(host)("Hello.")
    assert code in llm.heard(0)


def test_codex_in_code_mode_has_its_failures_seen_and_its_session_known(codex, llm, service):
    note = scripted("mcp__harkback__memory_remember", text="The branch is rebased.", scope="session")
    search = scripted("mcp__harkback__memory_search", query="branch", deep=False)
    codex("Hello.", scripted("exec_command", cmd="cat /no/such/file"), note, search)
    assert "Long-term memory" in llm.heard(0)
    (failure,) = service.call("activity", kinds=["failure"])
    session = failure["event"]["session"]
    assert [
        memory["session"] for memory in service.call("list", all_projects=True, session=session, kinds=["fact"])
    ] == [session]
    (call,) = eventually(lambda: [turn for turn in turns(service) if turn["role"] == "tool"])
    assert call["details"]["failed"] and "cat /no/such/file" in call["text"]


def test_claude_codes_plugin_needs_no_connect_and_keeps_two_tools_loaded(claude_code, llm, service, cli):
    cli("disconnect", "claude-code")
    service.start().call("remember", text="Answer in British English.", kind="preference")
    plugin = Path(__file__).parents[2] / "service/connecting/claude-plugin"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "HARKBACK_HOME": str(service.home), "ENABLE_TOOL_SEARCH": "true"}
    note = ("mcp__plugin_harkback_harkback__memory_remember", {"text": "The branch is rebased.", "scope": "session"})
    claude_code("Hello.", note, flags=["--plugin-dir", plugin], more=variables)
    assert "British" in llm.heard(0) and "Remembered" in llm.heard(1)
    assert "Call memory_remember as soon as" in json.dumps(llm.requests[-1])
    loaded = [tool["name"] for tool in llm.requests[-1]["tools"]]
    assert {name.rpartition("__")[2] for name in loaded if "harkback" in name} == {"memory_remember", "memory_search"}


@pytest.mark.parametrize("host", ["dsh", "claude_code", "codex"])
def test_a_tool_call_brings_up_the_rule_of_its_file(host, request, llm, service, tmp_path):
    rule = "These are generated: change openapi.yaml."
    service.call("remember", text=rule, project=str(tmp_path), applies_to=["*.gen.ts"])
    (file := tmp_path / "client.gen.ts").write_text("pelican")
    call = {
        "dsh": ("read", {"file_path": str(file)}),
        "claude_code": ("Read", {"file_path": str(file)}),
        "codex": scripted("exec_command", cmd="cat client.gen.ts"),
    }[host]
    request.getfixturevalue(host)("Hello.", call, call)
    assert rule not in llm.heard(0)
    assert rule in llm.heard(1) and "pelican" in llm.heard(1) and llm.heard(2).count(rule) == 1
