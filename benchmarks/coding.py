"""Reads four sets from software work. They have BEIR's layout, and `metadata` that says how each is to be asked.

They are known by their folder's name, in `DATA` or `DATA/coding`. A third of the projects are not fitted on: those
whose name has a CRC-32 that is divisible by three. Where a set has no projects, the query's text decides.

- `review-rules` (baz-scm/awesome-reviewers, Apache-2.0) has a store of instructions for each project, which is asked
  with diffs and review comments. For silence, each query is asked again in a copy that lacks a fifth of the rules,
  among them its own. Baz's model wrote each rule from its queries, so they share more words than they would in real
  use.
- `swe-contextbench` (jiayuanz3/SWEContextBench, MIT; labelled by its authors from references on GitHub) is one store,
  with a session for each solved issue. A linked issue should be given that session, and one without a link should get
  no block. The "clean" issues came after their answer, and are neither its near copy nor from the same pull request.
- `agent-notes` (rjmurillo/ai-agents, MIT) ranks the notes from before each task's day, against those that agents logged
  as read. A note that was read need not have mattered, so the figures only serve to compare versions.
- `sde-bench` (vectorize-io/sde-bench, MIT, with boltons, BSD; synthetic) has a store of chats and commits for each bug
  report. "Kept" needs the deciding chat or commit in the block, and no turn of a chat that it amended; "outdated"
  counts the latter. "Decision" is the share of the policy's words that a kept block holds, of those that its source
  has.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from harkback.benchmarks.datasets import Case, World, beir_rows
from harkback.benchmarks.quality import metrics

Row = dict[str, Any]

_CLOSING = "[Agent's closing message]"
_SPEAKER = re.compile(r"(?:\A|\n\n)(user|assistant): ")
_UNDATED = datetime(2026, 1, 1, tzinfo=UTC)
_PARTS = {
    "change": "diffs",
    "comment": "comments",
    "no-link-same-project": "same project",
    "no-link-other-project": "other project",
    "conversation": "chats",
    "conversation-amended": "amended",
    "history": "commits",
}


def is_fitted(name: str) -> bool:
    """A third of all names are held out."""
    return zlib.crc32(name.encode()) % 3 != 0


def is_taught(name: str) -> bool:
    """A fifth of the fitted names are kept from the encoder's adapter."""
    return zlib.crc32(name.encode()) % 5 != 0


def review_rules(folder: Path) -> Iterator[World]:
    """A store of rules for each project, which is asked with diffs and review comments."""
    documents, queries, relevant = beir_rows(folder)
    asked = _grouped(queries, "project")
    for project, rules in _grouped(documents, "project").items():
        taught = is_fitted(str(project)) and is_taught(str(project))
        cases = [replace(_case(row, relevant[row["_id"]]), taught=taught) for row in asked[project]]
        yield World(cases, [_memory(row) | {"kind": "instruction"} for row in rules])


def swe_contextbench(folder: Path) -> Iterator[World]:
    """One store, with a session for each solved issue: the report, and the agent's closing message."""
    documents, queries, relevant = beir_rows(folder)
    sessions = {}
    for row in documents:
        report, _, closing = _memory(row)["text"].partition(_CLOSING)
        sessions[row["_id"]] = _turns(row["_id"], [("user", report), ("assistant", closing)], _time(row))
    cases = []
    for row in queries:
        about, case = row["metadata"], _case(row, _refs(relevant[row["_id"]], sessions))
        clean = about["gold_is_earlier"] and not (about["same_pr"] or about["near_copy"])
        cases.append(replace(case, parts=(*case.parts, "clean")) if clean else case)
    yield World(cases, sessions=sessions)


def agent_notes(folder: Path) -> Iterator[World]:
    """One store of dated notes. A task sees those from before its day."""
    documents, queries, relevant = beir_rows(folder)
    cases = [
        replace(_case(row, relevant[row["_id"]]), now=_time(row), until=_time(row) - timedelta(seconds=1), parts=())
        for row in queries
    ]
    yield World(cases, [_memory(row) | {"at": _time(row)} for row in documents])


def sde_bench(folder: Path) -> Iterator[World]:
    """A store for each bug report, with the chats and commits that all share, and its own."""
    documents, queries, relevant = beir_rows(folder)
    by_task = _grouped(documents, "task")
    for query in queries:
        own, answers = by_task[query["_id"]], relevant[query["_id"]]
        held = [*by_task[None], *own]
        sessions = {row["_id"]: _chat(row) for row in held if row["metadata"]["kind"] == "chat"}
        commits = [_memory(row) | {"at": _UNDATED} for row in held if row["_id"] not in sessions]
        earlier = {row["_id"]: 1 for row in own if row["metadata"].get("superseded")}
        # The policy is a summary, so only those of its words can be asked for that its source has.
        source = metrics.words(" ".join(_memory(row)["text"] for row in own if row["_id"] in answers))
        case = replace(
            _case(query, _refs(answers, sessions)),
            outdated=frozenset(_refs(earlier, sessions)),
            decision=metrics.words(query["metadata"]["policy"]) & source,
        )
        yield World([case], commits, sessions)


def _case(row: Row, relevant: dict[str, int]) -> Case:
    about = row["metadata"]
    part = _PARTS.get(about["kind"], about["kind"])
    return Case(row["text"], relevant, is_fitted(about.get("project") or row["text"]), parts=(part,))


def _memory(row: Row) -> Row:
    return {"ref": row["_id"], "text": f"{row['title']}\n{row['text']}".strip()}


def _chat(row: Row) -> list[Row]:
    _, *parts = _SPEAKER.split(row["text"])
    at = _UNDATED + timedelta(days=30 * row["metadata"].get("order", 0))
    return _turns(row["_id"], list(zip(parts[::2], parts[1::2], strict=True)), at)


def _turns(name: str, said: list[tuple[str, str]], at: datetime) -> list[Row]:
    return [
        {"ref": f"{name}/{place}", "role": role, "text": text.strip(), "at": at}
        for place, (role, text) in enumerate(said)
        if text.strip()
    ]


def _refs(documents: dict[str, int], sessions: dict[str, list[Row]]) -> dict[str, int]:
    """Any turn stands for the document that it came from."""
    return {turn["ref"]: grade for name, grade in documents.items() for turn in sessions.get(name, [{"ref": name}])}


def _time(row: Row) -> datetime:
    return datetime.fromisoformat(row["metadata"]["time"]).replace(tzinfo=UTC)


def _grouped(rows: list[Row], field: str) -> defaultdict[str | None, list[Row]]:
    groups: defaultdict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row["metadata"][field]].append(row)
    return groups
