import json
import os
import signal

import pytest
from click.testing import CliRunner
from service_fixtures import Service, eventually
from sync_fixtures import say, sync, texts

from harkback import InputError, SyncError
from harkback.memory.sync import connection
from harkback.service.cli.app import app

KILN = "The kiln is fired with seasoned oak."


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("postgresql://127.0.0.1/team", "prefer"),
        ("postgresql:///team?sslmode=disable", "disable"),
        ("postgresql://db.example/team", "require"),
        ("postgresql://localhost,db.example/team", "require"),
        ("host=localhost hostaddr=192.0.2.1", "require"),
        ("postgresql://db.example/team?sslmode=verify-full", "verify-full"),
        ("service=far", "require"),
    ],
)
def test_a_server_elsewhere_needs_tls(url, mode, scratch_home):
    """Nothing is connected to."""
    (scratch_home / ".pg_service.conf").write_text("[far]\nhost=db.example\n")
    assert connection.options(url)["sslmode"] == mode
    with pytest.raises(InputError, match="needs TLS"):
        connection.options("service=far sslmode=disable")


def test_a_password_comes_from_postgresqls_own_means_and_reaches_no_file(team, monkeypatch):
    team.machine("alice")
    rules = team.server.data / "pg_hba.conf"
    rules.write_text("host all carol 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
    team.sql("CREATE ROLE carol LOGIN PASSWORD 'otter-sesame'; SELECT pg_reload_conf(), pg_sleep(0.1)")
    carol = team.machine("carol", joined=False)
    for url in (team.url("carol:otter-sesame"), team.url("carol") + "?password=otter-sesame", "otter-sesame"):
        with pytest.raises(InputError) as refused:
            carol.sync_join(url)
        assert "sesame" not in str(refused.value)
    with pytest.raises(SyncError, match="password"):
        carol.sync_join(team.url("carol"))
    monkeypatch.setenv("PGPASSWORD", "otter-sesame")
    assert carol.sync_join(team.url("carol")).role == "carol"
    carol.close()
    assert not any(b"sesame" in path.read_bytes() for path in carol.home.rglob("*") if path.is_file())


def test_a_server_that_is_down_or_frozen_loses_nothing_and_is_reported(team, monkeypatch):
    alice, bob = team.machine("alice"), team.machine("bob", shared=False)
    alice.sync()
    backend = alice.exchanger._server.value("SELECT pg_backend_pid()")
    os.kill(backend, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patched:
            patched.setattr(connection, "PATIENCE_S", 0.3)
            with pytest.raises(SyncError, match="stopped answering"):
                alice.exchanger._server.heads([])
    finally:
        os.kill(backend, signal.SIGCONT)
    team.server.stop()
    try:
        say(alice, KILN)
        with pytest.raises(SyncError, match="cannot be reached"):
            alice.sync()
        assert "1 to send. It is failing. The server cannot be reached" in alice.status().sync
        assert [check.name for check in alice.doctor() if not check.ok] == ["sync"]
    finally:
        team.server.start()
    bob.sync_add(bob.project)
    sync(alice, bob)
    assert texts(bob) == [KILN] and all(check.ok for check in alice.doctor())


def test_commands_need_yes_without_a_terminal_and_show_what_leaves(team, monkeypatch):
    alice = team.machine("alice", joined=False)
    say(alice, KILN)
    monkeypatch.chdir(alice.project)
    monkeypatch.setenv("HARKBACK_ENCODER", "none")

    def run(*arguments):
        return CliRunner().invoke(app, ["--home", str(alice.home), "sync", *arguments], catch_exceptions=False)

    steps = [
        ("join", team.url("alice")),
        ("add",),
        *((verb, "bob") for verb in ("grant", "revoke", "trust", "untrust")),
    ]
    for step in steps:
        refused = run(*step)
        assert refused.exit_code == 1 and "--yes" in refused.output
        if step == ("add",):
            assert KILN in refused.output and team.sql("SELECT * FROM harkback.spaces") == []
        assert run(*step, "--yes").exit_code == 0
    assert "Shares git.example/acme/shop, with 0 changes to send." in run("status").output
    assert json.loads(run("--json").output)["sent"] == 0
    for verb in ("remove", "leave"):
        assert (run(verb).exit_code, run(verb, "--yes").exit_code) == (1, 0)
    assert "No server is joined" in run("status").output and texts(alice) == [KILN]


def test_the_service_syncs_by_itself(team, monkeypatch):
    monkeypatch.setenv("HARKBACK_ENCODER", "none")
    alice, bob = team.machine("alice"), team.machine("bob")
    say(alice, KILN), say(bob, "Otters sleep afloat."), alice.sync()
    service = Service(bob.home)
    try:
        service.start()
        eventually(lambda: alice.sync() and len(texts(alice)) == len(texts(bob)) == 2)
    finally:
        service.stop()
    assert "Traceback" not in service.log()
