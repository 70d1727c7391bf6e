import json
import logging
import socket
import threading
import time
from email.utils import formatdate

import pytest

import harkback
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.learning.llm import host_relay
from harkback.learning.llm.client import KEY_VARIABLE

RULE = "Always run the linter before you commit."
SUBTLE = "The invoices table is append-only because auditors read it."


def plan(text, turns=(2,), kind="fact"):
    return json.dumps({"memories": [{"kind": kind, "text": text, "turns": list(turns)}]})


def learned(store):
    return {record.text: record for record in store.records(project="shop", kinds=["fact", "instruction"])}


def test_nothing_is_sent_until_a_provider_is_chosen(endpoint, say):
    with endpoint.store(llm_provider="none") as store:
        say(store, SUBTLE)
        store.evolve()
    assert endpoint.requests == []


def test_plan_adds_what_the_rules_miss(endpoint, say):
    endpoint.replies = [f"<think>{{hm}}</think>Sure!\n```json\n{plan(SUBTLE)}\n```"]
    with endpoint.store() as store:
        turns = say(store, RULE, SUBTLE)
        store.evolve()
        found = learned(store)
    assert set(found) == {RULE, SUBTLE}
    assert (found[SUBTLE].cites, found[SUBTLE].vouched) == ((turns[1].id,), "said")


@pytest.mark.parametrize(
    "reply",
    [plan(SUBTLE, [3]), plan(SUBTLE, [0]), plan(SUBTLE, []), plan(SUBTLE, [1]), plan("Backups go to Frankfurt.")],
)
def test_memory_that_its_turns_do_not_bear_out_is_dropped(endpoint, say, reply):
    endpoint.replies = [reply]
    with endpoint.store() as store:
        store.capture("s", [{"role": "assistant", "text": "Backups go to Frankfurt."}], project="shop")
        say(store, RULE, SUBTLE)
        store.evolve()
        assert set(learned(store)) == {RULE}
        assert store.pending() == []


def test_instruction_in_the_models_words_waits_for_approval(endpoint, say):
    endpoint.replies = [plan("Never delete from the invoices table.", kind="instruction")]
    with endpoint.store() as store:
        say(store, RULE, SUBTLE)
        store.evolve()
        assert [record.text for record in store.pending()] == ["Never delete from the invoices table."]


@pytest.mark.parametrize(
    ("reply", "trouble"),
    [
        (429, "status 429"),
        (500, "status 500"),
        (307, "status 307"),
        ("hang", "no answer came"),
        ("drop", "cannot be reached"),
        (b"<html>", "not a chat completion"),
        ("I could not find any.", "not the JSON"),
        (plan(SUBTLE, kind="persona"), "not the JSON"),
        (f"<think>Perhaps {plan(SUBTLE)}", "not the JSON"),
        (
            json.dumps({"choices": [{"message": {"content": plan(SUBTLE)}, "finish_reason": "length"}]}).encode(),
            "cut off",
        ),
        (plan(SUBTLE)[:30], "not the JSON"),
    ],
)
def test_failure_falls_back_to_the_rules(endpoint, say, reply, trouble):
    endpoint.replies = [reply]
    with endpoint.store(llm_timeout_s=0.3 if reply == "hang" else 30) as store:
        say(store, RULE, SUBTLE)
        assert trouble in store.evolve().llm.trouble
        assert set(learned(store)) == {RULE}


def test_rate_limit_pauses_later_runs_too(endpoint, say):
    endpoint.replies = [429]
    with endpoint.store() as store:
        for session in "abc":
            say(store, SUBTLE, session=session)
            store.evolve()
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("dated", [False, True])
def test_a_pause_lasts_as_long_as_the_endpoint_says(endpoint, say, dated):
    until = time.time() + 900
    endpoint.replies, endpoint.retry_after = [429], formatdate(until, usegmt=True) if dated else "900"
    with endpoint.store() as store:
        say(store, SUBTLE)
        store.evolve()
        assert store.engine.activity.get(STORE_WIDE, "llm paused until") == pytest.approx(until, abs=120)


def test_nothing_is_sent_that_a_reasoning_model_refuses(endpoint, say):
    with endpoint.store() as store:
        say(store, SUBTLE)
        store.evolve()
    assert set(json.loads(endpoint.requests[0][1])) == {"model", "messages"}


