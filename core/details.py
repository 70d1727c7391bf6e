"""What learning keeps in the `details` of an experience and of a skill."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, field_validator
from pydantic_core import PydanticUseDefault

from harkback.core.records import Record

Origin = Literal["crystallised", "agent", "user", "import"]


class _Details(BaseModel, frozen=True, defer_build=True):
    @classmethod
    def of(cls, record: Record | None) -> Self:
        return cls.model_validate(record.details if record else {})

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """A caller, an import or a teammate can put any JSON there, and one such record must not stop learning."""
        try:
            return validate(value)
        except ValidationError:
            raise PydanticUseDefault from None


class ExperienceDetails(_Details, frozen=True):
    type: str = ""
    error: str | None = None
    purpose: str = ""
    command: str = ""
    steps: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    """How often each of the sessions showed it."""
    occurrences: int = 0
    earned: float | None = None
    """The confidence that its evidence gives it, before any feedback."""


class SkillDetails(_Details, frozen=True):
    """Beside its content, which is a `Bundle`."""

    version: int = 1
    restores: int | None = None
    """The earlier version that this one brought back."""
    origin: Origin = "import"
    """Who wrote it. A skill that the user has edited is the user's."""
    lines: dict[str, str] = {}
    """What each record that it was made from says in its body."""
