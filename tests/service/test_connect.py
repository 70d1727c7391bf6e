import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import harkback
from harkback import InputError
from harkback.core.hosts import HOSTS
from harkback.memory.formats.logs.tool_calls import OWN_TOOLS, kept_call
from harkback.service import client
from harkback.service.cli.context import Context
from harkback.service.cli.hosts import connect
from harkback.service.connecting import dsh, hook_settings, hosts

THEIR_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}, "name": "小明"}
SETTINGS = [
    ("claude-code", ".claude/settings.json", json.dumps(THEIR_HOOKS, indent=4, ensure_ascii=False)),
    ("claude-code", ".claude/settings.json", "\ufeff" + json.dumps(THEIR_HOOKS, indent="\t").replace("\n", "\r\n")),
    ("claude-code", ".claude/settings.json", ""),
    ("claude-code", ".claude.json", '{"mcpServers": {"other": {"command": "x"}}, "cut": "\\ud83d"}'),
    ("codex", ".codex/hooks.json", '{"hooks": {}}'),
    ("codex", ".codex/config.toml", '# mine\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n[tui]\na = 1'),
    ("codex", ".codex/config.toml", 'model = "m"\r\n'),
    ("codex", ".codex/config.toml", 'mcp_servers = { other = { command = "x" } }\n'),
    ("qwen-code", ".qwen/settings.json", json.dumps(THEIR_HOOKS | {"mcpServers": {"other": {"command": "x"}}})),
    ("gemini", ".gemini/settings.json", '{"ui": {"theme": "Ayu"}}'),
    ("copilot", ".copilot/mcp-config.json", '{"mcpServers": {}}'),
    ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {"postToolUse": [{"command": "./lint.sh"}]}}'),
    ("cursor", ".cursor/hooks.json", '{"version": 1}'),
    ("dsh", ".dsh/cordis.patch.yml", "# mine\n[]\n"),
    ("dsh", ".dsh/cordis.patch.yml", "# mine\n- id: llm  # why\n  config:\n    key: !!js process.env.KEY\n# end"),
    ("dsh", ".dsh/cordis.patch.yml", "---\n  - id: llm\n    disabled: true\n...\n"),
    ("dsh", ".dsh/cordis.patch.yml", '[\n  {"id": "llm", "disabled": true}\n]\n'),
]


@pytest.fixture
def change(keyword_store):
    def run(name, *, connect=True):
        planned = hosts.plan(hosts.Installation(HOSTS[name]), str(keyword_store.home), connect=connect)
        hosts.carry_out(keyword_store, hosts.Installation(HOSTS[name]), planned, connect=connect)
        return planned

    return run


def saved(name, text):
    path = Path.home() / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def parsed(path):
    text = path.read_text("utf-8-sig")
    if path.suffix == ".yml":
        return yaml.load(text, yaml.BaseLoader)
    return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text or "{}")


def is_within(old, new):
    if isinstance(old, dict):
        return all(is_within(value, new[name]) for name, value in old.items())
    return new[: len(old)] == old if isinstance(old, list) else old == new


@pytest.mark.parametrize(("host", "name", "text"), SETTINGS, ids=range(len(SETTINGS)))
def test_connect_disturbs_nothing_is_safe_to_repeat_and_is_undone(change, keyword_store, host, name, text):
    path = saved(name, text)
    before = parsed(path)
    change(host)
    assert "harkback" in path.read_text("utf-8") and is_within(before, parsed(path))
    assert all(comment in path.read_text("utf-8") for comment in ("# mine", "# why", "!!js") if comment in text)
    assert path.with_name(f"{path.name}.before-harkback").read_bytes() == text.encode()
    assert [found.host.name for found in hosts.connected(keyword_store)] == [host]
    assert change(host) == []
    change(host, connect=False)
    assert path.read_bytes() == text.encode() and hosts.connected(keyword_store) == []


