"""The settings of Gemini CLI: its hooks and an MCP server, in one file."""

from pathlib import Path
from typing import Any

from harkback.core.hosts import HOSTS, Step
from harkback.memory.formats.json_values import mapping
from harkback.service.connecting import hook_settings, mcp_settings
from harkback.service.connecting.probe import Probe
from harkback.service.connecting.settings_files import SettingsFile

_HOST = HOSTS["gemini"]


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    path = folder / "settings.json"
    server = mcp_settings.file(path, mcp_settings.server(home))
    return [hook_settings.file(_HOST, path, home, _handler).joined(server)]


def probes(settings: SettingsFile) -> dict[str, Probe]:
    return hook_settings.probes(
        _HOST, settings, are_off=lambda given: mapping(given.get("hooksConfig")).get("enabled") is False
    )


def _handler(command: list[str], step: Step) -> dict[str, Any]:
    # It counts in milliseconds, and shows the name while a hook runs.
    return hook_settings.in_powershell(command, step) | {"name": "harkback", "timeout": hook_settings.TIMEOUT_S * 1000}
