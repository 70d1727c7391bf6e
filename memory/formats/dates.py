"""Dates as people and spreadsheets spell them. One that can be read in two ways is refused, never guessed."""

import re
import warnings
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from dateutil import parser

from harkback.core.errors import InputError
from harkback.memory.formats.json_values import moment

Order = Literal["day", "month"]

_NUMERIC = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_CHINESE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?[日号]")
_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?|(?!20\d{10}$)\d{9,13}(?:\.\d+)?")
"""A day number or a Unix time. 202603041030 is a date and time, not a moment of 1976."""
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_FILLERS = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
_ADVICE = "write it as 2026-03-31 or 2026-03-31T14:00Z"


class AmbiguousDateError(InputError):
    """Day and month could be either way round."""


def order_of(text: str) -> Order | None:
    """Which of day and month comes first, if this date shows it."""
    if not (match := _NUMERIC.match(text.strip())):
        return None
    first, second = int(match[1]), int(match[3])
    if second > 12:
        return "month" if first <= 12 else None
    return "day" if first > 12 or match[2] == "." else None


def read_date(text: str, order: Order | None = None) -> datetime:
    """Read a whole date, with its time if it has one. `order` is what other dates of the same file show."""
    text = _CHINESE.sub(r"\1-\2-\3 ", text).strip()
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
    if numeric and not order and int(numeric[1]) != int(numeric[3]):
        raise AmbiguousDateError(f"could be day/month or month/day; {_ADVICE}")
    with suppress(ValueError, ArithmeticError, parser.UnknownTimezoneWarning), warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        day_first = bool(numeric) and order == "day"
        one, other = (parser.parse(text[:100], default=filler, dayfirst=day_first) for filler in _FILLERS)
        # They differ when the year, month or day was missing and had to be filled in.
        if one == other:
            return one
    raise InputError(f"is not a whole date in a known time zone; {_ADVICE}")
