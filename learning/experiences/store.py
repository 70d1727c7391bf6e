"""Keeps what was seen in sessions as experiences: one record for each, with its evidence.

An experience is a memory of the kind `experience`, written as the agent. It belongs to one project, and what is
observed without a project is given only to calls without one. One that you forget is not learned again.

`details` holds its `sessions` and `occurrences`, and `cites` the turns. A call that is both observed and captured
counts once. Its confidence is 0.45 after one session and 0.525 after two, and approaches 0.6. It holds for the language
and package manager of its commands, so a fact about npm is withheld once the project has moved to pnpm.

A fix that edits source code or mends a failing test is seldom needed twice. It has a confidence of 0.25, so only its
own error brings it back, and it expires after 30 days unless a second session shows it.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from harkback.core import clock
from harkback.core.details import ExperienceDetails
from harkback.core.errors import RefusedError
from harkback.core.records import RETIRED, Record, Trait
from harkback.core.requests.experiences import Type
from harkback.core.requests.write import MemoryDraft
from harkback.indexing.storage import reads
from harkback.memory import projects
from harkback.memory.admin.import_records import UNKNOWN_PROJECT
from harkback.memory.engine import Engine
from harkback.memory.read import visibility
from harkback.memory.write import approval_policy, remember, versions
from harkback.memory.write.transaction import Writer, batch
from harkback.retrieval.project_stack import mismatch, stack_of

log = logging.getLogger(__name__)

Result = Literal["added", "updated", "known", "refused"]

SOURCE = "traces"
_PASSING_CONFIDENCE = 0.25
"""Too low for recall, so that it is given only when its very error comes back."""
_DISCREDITED = 0.24
"""A fix that feedback has brought below this is no longer given."""
_PASSING_LIFE = timedelta(days=30)
_MOST_SESSIONS = 50
_MOST_CITES = 50


@dataclass(frozen=True, slots=True)
class Sighting:
    """One session's evidence for an experience."""

    type: Type
    key: str
    text: str
    session: str
    at: datetime
    count: int = 1
    """How often the session has shown it so far, so that reading a session again adds nothing."""
    cites: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    compatibility: Mapping[Trait, str] = field(default_factory=dict)
    passing: bool = False
    """It is unlikely to be of use again, unless a second session shows it."""

    @property
    def ref(self) -> str:
        return ref_of(self.type, self.key)


def ref_of(type: Type, key: str) -> str:
    return f"experience:{type}:{key}"


def find(engine: Engine, project: str | None, ref: str) -> Record | None:
    """In its latest version, whatever its status."""
    found = reads.memories_by_ref(engine.db, projects.find(engine.db, project or UNKNOWN_PROJECT)[1], [ref])
    return versions.latest(engine, found[0]) if found else None


def usable_fix(engine: Engine, project: str | None, signature: str) -> Record | None:
    record = find(engine, project, ref_of("fix", signature))
    if record is None or visibility.out_of_force(engine, record):
        return None
    if record.confidence < _DISCREDITED or mismatch(record.compatibility, stack_of(record.project)):
        return None
    return None if visibility.guarded(engine, record.text) else record


def learn(engine: Engine, project: str | None, sightings: Sequence[Sighting]) -> Result:
    """Add the sightings of one experience to what is known of it."""
    name = projects.register(engine.db, project or UNKNOWN_PROJECT)
    latest = max(sightings, key=lambda sighting: sighting.at)
    try:
        with batch(engine, "learn", SOURCE, vectors=False) as writer:
            old = find(engine, name, latest.ref)
            if old and old.status in RETIRED:
                return "known"
            known = ExperienceDetails.of(old)
            evidence, cites = _merged(old, known, sightings)
            standing = _standing(latest, len(evidence["sessions"]), evidence["occurrences"])
            if old is None and standing["expires"] and standing["expires"] <= clock.now():
                return "known"
            grew = old is None or evidence["occurrences"] > known.occurrences
            if old is None or (grew and _replaces(latest, old)):
                draft = _draft(name, latest, evidence, cites, standing)
                # This runs on a tool call's path.
                record = remember.prepare(engine, draft, name, clock.now(), with_reader=False)
                (outcome,) = remember.admit(engine, [record], "bulk")
                if latest.type == "fix" and outcome.record.status == "active":
                    _close(writer, find(engine, name, ref_of("failure", latest.key)), "it was overcome")
                return "added" if outcome.result == "added" else "updated" if outcome.result == "updated" else "known"
            fields: dict[str, Any] = {"details": {**old.details, **evidence}, "cites": cites}
            if grew and not approval_policy.is_users(old):
                fields |= _strengthened(old, known.earned, standing) | {"at": max(old.at, latest.at)}
                fields["details"]["earned"] = max(standing["confidence"], known.earned or 0)
            writer.change(old, "reinforce", "agent", **fields)
            return "updated" if grew else "known"
    except RefusedError as error:
        log.debug("An experience was not kept. %s", error)
        return "refused"


