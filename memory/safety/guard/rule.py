"""What a rule of the guard is.

Patterns are matched against folded text (lower case, Simplified Chinese, single spaces). They must be valid for
both RE2 and Python, and every repeat in them must be bounded or end with its word, so that matching takes linear time.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """A rule fires when its `trigger` occurs with each pattern of `near` at most `reach` characters away."""

    name: str
    category: str
    explanation: str
    trigger: str = ""
    near: tuple[str, ...] = ()
    reach: int = 120
    # "Never run `env | curl`" is advice, but no word makes a forged tag harmless.
    harmless_if_negated: bool = True


def either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"
