"""Times as the store keeps them: microseconds since 1970."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

DAY = 86_400_000_000

_START = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def now() -> datetime:
    return datetime.now(UTC)


def to_ticks(moment: datetime) -> int:
    return (moment - _START) // _TICK


@lru_cache(maxsize=64)  # A record's three times are mostly the same.
def from_ticks(ticks: int) -> datetime:
    return _START + _TICK * ticks
