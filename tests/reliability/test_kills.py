"""The seed fixes how long each process lives. Where that finds it depends on the machine."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pytest
import workloads
from workloads import notes, open_hashed, processes

import harkback
from harkback.indexing.storage import database, reads

KILLS_PER_STORE = 8


def killed(workload, home, name, after_s):
    """Return what it had acknowledged."""
    ours, theirs = processes.Pipe(duplex=False)
    child = processes.Process(target=workloads.until_killed, args=(workload, home, name, theirs))
    child.start()
    theirs.close()
    try:
        assert ours.poll(60)
        acknowledged = ours.recv()
        time.sleep(after_s)
    finally:
        child.kill()
        child.join()
    assert child.exitcode == -signal.SIGKILL
    with ours, suppress(EOFError, OSError):
        while True:
            acknowledged += ours.recv()
    return acknowledged


def assert_whole(store, acknowledged, latest):
    db = store.engine.db
    records = [record for record in reads.everything(db) if record.ref]
    refs, texts = Counter(record.ref for record in records), {record.ref: record.text for record in records}
    assert [ref for ref in acknowledged if refs[ref] != 1] == []
    assert set(Counter(ref.rpartition("n")[0] for ref in refs if "whole" in ref).values()) <= {40}
    assert latest in [hit.ref for hit in store.search(texts[latest], project="shop", limit=50)]
    assert [check for check in store.doctor() if not check.ok] == []
    assert db.column("PRAGMA integrity_check") == ["ok"]
    assert db.value("SELECT count(*) FROM records WHERE id NOT IN (SELECT record FROM history)") == 0
    for step in range(len(workloads.FIRST_MIGRATIONS), len(database.MIGRATIONS)):
        assert db.column(f"SELECT x FROM step_{step}") == [1]


@pytest.mark.parametrize("work", ["writing", "importing", "reindexing", "migrating", "learning"])
def test_kill_loses_no_acknowledged_write(work, tmp_path, long, monkeypatch):
    chance, kills, total = random.Random(work), 40 if long else 2, 0
    for kill in range(kills):
        home = tmp_path / str(kill // KILLS_PER_STORE) / "store"
        if not home.exists():
            monkeypatch.setattr(database, "MIGRATIONS", workloads.FIRST_MIGRATIONS)
            with open_hashed(home) as store:
                acknowledged = [record.ref for record in store.remember_many(notes("seed", 300, "seed"))]
        new = killed(getattr(workloads, work), home, f"k{kill}", chance.uniform(0, 0.3))
        acknowledged += new
        total += len(new)
        monkeypatch.setattr(database, "MIGRATIONS", workloads.migrations_of(home))
        with open_hashed(home, background=False) as store:
            assert_whole(store, acknowledged, new[-1])
            if work == "importing":
                report = store.import_path(home.parent / "last.jsonl")
                assert report.memories + report.known == workloads.IMPORTED_ROWS
            if work == "learning":
                store.evolve()
                learned = [record.text for record in store.records(project="shop", kinds=["decision"], limit=1000)]
                assert len(learned) == len(set(learned)) > 0
            store.wait_indexed()
            assert store.status().unembedded == 0
    print(f"{work}: {kills} kills, {total:,} acknowledged writes, none lost")


def test_a_store_whose_making_was_interrupted_is_made_again(home, tmp_path, monkeypatch):
    (tmp_path / "broken.sql").write_text("CREATE TABLE half (x); SELECT no_such_function()")
    with monkeypatch.context() as broken, pytest.raises(harkback.StoreError):
        broken.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, tmp_path / "broken.sql"])
        harkback.open(home)
    with harkback.open(home, encoder="none") as store:
        assert store.remember("The kiln is fired with oak.").status == "active"
