"""From a reader's loose values to validated items."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

from pydantic import ValidationError

from harkback.core.errors import InputError
from harkback.core.records import Status
from harkback.core.requests.types import describe
from harkback.core.requests.write import MemoryDraft, TurnDraft
from harkback.memory.formats.items import Conversation, Item, Note, Skipped

BATCH_TURNS = 500
BATCH_CHARS = 4_000_000

_ORIGIN = ("session", "project", "parent", "branch", "copied_from", "ids_of")


def digest(*parts: object) -> str:
    """A short key for something that has no id of its own."""
    return blake2b("\x00".join(map(str, parts)).encode(errors="replace"), digest_size=10).hexdigest()


def by_agent(system: str, key: str | None, text: str) -> dict[str, Any]:
    """The first values of a memory that a model wrote in another system, which knows it by `key`."""
    return {"text": text, "ref": f"{system}:{key or digest(text)}", "source": system, "author": "agent"}


def note(
    place: str,
    values: dict[str, Any],
    *,
    status: Status = "active",
    supersedes_ref: str | None = None,
    trusted: bool = True,
) -> Note | Skipped:
    try:
        return Note(MemoryDraft.model_validate(values), status, supersedes_ref, trusted, place)
    except ValidationError as error:
        return Skipped(place, "bad row", describe(error))


def turn(place: str, values: dict[str, Any]) -> TurnDraft | Skipped:
    try:
        return TurnDraft.model_validate(values)
    except ValidationError as error:
        return Skipped(place, "bad row", describe(error))


def batched(items: Iterable[Item]) -> Iterator[Item]:
    """Join neighbouring pieces of one conversation, up to a bounded size."""
    batch: Conversation | None = None
    chars = 0
    try:
        for item in items:
            if not isinstance(item, Conversation):
                yield item
                continue
            if batch and _same(batch, item) and len(batch.turns) < BATCH_TURNS and chars < BATCH_CHARS:
                batch.turns.extend(item.turns)
            else:
                if batch:
                    yield batch
                batch, chars = item, 0
            chars += sum(len(each.text) for each in item.turns)
    except InputError:
        # What came before the damage in a file is still good.
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _same(one: Conversation, other: Conversation) -> bool:
    same = all(getattr(one, key) == getattr(other, key) for key in _ORIGIN)
    return same and not other.rewound
