"""Loads the cross-encoder behind deep search, and lets it go when it has been idle."""

from pathlib import Path
from weakref import WeakValueDictionary

from harkback.core.errors import ModelError
from harkback.models import idle
from harkback.models.cache import obtain
from harkback.models.catalogue import RERANKER
from harkback.models.encoders.cross_encoder import Reranker

_loaded: WeakValueDictionary[tuple[Path, str], Reranker] = WeakValueDictionary()


def held_reranker(cache: Path, name: str) -> Reranker | None:
    """The one that was last loaded, unless it has been let go."""
    reranker = _loaded.get((cache, name))
    return reranker and idle.keep(reranker)


def load_reranker(cache: Path, *, name: str = RERANKER.name) -> Reranker:
    """`name` is the built-in model or a local folder that holds one like it."""
    local = None if name in (RERANKER.name, RERANKER.repository) else Path(name).expanduser().resolve()
    if local and not RERANKER.is_in(local):
        raise ModelError(f"{name} is neither {RERANKER.name} nor a folder with a BERT cross-encoder.")
    reranker = _loaded[cache, name] = obtain(RERANKER, local, cache, build=_build, load=Reranker.checked)
    return idle.keep(reranker)


def _build(source: Path, target: Path) -> None:
    from harkback.models.compile import bert

    bert.build(source, target)
