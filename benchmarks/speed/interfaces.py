"""What each way of reaching the store adds to the library's own time, on a copy of a given store."""

import asyncio
import http.client
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from mcp import Client, StdioServerParameters

from harkback.benchmarks.figures import Figure
from harkback.benchmarks.speed.scratch import Sample, scratch_copy
from harkback.benchmarks.speed.timing import costs, race, seconds
from harkback.core.errors import StoreError
from harkback.models import idle
from harkback.service import client, daemon, malloc_trim
from harkback.service.connecting import dsh, settings_files
from harkback.service.tools import registry
from harkback.store import Store, open

PYTHON, RECALL, TOOL = "python -c pass", "library recall", "library memory_search"
_BASELINES = {
    "HTTP recall": RECALL,
    "DSH plugin step": RECALL,
    "MCP memory_search": TOOL,
    "hook, prompt": PYTHON,
    "hook, tool result": PYTHON,
    "hook, stop with a new turn": PYTHON,
    "hook, prompt, during an import": "hook, prompt",
    "harkback search": PYTHON,
    "harkback --help": PYTHON,
}
_PROMPTS_PER_SESSION = 10
_MOST_COMMANDS = 40
_PATIENCE_S = 300


@dataclass(frozen=True, slots=True)
class Timing:
    name: str
    p50_ms: float
    p95_ms: float
    baseline: str | None
    """The timing that it is to be compared with."""


@dataclass(frozen=True, slots=True)
class InterfaceReport:
    records: int
    timings: list[Timing]
    cold_start_ms: float
    """From starting the service to its first recall."""
    resident_mb: float | None
    soaked_mb: list[float]
    """Resident memory after each quarter of the further queries."""
    reranking_mb: float | None
    """Resident memory after all of those, and some deep searches."""
    unanswered: int
    """Hooks that gave up waiting. Their times are counted too."""

    def figures(self) -> Iterator[Figure]:
        subject, by_name = f"{self.records:,} records, interfaces", {timing.name: timing for timing in self.timings}
        for name, timing in by_name.items():
            yield Figure(subject, name, "p50 ms", timing.p50_ms, "plain")
            yield Figure(subject, name, "p95 ms", timing.p95_ms, "plain")
            if base := by_name.get(timing.baseline or ""):
                yield Figure(subject, name, "ms over its baseline", timing.p50_ms - base.p50_ms, "plain")
                yield Figure(subject, name, "to its baseline", timing.p50_ms / base.p50_ms, "cost")
        facts = {"ms to its first recall": self.cold_start_ms, "hooks that gave up waiting": self.unanswered}
        facts |= {"MB resident": self.resident_mb} if self.resident_mb else {}
        facts |= {f"MB after quarter {number} of the soak": mb for number, mb in enumerate(self.soaked_mb, start=1)}
        facts |= {"MB with the reranker": self.reranking_mb} if self.reranking_mb else {}
        for name, value in facts.items():
            yield Figure(f"{self.records:,} records, the service", name, "", value, "plain")


def measure(home: Path, *, rounds: int, imported: int, soak: int) -> InterfaceReport:
    with _bench(home) as bench:
        return bench.run(rounds, imported, soak)


def essentials(home: Path, *, rounds: int, learn: bool) -> Iterator[Figure]:
    """The hooks that an agent waits for, the service's memory, and its longest jobs."""
    with _bench(home) as bench:
        bench.start()
        yield from bench.awaited_hooks(rounds)
        yield from bench.jobs(learn=learn)


@contextmanager
def _bench(home: Path) -> Iterator["_Bench"]:
    with scratch_copy(home) as copy:
        # Learning from a store that has never had it would be running beside every measurement.
        (copy / "config.toml").write_text("schedule_enabled = false\n")
        with open(copy, background=False) as store:
            store.wait_indexed()
            try:
                with closing(_Bench(store)) as bench:
                    yield bench
            finally:
                daemon.stop(copy)


