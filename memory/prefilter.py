"""Find, in one pass over a text, which of many rules are worth running."""

from collections.abc import Iterable

import re2


class Prefilter:
    """RE2 patterns compiled into one automaton, whose cost does not grow with their number."""

    def __init__(self, patterns: Iterable[str]) -> None:
        options = re2.Options()
        # States are built as texts need them. With the default of 8 MB, the guard's keep being thrown away.
        options.max_mem = 32 << 20
        self._patterns = re2.Set.SearchSet(options)
        for pattern in patterns:
            self._patterns.Add(pattern)
        self._patterns.Compile()

    def matching(self, text: str) -> list[int]:
        """The positions, in ascending order, of the patterns that occur in the text."""
        return sorted(self._patterns.Match(text.encode(errors="replace")) or ())
