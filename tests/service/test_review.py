"""One user's session with every governing command, through the CLI, the service's HTTP and `/memory`."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import harkback
from harkback.service.cli.app import app
from harkback.service.cli.context import Context


def invoke(*arguments, stdin=None):
    context = Context(None)
    try:
        result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, obj=context, catch_exceptions=False)
    finally:
        context.close()
    result.opened_store = context._store is not None
    return result


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with harkback.open() as opened:
        opened.config_set("encoder", "none")
        yield opened


@pytest.fixture
def service(store):
    process = subprocess.Popen([sys.executable, "-m", "harkback", "serve"], stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while not (link := Context(None).service()):
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.1)
        link.close()
        yield
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(params=["cli", "http", "slash"])
def user(request, store):
    """Runs a line as the user, and returns what it printed."""
    if request.param == "http":
        request.getfixturevalue("service")

    def run(line):
        words = shlex.split(line)
        if request.param == "slash":
            result = invoke("slash", stdin=line)
        else:
            needs_yes = "--yes" in invoke(*words[: 1 + (words[0] == "config")], "--help").output
            result = invoke(*words, *["--yes"] * (needs_yes and "--yes" not in words))
        assert result.exit_code == 0, result.output
        assert request.param != "http" or not result.opened_store
        return json.loads(result.output) if "--json" in words else result.output

    return run


def test_every_verb_works(user, store, tmp_path):
    def agents(text):
        return store.remember(text, project=tmp_path, author="agent").id

    old = user("remember 'The staging port is 8080.' --json")["id"]
    wanted, unwanted = agents("Always squash commits."), agents("The staging port is now 1.")
    assert f"replaces {old}" in user("pending")
    assert "Approved" in user(f"approve {wanted}") and unwanted in user("reject --all")
    new = user(f"correct {old} 'The staging port is 9090.' --reason moved --json")["id"]
    assert [line.split()[0] for line in user(f"versions {new}").splitlines()] == [old, new]
    assert "Confidence 0.45" in user(f"feedback {new} wrong")
    user(f"unforget {new}")
    assert user(f"edit {new} --tag ops --language go --importance 0.7 --json")["compatibility"] == {"language": "go"}
    assert user(f"edit {new} --tag '' --language '' --json")["tags"] == []
    assert user(f"pin {new} --json")["pinned"] and not user(f"unpin {new} --json")["pinned"]
    assert "user scope" in user(f"promote {new}") and "project scope" in user(f"demote {new}")

    assert "may contradict" in user("remember 'Never squash commits.'")
    assert wanted in user("conflicts")
    user(f"resolve {wanted}")
    assert user("conflicts --json") == []
    store.remember_many([{"text": "Dinner is at six.", "ref": ref} for ref in "cd"])
    assert "suggestions" in user("upkeep")
    assert "Dismissed 1" in user(f"dismiss {user('suggestions').split()[0]}")
    store.remember_many([{"text": "Lunch is at noon.", "ref": ref} for ref in "ab"])
    user("upkeep")
    assert "(archived)" in user("accept --all")

    user(f"forget {new} --reason obsolete")
    assert "status: active → forgotten\n  reason: obsolete" in user(f"history {new}")
    assert "Rolled back 1 record" in user(f"rollback {user('runs').split()[1]}")
    user("backup copy.db")
    assert "copy.db" in user("backups")
    assert "Would purge 3 memories" in user(f"purge {new} --dry-run")
    assert "copy.db" in user(f"purge {new} --yes")
    assert "3 that had been purged" in user("restore copy.db --yes")
    assert store.search("staging port", all_projects=True) == []

    assert user("config set approval_mode manual") == 'approval_mode = "manual"  (file)\n'
    assert store.get(agents("The cache is in Redis.")).status == "pending"
    assert user("config get approval_mode") == "manual\n" and "[trust]" in user("config --all")
    assert "(default)" in user("config reset approval_mode")


def test_import_and_export_work_over_http(service, tmp_path):
    (path := tmp_path / "rows.csv").write_text("text\nLunch is at noon.\n")
    context = Context(None)
    assert context.call("import", path=str(path), project="shop")["memories"] == 1
    assert "- Lunch is at noon." in context.call("export", format="markdown")["text"]
    assert context._store is None


def test_without_a_terminal_the_agent_is_writing(store, tmp_path):
    own = store.remember("Jobs run at night.", project=tmp_path)
    assert json.loads(invoke("remember", "The cache is in Redis.", "--json").output)["author"] == "agent"
    for line in (["remember", "Always squash."], ["forget", own.id], ["correct", own.id, "Noon."], ["promote", own.id]):
        assert "waits for approval" in invoke(*line).output
    assert store.get(own.id) == own


@pytest.mark.parametrize(
    "line",
    [
        *("approve --all", "reject --all", "purge {id}", "config set enabled false", "config reset encoder"),
        *("rollback 1", "restore {backup}", "pin {id}", "unpin {id}", "edit {id} --confidence 0", "unforget {id}"),
        *("resolve {id}", "demote {id}", "accept --all", "dismiss --all", "upkeep --mode tidy"),
    ],
)
def test_without_a_terminal_the_users_decisions_need_yes(store, line):
    backup = store.backup().path
    memory = store.remember("Always squash commits.", author="agent")
    before = (store.history(), store.config())
    result = invoke(*(word.format(id=memory.id, backup=backup) for word in line.split()), stdin="y\n")
    assert result.exit_code == 1 and "--yes" in result.output
    assert (store.history(), store.config()) == before


def test_a_purge_typed_in_a_chat_shows_what_would_go_and_waits_for_yes(store):
    memory = store.remember("Jobs run at night.")
    result = invoke("slash", stdin=f"purge {memory.id}")
    assert result.exit_code == 1 and memory.text in result.output and "--yes" in result.output
    assert store.records() == [memory]


def test_a_dry_run_does_not_make_the_store(tmp_path):
    (path := tmp_path / "rows.csv").write_text("text\nLunch is at noon.\n")
    assert "Would import 1 memory" in invoke("import", path, "--dry-run").output
    assert not Path(Context(None).home).exists()


def test_a_settings_file_that_keeps_the_store_shut_can_be_mended(store):
    (store.home / "config.toml").write_text('encoder = "none"\nrecal_enabled = false\nrecall_max_items = "many"\n')
    assert invoke("status").exit_code == 1
    assert "not usable" in invoke("config").output
    assert "not a setting" in invoke("config", "reset", "recal_enabled", "--yes").output
    assert invoke("config", "set", "recall_max_items", "5", "--yes").exit_code == 0
    assert invoke("status").exit_code == 0


def test_benchmarks_that_write_leave_their_store_alone(store):
    store.remember_many({"text": f"Note {word} on the cache of {word}s"} for word in ("alpha", "beta", "gamma"))
    before = store.history()
    assert "remember as the agent" in invoke("bench", "writes", "--store", store.home, "--rounds", 5).output
    assert "purge one record" in invoke("bench", "verbs", "--store", store.home, "--rounds", 2).output
    assert store.history() == before
