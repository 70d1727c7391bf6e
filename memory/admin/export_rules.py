"""A project's approved rules as a section of AGENTS.md, for teams that share through git."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harkback.core import clock
from harkback.core.errors import InputError
from harkback.core.kinds import ORDER_KINDS
from harkback.core.records import Record
from harkback.core.requests.write import MemoryDraft
from harkback.indexing.storage import reads
from harkback.indexing.storage.files import text_of, write_users_file
from harkback.indexing.storage.queries import rule_lines as lines
from harkback.memory import projects
from harkback.memory.admin import rule_lines
from harkback.memory.engine import Engine
from harkback.memory.formats import rule_files, rule_section
from harkback.memory.formats.rule_section import Rule
from harkback.memory.read import visibility
from harkback.memory.write import approval_policy, remember, tombstones

_BOM = "\ufeff"


def approved(engine: Engine, project: str | None) -> list[Record]:
    """Oldest first, so that a new rule adds a line at the end."""
    if project is None:
        raise InputError("project: the rules of one project are exported, so name it")
    row = projects.find(engine.db, project)[1]
    orders = reads.browse(engine.db, kinds=ORDER_KINDS, statuses=["active"], projects=[row])
    return [
        record
        for record in reversed(orders)
        if approval_policy.is_users(record)
        and not approval_policy.is_in_passing(record)
        and record.scope == "project"
        and not (visibility.out_of_force(engine, record) or _has_own_file(record))
    ]


def section(engine: Engine, project: str | None) -> Iterator[str]:
    """In pieces, one for each rule."""
    return iter(rule_section.pieces(list(map(rule_lines.as_rule, approved(engine, project)))))


def write(engine: Engine, path: Path, project: str) -> int:
    """Put the section in the file, and return how many rules it has. Nothing else in the file changes."""
    name, records = projects.name_of(engine.db, project), approved(engine, project)
    saved = text_of(path)
    document = saved.removeprefix(_BOM).replace("\r\n", "\n")
    own = {rule_lines.as_rule(record).key: rule_lines.as_rule(record) for record in records}
    # The lines that are there keep their order, so that two teammates' exports do not shuffle each other's.
    rules = {
        rule.key: rule for rule in rule_section.split(document)[1] if rule.key in own or _is_open(engine, name, rule)
    }
    rules |= own
    if (span := rule_section.span(document)) is None:
        document = document.rstrip("\n") + "\n\n" * bool(document.strip()) + "\n"
        span = (len(document) - 1, len(document) - 1)
    text = document[: span[0]] + rule_section.compose(rules.values()) + document[span[1] :]
    _save(path, _BOM * saved.startswith(_BOM) + text.replace("\n", "\r\n" if "\r\n" in saved else "\n"))
    if rule_files.is_rule_file(path) and not engine.db.is_scratch_copy:
        with engine.db.transaction():
            for record in records:
                lines.hold(engine.db, rule_files.source_of(path), record.id)
    return len(rules)


def _has_own_file(record: Record) -> bool:
    """It is in the repository's rule files already, or in one that is not for committing."""
    source = PurePosixPath(record.source.lower())
    is_imported = (record.ref or "").startswith(("markdown:", "md:"))
    return is_imported and rule_files.is_rule_file(Path(source))


def _is_open(engine: Engine, project: str | None, rule: Rule) -> bool:
    """Is it a teammate's line, on which this store has no verdict?"""
    if known := rule_lines.saying(engine.db, project, rule):
        return known[0].status in ("pending", "rejected")
    record = remember.prepare(engine, MemoryDraft(text=rule.text), project, clock.now())
    return not tombstones.blocked(engine.db, [replace(record, text=rule.text)])


def _save(path: Path, text: str) -> None:
    try:
        # AGENTS.md is often a link to CLAUDE.md, and is no private file.
        path.touch()
        write_users_file(path, text)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
