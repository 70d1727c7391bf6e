"""The files in which hosts find a project's rules, and the paths that each file's rules are for.

Rule files give instructions, and other Markdown gives notes. A rule's `source` is its file's path from the project's
root.

- `CLAUDE.md`, `AGENTS.md` or `.cursorrules` at the root holds for the whole project. In a subfolder it applies to that
  folder, which the memory's text also names.
- Cursor's `.mdc` files, and Markdown in `.cursor/rules`, apply to the header's `globs`, unless it has
  `alwaysApply: true`. A rule that Cursor loads only on request starts with its file's `description`.
- Markdown in `.claude/rules` applies to the header's `paths`.

Importing a rule file again archives each memory whose line was deleted or reworded, and a new wording comes in like any
new rule. If the line returns, so does the memory. A memory stays if you have corrected or pinned it, or if another rule
file still holds it. With other Markdown, and with a file that was deleted, the old memories stay until you forget them.
"""

import glob
import re
from pathlib import Path

from harkback.memory.formats.files import plain_name
from harkback.memory.formats.path_scope import HOST_FOLDERS, in_host_home, is_repository

NAMES = ("claude.md", "claude.local.md", "agents.md", "agents.override.md", ".cursorrules")
CURSOR_FOLDER = ".cursor"

_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MOST_GLOBS = 100


def is_rule_file(path: Path) -> bool:
    name = plain_name(path)
    return name in NAMES or name.endswith(".mdc") or (name.endswith(".md") and _rules_folder(path) is not None)


def governed_folder(path: Path) -> Path:
    """The folder whose sessions load the file: its own, or the one that holds its `.claude` or `.cursor`."""
    folder = _rules_folder(path) or path.parent
    return folder.parent if folder.name in HOST_FOLDERS else folder


def source_of(path: Path) -> str:
    """The file's path from its project's root, or from the home for the user's own."""
    if in_host_home(path) or governed_folder(path) == Path.home():
        return f"~/{path.relative_to(Path.home()).as_posix()}" if path.is_relative_to(Path.home()) else str(path)
    return path.relative_to(_root(path)).as_posix()


def subfolder(path: Path) -> str:
    """The governed folder from the project's root, with a closing slash. It is empty for the root."""
    # A host finds such a file by its name or its folder. One that lies elsewhere is only kept there.
    if in_host_home(path) or not (plain_name(path) in NAMES or _rules_folder(path)):
        return ""
    return "".join(f"{part}/" for part in governed_folder(path).relative_to(_root(path)).parts)


def applies_to(path: Path, header: dict[str, str]) -> tuple[str, ...]:
    """Globs from the project's root. There are none for rules that hold everywhere."""
    given = "" if is_always_on(header) else header.get("globs") or header.get("paths", "")
    if given.startswith("[") and given.endswith("]"):
        given = given[1:-1]
    patterns = [each for part in _GLOB.findall(given) for each in _expanded(part.strip(" \t\"'")) if each]
    if "globs" in header:
        # Cursor matches a bare name at any depth.
        patterns = [pattern if "/" in pattern else f"**/{pattern}" for pattern in patterns]
    patterns = [pattern.removeprefix("./").lstrip("/") + "**" * pattern.endswith("/") for pattern in patterns]
    folder = glob.escape(subfolder(path))
    if not patterns or {"**", "**/*", "**/**"}.intersection(patterns):
        return (f"{folder}**",) if folder else ()
    return tuple(dict.fromkeys(folder + pattern for pattern in patterns))


def occasion(header: dict[str, str]) -> str:
    """When a rule of Cursor's holds, for one that is neither always on nor for some paths."""
    on_request = "alwaysApply" in header and not is_always_on(header) and not header.get("globs", "").strip("[]")
    return header.get("description", "") if on_request else ""


def is_always_on(header: dict[str, str]) -> bool:
    return header.get("alwaysApply", "").lower() == "true"


def _expanded(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as two globs."""
    patterns = [pattern]
    while len(patterns) <= _MOST_GLOBS and (wide := next(filter(None, map(_CHOICE.search, patterns)), None)):
        place = patterns.index(wide.string)
        before, after = wide.string[: wide.start()], wide.string[wide.end() :]
        patterns[place : place + 1] = [before + choice.strip() + after for choice in wide[1].split(",")]
    return patterns


def _rules_folder(path: Path) -> Path | None:
    """The `.cursor` or `.claude` in whose `rules` a file lies."""
    rules = (folder.parent for folder in path.parents if folder.name == "rules")
    return next((folder for folder in rules if folder.name in (CURSOR_FOLDER, ".claude")), None)


def _root(path: Path) -> Path:
    folder = governed_folder(path)
    return next(filter(is_repository, (folder, *folder.parents)), folder)
