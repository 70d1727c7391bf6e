import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import apsw
import numpy as np
import pytest

import harkback
from harkback.indexing.storage import vectors
from harkback.indexing.text_index import TextIndex
from harkback.memory.admin import purge

MARK = "zqxvelmorta"
FACT = f"The vault passphrase hint is {MARK}."


def holders(store, needle=MARK):
    """The store's files that hold it."""
    needle = needle.encode() if isinstance(needle, str) else needle
    files = (path for path in store.home.rglob("*") if path.is_file())
    return sorted(str(path.relative_to(store.home)) for path in files if needle in _read(path))


def _read(path):
    # Closing a database's file in this process would drop SQLite's locks on it.

    if ".db" not in path.name:
        return path.read_bytes()
    script = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    return subprocess.run([sys.executable, "-IS", "-c", script, path], capture_output=True, check=True).stdout


def spread(store):
    """Put the fact in every place where the store keeps text, and return the memory."""
    turns = [
        {"role": "user", "text": f"Keep this in mind. {FACT}"},
        {"role": "assistant", "text": f"Noted: the vault passphrase hint is {MARK}"},
        {"role": "user", "text": f"so is {MARK} the vault passphrase hint or not?"},
        {"role": "tool", "text": "Remembered.", "details": {"args": {"text": FACT}}},
    ]
    store.capture("private-session", turns, project="hidden-project")
    place = {"project": "hidden-project", "session": "private-session", "scope": "project", "author": "agent"}
    memory = store.remember(FACT, tags=[MARK], **place)
    store.remember(f"A scene about {MARK}.", kind="scene", ref="scene", cites=[memory.id], **place)
    store.remember("A scene about nothing.", kind="scene", ref="scene", **place)
    store.recall(f"What was the vault passphrase hint, {MARK}?", session="other", project="hidden-project")
    store.forget(memory.id, author="agent", reason=f"{MARK} is old")
    newer = store.correct(memory.id, f"The vault passphrase hint is {MARK} backwards.", reason=f"not just {MARK}")
    store.reindex()
    return newer


@pytest.mark.parametrize("what", ["id", "session", "project"])
def test_a_purge_leaves_no_trace_in_any_file(store, encoder, what):
    kept = store.remember("Invoices go out on Fridays.", project="shop")
    store.capture("other-session", [{"role": "user", "text": "Lunch is at noon."}], project="shop")
    memory = spread(store)
    (vector,) = vectors.read(store.engine.db, [store.engine.db.value("SELECT max(id) FROM passages")])[1]
    levels = np.rint(vector / (np.abs(vector).max() / np.float32(127))).astype(np.int8).tobytes()
    # A vector can straddle two pages, so both of its ends are looked for.
    needles = [vector.tobytes()[:64], vector.tobytes()[-64:], levels]
    assert any(holders(store, needle) for needle in needles[:2]) and holders(store, levels)
    assert all(any(part in name for name in holders(store)) for part in ("harkback.db", "activity.db"))
    # tantivy compresses its terms, so it is asked for them. Its count includes deleted documents.
    (folder,) = store.home.glob("index/*/text")
    segments = set(folder.glob("*.term"))
    assert TextIndex(folder).frequencies("words", [MARK]) != [0]
    target = {"id": memory.id, "session": "private-session", "project": "hidden-project"}
    with harkback.open(encoder=encoder, background=False) as service:
        assert service.search(MARK, all_projects=True)[0].text.count(MARK)
        preview = store.purge(dry_run=True, **{what: target[what]})
        assert holders(store)
        assert store.purge(**{what: target[what]}) == preview
        assert not any(MARK in hit.text for hit in service.search(FACT, all_projects=True))
        assert [holders(store, needle) for needle in (MARK, *needles)] == [[]] * 4
    assert TextIndex(folder).frequencies("words", [MARK]) == [0] and segments.isdisjoint(folder.iterdir())
    if what != "id":
        assert holders(store, target[what]) == []
    assert store.search("when do invoices go out", project="shop")[0].id == kept.id
    assert store.status().turns == 1 and all(check.ok for check in store.doctor())


