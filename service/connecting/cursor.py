"""The settings of Cursor: its hooks, and an MCP server."""

from functools import partial
from pathlib import Path

from harkback.core.hosts import HOSTS
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.settings_files import SettingsFile

_HOST = HOSTS["cursor"]


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    server = mcp_settings.server(home)
    # It does not start a user's servers in the project.
    server["args"] += ["--project", "${workspaceFolder}"]
    return [
        hook_settings.file(_HOST, folder / "hooks.json", home, flat=True),
        mcp_settings.file(folder / "mcp.json", {"type": "stdio", **server}),
    ]


probes = partial(hook_settings.probes, _HOST, are_off=lambda _: False)
