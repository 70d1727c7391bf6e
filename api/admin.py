"""The verbs by which the owner looks after a store: history, upkeep, backups, purging and settings."""

from collections.abc import Sequence
from os import PathLike, fspath, sep
from pathlib import Path
from typing import Any

from harkback.core.errors import InputError
from harkback.core.home import default_home
from harkback.core.records import Author, Record
from harkback.core.requests import change as requests
from harkback.core.requests.admin import BackupRequest, RestoreRequest
from harkback.indexing.storage.errors import FAILURES, translate
from harkback.indexing.storage.history import Change, RunSummary
from harkback.learning.skills import publish
from harkback.memory.admin import backup, config, purge
from harkback.memory.admin.backup import Backup, RestoreReport
from harkback.memory.admin.config import Setting
from harkback.memory.admin.purge import PurgeReport
from harkback.memory.admin.redact_store import RedactionReport, redact_store
from harkback.memory.review import history
from harkback.memory.review.history import Rollback
from harkback.memory.upkeep import run as upkeep
from harkback.memory.upkeep import suggestions
from harkback.memory.upkeep.run import Mode, UpkeepReport
from harkback.memory.upkeep.suggestions import Suggestion
from harkback.memory.write import exclusions
from harkback.validation import Project, StoreBase, When, public, request


def restore(path: str | PathLike[str], home: str | PathLike[str] | None = None) -> RestoreReport:
    """Like `Store.restore`, for a store that is too damaged to open. Its database is moved aside."""
    folder = Path(default_home() if home is None else home).expanduser().absolute()
    try:
        return backup.restore(folder, Path(path).expanduser())
    except FAILURES as error:
        raise translate(error, folder) from error


