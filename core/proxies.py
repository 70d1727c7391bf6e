"""Makes the proxy variables readable for HTTP clients."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def socks_version_named() -> Iterator[None]:
    """Desktops and proxy tools write `socks://`, which httpx refuses. They mean SOCKS5."""
    unnamed = {
        name: value
        for name, value in os.environ.items()
        if name.lower() in ("all_proxy", "http_proxy", "https_proxy") and value.startswith("socks://")
    }
    os.environ.update({name: value.replace("socks", "socks5", 1) for name, value in unnamed.items()})
    try:
        yield
    finally:
        os.environ.update(unnamed)
