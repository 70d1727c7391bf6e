"""What a skill is made of, and the checks that it passes whichever way it comes in.

- The guard reads the description, the body and every file, and does so again before a copy is written.
- Any file counts as a script unless it is `.md`, `.txt`, `.rst`, `.csv` or `.tsv`, lies outside `scripts/` and has no
  `#!` line. So do a nested `SKILL.md` and a body with `` !`command` ``, which Claude Code runs as it loads the skill.
- File paths are relative and use `/`. `..`, hidden names, drives, streams and Windows device names are refused.
- Only text files are kept. Of the header, only `name`, `description` and `disable-model-invocation` are kept.
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING

from harkback.core.details import SkillDetails
from harkback.core.errors import InputError, RefusedError
from harkback.core.records import Record
from harkback.memory.formats.skills import MAIN_FILE
from harkback.memory.safety.guard import scan

if TYPE_CHECKING:
    from harkback.models.encoders.reader import Reader

MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 1_024

_MAX_PATH_CHARS = 160
_PROSE_SUFFIXES = (".md", ".txt", ".rst", ".csv", ".tsv")
# Claude Code runs these as it loads a skill, before the model has read a word.
_INLINE_COMMAND = re.compile(r"(?<!\S)!`|(?:```|~~~)!")
# What one of the platforms reads as more than a name: a drive, a stream, a short name, or a dot that it drops.
_UNSAFE_PART = re.compile(r'^$|^[. ]|[. ]$|[\\:*?"<>|]|~\d')
_DEVICE = re.compile(r"con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)\d")


@dataclass(frozen=True, slots=True)
class Bundle:
    """A skill's content. `files` maps paths within its folder to their text."""

    name: str
    description: str
    body: str
    files: Mapping[str, str] = field(default_factory=dict)
    manual: bool = False
    """Only the user may start it."""

    @property
    def scripts(self) -> list[str]:
        """The files that a host or an agent may run. Whatever is not plainly prose counts."""
        inline = [MAIN_FILE] if _INLINE_COMMAND.search(self.body) else []
        return inline + [path for path, text in self.files.items() if not _is_prose(path, text)]


def of(record: Record) -> Bundle | None:
    """A skill record's content, with a name and a description that every host takes. None for any other record."""
    name, description, body = (record.details.get(key) for key in ("name", "description", "body"))
    if record.kind != "skill" or not (isinstance(name, str) and isinstance(description, str) and isinstance(body, str)):
        return None
    files = record.details.get("files") or {}
    if not isinstance(files, dict) or not all(isinstance(text, str) for text in files.values()):
        return None
    description = one_line(description)[:MAX_DESCRIPTION_CHARS].strip() or slug(name)
    return Bundle(slug(name), description, body, files, record.details.get("manual") is True)


def whole_text(record: Record) -> str:
    """All that a record says, which for a skill is more than the line by which it is found."""
    if (bundle := of(record)) is None:
        return record.text
    return "\n\n".join([record.text, bundle.body, *(f"==> {path} <==\n{text}" for path, text in bundle.files.items())])


def follow(old: Record, new: Record) -> Record:
    """`new` as the next version of `old`, if it is a skill that says something else."""
    if (bundle := of(new)) is None:
        return new
    version = SkillDetails.of(old).version
    if bundle != of(old):
        return replace(new, details={**new.details, "version": version + 1})
    return replace(new, details={**new.details, "version": version}) if "version" in old.details else new


def has_scripts(record: Record) -> bool:
    return (bundle := of(record)) is not None and bool(bundle.scripts)


def slug(name: str) -> str:
    """The nearest name that is a folder's on every platform and a skill's in every host."""
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    plain = "-".join(re.findall(r"[a-z0-9]+", bare.lower()))
    if not plain or any(letter.isalpha() and not letter.isascii() for letter in bare):
        # Names that differ only in their Chinese must stay apart.
        plain = f"{plain[:50].strip('-') or 'skill'}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"
    return f"{plain}-skill" if _DEVICE.fullmatch(plain) else plain[:MAX_NAME_CHARS].strip("-")


def one_line(description: str) -> str:
    """Readers of SKILL.md take three dashes anywhere for the end of its header."""
    printable = "".join(letter for letter in " ".join(description.split()) if letter.isprintable())
    return re.sub(r"-{3,}", "--", printable).strip()


def check(bundle: Bundle, exempt: Collection[str], reader: "Reader | None" = None) -> None:
    """Refuse paths that could leave the skill's folder, and text that the guard objects to."""
    _check_paths(bundle.files)
    scripts = bundle.scripts
    for path, text in {MAIN_FILE: f"{bundle.description}\n{bundle.body}", **bundle.files}.items():
        judge = scan.scan_script if path in scripts else partial(scan.scan, reader=reader)
        if finding := judge(text, exempt=exempt):
            raise RefusedError(
                f"{path} of the skill {bundle.name} is refused by the guard's rule {finding.rule!r}. "
                f"{finding.explanation} The user can exempt a rule with the setting guard_exempt_rules."
            )


def _check_paths(paths: Collection[str]) -> None:
    for path in paths:
        parts = unicodedata.normalize("NFKC", path).casefold().split("/")
        if len(path.encode(errors="replace")) > _MAX_PATH_CHARS or not path.isprintable() or any(map(_unsafe, parts)):
            raise InputError(
                f"{path[:80]!r} cannot be a skill's file. Give a plain path in its folder, such as scripts/check.sh."
            )
    # Case and accents count for nothing on some file systems.
    folded = [PurePosixPath(unicodedata.normalize("NFKC", path).casefold()) for path in (MAIN_FILE, *paths)]
    if len(set(folded)) < len(folded) or {folder for path in folded for folder in path.parents}.intersection(folded):
        raise InputError(f"Two of the skill's files, or a file and a folder, have one name. {MAIN_FILE} is its body.")


def _unsafe(part: str) -> bool:
    return bool(_UNSAFE_PART.search(part) or _DEVICE.fullmatch(part.partition(".")[0].strip()))


def _is_prose(path: str, text: str) -> bool:
    place = PureWindowsPath(path.lower())
    # A SKILL.md further down is a skill of its own to some hosts, with a header that can grant tools.
    runs = text.startswith("#!") or "scripts" in place.parts or place.name == MAIN_FILE.lower()
    return place.suffix in _PROSE_SUFFIXES and not runs
