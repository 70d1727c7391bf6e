"""The settings of Codex: its hooks, and an MCP server."""

from functools import partial
from pathlib import Path

from harkback.core.hosts import HOSTS
from harkback.memory.formats.json_values import mapping
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.probe import Probe
from harkback.service.connecting.settings_files import SettingsFile

_HOST, _SERVERS = HOSTS["codex"], "mcp_servers"


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    return [
        hook_settings.file(_HOST, folder / "hooks.json", home),
        mcp_settings.file(folder / "config.toml", _SERVERS, mcp_settings.server(home)),
    ]


def probes(hooks: SettingsFile, config: SettingsFile) -> dict[str, Probe]:
    def prompt() -> str:
        features = mapping(config.values().get("features"))
        answered = hook_settings.probe(
            _HOST, hooks, disabled=features.get("hooks", features.get("codex_hooks")) is False
        )
        return f"{answered} They run only once you have trusted them with /hooks."

    return {"hooks": prompt, "tools": partial(mcp_settings.probe, config, _SERVERS)}
