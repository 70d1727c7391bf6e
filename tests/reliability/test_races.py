"""Each test holds one thread or process at the worst moment, and lets another act."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from service_fixtures import eventually
from workloads import HashEncoder, notes, open_hashed

import harkback
from harkback.indexing.storage import changelog, database, vectors
from harkback.indexing.text_index import TextIndexError
from harkback.memory.write import transaction


def once_before(monkeypatch, owner, name, action):
    real = getattr(owner, name)

    def interrupted(*args, **kwargs):
        monkeypatch.setattr(owner, name, real)
        action()
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, name, interrupted)


def test_a_search_works_when_the_newest_indexed_records_are_gone(home):
    with harkback.open(home, encoder="none") as store:
        store.remember_many(notes("kept", 100))
        store.remember_many(notes("gone", 200))
        store.rollback(store.runs()[0].id)
    (saved,) = home.glob("index/*/text")
    (saved.parent / "mirror.npz").unlink(missing_ok=True)
    with harkback.open(home, encoder="none") as store:
        assert {hit.ref[:4] for hit in store.search("gonen199 keptn7", project="shop")} == {"kept"}


@pytest.mark.parametrize("verb", ["search", "recall"])
def test_a_restore_during_a_search_shows_nothing_of_another_project(keyword_store, tmp_path, monkeypatch, verb):
    with harkback.open(tmp_path / "other", encoder="none") as other:
        other.remember("The payroll kiln is fired with oak.", project="payroll")
        backup = other.backup().path
    keyword_store.remember("The shop kiln is fired with oak.", project="shop")
    once_before(monkeypatch, keyword_store.engine.ranker, "rank", lambda: harkback.restore(backup))
    found = getattr(keyword_store, verb)("what is the kiln fired with? oak?", project="shop")
    assert [hit.text for hit in getattr(found, "hits", found)] == []


def test_a_vector_made_before_a_restore_is_not_given_to_another_text(home, monkeypatch):
    with open_hashed(home, background=False) as store, harkback.open(home, encoder="none") as other:
        store.wait_indexed()
        backup = store.backup().path
        other.remember("The old text.")

        def replace_it():
            other.restore(backup)
            other.remember("The new text.")

        once_before(monkeypatch, HashEncoder, "encode", replace_it)
        store.wait_indexed()
        assert np.allclose(vectors.read(store.engine.db, [1])[1], HashEncoder().encode(["The new text."]))


def test_a_run_that_spans_a_restore_is_not_mixed_with_another(keyword_store, home):
    backup = keyword_store.backup().path
    with harkback.open(home, encoder="none") as other, transaction.running(keyword_store.engine, "import", "notes.csv"):
        keyword_store.remember("The first row is about ferries.")
        other.restore(backup)
        bystander = other.remember("The kiln is fired with oak.")
        later = keyword_store.remember("The second row is about tulips.")
    keyword_store.rollback(keyword_store.history(later.id)[0].run)
    assert [record.id for record in keyword_store.records()] == [bystander.id]


def test_a_write_as_the_embedding_thread_ends_still_gets_its_vectors(home, monkeypatch):
    found_nothing, written, real = threading.Event(), threading.Event(), vectors.newest_waiting

    def slow(db, limit):
        if not (texts := real(db, limit)):
            found_nothing.set()
            written.wait(60)
        return texts

    monkeypatch.setattr(vectors, "newest_waiting", slow)
    with open_hashed(home) as store:
        store.remember_many(notes("a", 20))
        assert found_nothing.wait(60)
        store.remember_many(notes("b", 20))
        written.set()
        eventually(lambda: store.status().unembedded == 0)


def test_mending_the_index_does_not_hold_up_a_writer_that_searches(keyword_store, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE_S", 3)
    engine, inside = keyword_store.engine, threading.Event()
    keyword_store.remember("The kiln is fired with oak.")
    before = changelog.head(engine.db).epoch

    def meet_damage():
        with suppress(TextIndexError), engine.index.reading():
            inside.set()
            raise TextIndexError("It is damaged.")

    with ThreadPoolExecutor(1) as pool:
        with keyword_store.batch():
            reader = pool.submit(meet_damage)
            assert inside.wait(60)
            assert keyword_store.search("kiln")
        reader.result()
    assert changelog.head(engine.db).epoch != before


def test_a_transaction_keeps_its_connection_when_another_thread_follows_the_file(keyword_store, home, tmp_path):
    db, backup = keyword_store.engine.db, keyword_store.backup(tmp_path / "copy.db")
    with db.transaction(), ThreadPoolExecutor(1) as pool:
        began_on = db.connection
        for path in home.glob("harkback.db*"):
            path.rename(tmp_path / path.name)
        (tmp_path / backup.path).rename(db.path)
        pool.submit(db.follow_file).result()
        assert db.connection is began_on
    assert db.connection is not began_on


def test_purge_and_restore_under_a_busy_service(keyword_service, keyword_store, home, long):
    keyword_store.remember_many([*notes("shop", 300), *notes("other", 300, "other")])
    backup, done = keyword_store.backup(home.parent / "copy.db").path, threading.Event()

    def ask(name):
        while not done.is_set():
            keyword_service.call("remember", text=f"Shelf {name} holds {time.time()} nuts.", project=name)
            hits = keyword_service.call("search", query="shelf bolts", project=name)
            assert hits
            assert all(hit["text"].startswith(f"Shelf {name}") for hit in hits)
            keyword_service.call("recall", prompt="which shelf holds bolts?", project=name, session=name)

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(ask, name) for name in ("shop", "other")]
        try:
            for turn in range(12 if long else 2):
                word = f"zanzibar{turn}quokka"
                secret = keyword_service.call("remember", text=f"The safe opens to {word}.", project="safe")
                keyword_store.purge(secret["id"])
                assert keyword_service.call("search", query=word, project="safe") == []
                keyword_store.restore(backup)
        finally:
            done.set()
        for client in clients:
            client.result()
    assert [check for check in keyword_service.call("doctor") if not check["ok"]] == []
    keyword_service.stop()
    keyword_store.close()
    assert [path for path in home.rglob("*") if path.is_file() and b"zanzibar" in path.read_bytes()] == []


def test_closing_under_another_threads_search_gives_that_one_a_clear_error():
    def search_on(store):
        while True:
            store.search("deploy note")

    for _ in range(15):
        store = harkback.open(encoder="none")
        store.remember_many({"text": f"deploy note {n}", "ref": n} for n in range(50))
        with ThreadPoolExecutor(1) as pool:
            searching = pool.submit(search_on, store)
            time.sleep(0.01)
            store.close()
            assert isinstance(searching.exception(60), harkback.StoreError)
