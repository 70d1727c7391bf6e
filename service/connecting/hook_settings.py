"""The settings of Claude Code and Codex: hooks, and an MCP server."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from collections.abc import MutableMapping
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from harkback.memory.formats.json_values import mapping, mappings, sequence, string
from harkback.service import client
from harkback.service.connecting.settings_files import SettingsFile, json_change

_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SubagentStart", "SubagentStop", "PreCompact")
_TIMEOUT_S, _END_TIMEOUT_S = 10, 3
_OURS = re.compile(r"\bharkback\b.* hook (?:claude-code|codex)$", re.DOTALL)


def files(host: str, folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    """The file with the hooks, and the file with the MCP server. `chosen` says that a variable named the folder."""
    command = client.command(home)
    server = {"command": command[0], "args": [*command[1:], "mcp"]}
    add_hooks = json_change(partial(_add_hooks, host, _for_shell([*command, "hook", host])))
    if host == "codex":
        return [
            SettingsFile(folder / "hooks.json", add_hooks, json_change(_remove_hooks)),
            SettingsFile(folder / "config.toml", partial(_with_toml_server, server), partial(_with_toml_server, None)),
        ]
    state = (folder if chosen else Path.home()) / ".claude.json"
    add_server = json_change(partial(_set_server, "mcpServers", {"type": "stdio", **server}))
    return [
        SettingsFile(folder / "settings.json", add_hooks, json_change(_remove_hooks)),
        SettingsFile(state, add_server, json_change(partial(_set_server, "mcpServers", None))),
    ]


def installed_hook(file: SettingsFile) -> str | None:
    """The command that the host runs for a prompt."""
    groups = mappings(mapping(_values(file).get("hooks")).get("UserPromptSubmit"))
    return next((hook["command"] for group in groups for hook in sequence(group.get("hooks")) if _is_ours(hook)), None)


def installed_server(file: SettingsFile) -> list[str] | None:
    values = _values(file)
    server = mapping(mapping(values.get("mcpServers") or values.get("mcp_servers")).get("harkback"))
    return [string(server.get("command")), *map(string, sequence(server.get("args")))] if server else None


def hooks_are_disabled(hooks: SettingsFile, servers: SettingsFile) -> bool:
    features = mapping(_values(servers).get("features"))
    return _values(hooks).get("disableAllHooks") is True or features.get("hooks", features.get("codex_hooks")) is False


def _values(file: SettingsFile) -> dict[str, Any]:
    text = file.text().removeprefix("\ufeff")
    return tomllib.loads(text) if file.path.suffix == ".toml" else mapping(json.loads(text.strip() or "{}"))


def _for_shell(command: list[str]) -> str:
    if sys.platform == "win32":
        return subprocess.list2cmdline([word.replace("\\", "/") for word in command])
    return shlex.join(command)


def _is_ours(hook: object) -> bool:
    return bool(_OURS.search(string(mapping(hook).get("command"))))


def _section(values: MutableMapping[str, Any], name: str, empty: Any) -> Any:
    section = values.setdefault(name, empty)
    if not isinstance(section, list if isinstance(empty, list) else MutableMapping):
        raise ValueError(f"{name} is not {'a list' if isinstance(empty, list) else 'a table'}")
    return section


def _add_hooks(host: str, command: str, settings: dict[str, Any]) -> None:
    hooks = _section(settings, "hooks", {})
    for event in (*_EVENTS, "SessionEnd", *(["PostToolUseFailure"] if host == "claude-code" else [])):
        groups = _section(hooks, event, [])
        # Codex trusts a hook by its place and its content, so one that is there stays where it is.
        present = [hook for group in mappings(groups) for hook in sequence(group.get("hooks")) if _is_ours(hook)]
        for hook in present:
            hook["command"] = command
        if not present:
            timeout = _END_TIMEOUT_S if event == "SessionEnd" else _TIMEOUT_S
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})


def _remove_hooks(settings: dict[str, Any]) -> None:
    hooks = mapping(settings.get("hooks"))
    for event, groups in list(hooks.items()):
        for group in mappings(groups):
            if any(map(_is_ours, sequence(group.get("hooks")))):
                group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    del hooks[event]
                if not hooks:
                    del settings["hooks"]


def _set_server(section: str, server: dict[str, Any] | None, settings: MutableMapping[str, Any]) -> None:
    """What the user has added to our entry, such as variables, stays."""
    if server:
        entry = _section(_section(settings, section, {}), "harkback", {})
        entry.update({name: value for name, value in server.items() if entry.get(name) != value})
    elif "harkback" in mapping(settings.get(section)):
        del settings[section]["harkback"]
        if not settings[section]:
            del settings[section]


def _with_toml_server(server: dict[str, Any] | None, text: str) -> str:
    wanted = tomllib.loads(text)
    _set_server("mcp_servers", server, wanted)
    if wanted == tomllib.loads(text):
        return text
    document = tomlkit.parse(text)
    if server and "harkback" not in document.get("mcp_servers", {}):
        document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))["harkback"] = server
    else:
        _set_server("mcp_servers", server, document)
    if tomllib.loads(written := tomlkit.dumps(document)) != wanted:
        raise ValueError("its layout is one that cannot be changed safely")
    return written.rstrip("\n") + "\n" if written.strip() else ""
