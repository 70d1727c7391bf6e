"""Skill folders, with what the memory plugins record about them.

A folder with a `SKILL.md` becomes one skill with its name, description, body and other text files. Hidden files, links
and binary files are left out. The plugins' pins, authorship and archives carry over. An imported skill waits for
approval.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harkback.core.errors import InputError
from harkback.memory.formats.drafts import digest, note
from harkback.memory.formats.files import read_json, read_text
from harkback.memory.formats.items import Item, Skipped
from harkback.memory.formats.json_values import Json, mapping, moment, string
from harkback.memory.formats.markdown import MAX_MARKDOWN_BYTES, front_matter
from harkback.memory.formats.path_scope import HOST_FOLDERS, Owner, owner

MAIN_FILE = "SKILL.md"
MARKER_FILE = ".harkback.json"
MANUAL_FIELD = "disable-model-invocation"
MAX_SUPPORT_FILES = 200
MAX_SUPPORT_CHARS = 4_000_000

_ARCHIVES = (".archive", "archived-skills")
_EVOLVE_STATE = "<!--dsh-evolve-state:"


def read_skill(path: Path, project: str | None) -> Iterator[Item]:
    """Read the skill whose SKILL.md is at `path`."""
    folder = path.parent
    if (folder / MARKER_FILE).exists():
        yield Skipped(str(path), "a skill that Harkback published", f"delete its {MARKER_FILE} to import it")
        return
    fields, body = front_matter(read_text(path, limit_bytes=MAX_MARKDOWN_BYTES))
    before, crystallised, state = body.partition(_EVOLVE_STATE)
    body = (before + state.partition("-->")[2]).strip()
    name = string(fields.get("name")) or folder.name
    description = " ".join(string(fields.get("description")).split()) or _first_line(body)
    if not description:
        yield Skipped(str(path), "no text")
        return
    files: dict[str, str] = {}
    yield from _collect(path, files)
    usage = _usage(folder, name)
    by_agent = crystallised or usage.get("created_by") == "agent" or (folder / ".hermes-managed").exists()
    archived = folder.parent.name in _ARCHIVES
    whose = owner(path, otherwise=Owner(project, trusted=True))
    # Two hosts, or an archive, may hold different skills of one name.
    shelf = next((part for part in reversed(path.parts) if part in HOST_FOLDERS), ""), archived and folder.name
    values = {
        "kind": "skill",
        "text": f"{name}: {description}",
        "ref": f"skill:{name}:{digest(whose.project, *shelf)}",
        "project": whose.project,
        "author": "agent" if by_agent or name.startswith("dsi-") else "user",
        "pinned": whose.trusted and (usage.get("pinned") is True or (folder / ".pinned").exists()),
        "at": moment(usage.get("created_at") or usage.get("createdAt")),
        "source": "SKILL.md",
        "details": {"name": name, "description": description, "body": body, "files": files} | _manual(fields),
    }
    retired = archived or usage.get("state") == "archived"
    yield note(str(path), values, status="archived" if retired else "active", trusted=whose.trusted)


def read_bundle(path: Path) -> Json:
    """The description and body in a Markdown file, or in a folder's SKILL.md together with the folder's other files."""
    main = path / MAIN_FILE if path.is_dir() else path
    files: dict[str, str] = {}
    content = split_header(read_text(main, limit_bytes=MAX_MARKDOWN_BYTES))
    if left_out := next(_collect(main, files), None) if path.is_dir() else None:
        raise InputError(f"{left_out.place}: {left_out.reason}. Nothing was saved.")
    return content | {"files": files}


def split_header(text: str) -> Json:
    fields, body = front_matter(text)
    return {"description": string(fields.get("description")), "body": body.strip()} | _manual(fields)


def _manual(fields: dict[str, str]) -> Json:
    return {"manual": True} if fields.get(MANUAL_FIELD, "").lower() == "true" else {}


def _first_line(body: str) -> str:
    lines = [line.strip() for line in body.split("\n") if line.strip()]
    return next((line for line in lines if not line.startswith("#")), "".join(lines[:1]).lstrip("# "))[:1024]


def _usage(folder: Path, name: str) -> Json:
    usage: Json = {}
    for file in (folder.parent / ".usage.json", folder.parent / ".evolve-usage.json"):
        with suppress(InputError):
            usage |= mapping(mapping(read_json(file)).get(name))
    return usage


def _collect(skill: Path, files: dict[str, str]) -> Iterator[Skipped]:
    """Put the skill's other text files in `files`, and yield those that are left out."""
    chars = 0
    for top, folders, names in os.walk(skill.parent):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in ("node_modules", "__pycache__"))
        for path in (Path(top, name) for name in sorted(names) if name[0] != "."):
            if path == skill:
                continue
            if len(files) == MAX_SUPPORT_FILES or chars > MAX_SUPPORT_CHARS:
                yield Skipped(str(path), "skill too large", "this file and those after it are left out")
                return
            if path.is_symlink():
                yield Skipped(str(path), "link in a skill")
                continue
            try:
                text = read_text(path, limit_bytes=MAX_MARKDOWN_BYTES)
            except InputError as error:
                yield Skipped(str(path), "skill file is not small text", str(error))
                continue
            files[string(path.relative_to(skill.parent).as_posix())] = text
            chars += len(text)