@pytest.mark.parametrize("host", HOSTS)
def test_disconnect_leaves_no_file_that_connect_made(change, host):
    made = [edit.file.path for edit in change(host)]
    change(host, connect=False)
    assert made and not any(path.exists() for path in made)


def test_disconnect_keeps_what_the_user_changed_since(change):
    settings, patch = saved(".claude/settings.json", '{"model": "a"}'), saved(".dsh/cordis.patch.yml", "[]")
    change("claude-code"), change("dsh")
    settings.write_text(json.dumps(parsed(settings) | {"model": "b"}))
    patch.write_text(yaml.safe_dump([*parsed(patch), {"id": "llm"}]))
    change("claude-code", connect=False), change("dsh", connect=False)
    assert (parsed(settings), parsed(patch)) == ({"model": "b"}, [{"id": "llm"}])


def test_a_linked_settings_file_stays_a_link_with_its_mode(change, tmp_path):
    (real := tmp_path / "settings.json").write_text("{}")
    real.chmod(0o640)
    (Path.home() / ".claude").mkdir()
    (link := Path.home() / ".claude/settings.json").symlink_to(real)
    change("claude-code")
    assert link.is_symlink() and "hooks" in parsed(real) and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude-code", ".claude.json", '{"a": 1,}'),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("codex", ".codex/config.toml", "model = "),
        ("dsh", ".dsh/cordis.patch.yml", "id: llm"),
        ("dsh", ".dsh/cordis.patch.yml", "- [unclosed"),
    ],
)
def test_settings_that_cannot_be_read_are_named_and_nothing_changes(change, host, name, text):
    path = saved(name, text)
    with pytest.raises(InputError, match=path.name):
        change(host)
    assert [file.path for file in hosts.Installation(HOSTS[host]).files("store") if file.path.exists()] == [path]
    assert path.read_text() == text


def test_a_dry_run_writes_nothing_and_shows_no_key_of_the_users(cli, scratch_home):
    path = saved(".claude.json", '{"primaryApiKey": "open-sesame", "theme": "dark"}')
    shown = cli("connect", "claude-code", "--dry-run").stdout
    assert "UserPromptSubmit" in shown and "open-sesame" not in shown
    assert list(scratch_home.iterdir()) == [path]


def test_the_installed_plugin_follows_an_upgrade(change, keyword_store):
    plugin = change("dsh")[0].file.path
    plugin.write_text("// an earlier version")
    dsh.refresh(keyword_store)
    assert plugin.read_text("utf-8") == (dsh.BUNDLE / "plugin.mjs").read_text("utf-8")


def test_connect_offers_the_history_and_doctor_tries_each_adapter(cli, cold_service, scratch_home):
    line = {"type": "user", "sessionId": "s", "uuid": "u", "cwd": "/src/shop", "message": {"content": "Use pnpm here."}}
    (scratch_home / ".claude/projects/shop").mkdir(parents=True)
    (scratch_home / ".claude/projects/shop/s.jsonl").write_text(json.dumps(line) + "\n")
    assert "1 session log" in cli("connect", "claude-code").stdout
    assert "1 turn" in cli("connect", "claude-code", "--import-history").stdout
    cli("connect", "dsh")
    checks = {check["name"]: check for check in json.loads(cli("doctor", "--json").stdout)}
    assert {"service", "dsh plugin", "claude-code hooks", "claude-code tools"} <= checks.keys()
    assert "answered" in checks["claude-code hooks"]["message"]
    assert cold_service.call("status")["turns"] == 1

    settings = scratch_home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("-E -P", "-E -P -S"))
    (scratch_home / ".claude.json").write_text("{")
    shutil.rmtree(scratch_home / ".dsh/harkback")
    failed = [line for line in cli("doctor", check=False).stdout.splitlines() if line.startswith("FAIL")]
    assert len(failed) == 3 and all("harkback connect" in line for line in failed)


