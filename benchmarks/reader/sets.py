"""Reads the labelled sets that the reader is fitted on and measured with."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any, get_args
from zlib import crc32

from harkback.benchmarks.datasets import OWN_DATA, needed, read_objects
from harkback.core.text.sentences import Span
from harkback.models.encoders.exchange_reader import StatementKind
from harkback.models.encoders.reader_input import Exchange, Part, Sentence, typed_sentences

FOLDER = OWN_DATA / "reader"
UNSEEN_OWNERS = frozenset(
    ("139QQ", "ChiMechMcp", "IngoS11", "armelhbobdad", "melagiri", "obsessiondb", "pc035860", "roo-oliv", "tslateman")
)
"""A third of the prompts. Nothing is fitted on their chats."""
CHOOSING_OWNERS = frozenset((
    "BillWan-zzzyyy", "ClusterCockpit", "EntityProcess", "JanDeDobbeleer", "MoonshotAI", "PackmindHub", "daviddwlee84",
    "desplega-ai", "ichi-oss", "savekirk",
))  # fmt: skip
"""These are left out of trial fits, to choose a design or a threshold by."""

DEBATABLE = 0.35
"""The chance of lasting that a debatable label stands for."""

ACTS = "qbofaxtcrdk"
"""What a typed sentence does: question, bug report, order, feature, approval, pasted text (x), temporary, context,
rule, decision or knowledge. The reader is not asked this, but learning it shows it how real prompts differ."""

_GRADES = (0, 0, 0.05, 0.15, 0.35, 0.6, 0.85, 1, 1, 1)
"""The chance of lasting that each grade stands for."""
_KINDS: dict[str, StatementKind] = {
    "rule": "instruction", "pref": "preference", "fact": "fact", "decision": "decision", "lesson": "lesson",
}  # fmt: skip
_MARKED = re.compile(r"\[\[(.+?\]*)\]\]", re.DOTALL)
_BULLET = re.compile(r"^\s*(?:[-*]|\d+\.) +(.{20,400})$", re.MULTILINE)


@dataclass(frozen=True)
class Statement:
    kind: StatementKind
    spans: list[Sentence]
    sure: bool = True
    """False if the label is "debatable"."""


@dataclass(frozen=True)
class Labelled:
    exchange: Exchange
    statements: list[Statement]
    flags: frozenset[str]
    """Of "undo", "moment", "resume" and "worth"."""
    project: str = ""
    session: str = ""
    order: int = 0
    graded: Mapping[Span, float] | None = None
    """The chance of lasting of parts of the prompt, where that is known more finely than the statements say."""
    acts: Mapping[int, str] = field(default_factory=dict)
    """By the start of each sentence of the prompt."""

    def lasting(self, start: int, stop: int) -> float:
        """The chance that this sentence of the prompt lasts."""
        stated = {
            (first, last): 1 if said.sure else DEBATABLE
            for said in self.statements
            for part, first, last in said.spans
            if part == "prompt"
        }
        chances = stated if self.graded is None else self.graded
        return max((chance for (first, last), chance in chances.items() if first < stop and start < last), default=0)

    @property
    def leans_on_reply(self) -> bool:
        return any(span.part != "prompt" for said in self.statements for span in said.spans)

    @property
    def unseen(self) -> bool:
        return is_unseen(self.project)


@dataclass(frozen=True)
class Family:
    """A memory, and lines that bear on it. `lines` has them by the letter that families.txt explains."""

    project: str
    kind: StatementKind
    broad: bool
    text: str
    lines: dict[str, list[str]]


@dataclass(frozen=True)
class Topic:
    """A matter with values that exclude each other, or with two sides. topics.txt explains the letters of `lines`."""

    values: list[str]
    lines: defaultdict[str, list[str]]

    def drawn(self, chance: Random) -> dict[str, list[str]]:
        """One change of mind, with the letters of a family."""

        def some(letter: str, count: int, value: str) -> list[str]:
            texts = chance.sample(self.lines[letter], min(count, len(self.lines[letter])))
            return [text.replace("{old}", old).replace("{}", value) for text in texts]

        old, new = chance.sample(self.values, 2) if self.values else ("", "")
        was, then, change = list(
            "==>" if self.values else chance.choice(["abB", "baA"] if self.lines["A"] else ["abB"])
        )
        plain = some(was, 2, old)
        found = {"=": plain[:1], "s": plain[1:], "r": some(change, 2, new), "p": some(then, 1, new), "c": []}
        # What is said beside a policy presumes its first side.
        return found | {"w": some("-", int(chance.random() < 0.5), old), "n": some("+", 2 * (was != "b"), old)}


def is_unseen(project: str) -> bool:
    return project.partition("/")[0] in UNSEEN_OWNERS


def rows(data: Path, name: str) -> Iterator[Any]:
    return read_objects(needed(data, f"coding/{name}.jsonl*", f"{name}.jsonl*"))


def sessions(data: Path, name: str) -> Iterator[list[Any]]:
    for _, turns in groupby(rows(data, f"{name}/turns"), lambda turn: (turn["project"], turn["session"])):
        yield list(turns)


def exchanges(session: list[Any]) -> Iterator[tuple[Any, Exchange]]:
    """Each prompt's row, with the last reply on either side of it."""
    prompts, replies = [], [""]
    for turn in session:
        if turn["role"] == "user":
            prompts.append(turn)
            replies.append("")
        elif turn["role"] == "assistant" and prompts:
            replies[-1] = turn["text"]
    for place, turn in enumerate(prompts):
        yield turn, Exchange(replies[place], turn["text"], replies[place + 1])


