"""Find, in linear time, which of many rules are worth running on a text."""

from collections.abc import Sequence

import re2

_MEMORY_BYTES = 16 << 20


class Prefilter:
    """RE2 patterns compiled into a few automata, each of which reads a text once.

    An automaton's states multiply with the patterns that it holds. Once they outgrow its memory it keeps rebuilding
    them, and several small automata are faster than one.
    """

    def __init__(self, patterns: Sequence[str], *, automata: int = 1) -> None:
        options = re2.Options()
        options.max_mem = _MEMORY_BYTES // automata
        self._automata = [re2.Set.SearchSet(options) for _ in range(automata)]
        for position, pattern in enumerate(patterns):
            self._automata[position % automata].Add(pattern)
        for automaton in self._automata:
            automaton.Compile()

    def matching(self, text: str) -> list[int]:
        """The positions, in ascending order, of the patterns that occur in the text."""
        encoded = text.encode(errors="replace")
        positions: list[int] = []
        for first, automaton in enumerate(self._automata):
            if found := automaton.Match(encoded):
                positions += [first + place * len(self._automata) for place in found]
        return sorted(positions)
