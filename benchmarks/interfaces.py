"""What each way of reaching the store adds to the library's own time, on a copy of a given store."""

import asyncio
import http.client
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from mcp import Client, StdioServerParameters

from harkback.benchmarks.scratch import scratch_copy
from harkback.benchmarks.timing import race, seconds
from harkback.core.errors import InputError, StoreError
from harkback.service import client, daemon
from harkback.service.connecting import dsh, edits
from harkback.service.tools import table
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
    unanswered: int
    """Hooks that gave up waiting. Their times are counted too."""


def measure(home: Path, *, rounds: int = 200, imported: int = 20_000, soak: int = 0, seed: int = 0) -> InterfaceReport:
    with scratch_copy(home) as copy:
        # Learning from a store that has never had it would be running beside every measurement.
        (copy / "config.toml").write_text("learning_enabled = false\n")
        with open(copy, background=False) as store:
            store.wait_indexed()
            try:
                return _Bench(store, random.Random(seed)).run(rounds, imported, soak)
            finally:
                daemon.stop(copy)


class _Bench:
    def __init__(self, store: Store, chance: random.Random) -> None:
        self._store, self._chance, self._home = store, chance, str(store.home)
        self._command = client.command(self._home)
        self._stored = store.records(all_projects=True, limit=10_000) or store.records(
            all_projects=True, kinds=["turn"], limit=10_000
        )
        if not self._stored:
            raise InputError("The store has no records to make prompts from.")
        self._project = Counter(record.project for record in self._stored).most_common(1)[0][0] or "bench"
        self._calls: dict[str, Iterator[int]] = {}
        self._unanswered = 0

    def run(self, rounds: int, imported: int, soak: int) -> InterfaceReport:
        status, prompts = self._store.status(), [self._text() for _ in range(rounds)]
        began = time.perf_counter()
        with closing(client.reach(self._home, time.time() + _PATIENCE_S)) as link:
            self._http = http.client.HTTPConnection("127.0.0.1", link.port)
        self._headers = {"Authorization": f"Bearer {client.read(self._home, client.OWNER_TOKEN)}"}
        self._over_http(self._text())
        cold_start_ms = (time.perf_counter() - began) * 1000
        in_process: dict[str, Callable[[str], object]] = {RECALL: self._recall, "HTTP recall": self._over_http}
        # Both processes see every prompt once beforehand, so that no interface warms the caches for another.
        race(in_process, prompts)
        times = race(in_process, prompts) | self._plugin(prompts) | self._mcp(prompts)
        times |= race({PYTHON: self._python, "hook, prompt": self._prompt, "hook, tool result": self._tool}, prompts)
        commands = {"harkback search": self._search, "harkback --help": lambda _: self._cli("--help")}
        times |= race(commands, prompts[: rounds // 5])
        resident_mb = self._resident_mb()
        soaked_mb = [self._soak(soak // 4) for _ in range(4 if soak else 0)]
        times |= race({"hook, stop with a new turn": self._stop}, prompts[: rounds // 5])
        with self._importing(imported) as running:
            busy = times["hook, prompt, during an import"] = []
            while not busy or running():
                busy.append(seconds(self._prompt, prompts[len(busy) % rounds]) * 1000)
        self._http.close()
        timings = [
            Timing(name, float(np.percentile(taken, 50)), float(np.percentile(taken, 95)), _BASELINES.get(name))
            for name, taken in times.items()
        ]
        return InterfaceReport(
            status.memories + status.turns, timings, cold_start_ms, resident_mb, soaked_mb, self._unanswered
        )

    def _text(self) -> str:
        """The start of one record and the end of another: it has neighbours in the store, and is not in it."""
        first, second = (record.text[:160] for record in self._chance.choices(self._stored, k=2))
        return f"{first[: len(first) // 2 + 1]} {second[len(second) // 2 :]}"

    def _session(self, interface: str) -> str:
        return f"{interface}-{next(self._calls.setdefault(interface, count())) // _PROMPTS_PER_SESSION}"

    def _recall(self, prompt: str) -> None:
        self._store.recall(prompt, session=self._session("library"), project=self._project)

    def _over_http(self, prompt: str) -> None:
        body = json.dumps({"prompt": prompt, "session": self._session("http"), "project": self._project})
        self._http.request("POST", "/v1/recall", body.encode(), self._headers)
        if "text" not in (answer := json.loads(self._http.getresponse().read())):
            raise StoreError(answer["message"])

    def _plugin(self, prompts: list[str]) -> dict[str, list[float]]:
        if not (node := shutil.which("node")):
            return {}
        plugin, described, _ = dsh.files(self._store.home.parent, self._home)
        for edit in filter(None, map(edits.connecting, (plugin, described))):
            edit.apply()
        steps = [{"header": {"id": self._session("dsh"), "cwd": self._project}, "prompt": text} for text in prompts]
        return {"DSH plugin step": [step["ms"] for step in dsh.drive(node, plugin.path, described.path, steps, 600)]}

    def _mcp(self, prompts: list[str]) -> dict[str, list[float]]:
        caller, arguments = table.Caller(self._project, "mcp"), [*self._command[1:], "mcp", "--project", self._project]
        times: dict[str, list[float]] = {TOOL: [], "MCP memory_search": []}

        async def ask() -> None:
            server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
            async with Client(server) as session:
                for query in ({"query": prompt, "deep": False} for prompt in prompts):
                    times[TOOL].append(seconds(table.run, self._store, caller, "memory_search", query) * 1000)
                    began = time.perf_counter()
                    if (await session.call_tool("memory_search", query)).is_error:
                        raise StoreError("The MCP server's search failed.")
                    times["MCP memory_search"].append((time.perf_counter() - began) * 1000)

        asyncio.run(ask())
        return times

    def _python(self, _prompt: str) -> None:
        subprocess.run([sys.executable, "-c", "pass"], input=b"", capture_output=True, check=True)

    def _hook(self, name: str, line: dict[str, Any], **fields: Any) -> None:
        session = self._session(name)
        with (log := self._store.home.parent / f"{session}.jsonl").open("a") as file:
            file.write(json.dumps({"sessionId": session, "parentUuid": None, **line}) + "\n")
        event = {"hook_event_name": name, "session_id": session, "cwd": self._project, "transcript_path": str(log)}
        command, body = [*self._command, "hook", "claude-code"], json.dumps(event | fields).encode()
        self._unanswered += bool(subprocess.run(command, input=body, capture_output=True, check=True).stderr)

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
        for _ in range(queries):
            self._over_http(" ".join(self._text() for _ in range(self._chance.choice((1, 1, 1, 1, 1, 1, 2, 4, 30)))))
        return self._resident_mb() or 0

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