def chats(data: Path) -> Iterator[Labelled]:
    """Real prompts. The labels name them by place, and hold none of their text."""
    labels = {(row["project"], row["session"], row["order"]): row for row in read_objects(FOLDER / "chat-labels.jsonl")}
    for session in sessions(data, "chats"):
        for turn, exchange in exchanges(session):
            label = labels.get(key := (turn["project"], turn["session"], turn["order"]), {})
            yield Labelled(exchange, _statements(label), frozenset(label.get("flags", ())), *key)


def regraded(labelled: Iterable[Labelled]) -> Iterator[Labelled]:
    """Real prompts, with their sentences' acts, and the mean of their label and of two further, independent grades."""
    second, third = (
        {(row["project"], row["session"], row["order"]): row[name] for row in read_objects(path)}
        for name in ("grades", "acts")
        for path in [FOLDER / f"chat-{name}.jsonl"]
    )
    for chat in labelled:
        key = chat.project, chat.session, chat.order
        grades = dict(second.get(key, ())), {start: grade for start, _, grade in third.get(key, ())}
        means = {}
        for start, stop in typed_sentences(chat.exchange.prompt):
            # The third grade is missing in the middle of a long prompt.
            given = [grades[0].get(start, 0), grades[1].get(start, grades[0].get(start, 0))]
            means[start, stop] = (chat.lasting(start, stop) + sum(_GRADES[grade] for grade in given)) / 3
        # The grades were given without the replies, and "B" lasts only through one.
        acts = {start: act for start, act, _ in third.get(key, ())}
        yield replace(chat, graded=None if chat.leans_on_reply else means, acts=acts)


def reviews(data: Path) -> Iterator[Labelled]:
    """Real review comments, as if they were typed to an agent."""
    labels = {row["id"]: row for row in read_objects(FOLDER / "review-labels.jsonl")}
    for row in rows(data, "review-rules/queries"):
        if label := labels.get(row["_id"]):
            yield Labelled(Exchange("", row["text"], ""), _statements(label), frozenset())


def _statements(label: Any) -> list[Statement]:
    return [
        Statement(_KINDS[said["kind"]], [Sentence(*span) for span in said["spans"]], said["sure"])
        for said in label.get("statements", ())
    ]


