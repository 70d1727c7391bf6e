"""The settings of Qwen Code: its hooks and an MCP server, in one file."""

from functools import partial
from pathlib import Path

from harkback.core.hosts import HOSTS
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.settings_files import SettingsFile

_HOST = HOSTS["qwen-code"]


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    path = folder / "settings.json"
    server = mcp_settings.server(home) | {"alwaysLoadTools": True}
    return [hook_settings.file(_HOST, path, home).joined(mcp_settings.file(path, server))]


probes = partial(hook_settings.probes, _HOST)
