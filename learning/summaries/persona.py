"""The persona: how the user wants work done, in their own words. There is one for the user and one for each project.

It lists up to twelve instructions, corrections, preferences and decisions that you wrote, said or approved, taking from
each scene in turn, in at most 600 characters. A memory of over 240 characters is left out. Your own persona is made
only of user-wide memories, facts included.

A persona that you have edited stands in the profile for the memories that it was made from, so a line that you take out
is no longer given at the start of a session. A forgotten persona stays away until `persona reset`.
"""

from collections import Counter
from collections.abc import Sequence

from harkback.core.errors import NotFoundError
from harkback.core.kinds import PERSONA_PLACES
from harkback.core.records import Record
from harkback.core.requests.write import MemoryDraft
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.queries import learning
from harkback.learning.summaries import scenes, write
from harkback.learning.summaries.write import Assembled
from harkback.memory.engine import Engine
from harkback.memory.write import quoted_lines, remember
from harkback.memory.write.transaction import running, writing

REF = "persona"

_CONSIDERED = 200
_MOST_LINES, _MOST_CHARS = 12, 600


def of(engine: Engine, project: str | None) -> Record | None:
    found = reads.memories_by_ref(engine.db, project_ids.project_id(engine.db, project), [REF])
    return found[0] if found and found[0].kind == "persona" else None


def refresh(engine: Engine, project: str | None, report: Assembled) -> None:
    if (old := of(engine, project)) and not write.is_open(engine, old):
        return
    # Facts count only where they are about the user, not about a project.
    kinds = [kind for kind in PERSONA_PLACES if not (project and kind == "fact")]
    stated = learning.foremost(
        engine.db, project_ids.project_id(engine.db, project), kinds, _CONSIDERED, users_own=True
    )
    whole = [memory for memory in stated if len(memory.text) <= quoted_lines.LINE_CHARS]
    if chosen := _fitted(_varied(write.quotable(engine, whole), scenes.of(engine, project))):
        chosen.sort(key=lambda memory: PERSONA_PLACES[memory.kind])
        write.write(engine, "persona", REF, [], chosen, old, report)


def edit(engine: Engine, project: str | None, text: str, source: str) -> Record:
    if old := of(engine, project):
        return write.reword(engine, old.id, text, source)
    draft = MemoryDraft(text=text, kind="persona", project=project, ref=REF, source=source, details={"version": 1})
    return remember.remember(engine, [draft], "single")[0].saved()


def reset(engine: Engine, project: str | None, source: str) -> None:
    """Hand a persona that was edited or forgotten back to learning."""
    with running(engine, "reset", source):
        with writing(engine, "reset", source) as writer:
            if (old := of(engine, project)) is None:
                raise NotFoundError("There is no persona here yet. `harkback evolve` makes one.")
            details = {"version": old.details.get("version", 0)}
            blank = {"text": quoted_lines.EMPTY, "cites": (), "status": "archived", "details": details}
            writer.change(old, "reset", "user", author="agent", pinned=False, waiting=None, vouched=None, **blank)
        refresh(engine, project, Assembled())


def _varied(memories: Sequence[Record], groups: Sequence[Record]) -> list[Record]:
    """The best of every scene comes before the second best of any, so that one subject does not fill the persona."""
    scene_of = {uid: scene.id for scene in groups if scene.status == "active" for uid in scene.cites}
    taken: Counter[str] = Counter()
    rounds = {}
    for memory in memories:
        taken[subject := scene_of.get(memory.id, memory.id)] += 1
        rounds[memory.id] = taken[subject]
    return sorted(memories, key=lambda memory: rounds[memory.id])


def _fitted(memories: Sequence[Record]) -> list[Record]:
    chosen: list[Record] = []
    for memory in memories:
        if len(chosen) < _MOST_LINES and len(quoted_lines.compose([], [*chosen, memory])) <= _MOST_CHARS:
            chosen.append(memory)
    return chosen
