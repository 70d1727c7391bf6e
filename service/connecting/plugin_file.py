"""A plugin in one file, which sends its host's events through `harkback hook` and adds the MCP server."""

import json
from pathlib import Path
from typing import Any

from harkback.core.hosts import Host
from harkback.service import client
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.probe import Probe
from harkback.service.connecting.settings_files import SettingsFile

_DATA = Path(__file__).parent / "data"
_COMMANDS = "const COMMANDS = "


def file(host: Host, path: Path, home: str) -> SettingsFile:
    """It is a copy, as the package moves when Python is upgraded."""
    commands = {"hook": [*client.command(home), "hook", host.name], "server": mcp_settings.server(home)}
    sources = [(_DATA / f"{name}.mjs").read_text("utf-8") for name in ("relay", host.name)]
    text = "\n".join([f"{_COMMANDS}{json.dumps(commands)};\n", *sources])
    return SettingsFile(path, lambda _: text, lambda _: "", own=True)


def probes(plugin: SettingsFile) -> dict[str, Probe]:
    def commands() -> dict[str, Any]:
        if not plugin.is_current():
            raise ValueError(f"{plugin.path} is missing, from an earlier version, or belongs to another store")
        return dict(json.loads(plugin.text().splitlines()[0].partition(_COMMANDS)[2].removesuffix(";")))

    return {
        "plugin": lambda: hook_settings.send_prompt("prompt", commands()["hook"]),
        "tools": lambda: mcp_settings.search_through(commands()["server"]),
    }
