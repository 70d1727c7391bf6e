import shutil
from zipfile import ZipFile

import apsw
import numpy as np
import pytest
from workloads import open_hashed

import harkback
from harkback.core.vectors import unit
from harkback.indexing import levels, passage_table, text_index
from harkback.indexing.storage import changelog, compaction, database, vectors
from harkback.retrieval import vector_channel
from harkback.retrieval.filters import Filter, Selector


@pytest.fixture
def home(tmp_path):
    with harkback.open(tmp_path / "store", encoder="none") as store:
        store.remember_many({"text": f"entry word{n}x"} for n in range(700))
        store.remember("the last entry is in the tail")
    return tmp_path / "store"


def assert_whole(home):
    with harkback.open(home, encoder="none") as store:
        assert store.search("word345x")[0].text == "entry word345x"
        assert store.search("tail")
        assert all(check.ok for check in store.doctor())


@pytest.mark.parametrize("damage", ["delete", "empty", "halve", "garble"])
@pytest.mark.parametrize(
    "pattern", ["mirror.npz", "meta.json", "*.idx", "*.term", "*.fast", "*.store", ".managed.json"]
)
def test_damaged_index_mends_itself(home, pattern, damage):
    paths = list((home / "index").rglob(pattern))
    assert paths
    for path in paths:
        data = path.read_bytes()
        path.unlink()
        if damage != "delete":
            middle = len(data) // 2
            path.write_bytes({"empty": b"", "halve": data[:middle], "garble": bytes(middle) + data[middle:]}[damage])
    assert_whole(home)
    with harkback.open(home, encoder="none") as store:
        store.remember_many({"text": f"more {n}"} for n in range(300))
    assert_whole(home)


@pytest.fixture(params=["held", "mapped"])
def hashed(request, tmp_path, monkeypatch):
    monkeypatch.setattr(levels, "_HELD_BYTES", 1 << 30 if request.param == "held" else 0)
    monkeypatch.setattr(levels, "_ROWS_TOUCHED", 50)
    monkeypatch.setattr(compaction, "_SLACK", 0)
    with open_hashed(tmp_path / "hashed", background=False) as store:
        store.remember_many({"text": f"entry word{n}x", "ref": str(n)} for n in range(300))
        store.wait_indexed()
        yield store


def assert_mirrored(store):
    ids, stored = vectors.read(store.engine.db, changelog.passage_ids(store.engine.db)[0].tolist())
    with store.engine.index.reading() as view:
        assert len(ids) and np.allclose(view.mirror.vectors(ids), stored, atol=0.01)
    assert all(check.ok for check in store.doctor())


def test_vectors_are_whole_before_and_after_a_save_and_in_another_process(hashed, monkeypatch):
    real = passage_table.Frozen.save

    def save_beside_a_write(frozen, path):
        hashed.remember("It is written during the save.")
        assert_mirrored(hashed)
        return real(frozen, path)

    monkeypatch.setattr(passage_table.Frozen, "save", save_beside_a_write)
    hashed.engine.index.rebuild()
    assert_mirrored(hashed)
    with open_hashed(hashed.home, background=False) as other:
        assert_mirrored(other)


def test_one_changed_byte_in_a_saved_vector_is_noticed(hashed):
    (path,) = hashed.home.glob("index/*/mirror.npz")
    with ZipFile(path) as archive:
        place = archive.getinfo("levels").header_offset + 5000
    data = bytearray(path.read_bytes())
    data[place] ^= 0x80
    path.unlink()
    path.write_bytes(data)
    with open_hashed(hashed.home, background=False) as other:
        assert_mirrored(other)


def test_the_log_does_not_grow_with_every_change(hashed):
    with open_hashed(hashed.home, background=False) as behind:
        assert_mirrored(behind)
        for value in (0.6, 0.7):
            hashed.remember_many({"text": f"entry word{n}x", "ref": str(n), "importance": value} for n in range(300))
        hashed.upkeep()
        assert hashed.engine.db.value("SELECT count(*) FROM changes") == 600
        with behind.engine.index.reading() as view:
            assert np.allclose(view.mirror["importance"][1:], 0.7)
    shutil.rmtree(hashed.home / "index")
    with open_hashed(hashed.home, background=False) as fresh:
        assert_mirrored(fresh)


def test_the_mirror_does_not_grow_with_what_has_gone(hashed):
    hashed.remember_many({"text": f"gone {n}"} for n in range(400))
    hashed.rollback(hashed.runs()[0].id)
    hashed.remember("The kiln is fired with oak.")
    hashed.wait_indexed()
    with open_hashed(hashed.home, background=False) as waiting:
        assert_mirrored(waiting)
        hashed.upkeep()
        with waiting.engine.db.transaction():
            assert "The kiln is fired with oak." in [hit.text for hit in waiting.search("kiln oak")]
    with hashed.engine.index.reading() as view:
        assert view.mirror.size == 302
    hashed.remember("It comes after them all.")
    assert_mirrored(hashed)


def test_deleted_index_is_rebuilt_by_the_next_search(home):
    shutil.rmtree(home / "index")
    assert_whole(home)
    assert list(home.glob("index/*/text/meta.json"))


