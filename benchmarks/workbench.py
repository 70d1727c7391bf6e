"""Fills stores for the benchmarks, and keeps them for the next run."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harkback
from harkback.benchmarks.datasets import World
from harkback.benchmarks.vector_cache import CachingEncoder
from harkback.core.settings import cache_folder
from harkback.core.text import passages
from harkback.indexing import asides
from harkback.models.checksums import fingerprint

PROJECT = "bench"
_BATCH = 20_000
_CUTTING = [fingerprint(Path(module.__file__ or "")) for module in (passages, asides)]
"""A kept store would hide a change in how texts are cut."""


class Workbench:
    def __init__(self, cache: Path | None = None, *, cache_queries: bool = False) -> None:
        self.cache = cache = cache or cache_folder() / "bench"
        self.encoder = CachingEncoder(harkback.load_encoder(), cache, queries=cache_queries)
        self._stores = cache / "stores"

    def opener(self, world: World) -> Callable[..., harkback.Store]:
        """Fill the world's store if need be. The result opens it, with any settings."""
        content = json.dumps([world.memories, world.sessions, self.encoder.identity, _CUTTING], default=str)
        home = self._stores / hashlib.sha256(content.encode()).hexdigest()[:16]

        def open_store(**settings: Any) -> harkback.Store:
            return harkback.open(home, encoder=self.encoder, background=False, **settings)

        if not (home / "filled").exists():
            shutil.rmtree(home, ignore_errors=True)
            with open_store() as store:
                for start in range(0, len(world.memories), _BATCH):
                    store.remember_many(
                        {"project": PROJECT} | memory for memory in world.memories[start : start + _BATCH]
                    )
                if world.sessions:
                    with store.batch():
                        for session, turns in world.sessions.items():
                            store.capture(session, turns, project=PROJECT)
                store.wait_indexed()
            (home / "filled").touch()
        return open_store
