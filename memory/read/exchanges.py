"""Gives a recalled turn the other side of its exchange, so that a request comes with its outcome."""

import re

from harkback.core.records import Record
from harkback.core.text.prompt_kinds import is_small_talk
from harkback.core.text.relations import content_words
from harkback.indexing.storage.queries import exchanges
from harkback.memory.engine import Engine
from harkback.memory.read import visibility
from harkback.retrieval import prompt_heads
from harkback.retrieval.filters import Filter
from harkback.retrieval.ranker import Found

_LEAST_OUTCOME_WORDS = 4
_SHOWN_CHARS = 4000
_TEMPLATE_WORDS, _TEMPLATE_CHARS = 15, 600
_TICKET = re.compile(r"#\d+|\b[A-Z]{2,}-\d+|/(?:issues|pull)/\d+")


def pair(engine: Engine, wanted: Filter, prompt: str, item: Found) -> str | None:
    """Set the item's other side. Return why the exchange is not to be given, if it is not."""
    turn = item.record
    if turn.role == "user":
        other = _outcome(engine, turn)
        if other and visibility.left_out(engine, other, wanted):
            other = None
        if other is None and _tells_nothing(prompt, item):
            return "no news"
    else:
        # "Now the tests:" only announces a tool call.
        if is_small_talk(item.text) or (item.text.endswith((":", "：")) and "\n" not in item.text):
            return "no news"
        other = exchanges.prompt_of(engine.db, turn)
        if other and (reason := visibility.left_out(engine, other, wanted)):
            return reason
    if (request := turn if turn.role == "user" else other) and _is_another_run(prompt, request.text):
        return "no news"
    if other and (reason := visibility.guarded(engine, other.text[:_SHOWN_CHARS])):
        return reason
    if other and not is_small_talk(other.text):
        item.paired, item.why["stands_for"] = other.text[:_SHOWN_CHARS], [other.id]
    return None


def _outcome(engine: Engine, prompt: Record) -> Record | None:
    replies = exchanges.around(engine.db, prompt).after[-1:]
    return next((reply for reply in replies if len(content_words(reply.text[:400])) >= _LEAST_OUTCOME_WORDS), None)


def _is_another_run(prompt: str, request: str) -> bool:
    """Some people paste one template into every task, and change only the ticket's number."""
    prompt, request = prompt[:_TEMPLATE_CHARS], request[:_TEMPLATE_CHARS]
    tickets, earlier_tickets = set(_TICKET.findall(prompt)), set(_TICKET.findall(request))
    if tickets <= earlier_tickets or earlier_tickets <= tickets:
        return False
    words, earlier = set(content_words(prompt)), set(content_words(request))
    least = min(len(words), len(earlier))
    return least >= _TEMPLATE_WORDS and len(words & earlier) >= 0.8 * least


def _tells_nothing(prompt: str, item: Found) -> bool:
    if is_small_talk(item.text) or item.text.split() == prompt.split():
        return True
    # People who talk to each other give few orders.
    return not item.record.speaker and prompt_heads.is_errand(item.text)
