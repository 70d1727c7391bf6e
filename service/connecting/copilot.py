"""The settings of GitHub Copilot CLI: a file of hooks, and an MCP server."""

from functools import partial
from pathlib import Path
from typing import Any

from harkback.core.hosts import HOSTS, Step
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.settings_files import SettingsFile

_HOST = HOSTS["copilot"]
_EVENTS = {step: name for name, step in _HOST.events.items()}


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    server = {"type": "local", **mcp_settings.server(home), "tools": ["*"]}
    # If its first request is answered late, it falls back to `initialize`, which a newer connection must refuse.
    server["args"].append("--handshake")
    return [
        hook_settings.file(_HOST, folder / "hooks" / "harkback.json", home, _handler, flat=True),
        mcp_settings.file(folder / "mcp-config.json", server),
    ]


probes = partial(hook_settings.probes, _HOST)


def _handler(command: list[str], step: Step) -> dict[str, Any]:
    # Its events do not hold their own names.
    return {"exec": command[0], "args": [*command[1:], _EVENTS[step]]}
