"""Where each host keeps its settings, and connecting and disconnecting it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harkback.indexing.activity import STORE_WIDE
from harkback.service.connecting import dsh, edits, hooked
from harkback.service.connecting.edits import Edit, SettingsFile
from harkback.store import Store


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    title: str
    variable: str
    default_folder: str
    log_folders: tuple[str, ...]
    next_step: str

    @property
    def folder(self) -> Path:
        return Path(os.environ.get(self.variable) or self.default_folder).expanduser().absolute()

    def files(self, home: str) -> list[SettingsFile]:
        return dsh.files(self.folder, home) if self.name == "dsh" else hooked.files(self.name, self.folder, home)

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
    return list(filter(None, map(edits.connecting, files) if connect else map(edits.disconnecting, reversed(files))))


def carry_out(store: Store, host: Host, planned: list[Edit], *, connect: bool) -> None:
    for edit in planned:
        edit.apply()
        if edit.file.own and edit.new is None:
            with suppress(OSError):
                edit.file.path.parent.rmdir()
    activity = store.engine.activity
    with activity.transaction():
        others = {name: folder for name, folder in connected(store).items() if name != host.name}
        activity.put(
            STORE_WIDE, "connected_hosts", others | ({host.name: str(host.folder / "skills")} if connect else {})
        )
    store.publish_skills()


def connected(store: Store) -> dict[str, str]:
    """Each connected host's skills folder."""
    return dict(store.engine.activity.get(STORE_WIDE, "connected_hosts") or {})