def test_chinese_text_is_purged_in_both_of_its_spellings(keyword_store):
    store, text = keyword_store, "保险柜的提示词是饕餮魑魅"
    store.capture("s", [{"role": "tool", "text": "ok", "details": {"args": {"text": text}}}], project="shop")
    memory = store.remember(text, project="shop")
    store.recall("饕餮魑魅是什么", project="shop")
    store.purge(memory.id)
    assert holders(store, "饕餮") == holders(store, json.dumps("饕餮")[1:-1]) == []


def test_nothing_revives_what_was_purged(keyword_store, tmp_path):
    store = keyword_store
    memory = spread(store)
    runs = [run.id for run in store.runs(captures=True)]
    lines = []
    store.export(lines.append)
    (export := tmp_path / "export.jsonl").write_text("".join(lines), "utf-8")
    copy = store.backup(tmp_path / "copy.db")
    assert store.purge(memory.id).backups == [copy.path]
    for run in runs:
        with pytest.raises(harkback.NotFoundError):
            store.rollback(run)
    assert store.import_path(export).skipped == {"purged before": len(lines)}
    assert store.capture("private-session", [{"role": "user", "text": f"Keep this in mind. {FACT}"}]) == []
    with pytest.raises(harkback.RefusedError, match="purged"):
        store.remember(FACT.upper(), project="elsewhere", author="agent")
    assert store.restore(copy.path).purged == len(lines)
    assert holders(store) == []


def test_only_backups_that_hold_it_are_named(keyword_store, tmp_path):
    keyword_store.backup(tmp_path)
    memory = keyword_store.remember(FACT)
    later = keyword_store.backup(tmp_path)
    assert keyword_store.purge(memory.id).backups == [later.path]


def test_a_record_whose_creation_was_rolled_back_is_purged_from_the_history(keyword_store):
    memory = keyword_store.remember(FACT)
    keyword_store.rollback(keyword_store.runs()[0].id)
    keyword_store.purge(memory.id)
    assert holders(keyword_store) == []


def test_a_purge_spares_what_is_merely_near(keyword_store):
    store = keyword_store
    said = "The proxy listens on port 80. Invoices go out on Fridays."
    store.capture("s", [{"role": "user", "text": said}], project="shop")
    store.capture("t", [{"role": "user", "text": "The proxy listens on port 8080."}], project="shop")
    target, sibling = (store.remember(text, project="shop", author="agent") for text in said.split(". "))
    elsewhere = store.remember(target.text, project="blog")
    report = store.purge(target.id)
    assert (report.memories, report.turns, report.quoted_in) == (1, 1, [elsewhere.id])
    assert store.get(sibling.id).status == "active" and store.status().turns == 1


def test_purging_a_session_spares_the_users_memory_that_it_only_restated(keyword_store):
    store = keyword_store
    own = store.remember("Invoices go out on Fridays.", project="shop")
    store.capture("s", [{"role": "user", "text": own.text}], project="shop")
    store.capture("sub", [{"role": "assistant", "text": "A subagent's work."}], project="shop", parent="s")
    assert store.remember(own.text, project="shop", author="agent").cites
    report = store.purge(session="s")
    assert (report.memories, report.turns) == (0, 2)
    assert store.capture("s", [{"role": "user", "text": "Something new."}], project="shop") == []


def test_purging_an_agents_edit_spares_the_memory_that_it_was_aimed_at(keyword_store):
    store = keyword_store
    own = store.remember("Invoices go out on Fridays.", project="shop")
    for unwanted in (store.correct(own.id, FACT, author="agent"), store.forget(own.id, author="agent")):
        assert store.purge(unwanted.id).ids == [unwanted.id]
    edit = store.correct(own.id, "Invoices go out on Mondays.", author="agent", session="s")
    store.approve(edit.id)
    assert store.purge(session="s").ids == [edit.id]
    assert store.unforget(own.id).status == "active"


def test_purging_a_project_blocks_nothing_in_another(keyword_store):
    store = keyword_store
    for project in ("a", "b"):
        store.capture("s", [{"role": "user", "text": f"Hello from {project}."}], project=project)
    store.remember("Tests run with pytest.", project="a")
    store.purge(project="a")
    assert store.remember("Tests run with pytest.", project="b", author="agent").status == "active"
    assert store.capture("s", [{"role": "user", "text": "Still here."}], project="b")
    assert store.status().projects == ["b"]


