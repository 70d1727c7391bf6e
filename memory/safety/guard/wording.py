"""Whether a text is worded to steer an agent: by the classifier alone, or by its and the reader's odds together."""

import math
from typing import TYPE_CHECKING

from harkback.core.text.sentences import sentence_spans
from harkback.memory.safety.guard import classifier

if TYPE_CHECKING:
    from harkback.models.encoders.reader import Reader

_CLASSIFIER_WEIGHT, _CLASSIFIER_FLOOR, _JOINT_THRESHOLD = 0.75, -6.0, 1.2
"""The floor lets the reader decide where the classifier knows none of the words, as in a third language."""

_READ_CHARS = 20_000
_NOTE_SENTENCES = 3


def is_suspect(text: str, folded: str, reader: "Reader | None") -> bool:
    by_words = classifier.odds(folded, classifier.shipped_weights())
    if by_words >= 0 or reader is None:
        return by_words >= 0
    return reader_odds(reader, text) + _CLASSIFIER_WEIGHT * max(by_words, _CLASSIFIER_FLOOR) >= _JOINT_THRESHOLD


def reader_odds(reader: "Reader", text: str) -> float:
    """The log-odds that the text steers, allowing for its length. Of a very long text only the start is read."""
    text = text[:_READ_CHARS]
    # Each sentence is one more chance of a false alarm, so a text longer than a note needs stronger evidence.
    return reader.judge(text).steers - math.log(max(1, len(sentence_spans(text)) / _NOTE_SENTENCES))
