import json

import pytest
from click.testing import CliRunner

import harkback
from harkback.benchmarks.agent import projects, run
from harkback.benchmarks.agent.chat import Given
from harkback.benchmarks.agent.projects import Project, Task
from harkback.benchmarks.agent.replay import Replay
from harkback.benchmarks.agent.scores import Result
from harkback.benchmarks.agent.service import Service
from harkback.service.cli.app import app

RULE = "From now on, always store invoice totals as integer cents."
STEPS = [
    ["user", RULE],
    ["Bash", {"command": "pytest"}, "1 failed", "failed"],
    ["Edit", {"file_path": "shop/totals.py", "old_string": "float", "new_string": "int"}, "ok"],
    ["agent", "Done."],
]
TASKS = [
    {"group": "related", "prompt": "How do we store invoice totals?", "any": ["Integer Cents"]},
    {"group": "call", "prompt": "Paint the shed.", "calls": [["Bash", {"command": "ls"}]], "any": ["never said"]},
]


def project(name="seen-1"):
    history = [{"day": 3, "branch": "totals", "steps": STEPS}]
    return Project(name=name, files={"README.md": "A shop."}, history=history, tasks=TASKS)


def test_history_is_captured_on_its_dates_and_learned_from(encoder, tmp_path):
    with harkback.open(Replay(project(), tmp_path, encoder).history(reuse=False), encoder=encoder) as store:
        turns = store.records(all_projects=True, kinds=["turn"])
        assert sorted(turn.role for turn in turns) == ["assistant", "tool", "tool", "user"]
        assert {turn.at.date().isoformat() for turn in turns} == {"2026-03-04"}
        assert any("integer cents" in memory.text for memory in store.records(all_projects=True))


def test_a_task_sends_each_event_and_leaves_no_trace(encoder, tmp_path, monkeypatch):
    replay = Replay(project(), tmp_path, encoder)
    home = replay.history(reuse=False)
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    events, hook = [], Service.hook
    monkeypatch.setattr(Service, "hook", lambda self, event: events.append(event) or hook(self, event))
    replay.hooks(home, project().tasks[1])
    sent = [event["hook_event_name"] for event in events]
    assert sent == ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"]
    assert (tmp_path / "repository/.git/HEAD").read_text().endswith("/main\n")
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


def test_unseen_projects_are_counted_apart_and_never_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(projects, "load", lambda: [project(), project("unseen-1")])
    monkeypatch.setattr(run, "other_rules", lambda: ["Exports are written in UTF-8."])
    out = tmp_path / "out.json"
    arguments = ["bench", "agent", "--show", "--cache", str(tmp_path), "--out", str(out)]
    shown = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert shown.count("[call] Paint the shed.") == 3 and "unseen-1" not in shown
    rows = json.loads(out.read_text())["figures"]
    applies = {(row["subject"], row["variant"]): row["value"] for row in rows if row["measure"] == "applies"}
    assert len(applies) == 6 and set(applies.values()) == {0.5}


@pytest.mark.parametrize(
    ("task", "event", "passed"),
    [
        ({"group": "changed", "any": ["pnpm", "bun"], "none": ["yarn"]}, "PreToolUse", True),
        ({"group": "changed", "any": ["pnpm"], "none": ["port 80"]}, "PreToolUse", False),
        ({"group": "temporary", "none": ["port 80"]}, "SessionStart", False),
        ({"group": "temporary", "none": ["yarn"]}, "UserPromptSubmit", True),
        ({"group": "nothing"}, "SessionStart", True),
        ({"group": "nothing"}, "PostToolUse", False),
    ],
)
def test_a_task_needs_one_of_its_keys_and_none_of_the_wrong_ones(task, event, passed):
    assert Result(Task(prompt="", **task), [Given(event, "Use PNPM, on port\n80.")]).passed is passed


def test_the_shipped_projects_load_and_every_task_can_fail():
    shipped = projects.load()
    assert {each.seen for each in shipped} == {True, False} and len(projects.other_rules()) == 200
    assert all(task.any or task.none or task.group == "nothing" for each in shipped for task in each.tasks)
