"""Recognise a file by its content and name, or everything in a folder, and read it.

Text may be UTF-8, or UTF-16 with a byte order mark, with any line ends. Any file but a database may be compressed. A
bad line or row is skipped and counted, and the first ten are listed with their place and reason but never their
content. A file that cannot be read is an error when you name it, and a skip when it is found in a folder.

A line, a record or a skill's file beyond its size limit is skipped. A document beyond its limit is refused, and so is a
CSV file with too long a line. Logs, JSON Lines and CSV are streamed, and may have any size.

In a folder, it takes logs, plugin stores, skills, rule files, `MEMORY.md`, CSV and JSON Lines. It does not enter
`node_modules`, a host's plugins, or hidden folders other than the hosts' and `.cursor/rules`. Outside a host's home it
follows no link that leaves the folder. These are read only when you name them:

- other Markdown, and JSON that is no plugin's store;
- data files in a repository whose root lies in the folder, since their rows could claim any scope or author;
- plain rows in a host's home, such as its prompt history.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from harkback.core.errors import InputError
from harkback.memory.formats import csv_tables, markdown, rows, rule_files, skills
from harkback.memory.formats.files import json_rows, opening, plain_name, read_json
from harkback.memory.formats.items import Item, Reader, Skipped, UnrecognisedError
from harkback.memory.formats.json_values import Json, mapping
from harkback.memory.formats.logs import read as logs
from harkback.memory.formats.path_scope import (
    CHECKOUTS,
    HOST_FOLDERS,
    in_host_home,
    in_repository,
    is_auto_memory,
    is_repository,
)
from harkback.memory.formats.plugins import dsh_evolve, self_improved_tencent

_FORMATS = "a session log, a memory plugin's store, a skill, Markdown, CSV, JSON Lines or JSON"
_TABLES = (".csv", ".tsv")
_JSON_LINES = (".jsonl", ".ndjson")
_DATA = (*_JSON_LINES, ".db", ".sqlite", ".sqlite3", *_TABLES)
_STORE_DOCUMENTS = ("evolve_memory.json", "harness_state.json", "pending-state.json", "pending.json")
_JSON_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*\{")
_SNIFFED_LINES = 100
_NEVER_WALKED = frozenset({"node_modules", "__pycache__", "site-packages", "venv"})
_HIDDEN_BUT_WALKED = frozenset({*HOST_FOLDERS, ".archive"})
_HOST_INTERNALS = frozenset({*CHECKOUTS, "profiles", "file-history", "vendor_imports"})


def read(path: Path, *, project: str | None, encoding: str | None = None) -> Iterator[Item]:
    """Yield what a file or a folder holds, without changing it. `project` is the default for rows that name none.

    A file that is unrecognised or unreadable raises InputError. Inside a folder it is Skipped instead.
    """
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name and place)
    try:
        if encoding:
            _check_encoding(path, encoding)
        yield from _read_folder(path, project) if path.is_dir() else _read_file(path, project, encoding, plain=True)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _check_encoding(path: Path, encoding: str) -> None:
    if path.is_dir():
        raise InputError("encoding: is for one file, since a folder's logs and other files are UTF-8")
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"encoding: {encoding[:40]!r} is unknown. Common ones are gbk and cp1252") from None


def _read_file(path: Path, project: str | None, encoding: str | None, *, plain: bool) -> Iterator[Item]:
    """With `plain` false, rows in no known system's shape are left alone."""
    name, start = plain_name(path), opening(path)
    if start.startswith(b"SQLite format 3\x00"):
        return (
            logs.read_database(path) if logs.is_database(path) else self_improved_tencent.read_database(path, project)
        )
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UnrecognisedError(f"{path} is an archive or a workbook. Unpack it, or save it as CSV.")
    if name.endswith((".md", ".markdown")) or rule_files.is_rule_file(path):
        return _read_markdown(path, project, encoding)
    if name.endswith(_TABLES):
        return csv_tables.read_table(path, project, encoding) if plain else _left_alone(path)
    if name in _STORE_DOCUMENTS or _JSON_LIST.match(start):
        return _read_document(path, project, encoding)
    return _read_lines(path, project, encoding, plain=plain)


def _left_alone(path: Path) -> Iterator[Item]:
    yield Skipped(str(path), "host's own file", "name the file to import it")


def _read_lines(path: Path, project: str | None, encoding: str | None, *, plain: bool) -> Iterator[Item]:
    sample = islice(json_rows(path, encoding), _SNIFFED_LINES)
    fault: Skipped | None = None
    objects = 0
    for entry in sample:
        if isinstance(entry, Skipped):
            fault = fault or entry
            # One JSON value over many lines, some of which may be whole objects.
            if plain_name(path).endswith(".json"):
                break
            continue
        row = entry[1]
        objects += 1
        if host := logs.host_of(row):
            return logs.read_whole(path, host)
        if reader := dsh_evolve.lines_reader(row) or self_improved_tencent.lines_reader(row):
            return reader(path, project)
        if rows.is_plain(row):
            return rows.read_rows(json_rows(path, encoding), path, project=project) if plain else _left_alone(path)
    if plain_name(path).endswith(".json"):
        return _read_document(path, project, encoding)
    if objects:
        raise UnrecognisedError(f'{path} is no known log or store, and its rows have no "text" or "content" field.')
    if not fault:
        raise UnrecognisedError(f"{path} is empty.")
    if plain_name(path).endswith(".txt") and csv_tables.is_table(path, encoding):
        return csv_tables.read_table(path, project, encoding)
    if fault.reason == "not UTF-8":
        raise UnrecognisedError(f"{fault.place}: {fault.detail}")
    cause = f"{fault.place}: {fault.reason} {fault.detail}".strip()
    if plain_name(path).endswith(_JSON_LINES):
        raise UnrecognisedError(f"{cause}. Save the file as UTF-8, with one whole JSON object on each line.")
    raise UnrecognisedError(f"{path} is not {_FORMATS} ({cause}).")


