"""Finds a store's service, makes it prove itself, and starts it. Hooks use this, so it imports next to nothing."""

# `socket` wraps this, and imports enough besides to double a hook's own time.
import _socket
import os
import sys
import time

from harkback import __version__
from harkback.core.home import ADDRESS as ADDRESS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hashlib import sha256
    from subprocess import Popen
else:
    # Loading OpenSSL for `hashlib` or `hmac` takes longer than all of a hook's other imports together.
    try:
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:
        from hashlib import sha256

STARTING, LOCK, LOG = "service.starting", "service.lock", "service.log"
OWNER_TOKEN, ADAPTER_TOKEN = "owner.token", "adapter.token"

_START_S, _RETRY_S = 10, 30
MOST_BODY_BYTES = 32 << 20

_MOST_HELLO_BYTES = 1024
_MOST_LOG_BYTES = 1 << 20


class Link:
    """One connection, on which the listener has shown that it can read this store's files.

    A deadline is a `time.time()`. Every failure is an OSError.
    """

    def __init__(self, home: str, deadline: float) -> None:
        self.home = home
        try:
            self.port = int(read(home, ADDRESS).split()[0])
            self._socket = _socket.socket()
        except (ValueError, IndexError):
            raise ConnectionError("The service's address is not written yet.") from None
        try:
            self._socket.settimeout(max(deadline - time.time(), 0.01))
            self._socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
            self._socket.connect(("127.0.0.1", self.port))
            nonce = os.urandom(16).hex()
            answer = self._exchange(f"GET /hello?{nonce} HTTP/1.1\r\n", b"", deadline, _MOST_HELLO_BYTES)[1]
            shown, self.version, pid, self.environment = answer.decode("ascii").split()
            # A nonce serves once, so the time that this takes tells a stranger nothing of use.
            if shown != proof(read(home, ADAPTER_TOKEN), self.port, nonce):
                raise ValueError
            self.pid = int(pid)
        except (OSError, ValueError, OverflowError) as error:
            self.close()
            raise (
                error if isinstance(error, OSError) else ConnectionError("The listener is not this store's.")
            ) from None

    def post(self, path: str, body: bytes, token: str, deadline: float | None = None) -> tuple[int, bytes]:
        """The status and the body. `token` names the token's file."""
        head = f"POST {path} HTTP/1.1\r\nAuthorization: Bearer {read(self.home, token)}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        if deadline:
            head += f"X-Deadline: {deadline}\r\n"
        try:
            return self._exchange(head, body, deadline, sys.maxsize)
        except ValueError:
            raise ConnectionError("The service's answer is not HTTP.") from None

    def close(self) -> None:
        self._socket.close()

    def _exchange(self, head: str, body: bytes, deadline: float | None, most_bytes: int) -> tuple[int, bytes]:
        self._wait_until(deadline)
        self._socket.sendall(f"{head}Host: 127.0.0.1:{self.port}\r\n\r\n".encode() + body)
        received = bytearray()
        start = end = -1
        while end < 0 or len(received) < end:
            self._wait_until(deadline)
            if not (more := self._socket.recv(1 << 16)) or len(received) + len(more) > most_bytes:
                raise ConnectionError("The service closed the connection.")
            received += more
            if end < 0 and (start := received.find(b"\r\n\r\n") + 4) >= 4:
                end = start + int(received[:start].lower().partition(b"\r\ncontent-length:")[2].partition(b"\r")[0])
        return int(received[9:12]), bytes(received[start:end])

    def _wait_until(self, deadline: float | None) -> None:
        if deadline and time.time() >= deadline:
            raise TimeoutError("The service did not answer in time.")
        self._socket.settimeout(deadline and max(deadline - time.time(), 0.001))


def read(home: str, name: str) -> str:
    with open(os.path.join(home, name), "rb") as file:
        return file.read(256).decode("latin-1").strip()


def proof(token: str, port: int, nonce: str) -> str:
    """HMAC-SHA256. With the port in it, a stranger on an old port cannot pass the question on to the real service."""
    key, signed = token.encode(), f"{port} {nonce}".encode()
    key = (sha256(key).digest() if len(key) > 64 else key).ljust(64, b"\0")
    for pad in (0x36, 0x5C):
        signed = sha256(bytes(byte ^ pad for byte in key) + signed).digest()
    return signed.hex()


def environment() -> str:
    """Differs between two processes whose variables give them different settings."""
    chosen = sorted(item for item in os.environ.items() if item[0].startswith("HARKBACK_") and item[1])
    return proof("", 0, ascii([item for item in chosen if item[0] != "HARKBACK_HOME"]))[:16]


def is_older(version: str, than: str = __version__) -> bool:
    if version == than:
        return False
    from packaging.version import Version

    return Version(version) < Version(than)


def command(home: str) -> list[str]:
    """Runs Harkback on a store. The flags keep a project's own modules from being imported in place of ours."""
    # `-m` would cost every hook the imports of runpy.
    return [sys.executable, "-E", "-P", "-c", "import harkback.__main__", "--home", home]


def find(home: str, deadline: float) -> Link | None:
    """The service, if it is up and no older than this program."""
    try:
        link = Link(home, deadline)
    except OSError:
        return None
    if is_older(link.version):
        link.close()
        return None
    return link


def reach(home: str, deadline: float) -> Link:
    """The service, started if need be."""
    if link := find(home, deadline):
        return link
    child = start(home)
    while time.time() < deadline:
        time.sleep(0.02)
        if child and child.poll():
            # Nobody should wait for this start, and nobody should try again at once.
            os.utime(os.path.join(home, STARTING), (time.time() - _START_S,) * 2)
        hopeful = is_starting(home)
        if link := find(home, deadline):
            return link
        if not hopeful:
            break
    raise ConnectionError(f"Harkback's service is not answering. See {os.path.join(home, LOG)}, or `harkback doctor`.")


def ensure(home: str) -> None:
    """Start the service if it is not up, and do not wait for it."""
    if link := find(home, time.time() + 1):
        link.close()
    else:
        start(home)


def is_starting(home: str) -> bool:
    return _since_start(home) < _START_S


def start(home: str) -> "Popen[bytes] | None":
    """Start the service apart from this process, unless that was tried a moment ago."""
    if _since_start(home) < _RETRY_S:
        return None
    import subprocess

    os.makedirs(home, 0o700, exist_ok=True)
    write(home, STARTING, b"")
    with open(os.path.join(home, LOG), "ab", opener=_private) as log:
        if log.tell() > _MOST_LOG_BYTES:
            log.truncate(0)
        return subprocess.Popen(
            [*command(home), "serve"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=os.path.abspath(os.sep),
            start_new_session=True,
            creationflags=sum(
                getattr(subprocess, flag, 0) for flag in ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
            ),
        )


def write(folder: str, name: str, content: bytes) -> None:
    with open(os.path.join(folder, name), "wb", opener=_private) as file:
        file.write(content)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _since_start(home: str) -> float:
    try:
        return abs(time.time() - os.stat(os.path.join(home, STARTING)).st_mtime)
    except OSError:
        return float("inf")
