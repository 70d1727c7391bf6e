"""The settings of Claude Code: its hooks, and an MCP server."""

from functools import partial
from pathlib import Path

from harkback.core.hosts import HOSTS
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.probe import Probe
from harkback.service.connecting.settings_files import SettingsFile

_HOST = HOSTS["claude-code"]


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    state = (folder if chosen else Path.home()) / ".claude.json"
    return [
        hook_settings.file(_HOST, folder / "settings.json", home, hook_settings.without_shell),
        mcp_settings.file(state, {"type": "stdio", **mcp_settings.server(home)}),
    ]


def probes(hooks: SettingsFile, servers: SettingsFile) -> dict[str, Probe]:
    def prompt() -> str:
        servers.validate()
        return hook_settings.probe(_HOST, hooks, disabled=hooks.values().get("disableAllHooks") is True)

    return {"hooks": prompt, "tools": partial(mcp_settings.probe, servers)}