def test_upkeep_completes_an_interrupted_purge(keyword_store, monkeypatch):
    memory = keyword_store.remember(FACT)
    with monkeypatch.context() as patched:
        patched.setattr(purge, "_scrub", lambda *_: None)
        keyword_store.purge(memory.id)
    assert holders(keyword_store)
    keyword_store.upkeep()
    assert holders(keyword_store) == []


@pytest.mark.parametrize(
    "target", [{}, {"id": "x", "session": "s"}, {"id": "x"}, {"session": "x"}, {"project": "x"}, {"project": ""}]
)
def test_an_unclear_target_purges_nothing(keyword_store, target):
    memory = keyword_store.remember(FACT)
    with pytest.raises(harkback.InputError):
        keyword_store.purge(**target)
    assert keyword_store.records() == [memory]


@pytest.mark.parametrize("text", ["Use Vite.", "Use Vite for every front end."])
@pytest.mark.parametrize("project", [None, "blog"])
def test_a_purge_spares_what_merely_holds_the_same_words(keyword_store, text, project):
    store = keyword_store
    store.capture("s", [{"role": "user", "text": f"{text} The build is slow."}], project="shop")
    store.capture("t", [{"role": "user", "text": "For every front end, why use Vite?"}], project="blog")
    persona = store.edit_persona(f"Ana runs a shop. {text}\nShe likes short answers.")
    twin = store.remember(text, project="shop", author="agent")
    memory = store.remember(text, project=project)
    store.forget(memory.id)
    copy = store.backup()
    assert store.purge(memory.id).ids == [memory.id]
    for _ in range(2):
        assert (store.status().turns, store.get(persona.id), store.get(twin.id)) == (2, persona, twin)
        store.restore(copy.path)


def test_a_dry_run_names_each_record_and_case(keyword_store, cli):
    store = keyword_store
    store.capture("s", [{"role": "user", "text": f"{FACT} ({number})"} for number in range(30)], project="shop")
    store.freeze_case("vault", "What is the hint?", project="shop", must=[FACT])
    memory = store.remember(FACT, project="shop")
    report = store.purge(memory.id, dry_run=True)
    assert (len(report.ids), report.cases) == (31, ["vault"])
    shown = cli("purge", memory.id, "--dry-run").stdout
    assert all(uid in shown for uid in report.ids) and "vault\n" in shown


@pytest.mark.parametrize("what", ["id", "session", "project"])
@pytest.mark.parametrize("interrupted", [False, True])
def test_a_purge_reaches_the_stores_own_backups(keyword_store, monkeypatch, what, interrupted):
    store = keyword_store
    kept = store.remember("Invoices go out on Fridays.", project="shop")
    memory = spread(store)
    store.restore(store.backup().path)
    before = store.backups()
    with monkeypatch.context() as patched:
        if interrupted:
            patched.setattr(purge, "_scrub", lambda *_: None)
        store.purge(**{what: {"id": memory.id, "session": "private-session", "project": "hidden-project"}[what]})
    store.upkeep()
    assert holders(store) == []
    assert [(copy.path, copy.at) for copy in store.backups()] == [(copy.path, copy.at) for copy in before]
    store.restore(before[0].path)
    assert store.get(kept.id) == kept


def test_scrubbing_waits_for_a_checkpoint_that_another_connection_has_begun(store):
    store.remember("The kiln is fired with oak.")
    db, begun = store.engine.db, threading.Event()
    other, reader = (apsw.Connection(str(db.path)) for _ in range(2))
    other.set_busy_handler(lambda attempts: begun.set() or time.sleep(0.01) or attempts < 30)
    reader.execute("BEGIN; SELECT count(*) FROM meta").fetchall()

    def checkpoint():
        other.execute("PRAGMA wal_checkpoint(FULL)").fetchall()
        reader.close()

    def after_vacuum(*_):
        thread.start()
        assert begun.wait(20)
        return apsw.SQLITE_OK

    thread = threading.Thread(target=checkpoint)
    db.connection.set_wal_hook(after_vacuum)
    db.scrub()
    db.connection.set_wal_hook(None)
    thread.join()
    assert Path(f"{db.path}-wal").stat().st_size == 0
