"""What the user can do to a skill. Each is one run in the history."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from harkback.core import clock
from harkback.core.errors import InputError, NotFoundError
from harkback.core.records import Record
from harkback.learning.skills import queries, sections
from harkback.learning.skills.queries import Skill
from harkback.learning.skills.write import Hand, revise
from harkback.memory.engine import Engine
from harkback.memory.formats.skills import MAIN_FILE
from harkback.memory.review import correct_forget
from harkback.memory.write import approval_policy, proposals, skill_files
from harkback.memory.write.skill_files import Bundle
from harkback.memory.write.transaction import batch


def edit(
    engine: Engine,
    skill: Skill,
    hand: Hand,
    *,
    description: str | None = None,
    body: str | None = None,
    files: Mapping[str, str | None] | None = None,
    manual: bool | None = None,
    named: str | None = None,
) -> Record:
    """Change the parts that are given. A file whose text is None is removed.

    If the skill was `named` by the id of its waiting refinement, that is changed, and goes on waiting.
    """
    refinement = queries.waiting(engine, skill)
    base = refinement if refinement and refinement.record.id == named else latest(engine, skill, hand)
    old, amend = base.bundle, base is refinement
    if missing := [path for path, text in (files or {}).items() if text is None and path not in old.files]:
        raise _no_file(old, missing[0])
    new = replace(
        old,
        description=old.description if description is None else description,
        manual=old.manual if manual is None else manual,
        body=old.body if body is None else body,
        files={path: text for path, text in {**old.files, **(files or {})}.items() if text is not None},
    )
    return revise(engine, skill, new, hand, details={"origin": "user"} if hand.author == "user" else None, amend=amend)


def patch(engine: Engine, skill: Skill, hand: Hand, *, old: str, new: str, path: str | None) -> Record:
    bundle = latest(engine, skill, hand).bundle
    in_body = path is None or path == MAIN_FILE
    if (text := bundle.body if in_body else bundle.files.get(path or "")) is None:
        raise _no_file(bundle, path or "")
    if (count := text.count(old)) != 1:
        advice = "Give more of the text around it." if count else "It must match exactly, spaces included."
        raise InputError(f"The text to replace occurs {count} times in {path or 'the body'}. {advice}")
    text = text.replace(old, new)
    return edit(engine, skill, hand, body=text) if in_body else edit(engine, skill, hand, files={path or "": text})


def latest(engine: Engine, skill: Skill, hand: Hand) -> Skill:
    """What an edit starts from. An agent's edits add up in the refinement that waits."""
    return (queries.waiting(engine, skill) if hand.author == "agent" else None) or skill


def archive(engine: Engine, skill: Skill, hand: Hand, reason: str | None = None) -> Record:
    if skill.record.status == "pending":
        raise InputError(f"{skill.name} waits for approval. `harkback reject {skill.record.id}` turns it down.")
    if skill.record.status == "forgotten":
        return skill.record
    with batch(engine, "archive", hand.source, vectors=False) as writer:
        ended = skill.record.ended or clock.now()
        return writer.change(skill.record, "archive", hand.author, reason, status="archived", ended=ended)


def restore(engine: Engine, skill: Skill, hand: Hand) -> Record:
    """Make a skill active again, and start its idle time anew."""
    record = skill.record
    if record.status == "pending":
        raise InputError(f"{skill.name} waits for approval. `harkback approve {record.id}` makes it active.")
    with batch(engine, "restore", hand.source, vectors=False) as writer:
        if record.status == "forgotten":
            record = correct_forget.unforget(engine, record.id, source=hand.source)
        new = replace(record, status="active")
        if skill.bundle.scripts and not approval_policy.is_users(record):
            new = proposals.held(new, "it is a skill with scripts")
        return writer.change(
            record, "restore", hand.author, status=new.status, ended=None, stale_since=None, waiting=new.waiting
        )


def roll_back(engine: Engine, skill: Skill, hand: Hand, *, number: int | None) -> Record:
    """Make an earlier version the next one. Without a number, each call goes one further back."""
    if number is None:
        shown = skill.details.restores or skill.version
        if not (earlier := [version.number for version in queries.versions(engine, skill) if version.number < shown]):
            raise InputError(f"{skill.name} has no earlier version.")
        number = earlier[-1]
    bundle = queries.version(engine, skill, number).bundle
    return revise(engine, skill, bundle, hand, details={"restores": number})


def fold(engine: Engine, skill: Skill, hand: Hand) -> Record:
    if (body := sections.fold(skill.bundle.body)) == skill.bundle.body:
        raise InputError(f"{skill.name} has no dated sections to fold.")
    return revise(engine, skill, replace(skill.bundle, body=body), hand)


def merge(engine: Engine, into: Skill, hand: Hand, others: Sequence[Skill]) -> Record:
    """Add the other skills' text and files to one, and archive them."""
    bundle, lines = into.bundle, dict(into.details.lines)
    _check_mergeable(into, others)
    for other in others:
        if clashes := [path for path, text in other.bundle.files.items() if bundle.files.get(path, text) != text]:
            raise InputError(f"{other.name} and {into.name} each have a different {clashes[0]}. Remove one first.")
        # A host chooses a skill by its description, which must now serve for both.
        both = f"{bundle.description} {other.bundle.description}"
        fits = other.bundle.description not in bundle.description and len(both) <= skill_files.MAX_DESCRIPTION_CHARS
        bundle = replace(
            bundle,
            description=both if fits else bundle.description,
            body=sections.merge(bundle.body, other.bundle.body, other.name),
            files={**bundle.files, **other.bundle.files},
            manual=bundle.manual or other.bundle.manual,
        )
        lines |= other.details.lines
        archive(engine, other, hand, f"merged into {into.name}")
    cites = [uid for other in others for uid in (*other.record.cites, other.record.id)]
    details = {"lines": lines} if lines else {}
    users = any(other.details.origin in ("user", "import") for other in others)
    return revise(engine, into, bundle, hand, cites=cites, details=details | ({"origin": "user"} if users else {}))


def _no_file(bundle: Bundle, path: str) -> InputError:
    return NotFoundError(f"{bundle.name} has no file {path[:80]!r}. It has: {', '.join(bundle.files) or 'none'}.")


def _check_mergeable(into: Skill, others: Sequence[Skill]) -> None:
    if len({skill.record.id for skill in (into, *others)}) < max(len(others) + 1, 2):
        raise InputError("Name two or more different skills.")
    for skill in (into, *others):
        if skill.record.status != "active":
            raise InputError(f"{skill.name} is {skill.record.status}. Only active skills can be merged.")
        if skill.record.project != into.record.project:
            raise InputError(f"{skill.name} and {into.name} are not seen in the same projects, so they stay apart.")
