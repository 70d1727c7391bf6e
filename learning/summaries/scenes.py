"""Groups a place's memories into scenes: what is known about one subject, under an id that stays.

A scene has two to eight members. A project has up to 50, drawn from its 1,000 most important memories. The title is the
phrases that the members share, or else the subject of each. Scenes need an encoder. Search finds a scene, and recall
gives its members instead unless you have edited it. Forgetting a scene dismisses it for good.

A scene or a persona says nothing that an active memory does not, so it waits for approval only in manual mode. A
memory's line leaves it in the transaction that forgets or replaces the memory. Learning never overwrites your edit.
When you rewrite a line, the memory that it quotes gets your words as its next version.
"""

from collections.abc import Sequence

import numpy as np

from harkback.core.kinds import SCENE_KINDS
from harkback.core.records import STATUSES, Record
from harkback.core.vectors import Floats
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.queries import learning
from harkback.learning.context import Pace
from harkback.learning.summaries import clustering, keywords, titles, write
from harkback.learning.summaries.write import Assembled
from harkback.memory.engine import Engine
from harkback.memory.write import quoted_lines
from harkback.memory.write.transaction import batch

_CONSIDERED = 1_000
_MOST_SCENES = 50
_LARGEST = 8
_WORDS_SHARE = 0.5
_ALIKE = 0.37
"""The least mean likeness between groups that are joined. Likeness is the cosine of two vectors, plus a share of
the cosine of their words. Unrelated notes of one project come to about 0.13."""


def of(engine: Engine, project: str | None) -> list[Record]:
    """A place's scenes, whatever their status, oldest first."""
    found = reads.browse(
        engine.db, kinds=("scene",), statuses=STATUSES, projects=(project_ids.project_id(engine.db, project),)
    )
    return sorted(found, key=lambda scene: (scene.created, scene.id))


def refresh(engine: Engine, project: str | None, pace: Pace, report: Assembled) -> None:
    db = engine.db
    scenes = of(engine, project)
    own = [scene for scene in scenes if scene.ref and "version" in scene.details and write.is_open(engine, scene)]
    # The members of a scene that the user has edited or forgotten are not grouped anew.
    closed = {uid for scene in scenes if scene not in own and scene.status != "superseded" for uid in scene.cites}
    members = reads.by_ids(db, [uid for scene in own for uid in scene.cites])
    foremost = learning.foremost(db, project_ids.project_id(db, project), SCENE_KINDS, _CONSIDERED)
    memories = {memory.id: memory for memory in members if memory.status == "active" and memory.project == project}
    memories |= {memory.id: memory for memory in foremost if memory.id not in closed}
    pool = write.quotable(engine, list(memories.values()))
    if (vectors := _vectors(engine, pool)) is None:
        return
    rows = {memory.id: row for row, memory in enumerate(pool)}
    groups = [[rows.pop(uid) for uid in scene.cites if uid in rows] for scene in own]
    most = _MOST_SCENES + sum(not group for group in groups)
    everywhere = keywords.spread(pool)
    words = keywords.weights(pool, everywhere) * _WORDS_SHARE**0.5
    features = np.hstack([vectors, words * vectors.any(axis=1, keepdims=True)])
    grown = clustering.grow(features, groups, threshold=_ALIKE, largest=_LARGEST, most=most)
    refs = {scene.ref for scene in scenes}
    named = []
    for old, group in zip([*own, *[None] * len(grown)], grown, strict=False):
        chosen = sorted((pool[row] for row in group), key=lambda memory: (memory.at, memory.id))
        if len(chosen) < quoted_lines.LEAST_MEMBERS["scene"] or _is_current(old, chosen) or pace.stopping():
            continue
        ref = old.ref if old else next((key for it in chosen if (key := f"scene:{it.id}") not in refs), None)
        if ref:
            named.append((ref, titles.name(chosen, everywhere, pace.llm), chosen, old))
    if named:
        with batch(engine, "remember", "evolve"):
            for ref, title, chosen, old in named:
                write.write(engine, "scene", ref, title, chosen, old, report)


def _is_current(scene: Record | None, members: Sequence[Record]) -> bool:
    named = quoted_lines.topics_of(scene) if scene else []
    return scene is not None and bool(named) and scene.text == quoted_lines.compose(named, members)


def _vectors(engine: Engine, memories: Sequence[Record]) -> Floats | None:
    """A memory that still waits for its vector gets zeros, and so joins no group yet."""
    passages = learning.first_passages(engine.db, [memory.id for memory in memories])
    with engine.index.reading() as view:
        ids = np.array([passages.get(memory.id, 0) for memory in memories], np.int64)
        vectors = view.mirror.vectors(np.where(ids < view.mirror.size, ids, 0))
    return vectors if vectors.any() else None
