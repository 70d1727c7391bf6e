"""Where each host keeps its settings, and connecting and disconnecting it."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from harkback.core.errors import HarkbackError
from harkback.memory.admin import connected_hosts as register
from harkback.memory.admin.connected_hosts import HostFolder
from harkback.service.connecting import dsh, hook_settings, settings_files
from harkback.service.connecting.settings_files import Edit, SettingsFile
from harkback.store import Store


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    title: str
    variable: str
    default_folder: str
    log_folders: tuple[str, ...]
    next_step: str
    remembered: HostFolder | None = None
    """Where it was connected, if that counts instead of this process's variables."""

    @property
    def place(self) -> HostFolder:
        chosen = os.environ.get(self.variable)
        return self.remembered or HostFolder(
            str(Path(chosen or self.default_folder).expanduser().absolute()), bool(chosen)
        )

    @property
    def folder(self) -> Path:
        return Path(self.place.folder)

    def files(self, home: str) -> list[SettingsFile]:
        if self.name == "dsh":
            return dsh.files(self.folder, home)
        return hook_settings.files(self.name, self.folder, home, chosen=self.place.chosen)

    def names(self, home: str) -> bool:
        """Do its settings point at this store?"""
        spellings = {json.dumps(home), json.dumps(home, ensure_ascii=False)}
        with suppress(HarkbackError):
            return any(spelling in file.text() for file in self.files(home) for spelling in spellings)
        return False

    def history(self) -> dict[Path, int]:
        """The folders that hold its session logs, and how many each has."""
        counts = {
            self.folder / name: sum(1 for _ in (self.folder / name).rglob("*.jsonl*")) for name in self.log_folders
        }
        return {folder: count for folder, count in counts.items() if count}


HOSTS = {
    host.name: host
    for host in (
        Host("dsh", "DeepSeek Harness", "DSH_HOME", "~/.dsh", ("sessions",), "Restart it to load the plugin."),
        Host("claude-code", "Claude Code", "CLAUDE_CONFIG_DIR", "~/.claude", ("projects",), "Start a new session."),
        Host(
            "codex",
            "Codex",
            "CODEX_HOME",
            "~/.codex",
            ("sessions", "archived_sessions"),
            "Codex skips new hooks until you trust them: start it and run /hooks.",
        ),
    )
}


def plan(host: Host, home: str, *, connect: bool) -> list[Edit]:
    """The order is such that a host never names a file that is not there."""
    files = host.files(home)
    return list(
        filter(
            None,
            map(settings_files.connecting, files) if connect else map(settings_files.disconnecting, reversed(files)),
        )
    )


def carry_out(store: Store, host: Host, planned: list[Edit], *, connect: bool) -> None:
    for edit in planned:
        edit.apply()
        if edit.file.own and edit.new is None:
            with suppress(OSError):
                edit.file.path.parent.rmdir()
    register.note(store.engine, host.name, host.place, is_connected=connect)
    store.publish_skills()


def located(name: str, store: Store) -> Host:
    """The host in the folder that its variable names, or else in the one where this store was connected to it."""
    host = HOSTS[name]
    if os.environ.get(host.variable) or host.names(str(store.home)):
        return host
    return replace(host, remembered=register.connected(store.engine).get(name))


def connected(store: Store) -> list[Host]:
    """The hosts that were connected to this store, and those whose own files name it."""
    home, known = str(store.home), register.connected(store.engine)
    found = []
    for host in HOSTS.values():
        if host.names(home):
            found.append(host)
        elif host.name in known:
            found.append(replace(host, remembered=known[host.name]))
    return found
