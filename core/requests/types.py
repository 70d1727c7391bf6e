"""The value types of everything that comes from outside, and the one place where it is validated."""

import os
from datetime import date, datetime, time
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from harkback.core.errors import InputError
from harkback.core.hosts import HOSTS

MAX_RECORD_CHARS = 2_000_000
MAX_QUERY_CHARS = 1_000_000
MAX_NAME_CHARS = 4_096

_PLAINER = {"extra_forbidden": "is not a known field", "string_pattern_mismatch": "has a character that is not allowed"}

Model = TypeVar("Model", bound=BaseModel)


class Request(BaseModel, extra="forbid", defer_build=True):
    """An operation's arguments."""


def whole_characters(text: str) -> str:
    """Replace halves of surrogate pairs, which hosts leave where they cut a string and which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _text(value: object) -> object:
    return whole_characters(value) if isinstance(value, str) else value


def _filled(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("must not be empty")
    return text


def _name(value: object) -> object:
    return str(value) if type(value) is int else _text(value)


def _project(value: object) -> object:
    # A Path is a path even when it has a single part, which as a string would be a name.
    return os.path.abspath(value) if isinstance(value, os.PathLike) else _text(value)  # noqa: PTH100


def _moment(value: object) -> object:
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value.strip())
        except ValueError:
            raise ValueError(f"{value[:40]!r} is not a date; write it as 2026-03-31 or 2026-03-31T14:00Z") from None
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time())
    return value


def _through_day(value: object) -> object:
    whole_day = len(value.strip()) <= 10 if isinstance(value, str) else type(value) is date
    moment = _moment(value)
    return datetime.combine(moment, time.max) if whole_day and isinstance(moment, datetime) else moment


def _zoned(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2999:
        raise ValueError("must lie between the years 1900 and 2999")
    return moment if moment.tzinfo else moment.astimezone()


def _host(name: str) -> str:
    if name not in HOSTS:
        raise ValueError(f"must be one of {', '.join(HOSTS)}")
    return name


def _several(value: object) -> object:
    return [value] if isinstance(value, str) else value


Text = Annotated[str, Field(max_length=MAX_RECORD_CHARS), BeforeValidator(_text), AfterValidator(_filled)]
QueryText = Annotated[str, Field(max_length=MAX_QUERY_CHARS), BeforeValidator(_text)]
FilledQueryText = Annotated[QueryText, AfterValidator(_filled)]
Name = Annotated[str, Field(max_length=MAX_NAME_CHARS), BeforeValidator(_name), AfterValidator(_filled)]
ProjectName = Annotated[
    str, Field(max_length=MAX_NAME_CHARS, pattern=r"^[^\x00]*$"), BeforeValidator(_project), AfterValidator(_filled)
]
HostName = Annotated[str, AfterValidator(_host)]
Moment = Annotated[datetime, BeforeValidator(_moment), AfterValidator(_zoned)]
"""A time without a zone is local time."""
LastMoment = Annotated[datetime, BeforeValidator(_through_day), AfterValidator(_zoned)]
"""A date without a time means the end of that day."""
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
OneOrMore = BeforeValidator(_several)
Names = Annotated[tuple[Name, ...], Field(max_length=100), OneOrMore]


def describe(error: ValidationError) -> str:
    """Name each bad field and its fault, without repeating the value, which may hold a secret."""
    faults = []
    for fault in error.errors(include_input=False)[:5]:
        place = ".".join(str(part) for part in fault["loc"])
        message = _PLAINER.get(fault["type"], fault["msg"])
        faults.append(f"{place}: {message}".removeprefix(": ").replace("Value error, ", ""))
    return "; ".join(faults)


def parse(model: type[Model], values: Any) -> Model:
    """Validate outside data, or raise an InputError that names the field."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(describe(error)) from None