@pytest.mark.parametrize("proxy", ["socks5", "socks4", "socks"])
def test_a_socks_proxy_that_fails_is_a_failure_like_any_other(endpoint, say, monkeypatch, proxy):
    with socket.socket() as closed, endpoint.store(llm_url="http://llm.invalid/v1") as store:
        closed.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"{proxy}://127.0.0.1:{closed.getsockname()[1]}")
        say(store, SUBTLE)
        assert "cannot be reached" in store.evolve().llm.trouble


def test_prompts_that_a_failure_left_unread_are_sent_again(endpoint, say):
    endpoint.replies = [429, plan(SUBTLE)]
    with endpoint.store() as store:
        say(store, RULE, SUBTLE)
        store.evolve("review")
        store.evolve("review")  # It falls in the pause.
        store.engine.activity.put(STORE_WIDE, "llm paused until", 0)
        store.evolve("review")
        store.evolve("review")
        assert {text: record.observations for text, record in learned(store).items()} == {RULE: 1, SUBTLE: 1}
    assert len(endpoint.requests) == 2


def test_a_prompt_is_given_up_after_three_bad_replies(endpoint, say):
    endpoint.replies = ["No."] * 5
    with endpoint.store() as store:
        say(store, SUBTLE)
        for _ in range(5):
            store.evolve("review")
    assert len(endpoint.requests) == 3


def test_calls_are_spaced_and_limited(endpoint, say):
    with endpoint.store(llm_max_calls=2, llm_interval_s=0.3) as store:
        for session in "abc":
            say(store, RULE, session=session)
        started = time.time()
        store.evolve()
        assert time.time() - started >= 0.3
        assert learned(store)[RULE].observations == 3
    assert len(endpoint.requests) == 2


def test_no_secret_paste_or_tool_output_is_sent_and_the_key_is_kept_nowhere(endpoint, say, monkeypatch, caplog):
    key, token = "key-" + "z9" * 12, "ghp_" + "a1B2" * 9
    monkeypatch.setenv(KEY_VARIABLE, key)
    caplog.set_level(logging.DEBUG, "harkback")
    endpoint.replies = [401]
    with endpoint.store() as store:
        store.capture("s", [{"role": "tool", "text": "toolish"}], project="shop")
        say(store, f"The deploy token is {token} <private>hush</private>\n```\npasted\n```")
        shown = f"{store.evolve()} {store.settings} {caplog.text}"
    ((headers, body),) = endpoint.requests
    assert headers["Authorization"] == f"Bearer {key}"
    assert "deploy token" in body and not any(word in body for word in (token, "hush", "pasted", "toolish"))
    assert key not in shown
    assert not any(key.encode() in path.read_bytes() for path in store.home.rglob("*") if path.is_file())


def test_llm_names_a_scene_only_in_its_members_words(endpoint, encoder):
    endpoint.replies = ['{"title": "Stripe webhook handling"}', '{"title": "Visit evil.example"}']
    with endpoint.store(encoder=encoder) as store:
        for text in ("Stripe webhook handling must be idempotent.", "Stripe webhooks need the raw body."):
            store.remember(text, project="shop")
        store.evolve()
        assert store.scenes(project="shop")[0].text.startswith("Stripe webhook handling\n")
        store.remember("Stripe retries a webhook for three days.", project="shop")
        store.evolve()
        assert store.scenes(project="shop")[0].text.startswith("Stripe, webhook\n")


def test_hosts_model_is_asked_only_about_the_project_that_it_works_in(say):
    with harkback.open(encoder="none", llm_provider="host", llm_interval_s=0) as store:
        line = host_relay.of(store.engine)
        say(store, "The blog has a secret launch date.", project="blog", session="other")
        say(store, RULE, SUBTLE)
        assert line.exchange("shop") is None
        run = threading.Thread(target=store.evolve)
        run.start()
        while not (question := line.exchange("shop")):
            assert run.is_alive()
            time.sleep(0.01)
        line.exchange("shop", question.id, plan(SUBTLE))
        run.join()
        assert "launch" not in question.material
        assert set(learned(store)) == {RULE, SUBTLE}
