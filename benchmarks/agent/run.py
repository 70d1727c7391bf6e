"""Runs the variants on the projects."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from harkback.benchmarks.agent.projects import Project, other_rules
from harkback.benchmarks.agent.replay import Replay
from harkback.benchmarks.agent.scores import Result, summarise
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.workbench import Workbench


def run(
    projects: Sequence[Project],
    variants: Sequence[str],
    workbench: Workbench,
    *,
    reuse: bool = False,
    note: Callable[[str], None],
    show: Callable[[str], None] | None = None,
) -> list[Figure]:
    """`show` is given the failed tasks of the seen projects."""
    totals: defaultdict[tuple[str, str], list[Result]] = defaultdict(list)
    for project in projects:
        note(project.name)
        # Paths are part of what is embedded, so only a folder that stays the same can use the cached vectors.
        folder = workbench.cache.resolve() / "agent" / project.name
        with FileLock(f"{folder}.lock"):
            replay = Replay(project, folder, workbench.encoder)
            home = replay.history(reuse=reuse)
            for variant in variants:
                results = _ask(replay, home, project, variant)
                totals["seen" if project.seen else "unseen", variant] += results
                if show and project.seen:
                    show(_failures(f"{project.name}, {variant}", results))
    return [figure for (part, variant), all_ in totals.items() for figure in summarise(f"agent: {part}", variant, all_)]


def _ask(replay: Replay, home: Path, project: Project, variant: str) -> list[Result]:
    if variant == "top-turns":
        return list(map(Result, project.tasks, replay.top_turns(home, project.tasks)))
    if variant == "other-rules":
        home = replay.with_rules(home, other_rules())
    return [Result(task, replay.hooks(home, task)) for task in project.tasks]


def _failures(title: str, results: Sequence[Result]) -> str:
    """Each profile stands once, above the tasks that had it."""
    by_profile: defaultdict[str, list[str]] = defaultdict(list)
    for result in results:
        if not result.passed:
            profile = "\n".join(each.text for each in result.given if each not in result.beyond_profile)
            by_profile[profile].append(result.describe())
    return "".join(
        f"=== {title}: failed with this profile\n{profile or '(none)'}\n\n" + "\n\n".join(tasks) + "\n\n"
        for profile, tasks in by_profile.items()
    )
