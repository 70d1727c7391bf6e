"""How long a first sync takes, how soon a write reaches other stores, and what syncing costs recall and the server.

It starts a throwaway server, and searches by keywords only. The server and every store run on one machine.

A team of 1,000 can be estimated from it. Their services ask about 570 times a second, which at 0.2 ms of the server's
CPU each is an eighth of a core. Each holds a connection of 3.5 MB, and PostgreSQL allows 100 by default. Harkback keeps
no state between transactions, so a pooler in transaction mode should work; that is untested. At 50 memories a day each,
the server grows by 29 MB a day, and the stores together read about 1,700 rows a second. Writers to one project take
turns, each for about four round trips.
"""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from harkback.benchmarks.figures import Figure
from harkback.benchmarks.speed.corpus import docstrings
from harkback.benchmarks.speed.postgres import ScratchServer, make_clone
from harkback.benchmarks.speed.timing import costs, percentiles, race, seconds
from harkback.core.errors import HarkbackError, SyncError
from harkback.indexing.storage import reads
from harkback.service.background import Background
from harkback.service.syncing import Syncing
from harkback.store import Store, open

_PATIENCE_S = 120
_IDLE_ROUNDS, _PROMPTS = 200, 200


class _Team:
    def __init__(self, server: ScratchServer, folder: Path, stack: ExitStack) -> None:
        self.server, self._folder, self._stack = server, folder, stack
        self.database = server.new_database("alice")
        self.project = str(make_clone(folder / self.database, "git@git.example:acme/shop.git"))

    def member(self, role: str, name: str) -> Store:
        store = self._stack.enter_context(open(self._folder / name, encoder="none", background=False))
        store.sync_join(self.server.url(role, self.database))
        store.sync_add(self.project)
        if role == "alice":
            store.sync_grant("bob", project=self.project)
        return store


def measure(*, records: int, stores: int, writes: int) -> Iterator[Figure]:
    """All runs on this machine, the server too, and by keywords only."""
    sentences = list(islice(docstrings(), 10_000))
    with ScratchServer() as server, TemporaryDirectory(prefix="harkback-") as folder:
        server.sql("CREATE ROLE alice LOGIN; CREATE ROLE bob LOGIN")
        with ExitStack() as stack:
            yield from _first_sync(_Team(server, Path(folder), stack), sentences, records)
        with ExitStack() as stack:
            yield from _spread(_Team(server, Path(folder), stack), stack, stores, writes)


def _first_sync(team: _Team, sentences: list[str], records: int) -> Iterator[Figure]:
    writer, subject = team.member("alice", "writer"), f"a first sync of {records:,} memories"
    for start in range(0, records, 5000):
        numbers = range(start, min(start + 5000, records))
        texts = (f"{sentences[number % len(sentences)]} See ticket t{number}." for number in numbers)
        writer.remember_many({"text": text, "kind": "fact", "project": team.project} for text in texts)
    for name, store in (
        ("sending", writer),
        ("to your own machine", reader := team.member("alice", "own")),
        ("to a teammate", team.member("bob", "teammate")),
    ):
        started, cpu = time.perf_counter(), time.process_time()
        report = store.sync()
        if not store.search(f"ticket t{records // 2}", project=team.project):
            raise HarkbackError("What was synced cannot be found.")
        yield Figure(subject, name, "s until searchable", time.perf_counter() - started, "plain")
        yield Figure(subject, name, "s of the store's CPU", time.process_time() - cpu, "plain")
        yield Figure(subject, name, "memories", report.sent + report.received, "plain")
    ((size,),) = team.server.sql("SELECT pg_total_relation_size('harkback.records')", database=team.database)
    yield Figure(subject, "sending", "MB on the server", size / 1e6, "plain")
    yield from percentiles("an idle sync", "one store", [seconds(reader.sync) * 1000 for _ in range(_IDLE_ROUNDS)])
    yield from _recall(writer, reader, team.project, sentences)


def _recall(alone: Store, syncing: Store, project: str, sentences: list[str]) -> Iterator[Figure]:
    alone.sync_leave()
    with closing(background := Background(syncing)), closing(Syncing(background)):
        times = race(
            {
                "not shared": lambda prompt: alone.recall(prompt, project=project),
                "syncing": lambda prompt: syncing.recall(prompt, project=project),
            },
            random.Random(0).sample(sentences, _PROMPTS),
        )
    yield from costs("recall", times)


def _spread(team: _Team, stack: ExitStack, count: int, writes: int) -> Iterator[Figure]:
    """Each store runs the service's own loop, and each write is timed until each other store has it."""
    stores = [team.member("bob" if number % 2 else "alice", f"store-{number}") for number in range(count)]
    for store in stores:
        stack.enter_context(closing(Syncing(stack.enter_context(closing(Background(store))))))
    chance, taken = random.Random(0), []
    for number in range(writes):
        writer = chance.choice(stores)
        uid = writer.remember(f"The gateway of shop {number} listens on port {8000 + number}.", project=team.project).id
        started, waiting = time.perf_counter(), [store for store in stores if store is not writer]
        while waiting:
            time.sleep(0.02)
            if (elapsed := time.perf_counter() - started) > _PATIENCE_S:
                raise SyncError("A write did not reach every store.")
            left = [store for store in waiting if not reads.by_id(store.engine.db, uid)]
            taken += [elapsed * 1000] * (len(waiting) - len(left))
            waiting = left
    subject = f"from a write to another of {count} stores"
    yield from percentiles(subject, "in the background", taken)
    yield Figure(subject, "in the background", "most ms", max(taken), "plain")
