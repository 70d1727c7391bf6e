"""Every later version must open these stores whole. Never write a fixture again to make a test pass."""

import json
import lzma
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

import harkback
from harkback.core.records import KINDS, OWN_FIELDS, STATUSES
from harkback.indexing.storage import database, vectors

FIXTURES = Path(__file__).parent.parent / "fixtures"


def holds(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        if "observations" in then:
            # Format 1 had these fields in the details.
            now = now | {"details": now["details"] | {name: now[name] for name in OWN_FIELDS}}
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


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
