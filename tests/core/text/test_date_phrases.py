from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback.core.text.date_phrases import read_windows

NOW = datetime(2026, 6, 10, 15, tzinfo=UTC)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("yesterday", "2026-06-09", "2026-06-10"),
        ("what broke last week?", "2026-06-01", "2026-06-08"),
        ("last month", "2026-05-01", "2026-06-01"),
        ("last Wednesday", "2026-06-03", "2026-06-04"),
        ("in March", "2026-03-01", "2026-04-01"),
        ("in October", "2025-10-01", "2025-11-01"),
        ("on 7 May, 2023", "2023-05-07", "2023-05-08"),
        ("May 7th, 2023", "2023-05-07", "2023-05-08"),
        ("2024-02-29", "2024-02-29", "2024-03-01"),
        ("in 2024", "2024-01-01", "2025-01-01"),
        ("three days ago", "2026-06-07", "2026-06-08"),
        ("the past 2 weeks", "2026-05-27", "2026-06-11"),
        ("上周改了什么", "2026-06-01", "2026-06-08"),
        ("上周三", "2026-06-03", "2026-06-04"),
        ("前天", "2026-06-08", "2026-06-09"),
        ("去年十二月", "2025-12-01", "2026-01-01"),
        ("2025年3月8日", "2025-03-08", "2025-03-09"),
        ("二十天前", "2026-05-21", "2026-05-22"),
    ],
)
def test_period_is_read(text, start, end):
    window = read_windows(text, NOW)[0]
    assert (window.start.date().isoformat(), window.end.date().isoformat()) == (start, end)


@pytest.mark.parametrize(
    "text",
    [
        "the build may fail",
        "50000 years ago",
        "十万年前",
        "march the list",
        "port 2023",
        "2023-13-45",
        "in 2000 ms",
        "0月",
    ],
)
def test_what_is_no_date_gives_none(text):
    assert read_windows(text, NOW) == []


PIECES = "in on last past ago may feb 0 31 999 2023 - a years weeks day 年 月 日 前 上 周 十 几 最近 个".split()  # noqa: SIM905


@given(st.lists(st.sampled_from(PIECES), max_size=7), st.sampled_from(["", " "]), st.sampled_from([1900, 2024, 2999]))
def test_any_text_gives_ordered_windows(pieces, gap, year):
    assert all(start < end for start, end, _ in read_windows(gap.join(pieces), NOW.replace(year=year)))