class _Bench:
    def __init__(self, store: Store) -> None:
        self._store, self._sample, self._home = store, Sample(store), str(store.home)
        self._project, self._text = self._sample.project, self._sample.text
        self._command = client.command(self._home)
        self._calls: dict[str, Iterator[int]] = {}
        self._unanswered = 0
        self._http = http.client.HTTPConnection("127.0.0.1")

    def start(self) -> None:
        with closing(client.reach(self._home, time.time() + _PATIENCE_S)) as link:
            self._http.port = link.port
        self._headers = {"Authorization": f"Bearer {client.read(self._home, client.OWNER_TOKEN)}"}
        self._over_http(self._text())

    def close(self) -> None:
        self._http.close()

    def awaited_hooks(self, rounds: int) -> Iterator[Figure]:
        """A call that was given something is not counted."""
        calls = {
            "hook, a command that gets nothing": ("Bash", "command", "grep -rn '{}' src"),
            "hook, a read that gets nothing": ("Read", "file_path", "src/{}.py"),
        }
        given = set[tuple[str, str]]()

        def call(name: str, text: str) -> None:
            tool, field, form = calls[name]
            if self._hook("PreToolUse", {"type": "system"}, tool_name=tool, tool_input={field: form.format(text[:20])}):
                given.add((name, text))

        prompts = [self._text() for _ in range(rounds)]
        hooks = {PYTHON: self._python, "hook, prompt": self._prompt} | {name: partial(call, name) for name in calls}
        times = {
            name: kept
            for name, taken in race(hooks, prompts).items()
            if (kept := [ms for ms, text in zip(taken, prompts, strict=True) if (name, text) not in given])
        }
        yield from costs(subject := f"{self._sample.size:,} records, hooks", times)
        for name, taken in times.items():
            yield Figure(subject, name, "ms over it", median(taken) - median(times[PYTHON]), "plain")
        yield Figure(subject, "hooks that gave up waiting", "count", self._unanswered, "plain")

    def jobs(self, *, learn: bool) -> Iterator[Figure]:
        """Each is set against `reindex`, which also goes over the whole store."""
        subject, sizes, times = f"{self._sample.size:,} records, the service", {"at first": self._settled_mb()}, {}
        self._deep([self._text() for _ in range(10)])
        sizes["after a deep search"] = self._settled_mb()
        if learn:
            times["evolve, the first time"] = seconds(self._post, "evolve")
            self._deep([self._text()])
            sizes["after learning and a deep search"] = self._settled_mb()
            time.sleep(idle.IDLE_S)
            sizes["a minute later"] = self._settled_mb()
            times["evolve again"] = min(seconds(self._post, "evolve") for _ in range(3))
            times["purge one record"] = seconds(self._store.purge, self._sample.records[0].id)
            times["reindex"] = seconds(self._store.reindex)
        yield from (Figure(subject, name, "MB resident", mb, "size") for name, mb in sizes.items() if mb)
        for name, taken in times.items():
            yield Figure(subject, name, "seconds", taken, "plain")
            yield Figure(subject, name, "to reindex", taken / times["reindex"], "cost")

    def run(self, rounds: int, imported: int, soak: int) -> InterfaceReport:
        sorts = self._sample.prompts(rounds)
        cold_start_ms = seconds(self.start) * 1000
        timings = [timing for sort, prompts in sorts.items() for timing in _timings(self._asking(prompts), sort)]
        prompts = sorts[""]
        times = race({"hook, tool result": self._tool}, prompts)
        times |= race({"harkback --help": lambda _: self._cli("--help")}, prompts[: rounds // 5])
        resident_mb = self._resident_mb()
        soaked_mb = [self._soak(soak // 4) for _ in range(4 if soak else 0)]
        self._deep(prompts[:_MOST_COMMANDS])
        memory = (resident_mb, soaked_mb, self._resident_mb())
        times |= race({"hook, stop with a new turn": self._stop}, prompts[: rounds // 5])
        with self._importing(imported) as running:
            busy = times["hook, prompt, during an import"] = []
            while not busy or running():
                busy.append(seconds(self._prompt, prompts[len(busy) % rounds]) * 1000)
        timings += _timings(times, "")
        return InterfaceReport(self._sample.size, timings, cold_start_ms, *memory, self._unanswered)

    def _asking(self, prompts: list[str]) -> dict[str, list[float]]:
        in_process: dict[str, Callable[[str], object]] = {RECALL: self._recall, "HTTP recall": self._over_http}
        # Both processes see every prompt once beforehand, so that no interface warms the caches for another.
        race(in_process, prompts)
        times = race(in_process, prompts) | self._plugin(prompts) | self._mcp(prompts)
        times |= race({PYTHON: self._python, "hook, prompt": self._prompt}, prompts)
        return times | race({"harkback search": self._search}, prompts[:_MOST_COMMANDS])

    def _session(self, interface: str) -> str:
        return f"{interface}-{next(self._calls.setdefault(interface, count())) // _PROMPTS_PER_SESSION}"

    def _recall(self, prompt: str) -> None:
        self._store.recall(prompt, session=self._session("library"), project=self._project)

    def _over_http(self, prompt: str) -> None:
        self._post("recall", prompt=prompt, session=self._session("http"), project=self._project)

    def _deep(self, queries: list[str]) -> None:
        for query in queries:
            self._post("search", query=query, project=self._project, deep=True)

    def _post(self, operation: str, **arguments: object) -> None:
        self._http.request("POST", f"/v1/{operation}", json.dumps(arguments).encode(), self._headers)
        answer = json.loads((response := self._http.getresponse()).read())
        if response.status != http.client.OK:
            raise StoreError(answer["message"])

    def _plugin(self, prompts: list[str]) -> dict[str, list[float]]:
        if not (node := shutil.which("node")):
            return {}
        plugin, described, _ = dsh.files(self._store.home.parent, self._home)
        for edit in filter(None, map(settings_files.connecting, (plugin, described))):
            edit.apply()
        steps = [{"header": {"id": self._session("dsh"), "cwd": self._project}, "prompt": text} for text in prompts]
        return {"DSH plugin step": [step["ms"] for step in dsh.drive(node, plugin.path, described.path, steps, 600)]}

    def _mcp(self, prompts: list[str]) -> dict[str, list[float]]:
        caller, arguments = (
            registry.Caller(self._project, "mcp"),
            [*self._command[1:], "mcp", "--project", self._project],
        )
        times: dict[str, list[float]] = {TOOL: [], "MCP memory_search": []}

        async def ask() -> None:
            server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
            async with Client(server) as session:
                for query in ({"query": prompt, "deep": False} for prompt in prompts):
                    times[TOOL].append(seconds(registry.run, self._store, caller, "memory_search", query) * 1000)
                    began = time.perf_counter()
                    if (await session.call_tool("memory_search", query)).is_error:
                        raise StoreError("The MCP server's search failed.")
                    times["MCP memory_search"].append((time.perf_counter() - began) * 1000)

        asyncio.run(ask())
        return times

    def _python(self, _prompt: str) -> None:
        subprocess.run([sys.executable, "-c", "pass"], input=b"", capture_output=True, check=True)

    def _hook(self, name: str, line: dict[str, Any], **fields: Any) -> bytes:
        session = self._session(name)
        with (log := self._store.home.parent / f"{session}.jsonl").open("a") as file:
            file.write(json.dumps({"sessionId": session, "parentUuid": None, **line}) + "\n")
        event = {"hook_event_name": name, "session_id": session, "cwd": self._project, "transcript_path": str(log)}
        command, body = [*self._command, "hook", "claude-code"], json.dumps(event | fields).encode()
        done = subprocess.run(command, input=body, capture_output=True, check=True)
        self._unanswered += bool(done.stderr)
        return done.stdout

    def _prompt(self, prompt: str) -> None:
        self._hook("UserPromptSubmit", {"type": "system"}, prompt=prompt)

    def _tool(self, text: str) -> None:
        call = {"tool_name": "Bash", "tool_input": {"command": f"grep -r '{text[:30]}'"}}
        self._hook("PostToolUse", {"type": "system"}, tool_response={"stdout": text}, **call)

    def _stop(self, text: str) -> None:
        self._hook("Stop", {"type": "assistant", "message": {"content": text}})

    def _search(self, query: str) -> None:
        self._cli("search", "--project", self._project, "--", query)

    def _cli(self, *words: str) -> None:
        subprocess.run([*self._command, *words], input=b"", capture_output=True, check=True)

    def _soak(self, queries: int) -> float:
        """Prompts of every length, from a line to a page."""
        for lines in self._sample.chance.choices((1, 2, 4, 30), weights=(6, 1, 1, 1), k=queries):
            self._over_http(" ".join(self._text() for _ in range(lines)))
        return self._resident_mb() or 0

    def _settled_mb(self) -> float | None:
        """Once the service has given back what it freed."""
        time.sleep(malloc_trim.EVERY_S + 1)
        return self._resident_mb()

    def _resident_mb(self) -> float | None:
        self._http.request("GET", "/metrics", headers=self._headers)
        found = re.search(r"^process_resident_memory_bytes (\S+)", self._http.getresponse().read().decode(), re.M)
        return float(found[1]) / 1e6 if found else None

    @contextmanager
    def _importing(self, records: int) -> Iterator[Callable[[], bool]]:
        """Another process writes new records and embeds them. Yields a test of whether it is still at it."""
        rows = self._store.home.parent / "import.jsonl"
        rows.write_text("".join(json.dumps({"text": self._text(), "ref": f"b{n}"}) + "\n" for n in range(records)))
        command = [*self._command, "import", str(rows), "--project", self._project]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as importer:
            yield lambda: importer.poll() is None
        if importer.returncode:
            raise StoreError("The import failed.")


def _timings(times: dict[str, list[float]], sort: str) -> list[Timing]:
    """Each is compared with its baseline on the same sort of prompt."""
    ending = f", {sort}" if sort else ""
    return [
        Timing(
            name + ending,
            float(np.percentile(taken, 50)),
            float(np.percentile(taken, 95)),
            _BASELINES[name] + ending if name in _BASELINES else None,
        )
        for name, taken in times.items()
    ]
