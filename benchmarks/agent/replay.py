"""Lives through a project's history, and then gives each task to a copy of the store that came of it.

Each project has four weeks of sessions, and then 36 tasks. The sessions are replayed on their dates through Claude
Code's hook adapter, with transcript files and a scratch git repository, and learning runs as the service schedules it.
Each task is a new session with a prompt and the tool calls that an agent without memory would make.

A task names short keys from the sentence that applies, and sometimes keys that must stay away. It passes if all that
the hooks returned, the profile included, holds one of the first and none of the second. The groups of tasks are:

- related: a lasting statement applies, and the prompt's wording is related to it.
- unworded: one applies, but the prompt shares no content word with it.
- call: only a tool call shows that it applies.
- conclusion: an accepted proposal or a found cause applies.
- changed: the new rule must be given, and the old one must not.
- resume: the open work of this branch must be given, and that of the other branch must not.
- temporary: a remark that was for the moment must stay away.
- nothing: nothing applies, and nothing may be given beyond the profile.

"applies" is the first six together. Half of the projects are kept unseen: nothing is fitted on them, and only their
totals are read. The reader is fitted on the sessions of the others, and a judge of exchanges on their tasks.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

import time_machine

import harkback
from harkback.benchmarks.agent import repository
from harkback.benchmarks.agent.chat import Chat, Given
from harkback.benchmarks.agent.projects import Call, Project, Session, Task
from harkback.benchmarks.agent.service import Service

_DAY_ZERO = datetime(2026, 3, 1, tzinfo=UTC)
_NIGHT, _MORNING = timedelta(hours=4), timedelta(hours=9)
_STEP, _PAUSE = timedelta(seconds=40), timedelta(minutes=45)


class Replay:
    """The clock of the whole process is set to the project's days meanwhile."""

    def __init__(self, project: Project, folder: Path, encoder: harkback.Encoder) -> None:
        self._project, self._folder, self._encoder = project, folder, encoder
        self._repository, self._logs = folder / "repository", folder / "logs"
        self._days = max(session.day for session in project.history)
        self._day_after = _DAY_ZERO + timedelta(days=self._days + 1)

    def history(self, *, reuse: bool) -> Path:
        """The store after the last session and the night that follows."""
        home, done = self._folder / "history", self._folder / "replayed.json"
        content = f"{self._encoder.identity}\n{self._project.model_dump_json(exclude={'tasks'})}".encode()
        if reuse and done.exists() and done.read_bytes() == content:
            return home
        shutil.rmtree(self._folder, ignore_errors=True)
        repository.create(self._project, self._repository)
        with time_machine.travel(_DAY_ZERO, tick=False) as clock, self._service(home) as service:
            for day, sessions in groupby(self._project.history, lambda session: session.day):
                clock.move_to(_DAY_ZERO + timedelta(days=day) + _NIGHT)
                service.rest()
                clock.shift(_MORNING - _NIGHT)
                for number, session in enumerate(sessions):
                    self._play(service, clock, session, f"day {day}, session {number}")
                    clock.shift(_PAUSE)
                    service.rest()
            clock.move_to(self._day_after + _NIGHT)
            service.rest()
        done.write_bytes(content)
        return home

    def with_rules(self, home: Path, rules: Sequence[str]) -> Path:
        """A copy of the store in which the user has also given these instructions, evenly over the weeks."""
        crowded, gap = self._copy(home, "crowded"), timedelta(days=self._days) / len(rules)
        first = _DAY_ZERO + timedelta(days=1)
        with time_machine.travel(self._day_after + _NIGHT, tick=False), self._service(crowded) as service:
            service.store.remember_many(
                {"text": rule, "kind": "instruction", "project": str(self._repository), "at": first + number * gap}
                for number, rule in enumerate(rules)
            )
            service.settle()
            service.store.evolve()
            service.settle()
        return crowded

    def hooks(self, home: Path, task: Task) -> list[Given]:
        """What a new session is given. The store is a copy, so that no task leaves a trace for the next."""
        with time_machine.travel(self._day_after + _MORNING, tick=False), self._service(self._copy(home)) as service:
            chat = Chat(service.hook, "task", self._repository, task.branch, self._logs)
            chat.start()
            chat.prompt(task.prompt)
            for call in task.calls:
                chat.call(call)
        return chat.given

    def top_turns(self, home: Path, tasks: Sequence[Task]) -> list[list[Given]]:
        """The three turns most like each prompt, whole, and however unlike it they are."""
        with time_machine.travel(self._day_after + _MORNING, tick=False), self._service(self._copy(home)) as service:
            project = str(self._repository)
            found = [service.store.search(task.prompt, limit=3, kinds=["turn"], project=project) for task in tasks]
        return [[Given("UserPromptSubmit", hit.text) for hit in hits] for hits in found]

    def _play(self, service: Service, clock: time_machine.Traveller, session: Session, name: str) -> None:
        chat = Chat(service.hook, name, self._repository, session.branch, self._logs)
        chat.start()
        for place, step in enumerate(session.steps):
            clock.shift(_STEP)
            if isinstance(step, Call):
                chat.call(step)
            elif step.role == "agent":
                chat.reply(step.text)
            else:
                if place:
                    chat.stop()
                    service.settle()
                chat.prompt(step.text)
        chat.stop()
        chat.end()
        service.settle()

    def _copy(self, home: Path, name: str = "task") -> Path:
        shutil.rmtree(self._folder / name, ignore_errors=True)
        return shutil.copytree(home, self._folder / name)

    @contextmanager
    def _service(self, home: Path) -> Iterator[Service]:
        with harkback.open(home, encoder=self._encoder, background=False) as store, closing(Service(store)) as service:
            yield service
