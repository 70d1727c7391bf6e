"""Secrets that an earlier version stored."""

from contextlib import contextmanager

import pytest

import harkback
from harkback.memory.safety.prefilter import Prefilter

SECRET = "Qz7wXk29vLp4RtY8mNb3Hs6d"


@contextmanager
def unredacted():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Prefilter, "matching", lambda *_: [])
        yield


def holders(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sorted(path.name for path in files if SECRET.lower().encode()[:16] in path.read_bytes().lower())


def verdict(store):
    return next(check for check in store.doctor() if check.name == "secrets")


def test_doctor_finds_stored_secrets_and_redact_takes_them_out_of_every_file(
    keyword_store, cli, scratch_home, tmp_path
):
    store, line = keyword_store, f"JWT_SECRET_REFRESH={SECRET}"
    cli("connect", "claude-code")
    with unredacted():
        old = store.remember(f"Refresh with {line}", tags=[line])
        new = store.correct(old.id, "Refresh with the vault's key.", reason=f"It was {line}")
        with store.batch():
            undone = store.remember(f"Sign with {line} daily.")
        store.rollback(run=store.runs()[0].id)
        turns = [{"role": "user", "text": f"Use {line} and DB_PASSWORD=hunter22"}]
        store.capture("one", [*turns, {"role": "assistant", "text": "I tried hunter22.", "details": {"args": [line]}}])
        store.add_skill("refresh", "Use to refresh.", f"Export {line} first.")
        store.freeze_case("refresh", prompt=f"Is it {line}?", must=["vault"])
        store.recall(f"How do I refresh with {line}?", session="two")
        own, outside = store.backup(), store.backup(tmp_path / "outside.db")
    assert {"SKILL.md", "activity.db-wal"} <= set(holders(store.home, scratch_home)) and undone
    assert (
        not verdict(store).ok and "harkback redact" in verdict(store).message and SECRET not in verdict(store).message
    )

    plan = store.redact(dry_run=True)
    assert old.id in plan.ids and not verdict(store).ok
    report = store.redact()
    assert (report.ids, report.backups, report.elsewhere) == (plan.ids, [own.path], [outside.path])
    assert [name for name in holders(store.home, scratch_home) if name != "outside.db"] == []
    assert all(check.ok for check in store.doctor())
    assert store.get(new.id).text == "Refresh with the vault's key."
    assert store.search("tried", min_relevance=0)[0].text == "I tried [redacted]."
    assert "Export JWT_SECRET_REFRESH=[redacted] first." in next(scratch_home.rglob("SKILL.md")).read_text()

    store.restore(own.path)
    assert verdict(store).ok and store.get(old.id).text == "Refresh with JWT_SECRET_REFRESH=[redacted]"


def test_the_command_shows_what_it_would_change_and_needs_the_user(cli):
    with unredacted(), harkback.open(encoder="none") as store:
        store.remember(f"The deploy uses KEY={SECRET}")
    refused = cli("redact", check=False)
    assert refused.returncode and "KEY=[redacted]" in refused.stdout and SECRET not in refused.stdout
    assert "Redacted 1 record." in cli("redact", "--yes").stdout
    assert "No secrets" in cli("redact").stdout


def test_the_ids_in_a_logs_cursor_are_no_secrets_but_its_calls_may_hold_one(keyword_store):
    state = {"session": "ses_d28a45d47ffe1SYV14zI8JIpZ6", "latest": "prt_2d75bc1c00010o3AAiMs7Yq4C5", "calls": {}}
    keyword_store.serving.save_cursor("s", "opencode.db", {"state": state})
    assert all(check.ok for check in keyword_store.doctor())
    call = {"tool": "bash", "summary": "bash: echo gh" + "p_Zq7Lm2Xw9Rt4Vb6Nk1Hc8Jd3Fg5Ps0Ya2Ue7", "args": {}}
    keyword_store.serving.save_cursor("s", "opencode.db", {"state": state | {"calls": {"c": call}}})
    assert keyword_store.redact().others == 1
    cleaned = call | {"summary": "bash: echo [redacted]"}
    assert keyword_store.serving.cursor("s", "opencode.db") == {"state": state | {"calls": {"c": cleaned}}}
