"""What the query encoder is taught on. Nothing here is a held-out query, or a document that answers one."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from random import Random

from harkback.benchmarks import coding, datasets
from harkback.benchmarks.datasets import Case, World
from harkback.benchmarks.encoder import sets as encoder_sets
from harkback.benchmarks.reader import sets
from harkback.benchmarks.speed.corpus import docstrings
from harkback.benchmarks.suites import CROWD
from harkback.core.text.sentences import is_question, sentences
from harkback.core.text.terms import analyse
from harkback.retrieval.query import addressed, call_text, focus, understand

_WRITTEN = ("prompts", "hard-prompts", "typed-prompts", "session-prompts")
_SEARCHES = ("python {}", "python {}", "{} python", "how to {} in python", "how to {} python", "python how to {}", "{}")
_SENTENCE_BYTES = range(12, 220)


def by_source(data: Path) -> dict[str, list[str]]:
    """Distinct texts, as the encoder would get them. Each source gives a seeded sample, of at most a set size."""
    chats = [chat.exchange for chat in sets.chats(data) if not chat.unseen]
    written = [one.exchange for name in _WRITTEN for one in sets.written(name)]
    families = list(sets.families())
    rules = [world for world in coding.review_rules(data / "coding" / "review-rules") if world.cases[0].fitted]
    reports = list(coding.swe_contextbench(data / "coding" / "swe-contextbench"))
    talks = [world for world in datasets.locomo(datasets.needed(data, "locomo/locomo*.json*")) if world.cases[0].fitted]
    histories = list(datasets.longmemeval(datasets.needed(data, "longmemeval/longmemeval*.json*")))
    beir = {name: datasets.beir(data / name) for name in ("cosqa", "scifact", "cmrc2018", "xquad-en", "xquad-zh")}
    typed, answered = (list(_sentences(_turns(histories, role))) for role in ("user", "assistant"))
    pool = [row["text"] for row in islice(datasets.read_objects(datasets.needed(data, "pool/*.jsonl*")), CROWD)]
    articles = list(_sentences(chain(*(_documents(beir[name]) for name in list(beir)[2:]))))
    science = list(_sentences(_documents(beir["scifact"])))
    described = [*(line for text in _documents(beir["cosqa"]) for line in _docstring(text)), *docstrings()]
    questions = [case.query for case in _fitted([*histories, *beir.values()])]
    questions += [_as_asked(case.query, world) for world in talks for case in world.cases]
    chance = Random(0)
    sources: dict[str, tuple[int, Iterable[str]]] = {
        "prompts": (6000, (focus(exchange.prompt) for exchange in chats)),
        "their sentences": (14_000, _sentences(exchange.prompt for exchange in chats)),
        "replies": (12_000, _sentences(exchange.after for exchange in chats)),
        "written prompts": (14_000, chain((one.prompt for one in written), (line[1] for line in sets.fields("sorts")))),
        "statements": (8000, (text for one in families for letter in "srn" for text in one.lines.get(letter, ()))),
        "rules": (6000, chain.from_iterable(sets.rule_files(data, unseen=False))),
        "reviews": (6000, _sentences(case.query for case in _fitted(rules) if "comments" in case.parts)),
        "code": (3000, (call_text([], "", case.query) for case in _fitted(rules) if "diffs" in case.parts)),
        "calls": (2500, _calls(datasets.needed(data, "traces/openhands.jsonl*"))),
        "bug reports": (3000, _whole_and_sentences(case.query for case in _fitted(reports))),
        "questions": (8000, questions),
        "talk": (6000, _sentences(turn["text"] for world in talks for turn in chain(*world.sessions.values()))),
        "everyday questions": (25_000, filter(is_question, typed)),
        "everyday remarks": (12_000, (sentence for sentence in typed if not is_question(sentence))),
        "everyday answers": (25_000, answered),
        "searches": (25_000, (_search(text, chance) for text in described * 2)),
        "science": (10_000, science),
        "articles": (8000, articles),
        "mixed questions": (25_000, (_mixed(text, articles, chance) for text in questions * 5)),
        "a few words": (20_000, (_part(text, chance) for text in (*articles * 3, *science, *answered[:40_000]))),
        "pool": (25_000, (text for text in pool if text.isascii() and len(text) in _SENTENCE_BYTES)),
        "Chinese pool": (9000, (text for text in pool if len(text.encode()) > 1.5 * len(text))),
    }
    held_out = {case.query for world in (*histories, *beir.values()) for case in world.cases if not case.fitted}
    return {name: _sample(texts, most, held_out) for name, (most, texts) in sources.items()}


def ranked(data: Path) -> Iterator[World]:
    """Projects' memories, with their tasks, diffs, calls and comments."""
    yield from (world for world in datasets.workday() if world.cases[0].fitted)
    yield from chain(encoder_sets.tasks(taught=True), encoder_sets.tasks(taught=False))
    yield from chain(encoder_sets.review_rules(data), encoder_sets.family_worlds())


