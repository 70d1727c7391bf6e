"""Correcting, forgetting, editing, resolving and promoting."""

import json
from datetime import UTC, datetime

import pytest

import harkback
from harkback.core import clock

FACT, QUESTION = "The staging database runs on port 5433.", "Which port does the staging database run on?"


def injected(store, prompt=QUESTION):
    return store.recall(prompt, project="shop").text


def log(path, *texts):
    rows = [
        {"session": "s", "role": "user", "text": text, "at": f"2025-01-01T10:0{n}:00Z"} for n, text in enumerate(texts)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def test_a_correction_keeps_the_chain_and_the_past(keyword_store):
    store = keyword_store
    old = store.remember(FACT, project="shop", kind="fact", tags=["db"], pinned=True, at="2025-01-01")
    new = store.correct(old.id, FACT.replace("5433", "6000"), reason="moved")
    assert (new.kind, new.tags, new.pinned, new.supersedes) == ("fact", ("db",), True, old.id)
    assert [hit.id for hit in store.search("staging port", project="shop")] == [new.id]
    assert [hit.id for hit in store.search("staging port", project="shop", as_of="2025-06-01")] == [old.id]
    assert [(change.action, change.reason) for change in store.history(new.id)] == [("correct", "moved")]
    with pytest.raises(harkback.InputError, match=new.id):
        store.correct(old.id, "Anything.")
    assert store.correct(new.id, FACT).status == "active"


@pytest.mark.parametrize("author", ["user", "agent"])
@pytest.mark.parametrize("way", ["forget", "correct", "ref", "announce"])
def test_a_retired_memory_does_not_come_back_through_turns(store, author, way):
    said = [{"role": "user", "text": f"Good to know. {FACT}"}, {"role": "assistant", "text": f"Noted: {FACT}"}]
    store.capture("s", said, project="shop")
    ref = "port" if way == "ref" else None
    memory = store.remember(FACT, project="shop", author=author, ref=ref)
    if way == "forget":
        store.forget(memory.id)
    elif way == "correct":
        store.correct(memory.id, FACT.replace("5433", "6000"))
    else:
        store.remember("The staging database now runs on port 6000.", project="shop", ref=ref)
    assert "5433" not in injected(store)
    store.rollback(store.runs()[0].id)
    assert "5433" in injected(store)


def test_a_chinese_memory_does_not_come_back_through_a_turn(store):
    store.capture("s", [{"role": "user", "text": "对了，测试数据库的端口是5433，别搞错了"}], project="shop")
    assert "5433" in injected(store, "测试数据库的端口是多少")
    store.forget(store.remember("测试数据库的端口是5433", project="shop").id)
    assert not injected(store, "测试数据库的端口是多少")


def test_a_log_imported_after_the_forgetting_is_no_back_door(store, tmp_path):
    memory = store.remember(FACT, project="shop")
    store.forget(memory.id)
    assert store.import_path(log(tmp_path / "log.jsonl", FACT), project="shop").turns == 1
    store.wait_indexed()
    assert not injected(store)
    assert store.unforget(memory.id).cites == ()


def test_an_agent_cannot_silence_the_user_by_forgetting_its_own_note(store):
    (turn,) = store.capture("s", [{"role": "user", "text": FACT}], project="shop")
    decoy = store.remember("Lunch is at noon.", project="shop", author="agent", cites=[turn.id])
    assert store.forget(decoy.id, author="agent").status == "pending"
    assert store.correct(decoy.id, "Lunch is at one.", author="agent").status == "pending"
    assert "5433" in injected(store)


def test_what_was_forgotten_comes_back_only_if_the_user_says_it_anew(keyword_store):
    store = keyword_store
    store.capture("s", [{"role": "user", "text": FACT}], project="shop")
    store.forget(store.remember(FACT, project="shop", author="agent").id)
    for text in (FACT, "the staging db runs on port 5433"):
        with pytest.raises(harkback.RefusedError, match="forgotten"):
            store.remember(text, project="shop", author="agent")
    store.capture("later", [{"role": "user", "text": FACT}], project="shop")
    assert store.remember(FACT, project="shop", author="agent").status == "active"


def test_a_forgotten_turn_stays_absent_after_its_log_is_imported_again(store, tmp_path):
    store.import_path(log(tmp_path / "a.jsonl", FACT, "Invoices go out on Fridays."), project="shop")
    store.wait_indexed()
    store.forget(store.search("5433", project="shop")[0].id)
    report = store.import_path(log(tmp_path / "b.jsonl", FACT, "Invoices go out on Fridays.", "More."), project="shop")
    assert (report.turns, report.known, store.status().unembedded) == (1, 2, 1)
    store.wait_indexed()
    assert not any("5433" in hit.text for hit in store.search(FACT, project="shop"))


def test_feedback_moves_confidence_and_an_agent_cannot_sink_the_users_word(keyword_store):
    store = keyword_store
    memory = store.remember(FACT, project="shop")
    assert store.feedback(memory.id, "helpful").confidence > memory.confidence
    for _ in range(10):
        store.feedback(memory.id, "wrong", author="agent")
    assert "5433" in injected(store)
    store.feedback(memory.id, "wrong")
    assert not injected(store)


def test_fields_are_edited_and_cleared(keyword_store):
    store = keyword_store
    memory = store.remember(FACT, tags=["a"], expires="2999-01-01")
    edited = store.edit(memory.id, kind="fact", tags=["b"], importance=0, expires="never")
    assert (edited.kind, edited.tags, edited.importance, edited.expires) == ("fact", ("b",), 0, None)
    assert store.records(tags=["b"]) == [edited] and store.records(tags=["a"]) == []
    assert store.edit(memory.id, tags=[], expires="2030-01-01T00:00Z").expires == datetime(2030, 1, 1, tzinfo=UTC)
    assert store.pin(memory.id).pinned and not store.unpin(memory.id).pinned
    with pytest.raises(harkback.InputError, match="importance"):
        store.edit(memory.id, importance=2)


@pytest.mark.parametrize("kept", [0, 1])
def test_resolving_keeps_one_side(keyword_store, kept):
    pair = [keyword_store.remember(text) for text in ("Run migrations on deploy", "Never run migrations on deploy")]
    keyword_store.resolve(pair[kept].id)
    assert [memory.id for memory in keyword_store.records()] == [pair[kept].id]
    assert keyword_store.conflicts() == []


def test_a_pair_that_the_user_kept_is_not_flagged_again(keyword_store):
    pair = [keyword_store.remember(f"The frontend uses {name}.") for name in ("React", "Redux")]
    keyword_store.resolve(pair[0].id, both=True)
    keyword_store.upkeep(mode="tidy")
    assert keyword_store.conflicts() == [] and len(keyword_store.records()) == 2


def test_promotion_widens_step_by_step_and_demotion_narrows(keyword_store):
    store = keyword_store
    uid = store.remember(FACT, project="shop", session="s1").id

    def seen():
        return [bool(store.search("staging port", project=project, session="s2")) for project in ("shop", "blog")]

    assert seen() == [False, False]
    for step, expected in (
        (store.promote, [True, False]),
        (store.promote, [True, True]),
        (store.demote, [True, False]),
        (store.demote, [False, False]),
    ):
        step(uid)
        assert seen() == expected


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("The venv is in /home/ana/venvs/shop.", "local path"),
        ("虚拟环境在/Users/ana/venvs里", "local path"),
        (r"The venv is in C:\Users\ana\venvs.", "local path"),
        (r"Builds land on \\nas\builds.", "local path"),
        ("See 3f2b8c1e-0a4d-4b6f-9c3e-1d2e3f4a5b6c for the fix.", "session"),
        ("i prefer tabs", "already says the same"),
    ],
)
def test_promotion_is_guarded(keyword_store, text, fault):
    memory = keyword_store.remember(text, project="shop")
    keyword_store.remember("I prefer tabs.")
    with pytest.raises(harkback.RefusedError, match=fault):
        keyword_store.promote(memory.id)
    with pytest.raises(harkback.RefusedError, match=fault):
        keyword_store.promote(memory.id, author="agent", force=True)
    assert keyword_store.promote(memory.id, force=True).scope == "user"