def _read_document(path: Path, project: str | None, encoding: str | None) -> Iterator[Item]:
    document = read_json(path, encoding)
    if reader := dsh_evolve.document_reader(path, document):
        return reader(path, document, project)
    listed = document if isinstance(document, list) else mapping(document).get("memories", [document])
    if not isinstance(listed, list) or not any(rows.is_plain(mapping(row)) for row in listed):
        raise UnrecognisedError(f'{path} is no known store, and no list of rows with a "text" or "content" field.')
    entries = (_entry(f"{path}:#{number}", row) for number, row in enumerate(listed, start=1))
    return rows.read_rows(entries, path, project=project)


def _entry(place: str, row: object) -> tuple[str, Json] | Skipped:
    return (place, row) if isinstance(row, dict) else Skipped(place, "not a JSON object")


def _read_markdown(path: Path, project: str | None, encoding: str | None) -> Iterator[Item]:
    if plain_name(path) == "skill.md":
        return skills.read_skill(path, project)
    reader = _plugin_markdown(path)
    return reader(path, project) if reader else markdown.read_notes(path, project, encoding)


def _plugin_markdown(path: Path) -> Reader | None:
    reader = dsh_evolve.markdown_reader(path) or self_improved_tencent.markdown_reader(path)
    return reader if reader and not in_repository(path) else None


def _read_folder(root: Path, project: str | None) -> Iterator[Item]:
    found = False
    for entry in _walk(root):
        found = True
        if isinstance(entry, Skipped):
            yield entry
            continue
        # A host's home is full of lists that look like plain rows, such as its prompt history.
        plain = not in_host_home(entry) and set(HOST_FOLDERS).isdisjoint(entry.parts)
        try:
            yield from _read_file(entry, project, None, plain=plain)
        except UnrecognisedError as error:
            yield Skipped(str(entry), "unrecognised file", str(error))
        except (InputError, OSError) as error:
            yield Skipped(str(entry), "unreadable file", str(error))
    if not found:
        raise InputError(f"{root} holds nothing that Harkback reads: {_FORMATS}.")


def _walk(root: Path) -> Iterator[Path | Skipped]:
    unlisted: list[OSError] = []
    cloned: set[Path] = set()
    for top, folders, files in os.walk(root, onerror=unlisted.append):
        folder = Path(top)
        at_host = in_host_home(folder)
        if folder.parent in cloned or (is_repository(folder) and not at_host):
            cloned.add(folder)
        if folder.name == rule_files.CURSOR_FOLDER:
            # The rest is the editor's own, such as its extensions.
            folders[:], files = [name for name in folders if name == "rules"], []
        folders[:] = sorted(name for name in folders if _is_walked(name, at_host and not in_host_home(folder.parent)))
        if folder.parent.name == "session-state":
            # Beside its log, Copilot keeps the files that the agent made in the session.
            folders[:], files = [], [name for name in files if name == "events.jsonl"]
        skill = next((name for name in files if name.lower() == "skill.md"), None)
        if skill and not is_repository(folder):
            # The rest of a skill's folder is read with it.
            folders[:], files = [], [skill]
        for name in _in_order(folder, files):
            if entry := _candidate(folder / name, root, cloned=folder in cloned):
                yield entry
        # Skills are often installed as links, which os.walk does not enter.
        if folder.name == "skills" and at_host:
            yield from (path for name in folders if (path := folder / name / "SKILL.md").parent.is_symlink())
    yield from (Skipped(str(error.filename), "unreadable folder", error.strerror or "") for error in unlisted)


def _in_order(folder: Path, files: list[str]) -> list[str]:
    """By name, but Claude Code's logs by age, so that a session gets its history before its fork does."""
    if folder.parent.name == "projects":
        with suppress(OSError):
            return sorted(sorted(files), key=lambda name: (folder / name).lstat().st_mtime)
    return sorted(files)


def _is_walked(name: str, top_of_host: bool) -> bool:
    if name.startswith("."):
        return name in _HIDDEN_BUT_WALKED
    return name not in _NEVER_WALKED and not (top_of_host and name in _HOST_INTERNALS)


def _candidate(path: Path, root: Path, *, cloned: bool) -> Path | Skipped | None:
    name = plain_name(path)
    instructions = name == "skill.md" or markdown.is_agent_file(path)
    data = name.endswith(_DATA) or name in _STORE_DOCUMENTS
    notes = name.endswith(".md") and (is_auto_memory(path) or _plugin_markdown(path) is not None)
    if (name.startswith(".") and name not in rule_files.NAMES) or not (instructions or data or notes):
        return None
    if path.is_symlink() and not in_host_home(path) and not Path(os.path.realpath(path)).is_relative_to(root.resolve()):
        return Skipped(str(path), "link that leaves the folder")
    if cloned and not instructions:
        # Whoever wrote the repository would otherwise choose the scope, the author and the status.
        return Skipped(str(path), "data file in a repository", "name the file to import it")
    if dsh_evolve.is_mirror(path) or self_improved_tencent.is_mirror(path):
        return Skipped(str(path), "copy of another file")
    return None if dsh_evolve.is_internal(path) else path