def _as_asked(question: str, world: World) -> str:
    speakers = {turn["speaker"] for turns in world.sessions.values() for turn in turns}
    return addressed(understand(question, datetime.now(UTC)), analyse(" ".join(speakers)).words).text


def _part(text: str, chance: Random) -> str:
    """Two to five neighbouring words, or up to twice as many Chinese characters."""
    spaced = text.count(" ") > len(text) / 12
    units, size = (text.split(), chance.randint(2, 5)) if spaced else (list(text), chance.randint(3, 10))
    start = chance.randrange(max(1, len(units) - size + 1))
    return (" " * spaced).join(units[start : start + size])


def _mixed(question: str, articles: list[str], chance: Random) -> str:
    """A question in which a few words have given way to an article's. The sets have few questions for their topics."""
    alike = next(
        text for text in chance.sample(articles, 200) if text.isascii() == question.isascii() or chance.random() < 0.02
    )
    return question.replace(_part(question, chance), _part(alike, chance), 1)


def _search(description: str, chance: Random) -> str:
    """As it might be typed into a search box."""
    words = [word for word in description.lower().rstrip(".").split() if chance.random() < 0.85]
    return chance.choice(_SEARCHES).format(" ".join(words[: chance.randint(3, 8)]))


def _sample(texts: Iterable[str], most: int, held_out: set[str]) -> list[str]:
    distinct = [text for text in dict.fromkeys(map(str.strip, texts)) if text and text not in held_out]
    Random(0).shuffle(distinct)
    return distinct[:most]


def _fitted(worlds: Iterable[World]) -> Iterator[Case]:
    return (case for world in worlds for case in world.cases if case.fitted)


def _sentences(texts: Iterable[str]) -> Iterator[str]:
    return (one for text in texts for one in sentences(text[:4000]) if len(one.encode()) in _SENTENCE_BYTES)


def _whole_and_sentences(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from (focus(text), *_sentences([text]))


def _turns(histories: list[World], role: str) -> Iterator[str]:
    """Histories share their filler, so what answers a held-out question is left out of all."""
    answers = {name for world in histories if not world.cases[0].fitted for name in world.cases[0].sessions}
    sessions = {name: turns for world in histories if world.cases[0].fitted for name, turns in world.sessions.items()}
    for name, turns in sessions.items():
        if name not in answers:
            yield from (turn["text"][:600] for turn in turns[:4] if turn["role"] == role)


def _documents(world: World) -> Iterator[str]:
    answers = {ref for case in world.cases if not case.fitted for ref in case.relevant}
    for memory in world.memories:
        if memory["ref"] not in answers and world.articles.get(memory["ref"], 0) % 2 == 0:
            yield memory["text"]


def _docstring(function: str) -> list[str]:
    """Its first sentence, and the words of the function's name."""
    name = function.partition("(")[0].split()[-1:]
    return [*list(_sentences(function.split('"""')[1:2]))[:1], *(word.replace("_", " ") for word in name)]


def _calls(path: Path) -> Iterator[str]:
    for run in datasets.read_objects(path):
        for args in (step["args"] for step in run["steps"] if isinstance(step.get("args"), dict)):
            if "path" in args:
                yield call_text([args["path"]], "", args.get("new_str") or "")
            else:
                yield call_text([], args.get("command") or "", "")
