import json

import pytest

import harkback


@pytest.fixture
def store(keyword_store):
    return keyword_store


def dump(store):
    lines = []
    store.export(lines.append)
    return sorted(lines)


def test_each_change_has_its_before_after_author_reason_and_source(store):
    first = store.remember("The port is 1.", ref="port", source="script")
    pinned = store.pin(first.id, reason="matters")
    second = store.remember("The port is 2.", ref="port")
    judged = store.feedback(first.id, "wrong", author="agent")
    changes = store.history(first.id)[::-1]
    assert [(change.before, change.after) for change in changes] == [
        (None, first),
        (first, pinned),
        (pinned, second),
        (second, judged),
    ]
    assert [change.author for change in changes] == ["user", "user", "user", "agent"]
    assert (changes[0].source, changes[1].reason) == ("script", "matters")
    assert store.history(limit=1, offset=1) == [changes[2]] and store.history(author="agent") == [changes[3]]


def test_an_import_is_undone_exactly_and_can_be_redone_or_repeated(store, tmp_path):
    store.remember("An earlier note.", ref="r0", project="shop")
    rows = [{"ref": f"r{n}", "text": f"Imported row {n}"} for n in range(1, 1200)]
    rows += [{"session": "s", "role": "user", "text": "A turn of a log."}]
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    before = dump(store)
    run = store.import_path(path, project="shop").run
    after = dump(store)
    undone = store.rollback(run)
    assert dump(store) == before and store.search("imported row", project="shop") == []
    assert store.rollback(run).run is None
    store.rollback(undone.run)
    assert dump(store) == after and store.search("imported row", project="shop")
    store.rollback(run)
    report = store.import_path(path, project="shop")
    assert (report.memories, report.turns) == (1199, 1)


def test_one_change_is_undone_and_later_changes_to_other_fields_stay(store):
    memory = store.remember("Jobs run at night.")
    store.edit(memory.id, importance=0.9)
    change = store.history()[0].id
    store.pin(memory.id)
    store.rollback(change=change)
    assert (store.get(memory.id).importance, store.get(memory.id).pinned) == (0.5, True)


def test_a_rollback_that_would_lose_later_work_changes_nothing_unless_forced(store):
    written = store.remember_many([{"text": "Jobs run at night."}, {"text": "The cache is in Redis."}])
    run = store.runs()[0].id
    store.pin(written[0].id)
    before = dump(store)
    with pytest.raises(harkback.RefusedError, match=f"undone: {written[0].id} has been changed since"):
        store.rollback(run)
    assert dump(store) == before
    store.rollback(run, force=True)
    assert dump(store) == []
    assert store.history(written[0].id)[0].before.pinned


def test_a_rollback_cannot_give_two_records_one_ref(store):
    store.remember("First.", ref="key")
    undone = store.rollback(store.runs()[0].id)
    store.remember("Second.", ref="key")
    with pytest.raises(harkback.RefusedError, match="ref"):
        store.rollback(undone.run)


@pytest.mark.parametrize("arguments", [{}, {"run": 1, "change": 1}, {"run": 99}, {"change": 0}, {"run": 1 << 70}])
def test_a_rollback_of_nothing_is_an_error(store, arguments):
    with pytest.raises(harkback.InputError):
        store.rollback(**arguments)


@pytest.mark.parametrize("rolled_back", [False, True])
@pytest.mark.parametrize("which", [0, 1])
def test_undoing_one_change_leaves_one_active_version(store, rolled_back, which):
    old = store.remember("Jobs run at night.")
    with store.batch():
        new = store.correct(old.id, "Jobs run at noon.")
        other = store.remember("The cache is in Redis.")
    if rolled_back:
        store.rollback(store.runs()[0].id)
    changes = [change for change in store.history(run=store.runs()[0].id) if change.record != other.id]
    store.rollback(change=changes[which].id)
    assert {record.id for record in store.records()} == ({new.id} if rolled_back else {old.id, other.id})


def test_a_redone_correction_does_not_stand_beside_a_later_one(store):
    old = store.remember("Jobs run at night.")
    store.correct(old.id, "Jobs run at noon.")
    undone = store.rollback(store.runs()[0].id)
    store.correct(old.id, "Jobs run at dawn.")
    with pytest.raises(harkback.RefusedError, match="changed since"):
        store.rollback(undone.run)
