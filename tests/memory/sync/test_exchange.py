import pytest
from sync_fixtures import say, sync, texts

from harkback import NotFoundError, SyncError
from harkback.memory.sync import send
from harkback.memory.sync.connection import Connection

PORT, OTHER_PORT, THIRD_PORT = (f"The gateway listens on port {port}." for port in (8080, 9090, 7070))
KILN = "The kiln is fired with seasoned oak."


@pytest.fixture
def pair(team):
    return team.machine("alice"), team.machine("alice")


def test_corrections_and_forgets_travel_and_transcripts_never_do(team, pair):
    laptop, box = pair
    port = say(laptop, PORT, kind="fact", tags=["net"], applies_to=["gateway/**"])
    kiln = say(laptop, KILN)
    laptop.capture("s1", [{"role": "user", "text": "Only a turn about herons."}], project=laptop.project)
    say(laptop, "One session's herons.", session="s1")
    laptop.remember("User-wide herons.")
    laptop.remember("Another project's herons.", project="other")
    laptop.forget(say(laptop, "Forgotten herons.").id)
    assert laptop.sync().sent == box.sync().received == 2
    got = box.get(port.id)
    assert (got.project, got.tags, got.applies_to, got.at) == (box.project, ("net",), ("gateway/**",), port.at)
    assert (got.author, got.written_by) == ("user", None)
    box.correct(box.correct(port.id, "A passing version, with herons.").id, OTHER_PORT)
    box.forget(kiln.id)
    sync(box, laptop)
    assert [hit.text for hit in laptop.search("gateway kiln", project=laptop.project)] == [OTHER_PORT]
    assert [record.text for record in laptop.versions(port.id)] == [PORT, OTHER_PORT]
    assert "herons" not in str(team.sql("SELECT * FROM harkback.records"))


def test_an_idle_sync_is_one_query(pair, monkeypatch):
    laptop, box = pair
    laptop.sync_add(user_wide=True)
    say(laptop, PORT), say(box, KILN)
    sync(laptop, box, laptop)
    asked, rows = [], Connection.rows
    monkeypatch.setattr(Connection, "rows", lambda self, *arguments: asked.append(1) or rows(self, *arguments))
    assert (laptop.sync().run, box.sync().run, len(asked)) == (None, None, 2)


def test_two_corrections_are_one_conflict_and_opposite_verdicts_leave_one_standing(pair):
    laptop, box = pair
    port = say(laptop, PORT, ref="port")
    sync(laptop, box)
    first, second = laptop.correct(port.id, OTHER_PORT), box.correct(port.id, THIRD_PORT)
    sync(laptop, box, laptop)
    for store in pair:
        assert [{found.newer.id, found.older.id} for found in store.conflicts()] == [{first.id, second.id}]
    laptop.resolve(first.id), box.resolve(second.id)
    sync(laptop, box, laptop)
    assert texts(laptop) == texts(box) == [OTHER_PORT]


def test_two_rewrites_under_one_id_are_a_conflict_and_other_fields_merge(pair):
    laptop, box = pair
    port, kiln = say(laptop, PORT, ref="port"), say(laptop, KILN)
    sync(laptop, box)
    say(laptop, OTHER_PORT, ref="port"), say(box, THIRD_PORT, ref="port")
    laptop.edit(kiln.id, tags=["a"], importance=0.7), box.edit(kiln.id, tags=["b"], kind="fact")
    sync(laptop, box, laptop)
    for store in pair:
        (conflict,) = store.conflicts()
        assert {conflict.newer.text, conflict.older.text} == {OTHER_PORT, THIRD_PORT}
        assert store.get(port.id).text == OTHER_PORT
        merged = store.get(kiln.id)
        assert (merged.tags, merged.importance, merged.kind) == (("a", "b"), 0.7, "fact")


def test_one_ref_made_in_two_stores_merges_if_equal_and_is_a_conflict_if_not(pair):
    laptop, box = pair
    say(laptop, KILN, ref="kiln"), say(box, KILN, ref="kiln")
    say(laptop, PORT, ref="port"), say(box, OTHER_PORT, ref="port")
    sync(laptop, box, laptop)
    for store in pair:
        assert texts(store) == [PORT, OTHER_PORT, KILN] and len(store.conflicts()) == 1
        assert {record.ref: record.text for record in store.records(project=store.project)}["port"] == PORT


def test_a_purge_wins_over_every_version_in_every_file(team, pair):
    laptop, box = pair
    offline = team.machine("bob")
    kiln = say(laptop, KILN)
    sync(laptop, box, offline)
    backup = offline.backup(team.folder / "old.db")
    box.correct(kiln.id, "The kiln is fired with seasoned ash.")
    offline.correct(kiln.id, "The kiln is fired with seasoned elm.")
    box.sync()
    assert laptop.purge(kiln.id).shared == 1
    sync(laptop, offline, box)
    offline.restore(backup.path)
    sync(offline, laptop)
    assert team.sql("SELECT body FROM harkback.records") == [(None,), (None,)]
    files = [path for store in (*pair, offline) for path in store.home.rglob("*") if path.is_file()]
    for store in (*pair, offline):
        store.close()
    assert [path for path in files if path.exists() and b"seasoned" in path.read_bytes()] == []


def test_rolling_back_a_sync_is_local_and_rolling_back_a_write_travels(pair):
    laptop, box = pair
    kiln = say(laptop, KILN)
    sync(laptop, box)
    laptop.forget(kiln.id), say(laptop, PORT)
    box.rollback(sync(laptop, box).run)
    assert box.sync().sent == 0
    sync(laptop, box)
    assert (texts(laptop), texts(box)) == ([PORT], [KILN])
    box.sync_add(box.project), box.sync()
    assert PORT in texts(box)
    say(laptop, "Otters sleep afloat.")
    run = laptop.runs()[0].id
    sync(laptop, box)
    laptop.rollback(run)
    sync(laptop, box)
    assert texts(box, "forgotten") == ["Otters sleep afloat."]


