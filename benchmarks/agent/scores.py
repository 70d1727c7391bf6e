"""Whether a task was given what applies, and the totals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from harkback.benchmarks.agent.chat import Given
from harkback.benchmarks.agent.projects import Group, Task
from harkback.benchmarks.figures import Figure


@dataclass(frozen=True)
class Result:
    task: Task
    given: list[Given]

    @property
    def beyond_profile(self) -> list[Given]:
        return [each for each in self.given if each.event != "SessionStart"]

    @property
    def passed(self) -> bool:
        if self.task.group == "nothing":
            return not self.beyond_profile
        return bool(self._held(self.task.any) or not self.task.any) and not self._held(self.task.none)

    def describe(self) -> str:
        """The task and what it was given beyond the profile."""
        task = self.task
        lines = [f"[{task.group}] {task.prompt}", *(f"  {call.tool} {call.args}" for call in task.calls)]
        if task.any and not self._held(task.any):
            lines.append(f"  lacks one of: {task.any}")
        if unwanted := self._held(task.none):
            lines.append(f"  should not hold: {unwanted}")
        return "\n".join([*lines, *(f"  at {event}:\n{text}" for event, text in self.beyond_profile)])

    def _held(self, keys: Sequence[str]) -> list[str]:
        return [key for key in keys if any(_plain(key) in _plain(each.text) for each in self.given)]


def summarise(subject: str, variant: str, results: Sequence[Result]) -> Iterator[Figure]:
    parts = {"applies": [result for result in results if result.task.group not in ("temporary", "nothing")]}
    parts |= {group: [result for result in results if result.task.group == group] for group in get_args(Group)}
    for measure, part in parts.items():
        if part:
            yield Figure(subject, variant, measure, fmean(result.passed for result in part), "share")
    yield Figure(subject, variant, "characters", fmean(_size(result.given) for result in results), "plain")
    yield Figure(subject, variant, "beyond profile", fmean(_size(result.beyond_profile) for result in results), "plain")


def _size(given: Sequence[Given]) -> int:
    return sum(len(each.text) for each in given)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
