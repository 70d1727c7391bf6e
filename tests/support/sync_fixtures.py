"""A real PostgreSQL, and stores that share one project through it."""

import os
from contextlib import ExitStack

import pytest

REMOTE = "git@git.example:acme/shop.git"


@pytest.fixture(scope="session")
def postgres():
    from harkback.benchmarks.speed.postgres import ScratchServer, programs

    if not (programs() or os.environ.get("REQUIRE_POSTGRES")):
        pytest.skip("PostgreSQL is not installed")
    with ScratchServer(durable=False) as server:
        server.sql("CREATE ROLE alice LOGIN; CREATE ROLE bob LOGIN; CREATE ROLE eve LOGIN")
        server.database = server.new_database("alice")
        yield server


class Team:
    def __init__(self, server, folder, stack):
        self.server, self.folder, self.stack, self.count = server, folder, stack, 0

    def url(self, role):
        return self.server.url(role, self.server.database)

    def sql(self, statement, role="admin"):
        return self.server.sql(statement, role=role, database=self.server.database)

    def machine(self, role, *, joined=True, shared=True):
        """A store, with its own clone as `project`. Alice comes first, and grants Bob."""
        import harkback
        from harkback.benchmarks.speed.postgres import make_clone

        self.count += 1
        place = self.folder / f"{role}-{self.count}"
        store = self.stack.enter_context(harkback.open(place / "store", encoder="none", background=False))
        store.project = str(make_clone(place / "shop", REMOTE))
        if joined:
            store.sync_join(self.url(role))
        if joined and shared:
            store.sync_add(store.project)
            if role == "alice":
                store.sync_grant("bob", project=store.project)
        return store


@pytest.fixture
def team(postgres, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    postgres.sql("DROP SCHEMA IF EXISTS harkback CASCADE", database=postgres.database)
    with ExitStack() as stack:
        yield Team(postgres, tmp_path, stack)


def sync(*stores):
    return [store.sync() for store in stores][-1]


def say(store, text, **options):
    return store.remember(text, project=store.project, **options)


def texts(store, status="active"):
    return sorted(record.text for record in store.records(project=store.project, statuses=[status], limit=1000))
