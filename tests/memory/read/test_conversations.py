"""What was said in earlier sessions reaches a new one. The cases are model-written, and nothing is fitted on them."""

import json
from pathlib import Path

import pytest

from harkback.memory.formats.logs.tool_calls import tool_turn

CASES = json.loads((Path(__file__).parents[2] / "fixtures" / "conversations.json").read_bytes())
PROJECT = "/src/shop"


def holds(store, case):
    project, session = f"{PROJECT}-{case['name']}", 0
    for step in case["setup"]:
        if step.get("new_session"):
            session += 1
        else:
            is_call = step["role"] == "tool"
            turn = tool_turn(step["tool"], step["args"], step["result"], failed=step["failed"]) if is_call else step
            store.capture(f"{case['name']} {session}", [turn], project=project)
    store.evolve("review")
    place = {"session": f"{case['name']} new", "project": project}
    given = store.profile(**place).text + store.recall(case["prompt"], **place).text
    if call := case.get("then_tool"):
        given += store.before_call(tool=call["tool"], args=call["args"], **place).text
    wanted, unwanted = ([key.casefold() in given.casefold() for key in keys] for keys in case["expect"].values())
    return (any(wanted) or not wanted) and not any(unwanted)


@pytest.mark.filterwarnings("error")
def test_twenty_of_the_conversations_reach_the_next_session(store):
    failed = [case["name"] for case in CASES if not holds(store, case)]
    assert len(CASES) - len(failed) >= 20, failed


def test_an_unrelated_exchange_does_not_come_along_with_a_sure_memory(store):
    lesson = (
        "Stripe delivers a webhook more than once. Check processed_events, or customers get two confirmation emails."
    )
    store.remember(lesson, kind="lesson", project=PROJECT)
    request = "The order summary on the checkout page shows the wrong total for customers with a coupon."
    reply = "The coupon was applied after tax. I moved it before tax in totals.ts, and the summary is right now."
    store.capture("old", [{"role": "user", "text": request}, {"role": "assistant", "text": reply}], project=PROJECT)
    store.evolve("review")
    store.wait_indexed()
    block = store.recall("why do customers get two confirmation emails?", project=PROJECT, session="new")
    assert [hit.text for hit in block.hits] == [lesson]


def test_a_young_project_is_given_an_exchange_only_where_it_helps(store):
    exchanges = {
        "The order summary shows the wrong total for customers with a coupon.": "The coupon was applied after tax. I "
        "moved it before tax in totals.ts, and the summary is right now.",
        "the login test is flaky on CI, find out why": "It waited on a fixed 200 ms timer while the session cookie was "
        "being set. I made it wait for the redirect.",
    }
    for number, (request, reply) in enumerate(exchanges.items()):
        turns = [{"role": "user", "text": request}, {"role": "assistant", "text": reply}]
        store.capture(f"old {number}", turns, project=PROJECT)
    store.evolve("review")
    store.wait_indexed()
    assert "200 ms timer" in store.recall("the signup test fails sometimes in CI", project=PROJECT).text
    for prompt in ("add a dark mode toggle to the settings page", "update the readme with install steps"):
        assert not store.recall(prompt, project=PROJECT)


def test_a_learned_rule_that_a_newer_one_may_contradict_is_not_recalled(store):
    said = {"2026-01-05": "Always squash the commits of a pull request.", "2026-03-02": "Never rewrite a pull request."}
    for day, text in said.items():
        store.capture(day, [{"role": "user", "text": text, "at": day}], project=PROJECT)
    older, newer = map(store.get, store.evolve("review").memories.added)

    def recalled():
        block = store.recall("should I squash the commits of this pull request?", project=PROJECT, dry_run=True)
        return {hit.id for hit in block.hits}

    assert older.conflicts or older.id in recalled()
    store.mark_conflict(older.id, newer.id)
    assert older.id not in recalled()


def test_a_template_with_another_ticket_is_other_work(store):
    template = (
        "Implement issue #{}. It has a bounded scope, so make a simple plan, let the coding agents write it, verify "
        "the result with the full suite, and open a pull request that closes the issue when it is merged."
    )
    reply = (
        "Implemented the issue: the tile painter now has an undo stack. The suite passes, and the pull request is open."
    )
    turns = [{"role": "user", "text": template.format(42)}, {"role": "assistant", "text": reply}]
    store.capture("old", turns, project=PROJECT)
    store.evolve("review")
    store.wait_indexed()
    assert "undo stack" in store.recall(f"Again, please. {template.format(42)}", project=PROJECT).text
    assert "undo stack" not in store.recall(f"Again, please. {template.format(52)}", project=PROJECT).text
