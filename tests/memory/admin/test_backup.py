import os
import threading
from pathlib import Path

import pytest

import harkback


def texts(store, query="invoices cache lunch"):
    return sorted(hit.text for hit in store.search(query))


def test_a_restore_reaches_a_store_that_is_open_elsewhere(store, cli):
    store.remember("Invoices go out on Fridays.")
    copy = store.backup()
    store.remember("The cache is in Redis.")
    assert len(texts(store)) == 2
    assert "Restored 1 record" in cli("restore", copy.path, "--yes").stdout
    assert texts(store) == ["Invoices go out on Fridays."]
    store.remember("Lunch is at noon.")
    assert "Lunch" in cli("list").stdout and all(check.ok for check in store.doctor())
    store.restore(next(found.path for found in store.backups() if "before-restore" in found.path))
    assert texts(store) == ["Invoices go out on Fridays.", "The cache is in Redis."]


def test_no_write_is_lost_between_the_store_and_the_copy_kept_of_it(keyword_store, tmp_path):
    store, written, stop = keyword_store, [], threading.Event()

    def write():
        while not stop.is_set() or len(written) < 5:
            written.append(store.remember(f"Row {len(written)}", ref=f"r{len(written)}").id)

    copy = store.backup()
    (writer := threading.Thread(target=write)).start()
    try:
        store.backup()
        previous = store.restore(copy.path).previous
    finally:
        stop.set()
        writer.join()
    harkback.restore(previous, tmp_path / "previous")
    with harkback.open(tmp_path / "previous", encoder="none") as old:
        assert sorted(record.id for each in (old, store) for record in each.records(limit=10_000)) == sorted(written)


@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_database_is_moved_aside_and_tombstones_outlive_it(cli, start):
    with harkback.open(encoder="none") as store:
        store.remember("Invoices go out on Fridays.")
        secret = store.remember("The cache is in Redis.")
        copy = store.backup()
        store.purge(secret.id)
    path = store.home / "harkback.db"
    damaged = path.read_bytes()[:start] + b"\xff" * (path.stat().st_size - start)
    path.write_bytes(damaged)
    assert copy.path in cli("backups").stdout
    assert "damaged" in cli("restore", copy.path, "--yes").stdout
    (aside,) = store.home.glob("backups/damaged-*/harkback.db")
    assert aside.read_bytes() == damaged
    with harkback.open(encoder="none") as restored:
        assert texts(restored) == ["Invoices go out on Fridays."]


@pytest.mark.skipif(os.name == "nt", reason="Windows does not move a file that is open.")
def test_an_open_store_follows_a_database_that_was_put_in_its_place(keyword_store):
    store = keyword_store
    store.remember("Invoices go out on Fridays.")
    copy = store.backup()
    store.engine.db.rows("PRAGMA ignore_check_constraints = on; INSERT INTO changes (passage, what) VALUES (0, 'x')")
    assert harkback.restore(copy.path).damaged
    store.remember("Lunch is at noon.")
    with harkback.open(encoder="none") as other:
        assert texts(other) == texts(store) == ["Invoices go out on Fridays.", "Lunch is at noon."]


def test_another_stores_backup_keeps_the_tombstones_of_both(keyword_store, tmp_path):
    store = keyword_store
    store.purge(store.remember("The cache is in Redis.").id)
    with harkback.open(tmp_path / "other", encoder="none") as other:
        other.purge(other.remember("Lunch is at noon.").id)
        kept = other.remember("Invoices go out on Fridays.")
        store.restore(other.backup().path)
    rows = [{"text": "The cache is in Redis."}, {"text": "Lunch is at noon."}]
    assert store.remember_many(rows) == []
    assert [record.id for record in store.remember_many([{"text": kept.text}] * 40)] == [kept.id] * 40


def test_a_backup_from_before_the_encoder_gets_its_vectors(store, tmp_path):
    store.remember("Lunch is at noon.")
    with harkback.open(tmp_path / "other", encoder="none") as other:
        other.remember("Invoices go out on Fridays.")
        store.restore(other.backup().path)
    store.wait_indexed()
    assert "vector" in store.search("when are bills sent")[0].why


@pytest.mark.parametrize("cut", [0, 10, 5000, -4096])
def test_a_broken_backup_changes_nothing(keyword_store, cut):
    memory = keyword_store.remember("Invoices go out on Fridays.")
    path = Path(keyword_store.backup().path)
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(harkback.InputError, match="Nothing was changed"):
        keyword_store.restore(path)
    assert keyword_store.records() == [memory]


def test_a_restore_does_not_go_on_without_the_tombstones(keyword_store, tmp_path):
    (home := tmp_path / "wrecked").mkdir()
    (home / "tombstones.json").write_text('{"salts": [')
    with pytest.raises(harkback.StoreError, match="bring back what was purged"):
        harkback.restore(keyword_store.backup().path, home)


def test_a_name_that_ends_in_a_slash_is_never_made_a_file(keyword_store, tmp_path):
    with pytest.raises(harkback.InputError, match="no folder"):
        keyword_store.backup(f"{tmp_path}/usb/")
    (tmp_path / "usb").mkdir()
    assert Path(keyword_store.backup(f"{tmp_path}/usb/").path).parent == tmp_path / "usb"


def test_a_backup_is_private_and_overwrites_nothing(keyword_store, tmp_path):
    path = Path(keyword_store.backup(tmp_path).path)
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    for target in (path, keyword_store.home / "harkback.db", tmp_path / "missing" / "copy.db"):
        with pytest.raises(harkback.InputError):
            keyword_store.backup(target)
