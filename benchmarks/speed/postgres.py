"""A throwaway PostgreSQL on loopback, for the benchmark and the tests of sync."""

import os
import shutil
import socket
import subprocess
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import psycopg

from harkback.core.errors import InputError

ADMIN = "admin"


def programs() -> Path | None:
    """The folder of the server's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).parent if found else None


class ScratchServer:
    def __init__(self, *, durable: bool = True) -> None:
        if (folder := programs()) is None:
            raise InputError("PostgreSQL is not installed. On Debian, run `apt-get install postgresql`.")
        self._programs, self._durable, self._numbers = folder, durable, count()
        self._scratch = TemporaryDirectory(prefix="harkback-postgres-")
        self.data = Path(self._scratch.name)
        # PostgreSQL does not run as root.
        self._user = "nobody" if sys.platform != "win32" and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.data, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = int(free.getsockname()[1])

    def __enter__(self) -> Self:
        self._run("initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C", f"--username={ADMIN}")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._scratch.cleanup()

    def start(self) -> None:
        with (self.data / "postgresql.conf").open("a", encoding="utf-8") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            settings.write(f"fsync = {self._durable}\n")
        self._run("pg_ctl", "start", "--wait", "--log", str(self.data / "log"))

    def stop(self) -> None:
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def url(self, role: str, database: str) -> str:
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement: str, *, role: str = ADMIN, database: str = "postgres") -> list[Any]:
        with psycopg.connect(self.url(role, database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_database(self, owner: str) -> str:
        name = f"team_{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} OWNER {owner}")
        return name

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self._programs / program), "--pgdata", str(self.data), *arguments]
        subprocess.run(command, check=True, capture_output=True, cwd=self.data, user=self._user, timeout=120)


def make_clone(folder: Path, remote: str) -> Path:
    """An empty repository that has this remote. Nothing is fetched."""
    for arguments in (["init", "--quiet", str(folder)], ["-C", str(folder), "remote", "add", "origin", remote]):
        subprocess.run(["git", *arguments], check=True, capture_output=True)
    return folder
