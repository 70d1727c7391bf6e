"""What the user answered in a host's question dialog, which the host logs as a tool's output."""

import re
from collections.abc import Callable
from contextlib import suppress

from harkback.core.records import Record
from harkback.memory.formats.files import loads
from harkback.memory.formats.json_values import Json, mapping, mappings, sequence, string

_CLOSING_ADVICE = re.compile(r'\. (?:You can now continue|Read the answers carefully)[^"]*\Z')
_CLAUDE_ANSWER = re.compile(
    r'(?:"(?P<chosen>.*?)"|\([^()]*\))(?: selected preview:\n.*?)?(?: (?:user )?notes: (?P<notes>.*))?', re.DOTALL
)
_CODEX_OTHER = "None of the above"


def answers(turn: Record) -> list[tuple[str, str]]:
    """Each question that a tool turn asked the user, with the answer. Any other turn has none.

    An answer is the options that were chosen, and then what was typed. A question without one is left out.
    """
    read = _READERS.get(turn.speaker or "")
    if read is None or turn.role != "tool" or turn.details.get("failed"):
        return []
    questions = mappings(mapping(turn.details.get("args")).get("questions"))
    output = turn.text.partition("\n")[2]
    found = []
    for question in questions:
        parts = [text for part in read(output, question, questions) if (text := string(part).strip())]
        if parts and (asked := string(question.get("question")).strip()):
            found.append((asked, ", ".join(parts)))
    return found


def is_dialog(tool: str) -> bool:
    """Only a host's own tool is one. An MCP server could give any answer, and its tools' names have a prefix."""
    return tool in _READERS


def _claude_code(output: str, question: Json, questions: list[Json]) -> list[object]:
    # A hook is given the answers as an object, and the log has them as a sentence.
    if given := mapping(_given(output)):
        asked = string(question.get("question"))
        chosen = given.get(asked)
        return sequence(chosen) or [chosen]
    # Neither questions nor answers are escaped, so an answer ends where another question starts.
    rest = _CLOSING_ADVICE.sub("", output).partition(f'"{string(question.get("question"))}"=')[2]
    for other in questions:
        rest = rest.partition(f', "{string(other.get("question"))}"=')[0]
    match = _CLAUDE_ANSWER.fullmatch(rest)
    return [match["chosen"], match["notes"]] if match else []


def _codex(output: str, question: Json, _: list[Json]) -> list[object]:
    given = sequence(mapping(mapping(_given(output)).get(string(question.get("id")))).get("answers"))
    return [string(part).removeprefix("user_note: ") for part in given if part != _CODEX_OTHER]


def _dsh(output: str, question: Json, _: list[Json]) -> list[object]:
    given = next((each for each in mappings(_given(output)) if each.get("id") == question.get("id")), {})
    return [*sequence(given.get("selected")), given.get("custom")]


def _given(output: str) -> object:
    with suppress(ValueError):
        return mapping(loads(output)).get("answers")
    return None


_READERS: dict[str, Callable[[str, Json, list[Json]], list[object]]] = {
    "AskUserQuestion": _claude_code,
    "request_user_input": _codex,
    "ask_user_question": _dsh,
}
TOOLS = tuple(_READERS)
