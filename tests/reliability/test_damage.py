import random
import shutil
from contextlib import suppress

import pytest
from workloads import notes, open_hashed, overcome

import harkback

PAGE = 4096
FACT = "The staging deploy needs the VPN."


def spoil(path, how, chance):
    data = bytearray(path.read_bytes())
    if how == "emptied":
        data = b""
    elif how == "halved":
        data = data[: len(data) // 2]
    else:
        pages = len(data) // PAGE
        start, stop = {"replaced": (0, pages), "all but its first page": (1, pages)}.get(how) or (
            (page := chance.randrange(1, pages)),
            page + 1,
        )
        size = (stop - start) * PAGE
        data[start * PAGE : stop * PAGE] = bytes(size) if how == "a page zeroed" else chance.randbytes(size)
    path.write_bytes(data)


@pytest.mark.parametrize("how", ["emptied", "halved", "replaced", "all but its first page"])
@pytest.mark.parametrize("first", ["recall", "observe", "purge"])
def test_a_damaged_activity_log_mends_itself(home, how, first):
    with harkback.open(home, encoder="none") as store:
        store.remember(FACT, project="shop")
        unwanted = store.remember("The kiln is fired with oak.", project="shop")
        store.recall("does the staging deploy need the VPN?", session="old", project="shop")
    spoil(home / "activity.db", how, random.Random(0))
    with harkback.open(home, encoder="none") as store:
        if first == "observe":
            overcome(store, "new", "yaml")
        if first == "purge":
            store.purge(unwanted.id)
        blocks = [store.recall("does the staging deploy need the VPN?", session="new", project="shop") for _ in "12"]
        assert [[hit.text for hit in block.hits] for block in blocks] == [[FACT], []]
        assert store.engine.activity.column("PRAGMA integrity_check") == ["ok"]


def test_a_note_of_state_that_is_spoilt_counts_as_lost(keyword_store):
    keyword_store.remember(FACT)
    keyword_store.compacted("talk")
    keyword_store.engine.activity.rows("UPDATE state SET value = '17' || char(0)")
    assert keyword_store.recall("does the staging deploy need the VPN?", session="talk").hits


@pytest.mark.parametrize("size", [0, 1, 100, PAGE, 20 * PAGE])
def test_a_truncated_database_is_reported_left_alone_and_restored(home, size):
    with harkback.open(home, encoder="none") as store:
        store.remember_many(notes("a", 200))
        backup = store.backup().path
    left = (path := home / "harkback.db").read_bytes()[:size]
    path.write_bytes(left)
    with pytest.raises(harkback.StoreDamagedError, match="harkback restore"):
        harkback.open(home, encoder="none")
    assert path.read_bytes() == left
    assert harkback.restore(backup).damaged
    with harkback.open(home, encoder="none") as store:
        assert store.status().memories == 200


def test_a_database_emptied_under_an_open_store_takes_no_more_writes(keyword_store, home):
    keyword_store.remember(FACT)
    (home / "harkback.db").write_bytes(b"")
    with pytest.raises(harkback.StoreDamagedError):
        keyword_store.remember("The kiln is fired with oak.")


def test_the_log_of_a_deleted_database_does_not_get_into_a_new_one(keyword_store, home, tmp_path):
    keyword_store.remember_many(notes("a", 50))
    (tmp_path / "left").mkdir()
    shutil.copy(home / "harkback.db-wal", tmp_path / "left")
    with harkback.open(tmp_path / "left", encoder="none") as store:
        assert store.status().memories == 0
        assert all(check.ok for check in store.doctor())


@pytest.mark.parametrize("junk", [b"\xff" * 8, bytes(8)])
def test_garbled_text_in_a_sound_page_is_found(home, junk):
    with harkback.open(home, encoder="none") as store:
        uid = store.remember("The Kiln Is Fired With Oak.").id
    (path := home / "harkback.db").write_bytes(path.read_bytes().replace(b"Is Fired", junk))
    with harkback.open(home, encoder="none") as store:
        with suppress(harkback.StoreDamagedError):
            store.get(uid)
        assert [(check.ok, uid in check.message) for check in store.doctor()] == [(False, True)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damage_in_the_middle_of_the_database_is_named_as_damage(home, tmp_path, long):
    with open_hashed(home) as store:
        store.remember_many(notes("a", 150))
        store.capture("talk", [{"role": "user", "text": "窑里烧的是橡木。 " * 600}], project="shop")
        store.wait_indexed()
        whole = []
        store.export(whole.append)
    chance, reported, rounds = random.Random(0), 0, 300 if long else 30
    for _ in range(rounds):
        shutil.rmtree(copy := tmp_path / "copy", ignore_errors=True)
        copy.mkdir()
        shutil.copy(home / "harkback.db", copy)
        spoil(copy / "harkback.db", chance.choice(["a page zeroed", "a page of noise"]), chance)
        spoilt, exported = (copy / "harkback.db").read_bytes(), []
        reported += 1
        with suppress(harkback.StoreDamagedError), open_hashed(copy, background=False) as store:
            for use in (store.status, store.history, lambda: store.search("bolts 橡木", project="shop")):
                with suppress(harkback.StoreDamagedError):
                    use()
            if store.doctor()[0].ok:
                reported -= 1
                store.export(exported.append)
                assert exported == whole
        assert (copy / "harkback.db").read_bytes() == spoilt
    assert reported > rounds // 2
    print(f"{rounds} damaged pages: {reported} reported, and after the others every record was whole")
