"""A project's scratch git repository."""

import os
import subprocess
from pathlib import Path

from harkback.benchmarks.agent.projects import Call, Project


def create(project: Project, folder: Path) -> None:
    """The project's files, and an empty one for each other path that its history touches, on every branch."""
    calls = [step for session in project.history for step in session.steps if isinstance(step, Call)]
    touched = {call.args["file_path"]: "" for call in calls if "file_path" in call.args}
    folder.mkdir(parents=True)
    for name, text in (touched | project.files).items():
        if (path := (folder / name).resolve()).is_relative_to(folder):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    _git(folder, "init", "--initial-branch=main")
    _git(folder, "add", "--all")
    _git(folder, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-m", "Start")


def check_out(folder: Path, branch: str) -> None:
    if (folder / ".git" / "HEAD").read_text("utf-8").strip() != f"ref: refs/heads/{branch}":
        _git(folder, "checkout", "-B", branch)


def _git(folder: Path, *arguments: str) -> None:
    # The user's own hooks, signing and GIT_DIR have no business here.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *arguments], cwd=folder, env=environment, check=True, capture_output=True)