def archive(engine: Engine, uid: str, reason: str) -> None:
    with batch(engine, "learn", SOURCE, vectors=False) as writer:
        _close(writer, reads.by_id(engine.db, uid), reason)


def _close(writer: Writer, record: Record | None, reason: str) -> None:
    if record and record.status == "active" and not approval_policy.is_users(record):
        writer.change(record, "archive", "agent", reason, status="archived", ended=clock.now())


def _standing(latest: Sighting, sessions: int, occurrences: int) -> dict[str, Any]:
    """Each session halves the doubt, up to what an agent's own word is worth. Repeats within one count for less."""
    if latest.passing and sessions == 1:
        return {"confidence": _PASSING_CONFIDENCE, "importance": 0.2, "expires": latest.at + _PASSING_LIFE}
    doubt = 0.5 ** (1 + sessions + min(occurrences - sessions, 2) / 4)
    return {"confidence": round(approval_policy.AGENTS_OWN * (1 - doubt), 3), "importance": 0.5, "expires": None}


def _strengthened(old: Record, earned: float | None, standing: dict[str, Any]) -> dict[str, Any]:
    """New evidence adds to a confidence, so that what feedback took away stays away."""
    gain = max(standing["confidence"] - (old.confidence if earned is None else earned), 0)
    fields: dict[str, Any] = {"confidence": round(min(old.confidence + gain, 1), 3)}
    if earned == _PASSING_CONFIDENCE:
        fields |= {"importance": standing["importance"], "expires": standing["expires"]}
    return fields | ({"status": "active", "ended": None} if old.status == "archived" else {})


def _replaces(latest: Sighting, old: Record) -> bool:
    """The newest wording stands, unless the user has made the old one theirs or it says more."""
    if approval_policy.is_users(old) or old.ref != latest.ref or (latest.passing and old.expires is None):
        return False
    return latest.at >= old.at and latest.text != old.text


def _merged(
    old: Record | None, known: ExperienceDetails, sightings: Sequence[Sighting]
) -> tuple[dict[str, Any], tuple[str, ...]]:
    counts = dict(zip(known.sessions, known.counts, strict=False))
    occurrences = before = known.occurrences
    if old and len(counts) >= _MOST_SESSIONS:
        # An older session that is not listed has been counted, and has dropped off the list.
        sightings = [sighting for sighting in sightings if sighting.session in counts or sighting.at > old.at]
    for sighting in sorted(sightings, key=lambda sighting: sighting.at):
        more = max(sighting.count - counts.get(sighting.session, 0), 0)
        counts[sighting.session] = counts.get(sighting.session, 0) + more
        occurrences += more
    sessions = list(counts)[-_MOST_SESSIONS:]
    evidence = {"sessions": sessions, "counts": [counts[name] for name in sessions], "occurrences": occurrences}
    cited = [*(old.cites if old else ()), *(uid for sighting in sightings for uid in sighting.cites)]
    cites = tuple(dict.fromkeys(cited))
    return evidence, cites[-_MOST_CITES:] if occurrences > before else cites[:_MOST_CITES]


def _draft(
    project: str | None, sighting: Sighting, evidence: dict[str, Any], cites: tuple[str, ...], standing: dict[str, Any]
) -> MemoryDraft:
    return MemoryDraft(
        text=sighting.text,
        kind="experience",
        project=project,
        # The session whose words it holds, so that purging that session takes it too.
        session=sighting.session,
        scope="project",
        ref=sighting.ref,
        tags=(sighting.type,),
        compatibility=_holding(sighting, project),
        at=sighting.at,
        author="agent",
        source=SOURCE,
        cites=cites,
        details={"type": sighting.type, **sighting.details, **evidence, "earned": standing["confidence"]},
        **standing,
    )


def _holding(sighting: Sighting, project: str | None) -> dict[Trait, str]:
    """A Python script that ran in a Go project must not be ruled out there. A former package manager must."""
    stack = stack_of(project)
    return {
        trait: value
        for trait, value in sighting.compatibility.items()
        if (trait == "package_manager" and sighting.type == "fact") or not mismatch({trait: value}, stack)
    }
