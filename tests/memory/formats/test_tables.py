from datetime import date

import pytest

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
    [("04/03/2026", "ambiguous date"), ("25/03/26 ?", "bad date"), ("March 4", "bad date"), ("2026", "bad date")],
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