@pytest.fixture
def connect_with_history(scratch_home, monkeypatch):
    """Connects Claude Code, whose log holds these prompts, and gives what was printed after that."""
    monkeypatch.setenv("HARKBACK_ENCODER", "none")
    monkeypatch.setattr(client, "ensure", lambda home: None)
    (folder := scratch_home / ".claude/projects/shop").mkdir(parents=True)

    def run(*prompts):
        line = {"type": "user", "sessionId": "s", "cwd": "/src/shop"}
        lines = [json.dumps(line | {"uuid": text, "message": {"content": text}}) + "\n" for text in prompts]
        (folder / "s.jsonl").write_text("".join(lines))
        shown = CliRunner().invoke(connect, ["claude-code", "--import-history"], obj=(context := Context(None)))
        context.close()
        assert shown.exit_code == 0, shown.output
        return shown.output.rpartition("\n\n")[2]

    return run


def test_connect_ends_with_what_it_learned_from_the_history(connect_with_history, keyword_store):
    keyword_store.remember("Staging needs the VPN.")
    prompts = ("Fix the login bug.", "Add a cart. Never mock the database in tests.")
    ending = connect_with_history(*prompts)
    [rule] = keyword_store.records(all_projects=True, kinds="instruction")
    assert f"learned 1 memory:\n  {rule.id}  shop  Never mock the database in tests.\n`harkback list" in ending
    assert "nothing new" in connect_with_history(*prompts)
    keyword_store.config_set("learning_enabled", False)
    assert "switched off" in connect_with_history(*prompts, "Always squash the commits.")


def test_connect_also_shows_what_a_running_service_learned_first(connect_with_history, keyword_store, monkeypatch):
    monkeypatch.setattr("harkback.service.cli.hosts._offer_model", lambda *_: keyword_store.evolve("review"))
    assert "Never mock the database" in connect_with_history("Never mock the database in tests.")


def test_what_is_connected_outlasts_the_activity_log(cli, cold_service, tmp_path):
    elsewhere = tmp_path / "claude"
    cli("connect", "claude-code", env={"CLAUDE_CONFIG_DIR": str(elsewhere)})
    for path in list(cold_service.home.glob("activity.db*")):
        path.unlink()
    assert "claude-code" in cli("status").stdout
    with harkback.open(cold_service.home) as store:
        store.add_skill("release", "How to release. Use when asked to release.", "Tag the commit.")
    assert (elsewhere / "skills/release/SKILL.md").exists()
    checks = {check["name"]: check["ok"] for check in json.loads(cli("doctor", "--json", check=False).stdout)}
    assert checks["claude-code hooks"] and checks["claude-code tools"]
    assert "is disconnected" in cli("disconnect", "claude-code").stdout
    assert not any((elsewhere / name).exists() for name in ("settings.json", ".claude.json", "skills/release"))
    assert "none connected" in cli("status").stdout
    assert "was not connected" in cli("disconnect", "claude-code").stdout


def test_disconnecting_in_another_folder_leaves_the_host_connected(change, keyword_store, monkeypatch, tmp_path):
    change("codex")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "other"))
    assert change("codex", connect=False) == []
    assert [host.folder for host in hosts.connected(keyword_store)] == [Path.home() / ".codex"]


def test_the_last_disconnect_stops_the_service(change, cli, service):
    change("codex"), change("claude-code")
    cli("disconnect", "codex")
    assert service.call("status")["hosts"] == ["claude-code"]
    assert "the service has stopped" in cli("disconnect", "claude-code").stdout
    assert not (service.home / "service.address").exists()


@pytest.mark.parametrize(("typed", "provider"), [("\n", "none"), ("y\n", "host"), (None, "none")])
def test_connect_offers_the_hosts_model_with_its_cost(keyword_store, monkeypatch, typed, provider):
    monkeypatch.setattr(Context, "interactive", typed is not None)
    monkeypatch.setenv("HARKBACK_ENCODER", "none")
    shown = CliRunner().invoke(connect, ["codex"], input=typed, obj=(context := Context(None))).output
    context.close()
    assert "your bill" in shown and keyword_store.settings.llm_provider == provider