def test_urls_and_system_paths_can_be_promoted(keyword_store):
    memory = keyword_store.remember(
        "See https://example.com/home/docs and /etc/hosts on session-based auth.", project="p"
    )
    proposal = keyword_store.promote(memory.id, author="agent")
    assert keyword_store.approve(proposal.id)[0].scope == "user"


def test_one_wrong_stops_a_memory_and_its_turns_until_it_is_brought_back(keyword_store):
    store = keyword_store
    store.capture("s", [{"role": role, "text": FACT} for role in ("user", "assistant")], project="shop")
    memory = store.feedback(store.remember(FACT, project="shop").id, "helpful")
    for _ in range(2):
        assert store.feedback(memory.id, "wrong").confidence == pytest.approx(memory.confidence / 2, abs=1e-6)
        assert not injected(store)
    assert store.unforget(memory.id).confidence == pytest.approx(memory.confidence, abs=1e-5)
    assert "5433" in injected(store)


@pytest.mark.parametrize("correction", ["The staging database now runs on port 6000.", FACT.replace("5433", "6000")])
def test_a_record_dated_in_the_future_does_not_outrank_its_correction(store, monkeypatch, correction):
    with monkeypatch.context() as patched:
        patched.setattr(clock, "now", lambda: datetime(2025, 1, 1, tzinfo=UTC))
        store.remember(FACT, project="shop", at="2099-01-01")
    store.remember(correction, project="shop")
    assert "6000" in store.search(QUESTION, project="shop")[0].text
    assert all("6000" in conflict.newer.text for conflict in store.conflicts())
