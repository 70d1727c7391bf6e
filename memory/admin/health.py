"""How a store stands, what is wrong with it, and rebuilding what is derived."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from harkback.indexing.storage import changelog, project_ids, reads, vectors
from harkback.indexing.storage.files import size_of
from harkback.memory.admin import connected_hosts as hosts
from harkback.memory.admin import redact_store
from harkback.memory.engine import Engine
from harkback.memory.write import exclusions


@dataclass(frozen=True, slots=True)
class StoreStatus:
    home: str
    memories: int
    turns: int
    kinds: dict[str, int]
    """Active records, by kind."""
    statuses: dict[str, int]
    projects: list[str]
    encoder: str | None
    """The encoder that made the vectors."""
    encoder_trouble: str | None
    unembedded: int
    """Passages that are found by keyword only, until their vectors follow."""
    bytes: int
    hosts: list[str]
    """Those that are connected."""
    capture_trouble: str | None
    """The fault in the settings for which nothing is captured."""
    sync: str | None = None
    """How sharing stands, if the store has joined a server."""


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool
    message: str
    """What was found and, if it is not ok, how to mend it."""


def status(engine: Engine) -> StoreStatus:
    kinds: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    for state, kind, count in reads.census(engine.db):
        statuses[state] += count
        if state == "active":
            kinds[kind] += count
    return StoreStatus(
        home=str(engine.home),
        memories=kinds.total() - kinds["turn"],
        turns=kinds["turn"],
        kinds=dict(kinds),
        statuses=dict(statuses),
        projects=project_ids.project_names(engine.db),
        encoder=vectors.encoder_of(engine.db),
        encoder_trouble=engine.embedder.trouble,
        unembedded=vectors.waiting(engine.db),
        bytes=size_of(engine.home),
        hosts=list(hosts.connected(engine)),
        capture_trouble=exclusions.trouble(engine),
    )


def checks(engine: Engine) -> list[Check]:
    trouble = exclusions.trouble(engine)
    return _store_checks(engine) + ([Check("settings", False, f"Nothing is captured. {trouble}")] if trouble else [])


def _store_checks(engine: Engine) -> list[Check]:
    if faults := engine.db.faults():
        return [Check("database", False, f"It is damaged ({faults[0]}). `harkback restore` brings back a backup.")]
    return [
        Check("database", True, f"{engine.db.path} is sound."),
        _encoder(engine),
        _indexes(engine),
        _secrets(engine),
    ]


def reindex(engine: Engine, *, with_vectors: bool) -> None:
    """Rebuild the indexes from SQLite. If asked to, or if the encoder is another, queue every passage for a vector."""
    engine.db.new_epoch()
    if encoder := engine.embedder.encoder():
        engine.embedder.take_over(encoder, afresh=with_vectors)
    engine.index.rebuild()


def _encoder(engine: Engine) -> Check:
    encoder, trouble = engine.embedder.encoder(), engine.embedder.trouble
    if trouble or not encoder:
        return Check("encoder", not trouble, f"Searching by keywords only. {trouble or 'The setting is none.'}")
    if waiting := vectors.waiting(engine.db):
        return Check(
            "encoder", True, f"{encoder.identity}; {waiting:,} passages wait. `harkback reindex` embeds them now."
        )
    return Check("encoder", True, f"{encoder.identity}; every passage has its vector.")


def _indexes(engine: Engine) -> Check:
    with engine.index.reading() as view, engine.db.snapshot():
        if view.mirror.position != changelog.head(engine.db):
            return Check("indexes", True, "They are following another process's writes.")
        stored, waiting = changelog.passage_ids(engine.db)
        mirrored = view.mirror["status"].nonzero()[0]
        embedded = view.mirror["scale"].nonzero()[0]
        indexed = stored[stored <= view.text.through]
        agree = (
            np.array_equal(stored, mirrored)
            and np.array_equal(np.setdiff1d(stored, waiting), embedded)
            and np.isin(indexed, view.text.ids()).all()
        )
    if agree:
        return Check("indexes", True, f"They agree with the database on {len(stored):,} passages.")
    return Check("indexes", False, "They disagree with the database. Run `harkback reindex`.")


def _secrets(engine: Engine) -> Check:
    found = redact_store.find(engine)
    if places := len(found.ids) + found.others:
        count = "One entry holds" if places == 1 else f"{places:,} entries hold"
        return Check("secrets", False, f"{count} a secret or private text. `harkback redact` shows and removes it.")
    return Check("secrets", True, "None was found in the records, their history or the activity log.")
