import pytest

from harkback.benchmarks import datasets

NOTE = (
    "Notes from the office move. The new desks arrive on the third floor in March, and the old chairs go to the school "
    "next door. Everyone packs their own desk into the blue crates. The kitchen is closed while the floor is painted, "
    "so lunch is in the yard. {} Plants stay with their owners until the movers have left. Parking permits for the new "
    "garage are handed out at the front desk, and bicycles go in the cellar. The movers need the lift all morning."
)
ASIDE = "Invoice totals must be rounded half to even."
ASKED = "which way do we round amounts on a bill?"


def passages(store):
    return store.engine.db.value("SELECT count(*) FROM passages")


@pytest.mark.parametrize("text", [NOTE.format(ASIDE), NOTE.format("") * 4 + " " + NOTE.format(ASIDE)])
def test_a_sentence_in_a_long_unrelated_note_is_found_by_a_paraphrase(store, text):
    store.remember_many({"text": memory["text"]} for memory in next(datasets.workday()).memories)
    note = store.remember(text)
    store.wait_indexed()
    found = {hit.id: hit.text for hit in store.search(ASKED, limit=3)}
    assert ASIDE in found[note.id]
    assert len(text) > 1200 or found[note.id] == text


def test_asides_follow_their_note(store):
    note = store.remember(NOTE.format(ASIDE))
    assert (count := passages(store)) > 1
    store.reindex(vectors=True)
    store.wait_indexed()
    assert passages(store) == count
    assert all(check.ok for check in store.doctor() if check.name == "indexes")
    store.purge(note.id)
    assert passages(store) == 0


def test_a_turn_has_no_asides(store):
    store.capture("s", [{"role": "user", "text": NOTE.format(ASIDE)}])
    store.wait_indexed()
    assert passages(store) == 1
