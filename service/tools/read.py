"""The tools that find. They see one project and the user's own records, and only what is in force."""

from pydantic import Field

from harkback.core import language
from harkback.core.errors import RefusedError
from harkback.core.records import Hit
from harkback.core.requests.types import FilledQueryText, LastMoment, Moment, Name
from harkback.core.text.terms import analyse
from harkback.memory.read import visibility
from harkback.memory.safety.guard import scan
from harkback.memory.write import skill_files
from harkback.retrieval import render
from harkback.service.tools.registry import Arguments, Caller, Reply, tool
from harkback.store import Store

_LEAST_RELEVANCE = 0.02
_CHARS_PER_HIT, _CHARS_PER_TURN, _PAGE_CHARS = 700, 400, 8000


class Search(Arguments):
    query: FilledQueryText = Field(description="What you want to know, in plain words, in any language.")
    limit: int = Field(default=5, ge=1, le=20, description="Most results.")
    since: Moment | None = Field(default=None, description="From this date or time on.")
    until: LastMoment | None = Field(default=None, description="Up to this time, or through this date.")
    deep: bool = Field(default=True, description="Rerank. More accurate, and a little slower.")


class ConversationSearch(Search):
    limit: int = Field(default=3, ge=1, le=10, description="Most results.")
    around: int = Field(default=2, ge=0, le=5, description="How many turns to show before and after each.")


class Get(Arguments):
    id: Name = Field(description="The id that a result or a recalled line starts with.")
    offset: int = Field(default=0, ge=0, description="The character to start at, for a long text.")


@tool(essential=True)
def memory_search(store: Store, caller: Caller, arguments: Search) -> Reply:
    """Search long-term memory: facts, decisions, preferences and lessons, and what was said in earlier sessions of this
    project. Use it when the user refers to earlier work, or before you guess at a convention. Results may be outdated.
    """
    hits = [hit for hit in _search(store, caller, arguments, turns_only=False) if hit.role != "tool"]
    last = store.serving.last_session(arguments.query, caller.project, caller.session)
    found = (last.text if last else "", _fenced(store, hits[: arguments.limit], arguments.query, _CHARS_PER_HIT))
    return Reply("\n".join(filter(None, found)) or "Nothing found.")


@tool()
def conversation_search(store: Store, caller: Caller, arguments: ConversationSearch) -> Reply:
    """Search the transcripts of this project's sessions, including commands and their output. Each result comes with
    the turns around it. Use it for exact wording, an error message, or how something was done.
    """
    shown: set[str] = set()
    passages: list[str] = []
    for hit in _search(store, caller, arguments, turns_only=True):
        if hit.id not in shown and len(passages) < arguments.limit:
            turns = store.around(hit.id, before=arguments.around, after=arguments.around)
            lines = [hit if turn.id == hit.id else visibility.as_hit(turn) for turn in turns if turn.id not in shown]
            shown.update(turn.id for turn in turns)
            text = _fenced(store, store.serving.fit_to_show(lines), arguments.query, _CHARS_PER_TURN)
            passages.append(f"Match {hit.id}, with the turns around it:\n{text}")
    return Reply("\n\n".join(passages) or "Nothing found.")


@tool()
def memory_get(store: Store, caller: Caller, arguments: Get) -> Reply:
    """Read the whole text of a memory, a skill or a turn, of which you have seen a line."""
    record = store.serving.reachable(arguments.id, caller.project, caller.session)
    end = arguments.offset + _PAGE_CHARS
    text = skill_files.whole_text(record)
    page = text[arguments.offset : end]
    if finding := scan.scan(page, exempt=store.settings.guard_exempt_rules):
        raise RefusedError(f"{record.id} is withheld by the guard's rule {finding.rule!r}. {finding.explanation}")
    tongue = language.resolve(store.settings.language)
    item = render.item(visibility.as_hit(record), render.inert(page), tongue)
    more = [f"It goes on at offset {end}, of {len(text)}."] if end < len(text) else []
    return Reply("\n".join([render.fence([item], reason="recall", language=tongue), *more]))


def _search(store: Store, caller: Caller, arguments: Search, *, turns_only: bool) -> list[Hit]:
    hits = store.search(
        arguments.query,
        limit=max(3 * arguments.limit, 20),
        project=caller.project,
        session=caller.session,
        kinds=["turn"] if turns_only else None,
        since=arguments.since,
        until=arguments.until,
        min_relevance=_LEAST_RELEVANCE,
        deep=arguments.deep,
    )
    return store.serving.fit_to_show(hits)


def _fenced(store: Store, hits: list[Hit], query: str, chars_each: int) -> str:
    return render.render(
        hits,
        reason="recall",
        language=language.resolve(store.settings.language),
        max_chars=200 + chars_each * len(hits),
        words=set(analyse(query[:1000]).words),
    ).text
