"""Notes on how many tasks each memory bears, by which the profile is ordered."""

from harkback.core.kinds import PROFILE_KINDS
from harkback.core.text.relations import COMPARED_CHARS
from harkback.indexing.storage.queries import learning
from harkback.learning.context import Pace
from harkback.memory.engine import Engine

_MOST = 500
"""In one run. A bulk import is caught up with over several."""


def measure(engine: Engine, pace: Pace) -> None:
    if (waiting := learning.without_breadth(engine.db, PROFILE_KINDS, _MOST)) and (reader := engine.reader()):
        found = {uid: reader.judge(text[:COMPARED_CHARS]).breadth for uid, text in waiting if not pace.stopping()}
        learning.set_breadths(engine.db, found)
