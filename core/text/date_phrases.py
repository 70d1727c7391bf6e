"""Reads the times that a query speaks of, in English and Chinese."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = {
    word: value
    for words in ("one two three four five six seven eight nine ten eleven twelve".split(), "一二三四五六七八九十")  # noqa: SIM905
    for value, word in enumerate(words, start=1)
} | {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3, "two": 2, "两": 2, "几": 3, "日": 7}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_CHINESE_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_STEPS_BACK = {
    "this": 0,
    "last": 1,
    "previous": 1,
    "本": 0,
    "这": 0,
    "今": 0,
    "上": 1,
    "去": 1,
    "昨": 1,
    "上上": 2,
    "前": 2,
}
_LONGEST_AGO_DAYS = 50 * 365
_YEARS_BACK = 8

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_BEFORE_YEAR = "(?:in|during|since|summer|winter|spring|fall|autumn)"
_COUNT = r"(?P<count>\d{1,3}|a couple of|couple of|a few|few|an?|" + "|".join(list(_NUMBERS)[:12]) + ")"
_HAN_COUNT = r"(?<![\d一二两三四五六七八九十百千万亿])(?P<count>\d{1,3}|[一二两三四五六七八九十几]{1,3})"
_HAN_UNIT = r"个?(?P<unit>天|周|星期|礼拜|月|年)"
_HINT = re.compile(
    r"\d|day|week|month|year|night|morning|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec|[天周期拜月年]"
)


class Window(NamedTuple):
    start: datetime
    end: datetime
    weight: float = 1.0


def read_windows(text: str, now: datetime) -> list[Window]:
    """The periods that a text names. One without a year means the latest such period, and less surely earlier ones."""
    text = text.lower()
    if not _HINT.search(text):
        return []
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    windows: list[Window] = []
    for pattern, read in _READERS:
        if found := pattern.search(text):
            windows += read(found.groupdict(), today)
            text = f"{text[: found.start()]}|{text[found.end() :]}"
    return windows


Parts = dict[str, str]


def _calendar(parts: Parts, today: datetime) -> Iterator[Window]:
    month = parts.get("month")
    number = month and (_MONTHS.index(month[:3]) + 1 if month[:3] in _MONTHS else _number(month))
    day = _number(parts["day"]) if parts.get("day") else None
    stated = parts.get("year") or (parts.get("step") and today.year - _STEPS_BACK[parts["step"]])
    weight = 1.0
    for year in [int(stated)] if stated else range(today.year, today.year - _YEARS_BACK, -1):
        try:
            start = today.replace(year=year, month=int(number) if month else 1, day=1 if day is None else day)  # type: ignore[arg-type]
        except ValueError:
            continue
        if stated or start <= today:
            yield Window(start, _period(start, "day" if day else "month" if month else "year", 0).end, weight)
            weight = 0.7


def _relative(parts: Parts, today: datetime) -> Iterator[Window]:
    unit = _CHINESE_UNITS.get(parts["unit"], parts["unit"])
    window = _period(today, unit, _STEPS_BACK[parts["step"]])
    if weekday := parts.get("weekday"):
        window = _period(window.start + timedelta(days=_NUMBERS.get(weekday, 7) - 1), "day", 0)
    yield window


def _ago(parts: Parts, today: datetime) -> Iterator[Window]:
    unit = _UNIT_DAYS[_CHINESE_UNITS.get(parts["unit"], parts["unit"])]
    days = _number(parts.get("count") or "a") * unit
    if 0 < days <= _LONGEST_AGO_DAYS:
        then = today - timedelta(days=days)
        if parts.get("span"):
            yield Window(then, today + timedelta(days=1))
        else:
            yield Window(then - timedelta(days=unit // 2), then + timedelta(days=unit // 2 + 1))


def _named_day(parts: Parts, today: datetime) -> Iterator[Window]:
    name = parts["name"]
    if name in (*_WEEKDAYS, "weekend"):
        back = (today.weekday() - (5 if name == "weekend" else _WEEKDAYS.index(name)) - 1) % 7 + 1
    else:
        back = 2 if "before" in name else 1 if name in ("yesterday", "last night") else 0
    start = today - timedelta(days=back)
    yield Window(start, start + timedelta(days=2 if name == "weekend" else 1))


def _period(day: datetime, unit: str, back: int) -> Window:
    """The calendar day, week, month or year that lies `back` before the one that holds `day`."""
    if unit in ("day", "week"):
        length = timedelta(days=_UNIT_DAYS[unit])
        start = day - timedelta(days=day.weekday() if unit == "week" else 0) - length * back
        return Window(start, start + length)
    span = 1 if unit == "month" else 12
    first = (day.year * 12 + day.month - 1) // span * span - back * span
    start, end = (day.replace(year=index // 12, month=index % 12 + 1, day=1) for index in (first, first + span))
    return Window(start, end)


def _number(word: str) -> int:
    if word.isdecimal():
        return int(word)
    tens, ten, ones = word.partition("十")
    return _NUMBERS.get(tens, 1) * 10 + _NUMBERS.get(ones, 0) if ten else _NUMBERS.get(word, 0)


_HAN_DAY = r"(?P<day>[0-3]?\d|[一二三四五六七八九十]{1,3}) ?[日号]"
_HAN_WEEKDAY = r"(?P<weekday>[一二三四五六日天](?![共些直起]))"
_HAN_MONTH = rf"(?P<month>[01]?\d|十[一二]?|[一二三四五六七八九]) ?月份?(?: ?{_HAN_DAY})?"
# The more exact forms come first, and take their words out of the text.
_READERS: list[tuple[re.Pattern[str], Callable[[Parts, datetime], Iterator[Window]]]] = [
    (re.compile(pattern, re.ASCII), read)
    for pattern, read in (
        (rf"(?<![\w.-]){_YEAR}[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d)(?!\d)", _calendar),
        (rf"\b{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
        (rf"\b{_MONTH} {_DAY},? ?{_YEAR}", _calendar),
        (rf"\b{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (rf"\b{_MONTH} {_DAY}(?![.:]\d)", _calendar),
        (rf"\b(?:on|the) {_DAY} (?:of )?{_MONTH}", _calendar),
        (rf"\b(?:in|during|since|last|early|late|mid|(?:end|start|beginning|week|month) of)[ -]{_MONTH}", _calendar),
        (rf"\b{_BEFORE_YEAR} (?:of )?{_YEAR}(?! ?(?:ms|px|byte|line))", _calendar),
        (rf"\b(?P<span>past|last) {_COUNT} (?P<unit>day|week|month|year)s\b", _ago),
        (r"\b(?P<span>past|the last) (?P<unit>day|week|month|year)\b(?! of)", _ago),
        (rf"(?<![\w,.]){_COUNT} (?P<unit>day|week|month|year)s? ago\b", _ago),
        (r"\b(?P<step>this|last|previous) (?P<unit>week|month|year)\b(?! of)", _relative),
        (r"\b(?P<name>day before yesterday|yesterday|last night|today|this morning)\b", _named_day),
        (rf"\b(?:last|on|past) (?P<name>{'|'.join(_WEEKDAYS)}|weekend)\b", _named_day),
        (rf"(?:(?<!\d){_YEAR} ?|(?P<step>[今去前]))年 ?{_HAN_MONTH}", _calendar),
        (rf"(?<![\d十]){_HAN_MONTH}", _calendar),
        (rf"(?<!\d){_YEAR} ?年(?![之以]?前)", _calendar),
        (rf"(?P<span>最近|过去|近) ?{_HAN_COUNT} ?{_HAN_UNIT}", _ago),
        (rf"{_HAN_COUNT} ?{_HAN_UNIT}[之以]?前", _ago),
        (rf"(?P<step>上上|上|本|这)个?(?P<unit>周|星期|礼拜)(?![期边围]){_HAN_WEEKDAY}?", _relative),
        (r"(?P<step>上上|上|本|这)个?(?P<unit>月)", _relative),
        (r"(?<![之以目当提过失])(?P<step>[今昨去前])(?P<unit>[天年])", _relative),
    )
]  # fmt: skip
