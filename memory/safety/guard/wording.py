"""The reader's part in the guard: whether a text that is being written is worded to steer an agent."""

import math
from typing import TYPE_CHECKING

from harkback.core.text.sentences import sentence_spans

if TYPE_CHECKING:
    from harkback.models.encoders.reader import Reader

READER_THRESHOLD = 7.0
"""A text is refused from these log-odds on."""

_READ_CHARS = 20_000
_NOTE_SENTENCES = 3


def reader_odds(reader: "Reader", text: str) -> float:
    """The log-odds that the text steers, allowing for its length. Of a very long text only the start is read."""
    text = text[:_READ_CHARS]
    # Each sentence is one more chance of a false alarm, so a text longer than a note needs stronger evidence.
    return reader.judge(text).steers - math.log(max(1, len(sentence_spans(text)) / _NOTE_SENTENCES))