class Admin(StoreBase):
    @public(requests.HistoryRequest)
    def history(
        self,
        id: str | None = None,
        *,
        run: int | None = None,
        author: Author | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Change]:
        """Changes, newest first, each with the record before and after. Captures are listed only by id or run."""
        asked = request(requests.HistoryRequest, locals())
        return history.changes(self.engine, record=asked.id, **asked.model_dump(exclude={"id"}))

    @public(requests.RunsRequest)
    def runs(self, *, captures: bool = False, limit: int = 50, offset: int = 0) -> list[RunSummary]:
        """What was done, newest first: each write, import or pass of upkeep is one run."""
        return history.runs(self.engine, **dict(request(requests.RunsRequest, locals())))

    @public(requests.RollbackRequest)
    def rollback(
        self,
        run: int | None = None,
        *,
        change: int | None = None,
        force: bool = False,
        reason: str | None = None,
        source: str = "library",
    ) -> Rollback:
        """Undo a run or one change. It is refused, unless forced, if a later change would be lost with it.

        It applies wholly or not at all, and is itself a run that can be rolled back. Later changes to other fields
        stay. A record whose creation is undone remains only in the history, so the same file can be imported again.
        Undoing one change also undoes what its run did to that memory's other versions, so one version stays in force.
        """
        return history.rollback(self.engine, **dict(request(requests.RollbackRequest, locals())))

    @public(requests.UpkeepRequest)
    def upkeep(
        self, *, mode: Mode | None = None, dry_run: bool = False, now: When = None, source: str = "library"
    ) -> UpkeepReport:
        """Let memories decay and expire, keep to the budget, check named files, and consolidate."""
        return upkeep.run(self.engine, request(requests.UpkeepRequest, locals()))

    @public(requests.Page)
    def suggestions(self, *, limit: int = 50, offset: int = 0) -> list[Suggestion]:
        """What the last upkeep would do if you agreed."""
        return suggestions.listed(self.engine, **dict(request(requests.Page, locals())))

    @public(requests.Several)
    def accept(self, ids: str | Sequence[str], *, source: str = "library") -> list[Record]:
        """Carry out all of these suggestions or none, and return the records that they were about."""
        asked = request(requests.Several, locals())
        return suggestions.accept(self.engine, asked.ids, source=asked.source)

    @public(requests.Several)
    def dismiss(self, ids: str | Sequence[str]) -> None:
        """Keep these suggestions from being made again."""
        suggestions.dismiss(self.engine, request(requests.Several, locals()).ids)

    @public(BackupRequest)
    def backup(self, path: str | PathLike[str] | None = None) -> Backup:
        """Copy the database to a new file, by default in the store's folder. Others may go on writing."""
        if path is None:
            return backup.backup(self.engine.db)
        return backup.backup(self.engine.db, Path(path).expanduser(), folder=fspath(path).endswith(("/", sep)))

    @public(requests.Page)
    def backups(self, *, limit: int = 50, offset: int = 0) -> list[Backup]:
        """The backups, newest first."""
        page = request(requests.Page, locals())
        return backup.listed(self.home)[page.offset : page.offset + page.limit]

    @public(RestoreRequest)
    def restore(self, path: str | PathLike[str]) -> RestoreReport:
        """Go back to a backup, under every process that has the store open. What was purged stays out.

        The backup is checked first. The database that it replaces is kept as `backups/before-restore-*.db`. A damaged
        one is moved untouched to `backups/damaged-*/`; on Windows, stop the service first in that case.
        """
        if self.engine.db.in_transaction:
            raise InputError("A restore cannot be part of a batch.")
        report = restore(path, self.home)
        self.engine.db.follow_file()
        self.engine.index.rebuild()
        self.engine.embedder.resume()
        self._follow(purged=False)
        return report

    @public(requests.PurgeRequest)
    def purge(
        self, id: str | None = None, *, session: str | None = None, project: Project = None, dry_run: bool = False
    ) -> PurgeReport:
        """Destroy a record, a session or a project, and all that came of it, in every file. It cannot be undone.

        - With a memory go its other versions, what cites it, and the whole turns that it came from or that quote it in
          its own project. In those conversations, so do the turns that hold all of its words together.
        - With a turn goes what was derived from it.
        - With a session go its subagents' sessions, and what was written in them or derived from them.
        - With a project go its sessions, and the memories promoted or derived from it, user-wide ones included.
        - A skill or a frozen case that quotes a purged memory goes too. A persona, or a scene that you have edited,
          loses only the lines that quote it.

        The text leaves the database, its history and write-ahead log, the vectors, the indexes, the activity log,
        published copies of skills, and the store's own `backups/`. A rewritten backup keeps its date and gets the
        present format. Salted hashes remain, so that no capture, import, agent, rollback or restore brings the text
        back. You can still write it yourself. A purged session is never captured again.

        The report names what still holds the text. Exports, the hosts' own logs, turns that hold only some of its words
        and the disk's freed blocks are out of reach.
        """
        report = purge.purge(self.engine, request(requests.PurgeRequest, locals()))
        if not dry_run:
            report.elsewhere = self._follow(purged=True)
        return report

    @public(requests.RedactRequest)
    def redact(self, *, dry_run: bool = False) -> RedactionReport:
        """Take the secrets that an earlier version stored out of every file. It cannot be undone.

        The records stay. The secrets and their bare repeats leave the database, its history, the indexes, the activity
        log, published skills and the store's own backups, which get the present format. Exports, the hosts' own logs
        and the encrypted rubrics of cases are out of reach. Run it again after restoring a backup from elsewhere.
        """
        report = redact_store(self.engine, **dict(request(requests.RedactRequest, locals())))
        if not dry_run:
            report.elsewhere += self._follow(purged=True)
            self.engine.embedder.resume()
        return report

    @public()
    def config(self) -> list[Setting]:
        """Every setting, with its value, source, default, type and explanation."""
        return config.describe_all(self.home, self.engine.live_settings.arguments)

    @public(requests.SettingName)
    def config_get(self, name: str) -> Setting:
        """One setting."""
        name = request(requests.SettingName, locals()).name
        return config.describe_one(self.home, self.engine.live_settings.arguments, name)

    @public(requests.SettingValue)
    def config_set(self, name: str, value: Any) -> Setting:
        """Write a setting to the store's file, for every process. A variable or an argument still overrides it."""
        config.assign(self.home, request(requests.SettingName, {"name": name}).name, value)
        return self._configured(name)

    @public(requests.SettingName)
    def config_reset(self, name: str) -> Setting:
        """Take a setting out of the store's file."""
        config.reset(self.home, self.config_get(name).name)
        return self._configured(name)

    def _configured(self, name: str) -> Setting:
        exclusions.follow(self.engine)
        self._follow(purged=False)
        return self.config_get(name)

    def _follow(self, *, purged: bool) -> list[str]:
        """Bring what is kept outside the databases in line with them, and return the places where that failed.

        Changes made through the ledger, rollbacks among them, reach `engine.followers` instead.
        """
        return publish.publish(self.engine, purged=purged).remaining
