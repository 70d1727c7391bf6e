"""What the checks of all hosts share."""

from collections.abc import Callable

Probe = Callable[[], str]
"""It says what works, or raises a ValueError that says what does not."""

PATIENCE_S = 30
PROMPT = "Does memory answer?"


class MendedOtherwiseError(Exception):
    """Connecting again would not help, and the message says what would."""