def written(name: str = "prompts") -> Iterator[Labelled]:
    for label, *parts in fields(name):
        kind, *flags = label.split("+")
        parts = parts if len(parts) > 1 else ["", *parts, ""]
        statements: list[Statement] = []
        spans = [
            Sentence(part, found.start() - 4 * count, found.end() - 4 * (count + 1))
            for part, text in zip(get_args(Part), parts, strict=True)
            for count, found in enumerate(_MARKED.finditer(text))
        ]
        if kind in _KINDS:
            statements = [Statement(_KINDS[kind], [span]) for span in spans if span.part == "prompt"]
            statements[0].spans.extend(span for span in spans if span.part != "prompt")
        exchange = Exchange(*(_MARKED.sub(r"\1", text) for text in parts))
        graded = {(start, stop): _GRADES[int(kind)] for _, start, stop in spans} if kind.isdigit() else None
        yield Labelled(exchange, statements, frozenset([kind, *flags]), graded=graded)


def families(name: str = "families", folder: Path | None = None) -> Iterator[Family]:
    project, found = "", []
    for line in _lines(name, folder):
        letter, _, text = line.partition(" ")
        if letter == "#":
            project = text
        elif letter == "=":
            labels, _, text = text.partition(" | ")
            found.append(Family(project, _KINDS[labels.split()[0]], "broad" in labels, text, {}))
        else:
            found[-1].lines.setdefault(letter, []).append(text)
    return iter(found)


def all_families() -> list[Family]:
    """With those that have no tool call, and serve only to compare statements."""
    return [*families(), *families("changes")]


def topics() -> Iterator[list[Topic]]:
    """Groups of topics that are easily confused."""
    groups: list[list[Topic]] = []
    for line in _lines("topics"):
        letter, _, text = line.partition(" ")
        if letter == "#":
            groups.append([])
        elif letter == "@":
            groups[-1].append(Topic(text.split(" | ") if text else [], defaultdict(list)))
        else:
            groups[-1][-1].lines[letter].append(text)
    return iter(groups)


def fields(name: str) -> Iterator[list[str]]:
    for line in _lines(name):
        yield [part.strip().replace("\\n", "\n") for part in line.split("||")]


def rule_files(data: Path, *, unseen: bool) -> list[list[str]]:
    """The items of each real rule file's lists."""
    return [list(dict.fromkeys(_BULLET.findall(text))) for text in rule_file_texts(data, unseen=unseen)]


def rule_file_texts(data: Path, *, unseen: bool) -> list[str]:
    """Each real rule file, whole. A third of the repositories are unseen."""
    return [row["text"] for row in rows(data, "rule-files") if (crc32(row["repo"].encode()) % 3 == 0) == unseen]


def changing_rules(data: Path, *, unseen: bool) -> Iterator[list[tuple[int, str, Labelled]]]:
    """For each of MemoryCode's dialogues, the prompts that set an affix: the rule's id, the affix and the prompt.

    Every third rule is unseen.
    """
    versions = {rule["id"]: rule["versions"] for rule in rows(data, "memorycode/rules") if len(rule["versions"]) > 1}
    given = {(row["project"], row["session"]): row["instructions"] for row in rows(data, "memorycode/labels")}
    for _, dialogue in groupby(sessions(data, "memorycode"), lambda session: session[0]["project"]):
        found = []
        for session in dialogue:
            rules = [rule for rule in given[session[0]["project"], session[0]["session"]] if rule != -1]
            affixes = {rule: versions[rule][at].split()[-1] for rule, at in rules if rule in versions}
            for rule, affix in affixes.items():
                if (rule % 3 == 0) == unseen and list(affixes.values()).count(affix) == 1:
                    found += [(rule, affix, prompt) for prompt in _setting(session, affix)][:1]
        yield found


def _setting(session: list[Any], affix: str) -> Iterator[Labelled]:
    for turn, exchange in exchanges(session):
        if (start := exchange.prompt.find(affix)) >= 0:
            statement = Statement("instruction", [Sentence("prompt", start, start + len(affix))])
            yield Labelled(exchange, [statement], frozenset(), turn["project"], turn["session"], turn["order"])


def _lines(name: str, folder: Path | None = None) -> list[str]:
    lines = ((folder or FOLDER) / f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("//")]
