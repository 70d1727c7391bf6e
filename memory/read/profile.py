"""What every session is told once: the persona, pinned memories, and the user's standing preferences."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from harkback.core import clock, language
from harkback.core.records import Block, Hit, Record
from harkback.indexing.storage import reads
from harkback.indexing.storage.errors import SQL_FAILURES
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.read import visibility
from harkback.memory.write import approval_policy, quoted_lines
from harkback.retrieval import render
from harkback.retrieval.project_stack import mismatch, stack_of

log = logging.getLogger(__name__)

_CONSIDERED = 500
_UNBOUNDED = 1 << 30


def profile(engine: Engine, project: str | None, session: str | None) -> Block:
    """Empty for a session that has had it since its last compaction."""
    settings, activity = engine.settings(), engine.activity
    if not (settings.enabled and settings.profile_enabled):
        return Block()
    if session:
        context = activity.get(session, "compacted") or 0
        if activity.get(session, "profiled") == context:
            return Block()
    given, quoted = _fitted(engine, _standing(engine, project, session))
    if session:
        try:
            with activity.transaction():
                # Two hooks of one session may have come this far side by side.
                if activity.get(session, "profiled") == context:
                    return Block()
                activity.put(session, "profiled", context)
                if given:
                    # What was cut short may still be recalled whole.
                    activity.give(session, [*quoted, *(hit.id for hit in given.hits if "cut" not in hit.why)])
                    details = {"hits": [{"id": hit.id} for hit in given.hits]}
                    name = projects.name_of(engine.db, project)
                    activity.note("profile", details, session=session, project=name)
        except SQL_FAILURES as error:
            log.warning("A profile could not be logged: %s", error)
    return given


def take_back(engine: Engine, session: str, given: Block) -> None:
    """A block never reached its session, so it may be given again."""
    personas = reads.by_ids(engine.db, [hit.id for hit in given.hits if hit.kind == "persona"])
    quoted = [uid for persona in personas for uid in persona.cites]
    engine.activity.take_back(session, [*quoted, *(hit.id for hit in given.hits)])
    if given.reason == "profile":
        engine.activity.put(session, "profiled", None)


def _standing(engine: Engine, project: str | None, session: str | None) -> Iterator[Record]:
    row = projects.find(engine.db, project)[1]
    stated = reads.browse(
        engine.db, kinds=("preference", "instruction"), statuses=("active",), projects=(0, row), limit=_CONSIDERED
    )
    personas = reads.browse(engine.db, kinds=("persona",), statuses=("active",), projects=(0, row), limit=2)
    records = {record.id: record for record in (*personas, *reads.pinned(engine.db, row), *stated)}
    now, stack = clock.now(), stack_of(projects.working_tree(project))
    least = engine.settings().recall_min_confidence
    for record in sorted(records.values(), key=_precedence):
        if (
            (record.kind == "persona" or approval_policy.is_users(record))
            and record.role != "tool"
            and (record.pinned or not any(quoted_lines.is_struck(record, persona) for persona in personas))
            and (record.pinned or record.confidence >= least)
            and not (record.expires and record.expires <= now)
            and not mismatch(record.compatibility, stack)
            and (record.scope != "session" or (session and visibility.is_within(engine, record, project, session)))
        ):
            yield record


def _precedence(record: Record) -> tuple[bool, bool, float, int, str]:
    # Nothing here changes with use or with the time of day, so the host's prompt cache holds.
    return (
        not record.pinned,
        record.kind != "persona",
        -record.importance,
        -clock.to_ticks(record.known_since),
        record.id,
    )


def _fitted(engine: Engine, records: Iterator[Record]) -> tuple[Block, list[str]]:
    """The block, and the ids of the memories that a persona in it quotes.

    Half an instruction can mean something else, so a preference is given whole or not at all.
    """
    settings = engine.settings()
    tongue = language.resolve(settings.language)
    frame = len(render.fence([], reason="profile", language=tongue))
    room = settings.profile_max_chars - frame
    chosen: list[Hit] = []
    said: set[str] = set()
    quoted: list[str] = []
    for record in records:
        lines = record.text.split("\n") if record.kind == "persona" else [f"- {' '.join(record.text.split())}"]
        if not (lines := [line for line in lines if line not in said]):
            continue
        text = " ".join(lines) if record.kind == "persona" else record.text
        hit = replace(visibility.as_hit(record), text=text)
        label = len(
            render.render([replace(hit, text="")], reason="profile", language=tongue, max_chars=_UNBOUNDED).text
        )
        spare = min(room - (label - frame), settings.profile_max_chars // 3)
        if len(hit.text) > spare >= 100 and (record.pinned or record.kind == "persona"):
            hit = replace(hit, text=f"{hit.text[: spare - 1]}…", why={"cut": True})
        if (size := render.size(hit, tongue)) <= room and visibility.fit_to_show(engine, [hit]):
            chosen.append(hit)
            flat = " ".join(hit.text.split())
            said.update(line for line in lines if " ".join(line.split()).removeprefix("- ") in flat)
            if record.kind == "persona" and record.author == "agent" and "cut" not in hit.why:
                quoted += record.cites
            room -= size
        if room < 50:
            break
    return render.render(chosen, reason="profile", language=tongue, max_chars=settings.profile_max_chars), quoted