def test_scores_are_the_same_before_and_after_tantivy_has_a_record(keyword_store):
    keyword_store.remember_many({"text": f"alpha beta {'gamma ' * n}"} for n in range(20))
    before = [(hit.id, hit.why["keyword"]) for hit in keyword_store.search("alpha gamma")]
    keyword_store.reindex()
    assert [(hit.id, hit.why["keyword"]) for hit in keyword_store.search("alpha gamma")] == before


def test_older_copy_of_the_database_does_not_meet_newer_indexes(home, tmp_path):
    shutil.copy(home / "harkback.db", tmp_path / "old.db")
    with harkback.open(home, encoder="none") as store:
        store.remember_many({"text": f"later {n}"} for n in range(700))
    shutil.copy(tmp_path / "old.db", home / "harkback.db")
    assert_whole(home)


def test_doctor_notices_an_index_that_disagrees(home):
    with harkback.open(home, encoder="none") as store:
        store.engine.db.rows("DELETE FROM passages WHERE id = 5")
        assert [check.name for check in store.doctor() if not check.ok] == ["indexes"]


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("PRAGMA user_version = 99", harkback.StoreTooNewError),
        ("PRAGMA application_id = 1", harkback.StoreDamagedError),
    ],
)
def test_newer_or_foreign_database_is_refused_untouched(home, sql, error):
    connection = apsw.Connection(str(home / "harkback.db"))
    connection.execute(sql)
    connection.close()
    before = (home / "harkback.db").read_bytes()
    with pytest.raises(error):
        harkback.open(home)
    assert (home / "harkback.db").read_bytes() == before


def test_damaged_database_is_reported_and_never_overwritten(home):
    (home / "harkback.db").write_bytes(b"not a database" * 500)
    with pytest.raises(harkback.StoreDamagedError, match="restore"):
        harkback.open(home)
    assert (home / "harkback.db").read_bytes() == b"not a database" * 500


def test_migration_takes_a_backup_and_stops_older_writers(home, tmp_path, monkeypatch):
    (tmp_path / "next.sql").write_text("CREATE TABLE added (x)")
    with harkback.open(home, encoder="none") as older:
        with monkeypatch.context() as newer:
            newer.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, tmp_path / "next.sql"])
            assert_whole(home)
        assert len(list(home.glob("backups/before-format-*.db"))) == 1
        with pytest.raises(harkback.StoreTooNewError):
            older.remember("too late")


@pytest.mark.parametrize(("dimensions", "shard"), [(100, 1 << 18), (384, 1 << 18), (1024, 1 << 18), (384, 1024)])
def test_scan_agrees_with_sqlite_vec(keyword_store, dimensions, shard, monkeypatch):
    monkeypatch.setattr("harkback.indexing.sign_bits.SHARD", shard)
    rng, db = np.random.default_rng(0), keyword_store.engine.db
    keyword_store.remember_many({"text": f"n{n}", "project": "ab"[n % 3 > 0]} for n in range(6000))
    topics = rng.normal(size=(100, dimensions))
    points = unit((topics[rng.integers(100, size=6030)] + rng.normal(size=(6030, dimensions))).astype(np.float32))
    vectors.adopt(db, "random", dimensions)
    vectors.put(db, "random", list(range(1, 6001)), points[:6000])
    keyword_store.reindex()
    with harkback.open(encoder="none") as loaded, loaded.engine.index.reading() as view:
        for project in (None, 1):
            selection = Selector(db).select(view.mirror, Filter(project=project, now=0))
            shared = [
                len(
                    {*vector_channel.nearest(view.mirror, selection, query, 10)}
                    & {*vectors.nearest(db, query, 10, selection.ids)}
                )
                for query in points[6000:]
            ]
            assert np.mean(shared) >= 9.8


def test_index_comes_to_rest_after_its_newest_passages_are_deleted(keyword_store):
    keyword_store.remember("An early note.")
    keyword_store.remember_many({"text": f"entry {n}", "project": "p"} for n in range(300))
    keyword_store.purge(project="p")
    (meta,) = keyword_store.home.glob("index/*/text/meta.json")
    before = meta.read_bytes()
    keyword_store.wait_indexed()
    assert meta.read_bytes() == before and keyword_store.search("early")


def test_a_narrow_filter_finds_its_best_among_many_better_matches(keyword_store):
    keyword_store.remember_many({"text": f"kiln kiln {n}"} for n in range(600))
    texts = ["the kiln is fired with oak from the hill", "a kiln of brick", "the wheel"]
    keyword_store.remember_many({"text": text, "tags": ["pottery"]} for text in texts)
    keyword_store.reindex()
    keyword_store.remember("the new kiln has not been fired yet, or so they say", tags=["pottery"])
    hits = sorted(keyword_store.search("kiln", tags=["pottery"]), key=lambda hit: hit.why["keyword"]["rank"])
    assert [hit.text[:10] for hit in hits] == ["a kiln of ", "the kiln i", "the new ki"]


def test_files_of_a_commit_that_was_killed_do_not_block_the_next(home, tmp_path):
    (folder,) = home.glob("index/*/text")
    shutil.copytree(folder, tmp_path / "before")
    db = database.Database(home)
    text_index.apply_log(db, folder)
    # All was written but meta.json, which makes a commit count.
    shutil.copytree(tmp_path / "before", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".managed.json"))
    assert text_index.TextIndex(folder).through == 700
    text_index.apply_log(db, folder)
    db.close()
    assert text_index.TextIndex(folder).through == 701
