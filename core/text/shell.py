"""Reads a command line as its simple commands. The parser is loaded when it is first needed."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MOST_CHARS = 8_000
"""The rest is not read, as the parser needs quadratic time for some lines."""
_OPERATORS = frozenset({"&&", "||", "|", "|&", ";", "&"})
_SIMPLE = frozenset({"command", "declaration_command", "unset_command", "variable_assignments"})
_REDIRECTS = frozenset({"file_redirect", "herestring_redirect"})
_PIECES = _OPERATORS | _SIMPLE | _REDIRECTS | {"variable_assignment", "heredoc_start"}
_NOT_COMMANDS = ("command_substitution", "process_substitution", "heredoc_body", "function_definition", "test_command")
_LAUNCHER = re.compile(
    r"(?:[A-Za-z_]\w*=\S* |(?:sudo|env|time|nice|nohup|npx|bunx|uvx|timeout \d+\w?|bundle exec|pnpm (?:exec|dlx)"
    r"|(?:uv|poetry|pdm|pipenv|hatch) run|mise (?:exec|x)|(?:\S*[/\\])?(?:python[\d.]*|py)(?:\.exe)? -m) "
    r"(?:(?:--(?:with|extra|group|python|project|directory|package|from|env-file)|-[pnu]) \S+ |-[a-z-]+(?:=\S+)? )*)*"
)


@dataclass(frozen=True, slots=True)
class Command:
    """One simple command. Nothing in it is expanded."""

    words: tuple[str, ...]
    """As they were typed, from the variables that it sets to its last argument."""
    redirects: tuple[tuple[str, str], ...] = ()
    """Each operator with its target, such as `2>` and `log`. A here-document's is its delimiter."""
    then: str = ""
    """The operator after it, such as `&&` or `|`."""
    subshell: int = 0
    """The same for the commands in one pair of parentheses, and 0 outside any."""
    garbled: bool = False
    """The line is no valid shell, so this is a best guess."""

    @property
    def start(self) -> int:
        """Which word is the program, after the variables and launchers such as `sudo` and `uv run`."""
        launcher = _LAUNCHER.match("".join("_".join(word.split()) + " " for word in self.words))
        if (count := launcher[0].count(" ") if launcher else 0) < len(self.words):
            return count
        # With nothing to launch, `env` is itself the program.
        return next((place for place, word in enumerate(self.words) if "=" not in word), count)

    @property
    def program(self) -> str:
        """Without its folder. Empty if the command only sets variables."""
        named = "".join(self.words[self.start :][:1])
        return re.split(r"[/\\]", unquoted(named))[-1].removesuffix(".exe")

    @property
    def arguments(self) -> tuple[str, ...]:
        """The program's, without their quotes."""
        return tuple(map(unquoted, self.words[self.start + 1 :]))


@lru_cache(maxsize=256)
def commands(line: str) -> tuple[Command, ...]:
    """The simple commands in the order of their text, but none within `$(...)`, a function or a here-document."""
    from tree_sitter import Parser

    root = Parser(_bash()).parse(line[:_MOST_CHARS].encode(errors="replace")).root_node
    found: list[Command] = []
    # The grammar binds operators and redirections more loosely than the shell does, so only their order is used.
    for node, subshell in _pieces(root):
        if node.type in _OPERATORS or node.type in _REDIRECTS or node.type == "heredoc_start":
            if found:
                found[-1] = _extended(found[-1], node)
            continue
        command = Command((), subshell=subshell, garbled=root.has_error)
        for child in node.children if node.type in _SIMPLE else [node]:
            command = _extended(command, child)
        found.append(command)
    return tuple(command for command in found if command.words)


def unquoted(word: str) -> str:
    """A backslash outside quotes stays, as it is more often part of a Windows path than an escape."""
    if "'" in word or '"' in word:
        with suppress(ValueError):
            return " ".join(shlex.split(word))
    return word


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _pieces(root: "Node") -> Iterator[tuple["Node", int]]:
    waiting = [(root, 0)]
    while waiting:
        node, subshell = waiting.pop()
        kind = node.type
        if kind in _PIECES:
            yield node, subshell
        elif kind not in _NOT_COMMANDS:
            inner = node.start_byte + 1 if kind == "subshell" else subshell
            waiting += ((child, inner) for child in reversed(node.children))


def _extended(command: Command, node: "Node") -> Command:
    if node.type in _OPERATORS:
        return replace(command, then=command.then if command.then not in ("", ";") else node.type)
    if node.type == "heredoc_start":
        return replace(command, redirects=(*command.redirects, ("<<", _text(node))))
    if node.type not in _REDIRECTS:
        return replace(command, words=(*command.words, *filter(None, [_text(node)])))
    targets = [child for child in node.named_children if child.type != "file_descriptor"]
    operator = "".join(_text(child) for child in node.children if child not in targets)
    # Words after the target are arguments again, as in `make 2>log test`.
    target, *words = map(_text, targets) if targets else [""]
    return replace(command, words=(*command.words, *words), redirects=(*command.redirects, (operator, target)))


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
