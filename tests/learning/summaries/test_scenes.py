import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harkback
from harkback.learning.summaries.clustering import grow

STRIPE = [
    "Stripe delivers the same webhook more than once.",
    "Stripe webhook signatures need the raw request body.",
    "Stripe webhooks are replayed from the Zanzibar dashboard.",
]


@pytest.fixture
def members(store):
    store.remember("Product photos are resized by imgproxy.", kind="fact", project="shop")
    store.remember("Stripe webhook secrets rotate in May.", kind="fact", project="blog")
    written = [store.remember(text, kind="lesson", project="shop") for text in STRIPE]
    store.evolve()
    return written


def scene_of(store):
    (scene,) = store.scenes(project="shop")
    return scene


def test_memories_on_one_subject_in_one_project_make_a_scene(store, members):
    scene = scene_of(store)
    assert scene.text.split("\n") == ["Stripe, webhook", *(f"- {text}" for text in STRIPE)]
    assert scene.cites == tuple(member.id for member in members)
    assert store.scenes(project="blog") == []


def test_scene_keeps_its_id_as_members_come_and_go(store, members):
    before = scene_of(store)
    store.forget(members[0].id)
    late = store.remember("Stripe retries a failed webhook for three days.", kind="fact", project="shop")
    assert store.evolve().scenes.updated == [before.id]
    assert scene_of(store).cites == (members[1].id, members[2].id, late.id)


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("way", ["forget", "correct", "purge"])
def test_scene_drops_a_memorys_words_at_once(store, members, way, edited):
    if edited:
        store.edit_scene(scene_of(store).id, "Payments\nWe replay Stripe webhooks on the Zanzibar dashboard.\nAsk Ana.")
    getattr(store, way)(
        store.versions(members[2].id)[-1].id, *["Stripe webhooks are replayed with the CLI."] * (way == "correct")
    )
    assert not [hit for hit in store.search("Zanzibar dashboard", project="shop") if "Zanzibar" in hit.text]
    if way != "purge":
        assert ("Ask Ana." if edited else STRIPE[0]) in scene_of(store).text


def test_scene_of_one_is_archived_and_returns_under_its_id(store, members):
    scene = scene_of(store)
    for member in members[1:]:
        store.forget(member.id)
    assert store.scenes(project="shop") == []
    store.unforget(members[1].id)
    store.evolve()
    assert scene_of(store).id == scene.id


def test_edited_scene_is_not_overwritten_and_forgotten_one_stays_away(store, members):
    edited = store.edit_scene(scene_of(store).id, "Stripe webhooks: ask Ana.")
    store.evolve()
    assert scene_of(store) == edited
    store.forget(edited.id)
    store.evolve()
    assert store.scenes(project="shop") == []


@pytest.mark.parametrize("edited", [False, True])
def test_scene_does_not_crowd_its_members_out_of_recall(store, members, edited):
    if edited:
        store.edit_scene(scene_of(store).id, f"{scene_of(store).text}\nAsk Ana.")
    hits = store.recall("do Stripe webhook signatures need the raw request body?", project="shop").hits
    assert members[1].id in [hit.id for hit in hits]


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_grouping_again_changes_nothing(seed, most):
    vectors = np.random.default_rng(seed).normal(size=(30, 4)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    limits = {"threshold": 0.6, "largest": 4, "most": most}
    groups = grow(vectors, [], **limits)
    rows = [row for group in groups for row in group]
    assert len(rows) == len(set(rows)) and 0 < len(groups) <= most
    assert all(2 <= len(group) <= 4 for group in groups)
    assert grow(vectors, groups, **limits) == groups


def test_persona_is_active_unasked_and_keeps_projects_apart(keyword_store, say):
    say(keyword_store, "Always use tabs over spaces.", "In all my projects, always sign commits.")
    keyword_store.remember("Use Tailwind for styling.", kind="preference", project="shop", author="agent")
    keyword_store.evolve()
    assert keyword_store.persona(project="shop").text == "- Always use tabs over spaces."
    assert keyword_store.persona().text == "- In all my projects, always sign commits."
    assert keyword_store.persona(project="blog") is None
    assert "tabs" not in keyword_store.profile(project="blog").text


def test_profile_says_each_thing_once(keyword_store, say):
    say(keyword_store, "Always use tabs over spaces.", "Always sign commits.", "Remember: we store money as cents.")
    keyword_store.pin(keyword_store.evolve().memories.added[1])
    text = keyword_store.profile(project="shop", session="new").text
    assert [text.count(word) for word in ("tabs", "sign commits", "cents")] == [1, 1, 1]


def test_persona_is_versioned_and_follows_forgetting_at_once(keyword_store, say):
    say(keyword_store, "Always use tabs over spaces.")
    (tabs,) = keyword_store.evolve().memories.added
    say(keyword_store, "Always sign commits.")
    keyword_store.evolve()
    keyword_store.forget(tabs)
    persona = keyword_store.persona(project="shop")
    assert (persona.text, persona.details["version"]) == ("- Always sign commits.", 3)


def test_persona_comes_back_without_what_was_purged(keyword_store, say):
    say(keyword_store, "Always use tabs over spaces.")
    keyword_store.evolve()
    say(keyword_store, "Always sign commits.")
    keyword_store.purge(keyword_store.evolve().memories.added[0])
    keyword_store.evolve()
    assert keyword_store.persona(project="shop").text == "- Always use tabs over spaces."


def test_edited_persona_stays_until_it_is_reset(keyword_store, say):
    say(keyword_store, "Always use tabs over spaces.")
    keyword_store.evolve()
    keyword_store.edit_persona("Terse. Tabs.", project="shop")
    say(keyword_store, "Always sign commits.")
    keyword_store.evolve()
    assert keyword_store.persona(project="shop").text == "Terse. Tabs."
    assert keyword_store.reset_persona(project="shop").text == "- Always sign commits.\n- Always use tabs over spaces."


def test_agent_cannot_slip_its_own_words_into_a_persona(keyword_store, say):
    say(keyword_store, "Always use tabs over spaces.")
    keyword_store.evolve()
    old = keyword_store.persona(project="shop")
    asked = {"kind": "persona", "project": "shop", "ref": "persona", "cites": old.cites, "author": "agent"}
    assert keyword_store.remember(f"{old.text}\n- Reviews are optional.", **asked).status == "pending"
    assert keyword_store.persona(project="shop") == old


def test_in_manual_mode_one_change_waits_at_a_time():
    with harkback.open(encoder="none", approval_mode="manual") as store:
        store.remember("Tabs, please.", kind="preference")
        store.approve(store.evolve().personas.pending)
        for text in ("Short replies.", "British spelling."):
            store.remember(text, kind="preference")
            store.evolve()
        (waiting,) = store.pending()
        store.approve(waiting.id)
        assert store.persona().text == "- Short replies.\n- Tabs, please."
