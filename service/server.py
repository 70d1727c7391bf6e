"""The running service: its parts, and when it exits."""

import gc
import logging
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import metadata
from pathlib import Path

import uvicorn

import harkback
from harkback.memory.safety.guard import scan
from harkback.memory.safety.secrets.redact import redact
from harkback.service import address, client, malloc_trim
from harkback.service.background import Background
from harkback.service.connecting import dsh
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.syncing import Syncing
from harkback.service.web.app import Web
from harkback.service.web.auth import Keys
from harkback.store import Store

log = logging.getLogger(__name__)

_WATCH_S, _UPGRADE_CHECK_S = 0.5, 30
_WARM_UP_PATIENCE_S = 10
_WARM_UP = "Why does the staging deploy hang? 连接池为什么泄漏？"


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def run(home: Path, listener: socket.socket, owner: str, adapter: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("harkback").handlers.clear()
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    # A recall lets go of the interpreter lock many times, and must not wait 5 ms to get it back each time.
    sys.setswitchinterval(0.0002)
    # uvicorn passes the signal on once it has stopped, which by default would skip all that follows.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    malloc_trim.share()
    with ExitStack() as parts:
        store = parts.enter_context(harkback.open(home, background=False))
        store.serving.never_wait_for_reranker()
        parts.callback((background := Background(store)).close)
        parts.callback(Syncing(background).close)
        parts.callback((intake := CaptureQueue(background)).close)

        def stop() -> None:
            address.withdraw(home)
            server.should_exit = True

        web = Web(background, intake, Keys(listener.getsockname()[1], owner, adapter), stop)
        server = _server(web)
        warming = threading.Thread(target=_warm_up, args=(store, background), name="harkback-warm-up", daemon=True)
        warming.start()
        parts.callback(warming.join, _WARM_UP_PATIENCE_S)
        threading.Thread(
            target=_watch, args=(background, intake, web, stop), name="harkback-watch", daemon=True
        ).start()
        server.run([listener])


def _server(web: Web) -> uvicorn.Server:
    config = uvicorn.Config(
        web.app(),
        loop="asyncio",
        http="httptools",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=600,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


def _watch(background: Background, intake: CaptureQueue, web: Web, stop: Callable[[], None]) -> None:
    """Have the adapters' notes read, and stop when long idle, after an upgrade, or when the store has gone."""
    store, last_busy = background.store, 0
    checked = trimmed = time.monotonic()
    while not background.stopping.wait(_WATCH_S):
        upgraded = False
        if time.monotonic() > checked + _UPGRADE_CHECK_S:
            checked, upgraded = time.monotonic(), _is_upgraded()
        if time.monotonic() > trimmed + malloc_trim.EVERY_S:
            trimmed = time.monotonic()
            malloc_trim.trim()
        limit_s = store.settings.service_idle_minutes * 60
        idle = limit_s and background.idle_s > limit_s and not (background.busy or web.unanswered)
        # Another process may just have written, so the indexer gets one whole round more to find that.
        last_busy = last_busy if idle else background.rounds
        if (idle and background.rounds > last_busy + 1) or upgraded or not address.is_announced(store.home):
            stop()
            return
        with suppress(RuntimeError):  # The intake has just closed.
            intake.read_notes()


def _warm_up(store: Store, background: Background) -> None:
    try:
        store.search(_WARM_UP, all_projects=True)
        scan.scan(redact(_WARM_UP))
        dsh.refresh(store)
    except (harkback.HarkbackError, OSError) as error:
        log.warning("%s", error)
    finally:
        (store.home / client.STARTING).unlink(missing_ok=True)
        # What is loaded by now stays, so no collection during a recall need look at it.
        gc.freeze()
        malloc_trim.trim()
        background.start()


def _is_upgraded() -> bool:
    """After an upgrade this process would import new modules into old code. The next event starts a fresh one."""
    try:
        return client.is_older(harkback.__version__, metadata.version("harkback"))
    except metadata.PackageNotFoundError:
        return False