def test_a_connection_from_before_an_upgrade_is_reported_and_mended(change, service):
    change("codex")
    found = hosts.Installation(HOSTS["codex"])
    path = found.folder / "hooks.json"
    settings = parsed(path)
    del settings["hooks"]["PreToolUse"]
    path.write_text(json.dumps(settings))
    with pytest.raises(ValueError, match="earlier version"):
        found.probes(str(service.home))["hooks"]()
    change("codex")
    assert "answered" in found.probes(str(service.home))["hooks"]()
    (group,) = parsed(path)["hooks"]["PreToolUse"]
    assert re.search(group["matcher"], "apply_patch") and not re.search(group["matcher"], "update_plan")


@pytest.mark.parametrize("host", ["claude-code", "qwen-code", "gemini"])
def test_no_hook_runs_after_a_tool_that_is_not_kept(host):
    settings, event = {}, next(name for name, step in HOSTS[host].events.items() if step == "tool")
    hook_settings.add_hooks(HOSTS[host], lambda _: {"command": f"harkback hook {host}"}, settings)
    (group,) = settings["hooks"][event]
    matcher = group.pop("matcher")
    own = [prefix + tool for tool in OWN_TOOLS for prefix in ("mcp__harkback__", "mcp_harkback_")]
    for tool in (*own, "TodoWrite", "write_todos", "Bash", "Grep", "Task", "TaskGetter", "mcp__harkback_ci__run"):
        assert bool(re.search(matcher, tool)) == (kept_call(tool, {}) is not None)
    hook_settings.add_hooks(HOSTS[host], lambda _: {"command": f"harkback hook {host}"}, settings)
    assert group["matcher"] == matcher


def test_claude_codes_plugin_has_the_hooks_that_connect_installs():
    root = Path(__file__).parents[2]
    (plugin,) = parsed(root / ".claude-plugin/marketplace.json")["plugins"]
    hook_settings.add_hooks(
        HOSTS["claude-code"], lambda _: {"command": "harkback hook claude-code --plugin"}, ours := {}
    )
    assert parsed(root / plugin["source"] / ".claude-plugin/plugin.json")["hooks"] == ours["hooks"]


def test_a_comment_in_json_is_named_as_the_cause(change):
    saved(".gemini/settings.json", '{\n  // mine\n  "ui": {}\n}')
    with pytest.raises(InputError, match="line 2 has a comment"):
        change("gemini")


@pytest.mark.parametrize(
    ("host", "check"), [("copilot", "hooks"), ("cursor", "hooks"), ("gemini", "hooks"), ("pi", "plugin")]
)
def test_doctor_tries_what_is_installed_and_notices_its_loss(shared_service, host, check):
    found, home = hosts.Installation(HOSTS[host]), str(shared_service.home)
    for edit in (planned := hosts.plan(found, home, connect=True)):
        edit.apply()
    assert "answered" in found.probes(home)[check]()
    planned[0].file.path.unlink()
    with pytest.raises(ValueError, match=planned[0].file.path.name):
        found.probes(home)[check]()


def test_connect_without_a_name_offers_the_installed_hosts(cli, scratch_home, tmp_path):
    only = {"PATH": str(tmp_path)}
    assert "No host was found" in cli("connect", env=only, check=False).stderr
    (tmp_path / "pi").touch(0o755)
    broken = saved(".qwen/settings.json", "{")
    offered = cli("connect", env=only, check=False)
    assert "Found Qwen Code, pi." in offered.stdout and "--yes" in offered.stderr
    assert not (scratch_home / ".pi").exists()
    done = cli("connect", "--yes", env=only, check=False)
    assert done.returncode == 1 and str(broken) in done.stderr and "pi is connected" in done.stdout
