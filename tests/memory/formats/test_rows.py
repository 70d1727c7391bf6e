import gzip
import json
import lzma
from datetime import UTC, datetime

import pytest
import zstandard

from harkback.core.errors import InputError
from harkback.memory.formats import files
from harkback.memory.formats.items import Exported

PACKERS = {"gz": gzip.compress, "xz": lzma.compress, "zst": zstandard.compress}


def test_rows_keep_their_fields_and_unknown_keys_become_details(write, found):
    rows = [
        {"_id": 7, "title": "VPN", "content": "Staging needs it.", "lang": "en", "tags": ["ops"], "kind": "Fact"},
        {"text": "Elsewhere", "project": "blog", "id": "x", "ref": "mine", "status": "archived"},
        {"text": "Everywhere", "scope": "user", "created_at": "2026-03-01T10:00:00Z"},
    ]
    result = found(write("a.jsonl", rows))
    first, second, third = result.drafts
    assert (first.ref, first.text, first.kind) == ("7", "VPN\nStaging needs it.", "fact")
    assert (first.project, first.tags, first.details) == ("shop", ("ops",), {"lang": "en"})
    assert (second.project, second.ref, result.notes[1].status) == ("blog", "mine", "archived")
    assert (third.project, third.at) == (None, datetime(2026, 3, 1, 10, tzinfo=UTC))


def test_rows_without_ids_keep_their_refs_in_a_renamed_longer_copy(write, found):
    rows = [{"text": "one"}, *[{"session": "s", "role": "user", "text": "ok"}] * 2]
    before, after = found(write("a.jsonl", rows)), found(write("b.jsonl", [{"text": "zero"}, *rows]))
    assert before.drafts[0].ref == after.drafts[1].ref != after.drafts[0].ref
    assert [turn.ref for turn in before.turns] == [turn.ref for turn in after.turns]
    assert before.turns[0].ref != before.turns[1].ref


def test_turn_rows_come_by_session_in_bounded_batches(write, found):
    rows = [{"session": "a", "role": "user", "text": str(n)} for n in range(600)]
    result = found(write("a.jsonl", [*rows, {"session": 2, "role": "Assistant", "content": "hi", "project": "p"}]))
    assert [(c.session, c.project, len(c.turns)) for c in result.conversations] == [
        ("a", "shop", 500), ("a", "shop", 100), ("2", "p", 1),
    ]  # fmt: skip


def test_bad_lines_are_skipped_by_number_without_being_quoted(write, found):
    lines = [b'\xef\xbb\xbf{"text": "done \\ud83d", "x": "\\ud83d"}', b"", b"hunter2", b"[1]", b'{"text": "\xff"}']
    lines += [
        b'{"text": "x", "at": "hunter2"}',
        b'{"text": "x", "kind": "hunter2"}',
        b'{"text": "ok"}',
        b'{"text": "ha',
    ]
    result = found(write("a.jsonl", b"\r\n".join(lines)))
    assert result.texts == ["done \ufffd", "ok"]
    assert result.drafts[0].details == {"x": "\ufffd"}
    assert [(skip.place.rpartition(":")[2], skip.reason) for skip in result.skipped] == [
        ("3", "malformed JSON"), ("4", "not a JSON object"), ("5", "not UTF-8"), ("6", "bad date"), ("7", "bad row"),
        ("9", "half-written line"),
    ]  # fmt: skip
    assert "hunter2" not in str(result.skipped)


def test_own_export_rows_are_passed_on_whole(write, found):
    path = write("a.jsonl", [{"harkback": 1, "text": "x"}])
    assert found(path).items == [Exported({"harkback": 1, "text": "x"}, f"{path}:1")]


def test_a_json_list_reads_like_lines(write, found):
    assert found(write("a.jsonl", json.dumps([{"text": "a"}, {"text": "b"}], indent=1))).texts == ["a", "b"]
    assert found(write("b.json", '{"memories": [\n{"text": "a"},\n{"text": "b"}\n]}')).texts == ["a", "b"]


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_read_and_a_cut_off_end_is_reported(write, found, suffix):
    pack = PACKERS[suffix]
    first, second = pack(b'{"text": "a"}\n'), pack(b'{"text": "b"}\n' * 50)
    assert len(found(write(f"a.jsonl.{suffix}", first + second)).texts) == 51
    cut = found(write(f"b.jsonl.{suffix}", first + second[:16]))
    assert (cut.texts, cut.reasons) == (["a"], ["half-written line"])


def test_a_line_over_the_limit_is_skipped(write, found, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 200_000)
    result = found(write("a.jsonl", [{"text": "x" * 500_000}, {"text": "fine"}]))
    assert (result.texts, result.reasons) == (["fine"], ["line too long"])


