import json

import pytest
from click.testing import CliRunner

from harkback import Block
from harkback.benchmarks.datasets import Case
from harkback.benchmarks.quality import metrics
from harkback.service.cli.app import app


def bench(*arguments, code=0):
    result = CliRunner().invoke(app, ["bench", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def figures(path):
    return {(row["subject"], row["variant"], row["measure"]): row for row in json.loads(path.read_text())["figures"]}


def lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_quality_holds_on_the_model_labelled_set(tmp_path):
    """Floors a little under the published figures, on the half that the ranking was not fitted on."""
    bench("quality", "--untimed", "--cache", tmp_path, "--out", tmp_path / "out.json")
    found = {
        (subject, measure): row["held_out"] for (subject, _, measure), row in figures(tmp_path / "out.json").items()
    }
    assert found["workday", "nDCG@10"] >= 0.84
    for subject in ("silence: workday", "silence: workday, 5 stored"):
        assert found[subject, "kept"] >= 0.55 and found[subject, "false"] <= 0.1
        assert found[subject, "calibration error"] <= 0.05


@pytest.fixture
def data(tmp_path):
    turns = [{"speaker": "A", "dia_id": "D1:1", "text": "I adopted a dog.", "blip_caption": "a puppy"}]
    questions = [
        {"question": "puppy?", "evidence": ["D1:1; D9:9"], "category": 1},
        {"question": "x", "evidence": [], "category": 3},
    ]
    talk = {"speaker_a": "A", "session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"}
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "locomo10.json").write_text(json.dumps([{"conversation": talk, "qa": questions}], indent=1))
    date = "2023/05/30 (Tue) 23:42"
    record = {
        "question_id": "q", "question": "What is my bike?", "question_date": date, "answer_session_ids": ["b"],
        "haystack_session_ids": ["a", "b"], "haystack_dates": [date, date],
        "haystack_sessions": [[{"role": "user", "content": text}] for text in ("Soup recipes?", "My bike is red.")],
    }  # fmt: skip
    lines(
        tmp_path / "data" / "longmemeval_s.jsonl",
        [record, record | {"question_id": "q_abs", "answer_session_ids": ["z"]}],
    )
    lines(
        tmp_path / "data/toy/corpus.jsonl",
        [{"_id": "1", "title": "", "text": "red fox"}, {"_id": "2", "text": "sql join"}],
    )
    lines(tmp_path / "data/toy/queries.jsonl", [{"_id": "q", "text": "fox"}, {"_id": "unjudged", "text": "join"}])
    (tmp_path / "data/toy/qrels").mkdir()
    (tmp_path / "data/toy/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq\t2\t1\n")
    return tmp_path / "data"


def test_upstream_formats_are_measured_plotted_and_compared(data, tmp_path):
    common = ["quality", "--data", data, "--cache", tmp_path, "--only", "lo", "--only", "toy"]
    bench(*common, "--ablations", "--out", tmp_path / "old.json", "--plot", tmp_path / "plot.png")
    found = figures(tmp_path / "old.json")
    assert found["locomo", "default", "recall@10"]["value"] == found["longmemeval", "default", "hit@1"]["value"] == 1
    assert found["toy", "default", "nDCG@10"]["value"] == pytest.approx(0.6309)
    assert found["toy", "keyword alone", "nDCG@10"]["value"] == 0
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    bench(*common, "--compare", tmp_path / "old.json")
    (tmp_path / "old.json").write_text((tmp_path / "old.json").read_text().replace("0.6309", "0.9"))
    assert "toy, default, nDCG@10" in bench(*common, "--compare", tmp_path / "old.json", code=1)


def test_own_store_is_measured_and_left_as_it_was(store, tmp_path):
    memory = store.remember("Staging deploys need the VPN.")
    lines(
        tmp_path / "q.jsonl", [{"query": "staging deploy", "expected": [memory.id]}, {"query": "haiku", "expected": []}]
    )
    bench("mine", tmp_path / "q.jsonl", "--out", tmp_path / "out.json")
    found = {measure: row["value"] for (_, _, measure), row in figures(tmp_path / "out.json").items()}
    assert (found["nDCG@10"], found["kept"], found["false"]) == (1, 1, 0)
    assert store.engine.activity.uses() == {}
    lines(tmp_path / "q.jsonl", [{"query": "x"}])
    assert "question 1: expected" in bench("mine", tmp_path / "q.jsonl", code=1)
    lines(tmp_path / "q.jsonl", [{"query": "x", "expected": [memory.id, "mistyped"]}])
    assert "'mistyped', which is no record's id" in bench("mine", tmp_path / "q.jsonl", code=1)


def test_latency_runs_on_a_small_corpus(tmp_path):
    lines(tmp_path / "c.jsonl", [{"text": f"Service {n} listens on port {n * 37}."} for n in range(130)])
    bench(
        "latency",
        "--corpus",
        tmp_path / "c.jsonl",
        "--asked",
        5,
        "--no-peers",
        "--cache",
        tmp_path,
        "--out",
        tmp_path / "o",
    )
    found = figures(tmp_path / "o")
    assert found["123 records, vector channel", "all projects", "of the exact top 10"]["value"] > 0.9
    assert {variant for (_, variant, _), figure in found.items() if figure["sort"] in ("cost", "size")} >= {
        "before_call", "profile", "hook, prompt", "hook, a read that gets nothing", "evolve again", "purge one record",
        "its dependencies",
    }  # fmt: skip


def test_peers_find_what_they_are_asked_for(encoder, tmp_path):
    pytest.importorskip("zvec")
    peers = pytest.importorskip("harkback.benchmarks.speed.peers")
    texts = ["Our van has a flat battery.", "The logo is teal.", "Invoices go out monthly."]
    for peer in (peers.Zvec, peers.SqliteHybrid):
        peer.build(tmp_path / peer.__name__, texts, encoder.encode(texts))
        assert peer(tmp_path / peer.__name__).search("the logo?", encoder.encode(["the logo?"])[0])[0] == texts[1]


def test_calibration_error_is_the_gap_within_bins():
    assert metrics.calibration_error([(0.9, True), (0.9, False), (0.1, False), (0.1, False)]) == pytest.approx(0.25)
    assert metrics.silence(Case("q", {"a": 1}, False), Block()) == {"kept": 0}
