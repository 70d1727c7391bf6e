"""What the steps of one learning run share."""

from collections.abc import Callable
from dataclasses import dataclass

from harkback.indexing.embedder import Progress
from harkback.learning.llm.client import Llm


@dataclass(frozen=True, slots=True)
class Pace:
    llm: Llm
    stopping: Callable[[], bool]
    """Asked between steps. It may first wait for more urgent work to pass."""
    progress: Progress | None = None
    """Told how many of the new prompts have been read."""
