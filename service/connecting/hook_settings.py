"""Harkback's hooks in a JSON file that lists them as `hooks.EVENT[].hooks[]` or, if it is flat, `hooks.EVENT[]`."""

import json
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harkback.core.hosts import HOOKED, Host, Step
from harkback.memory.formats.json_values import mapping, mappings, sequence, string
from harkback.memory.formats.logs.tool_calls import BOOKKEEPING
from harkback.service import client
from harkback.service.connecting import mcp_settings
from harkback.service.connecting.probe import PATIENCE_S, PROMPT, MendedOtherwiseError, Probe
from harkback.service.connecting.settings_files import SettingsFile, json_change, section
from harkback.service.hosts.sessions import PROBE, PROBE_ANSWER

TIMEOUT_S, _END_TIMEOUT_S = 10, 3
_OURS = re.compile(rf"\bharkback\b.* hook (?:{'|'.join(HOOKED)})(?: \w+)?$", re.DOTALL)
_OWN_TOOLS = "mcp_+(plugin_harkback_)?harkback_+(memory|conversation|skill)_[a-z]+"
_WINDOWS = sys.platform == "win32"

Handler = Callable[[list[str], Step], dict[str, Any]]
"""Gives the fields of a hook that runs a command at a step."""


def in_shell(command: list[str], _step: Step) -> dict[str, Any]:
    return {"command": _for_shell(command)}


def in_powershell(command: list[str], _step: Step) -> dict[str, Any]:
    """For a host whose shell on Windows is PowerShell, where a quoted program is a mere string without `&`."""
    quoted = ("'{}'".format(re.sub("['‘’]", r"\g<0>\g<0>", word.replace("\\", "/"))) for word in command)
    return {"command": " ".join(["&", *quoted]) if _WINDOWS else _for_shell(command)}


def without_shell(command: list[str], _step: Step) -> dict[str, Any]:
    """For a host that takes `args`, and whose shell on Windows depends on what is installed.

    Other programs read its settings and know only `command`, so that form is kept where every shell reads it alike.
    """
    if _WINDOWS and (" " in command[0] or re.search(r"[^\w ./:\\-]", "".join(command))):
        return {"command": command[0], "args": command[1:]}
    return {"command": _for_shell(command)}


def file(host: Host, path: Path, home: str, handler: Handler = in_shell, *, flat: bool = False) -> SettingsFile:
    fields = partial(handler, [*client.command(home), "hook", host.name])
    return SettingsFile(path, json_change(partial(add_hooks, host, fields, flat=flat)), json_change(_remove_hooks))


def probes(
    host: Host,
    hooks: SettingsFile,
    servers: SettingsFile | None = None,
    *,
    are_off: Callable[[dict[str, Any]], bool] = lambda settings: settings.get("disableAllHooks") is True,
) -> dict[str, Probe]:
    """Without `servers`, the one file holds both."""
    return {
        "hooks": lambda: probe(host, hooks, disabled=are_off(hooks.values())),
        "tools": partial(mcp_settings.probe, servers or hooks),
    }


def probe(host: Host, hooks: SettingsFile, *, disabled: bool) -> str:
    """Send a prompt through the command that is installed."""
    name = next(name for name, step in host.events.items() if step == "prompt")
    if not (installed := _ours(mapping(hooks.values().get("hooks")).get(name))):
        raise ValueError(f"{hooks.path} has no hook of Harkback's")
    if disabled:
        raise MendedOtherwiseError(f"All hooks are switched off in {host.title}'s settings. Switch them on there.")
    answered = send_prompt(name, _as_run(installed[0]))
    if not hooks.is_current():
        raise ValueError(
            f"The hooks in {hooks.path} are from an earlier version, or belong to another store or installation"
        )
    return answered


def send_prompt(event: str, command: str | list[str]) -> str:
    given = json.dumps({"hook_event_name": event, "session_id": PROBE, "prompt": PROMPT}).encode()
    began = time.perf_counter()
    done = subprocess.run(command, shell=isinstance(command, str), input=given, capture_output=True, timeout=PATIENCE_S)
    took_ms = (time.perf_counter() - began) * 1000
    if PROBE_ANSWER.encode() not in done.stdout:
        raise ValueError(f"The hook gave no answer: {done.stderr.decode(errors='replace').strip()[-200:]}")
    return f"A prompt was answered in {took_ms:.0f} ms."


def _as_run(hook: dict[str, Any]) -> str | list[str]:
    """A line for the system's shell, or a program with its arguments."""
    command = _program(hook)
    if "args" in hook:
        return [command, *map(string, sequence(hook["args"]))]
    return ["powershell", "-NoProfile", "-Command", command] if command.startswith("& ") else command


def _for_shell(command: list[str]) -> str:
    if _WINDOWS:
        return subprocess.list2cmdline([word.replace("\\", "/") for word in command])
    return shlex.join(command)


def _program(hook: dict[str, Any]) -> str:
    return string(hook.get("command") or hook.get("exec"))


def _is_ours(hook: object) -> bool:
    words = [_program(mapping(hook)), *sequence(mapping(hook).get("args"))]
    return bool(_OURS.search(" ".join(map(string, words)).replace("'", "")))


def _ours(groups: object) -> list[dict[str, Any]]:
    return [hook for group in mappings(groups) for hook in sequence(group.get("hooks", [group])) if _is_ours(hook)]


def add_hooks(
    host: Host, fields: Callable[[Step], dict[str, Any]], settings: dict[str, Any], *, flat: bool = False
) -> None:
    if flat:
        settings.setdefault("version", 1)
    hooks = section(settings, "hooks", {})
    for event, step in host.events.items():
        groups = section(hooks, event, [])
        # Codex trusts a hook by its place and its content, so one that is there stays where it is.
        present = _ours(groups)
        for hook in present:
            if "args" not in fields(step):
                hook.pop("args", None)
            hook.update(fields(step))
        matcher: dict[str, Any] = {"matcher": pattern} if (pattern := _matcher(host, step)) else {}
        for group in mappings(groups):
            # A matcher that the user has written stays, and so does one that other hooks share.
            if present and group.get("hooks") == present and "matcher" not in group:
                group.update(matcher)
        if not present:
            hook = {"type": "command", **fields(step)}
            hook.setdefault("timeout", _END_TIMEOUT_S if step == "end" else TIMEOUT_S)
            groups.append(matcher | (hook if flat else {"hooks": [hook]}))


def _matcher(host: Host, step: Step) -> str:
    """Skips the tools about which a hook would keep nothing and say nothing."""
    if step in ("tool", "failed tool") and host.can_exclude:
        return f"^(?!({'|'.join(sorted(BOOKKEEPING))}|{_OWN_TOOLS})$)"
    return host.calls if step == "call" else ""


def _remove_hooks(settings: dict[str, Any]) -> None:
    hooks = mapping(settings.get("hooks"))
    for event, groups in list(hooks.items()):
        for group in mappings(groups):
            if _ours([group]):
                group["hooks"] = [hook for hook in sequence(group.get("hooks")) if not _is_ours(hook)]
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    del hooks[event]
                if not hooks:
                    del settings["hooks"]
                if settings.keys() == {"version"}:
                    settings.clear()
