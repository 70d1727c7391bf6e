"""One-time links, and the tokens that browsers get for them. Both live in memory, and end with the service.

- A link's code works once, for two minutes. It is in the fragment, which reaches no server or log, and the page takes
  it out of the address before it uses it. A second use signs the first user out, as either may be a stranger.
- The browser's token reaches the operations under `/v1/` and nothing else. It ends when you sign out, after 12 hours
  unused, or when the service exits. The service keeps only its hash.
- There is no cookie. The token is in the storage of the console's own origin and travels in a header, so a page from
  another site or port can neither read nor use it.
- The content security policy allows only the console's own files: no inline script or style, no framing, and no parsing
  of strings as HTML. Addresses hold only ids, so no prompt or memory reaches the browser's history.
"""

import hashlib
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

LINK_S = 120
IDLE_S = 12 * 3600


@dataclass(slots=True)
class _Link:
    until: float
    project: str | None
    spent_on: bytes | None = None


class Passes:
    """Only the event loop's thread uses it."""

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self._now = now
        self._links: dict[bytes, _Link] = {}
        self._tokens: dict[bytes, float] = {}

    def invite(self, project: str | None) -> str:
        """A code that signs one browser in. `project` is where its console opens."""
        now, code = self._now(), secrets.token_urlsafe(32)
        self._links = {key: link for key, link in self._links.items() if link.until > now}
        self._tokens = {key: until for key, until in self._tokens.items() if until > now}
        self._links[_key(code.encode())] = _Link(now + LINK_S, project)
        return code

    def redeem(self, code: bytes) -> tuple[str, str | None] | None:
        """A token and the link's project, or None if the code is unknown, old or spent."""
        link = self._links.get(_key(code))
        if link is None or link.until <= self._now():
            return None
        if link.spent_on:
            # Two have seen the link, and the first may have been the stranger.
            self._tokens.pop(link.spent_on, None)
            return None
        token = secrets.token_urlsafe(32)
        link.spent_on = _key(token.encode())
        self._tokens[link.spent_on] = self._now() + IDLE_S
        return token, link.project

    def admits(self, token: bytes) -> bool:
        if self._tokens.get(key := _key(token), 0) <= self._now():
            return False
        self._tokens[key] = self._now() + IDLE_S
        return True

    def revoke(self, token: bytes) -> None:
        self._tokens.pop(_key(token), None)


def _key(secret: bytes) -> bytes:
    # The time that a lookup takes then tells nothing of the secret.
    return hashlib.sha256(secret).digest()
