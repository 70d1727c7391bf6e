"""What learning keeps of real chats, and whether a changed rule gives way, through `capture` and `evolve`.

Nothing was fitted on what is read here, but thresholds were chosen with the real chats in view.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import harkback
from harkback.benchmarks import filters, replay
from harkback.benchmarks.agent import young
from harkback.benchmarks.figures import Figure
from harkback.benchmarks.reader import sets
from harkback.benchmarks.reader.sets import Labelled, Statement
from harkback.core.kinds import PROFILE_KINDS
from harkback.core.records import STATUSES, Record
from harkback.core.text.relations import share_most_words
from harkback.memory.write.approval_policy import is_in_passing
from harkback.models.encoders.reader_input import Exchange

_START = datetime(2026, 1, 5, tzinfo=UTC)
_TIMED_PROMPTS = 1000
_DIALOGUES = 60


def run(data: Path | None) -> Iterator[Figure]:
    """Harkback's own sets and, with a folder that holds `coding` and `pool`, the public ones."""
    yield from written_changes(list(sets.fields("fresh-changes")))
    yield from young.figures()
    yield from filters.guard_figures(data)
    if data:
        yield from memorycode(data)
        yield from real_chats(data)


def real_chats(data: Path) -> Iterator[Figure]:
    labelled = {
        (replay.project_name(chat.project), f"{chat.session}/{chat.order}"): chat
        for chat in sets.chats(data)
        if chat.unseen
    }
    sessions = [session for session in sets.sessions(data, "chats") if sets.is_unseen(session[0]["project"])]
    made: list[tuple[Record, list[Labelled]]] = []
    with _scratch() as store:
        prompts, timed = 0, False
        for session in sessions:
            replay.capture(store, session)
            prompts += sum(turn["role"] == "user" for turn in session)
            if prompts >= _TIMED_PROMPTS and not timed:
                timed, started = True, time.perf_counter()
                store.evolve()
                seconds = (time.perf_counter() - started) * _TIMED_PROMPTS / prompts
                yield Figure("real chats", "evolve", "seconds for 1,000 prompts", seconds, "plain")
        store.evolve("review")
        for memory in _learned(store):
            turns = [store.get(uid) for uid in memory.cites if uid not in memory.echoes]
            made.append(
                (memory, [labelled[turn.project or "", turn.ref or ""] for turn in turns if turn.role == "user"])
            )
    # What someone pastes into every session counts once.
    lasting = {_text(chat, said): (chat, said) for chat in labelled.values() for said in chat.statements if said.sure}
    caught = [
        any(chat in sources and _holds(memory, chat, said) for memory, sources in made)
        for chat, said in lasting.values()
    ]
    yield Figure("real chats", f"lasting statements ({len(caught)})", "caught", _mean(caught), "share")
    standing = [(memory, sources) for memory, sources in made if not is_in_passing(memory)]
    for name, memories in (("memories", made), ("given as standing", standing)):
        for measure, grades in (("lasting", {True}), ("lasting or debatable", {True, False})):
            right = [
                any(said.sure in grades and _holds(memory, chat, said) for chat in chats for said in chat.statements)
                for memory, chats in memories
            ]
            yield Figure("real chats", f"{name} ({len(memories)})", measure, _mean(right), "share")


def written_changes(pairs: Sequence[Sequence[str]]) -> Iterator[Figure]:
    """Each pair is a project, in which two sessions say one thing each."""
    with _scratch() as store:
        for number, (_, *said) in enumerate(pairs):
            _tell(store, f"project {number}", [Exchange("", text, "Noted.") for text in said[:2]])
        store.evolve("review")
        only_new, retired = [], []
        for number, (label, _, _, *rest) in enumerate(pairs):
            project = f"project {number}"
            if label == "changed":
                prompt, old, new = rest
                only_new.append(_gives_only(store, project, prompt, new, [old]))
            elif older := [memory for memory in _learned(store, project) if memory.at == _START]:
                retired.append(any(memory.status == "superseded" for memory in older))
    yield Figure("written pairs", f"changed ({len(only_new)})", "only the new is given", _mean(only_new), "share")
    yield Figure("written pairs", f"still true ({len(retired)})", "retired", _mean(retired), "error")


def memorycode(data: Path) -> Iterator[Figure]:
    """The exchanges that give or change the unseen rules, each as a session."""
    changing = (
        told for told in sets.changing_rules(data, unseen=True) if len({rule for rule, _, _ in told}) < len(told)
    )
    only_new, retired = [], []
    with _scratch() as store:
        for number, told in zip(range(_DIALOGUES), changing, strict=False):
            _tell(store, project := f"dialogue {number}", [prompt.exchange for _, _, prompt in told])
            store.evolve("review")
            last = {rule: (place, affix) for place, (rule, affix, _) in enumerate(told)}
            current = {affix for _, affix in last.values()}
            for rule, (place, affix) in last.items():
                if old := {earlier for other, earlier, _ in told if other == rule} - current:
                    only_new.append(_gives_only(store, project, "Write a class with a few methods.", affix, list(old)))
                said = [
                    memory for memory in _learned(store, project) if memory.at == _day(place) and affix in memory.text
                ]
                retired += [all(memory.status == "superseded" for memory in said)] * bool(said)
    yield Figure("memorycode", f"changed ({len(only_new)})", "only the new is given", _mean(only_new), "share")
    yield Figure("memorycode", f"still true ({len(retired)})", "retired", _mean(retired), "error")


@contextmanager
def _scratch() -> Iterator[harkback.Store]:
    with TemporaryDirectory(prefix="harkback-bench-") as home, harkback.open(home, background=False) as store:
        yield store


def _tell(store: harkback.Store, project: str, exchanges: Sequence[Exchange]) -> None:
    for place, exchange in enumerate(exchanges):
        roles = ("assistant", "user", "assistant")
        turns = [
            {"role": role, "text": text, "at": _day(place)} for role, text in zip(roles, exchange, strict=True) if text
        ]
        store.capture(f"{project}, {place}", turns, project=project)


def _gives_only(store: harkback.Store, project: str, prompt: str, new: str, old: Sequence[str]) -> bool:
    given = (store.profile(project=project).text + store.recall(prompt, project=project, dry_run=True).text).casefold()
    return new.casefold() in given and not any(key.casefold() in given for key in old)


def _learned(store: harkback.Store, project: str | None = None) -> list[Record]:
    found = store.records(
        project=project, all_projects=not project, kinds=PROFILE_KINDS, statuses=STATUSES, limit=10_000
    )
    return [memory for memory in found if memory.extracted and project in (None, memory.project)]


def _holds(memory: Record, chat: Labelled, statement: Statement) -> bool:
    return share_most_words(memory.text, _text(chat, statement))


def _text(chat: Labelled, statement: Statement) -> str:
    return " ".join(getattr(chat.exchange, part)[start:stop] for part, start, stop in statement.spans)


def _day(number: int) -> datetime:
    return _START + timedelta(days=7 * number)


def _mean(values: Sequence[bool]) -> float:
    return sum(values) / max(len(values), 1)
