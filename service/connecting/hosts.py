"""Where each host keeps its settings, and connecting and disconnecting it.

- A host counts as installed if it has its folder, or its program is on the `PATH`. The store notes the folder that each
  host was last connected in, so `doctor` and `disconnect` find it without the host's variable.
- The rest of each settings file stays, comments included. If one cannot be parsed, none is changed. That includes a
  JSON file with comments.
- The installed commands name the store and the Python that ran `connect`, and survive an upgrade of Harkback. A host
  has one store: connecting it to another takes the first one's place, and `disconnect` works whichever it names.
- Codex hides your variables from MCP servers, so `connect` lists those for proxies, caches and the LLM's key in the
  server's `env_vars`. Names that you add there stay.
- VS Code and Cursor also run the hooks in Claude Code's settings. VS Code is served through them. Cursor's events are
  ignored there, as it has hooks of its own.
- Claude Code's plugin is not checked by `doctor`, and gets no skills. If you also run `connect`, the plugin's hooks do
  nothing, but the tools are listed twice. If both forms of DeepSeek Harness's plugin are installed, only one runs.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harkback.core.errors import HarkbackError
from harkback.core.hosts import HOSTS, Host
from harkback.memory.admin.connected_hosts import HostFolder
from harkback.service.connecting import settings_files
from harkback.service.connecting.probe import Probe
from harkback.service.connecting.settings_files import Edit, SettingsFile
from harkback.store import Store


@dataclass(frozen=True, slots=True)
class Installation:
    """A host on this machine."""

    host: Host
    remembered: HostFolder | None = None
    """Where it was connected, if that counts instead of this process's variables."""

    @property
    def place(self) -> HostFolder:
        chosen = os.environ.get(self.host.variable)
        folder = Path(chosen, self.host.under_variable) if chosen else Path.home() / self.host.folder
        return self.remembered or HostFolder(str(folder.expanduser().absolute()), bool(chosen))

    @property
    def folder(self) -> Path:
        return Path(self.place.folder)

    def files(self, home: str) -> list[SettingsFile]:
        return list(self.host.module("harkback.service.connecting").files(self.folder, home, chosen=self.place.chosen))

    def probes(self, home: str) -> dict[str, Probe]:
        return dict(self.host.module("harkback.service.connecting").probes(*self.files(home)))

    def names(self, home: str) -> bool:
        """Do its settings point at this store?"""
        spellings = {json.dumps(home), json.dumps(home, ensure_ascii=False)}
        with suppress(HarkbackError):
            return any(spelling in file.text() for file in self.files(home) for spelling in spellings)
        return False

    def history(self) -> dict[Path, int]:
        """The folders or databases that hold its session logs, and how many each has."""
        places = (self.folder / Path(os.path.expandvars(name)).expanduser() for name in self.host.log_folders)
        counts = {place: 1 if place.is_file() else len([*place.rglob(self.host.log_files)]) for place in places}
        return {place: count for place, count in counts.items() if count}


def installed() -> list[Installation]:
    """The hosts that have a folder of settings, or a program on the PATH."""
    return [
        found
        for found in map(Installation, HOSTS.values())
        if found.folder.is_dir() or shutil.which(found.host.program)
    ]


def plan(found: Installation, home: str, *, connect: bool) -> list[Edit]:
    """The order is such that a host never names a file that is not there."""
    files = found.files(home)
    return list(
        filter(
            None,
            map(settings_files.connecting, files) if connect else map(settings_files.disconnecting, reversed(files)),
        )
    )


def carry_out(store: Store, found: Installation, planned: list[Edit], *, connect: bool) -> None:
    for edit in planned:
        edit.apply()
        if edit.file.own and edit.new is None:
            with suppress(OSError):
                edit.file.path.parent.rmdir()
    store.serving.note_host(found.host.name, found.place, is_connected=connect)
    store.publish_skills()


def located(name: str, store: Store) -> Installation:
    """The host in the folder that its variable names, or else in the one where this store was connected to it."""
    found = Installation(HOSTS[name])
    if os.environ.get(found.host.variable) or found.names(str(store.home)):
        return found
    return Installation(found.host, store.serving.connected().get(name))


def connected(store: Store) -> list[Installation]:
    """The hosts that were connected to this store, and those whose own files name it."""
    home, known = str(store.home), store.serving.connected()
    found = []
    for host in HOSTS.values():
        if Installation(host).names(home):
            found.append(Installation(host))
        elif host.name in known:
            found.append(Installation(host, known[host.name]))
    return found
