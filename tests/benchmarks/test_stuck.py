import json

import pytest

import harkback
from harkback.benchmarks.stuck import Call, measure, system_d


def step(command, result):
    return {"tool": "execute_bash", "args": {"command": command}, "result": result}


def test_system_d_fires_at_the_third_same_failure_and_never_on_successes():
    assert system_d([Call("bash", {"command": "make"}, "no rule", True)] * 9) == 2
    assert system_d([Call("read", {"path": "a"}, "text", False)] * 9) is None


def test_runs_are_counted_by_their_labels_and_their_half(tmp_path, cli):
    labels = {"action_action": ["Repetition"] * 3}
    runs = [
        {"resolved": False, "steps": [step("ls", "a")] * 4, "labels": labels},
        {"resolved": False, "steps": [step("make", "no rule\n[exit code 2]")] * 4, "labels": labels},
        {"resolved": True, "steps": [step(f"cat {name}", name) for name in "abcd"]},
    ]
    (tmp_path / "labelled.jsonl").write_text("\n".join(map(json.dumps, runs)))
    rows = {(row.system, row.runs): (row.loops, row.resolved) for row in measure(tmp_path).rows}
    assert rows == {
        ("Harkback", "all"): ((2, 2), (0, 1)),
        ("System D", "all"): ((1, 2), (0, 1)),
        ("Harkback", "held out"): ((1, 1), (0, 0)),
        ("System D", "held out"): ((1, 1), (0, 0)),
    }
    assert "1/2 (50.0%)" in cli("bench", "stuck", "--data", tmp_path).stdout


def test_missing_or_malformed_data_is_explained(tmp_path):
    with pytest.raises(harkback.InputError, match="neither"):
        measure(tmp_path)
    (tmp_path / "openhands.jsonl").touch()
    with pytest.raises(harkback.InputError, match="no runs"):
        measure(tmp_path)
    (tmp_path / "openhands.jsonl").write_text('{"steps": [{"tool": "bash"}]}')
    with pytest.raises(harkback.InputError, match="run 1 needs"):
        measure(tmp_path)
