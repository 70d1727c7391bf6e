"""Reads LoCoMo, LongMemEval and BEIR-layout sets in their upstream formats, plain or compressed with xz."""

import csv
import json
import lzma
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

from harkback import InputError

OWN_DATA = Path(__file__).parent / "data"

_PASTED_WORDS = 2000


@dataclass(frozen=True)
class Case:
    query: str
    relevant: dict[str, int]
    """The refs that answer it, with their grades. Empty if nothing does."""
    fitted: bool
    """Is it in the part that the relevance model was fitted on?"""
    sessions: frozenset[str] = frozenset()
    now: datetime | None = None
    answerable: bool = True
    """False for LoCoMo's adversarial questions, which count for the session only."""
    parts: tuple[str, ...] = ()
    """The slices of its set in which it is also counted."""
    until: datetime | None = None
    """Later records are not ranked."""
    outdated: frozenset[str] = frozenset()
    """The refs that must not be injected, as the answer has replaced them."""
    decision: frozenset[str] = frozenset()
    """The words that the injected text should hold."""
    taught: bool = False
    """Was the encoder's adapter fitted on it?"""


@dataclass(frozen=True)
class World:
    """What one store holds, and what it is asked."""

    cases: list[Case]
    memories: list[dict[str, Any]] = field(default_factory=list)
    sessions: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    articles: dict[str, int] = field(default_factory=dict)
    """For a set of titled passages, the number of each ref's article."""


def find(folder: Path, *patterns: str) -> Path | None:
    return next((path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()), None)


def needed(folder: Path, *patterns: str) -> Path:
    if (path := find(folder, *patterns)) is None:
        raise InputError(f"{folder} has no {patterns[0].rstrip('*')}.")
    return path


def read_text(path: Path) -> TextIO:
    return lzma.open(path, "rt", encoding="utf-8-sig") if path.suffix == ".xz" else path.open(encoding="utf-8-sig")


def read_objects(path: Path) -> Iterator[Any]:
    """The lines of JSON Lines, or the items of a JSON array."""
    number = 0
    try:
        with read_text(path) as file:
            for number, line in enumerate(file, start=1):  # noqa: B007
                if line.lstrip().startswith("["):
                    yield from json.loads(line + file.read())
                elif line.strip():
                    yield json.loads(line)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except (OSError, EOFError, lzma.LZMAError, ValueError) as error:
        raise InputError(f"{path}:{number} cannot be read: {error}") from None


def locomo(path: Path) -> Iterator[World]:
    for number, sample in enumerate(read_objects(path)):
        talk = sample["conversation"]
        sessions = {
            name: [_locomo_turn(turn, talk[f"{name}_date_time"]) for turn in turns]
            for name, turns in talk.items()
            if isinstance(turns, list)
        }
        session_of = {turn["ref"]: name for name, turns in sessions.items() for turn in turns}
        cases = []
        for item in sample["qa"]:
            if refs := [ref for ref in re.findall(r"D\d+:\d+", " ".join(item["evidence"])) if ref in session_of]:
                holders = frozenset(session_of[ref] for ref in refs)
                relevant = dict.fromkeys(refs, 1)
                cases.append(Case(item["question"], relevant, number % 2 == 0, holders, None, item["category"] != 5))
        yield World(cases, sessions=sessions)


def longmemeval(path: Path) -> Iterator[World]:
    for number, item in enumerate(read_objects(path)):
        if item["question_id"].endswith("_abs"):
            continue
        sessions = {}
        relevant: dict[str, int] = {}
        haystack = zip(item["haystack_session_ids"], item["haystack_dates"], item["haystack_sessions"], strict=True)
        for name, date, turns in haystack:
            spoken = {f"{name}/{place}": turn for place, turn in enumerate(turns) if turn["content"].strip()}
            at = _longmemeval_date(date)
            sessions[name] = [
                {"ref": ref, "role": turn["role"], "text": turn["content"].strip(), "at": at}
                for ref, turn in spoken.items()
            ]
            relevant |= {ref: 1 for ref, turn in spoken.items() if turn.get("has_answer")}
        answers, now = frozenset(item["answer_session_ids"]), _longmemeval_date(item["question_date"])
        yield World([Case(item["question"], relevant, number % 2 == 0, answers, now)], sessions=sessions)


def beir_rows(
    folder: Path, queries_from: Path | None = None
) -> tuple[list[dict[str, Any]], list[dict[str, Any]], defaultdict[str, dict[str, int]]]:
    """The documents, the queries, and each query's answers with their grades."""
    corpus, queries = find(folder, "corpus.jsonl*"), find(queries_from or folder, "queries.jsonl*")
    qrels = find(folder, "qrels/test.tsv*")
    if not (corpus and queries and qrels):
        raise InputError(f"{folder} needs corpus.jsonl, queries.jsonl and qrels/test.tsv.")
    relevant: defaultdict[str, dict[str, int]] = defaultdict(dict)
    with read_text(qrels) as file:
        for row in csv.reader(file, delimiter="\t"):
            if len(row) >= 3 and row[2].strip().isdecimal() and int(row[2]):
                relevant[row[0]][row[1]] = int(row[2])
    return list(read_objects(corpus)), list(read_objects(queries)), relevant


def beir(folder: Path, queries_from: Path | None = None) -> World:
    """`queries_from` is a set with the same ids in another language."""
    corpus, queries, relevant = beir_rows(folder, queries_from)
    documents = [row for row in corpus if row["text"].strip()]
    asked = [row for row in queries if str(row["_id"]) in relevant]
    titles = {title: number for number, title in enumerate(dict.fromkeys(row.get("title") for row in documents))}
    articles = {str(row["_id"]): titles[row.get("title")] for row in documents}
    # Where each article has many questions they are fitted and held out together, or the halves would share passages.
    by_article = len(asked) > 2 * len(titles) > 2
    cases = []
    for number, row in enumerate(asked):
        answers = relevant[str(row["_id"])]
        cases.append(Case(row["text"], answers, (articles.get(min(answers), 0) if by_article else number) % 2 == 0))
    memories = [
        {"ref": str(row["_id"]), "text": f"{row.get('title') or ''}\n{row['text']}".strip()} for row in documents
    ]
    return World(cases, memories, articles=articles if by_article else {})


def workday() -> Iterator[World]:
    """Harkback's own, model-labelled set: twelve projects' memories, and prompts with and without an answer."""
    for number, path in enumerate(sorted(OWN_DATA.glob("workday-*.json"))):
        project = json.loads(path.read_bytes())
        cases = [Case(prompt, dict.fromkeys(refs, 1), number % 2 == 0) for prompt, refs in project["prompts"]]
        yield World(cases, [{"ref": ref, "kind": kind, "text": text} for ref, kind, text in project["memories"]])


def _locomo_turn(turn: dict[str, Any], date: str) -> dict[str, Any]:
    caption = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    at = datetime.strptime(date, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    return {"ref": turn["dia_id"], "role": "user", "speaker": turn["speaker"], "text": turn["text"] + caption, "at": at}


def _longmemeval_date(date: str) -> datetime:
    return datetime.strptime(re.sub(r" \(\w+\)", "", date), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)


def chinese_prompts() -> list[str]:
    return [case.query for world in workday() for case in world.cases if len(case.query.encode()) > 2 * len(case.query)]


def pasted(line: Callable[[], str], prompt: str) -> str:
    """A prompt below 2,000 words of other lines."""
    words = "\n".join(line() for _ in range(_PASTED_WORDS // 3)).split(" ")[:_PASTED_WORDS]
    return f"{' '.join(words)}\n\n{prompt}"
