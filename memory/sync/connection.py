"""A connection to PostgreSQL: with TLS off this machine, never hanging, and with the driver's errors translated."""

import ipaddress
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from harkback.core.errors import InputError, SyncError

PATIENCE_S = 30.0

_CONNECT_S = 5
_OLDEST = 150000
_SECRETS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")
_RACES = (errors.SerializationFailure, errors.UniqueViolation, errors.DeadlockDetected)


class OvertakenError(SyncError):
    """Another store changed the same rows first."""


def without_secrets(url: str, **overrides: str) -> str:
    """The connection string that is kept. No error repeats the URL, which may hold a password."""
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise InputError("The server is not given as postgresql://ROLE@HOST/DATABASE or service=NAME.") from None
    if any(name in given for name in _SECRETS):
        raise InputError("Take the password out of the URL, and put it in ~/.pgpass, a service file or PGPASSWORD.")
    return make_conninfo(url, **overrides)


def options(conninfo: str) -> dict[str, str]:
    """Where a connection string leads once service files and variables are read, and the TLS that it needs there."""
    # libpq resolves every option before it refuses this one, and so opens no socket.
    probe = psycopg.pq.PGconn.connect_start(make_conninfo(conninfo, target_session_attrs="unconnected").encode())
    known = {option.keyword.decode(): option.val.decode() for option in probe.info if option.val}
    probe.finish()
    chosen: dict[str, str] = {name: known[name] for name in ("host", "hostaddr", "port", "sslmode") if name in known}
    if not all(map(_is_local, (known.get("hostaddr") or known.get("host", "")).split(","))):
        if (mode := known.get("sslmode", "prefer")) in ("disable", "allow"):
            raise InputError(f"A server that is not on this machine needs TLS, which sslmode={mode} rules out.")
        chosen["sslmode"] = "require" if mode == "prefer" else mode
    return chosen


class Connection:
    """It keeps no state between transactions, so a pooler may stand in between."""

    def __init__(self, conninfo: str) -> None:
        fixed = make_conninfo(conninfo, **options(conninfo), client_encoding="utf8", application_name="harkback")
        try:
            self._pg = psycopg.connect(fixed, autocommit=True, prepare_threshold=None, connect_timeout=_CONNECT_S)
        except psycopg.Error as error:
            raise SyncError(f"The server cannot be reached: {_cause(error)}") from None
        info = self._pg.info
        self.user = info.user
        self.label = f"{info.user}@{info.host}:{info.port}/{info.dbname}"
        if info.server_version < _OLDEST or info.parameter_status("server_encoding") != "UTF8":
            self.close()
            raise SyncError("Sync needs PostgreSQL 15 or later, and a database whose encoding is UTF8.")

    @property
    def is_open(self) -> bool:
        return not self._pg.closed

    def rows(self, sql: str, values: Sequence[Any] | Mapping[str, Any] | None = None) -> list[Any]:
        # A server that is frozen still acknowledges packets, so neither its timeouts nor TCP's would fire.
        watch = threading.Timer(PATIENCE_S, self.cut)
        watch.daemon = True
        watch.start()
        try:
            cursor = self._pg.execute(sql, values)
            return cursor.fetchall() if cursor.description else []
        except _RACES as error:
            raise OvertakenError(_cause(error)) from None
        except psycopg.Error as error:
            if self._pg.closed:
                raise SyncError("The server has stopped answering.") from None
            raise SyncError(f"The server refused: {_cause(error)}") from None
        finally:
            watch.cancel()

    def value(self, sql: str, values: Sequence[Any] | None = None) -> Any:
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        # A laptop that goes to sleep in here must not keep the others waiting.
        self.rows(
            """BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '25s';
               SET LOCAL idle_in_transaction_session_timeout = '20s'"""
        )
        try:
            yield
        except BaseException:
            with suppress(SyncError):
                self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    def cut(self) -> None:
        """End a wait for the server. Any thread may call it."""
        with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(self._pg.fileno())) as twin:
            twin.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._pg.close()


def _is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host in ("", "localhost") or host.startswith(("/", "@"))


def _cause(error: psycopg.Error) -> str:
    """The first line alone, as the details may quote a row."""
    line = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    return " ".join(line.removeprefix("connection failed: ").split()).rstrip(".") + "."
