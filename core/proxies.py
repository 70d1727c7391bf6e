"""Makes the proxy variables readable for HTTP clients."""

import os


def name_socks_version() -> None:
    """Desktops and proxy tools write `socks://`, which httpx refuses. They mean SOCKS5."""
    for name, value in list(os.environ.items()):
        if name.lower() in ("all_proxy", "http_proxy", "https_proxy") and value.startswith("socks://"):
            os.environ[name] = value.replace("socks", "socks5", 1)
