"""The words that set memories apart: they help to group and to name them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from harkback.core.records import Record
from harkback.core.text.relations import content_words
from harkback.core.text.terms import analyse, listed, topical
from harkback.core.vectors import Floats
from harkback.indexing.passage_table import term_hash
from harkback.memory.write import quoted_lines

_COLUMNS = 2048
_WORD = re.compile(r"[\u3400-\u9fff]+|[^\W\u3400-\u9fff](?:(?:[^\W\u3400-\u9fff]|[./:+#-])*[^\W\u3400-\u9fff])?")
_BLAND = frozenset(
    listed(
        """use user want prefer like keep need make get go run take give one two three every first new instead rather
        project work set put thing way via etc full still decided
        使用 用户 喜欢 项目 决定 不能 不用 以后 一律 统一 只能"""
    )
)


def spread(memories: Sequence[Record]) -> Counter[str]:
    """In how many of the memories each word occurs."""
    return Counter(word for memory in memories for word in set(content_words(quoted_lines.line_of(memory))))


def weights(memories: Sequence[Record], everywhere: Counter[str]) -> Floats:
    """A unit row for each memory, in which its rarer words weigh more. Words are hashed into the columns."""
    rows = np.zeros((len(memories), _COLUMNS), np.float32)
    for row, memory in zip(rows, memories, strict=True):
        for word in set(content_words(quoted_lines.line_of(memory))) - _BLAND:
            key, rarity = term_hash(word), 1 + math.log(len(memories) / everywhere[word])
            row[key % _COLUMNS] += -rarity if key >> 31 else rarity
    weighed: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-9))
    return weighed


def naming_words(text: str) -> Iterator[tuple[str, str]]:
    """Each word's term, and its spelling."""
    for run in _WORD.findall(text):
        for spelling in topical(analyse(run).words) if "\u3400" <= run[0] <= "\u9fff" else [run]:
            words = content_words(spelling)
            if words and 1 < len(spelling) <= 30 and not spelling[0].isdigit() and words[-1] not in _BLAND:
                yield words[-1], spelling
