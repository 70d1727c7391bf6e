"""Makes of a check that was run on a few files or tests the command that checks the whole project."""

import re
from collections.abc import Iterator, Sequence

from harkback.core.text.shell import unquoted
from harkback.learning.experiences import command_kinds
from harkback.learning.experiences.shell import Part

_CHECKS = (*command_kinds.CHECKS, "format")
_TIMER = re.compile(r"(?<!\S)(?:timeout \d+\w?|time|nohup) ")
_SELECTING_VARIABLE = re.compile(r"(?i)(?:t|k|tests?|spec|files?|run|filter|pattern|grep|pkg|case|\w*(?:args|opts))=")
_SELECTING = re.compile(
    r"-(?:[kmtgRp]|run|bench|fuzz|skip|Dtest|Dit\.test)|--(?:grep|filter|tests?|spec|example|bin|deselect|ignore|lf"
    r"|last-failed|only\w*|changed|shard|package|test-?(?i:name|path)-?(?i:patterns?)|u|update\w*|snapshot-update)"
)
# These say how the project is checked, and not what of it. The first take a value.
_SETTINGS = frozenset({
    "-c", "-n", "-tags", "-D", "-A", "-j", "--config", "--config-file", "--settings", "--features", "--manifest-path",
    "--project", "--rootdir", "--ext", "--container-architecture", "--test-dir", "--max-warnings",
})  # fmt: skip
_SWITCHES = frozenset({
    "-race", "-w", "-l", "--run", "--watch", "--watchAll", "--runInBand", "--ci", "--workspace", "--all-features",
    "--all-targets", "--release", "--fix", "--write", "--check", "--strict", "--noEmit", "--all-files",
})  # fmt: skip
_MODES = ("run", "discover")
_EVERYTHING = re.compile(r"(?:\./)?(?:\.|tests?|specs?)/?")
_FOLDER = re.compile(r"(?:\./)?[\w-]+/?|[\w./-]+/")
_WHOLE = {"go": "./..."} | dict.fromkeys(("mypy", "pylint", "black", "isort", "eslint", "prettier", "gofmt"), ".")
"""What these programs must be pointed at. Others take the whole project by themselves."""
_ONE_OFF = re.compile(
    r"(?<!\S)(?:--(?:collect-only|co|markers|list\w*|dry-run|no-run|debug)(?!\S)|go test .*-(?:c|list)(?!\S))"
    r"""|[ ="'](?:/dev/null|/(?:private/)?tmp/|/var/folders/)|^clang-format"""
)


def of(part: Part) -> str:
    """A check as it is run on the whole project. Any other command keeps its arguments."""
    if (purpose := command_kinds.purpose(part)) is None:
        return part.text
    before, (program, *rest) = part.words[: part.start], part.words[part.start :]
    if purpose in _CHECKS or (part.program == "go" and not any(word.startswith("-o") for word in rest)):
        before = tuple(word for word in before if not _SELECTING_VARIABLE.match(word))
        named = command_kinds.naming_words(part) - 1
        rest = [*rest[:named], *_widened(part.program, rest[named:], folders=purpose != "test")]
    return _TIMER.sub("", " ".join([*before, program])) + "".join(f" {word}" for word in rest)


def is_one_off(part: Part) -> bool:
    """Does it only list or compile, or throw away what it makes?"""
    return bool(_ONE_OFF.search(" ".join(part.words[part.start :])))


def _widened(program: str, arguments: Sequence[str], *, folders: bool) -> list[str]:
    """Arguments that narrow nothing stay, as they were seen to work.

    Otherwise only the known settings do: nobody can say whether the word after an unknown option is its value.
    """
    groups = list(_grouped([word for word in arguments if command_kinds.quiet(f" {word}")]))
    operands = [group[0] for group in groups if not group[0].startswith("-")]
    wide = [word for word in operands if _is_wide(program, unquoted(word), folders=folders)]
    names = [group[0].partition("=")[0] for group in groups]
    if narrow := operands != wide or any(map(_SELECTING.fullmatch, names)):
        known = {*_SETTINGS, *_SWITCHES, *wide, "--"}
        groups = [group for group, name in zip(groups, names, strict=True) if name in known]
    words = [word for group in groups for word in group]
    if words[-1:] == ["--"]:
        words.pop()
    # By itself, go takes only the package that it is in.
    return [*words, _WHOLE[program]] if program in _WHOLE and not wide and (narrow or program == "go") else words


def _grouped(words: Sequence[str]) -> Iterator[list[str]]:
    """Each word alone, but an option that is known to take a value with that value."""
    rest = iter(words)
    for word in rest:
        takes_value = word in _SETTINGS or word in ("-k", "-m", "-p", "-run", "--grep", "--filter", "--ignore")
        yield [word, *filter(None, [next(rest, "")])] if takes_value else [word]


def _is_wide(program: str, operand: str, *, folders: bool) -> bool:
    if program == "go":
        return operand == _WHOLE["go"]
    return operand in _MODES or bool(_EVERYTHING.fullmatch(operand) or (folders and _FOLDER.fullmatch(operand)))
