"""Writes a skill, or its next version, through the guard, approval and history."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from harkback.core import clock
from harkback.core.details import Origin
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Author, Record, Status
from harkback.core.requests.types import parse, whole_characters
from harkback.core.requests.write import MemoryDraft
from harkback.learning.skills import queries
from harkback.learning.skills.queries import Skill
from harkback.learning.skills.rebase import rebased
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.safety.private_spans import without_private, without_spans
from harkback.memory.write import remember, skill_files
from harkback.memory.write.skill_files import Bundle
from harkback.memory.write.transaction import Writer, batch

MAX_BODY_CHARS, MAX_FILE_CHARS, MAX_FILES, MAX_CHARS = 50_000, 100_000, 20, 300_000
"""What an agent may write, which a person has to be able to review."""
_MOST_CITED = 100
_KEPT_DETAILS = ("origin", "lines", "topic")


@dataclass(frozen=True, slots=True)
class Hand:
    """Who writes, and through what."""

    author: Author
    source: str


def create(
    engine: Engine,
    bundle: Bundle,
    project: str | None,
    hand: Hand,
    *,
    origin: Origin,
    cites: Sequence[str] = (),
    details: Mapping[str, Any] | None = None,
) -> Record:
    if bundle.name != (plain := skill_files.slug(bundle.name)):
        raise InputError(f"name: use at most 64 lower-case ASCII letters, digits and single hyphens, as in {plain}")
    place = projects.register(engine.db, project)
    engine.reader()  # For the guard. Loading it inside the transaction would hold up other writers.
    with batch(engine, "skill", hand.source, vectors=False):
        if any(skill.name == bundle.name for skill in queries.every(engine, within=[place])):
            raise InputError(f"There is a skill called {bundle.name} already. Edit it, or choose another name.")
        values = {"ref": f"skill:{bundle.name}", "cites": cites}
        extra = {"version": 1, "origin": origin, **(details or {})}
        return _admit(engine, _prepare(engine, bundle, place, hand, values, extra, "active"))


def revise(
    engine: Engine,
    skill: Skill,
    bundle: Bundle,
    hand: Hand,
    *,
    cites: Sequence[str] = (),
    details: Mapping[str, Any] | None = None,
    amend: bool = False,
) -> Record:
    """Write the next version of a skill that was read in this transaction.

    A skill has one waiting refinement. An agent's change goes into that, and with `amend` so does the user's.
    """
    old = skill.record
    if old.status not in ("active", "pending"):
        raise InputError(f"{skill.name} is {old.status}. The user can bring it back with `harkback skills restore`.")
    proposal = queries.waiting(engine, skill)
    base = proposal if proposal and (amend or hand.author == "agent") else skill
    if bundle == base.bundle:
        return base.record
    values = {name: getattr(old, name) for name in ("scope", "session", "tags", "importance", "compatibility")}
    values |= {"ref": old.ref or f"skill:{old.id}", "expires": old.expires, "applies_to": old.applies_to}
    values["cites"] = tuple(dict.fromkeys((*base.record.cites, *cites)))[-_MOST_CITED:]
    extra = {name: base.record.details[name] for name in _KEPT_DETAILS if name in base.record.details}
    # To edit a skill is not to approve it.
    status = old.status if hand.author == "user" else "active"
    record = _prepare(engine, bundle, old.project, hand, values, extra | dict(details or {}), status)
    if status == "pending":
        record = replace(record, waiting=old.waiting)
    with batch(engine, "skill", hand.source, vectors=False) as writer:
        if base is proposal:
            fields = {"text": record.text, "details": skill_files.follow(old, record).details, "cites": record.cites}
            return writer.change(base.record, "update", hand.author, **fields)
        writer.change(old, "update", hand.author, ref=record.ref)
        saved = _admit(engine, record)
        if proposal:
            _carry_over(writer, proposal, skill.bundle, queries.among([saved])[0])
        return saved


def _carry_over(writer: Writer, proposal: Skill, base: Bundle, edited: Skill) -> None:
    """The refinement goes on waiting, as a change to the edited skill, so that its approval does not undo the edit."""
    waiting = proposal.record
    if (bundle := rebased(base, edited.bundle, proposal.bundle)) == edited.bundle:
        # It was never believed, so it ends as it began.
        fields: dict[str, Any] = {"status": "superseded", "ended": waiting.at, "waiting": None}
        writer.change(waiting, "withdraw", "user", "the skill has all that it proposed", **fields)
        return
    details = {**waiting.details, **asdict(bundle), "version": edited.version + 1, "origin": edited.details.origin}
    text = f"{bundle.name}: {bundle.description}"
    writer.change(waiting, "update", "agent", "the skill was edited", text=text, details=details)


def _prepare(
    engine: Engine,
    bundle: Bundle,
    project: str | None,
    hand: Hand,
    values: dict[str, Any],
    details: dict[str, Any],
    status: Status,
) -> Record:
    if hand.author == "agent" and not engine.settings().skills_enabled:
        raise RefusedError("Not saved: the user has switched off the writing of skills.")

    def clean(text: str) -> str:
        text = whole_characters(text).replace("\r\n", "\n")
        return without_spans(text) if hand.author == "user" else without_private(text)

    description, body = skill_files.one_line(clean(bundle.description)), clean(bundle.body).strip()
    if not description or len(description) > skill_files.MAX_DESCRIPTION_CHARS:
        raise InputError(f"description: must have from 1 to {skill_files.MAX_DESCRIPTION_CHARS:,} characters")
    if not body:
        raise InputError("body: must not be empty")
    files = {path: clean(text) for path, text in bundle.files.items()}
    content = replace(bundle, description=description, body=body, files=files)
    if hand.author == "agent":
        _check_size(content)
    values |= {"kind": "skill", "text": f"{bundle.name}: {description}", "details": asdict(content) | details}
    draft = parse(MemoryDraft, values | asdict(hand))
    return remember.prepare(engine, draft, project, clock.now(), status=status)


def _check_size(bundle: Bundle) -> None:
    sizes = [len(text) for text in bundle.files.values()]
    for what, size, limit in (
        ("characters in its body", len(bundle.body), MAX_BODY_CHARS),
        ("characters in a file", max(sizes, default=0), MAX_FILE_CHARS),
        ("files", len(sizes), MAX_FILES),
        ("characters in all", len(bundle.body) + sum(sizes), MAX_CHARS),
    ):
        if size > limit:
            raise RefusedError(f"Not saved: {bundle.name} would have {size:,} {what}. The limit is {limit:,}.")


def _admit(engine: Engine, record: Record) -> Record:
    return remember.admit(engine, [record], "single")[0].saved()