@pytest.mark.parametrize("is_shared", [True, False])
def test_restoring_a_backup_undoes_nothing_of_a_teammates(team, is_shared):
    alice = team.machine("alice", shared=is_shared)
    port, kiln = say(alice, PORT, ref="port"), say(alice, KILN)
    if is_shared:
        alice.sync(), alice.forget(kiln.id)
    backup = alice.backup()
    alice.sync_add(alice.project), alice.sync_grant("bob", project=alice.project)
    sync(alice, bob := team.machine("bob"))
    bob.unforget(kiln.id), say(bob, OTHER_PORT, ref="port"), say(bob, "Otters sleep afloat.")
    sync(bob, alice)
    alice.restore(backup.path)
    assert alice.sync().sent == 0
    assert texts(alice) == texts(bob) == ["Otters sleep afloat.", OTHER_PORT, KILN]
    assert alice.get(port.id).written_by == "bob"


def test_a_change_made_after_an_unanswered_send_is_kept(pair, monkeypatch):
    laptop, box = pair
    kiln = say(laptop, KILN)
    sync(laptop, box)
    laptop.forget(kiln.id)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(send, "_arrived", lambda *_: 1 / 0)
        laptop.sync()
    box.sync()
    assert texts(box) == []
    laptop.unforget(kiln.id)
    sync(laptop, box)
    assert texts(laptop) == texts(box) == [KILN]


def test_a_write_between_fetch_and_send_is_found_by_its_revision(pair, monkeypatch):
    laptop, box = pair
    say(laptop, PORT, ref="port")
    sync(laptop, box)
    say(laptop, OTHER_PORT, ref="port"), say(box, THIRD_PORT, ref="port")

    def overtaken(*arguments):
        monkeypatch.setattr(send, "send", real)
        laptop.sync()
        return real(*arguments)

    real = send.send
    monkeypatch.setattr(send, "send", overtaken)
    sync(box, laptop)
    assert texts(laptop) == texts(box) == [THIRD_PORT, OTHER_PORT]


def test_user_wide_memories_travel_only_when_asked_and_only_to_the_same_role(team, pair):
    laptop, box = pair
    bob = team.machine("bob")
    tabs, kiln = laptop.remember("I like tabs \0 and \\u0000.", pinned=True), say(laptop, KILN)
    bob.sync_add(user_wide=True), box.sync_add(user_wide=True)
    sync(laptop, box)
    assert box.records() == []
    laptop.promote(kiln.id, to="user", force=True)
    laptop.sync_add(user_wide=True)
    sync(laptop, box, bob)
    assert (box.get(tabs.id).text, box.get(tabs.id).pinned) == ("I like tabs ␀ and \\u0000.", True)
    assert (box.get(kiln.id).scope, bob.get(kiln.id).scope) == ("user", "project")
    with pytest.raises(NotFoundError):
        bob.get(tabs.id)


def test_a_project_that_is_removed_or_pointed_elsewhere_sends_nothing(team):
    alice = team.machine("alice")
    config = team.folder / "alice-1" / "shop" / ".git" / "config"
    config.write_text(config.read_text().replace("acme/shop", "client/secret"))
    say(alice, KILN)
    with pytest.raises(SyncError, match="no longer has the remote"):
        alice.sync()
    alice.sync_remove(alice.project)
    say(alice, PORT)
    assert (alice.sync().sent, team.sql("SELECT * FROM harkback.records")) == (0, [])


def test_details_that_the_server_cannot_hold_do_not_block_the_queue(pair):
    laptop, box = pair
    odd = say(laptop, KILN, details={"ratio": float("nan"), "cut": "a\ud83d", "\0": [1e22]})
    sync(laptop, box)
    assert box.get(odd.id).details == {"ratio": None, "cut": "a\ufffd", "␀": [1e22]}


def test_a_server_that_went_back_to_a_dump_gets_the_later_changes_again(team, pair):
    laptop, box = pair
    kiln = say(laptop, KILN)
    laptop.sync()
    ((body,),) = team.sql("SELECT body::text FROM harkback.records")
    laptop.forget(kiln.id), say(laptop, PORT), laptop.sync()
    team.sql(
        f"""SET session_replication_role = replica; UPDATE harkback.spaces SET head = 1;
            DELETE FROM harkback.records WHERE id != '{kiln.id}';
            UPDATE harkback.records SET seq = 1, revision = 1, body = '{body}', changed_at = '{kiln.created}'"""
    )
    sync(laptop, box)
    assert texts(laptop) == texts(box) == [PORT]


@pytest.mark.parametrize("rewrite_first", [True, False])
def test_new_words_outlive_the_retirement_of_the_old_ones(pair, rewrite_first):
    laptop, box = pair
    port, kiln = say(laptop, PORT, ref="port"), say(laptop, KILN, ref="kiln")
    sync(laptop, box)
    say(laptop, OTHER_PORT, ref="port"), say(laptop, "The kiln is electric.", ref="kiln")
    box.correct(port.id, THIRD_PORT), box.forget(kiln.id)
    sync(*(pair if rewrite_first else pair[::-1]) * 2)
    for store in pair:
        assert texts(store) == [THIRD_PORT, OTHER_PORT, "The kiln is electric."]
        assert [{found.newer.text, found.older.text} for found in store.conflicts()] == [{THIRD_PORT, OTHER_PORT}]
