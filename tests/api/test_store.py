import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

import harkback


def texts(found):
    return [item.text for item in found]


def test_every_export_exists_and_importing_the_package_is_light():
    assert all(getattr(harkback, name) for name in harkback.__all__)
    code = "import sys, harkback; harkback.HarkbackError; print({'numpy', 'pydantic', 'apsw'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_memory_keeps_its_fields_when_reopened(keyword_store):
    written = keyword_store.remember(
        "Use pnpm.", kind="decision", project="shop", tags=["js"], importance=0.9, confidence=0.7,
        at="2026-03-01T10:00Z", compatibility={"language": "TS"}, expires="2099-01-01T00:00Z", ref="k",
    )  # fmt: skip
    with harkback.open(encoder="none") as again:
        assert again.get(written.id) == written
    assert (written.status, written.scope, written.compatibility) == ("active", "project", {"language": "typescript"})


def test_hit_says_why(store):
    store.remember("The connection pool leaks under load.")
    (hit,) = store.search("connection pool")
    assert [hit.why[channel]["rank"] for channel in ("keyword", "bigram", "vector")] == [1, 1, 1]
    assert hit.relevance > 0.5


def test_paraphrase_and_another_language_are_found(store):
    for text in ("We keep prices as integer cents.", "订单数据库每天凌晨三点备份", "The logo is teal."):
        store.remember(text)
    assert "cents" in store.search("how is money represented?")[0].text
    assert "备份" in store.search("when is the orders DB backed up?")[0].text


def test_ref_updates_and_different_refs_never_merge(keyword_store):
    first, twin = keyword_store.remember_many([{"ref": "a", "text": "port 80"}, {"ref": "b", "text": "port 80"}])
    assert first.id != twin.id
    assert keyword_store.remember("socket 81", ref="a").id == first.id
    assert [hit.ref for hit in keyword_store.search("port")] == ["b"]
    assert [hit.ref for hit in keyword_store.search("socket")] == ["a"]


def test_same_ref_or_session_in_two_projects_stays_apart(keyword_store):
    for project in "ab":
        keyword_store.remember(f"memo of {project}1", ref="r", project=project)
        keyword_store.capture("s", [{"ref": "t", "role": "user", "text": f"memo said in {project}1"}], project=project)
    assert sorted(texts(keyword_store.search("memo", project="a"))) == ["memo of a1", "memo said in a1"]


def test_query_sees_its_project_and_the_users_own(keyword_store):
    for project in (None, "a", "b"):
        keyword_store.remember(f"lint rule of {project}x", project=project, ref="r")
    assert {hit.project for hit in keyword_store.search("lint", project="a")} == {None, "a"}
    assert {hit.project for hit in keyword_store.search("lint", project="new")} == {None}
    assert {hit.project for hit in keyword_store.search("lint")} == {None}
    assert len(keyword_store.search("lint", all_projects=True)) == 3


def test_session_memory_reaches_its_session_and_its_subagents(store):
    store.remember("The scratch database is on port 5544.", session="main", project="p")
    store.capture("child", [{"role": "assistant", "text": "Starting."}], project="p", parent="main")
    given = {
        name: bool(store.recall("scratch database port?", session=name, project="p")) for name in ("main", "child", "x")
    }
    assert given == {"main": True, "child": True, "x": False}


def test_forgotten_memory_is_hidden_until_brought_back(store):
    memory = store.remember("The billing job runs at 02:00.")
    store.forget(memory.id)
    assert store.search("billing job") == store.records() == []
    store.unforget(memory.id)
    assert store.search("billing job")[0].id == memory.id


def test_expired_memory_is_not_found(keyword_store):
    keyword_store.remember("The freeze is on.", at="2026-01-01", expires="2026-02-01")
    assert [len(keyword_store.search("freeze", now=now)) for now in ("2026-01-20", "2026-02-02", "2026-01-21")] == [
        1,
        0,
        1,
    ]


def test_until_a_date_includes_that_day(keyword_store):
    keyword_store.remember("release day", at="2026-03-05T18:00")
    assert keyword_store.search("release", until=date(2026, 3, 5)) and keyword_store.records(until="2026-03-05")
    assert not keyword_store.search("release", until="2026-03-04")


def test_capture_keeps_order_and_adds_only_what_is_new(keyword_store):
    said = [
        {"role": role, "text": text} for role, text in (("user", "yes"), ("assistant", "Done. Next?"), ("user", "go"))
    ]
    assert [len(keyword_store.capture("s", turns)) for turns in (said[:2], said, said, said[:1])] == [2, 1, 0, 1]
    keyword_store.capture("s", [said[1] | {"ref": "from-log"}])
    turns = sorted(keyword_store.records(session="s"), key=lambda turn: turn.position)
    assert [(turn.text, turn.ref) for turn in turns] == [
        ("yes", None),
        ("Done. Next?", "from-log"),
        ("go", None),
        ("yes", None),
    ]


