import json

import pytest
from click.testing import CliRunner

from harkback.benchmarks import coding, derived, suites
from harkback.benchmarks.datasets import Case
from harkback.benchmarks.quality import metrics
from harkback.core.records import Block
from harkback.service.cli.app import app

VPN, LOGO = "Staging deploys only work from inside the VPN.", "The logo is teal."
ASKED = "Why do staging deploys only work from inside the VPN?"


def row(name, text, **metadata):
    return {"_id": name, "title": "", "text": text, "metadata": metadata}


def write(folder, corpus, queries, answers):
    (folder / "qrels").mkdir(parents=True)
    for name, rows in (("corpus", corpus), ("queries", queries)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in rows))
    (folder / "qrels/test.tsv").write_text("".join(f"{query}\t{answer}\t1\n" for query, answer in answers.items()))
    return folder


def measured(tmp_path, *options):
    arguments = ["bench", "quality", "--data", tmp_path, "--cache", tmp_path / "cache", "--out", tmp_path / "out"]
    result = CliRunner().invoke(app, list(map(str, [*arguments, *options])), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return {(each["subject"], each["measure"]): each for each in json.loads((tmp_path / "out").read_text())["figures"]}


@pytest.fixture
def rules(tmp_path):
    corpus = [row("vpn", VPN, project="a"), row("logo", LOGO, project="a"), row("other", LOGO, project="b")]
    queries = [row("1", ASKED, kind="comment", project="a"), row("2", "+ logo = red", kind="change", project="b")]
    return write(tmp_path / "coding/review-rules", corpus, queries, {"1": "vpn", "2": "other"})


def test_rules_are_scored_by_kind_of_query_and_held_out_by_project(rules, tmp_path):
    found = measured(tmp_path, "--only", "review-rules", "--untimed")
    assert (found["review-rules", "hit@3, comments"]["value"], found["review-rules", "hit@3, diffs"]["value"]) == (1, 1)
    assert (coding.is_fitted("a"), coding.is_fitted("b")) == (False, True)
    assert found["review-rules", "hit@3, comments"]["held_out"] == 1
    assert found["review-rules", "hit@3, diffs"]["held_out"] is None
    assert found["silence: review-rules", "kept, comments"]["value"] == 1
    false = found["silence: review-rules", "false, comments"]
    assert (false["value"], false["sort"]) == (0, "error")
    assert ("review-rules", "p50 ms") not in found


def test_each_query_is_asked_again_without_its_rule(rules):
    whole, without = derived.without_answers(next(coding.review_rules(rules)))
    assert [memory["ref"] for memory in without.memories] == ["logo"]
    assert [(case.query, case.relevant) for case in whole.cases + without.cases] == [(ASKED, {"vpn": 1}), (ASKED, {})]


def test_a_task_sees_only_the_notes_from_before_its_day(tmp_path):
    corpus = [row("old", LOGO, time="2026-01-01"), row("new", VPN, time="2026-01-02")]
    write(tmp_path / "agent-notes", corpus, [row("1", ASKED, kind="read", time="2026-01-02")], {"1": "old"})
    assert measured(tmp_path, "--only", "agent-notes")["agent-notes", "hit@1"]["value"] == 1


def test_solved_issues_are_exchanges_and_unlinked_ones_have_no_answer(tmp_path):
    corpus = [row("solved", "It hangs.\n\n[Agent's closing message]\nFixed.", time="2022-03-03T15:14:54Z")]
    flags = {"project": "a", "gold_is_earlier": True, "same_pr": False, "near_copy": False}
    queries = [row("1", "Hangs", kind="lite", **flags)]
    queries += [row("2", "Slow", kind="no-link-same-project", **flags | {"gold_is_earlier": False})]
    (world,) = coding.swe_contextbench(write(tmp_path / "swe-contextbench", corpus, queries, {"1": "solved"}))
    assert [turn["text"] for turn in world.sessions["solved"]] == ["It hangs.", "Fixed."]
    assert [(len(case.relevant), case.parts) for case in world.cases] == [
        (2, ("lite", "clean")),
        (0, ("same project",)),
    ]
    assert [suite.name for suite in suites.discover(tmp_path)][:2] == ["swe-contextbench", "silence: swe-contextbench"]


def test_an_amended_decision_counts_only_without_the_earlier_one(tmp_path, keyword_store):
    corpus = [
        row("shared", "Bump the version.", kind="commit", task=None),
        row("foreign", "Retry twice.", kind="commit", task="2"),
        row("old", "user: Retry 3 times.\n\nassistant: Done.", kind="chat", task="1", order=0, superseded=True),
        row("new", "user: Retry 7 times now.", kind="chat", task="1", order=1, superseded=False),
    ]
    queries = [row("1", "Retries", kind="conversation-amended", policy="exactly 7 times")]
    (world,) = coding.sde_bench(write(tmp_path / "sde-bench", corpus, queries, {"1": "new"}))
    assert [memory["ref"] for memory in world.memories] == ["shared"]
    for name, turns in world.sessions.items():
        keyword_store.capture(name, turns)
    hits, (case,) = {hit.ref: hit for hit in keyword_store.search("retry")}, world.cases
    assert metrics.silence(case, Block("Retry 7…", [hits["new/0"]])) == {"kept": 1, "decision": 0.5, "outdated": 0}
    assert metrics.silence(case, Block("", list(hits.values()))) == {"kept": 0, "decision": 0, "outdated": 1}
    assert metrics.top(Case("", {"new/0": 1}, True), [hits["old/0"]] * 4 + [hits["new/0"]])["hit@3"] == 1
