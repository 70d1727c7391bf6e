"""MEMORY.md, CLAUDE.md, AGENTS.md, Cursor's rules and other Markdown: one note per statement.

Each bullet, paragraph, numbered list and table row becomes a memory, prefixed with all of its headings. A label or a
lead-in above a list, such as `**Never do**`, is repeated on each bullet, so that no bullet changes its meaning. A
lead-in of over 600 characters makes one memory together with its list. A code block stays with the text before it.
Comments, `@file` lines and `<private>` spans are left out. Pasted `•` bullets and no-break spaces count as markup.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from harkback.core.errors import InputError
from harkback.core.text import mentions
from harkback.memory.formats import rule_files, rule_section
from harkback.memory.formats.drafts import digest, note
from harkback.memory.formats.files import plain_name, read_text
from harkback.memory.formats.items import Former, Item, Note, RuleFile, Skipped
from harkback.memory.formats.logs import read
from harkback.memory.formats.path_scope import Owner, in_host_home, in_repository, is_auto_memory, owner
from harkback.memory.formats.statements import TYPESET_SPACE, Statement, statements
from harkback.memory.safety.private_spans import without_private

MAX_MARKDOWN_BYTES = 1 << 20
MAX_MARKDOWN_LINES = 20_000

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w.{0,20000}?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_LIST_ITEM = re.compile(r"\n[ \t]*- ")
_AUTO_KINDS = {"user": "preference", "feedback": "lesson", "project": "fact"}


def is_agent_file(path: Path) -> bool:
    return plain_name(path) == "memory.md" or rule_files.is_rule_file(path)


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields of a document's YAML header, and the rest with its lines still in their places.

    A list's items are joined by commas.
    """
    # Imported here, as every start would pay for it.
    import yaml

    match = _FRONT_MATTER.match(TYPESET_SPACE.sub(" ", text))
    if not match or not _FIELD.match(match[1]):
        return {}, text
    # Hosts accept headers that are not valid YAML, most often for a colon in the description or a bare glob.
    fields: object = {key: _LIST_ITEM.sub(",", value).lstrip(",") for key, value in _FIELD.findall(match[1])}
    with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
        fields = yaml.load(match[1], yaml.BaseLoader)
    strings = {key: _flat(value) for key, value in fields.items()} if isinstance(fields, dict) else {}
    return strings, "\n" * match[0].count("\n") + text[match.end() :]


def _flat(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return ",".join(item.strip() for item in items if isinstance(item, str))


def read_notes(path: Path, project: str | None, encoding: str | None = None) -> Iterator[Item]:
    header, text = front_matter(read_text(path, limit_bytes=MAX_MARKDOWN_BYTES, encoding=encoding))
    if text.count("\n") > MAX_MARKDOWN_LINES:
        raise InputError(f"{path} is over the limit of {MAX_MARKDOWN_LINES:,} lines for Markdown. Split it.")
    if (public := without_private(text)) != text:
        yield Skipped(str(path), "private span", "one that is never closed runs to the end of the file")
    whose, prefix = _owner(path, project), ""
    values: dict[str, object] = {
        "kind": _AUTO_KINDS.get(header.get("type", ""), "note"),
        "author": "agent" if plain_name(path) == "memory.md" or is_auto_memory(path) else "user",
        "project": whose.project,
        "source": path.name,
        "applies_to": (),
    }
    rules: list[rule_section.Rule] = []
    if is_rules := rule_files.is_rule_file(path):
        public, rules = rule_section.split(public)
        applies_to, folder = rule_files.applies_to(path, header), rule_files.subfolder(path)
        values |= {"kind": "instruction", "source": rule_files.source_of(path), "applies_to": applies_to}
        # "Add no tests here" must make sense wherever it is shown.
        prefix = "".join(f"{part}: " for part in (folder and f"In {folder}", rule_files.occasion(header)[:600]) if part)
    # Claude Code keeps one memory to a file, with its reasons, and gives such files a header.
    whole = public.strip() if is_auto_memory(path) and "description" in header else ""
    for line, statement, former in [Statement(1, whole, whole)] if whole else statements(public):
        ref = "markdown:" + digest(values["applies_to"], " ".join((prefix + statement).split()))
        item = note(f"{path}:{line}", values | {"text": prefix + statement, "ref": ref}, trusted=whose.trusted)
        known_as = Former("md:" + digest(whose.project, " ".join(former.split())), former)
        yield replace(item, former=known_as, rule="line" if is_rules else None) if isinstance(item, Note) else item
    for rule in rules:
        applies_to = (*rule.applies_to, *mentions.named(rule.text))
        own = {"text": rule.text, "applies_to": applies_to, "ref": "rule:" + digest(rule.applies_to, rule.key[0])}
        item = note(f"{path}:{rule.line}", values | own, trusted=whose.trusted)
        yield replace(item, rule="section") if isinstance(item, Note) else item
    if is_rules:
        yield RuleFile(str(values["source"]), whose.project)


def _owner(path: Path, project: str | None) -> Owner:
    if is_auto_memory(path) and not in_repository(path):
        # The folder's name is a lossy form of the project's path, and the logs beside it hold the true one.
        for log in islice(sorted(path.parent.parent.glob("*.jsonl")), 20):
            with suppress(InputError):
                if found := read.project_of(log):
                    return Owner(found, in_host_home(path))
        return Owner(path.parent.parent.name, in_host_home(path))
    if not is_agent_file(path):
        return owner(path, otherwise=Owner(project, trusted=True))
    folder = rule_files.governed_folder(path)
    if plain_name(path).endswith(".mdc") and folder == path.parent:
        return owner(path, otherwise=Owner(project, trusted=False))
    at_home = folder == Path.home()
    return owner(path, otherwise=Owner(None if at_home else str(folder), trusted=at_home))