def test_bulk_write_is_found_by_keyword_at_once_and_embedded_newest_first(store):
    store.remember_many({"text": f"Bulletin {n}", "at": datetime(2000 + n % 25, 1, 1, tzinfo=UTC)} for n in range(1100))
    assert "vector" not in store.search("bulletin 7")[0].why

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.wait_indexed(interrupt)
    assert store.status().unembedded == 1100 - 1024
    assert "vector" in store.search("bulletin 24")[0].why
    assert not any("vector" in hit.why for hit in store.search("bulletin", until="2000-06-01"))
    store.wait_indexed()
    assert store.status().unembedded == 0


def test_vectors_follow_in_the_background(encoder):
    with harkback.open(encoder=encoder) as store:
        store.remember_many({"text": f"Bulletin {n}"} for n in range(100))
        store.engine.embedder._thread.join(60)
        assert store.status().unembedded == 0


def test_given_vector_finds_what_the_text_finds(store, encoder):
    store.remember_many([{"text": "Our van has a flat battery."}, {"text": "The logo is teal."}])
    assert "van" in store.search("zzz", vector=encoder.encode(["automobile trouble"])[0].tolist())[0].text
    for bad in ([1.0, 2.0], [float("nan")] * 384, [0.0] * 384, "text"):
        with pytest.raises(harkback.InputError, match="vector"):
            store.search("zzz", vector=bad)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": " \n"}, "text: must not be empty"),
        ({"text": "x" * 2_000_001}, "text: .*at most 2000000"),
        ({"kind": "rumour"}, "kind: .*'fact'"),
        ({"at": "03/04/2026"}, "at: .*2026-03-31"),
        ({"importance": float("nan")}, "importance"),
        ({"colour": "red"}, "colour: is not a known field"),
    ],
)
def test_bad_item_is_named_and_nothing_is_written(keyword_store, fields, message):
    with pytest.raises(harkback.HarkbackError, match=f"Item 2: {message}"):
        keyword_store.remember_many([{"text": "fine"}, {"text": "also fine"} | fields])
    assert keyword_store.records() == []


def test_batch_applies_wholly_or_not_at_all(keyword_store):
    with pytest.raises(harkback.NotFoundError), keyword_store.batch():
        keyword_store.remember("first of two")
        keyword_store.forget("nothing")
    assert keyword_store.search("first") == []


def test_odd_characters_survive(keyword_store):
    memory = keyword_store.remember("before\x00after 👨‍👩‍👧 done \ud83d")
    assert keyword_store.search("done")[0].text == memory.text == "before\x00after 👨‍👩‍👧 done \ufffd"


def test_folder_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(harkback.StoreError, match=r"file.*folder that you can write to"):
        harkback.open(tmp_path / "file" / "store")


def test_closed_store_says_so(keyword_store):
    keyword_store.close()
    with pytest.raises(harkback.StoreError, match="closed"):
        keyword_store.search("anything")


def test_threads_share_a_store(keyword_store):
    def work(n):
        memory = keyword_store.remember(f"thread wrote word{n}x")
        return keyword_store.search(f"word{n}x")[0].id == memory.id

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(300)))


def test_export_and_import_lose_nothing(keyword_store, tmp_path):
    keyword_store.remember("多行\n文本\u2028", tags=["a"], project="p", ref="r", details={"k": [1]}, pinned=True)
    keyword_store.forget(keyword_store.remember("gone", expires="2099-01-01T00:00Z").id)
    keyword_store.remember("An agent's claim about you.", author="agent")
    keyword_store.capture("c", [{"role": "user", "text": "hi", "speaker": "Ana"}], project="p", parent="s")
    first, second = io.StringIO(), io.StringIO()
    assert keyword_store.export(first.write) == 4
    (tmp_path / "all.jsonl").write_text(first.getvalue(), "utf-8")
    with harkback.open(tmp_path / "other", encoder="none") as other:
        other.import_path(tmp_path / "all.jsonl")
        assert other.import_path(tmp_path / "all.jsonl").known == 4
        other.export(second.write)
    assert second.getvalue() == first.getvalue()


def test_settings_come_from_file_then_environment_then_arguments(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_bytes(
        b"\xef\xbb\xbfrecall_max_items = 5\r\nrecall_max_chars = 500\r\nlanguage = 'zh'\r\n"
    )
    monkeypatch.setenv("HARKBACK_RECALL_MAX_CHARS", "600")
    monkeypatch.setenv("HARKBACK_LANGUAGE", "auto")
    with harkback.open(tmp_path, language="en") as store:
        assert (store.settings.recall_max_items, store.settings.recall_max_chars, store.settings.language) == (
            5,
            600,
            "en",
        )
        (tmp_path / "config.toml").write_text("recall_max_items = 7")
        assert store.settings.recall_max_items == 7


@pytest.mark.parametrize(
    ("text", "message"), [("colour = 1", "colour"), ("recall_max_items = 0", "recall_max"), ("=", "line 1")]
)
def test_bad_settings_are_named(tmp_path, text, message):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(harkback.SettingsError, match=message):
        harkback.open(tmp_path)
    assert os.listdir(tmp_path) == ["config.toml"]  # noqa: PTH208
