import csv
from datetime import UTC, date, datetime

import pytest

import harkback

CLEAN = 'text,kind,tags,importance,at\n"Use pnpm, not npm",fact,"js,build",0.75,2026-03-25\n连接池,lesson,,,\n'


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Memory\n\n" + CLEAN + "\n,,,,\n",
        "```csv\n" + CLEAN.replace("0.75", "０．７５") + "```\n",
        "Exported by:,Ana\n" + CLEAN,
        "sep=;\nTEXT; Kind ;Tags;Importance;Created At\n"
        "Use pnpm, not npm;Fact;js, build;0,75;25.03.2026\n连接池;lesson\n",
        "content\tkind\ttags\timportance\tdate\n"
        "Use pnpm, not npm\tfact\tjs;build\t75%\t3/25/26\n连接池\tlesson\t\tN/A\n",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_result(write, found, saved):
    clean = found(write("clean/a.csv", CLEAN))
    assert [(draft.tags, draft.importance) for draft in clean.drafts] == [(("js", "build"), 0.75), ((), None)]
    assert found(write("saved/a.csv", saved)).items == clean.items


@pytest.mark.parametrize(
    "spelling",
    ["2026/3/4", "2026年3月4日", "4 Mar 2026", "March 4, 2026 2:30 PM", "04-Mar-26", "4.3.2026", "20260304", "46085"],
)
def test_unambiguous_dates_are_read(write, found, spelling):
    (draft,) = found(write("a.csv", f"text;at\nx;{spelling}\n")).drafts
    assert draft.at.astimezone().date() == date(2026, 3, 4)


@pytest.mark.parametrize(
    ("spelling", "reason"),
    [("04/03/2026", "ambiguous date"), ("25/03/2026 ?", "bad date"), ("March 4", "bad date"), ("2026", "bad date")],
)
def test_other_dates_are_named_and_not_guessed(write, found, spelling, reason):
    result = found(write("a.csv", f"text;at\nx;{spelling}\ny;\n"))
    assert (result.texts, result.reasons) == (["y"], [reason])
    assert result.skipped[0].place.endswith("a.csv:2")


def test_one_clear_date_settles_the_others(write, found):
    result = found(write("a.csv", "text,at\nx,04/03/2026\ny,25/03/2026\n"))
    assert result.drafts[0].at.astimezone().date() == date(2026, 3, 4)


def test_broken_rows_are_reported(write, found):
    result = found(write("a.csv", 'text,kind\n"two\nlines",fact\na, b,fact\n"open,fact\nlost,fact\n'))
    assert result.texts == ["two\nlines"]
    assert result.reasons == ["more cells than columns", "unbalanced quotes"]
    assert result.skipped[1].detail == "lines 5 to 6 are not read"


def test_row_numbers_of_two_sheets_do_not_overwrite_each_other(write, found):
    one, other = (found(write(f"{text}.csv", f"id,text\n1,{text}\n")).drafts[0] for text in "ab")
    assert one.ref != other.ref


@pytest.mark.parametrize(
    "spelling",
    ["2026-03-04 15:20 UTC+08:00", "2026/3/4 15:20 GMT+8", "2026-03-04 02:20 (UTC-5)", "2026-03-04T07:20 UTC",
     "Wed Mar 04 2026 15:20:00 GMT+0800 (China Standard Time)"],
)  # fmt: skip
def test_a_zone_is_read_with_its_own_sign(write, found, spelling):
    (draft,) = found(write("a.csv", f"text;at\nx;{spelling}\n")).drafts
    assert draft.at == datetime(2026, 3, 4, 7, 20, tzinfo=UTC)


