"""Three stores write, correct, forget and purge at random, go offline, and are killed in the middle of a sync."""

import random
import signal
import subprocess
import sys
from collections import Counter

import pytest
from sync_fixtures import say, sync

from harkback import SyncError
from harkback.core.records import STATUSES
from harkback.memory.sync import membership

# It dies at its nth query or commit, so that a seed always reaches the same point.
DOOMED = """
import os, signal, sys
from contextlib import contextmanager
import harkback
from harkback.indexing.storage.database import Connections
from harkback.memory.sync.connection import Connection
from harkback.memory.sync import exchange
from harkback import store

def step():
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

def rows(self, *arguments, real=Connection.rows):
    found = real(self, *arguments)
    step()
    return found

@contextmanager
def transaction(self, real=Connections.transaction):
    with real(self):
        yield
        step()

Connection.rows, Connections.transaction = rows, transaction
for line in sys.stdin:
    count, home = line.rstrip().split(" ", 1)
    if not (child := os.fork()):
        left = int(count)
        harkback.open(home, encoder="none", background=False).sync()
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(12 if metafunc.config.getoption("--long") else 1))


def everything(store, statuses=STATUSES):
    return store.records(project=store.project, statuses=statuses, limit=1000)


def state(store):
    return {
        record.id: (record.text, record.kind, record.ref, sorted(record.tags), record.importance)
        for record in everything(store, ["active"])
    }, {frozenset((found.newer.id, found.older.id)) for found in store.conflicts(limit=1000)}


class Life:
    """Each text is of one topic, and says so. The life knows which texts nobody has retired."""

    def __init__(self, seed):
        self.chance, self.topics = random.Random(seed), 0
        self.standing, self.purged, self.purged_ids = set(), set(), set()

    def text(self, topic):
        self.standing.add(text := f"topic{topic} " + self.chance.randbytes(6).hex().translate(LETTERS))
        return text

    def act(self, store):
        active = sorted(everything(store, ["active"]), key=lambda record: record.text)
        # The newest few, so that stores often meet at one memory.
        old = active and self.chance.choice(sorted(active, key=lambda record: -topic_of(record.text))[:3])
        verb = self.chance.choices(["write", "correct", "rewrite", "edit", "forget", "purge"], [5, 4, 3, 3, 2, 1])[0]
        if verb == "write" or not old or (verb == "rewrite" and not old.ref):
            self.topics += 1
            say(store, self.text(self.topics), ref=f"r{self.topics}" if self.chance.random() < 0.5 else None)
            return "write"
        if verb == "edit":
            store.edit(old.id, tags=[self.chance.choice("abc")], importance=self.chance.choice([0.2, 0.4, 0.6]))
            return verb
        self.standing.discard(old.text)
        if verb == "correct":
            store.correct(old.id, self.text(topic_of(old.text)))
        elif verb == "rewrite":
            say(store, self.text(topic_of(old.text)), ref=old.ref)
        elif verb == "forget":
            store.forget(old.id)
        else:
            self.purged.add(old.text)
            self.purged_ids.add(old.id)
            store.purge(old.id)
        return verb


LETTERS = str.maketrans("0123456789", "ghijklmnop")


def topic_of(text):
    return int(text.split()[0].removeprefix("topic"))


@pytest.mark.skipif(sys.platform == "win32", reason="It forks")
def test_three_stores_end_equal_with_nothing_lost(team, seed, long):
    stores = [team.machine("alice"), team.machine("alice"), team.machine("bob")]
    life, counts, offline = Life(seed), Counter(), set()
    chance = life.chance
    command = [sys.executable, "-c", DOOMED]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as doomed:
        for _ in range(250 if long else 50):
            store, roll = chance.choice(stores), chance.random()
            if roll < 0.55:
                counts[life.act(store)] += 1
            elif roll < 0.62:
                offline ^= {store}
                set_offline(team, store, store in offline)
            elif store in offline:
                with pytest.raises(SyncError):
                    store.sync()
                counts["offline"] += 1
            elif roll < 0.8:
                print(chance.randrange(14), store.home, file=doomed.stdin, flush=True)
                code = int(doomed.stdout.readline())
                assert code in (0, -signal.SIGKILL)
                counts["killed"] += bool(code)
            else:
                store.sync()
    for store in offline:
        set_offline(team, store, False)
    sync(*stores * 3)
    print(dict(counts))
    assert counts["killed"] and [store.sync().sent for store in stores] == [0, 0, 0]
    assert state(stores[0]) == state(stores[1]) == state(stores[2])
    on_server = {text for (text,) in team.sql("SELECT body ->> 'text' FROM harkback.records")}
    assert not life.purged & on_server
    purged_topics = set(map(topic_of, life.purged))
    for store in stores:
        assert not life.purged & {record.text for record in everything(store)}
        active = everything(store, ["active"])
        assert not life.purged_ids & {record.id for record in active}
        lost = life.standing - {record.text for record in active}
        assert {text for text in lost if topic_of(text) not in purged_topics} == set()
        assert {record.text for record in active} <= life.standing
        assert all(check.ok for check in store.doctor())


def set_offline(team, store, is_offline):
    """Its server then refuses it, as there is no such database."""
    joined = membership.require(store.home)
    joined.server = team.url(joined.role) + "_unreachable" * is_offline
    membership.save(store.home, joined)
