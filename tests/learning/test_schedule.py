from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

import harkback
from harkback.learning.schedule import Schedule

RULE = "Always run the linter before you commit."


@pytest.fixture
def time():
    return SimpleNamespace(now=datetime(2026, 5, 4, 12, tzinfo=UTC))


@pytest.fixture
def schedule(keyword_store, time):
    return Schedule(keyword_store.engine, now=lambda: time.now)


def depths(store):
    return [event.details["depth"] for event in reversed(store.engine.activity.events(["evolve"]))]


def test_review_comes_after_enough_substantive_prompts(keyword_store, schedule, say):
    schedule.captured("s", say(keyword_store, RULE, "ok", "thanks", "Add a cart.", "Add a menu.", "Add a footer."))
    assert depths(keyword_store) == []
    schedule.captured("s", say(keyword_store, "Add a header."))
    assert depths(keyword_store) == ["review"]


def test_compaction_and_the_end_of_a_session_start_a_review(keyword_store, schedule, say):
    say(keyword_store, RULE)
    schedule.before_compaction()
    assert keyword_store.persona(project="shop")
    note = keyword_store.remember("Looking at cart.py.", project="shop", session="s", author="agent")
    schedule.session_ended("s")
    assert keyword_store.get(note.id).status == "archived"


def test_full_run_is_due_once_a_night_and_waits_for_a_pause(keyword_store, schedule, time):
    schedule.idle(1)
    assert depths(keyword_store) == []
    for hours, runs in ((0, 1), (14, 1), (1, 2), (1, 2), (24 * 9, 3), (0, 3)):
        time.now += timedelta(hours=hours)
        schedule.idle(20)
        assert depths(keyword_store) == ["full"] * runs


def test_what_was_captured_while_the_service_was_down_is_read_at_start(keyword_store, schedule, time, say):
    schedule.idle(20)
    say(keyword_store, RULE)
    Schedule(keyword_store.engine, now=lambda: time.now).idle(20)
    assert depths(keyword_store) == ["full", "review"]


def test_long_pause_brings_upkeep(keyword_store, schedule, time):
    schedule.idle(20)
    keyword_store.remember("Tabs, please.", kind="preference")
    time.now += timedelta(hours=2)
    for seconds, expected in ((20, ["full"]), (400, ["full", "upkeep"])):
        for _ in range(4):
            schedule.idle(seconds)
        assert depths(keyword_store) == expected


def test_stopped_run_leaves_its_turns_for_the_next(keyword_store, say):
    say(keyword_store, RULE)
    Schedule(keyword_store.engine, stopping=lambda: True).before_compaction()
    assert len(keyword_store.evolve().memories.added) == 1


def test_schedule_can_be_switched_off(say):
    with harkback.open(encoder="none", schedule_enabled=False) as store:
        say(store, RULE)
        Schedule(store.engine).session_ended("s")
        Schedule(store.engine).idle(1000)
        assert depths(store) == []