@pytest.mark.parametrize("filling", [b"x", b"\n"])
def test_a_compression_bomb_is_refused(write, found, filling):
    with pytest.raises(InputError, match="Unpack it first"):
        found(write("a.jsonl.zst", zstandard.compress(filling * (1 << 20)) * 2000))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", "", "is empty"),
        ("a.jsonl", '{"colour": "red"}\n', 'no "text"'),
        ("a.jsonl", '{"text": "a"}\n'.encode("utf-16-le"), "UTF-8"),
        ("a.jsonl", '{"text": "连接池"}\n'.encode("gbk"), "a.jsonl:1: not UTF-8. Save"),
        ("a.jsonl", '{\n "text": "a"\n}\n', "one whole JSON object on each line"),
        ("a.jsonl.gz", b"\x1f\x8bnot really gzip", "damaged"),
        ("a.json", '{"a": ', "not valid JSON"),
        pytest.param("a.md", "- a\n" * 20_001, "20,000 lines", id="long"),
        ("a.xlsx", b"PK\x03\x04", "save it as CSV"),
        ("a.txt", "Dear diary\n", "is not a session log"),
        ("a.db", b"SQLite format 3\x00" + b"x" * 200, "SQLite"),
        ("a.csv", "colour,kind\nred,note\nblue,note\n", "no header row"),
        ("a.csv", "text,text\na,b\n", "two columns"),
        ("a.csv", "text\nfine\ncafé\n".encode("cp1252"), "a.csv:3 is not UTF-8"),
    ],
)
def test_an_unusable_file_raises_and_names_the_cause(write, found, name, content, cause):
    with pytest.raises(InputError, match=cause):
        found(write(name, content))


def test_a_missing_file_and_an_empty_folder_raise(tmp_path, found):
    with pytest.raises(InputError, match="does not exist"):
        found(tmp_path / "gone")
    with pytest.raises(InputError, match="holds nothing"):
        found(tmp_path)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("padding", [0, (1 << 17) - 14], ids=["short", "line end between two chunks"])
def test_every_line_end_gives_the_same_rows_and_places(write, found, ending, padding):
    lines = ['{"text": "a"}' + " " * padding, "", "{", '{"text": "b"}', ""]
    path = write("a.jsonl", ending.join(lines))
    result = found(path)
    assert result.texts == ["a", "b"]
    assert [(skip.place, skip.reason) for skip in result.skipped] == [(f"{path}:3", "malformed JSON")]


@pytest.mark.parametrize("spelled", [int, str])
def test_a_date_in_figures_is_the_same_with_or_without_quotes(write, found, spelled):
    figures = [46085, 20260304, 202603041030, 1772625600, 1772625600000, 0, 260304]
    result = found(write("a.jsonl", [{"text": "x", "at": spelled(each)} for each in figures]))
    assert [draft.at.date().isoformat() for draft in result.drafts] == ["2026-03-04"] * 5
    assert result.reasons == ["bad date", "ambiguous date"]


@pytest.mark.parametrize("turn", [{}, {"session": "s", "role": "user"}], ids=["memory", "turn"])
@pytest.mark.parametrize("key", [1, "doc-7"])
def test_an_id_counts_within_its_own_file(write, keyword_store, key, turn):
    def texts_after(name, text):
        keyword_store.import_path(write(name, [{"id": key, "text": text, **turn}]), project="shop")
        return {record.text for record in keyword_store.records(project="shop", kinds=["note", "turn"])}

    texts_after("a/notes.jsonl", "Use pnpm")
    assert texts_after("copy/notes.jsonl", "Use pnpm") == {"Use pnpm"}
    assert texts_after("b/notes.jsonl", "Ship on Monday") == {"Use pnpm", "Ship on Monday"}
    assert texts_after("a/notes.jsonl", "Use bun") == {"Use bun", "Ship on Monday"}
    assert texts_after("b/notes.jsonl", "Use bun too") == {"Use bun", "Use bun too"}


@pytest.mark.parametrize("key", [{"ref": "1"}, {"id": "0f8fad5b-d9cb-469f-a165-70867728950e"}])
def test_a_ref_or_a_uuid_updates_its_record_from_any_file(write, keyword_store, key):
    for text in ("old", "new"):
        keyword_store.import_path(write(f"{text}.jsonl", [{"text": text, **key}]))
    assert [record.text for record in keyword_store.records()] == ["new"]


def test_an_id_that_a_data_frame_made_a_float_is_the_whole_number(write, found):
    assert found(write("a.jsonl", [{"id": 7.0, "text": "x"}])).drafts[0].ref == "7"
