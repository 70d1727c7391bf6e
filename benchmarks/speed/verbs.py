"""How long the library's other verbs take, on a copy of a given store."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from harkback.benchmarks.figures import Figure
from harkback.benchmarks.speed.scratch import Sample, scratch_copy
from harkback.benchmarks.speed.timing import costs, seconds
from harkback.core.errors import RefusedError
from harkback.core.records import Record
from harkback.store import Store, open


def measure(home: Path, *, rounds: int, without: Collection[str], note: Callable[[str], None]) -> Iterator[Figure]:
    with scratch_copy(home) as copy, open(copy, background=False) as store:
        store.wait_indexed()
        sample = Sample(store)
        verbs = _everyday(store, sample)
        times: dict[str, list[float]] = {name: [] for name in verbs}
        for record in sample.chance.sample(sample.records, min(rounds + 1, len(sample.records))):
            for name, verb in verbs.items():
                with suppress(RefusedError):
                    times[name].append(seconds(verb, record) * 1000)
        # The first round loads what each verb needs.
        warm = {name: taken[1:] or taken for name, taken in times.items()}
        yield from costs(f"{sample.size:,} records, everyday verbs", warm)
        for name, chore in _chores(store, sample).items():
            if any(text in name for text in without):
                continue
            note(name)
            yield Figure(f"{sample.size:,} records, the whole store", name, "seconds", seconds(chore), "plain")


def _everyday(store: Store, sample: Sample) -> dict[str, Callable[[Record], object]]:
    project, text = sample.project, sample.text
    observe = partial(store.observe, "bench", tool="bash", project=project)
    return {
        "search": lambda _: store.search(text(), project=project),
        "capture": lambda _: store.capture("bench", [{"role": "user", "text": text()}], project=project),
        "recall, after that": lambda record: store.recall(text(), session=record.id, project=project),
        "observe": lambda _: observe(args={"command": f"grep {text()}"}, result=text()),
        "observe a failure": lambda _: observe(args={"command": text()}, result=f"error: {text()}", failed=True),
        "profile": lambda record: store.profile(session=record.id, project=project),
        "explain": lambda _: store.explain(text(), project=project),
        "get": lambda record: store.get(record.id),
        "records": lambda _: store.records(project=project),
        "sift": lambda record: store.sift(record.text[:30], project=project),
        "forget": lambda record: store.forget(record.id),
        "unforget": lambda record: store.unforget(record.id),
        "history": lambda _: store.history(),
        "runs": lambda _: store.runs(),
        "timeline": lambda record: store.timeline(record.id),
        "pending": lambda _: store.pending(),
        "conflicts": lambda _: store.conflicts(),
        "overview": lambda _: store.overview(),
        "trends": lambda _: store.trends(),
        "scenes": lambda _: store.scenes(project=project),
        "experiences": lambda _: store.experiences(project=project),
        "failures": lambda _: store.failures(project=project),
        "skills": lambda _: store.skills(project=project),
        "status": lambda _: store.status(),
    }


def _chores(store: Store, sample: Sample) -> dict[str, Callable[[], object]]:
    return {
        "evolve what is new": partial(store.evolve, "review"),
        "evolve, the first time": store.evolve,
        "evolve again": store.evolve,
        "upkeep": store.upkeep,
        "doctor": store.doctor,
        "export": partial(store.export, len),
        "purge one record": partial(store.purge, sample.records[0].id),
        "backup": store.backup,
        "reindex": store.reindex,
    }
