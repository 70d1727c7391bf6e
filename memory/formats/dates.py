"""Dates as people and spreadsheets spell them. One that can be read in two ways is refused, never guessed.

A date may be written as `2026-03-04`, `20260304`, `2026/3/4`, `2026年3月4日`, `4 Mar 2026`, `4.3.2026`, a Unix time
or a spreadsheet's day number. Times such as `下午3:20` and zones such as `UTC+08:00` are read, and a time without a
zone is local. `04/03/2026` and `25/03/26` are read only in CSV, and only if another date in the sheet shows the
order. Otherwise the row is skipped as ambiguous.
"""

import re
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal
from unicodedata import normalize

from dateutil import parser

from harkback.core.errors import InputError
from harkback.memory.formats.json_values import moment

Order = Literal["day", "month", "year"]

_NUMERIC = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)")
_CHINESE = re.compile(r"(\d{4}|\d\d) ?年 ?(\d\d?) ?月 ?(\d\d?) ?[日号]")
_CHINESE_WEEKDAY = re.compile(r"[(（]?(?:星期|周)[一二三四五六日天][)）]?")
_CHINESE_TIME = re.compile(
    r"(凌晨|早上|上午|中午|下午|傍晚|晚上)? ?(\d\d?)(?:[时点]|(?=:))(?::?(\d\d?)分?(?::?(\d\d?)秒?)?)?\Z"
)
_NAMED_OFFSET = re.compile(r"\(?(?:UTC|GMT) ?([-+])(\d\d?)(?::?(\d\d))?\)?(?: \([^()]*\))?\Z", re.IGNORECASE)
"""The parser would read UTC+8 as POSIX does, as eight hours behind."""
_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?|(?!20\d{10}$)\d{9,13}(?:\.\d+)?")
"""A day number or a Unix time. 202603041030 is a date and time, not a moment of 1976."""
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_FILLERS = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
_ADVICE = "write it as 2026-03-31 or 2026-03-31T14:00Z"


class AmbiguousDateError(InputError):
    """Day, month and year could be in more than one order."""


def order_of(text: str) -> Order | None:
    """Which of day, month and year comes first, if this date shows it."""
    if not (match := _NUMERIC.match(text.strip())):
        return None
    first, second = int(match[1]), int(match[3])
    if len(match[4]) == 1 or first > 31:
        return "year" if first > 12 else None
    if second > 12:
        return "month" if first <= 12 else None
    if _has_two_years(match):
        return None
    return "day" if first > 12 or match[2] == "." else None


def _has_two_years(match: re.Match[str]) -> bool:
    """25/03/26 is a day of 2026 in Britain, and one of 2025 in China."""
    return int(match[1]) > 12 and len(match[4]) == 2 and 0 < int(match[4]) <= 31


def _respelled(text: str) -> str:
    text = _CHINESE.sub(lambda found: f"{found[1].rjust(3, '0').rjust(4, '2')}-{found[2]}-{found[3]} ", text)
    text = _CHINESE_WEEKDAY.sub("", normalize("NFKC", text)).strip()
    if not text.isascii():
        text = _CHINESE_TIME.sub(_clock_time, text)
    return _NAMED_OFFSET.sub(lambda found: f" {found[1]}{found[2]:0>2}:{found[3] or '00'}", text)


def _clock_time(found: re.Match[str]) -> str:
    part, hour = found[1], int(found[2])
    if part in ("凌晨", "早上", "上午"):
        hour = 0 if hour == 12 else hour
    elif part and (hour < (11 if part == "中午" else 12) or (part == "晚上" and hour == 12)):
        hour += 12
    return f" {hour}:{found[3] or 0}:{found[4] or 0}"


def read_date(text: str, order: Order | None = None) -> datetime:
    """Read a whole date, with its time if it has one. `order` is what other dates of the same file show."""
    text = _respelled(text[:200])
    if _NUMBER.fullmatch(text):
        count = float(text.replace(",", "."))
        if found := _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86400)) if count < 1e5 else moment(count):
            return found
    if len(text) == 6 and text.isdigit():
        raise AmbiguousDateError(f"could start with the day, the month or the year; {_ADVICE}")
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    numeric = _NUMERIC.match(text)
    order = order_of(text) or order
    if numeric and not order and _has_two_years(numeric):
        raise AmbiguousDateError(f"could start or end with the year; {_ADVICE}")
    if numeric and order == "year" and len(numeric[4]) < 4:
        text, numeric = f"20{numeric[1]:0>2}-{numeric[3]}-{numeric[4]}{text[numeric.end() :]}", None
    if numeric and len(numeric[4]) == 1:
        raise AmbiguousDateError(f"could start or end with the year; {_ADVICE}")
    if numeric and order in (None, "year") and int(numeric[1]) != int(numeric[3]):
        raise AmbiguousDateError(f"could be day/month or month/day; {_ADVICE}")
    with suppress(ValueError, ArithmeticError):
        day_first = bool(numeric) and order == "day"
        one, other = (parser.parse(text[:100], default=at, dayfirst=day_first, tzinfos=_offset) for at in _FILLERS)
        # They differ when the year, month or day was missing and had to be filled in.
        if one == other:
            return one
    raise InputError(f"is not a whole date in a known time zone; {_ADVICE}")


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """None for local time. The parser would take a zone that it does not know for that too."""
    if zone and seconds is None and zone not in time.tzname:
        raise ValueError(zone)
    return seconds
