"""Work for child processes, which fork from one that has Harkback loaded and so start at once."""

import json
import multiprocessing
import random
import time
import zlib
from itertools import count

import numpy as np

import harkback
from harkback.core.vectors import unit
from harkback.indexing.storage import database

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["harkback.store", "pytest"])

FIRST_MIGRATIONS = list(database.MIGRATIONS)
IMPORTED_ROWS = 150


class HashEncoder:
    """Vectors without meaning, at no cost."""

    identity = "hash"
    centre = np.zeros(32, np.float32)

    def encode(self, texts, *, query=False, workers=1):
        rows = [np.random.default_rng(zlib.crc32(text.encode())).normal(size=32) for text in texts]
        return unit(np.array(rows, np.float32))


def open_hashed(home, **options):
    return harkback.open(home, encoder=HashEncoder(), **options)


def notes(prefix, number, project="shop"):
    return [
        {"ref": f"{prefix}n{n}", "text": f"Shelf {prefix}n{n} holds bolts.", "project": project} for n in range(number)
    ]


def migrations_of(home):
    return [*FIRST_MIGRATIONS, *sorted(home.parent.glob("step-*.sql"))]


# Each of these goes on until it is killed, and yields the refs whose writing was acknowledged.


def writing(home, name):
    with open_hashed(home) as store:
        for n in count():
            yield [store.remember(**notes(f"{name}s{n}", 1)[0]).ref]
            turns = [{"role": "user", "ref": note["ref"], "text": note["text"]} for note in notes(f"{name}t{n}", 2)]
            yield [turn.ref for turn in store.capture(name, turns, project="shop")]
            yield [record.ref for record in store.remember_many(notes(f"{name}whole{n}", 40))]


def importing(home, name):
    with open_hashed(home) as store:
        for n in count():
            rows = notes(f"{name}i{n}", IMPORTED_ROWS)
            (draft := home.parent / "draft").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            store.import_path(draft.replace(home.parent / "last.jsonl"))
            yield [row["ref"] for row in rows]


def reindexing(home, name):
    with open_hashed(home) as store:
        for n in count():
            yield [store.remember(**notes(f"{name}r{n}", 1)[0]).ref]
            store.reindex(vectors=n % 2 == 1)
            store.wait_indexed()


def migrating(home, name):
    for n in count():
        step = len(migrations_of(home))
        (draft := home.parent / "draft").write_text(
            f"CREATE TABLE step_{step} (x); UPDATE records SET at = at + 1; INSERT INTO step_{step} VALUES (1);"
        )
        draft.replace(home.parent / f"step-{step:05}.sql")
        database.MIGRATIONS = migrations_of(home)
        with harkback.open(home, encoder="none") as store:
            yield [store.remember(**notes(f"{name}m{n}", 1)[0]).ref]


def learning(home, name):
    with open_hashed(home) as store:
        for n in count():
            session = f"{name}l{n}"
            said = [
                f"Always run the {session} linter before you commit.",
                f"We decided to use {session} for the queue.",
            ]
            turns = [{"role": "user", "ref": f"{session}n{i}", "text": text} for i, text in enumerate(said)]
            yield [turn.ref for turn in store.capture(session, turns, project="shop")]
            overcome(store, session, f"lib{session}")
            store.evolve(ended=session)


def overcome(store, session, module):
    error = f"ModuleNotFoundError: No module named '{module}'"
    for command, result in (("pytest", error), (f"pip install {module}", "ok"), ("pytest", "ok")):
        store.observe(
            session, tool="bash", args={"command": command}, result=result, failed=result == error, project="shop"
        )


def until_killed(workload, home, name, pipe):
    for refs in workload(home, name):
        pipe.send(refs)


def mix(call, name, seconds):
    """Read and write in a project of one's own, in words that every client shares. Return the refs and the calls."""
    chance, mine, calls = random.Random(name), {}, 0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline or calls < 8:
        calls += 1
        ref = f"{name}n{calls}"
        text = f"The kiln {ref} is fired with oak."
        seen = []
        match chance.choice(["remember", "capture", "search", "recall", "list", "forget"]) if mine else "remember":
            case "remember":
                mine[ref] = call("remember", text=text, ref=ref, project=name)["id"]
                seen = call("search", query=ref, project=name)
                assert ref in [hit["ref"] for hit in seen], "A write was not found by the next search."
                calls += 1
            case "capture":
                # Every project has a session of this name.
                turns = [{"role": "user", "text": text, "ref": ref}]
                mine[ref] = call("capture", session="talk", turns=turns, project=name)[0]["id"]
            case "search":
                seen = call("search", query="kiln fired with oak", project=name, limit=30)
                assert seen
            case "recall":
                seen = call(
                    "recall",
                    prompt=f"what is the kiln {chance.choice(list(mine))} fired with?",
                    project=name,
                    session=ref,
                )["hits"]
            case "list":
                seen = call("list", project=name, kinds=["note", "turn"])
            case "forget":
                call("forget", id=mine.pop(chance.choice(list(mine))))
        assert {item["ref"] for item in seen} <= mine.keys(), f"{name} saw what is another's, or forgotten: {seen}"
    return list(mine), calls


def library_clients(home, names, seconds):
    """One thread for each name, on one open store."""
    from concurrent.futures import ThreadPoolExecutor

    from harkback.service.operations import OPERATIONS

    with harkback.open(home, encoder="none") as store, ThreadPoolExecutor(len(names)) as pool:

        def call(operation, **arguments):
            return OPERATIONS[operation](store, arguments)

        return list(pool.map(lambda name: mix(call, name, seconds), names))
