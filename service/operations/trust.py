"""Approval, corrections, history, upkeep, backups, purging and settings. All of them are the owner's."""

from dataclasses import dataclass

from pydantic import Field

from harkback.core.records import Record
from harkback.core.requests import change
from harkback.core.requests.types import ProjectName
from harkback.indexing.storage.history import Change, RunSummary
from harkback.memory.admin.backup import Backup, RestoreReport
from harkback.memory.admin.config import Setting
from harkback.memory.admin.export_records import ExportRequest
from harkback.memory.admin.import_records import ImportReport
from harkback.memory.admin.purge import PurgeReport
from harkback.memory.review.conflicts import Conflict
from harkback.memory.review.history import Rollback
from harkback.memory.upkeep.run import UpkeepReport
from harkback.memory.upkeep.suggestions import Suggestion
from harkback.service.operations.registry import ById, Request, operation
from harkback.store import Store


class BackupRequest(Request):
    path: ProjectName | None = Field(default=None, description="A new file, or a folder. Default: the store's own.")


class RestoreRequest(Request):
    path: ProjectName = Field(description="The backup's file.")


class ImportRequest(Request):
    path: ProjectName = Field(description="A file or a folder on the store's machine.")
    project: ProjectName | None = Field(default=None, description="For records that name none.")
    dry_run: bool = Field(default=False, description="Count what would happen, and change nothing.")


@dataclass(frozen=True, slots=True)
class Export:
    records: int
    text: str


@operation()
def correct(store: Store, request: change.Correction) -> Record:
    """Write a new version of a memory."""
    return store.correct(**dict(request))


@operation()
def versions(store: Store, request: ById) -> list[Record]:
    """Every version of a memory, oldest first."""
    return store.versions(**dict(request))


@operation()
def pending(store: Store, request: change.ProjectPage) -> list[Record]:
    """What waits for approval, newest first."""
    return store.pending(**dict(request))


@operation()
def approve(store: Store, request: change.Verdict) -> list[Record]:
    """Approve pending writes, all or none."""
    return store.approve(**dict(request))


@operation()
def reject(store: Store, request: change.Verdict) -> list[Record]:
    """Reject pending writes, all or none."""
    return store.reject(**dict(request))


@operation()
def conflicts(store: Store, request: change.ProjectPage) -> list[Conflict]:
    """Pairs of active memories that may contradict each other."""
    return store.conflicts(**dict(request))


@operation()
def resolve(store: Store, request: change.Resolution) -> Record:
    """Keep one side of a conflict, or both."""
    return store.resolve(**dict(request))


@operation()
def feedback(store: Store, request: change.Feedback) -> Record:
    """Say that a record was helpful or wrong."""
    return store.feedback(**dict(request))


@operation()
def pin(store: Store, request: change.OnRecord) -> Record:
    """Give a memory to every session, and keep upkeep away from it."""
    return store.pin(**dict(request))


@operation()
def unpin(store: Store, request: change.OnRecord) -> Record:
    """Make a pinned memory an ordinary one."""
    return store.unpin(**dict(request))


@operation()
def edit(store: Store, request: change.Edit) -> Record:
    """Change a memory's fields. Its text is changed by `correct`."""
    return store.edit(**dict(request))


@operation()
def promote(store: Store, request: change.Promotion) -> Record:
    """Widen a memory from its session to its project, or to every project."""
    return store.promote(**dict(request))


@operation()
def demote(store: Store, request: change.Demotion) -> Record:
    """Narrow a memory to a project or a session."""
    return store.demote(**dict(request))


@operation()
def history(store: Store, request: change.HistoryRequest) -> list[Change]:
    """Changes, newest first, each with the record before and after."""
    return store.history(**dict(request))


@operation()
def runs(store: Store, request: change.RunsRequest) -> list[RunSummary]:
    """What was done, newest first."""
    return store.runs(**dict(request))


@operation()
def rollback(store: Store, request: change.RollbackRequest) -> Rollback:
    """Undo a run or one change."""
    return store.rollback(**dict(request))


@operation()
def upkeep(store: Store, request: change.UpkeepRequest) -> UpkeepReport:
    """Let memories decay and expire, and consolidate them."""
    return store.upkeep(**dict(request))


@operation()
def suggestions(store: Store, request: change.Page) -> list[Suggestion]:
    """What the last upkeep would do if you agreed."""
    return store.suggestions(**dict(request))


@operation()
def accept(store: Store, request: change.Several) -> list[Record]:
    """Carry out suggestions, all or none."""
    return store.accept(**dict(request))


@operation()
def dismiss(store: Store, request: change.Several) -> None:
    """Keep suggestions from being made again."""
    store.dismiss(request.ids)


@operation()
def backup(store: Store, request: BackupRequest) -> Backup:
    """Copy the database to a new file."""
    return store.backup(**dict(request))


@operation()
def backups(store: Store, request: change.Page) -> list[Backup]:
    """The backups, newest first."""
    return store.backups(**dict(request))


@operation()
def restore(store: Store, request: RestoreRequest) -> RestoreReport:
    """Go back to a backup. The present state is kept as another."""
    return store.restore(**dict(request))


@operation()
def purge(store: Store, request: change.PurgeRequest) -> PurgeReport:
    """Destroy a record, a session or a project in every file. It cannot be undone."""
    return store.purge(**dict(request))


@operation()
def config(store: Store, request: Request) -> list[Setting]:
    """Every setting, with its value, source, default, type, group, unit and explanation."""
    return store.config()


@operation()
def config_get(store: Store, request: change.SettingName) -> Setting:
    """One setting."""
    return store.config_get(**dict(request))


@operation()
def config_set(store: Store, request: change.SettingValue) -> Setting:
    """Change a setting. It takes effect without a restart."""
    return store.config_set(**dict(request))


@operation()
def config_reset(store: Store, request: change.SettingName) -> Setting:
    """Give a setting its default again."""
    return store.config_reset(**dict(request))


@operation(name="import")
def import_path(store: Store, request: ImportRequest) -> ImportReport:
    """Import session logs, another plugin's store, Markdown, CSV or JSON Lines."""
    return store.import_path(**dict(request))


@operation()
def export(store: Store, request: ExportRequest) -> Export:
    """The store, or one project, as JSON Lines or Markdown."""
    pieces: list[str] = []
    return Export(store.export(pieces.append, **dict(request)), "".join(pieces))
