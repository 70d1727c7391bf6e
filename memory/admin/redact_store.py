"""Finds the secrets that an earlier version stored, and takes them out of every file of the store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from harkback.core.errors import InputError, StoreError
from harkback.core.records import Record
from harkback.indexing.storage import backups, reads, wording, writes
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.errors import FAILURES
from harkback.indexing.storage.queries import cases
from harkback.memory.admin.purge import LOCK_NAME
from harkback.memory.engine import Engine
from harkback.memory.safety.left_out import REDACTED
from harkback.memory.safety.secrets import repeats
from harkback.memory.safety.secrets.redact import redact, redact_json, take_secrets, without

_SHOWN, _MARGIN = 50, 60


@dataclass(slots=True)
class RedactionReport:
    ids: list[str]
    """The records that held a secret or a private span."""
    others: int
    """Entries of the history, of the activity log and of the frozen cases that held one."""
    excerpts: dict[str, str]
    """How the first of the records read without it."""
    backups: list[str] = field(default_factory=list)
    """The store's own backups that held one."""
    elsewhere: list[str] = field(default_factory=list)
    """What may still hold one: other backups, and copies of skills that the user edited."""


def find(engine: Engine) -> RedactionReport:
    """What the live store holds. Backups are not read."""
    return _clean_live(engine, dry_run=True)


def redact_store(engine: Engine, *, dry_run: bool) -> RedactionReport:
    if engine.db.in_transaction:
        raise InputError("Redacting cannot be undone, so it cannot be part of a batch.")
    with FileLock(engine.home / LOCK_NAME, mode=0o600):
        report = _clean_live(engine, dry_run=dry_run)
        if not dry_run:
            # Also when nothing was found, as a run before this one may have been interrupted here.
            backups.sweep_scratch(engine.home)
            backups.sweep_partial(engine.home)
            engine.index.rebuild()
            engine.activity.scrub()
            engine.db.scrub()
            _clean_log(engine.home / "service.log")
        for path in backups.known(engine.home):
            _clean_backup(engine.home, path, report, dry_run=dry_run)
    return report


def _clean_live(engine: Engine, *, dry_run: bool) -> RedactionReport:
    secrets = _secrets(engine.db)
    logged = wording.clean_activity(engine.activity, partial(_clean, secrets[None]), dry_run=dry_run)
    report = _clean_database(engine.db, secrets, dry_run=dry_run)
    report.others += logged
    return report


def _clean_backup(home: Path, path: Path, report: RedactionReport, *, dry_run: bool) -> None:
    own = backups.is_own(home, path)

    def change(copy: Database) -> bool:
        found = _clean_database(copy, _secrets(copy), dry_run=dry_run or not own)
        if held := bool(found.ids or found.others):
            (report.backups if own else report.elsewhere).append(str(path))
        return held and own and not dry_run

    try:
        backups.rewrite(home, path, change)
    except (StoreError, OSError, *FAILURES):
        report.backups = [other for other in report.backups if other != str(path)]
        report.elsewhere.append(str(path))


def _clean_log(path: Path) -> None:
    """In place, as the service may have it open."""
    if path.exists():
        text = path.read_text("utf-8", errors="replace")
        if (cleaned := redact(text)) != text:
            path.write_text(cleaned, "utf-8")


def _secrets(db: Database) -> defaultdict[str | None, set[str]]:
    """The secrets whose bare repeats go too: those of each session, and under None those of the whole store."""
    found: defaultdict[str | None, set[str]] = defaultdict(set)
    for record in reads.everything(db):
        rest, secrets = take_secrets(record.text)
        if secrets:
            found[record.session].update(repeats.worth_following(secrets, rest, typed=record.role == "user"))
            found[None].update(repeats.worth_following(secrets, rest, typed=False))
    return found


def _clean_database(db: Database, secrets: defaultdict[str | None, set[str]], *, dry_run: bool) -> RedactionReport:
    # Reading everything takes long, so others may write meanwhile.
    held = dict(_changed(reads.everything(db), secrets))
    excerpts = {uid: _excerpt(new.text) for uid, new in [*held.items()][:_SHOWN]}
    clean = partial(_clean, secrets[None])
    if dry_run:
        return RedactionReport([*held], _clean_others(db, clean, dry_run=True), excerpts)
    with db.transaction():
        current = {record.id: record for record in reads.by_ids(db, [*held])}
        for uid, new in _changed(current.values(), secrets):
            writes.update(db, current[uid], new)
        return RedactionReport([*held], _clean_others(db, clean, dry_run=False), excerpts)


def _changed(records: Iterable[Record], secrets: defaultdict[str | None, set[str]]) -> Iterator[tuple[str, Record]]:
    for record in records:
        known = secrets[record.session if record.role else None]
        names = ("text", "speaker", "waiting", "details", "tags", "applies_to")
        old = {name: value for name in names if (value := getattr(record, name))}
        if (new := {name: _clean(known, value) for name, value in old.items()}) != old:
            yield record.id, replace(record, **new)


def _clean_others(db: Database, clean: wording.Clean, *, dry_run: bool) -> int:
    count = wording.clean_history(db, clean, dry_run=dry_run)
    for case in cases.listed(db):
        new = replace(case, prompt=clean(case.prompt), must=clean(case.must), must_not=clean(case.must_not))
        count += new != case
        if new != case and not dry_run:
            cases.save(db, new)
    return count


def _clean(secrets: set[str], value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_clean(secrets, item) for item in value)
    cleaned = repeats.each_string(redact_json(value), partial(_without_all, secrets))
    return REDACTED if value and cleaned == "" else cleaned


def _without_all(secrets: set[str], text: str) -> str:
    for secret in sorted((secret for secret in secrets if secret in text), key=len, reverse=True):
        text = without(secret, text)
    return text


def _excerpt(text: str) -> str:
    start = max(text.find(REDACTED) - _MARGIN, 0)
    return text[start : start + 2 * _MARGIN]
