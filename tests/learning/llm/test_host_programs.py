"""The real Claude Code and Codex lend their model."""

import json
import os

import pytest

import harkback
from harkback.core.hosts import HOSTS

SAID = "The invoices table is append-only because auditors read it."


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_the_hosts_program_answers_with_no_tools_and_leaves_no_trace(host, request, llm, monkeypatch, scratch_home):
    real = request.getfixturevalue(host.replace("-", "_"))
    for name, value in (real.environment | {"PATH": f"{real.program.parent}{os.pathsep}{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    (notes := scratch_home / "notes.txt").write_text("pelican")
    asked, plan = [], {"memories": [{"kind": "fact", "text": SAID, "turns": [1]}]}
    llm.aside = lambda request: asked.append(json.dumps(request)) or json.dumps(plan)

    with harkback.open(encoder="none", llm_provider="host", llm_interval_s=0, background=False) as store:
        store.capture("s", [{"role": "user", "text": f"{SAID} See @{notes} too."}], project="shop", source=host)
        store.capture("t", [{"role": "user", "text": "The blog has a launch date."}], project="blog", source="dsh")
        assert store.evolve("review").llm.trouble is None
        assert [memory.text for memory in store.records(project="shop", kinds=["fact"])] == [SAID]
        assert not (store.home / "service.log").exists()  # No hook ran.
    assert llm.requests == [] and len(asked) == 1 and "long-term memory of a coding agent" in asked[0]
    assert str(notes) in asked[0] and "pelican" not in asked[0] and "launch date" not in asked[0]
    kept = [path for path in (scratch_home / HOSTS[host].folder).rglob("*") if path.is_file()]
    assert kept and [path for path in kept if b"auditors" in path.read_bytes()] == []
