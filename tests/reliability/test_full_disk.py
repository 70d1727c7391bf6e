import errno
import resource
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from workloads import notes, open_hashed, overcome

import harkback
from harkback.models import cache
from harkback.models.catalogue import Model

FACT = "The staging deploy needs the VPN."


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if (
        sys.platform != "linux"
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", folder]).returncode
    ):
        pytest.skip("Mounting a small disk needs root on Linux.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(disk, spare=0):
    with (disk / "ballast").open("wb", buffering=0) as ballast:
        with pytest.raises(OSError, match="No space"):
            while True:
                ballast.write(bytes(1 << 20))
        ballast.truncate(ballast.tell() - spare)
    yield
    (disk / "ballast").unlink()


def assert_sound(store, memories):
    assert store.status().memories == memories
    assert [check for check in store.doctor() if not check.ok] == []


@pytest.mark.parametrize("spare", [0, 100_000, 400_000, 900_000])
def test_a_write_is_kept_whole_or_refused_with_the_cause(disk, spare):
    with open_hashed(disk / "store", background=False) as store:
        kept = store.remember_many(notes("a", 230))
        with full(disk, spare):
            with pytest.raises(harkback.StoreError, match="is full"):
                for n in range(1000):
                    kept += store.remember_many(notes(f"b{n}", 10))
            assert kept[-1].id in [hit.id for hit in store.search(kept[-1].ref, project="shop", limit=50)]
        assert_sound(store, len(kept))
        store.remember(FACT)
    with open_hashed(disk / "store") as store:
        assert_sound(store, len(kept) + 1)


def test_a_batch_that_meets_a_full_disk_keeps_nothing_even_if_the_error_is_caught(keyword_store):
    connection = keyword_store.engine.db.connection
    with pytest.raises(harkback.StoreError), keyword_store.batch():
        keyword_store.remember("The kiln is fired with oak.")
        connection.pragma("max_page_count", connection.pragma("page_count"))
        with pytest.raises(harkback.StoreError, match="is full"):
            keyword_store.remember("bolts and nuts " * 5000)
        connection.pragma("max_page_count", 1 << 30)
        keyword_store.remember(FACT)
    assert_sound(keyword_store, 0)


@pytest.mark.parametrize("spare", [0, 20_000, 60_000, 120_000])
def test_search_goes_on_when_the_indexes_cannot_be_saved(disk, spare):
    with harkback.open(disk / "store", encoder="none") as store:
        store.remember_many(notes("a", 600))
        store.engine.db.new_epoch()
        for path in list(disk.glob("store/index/*")):
            path.rename(disk / path.name)
        with full(disk, spare):
            assert store.search("an599", project="shop")[0].ref == "an599"
            with suppress(harkback.StoreError):
                store.reindex()
            assert store.search("an7", project="shop")[0].ref == "an7"
            assert list(disk.rglob("*.partial")) == []
        store.reindex()
        assert_sound(store, 600)


@pytest.mark.parametrize("used_before", [True, False])
def test_the_agent_is_still_served_when_the_activity_log_cannot_grow(disk, used_before):
    with harkback.open(disk / "store", encoder="none") as store:
        store.remember(FACT, project="shop", pinned=True)
        if used_before:
            overcome(store, "old", "yaml")
        with full(disk):
            assert FACT in store.recall("does the staging deploy need the VPN?", session="a", project="shop").text
            assert FACT in store.profile(session="b", project="shop").text
        assert FACT in store.profile(session="c", project="shop").text
        assert store.profile(session="c", project="shop").text == ""


def test_opening_on_a_full_disk_names_the_cause(disk):
    harkback.open(disk / "old").close()
    with full(disk):
        for name in ("old", "new"):
            with pytest.raises(harkback.StoreError, match="is full"):
                harkback.open(disk / name)
    for name in ("old", "new"):
        with harkback.open(disk / name, encoder="none") as store:
            assert_sound(store, 0)


def test_a_backup_to_a_full_disk_names_that_disk_and_leaves_no_file(keyword_store, disk):
    keyword_store.remember_many(notes("a", 100))
    with full(disk, 20_000), pytest.raises(harkback.HarkbackError, match=f"{disk}.* is full"):
        keyword_store.backup(disk / "copy.db")
    assert list(disk.iterdir()) == []
    assert keyword_store.backups() == []


def test_a_restore_on_a_full_disk_changes_nothing(disk, tmp_path):
    with harkback.open(disk / "store", encoder="none") as store:
        store.remember_many(notes("a", 100))
        backup = store.backup(tmp_path / "copy.db")
        store.remember(FACT)
        for spare in (0, backup.bytes + 50_000, 2 * backup.bytes):
            with full(disk, spare), pytest.raises(harkback.HarkbackError, match=r"is full|No space"):
                store.restore(backup.path)
            assert_sound(store, 101)


def test_an_export_that_does_not_fit_keeps_the_earlier_one(keyword_store, tmp_path):
    keyword_store.remember_many(notes("a", 400))
    (target := tmp_path / "out.jsonl").write_text("earlier")
    done = subprocess.run(
        [sys.executable, "-m", "harkback", "export", target],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert f"{target} cannot be written: File too large" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_model_that_does_not_fit_gives_its_space_back(disk, tmp_path):
    (tmp_path / "weights").write_bytes(bytes(1 << 20))

    def obtain():
        return cache.obtain(
            Model("tiny", "makers/tiny", "weights", {}),
            tmp_path,
            disk / "cache",
            build=lambda source, target: (target / "graph").write_bytes((source / "weights").read_bytes()),
            load=lambda folder: (folder / "graph").stat().st_size,
        )

    with full(disk, 500_000):
        with pytest.raises(harkback.ModelError, match=f"Errno {errno.ENOSPC}"):
            obtain()
        assert list(disk.rglob("graph")) == []
    assert obtain() == 1 << 20
