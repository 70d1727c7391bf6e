"""The service's life: only one for a store, and only a newer version takes its place.

It exits on `harkback stop`, after `service_idle_minutes` without a request, when its store is deleted, and within a
minute of an upgrade. The next event starts a fresh one. If it fails to start, adapters try again every 30 s. A
migration takes a lock and a backup, and an older process can no longer write afterwards.

It follows `config.toml`, and what other processes write, purge or restore. A command whose `HARKBACK_*` variables
differ from the service's opens the store itself. Embedding, index upkeep and learning run between recalls. Captures
have a thread of their own, and `harkback import` runs in its own process at low priority.

In the store's folder, `service.address` has its port and process id, `service.log` its redacted warnings and errors,
and `unread/` the notes of logs that are still to be read. Only you can read `owner.token` and `adapter.token`. To
change a token, stop the service and delete its file.
"""

import os
import secrets
import socket
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from harkback.core.errors import StoreError
from harkback.service import address, client

_HELLO_S, _HANDOVER_S = 2, 30


def serve(home: Path, port: int | None, announce: Callable[[str], None]) -> None:
    """Run the service until it is stopped or long idle. Return at once if the store has one."""
    from harkback.core.settings import LiveSettings

    port = LiveSettings(home, {})().service_port if port is None else port
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = _lock(home)
        if other := _take_over(home, lock):
            (home / client.STARTING).unlink(missing_ok=True)
            announce(f"The service is already running (version {other.version}, process {other.pid}).")
            return
    except OSError as error:
        raise StoreError(f"The store in {home} cannot be used: {error.strerror}.") from None
    try:
        with _listen(port) as listener:
            port = listener.getsockname()[1]
            owner, adapter = _token(home, client.OWNER_TOKEN), _token(home, client.ADAPTER_TOKEN)
            client.write(str(home), client.STARTING, b"")
            # Whoever connects from now on is answered as soon as the slow imports below are done.
            client.write(str(home), client.ADDRESS, f"{port} {os.getpid()}\n".encode())
            announce(f"Serving {home} at http://127.0.0.1:{port} (process {os.getpid()}).")
            from harkback.service.server import run

            run(home, listener, owner, adapter)
    finally:
        address.withdraw(home)
        lock.release()


def stop(home: Path) -> bool:
    """Stop the service and wait until it has gone. False if there was none."""
    if not (home / client.LOCK).exists():
        return False
    if was_running := not _acquired(lock := _lock(home)):
        _take_over(home, lock, from_any=True)
    (home / client.STARTING).unlink(missing_ok=True)
    lock.release()
    return was_running


def _lock(home: Path) -> FileLock:
    return FileLock(home / client.LOCK, mode=0o600)


def _acquired(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0.05, poll_interval=0.01)
    except Timeout:
        return False
    return True


def _take_over(home: Path, lock: FileLock, *, from_any: bool = False) -> client.Link | None:
    """Take the lock from an older service, or `from_any`. Otherwise return the service that keeps it."""
    deadline = time.time() + _HANDOVER_S
    while not _acquired(lock):
        with suppress(OSError), closing(client.Link(str(home), time.time() + _HELLO_S)) as link:
            if not (from_any or client.is_older(link.version)):
                return link
            link.post("/stop", b"", client.OWNER_TOKEN, time.time() + _HELLO_S)
        if time.time() > deadline:
            raise _unresponsive(home)
    return None


def _unresponsive(home: Path) -> StoreError:
    process = ""
    with suppress(OSError, IndexError):
        process = f" It is process {client.read(str(home), client.ADDRESS).split()[1]}."
    return StoreError(f"The service of {home} is busy or hung.{process} Ending it loses nothing that was saved.")


def _listen(port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if sys.platform != "win32":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(("127.0.0.1", port))
        listener.listen(512)
    except OSError as error:
        listener.close()
        raise StoreError(f"Port {port} cannot be used: {error.strerror}. Change the setting service_port.") from None
    return listener


def _token(home: Path, name: str) -> str:
    """A token lasts across starts, unless others could read its file."""
    path = home / name
    with suppress(FileNotFoundError):
        exposed = sys.platform != "win32" and path.stat().st_mode & 0o077
        if len(token := client.read(str(home), name)) >= 32 and token.isascii() and token.isalnum() and not exposed:
            return token
        path.unlink()
    client.write(str(home), name, (token := secrets.token_hex(32)).encode())
    return token
