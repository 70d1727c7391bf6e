"""Loads the cross-encoder behind deep search."""

from functools import lru_cache
from pathlib import Path

from harkback.core.errors import ModelError
from harkback.models.cache import obtain
from harkback.models.catalogue import RERANKER
from harkback.models.encoders.cross_encoder import Reranker


@lru_cache(maxsize=1)
def load_reranker(cache: Path, *, name: str = RERANKER.name) -> Reranker:
    """`name` is the built-in model or a local folder that holds one like it."""
    local = None if name in (RERANKER.name, RERANKER.repository) else Path(name).expanduser().resolve()
    if local and not RERANKER.is_in(local):
        raise ModelError(f"{name} is neither {RERANKER.name} nor a folder with a BERT cross-encoder.")
    return obtain(RERANKER, local, cache, build=_build, load=Reranker.checked)


def _build(source: Path, target: Path) -> None:
    from harkback.models.compile import bert

    bert.build(source, target)