@pytest.mark.parametrize(
    ("spelling", "hour"),
    [("26/3/4 15:20", 15), ("2026/3/4 下午3:20", 15), ("2026/3/4 上午12:20", 0), ("2026/3/4 下午 12:20:00", 12),
     ("26年3月4日 星期三 晚上8点20分", 20), ("2026年3月4日 15时20分", 15), ("2026/3/4 中午12:20", 12)],
)  # fmt: skip
def test_dates_as_chinese_sheets_write_them_are_read(write, found, spelling, hour):
    (draft,) = found(write("a.csv", f"内容,日期\n连接池,{spelling}\n")).drafts
    assert (draft.text, draft.at) == ("连接池", datetime(2026, 3, 4, hour, 20).astimezone())


@pytest.mark.parametrize(
    ("other", "day"), [("", None), ("26/3/4", date(2025, 3, 26)), ("25/03/2026", date(2026, 3, 25))]
)
def test_a_short_year_at_either_end_needs_another_date_to_settle_it(write, found, other, day):
    result = found(write("a.csv", f"text,at\nx,25/03/26\ny,{other}\n"))
    assert result.drafts[0].at.astimezone().date() == day if day else result.reasons == ["ambiguous date"]


@pytest.mark.parametrize(
    "header", ["Title,Description", "Name,Description", "Question,Answer", "Title,Notes", "标题,描述"]
)
def test_a_description_is_the_text_where_there_is_no_other(write, found, header):
    assert found(write("a.csv", f"{header}\nVPN,Staging needs it\n")).texts == ["VPN\nStaging needs it"]


@pytest.mark.parametrize("top", ["Memory\n\ntext", "Note\nMemory", "My notes\ntext", "Memory\ntext,mood", "text"])
def test_a_title_above_a_narrow_header_is_no_header(write, found, top):
    assert found(write("a.csv", f"{top}\nUse pnpm\nnote\n")).texts == ["Use pnpm", "note"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_utf_16_with_its_mark_is_read(write, found, name, encoding):
    saved = "\ufeff" * (encoding == "utf-16-be") + CLEAN.replace("\n", "\r\n")
    assert found(write(name, saved.encode(encoding))).texts == ["Use pnpm, not npm", "连接池"]


@pytest.mark.parametrize(("encoding", "text"), [("gbk", "连接池"), ("cp1252", "café")])
@pytest.mark.parametrize(("name", "form"), [("a.csv", "text\n%s"), ("a.md", "- %s"), ("a.jsonl", '{"text": "%s"}\n')])
def test_another_encoding_is_asked_for_and_then_read(write, keyword_store, name, form, encoding, text):
    path = write(name, (form % text).encode(encoding))
    with pytest.raises(harkback.InputError, match="--encoding"):
        keyword_store.import_path(path)
    for wrong in ("klingon", "ascii", "zip"):
        with pytest.raises(harkback.InputError, match=wrong):
            keyword_store.import_path(path, encoding=wrong)
    keyword_store.import_path(path, encoding=encoding)
    assert [record.text for record in keyword_store.records()] == [text]


def test_an_exported_sheet_holds_no_formula_and_imports_again(keyword_store, cli, found, tmp_path):
    texts = ["=SUM(A1:A9) is the total", "'-x' is quoted", 'Two "lines",\n连接池']
    keyword_store.remember_many([{"text": text, "tags": ["a,b"], "applies_to": ["src/**"]} for text in texts])
    cli("export", "o.csv")
    sheet = (tmp_path / "o.csv").read_text("utf-8")
    assert sheet.startswith('\ufeff"text",') and "\n\"'=SUM" in sheet
    assert {(d.text, d.tags, d.applies_to) for d in found(tmp_path / "o.csv").drafts} == {
        (text, ("a,b",), ("src/**",)) for text in texts
    }
    assert "--format" in cli("export", "o.xlsx", check=False).stderr


def test_a_long_cell_is_read_without_raising_the_limit_of_the_whole_process(write, found):
    limit = csv.field_size_limit()
    (draft,) = found(write("a.csv", "text\n" + "a" * (limit + 1))).drafts
    assert len(draft.text) > limit == csv.field_size_limit()
