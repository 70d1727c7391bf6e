"""The files and commands that a text names, and whether a tool call touches them."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import lru_cache

_URL = re.compile(r"\w+://\S+", re.ASCII)
_PATH = re.compile(r"[\w@.*/-]{3,240}", re.ASCII)
_FILE = re.compile(r"[\w*-]{2}\.[a-z][a-z0-9]{0,9}$|\*\.\w+$|^\.[a-z]{3}|\w/$|\w/\*|/.*/|^[A-Z][a-z]+file$", re.ASCII)
_COMMAND = re.compile(r"`([a-z][\w.-]*(?: [^`\s]+){1,8})`")
_MOST = 8


def named(text: str) -> tuple[str, ...]:
    """What is spelled as a path or a glob, and the commands that stand in backticks."""
    spelled = (found.rstrip(".").removeprefix("./") for found in _PATH.findall(_URL.sub(" ", text)))
    paths = [path for path in spelled if _FILE.search(path) and not path.startswith("/") and "**." not in path[:3]]
    return tuple(dict.fromkeys([*paths, *_COMMAND.findall(text)]))[:_MOST]


def unnamed(patterns: Sequence[str], text: str) -> list[str]:
    """Those that a reader of the text would not know of."""
    return [pattern for pattern in patterns if pattern not in text]


def touches(pattern: str, paths: Sequence[str], commands: Sequence[Sequence[str]]) -> bool:
    """A pattern is a path, a folder, a glob or the first words of a command. `paths` are relative to the project.

    Like a line of .gitignore, it may match at any depth.
    """
    words = pattern.split()
    if any(words[:1] == command[:1] and _in_order(words, command) for command in commands):
        return True
    return any(map(_glob(pattern).match, paths))


def _in_order(words: Sequence[str], command: Sequence[str]) -> bool:
    rest = iter(command)
    return all(word in rest for word in words)


@lru_cache(maxsize=4096)
def _glob(pattern: str) -> re.Pattern[str]:
    plain = pattern.replace("\\", "/").removeprefix("./").strip("/")
    forms = [plain]
    if braces := re.search(r"\{([^{}]*)\}", plain):
        forms = [plain[: braces.start()] + choice + plain[braces.end() :] for choice in braces[1].split(",")]
    # A folder's name may itself hold brackets, as the routes of several web frameworks do.
    forms = [form.replace("**/", "*").replace("[", "[[]") for form in forms]
    return re.compile(
        "|".join(translate(f"{start}{form}{end}") for form in forms for start in ("", "*/") for end in ("", "/*"))
    )
