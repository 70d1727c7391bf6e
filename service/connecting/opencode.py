"""The settings of OpenCode: one plugin."""

from pathlib import Path

from harkback.core.hosts import HOSTS
from harkback.service.connecting import plugin_file
from harkback.service.connecting.settings_files import SettingsFile

probes = plugin_file.probes


def files(folder: Path, home: str, *, chosen: bool) -> list[SettingsFile]:
    return [plugin_file.file(HOSTS["opencode"], folder / "plugins" / "harkback.js", home)]
