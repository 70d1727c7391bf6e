"""Forks, rewinds and branches, from a host's log to the store."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

import harkback
from harkback.indexing.storage import project_ids

RULE = "Always deploy through the old bastion."
START = datetime(2026, 3, 1, tzinfo=UTC)


def claude(session, *texts, parents=None, **common):
    return [
        {"type": ("user", "assistant")[n % 2], "message": {"content": text}, "sessionId": session, "cwd": "/src/shop"}
        | {"uuid": f"u{n}", "parentUuid": (parents or {}).get(n, f"u{n - 1}" if n else None)}
        | {"timestamp": (START + timedelta(seconds=n)).isoformat(), **common}
        for n, text in enumerate(texts)
    ]


def codex(session, day, *events, **header):
    """A text is a prompt, a number a pause in seconds, and anything else an event."""
    at = START + timedelta(day)
    rows = [
        {"timestamp": at.isoformat(), "type": "session_meta", "payload": {"id": session, "cwd": "/src/shop"} | header}
    ]
    for event in events:
        at += timedelta(seconds=event if isinstance(event, int) else 0.001)
        if not isinstance(event, int):
            payload = {"type": "user_message", "message": event} if isinstance(event, str) else event
            rows.append({"timestamp": at.isoformat(), "type": "event_msg", "payload": payload})
    return rows


@pytest.fixture
def store(keyword_store):
    return keyword_store


@pytest.fixture
def load(store, write):
    return lambda rows: store.import_path(write("log.jsonl", rows))


def turns(store, status="active"):
    found = store.records(all_projects=True, kinds=["turn"], statuses=[status])
    return sorted(found, key=lambda turn: (turn.session, turn.position))


def switch(store, on):
    store.config_set("capture_enabled", on)


def said(store, session):
    return [turn.text for turn in turns(store) if turn.session == session]


FORKS = {
    "claude-code": (claude("a", RULE, "Noted."), claude("b", RULE, "Noted.", "Rename it")),
    "codex": (codex("a", 0, RULE), codex("b", 1, RULE, "Rename it", forked_from_id="a")),
}


@pytest.mark.parametrize("fate", ["kept", "forgotten", "purged", "session purged", "capture off"])
@pytest.mark.parametrize("host", FORKS)
def test_a_fork_adds_only_what_was_said_in_it(store, load, host, fate):
    parent, fork = FORKS[host]
    switch(store, fate != "capture off")
    load(parent)
    switch(store, True)
    if fate in ("forgotten", "purged"):
        (store.forget if fate == "forgotten" else store.purge)(turns(store)[0].id)
    elif fate == "session purged":
        store.purge(session="a")
    load(fork)
    load(fork)
    assert said(store, "b") == ["Rename it"]


@pytest.mark.parametrize("host", FORKS)
def test_a_fork_whose_parent_was_never_seen_keeps_its_history(store, load, host):
    load(FORKS[host][1])
    assert said(store, "b")[0] == RULE


@pytest.mark.parametrize("host", FORKS)
def test_a_log_can_be_imported_once_capture_is_on_again(store, load, host):
    for enabled in (False, True):
        switch(store, enabled)
        load(FORKS[host][0])
    assert said(store, "a")[0] == RULE


def test_a_codex_fork_of_a_fork_drops_both_histories_and_keeps_a_new_yes(store, load):
    load(codex("a", 0, RULE, 9, "yes"))
    load(codex("b", 1, RULE, "yes", 9, "Rename it", forked_from_id="a"))
    load(codex("c", 2, RULE, "yes", "Rename it", 9, "yes", forked_from_id="b"))
    assert (said(store, "b"), said(store, "c")) == (["Rename it"], ["yes"])


def test_what_was_rewound_is_archived_with_what_was_learned_from_it(store, load):
    talk = ["Open the schema", "Here.", RULE, "Understood."]
    load(claude("a", *talk))
    store.evolve()
    assert "bastion" in store.profile(project="/src/shop").text
    log = claude("a", *talk, "Show the times", "In UTC.", parents={4: "u1"})
    load(log)
    assert said(store, "a") == ["Open the schema", "Here.", "Show the times", "In UTC."]
    assert "bastion" not in store.profile(project="/src/shop").text

    store.unforget(turns(store, "archived")[0].id)
    load(log)
    assert RULE in said(store, "a")


def test_a_first_prompt_can_be_rewound_but_a_log_without_links_has_no_rewinds(store, load):
    load(claude("a", RULE, "Noted.", "Hello", parents={2: None}))
    load(claude("b", "One", "Two", "Three", parentUuid=None))
    assert (said(store, "a"), said(store, "b")) == (["Hello"], ["One", "Two", "Three"])


def test_codex_rolls_back_by_a_count_of_prompts(store, load):
    back = {"type": "thread_rolled_back", "num_turns": 1}
    load(codex("a", 0, "One", "Two", "Three", back, "Four", back | {"num_turns": 2}, "Five"))
    assert said(store, "a") == ["One", "Five"]


def test_a_logs_branch_is_kept_and_exported(store, load, write, tmp_path):
    load(claude("a", "Hi", gitBranch="feat/refunds"))
    load(codex("b", 0, "Hi", git={"branch": "main"}))
    load(claude("c", "Hello", gitBranch="HEAD"))
    lines = []
    store.export(lines.append)
    with harkback.open(tmp_path / "other", encoder="none") as other:
        other.import_path(write("all.jsonl", "".join(lines)))
        for each in (store, other):
            assert [project_ids.branch(each.engine.db, name) for name in "abc"] == ["feat/refunds", "main", None]


def test_a_live_capture_reads_its_own_worktrees_branch_and_an_import_does_not(store, load, tmp_path):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", tmp_path]
    for command in ("init -b main app", "-C app commit --allow-empty -m a", "-C app worktree add -b fix/tax ../tax"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    hello = [{"role": "user", "text": "Hi"}]
    store.capture("a", hello, project=tmp_path / "app")
    store.capture("b", hello, project=tmp_path / "tax" / "src")
    store.capture("c", hello, project=tmp_path / "app", branch="given")
    load(claude("d", "Hi", cwd=str(tmp_path / "app")))
    assert [project_ids.branch(store.engine.db, name) for name in "abcd"] == ["main", "fix/tax", "given", None]
