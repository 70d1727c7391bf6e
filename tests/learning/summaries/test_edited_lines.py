"""What the user has written in a persona is theirs, and is what the agent is told."""

import pytest

TABS, SPACES, SIGN = "Always use tabs in Python files.", "Always use spaces in Python files.", "Always sign commits."


@pytest.fixture
def store(keyword_store, say):
    say(keyword_store, TABS, SIGN)
    keyword_store.evolve()
    return keyword_store


def memory(store, text):
    everything = store.records(project="shop", statuses=["active", "superseded"])
    return next(record for record in everything if record.text == text)


def edit(store, old, new):
    return store.edit_persona(store.persona(project="shop").text.replace(old, new), project="shop")


def test_forgetting_a_memory_leaves_the_line_that_the_user_corrected(store):
    edit(store, TABS, SPACES)
    store.forget(memory(store, TABS).id)
    assert SPACES in store.persona(project="shop").text


def test_forgetting_a_memory_takes_its_own_line_and_no_other(store):
    edit(store, SIGN, f"{SIGN}\nI prefer short Python files.")
    store.forget(memory(store, TABS).id)
    assert store.persona(project="shop").text == f"- {SIGN}\nI prefer short Python files."


@pytest.mark.parametrize("line", [SPACES, "Indent with four blanks."])
@pytest.mark.parametrize("verb", ["edit_persona", "correct"])
def test_a_corrected_line_is_given_in_place_of_the_old_one(store, line, verb):
    before = store.persona(project="shop")
    edit(store, TABS, line) if verb == "edit_persona" else store.correct(before.id, before.text.replace(TABS, line))
    given = store.profile(project="shop").text
    assert (given.count(line), given.count(SIGN), given.count("tabs")) == (1, 1, 0)
    assert "tabs" not in store.recall("Do we use tabs in Python files?", project="shop").text
    store.rollback(store.runs()[0].id)
    assert (memory(store, TABS).status, store.persona(project="shop").text) == ("active", before.text)


def test_a_line_that_the_user_took_out_is_not_given_beside_the_persona(store):
    edit(store, f"\n- {TABS}", "")
    assert "tabs" not in store.profile(project="shop").text and memory(store, TABS).status == "active"


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_purge_takes_just_the_line_from_a_persona_and_its_history_and_backups(store, by_hand):
    persona = edit(store, SIGN, f"{SIGN}\nAna runs a shop.") if by_hand else store.persona(project="shop")
    copy = store.backup().path
    report = store.purge(memory(store, TABS).id)
    assert (report.shortened, report.backups) == ([persona.id], [])
    for _ in range(2):
        assert store.get(persona.id).text == persona.text.replace(f"\n- {TABS}", "")
        assert "tabs" not in repr(store.history(persona.id))
        store.restore(copy)


def test_one_wrong_takes_a_memory_out_of_the_profile(store):
    store.feedback(store.pin(memory(store, TABS).id).id, "wrong")
    assert "tabs" not in store.profile(project="shop").text
