"""What an agent is told before a tool call: what is known of the file, the command, the package or the code.

A call is given the memories whose `applies_to` it touches. An entry is a path, a folder, a glob or the first words of a
command. As in `.gitignore`, a path may match at any depth. The paths inside an `apply_patch` and among a command's
arguments count too.

For a command, or for code that is being written, the memories are also searched, and a small network judges whether
each hit applies. That misses most rules that share no word with the call.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from harkback.core import clock, language
from harkback.core.kinds import PROFILE_KINDS
from harkback.core.records import Block, Hit, Record
from harkback.core.requests.read import CallRequest
from harkback.core.text import mentions, shell
from harkback.indexing.storage import reads
from harkback.memory import projects
from harkback.memory.engine import Engine, retry_after_restore
from harkback.memory.formats.logs.footprint import footprint
from harkback.memory.formats.logs.tool_calls import is_own_tool
from harkback.memory.read import given, search, visibility
from harkback.memory.read.last_session import relative
from harkback.retrieval import applies, injection, render
from harkback.retrieval.filters import Filter
from harkback.retrieval.query import call_text
from harkback.retrieval.ranker import Stopwatch

KINDS = (*PROFILE_KINDS, "note")
_COMMAND_CHARS = 4000
_LEAST_RELEVANCE = 0.2
"""In a small store the best hit stands out from the others even if it has nothing to do with the call."""


@dataclass(frozen=True, slots=True)
class _Call:
    paths: list[str]
    commands: list[list[str]]
    text: str
    """What is searched for. Empty for a call that only reads a file."""


def before_call(engine: Engine, request: CallRequest) -> Block:
    settings = engine.settings()
    if not (settings.enabled and settings.recall_enabled) or is_own_tool(request.tool):
        return Block()
    block = decide(engine, request)
    if block and not request.dry_run:
        given.note(engine, "call", block, session=request.session, project=request.project)
    return block


@retry_after_restore
def decide(engine: Engine, request: CallRequest) -> Block:
    settings, call = engine.settings(), _read(request)
    if not (call.paths or call.text):
        return Block()
    wanted = visibility.injection_filter(engine, request.project, request.session)
    found = {record.id: (record, hit) for record, hit in (*_alike(engine, wanted, call), *_named(engine, wanted, call))}
    known = given.known(engine, request.session, wanted, [record for record, _ in found.values()])
    known.update(uid for record, _ in found.values() for uid in record.repeats)
    fresh = [
        hit
        for record, hit in sorted(found.values(), key=lambda pair: _precedence(*pair))
        if not injection.is_known(record, known) and not visibility.guarded(engine, hit.text)
    ]
    tongue, chosen = language.resolve(settings.language), list[Hit]()
    room = settings.recall_max_chars - len(render.fence([], reason="call", language=tongue))
    for hit in fresh:
        # A rule is given whole. What finds no room is given at the next call that it applies to.
        if not chosen or render.size(hit, tongue) <= room:
            chosen.append(hit)
            room -= render.size(hit, tongue)
    return render.render(chosen, reason="call", language=tongue, max_chars=settings.recall_max_chars)


def _read(request: CallRequest) -> _Call:
    touched, root = footprint(request.args), projects.working_tree(request.project)
    commands = list(_words(touched.command[:_COMMAND_CHARS])) if touched.command else []
    paths = [relative(path, root) for path in touched.paths]
    text = call_text(paths, touched.command, touched.code)
    return _Call(
        paths + [relative(word, root) for words in commands for word in words[1:] if "." in word or "/" in word],
        commands,
        text,
    )


def _words(line: str) -> Iterator[list[str]]:
    """Each simple command as it was typed, and again without what only launches it, such as `sudo` or `uv run`."""
    for command in shell.commands(line):
        yield [shell.unquoted(word) for word in command.words]
        yield [command.program, *command.arguments]


def _named(engine: Engine, wanted: Filter, call: _Call) -> Iterator[tuple[Record, Hit]]:
    """The memories whose `applies_to` the call touches."""
    matched = {
        uid: pattern
        for uid, patterns in reads.applying(engine.db, (0, wanted.project or 0))
        for pattern in patterns
        if mentions.touches(pattern, call.paths, call.commands)
    }
    for record in reads.by_ids(engine.db, list(matched)) if matched else ():
        if not visibility.left_out(engine, record, wanted):
            hit = visibility.as_hit(record)
            yield record, replace(hit, why=hit.why | {"applies_to": record.applies_to.index(matched[record.id])})


def _alike(engine: Engine, wanted: Filter, call: _Call) -> Iterator[tuple[Record, Hit]]:
    """The memories that a search for the command or the code finds likely to apply."""
    settings, wanted = engine.settings(), replace(wanted, kinds=KINDS)
    if not call.text or not engine.ranker.count(wanted):
        return
    query, vector = engine.ranker.encoder.read(call.text, clock.now(), wanted, settings)
    found = search.rank(engine, replace(query, windows=[]), vector, wanted, settings, applies.JUDGED + 1, Stopwatch())
    for item, chance in zip(found, applies.to_call(call.text, found), strict=False):
        item.why["applies"] = chance
        is_likely = chance >= settings.recall_min_relevance and item.relevance >= _LEAST_RELEVANCE
        if is_likely and not _is_for_elsewhere(item.record, call.paths):
            yield item.record, item.hit()


def _is_for_elsewhere(record: Record, paths: Sequence[str]) -> bool:
    """A rule that its writer kept to some folder says nothing of a file outside it."""
    limits = () if record.extracted else mentions.unnamed(record.applies_to, record.text)
    return bool(limits and paths) and not any(mentions.touches(limit, paths, ()) for limit in limits)


def _precedence(record: Record, hit: Hit) -> tuple[bool, float, int]:
    """What names this very file comes before what holds for its whole folder."""
    is_wide = "applies_to" in hit.why and "*" in record.applies_to[hit.why["applies_to"]]
    return is_wide, -hit.relevance, -clock.to_ticks(record.at)
