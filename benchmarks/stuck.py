"""Replays recorded agent runs through `Store.observe`, beside the formula of system D (dsh-evolve's reset-v1).

The folder holds `labelled.jsonl` (runs whose consecutive steps people have related to each other) and
`openhands.jsonl` (runs with a test harness's verdict), plain or compressed with xz.
"""

import json
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import harkback
from harkback.benchmarks.datasets import find, read_objects

# The recordings have no flag for failure, so it is read from what each harness prints, for both systems alike.
_FAILURE = re.compile(r"\AERROR:|\A\s*(?:Command \w+ returned: )?(?:Error|Failure)\b|exit code (?!0\])-?\d+\]\s*\Z")
# One agent's recordings run on from a result into the next thought, which no tool returned.
_NOT_RESULT = re.compile(r"\AThe result of executing that last command is:\s*|; Thought at iteration.*", re.DOTALL)
_LOOP = ["Repetition"] * 3


class Call(NamedTuple):
    tool: str
    args: Any
    result: str
    failed: bool


class Run(NamedTuple):
    calls: list[Call]
    resolved: bool | None
    loop: int | None
    """The step that completes its first three Repetition labels in a row."""
    held_out: bool
    """Odd lines of each file. The thresholds were chosen on the even ones."""


@dataclass(frozen=True)
class Row:
    system: str
    runs: str
    loops: tuple[int, int]
    """In how many it fired, of how many."""
    in_time: tuple[int, int]
    """Loops in which it fired by the step that completes the three labels."""
    resolved: tuple[int, int]
    unresolved: tuple[int, int]


@dataclass(frozen=True)
class Report:
    rows: list[Row]
    steps: int
    p50_ms: float
    p95_ms: float
    """Of `observe`, over the steps that did not fail, and so have nothing to look up."""
    failed_p50_ms: float | None


def measure(folder: Path, progress: Callable[[int, int], None] | None = None) -> Report:
    if not (runs := list(read_runs(folder))):
        raise harkback.InputError(f"The files in {folder} hold no runs.")
    times: dict[bool, list[float]] = {False: [], True: []}
    ours = []
    with tempfile.TemporaryDirectory() as home, harkback.open(home, encoder="none") as store:
        for number, run in enumerate(runs):
            ours.append(_replay(store, f"run-{number}", run.calls, times))
            if progress:
                progress(number + 1, len(runs))
    theirs = [system_d(run.calls) for run in runs]
    rows = [
        _row(
            system, name, [(run, step) for run, step in zip(runs, fired, strict=True) if run.held_out or name == "all"]
        )
        for name in ("all", "held out")
        for system, fired in (("Harkback", ours), ("System D", theirs))
    ]
    quiet = sorted(times[False]) or [0.0]
    failed = statistics.median(times[True]) if times[True] else None
    return Report(rows, sum(map(len, times.values())), statistics.median(quiet), quiet[len(quiet) * 95 // 100], failed)


def read_runs(folder: Path) -> Iterator[Run]:
    paths = [find(folder, f"{name}.jsonl*", f"traces/{name}.jsonl*") for name in ("labelled", "openhands")]
    if not any(paths):
        raise harkback.InputError(f"{folder} holds neither labelled.jsonl nor openhands.jsonl.")
    for path in filter(None, paths):
        for number, run in enumerate(read_objects(path)):
            try:
                labels = run.get("labels", {}).get("action_action", [])
                loop = next((place + 3 for place in range(len(labels)) if labels[place : place + 3] == _LOOP), None)
                yield Run([_call(step) for step in run["steps"]], run.get("resolved"), loop, number % 2 == 1)
            except (AttributeError, KeyError, TypeError):
                raise harkback.InputError(
                    f"{path}: run {number + 1} needs `steps`, each with `tool`, `args` and `result`."
                ) from None


def system_d(calls: Sequence[Call]) -> int | None:
    """The first step at which D's weighted score reaches 0.65."""
    steps: list[tuple[str, str | None, bool, bool]] = []
    results: list[str] = []
    for place, call in enumerate(calls):
        result = f"{call.tool} {' '.join(call.result.split())[:8_000]}"
        novel = result not in results[-12:]
        results.append(result)
        mutates = not call.failed and bool(re.search("write|edit|patch|bash|pwsh|run_code|terminal", call.tool))
        mutates = mutates and not (isinstance(call.args, dict) and call.args.get("command") == "view")
        key = call.tool + json.dumps(call.args, sort_keys=True)
        steps.append((key, result if call.failed else None, novel, mutates))
        if _score(steps[-6:][::-1]) >= 0.65:
            return place
    return None


def _score(latest_first: list[tuple[str, str | None, bool, bool]]) -> float:
    key, error, _, _ = latest_first[0]
    unproductive = list(takewhile(lambda step: not (step[2] or step[3]), latest_first))
    failures = sum(step[1] is not None for step in unproductive)
    calls = len(list(takewhile(lambda step: step[0] == key, latest_first)))
    errors = len(list(takewhile(lambda step: step[1] == error, latest_first))) if error else 0
    stale = len(list(takewhile(lambda step: not step[2], latest_first)))
    repeat_weight = 0.125 if len(unproductive) == len(latest_first) else 0.25
    signals = ((0.35, failures / 3), (repeat_weight, calls / 3), (0.25, errors / 2), (0.15, stale / 4))
    return sum(weight * min(1, share) for weight, share in signals)


def _call(step: dict[str, Any]) -> Call:
    result = _NOT_RESULT.sub("", step["result"]).rstrip()
    return Call(step["tool"], step["args"], result, bool(_FAILURE.search(result)))


def _replay(store: harkback.Store, name: str, calls: list[Call], times: dict[bool, list[float]]) -> int | None:
    """The first step that gets a reset. Each run is a project of its own, so none learns from another."""
    first = None
    for place, call in enumerate(calls):
        start = time.perf_counter()
        block = store.observe(
            name, tool=call.tool, args=call.args, result=call.result, failed=call.failed, project=name
        )
        times[call.failed].append((time.perf_counter() - start) * 1_000)
        if block.reason == "stuck" and first is None:
            first = place
    return first


def _row(system: str, name: str, fired: list[tuple[Run, int | None]]) -> Row:
    def share(steps: list[int | None]) -> tuple[int, int]:
        return sum(step is not None for step in steps), len(steps)

    loops = [(run.loop, step) for run, step in fired if run.loop is not None]
    return Row(
        system,
        name,
        loops=share([step for _, step in loops]),
        in_time=share([step if step is not None and step <= loop else None for loop, step in loops]),
        resolved=share([step for run, step in fired if run.resolved]),
        unresolved=share([step for run, step in fired if run.resolved is False]),
    )
