"""Each further host's own program, set up by `harkback connect` alone."""

import json
from contextlib import suppress

import pytest
from real_hosts import scripted
from service_fixtures import eventually

import harkback
from harkback.core.hosts import HOSTS
from harkback.service.connecting.hosts import Installation

QUESTION = "Which VPN do our staging deploys work from?"
FAILING = "sh check.sh"
ERROR = "Error: the folder pelican-reports does not exist"
TOOLS = {
    "qwen-code": ("run_shell_command", "mcp__harkback__memory_search"),
    "gemini": ("run_shell_command", "mcp_harkback_memory_search"),
    "opencode": ("bash", "harkback_memory_search"),
    "pi": ("bash", "mcp__harkback__memory_search"),
    "copilot": ("bash", "harkback-memory_search"),
}
RULES = {
    "dsh": "From now on, always write commit messages in the imperative.",
    "claude-code": "From now on, always answer in British English.",
    "codex": "From now on, never push to the main branch.",
    "qwen-code": "From now on, always store prices as integer cents.",
    "gemini": "From now on, never use emoji in the changelog.",
    "opencode": "From now on, always install packages with pnpm.",
    "pi": "From now on, never log email addresses.",
    "copilot": "From now on, always keep timestamps in UTC.",
}


def turns(service):
    return sorted(service.call("list", all_projects=True, kinds=["turn"]), key=lambda turn: turn["position"])


def told(llm, number):
    """Some hosts put the profile in the system prompt."""
    return json.dumps(llm.requests[number], ensure_ascii=False)


@pytest.mark.parametrize("host", TOOLS)
def test_a_host_is_given_memory_and_its_session_is_kept_once(host, request, llm, service, cli, tmp_path):
    run, project = request.getfixturevalue(host.replace("-", "_")), str(tmp_path)
    service.call("remember", text="Answer in British English.", kind="preference")
    service.call("remember", text="Our staging deploys only work from inside the VPN called Heron.", project=project)
    service.call("remember", text="The billing export runs on the machine Osprey.", project=project)
    service.call("remember", text="It needs the tool Plover.", project=project, applies_to=["check.sh"])
    service.call("wait_indexed")
    # Qwen Code can lose the output of a command that ends at once.
    (tmp_path / "check.sh").write_text(f"echo '{ERROR}'; sleep 0.5; exit 2")
    shell, search = TOOLS[host]
    failing = (shell, {"command": FAILING, "description": "List"})
    run(QUESTION, (search, {"query": "billing export", "deep": False}), *[failing] * 3, "It is on the wiki.")

    assert told(llm, 0).count("British English") == 1 and "Heron" in told(llm, 0) and "Osprey" not in told(llm, 0)
    assert "Osprey" in told(llm, 1)
    assert "Plover" not in told(llm, 1) and told(llm, 2).count("Plover") == 1
    # After the third failure it is told that it is stuck.
    assert told(llm, 4).count("harkback-memory") > told(llm, 2).count("harkback-memory")

    kept = eventually(lambda: len(turns(service)) >= 5 and turns(service))
    said = [(turn["role"], turn["text"]) for turn in kept]
    call = ("tool", f"{shell}: {FAILING}\n{ERROR}")
    assert [(role, text.partition("\n\n")[0]) for role, text in said] == [
        ("user", QUESTION), call, call, call, ("assistant", "It is on the wiki."),
    ]  # fmt: skip
    assert "harkback" not in str(said) and all(turn["details"]["failed"] for turn in kept[1:4])
    assert {(turn["project"], turn["source"]) for turn in kept} == {(project, host)} and kept[0]["author"] == "user"

    checks = {check["name"]: check["ok"] for check in json.loads(cli("doctor", "--json").stdout)}
    assert [ok for name, ok in checks.items() if name.startswith(f"{host} ")] == [True, True]
    cli("connect", host, "--import-history")
    assert len(turns(service)) == 5
    with harkback.open(tmp_path / "other", encoder="none") as other:
        (logs,) = Installation(HOSTS[host]).history()
        other.import_path(logs)
        imported = other.records(project=project, kinds=["turn"])
        assert sorted(turn.text for turn in imported) == sorted(turn["text"] for turn in kept)

    cli("disconnect", host)
    run(QUESTION)
    assert "Heron" not in told(llm, 0) and search not in told(llm, 0)


@pytest.mark.parametrize("host", TOOLS)
def test_a_host_finishes_its_turn_with_the_service_broken_and_loses_nothing(host, request, cold_service):
    run = request.getfixturevalue(host.replace("-", "_"))
    (config := cold_service.home / "config.toml").write_text("no such = [setting")
    done = run(QUESTION, (TOOLS[host][0], {"command": "ls", "description": "List"}), "All the same, done.")
    assert "All the same, done." in done.stdout

    config.unlink()
    (cold_service.home / "service.starting").unlink()
    service = cold_service.start()
    eventually(lambda: [turn["role"] for turn in turns(service)] == ["user", "tool", "assistant"])
    assert not turns(service)[1]["details"]["failed"]


def remembering(host, text):
    arguments = {"text": text, "kind": "instruction"}
    if host == "codex":
        return scripted("mcp__harkback__memory_remember", **arguments)
    search = {"dsh": "memory_search", "claude-code": "mcp__harkback__memory_search"}.get(host) or TOOLS[host][1]
    return search.replace("search", "remember"), arguments


@pytest.mark.parametrize("way", ["learned", "written"])
def test_a_rule_said_in_one_host_is_given_in_each_of_the_others(way, request, llm, service, tmp_path):
    runs = {host: request.getfixturevalue(host.replace("-", "_")) for host in RULES}
    gists = [rule.split(maxsplit=4)[4].rstrip(".") for rule in RULES.values()]
    for host, rule in RULES.items():
        if way == "written":
            runs[host](rule, remembering(host, rule), "Noted.")
            assert "Remembered" in told(llm, 1) or "Reinforced" in told(llm, 1), host
        else:
            runs[host](rule, "Noted.")
    with suppress(AssertionError):  # The check below says which are missing.
        eventually(lambda: all(gist in service.call("profile", project=str(tmp_path))["text"] for gist in gists))
    missing = {}
    for host, run in runs.items():
        run("Add a health check.")
        missing[host] = [gist for gist in gists if gist not in told(llm, 0)]
    assert not any(missing.values()), json.dumps(missing)
