"""`harkback status` lets the user see what memory did."""

from datetime import timedelta

from click.testing import CliRunner

from harkback.core import clock
from harkback.service.cli.context import Context
from harkback.service.cli.health import status

VPN = "Staging deploys only work from inside the VPN."
ASKED = "Why do staging deploys only work from inside the VPN?"


def shown():
    result = CliRunner().invoke(status, obj=(context := Context(None)), catch_exceptions=False)
    context.close()
    return result.output


def test_status_shows_what_the_last_session_here_was_given_and_why(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "nothing was asked" in shown()
    here = {"session": "s", "project": tmp_path}
    store.remember("Answer in British English.", kind="preference")
    store.profile(**here)
    vpn = store.remember(VPN, project=tmp_path)
    store.recall(ASKED, **here)
    store.recall("Write a haiku about autumn.", **here)
    store.recall("Write a haiku about winter.", session="later", project="blog")
    text = shown()
    assert "1 profile, recall for 1 of 3 prompts" in text
    assert sorted(parts := ["At its start", "British", f'For "{ASKED}"', VPN], key=text.index) == parts

    store.forget(vpn.id)
    assert VPN not in (text := shown()) and "(forgotten)" in text
    later = clock.now() + timedelta(days=8)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert not any(store.helped().week.values())
