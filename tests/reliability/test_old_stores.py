"""Every later version must open these stores whole. Never write a fixture again to make a test pass."""

import json
import lzma
import tarfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from pydantic_core import to_jsonable_python
from service_fixtures import eventually

import harkback
from harkback.core.records import KINDS, OWN_FIELDS, STATUSES
from harkback.indexing.storage import database, reads, vectors
from harkback.indexing.storage.queries import learning, upkeep
from harkback.learning.skills import published_folders

FIXTURES = Path(__file__).parent.parent / "fixtures"


def details_of_format_1(record):
    own = {name: record[name] for name in OWN_FIELDS} | {"stale": record["stale"] or record["stale_since"]}
    return own | record["details"]


def holds(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        if "observations" in then:
            now = now | {"details": details_of_format_1(now)}
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    # The day on which a skill went stale has lost its fractions of a second.
    return now == then or (isinstance(then, str) and then.endswith("+00:00") and now[:19] == then[:19])


def test_every_format_before_the_present_one_has_a_fixture():
    assert all((FIXTURES / f"store-v{number}").is_dir() for number in range(1, len(database.MIGRATIONS)))


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("store-v*")), ids=lambda folder: folder.name)
@pytest.mark.parametrize("way", ["opened", "restored"])
def test_an_old_store_opens_whole(folder, way, encoder, home, tmp_path):
    held = json.loads(lzma.decompress((folder / "held.json.xz").read_bytes()))
    (tmp_path / "harkback.db").write_bytes(lzma.decompress((folder / "harkback.db.xz").read_bytes()))
    if way == "restored":
        harkback.restore(tmp_path / "harkback.db")
    with harkback.open(home if way == "restored" else tmp_path, encoder=encoder, background=False) as store:
        assert {record["kind"] for record in held["records"]} <= set(KINDS)
        assert {record["status"] for record in held["records"]} <= set(STATUSES)
        for record in held["records"]:
            assert holds(to_jsonable_python(store.get(record["id"])), record), record
        assert sum(store.status().statuses.values()) == len(held["records"])
        assert holds(to_jsonable_python(store.history(limit=500)), held["history"])
        assert holds(to_jsonable_python(store.cases()), held["cases"])
        assert vectors.waiting(store.engine.db) == 0
        store.wait_indexed()
        assert [check for check in store.doctor() if not check.ok] == []

        assert store.search("机房", project="shop")[0].ref == "event"
        assert store.search("payment service moved to Shanghai", project="shop")[0].ref == "event"
        assert "Push the tag" in store.skill("release", project="shop").body
        error = "ModuleNotFoundError: No module named 'yaml'"
        fix = store.observe("new", tool="bash", args={"command": "pytest"}, result=error, failed=True, project="shop")
        assert "pip install pyyaml" in fix.text
        purged = {"text": "The safe opens to a tune on the flute.", "project": "shop", "author": "agent"}
        assert store.remember_many([purged]) == []
        (forgetting,) = (change for change in held["history"] if change["action"] == "forget")
        store.rollback(change=forgetting["id"])
        assert "fern" in store.search("office plant", project="shop")[0].text


@pytest.fixture(params=sorted(FIXTURES.glob("releases/*.tar.xz")), ids=lambda path: path.name)
def released(request, tmp_path):
    """The whole folder of a store, and what the release that wrote it said it held."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old", json.loads((tmp_path / "old" / "held.json").read_bytes())


def assert_holds_records(store, held):
    for record in held["records"]:
        assert holds(to_jsonable_python(store.get(record["id"])), record), record
    memories = [record for record in reads.everything(store.engine.db) if record.kind != "turn"]
    # Format 1 kept these in `details`, all but `repeats`, which it did not have.
    for name in set(OWN_FIELDS[OWN_FIELDS.index("waiting") : OWN_FIELDS.index("decay") + 1]) - {"repeats"}:
        assert any(getattr(memory, name) not in (None, (), 1) for memory in memories), name
    assert [memory.text for memory in memories if memory.details.keys() & OWN_FIELDS] == ["Parsed by hand."]


def test_a_released_store_opens_whole_and_no_longer_needs_its_activity(released):
    folder, held = released
    harkback.open(folder, encoder="none", background=False).close()
    for path in folder.glob("activity.db*"):
        path.unlink()
    with harkback.open(folder, encoder="none", background=False) as store:
        assert_holds_records(store, held)
        assert holds(to_jsonable_python(store.history(limit=500)), held["history"])
        assert holds(to_jsonable_python(store.cases()), held["cases"])
        assert store.status().hosts == ["dsh"] and store.curator_status().paused
        assert "/tmp/harkback-fixture/dsh/skills" in published_folders.load(store.engine).folders
        assert upkeep.dismissed(store.engine.db)
        assert all(learning.cursor(store.engine.db, step)[0] for step in ("extracted", "mined"))
        purged = {"text": "The safe opens to a tune on the flute.", "project": "shop", "author": "agent"}
        assert store.remember_many([purged]) == []
        (approval,) = (
            change
            for change in store.history(limit=500)
            if change.action == "approve" and "Fridays" in change.after.text
        )
        store.rollback(change=approval.id)
        assert (store.get(approval.record).waiting, store.get(approval.record).vouched) == (
            "it is an instruction",
            None,
        )


def test_a_released_store_answers_while_the_fitted_encoder_makes_its_vectors_again(released, encoder):
    with harkback.open(released[0], background=False) as store:
        assert "Fridays" in store.search("push on Fridays", project="shop")[0].text
        assert store.status().unembedded and store.status().encoder == encoder.identity
    with harkback.open(released[0]) as store:
        eventually(lambda: "vector" in store.search("push on Fridays", project="shop")[0].why)
        eventually(lambda: not store.status().unembedded)


def test_a_released_export_imports_whole(released, keyword_store):
    folder, held = released
    assert keyword_store.import_path(folder / "export.jsonl").skipped == {}
    assert_holds_records(keyword_store, held)


def test_a_purge_reaches_the_backup_that_the_migration_made(released):
    folder, held = released
    (memory,) = (record for record in held["records"] if "wildcard" in record["text"])
    with harkback.open(folder, encoder="none", background=False, skills_publish=False) as store:
        (folder / "hosts.json").unlink()
        (folder / "skill-folders.json").unlink()
        assert b"wildcard" in (folder / "backups/before-format-2.db").read_bytes()
        assert store.purge(memory["id"]).backups == []
    assert b"wildcard" not in (folder / "backups/before-format-2.db").read_bytes()


def test_russian_in_a_released_store_is_found_by_other_endings(released):
    folder, _ = released
    with closing(apsw.Connection(str(folder / database.FILE_NAME))) as old:
        row = old.execute("SELECT id FROM records WHERE kind = 'fact' AND status = 'active'").fetchall()[0]
        old.execute("UPDATE records SET text = 'Пароли хешируем' WHERE id = ?", row)
        old.execute("UPDATE passages SET start = 0, stop = 15, words = 'пароли хешируем' WHERE record = ?", row)
    with harkback.open(folder, encoder="none", background=False) as store:
        for query in ("пароли", "пароль"):
            assert [hit.text for hit in store.search(query, all_projects=True)] == ["Пароли хешируем"]
