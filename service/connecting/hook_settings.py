"""Harkback's hooks in a JSON file that lists them as `hooks.EVENT[].hooks[]`."""

import json
import re
import shlex
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from harkback.core.hosts import HOOKED, Host
from harkback.memory.formats.json_values import mapping, mappings, sequence, string
from harkback.service import client
from harkback.service.connecting.probe import PATIENCE_S, PROMPT, MendedOtherwiseError
from harkback.service.connecting.settings_files import SettingsFile, json_change, section
from harkback.service.hosts.sessions import PROBE, PROBE_ANSWER

_TIMEOUT_S, _END_TIMEOUT_S = 10, 3
_OURS = re.compile(rf"\bharkback\b.* hook (?:{'|'.join(HOOKED)})$", re.DOTALL)


def file(host: Host, path: Path, home: str) -> SettingsFile:
    command = _for_shell([*client.command(home), "hook", host.name])
    return SettingsFile(path, json_change(partial(_add_hooks, host, command)), json_change(_remove_hooks))


def probe(host: Host, hooks: SettingsFile, *, disabled: bool) -> str:
    """Send a prompt through the command that is installed."""
    name = next(name for name, step in host.events.items() if step == "prompt")
    if not (installed := _ours(mapping(hooks.values().get("hooks")).get(name))):
        raise ValueError(f"{hooks.path} has no hook of Harkback's")
    if disabled:
        raise MendedOtherwiseError(f"All hooks are switched off in {host.title}'s settings. Switch them on there.")
    event = {"hook_event_name": name, "session_id": PROBE, "prompt": PROMPT}
    began = time.perf_counter()
    # The host gives it to a shell too.
    done = subprocess.run(
        installed[0]["command"], shell=True, input=json.dumps(event).encode(), capture_output=True, timeout=PATIENCE_S
    )
    took_ms = (time.perf_counter() - began) * 1000
    if PROBE_ANSWER.encode() not in done.stdout:
        raise ValueError(f"The hook gave no answer: {done.stderr.decode(errors='replace').strip()[-200:]}")
    if not hooks.is_current():
        raise ValueError(f"The hooks in {hooks.path} are incomplete, or belong to another store or installation")
    return f"A prompt was answered in {took_ms:.0f} ms."


def _for_shell(command: list[str]) -> str:
    if sys.platform == "win32":
        return subprocess.list2cmdline([word.replace("\\", "/") for word in command])
    return shlex.join(command)


def _is_ours(hook: object) -> bool:
    return bool(_OURS.search(string(mapping(hook).get("command"))))


def _ours(groups: object) -> list[dict[str, Any]]:
    return [hook for group in mappings(groups) for hook in sequence(group.get("hooks")) if _is_ours(hook)]


def _add_hooks(host: Host, command: str, settings: dict[str, Any]) -> None:
    hooks = section(settings, "hooks", {})
    for event, step in host.events.items():
        groups = section(hooks, event, [])
        # Codex trusts a hook by its place and its content, so one that is there stays where it is.
        present = _ours(groups)
        for hook in present:
            hook["command"] = command
        if not present:
            timeout = _END_TIMEOUT_S if step == "end" else _TIMEOUT_S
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
