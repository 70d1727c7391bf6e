"""What a tool call of any host touches: files, a command line, and code that it writes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harkback.memory.formats.json_values import Json, mappings, string
from harkback.memory.formats.logs.tool_calls import PATCHED_FILE, command_text, named, parsed

_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "absolute_path", "target_file")
_COMMAND_KEYS = ("command", "cmd")
_CODE_KEYS = ("new_string", "new_str", "newString", "newText", "content", "file_text", "new_source")
_PATCH_KEYS = ("input", "patch", "patchText", *_COMMAND_KEYS)
_ADDED_LINE = re.compile(r"^\+(.*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Footprint:
    paths: tuple[str, ...] = ()
    command: str = ""
    code: str = ""


def footprint(args: object) -> Footprint:
    """`args` is an object, its JSON, or a bare patch."""
    values = named(parsed(args))
    for patch in map(command_text, map(values.get, _PATCH_KEYS)):
        if "*** Begin Patch" in patch:
            paths = tuple(path.strip() for path in PATCHED_FILE.findall(patch))
            return Footprint(paths, code="\n".join(_ADDED_LINE.findall(patch)))
    paths = tuple(_strings(values, _PATH_KEYS))
    code = "\n".join(text for edit in (values, *mappings(values.get("edits"))) for text in _strings(edit, _CODE_KEYS))
    # An editing tool's `command` is a word such as "view".
    command = "" if paths else next(filter(None, map(command_text, map(values.get, _COMMAND_KEYS))), "")
    return Footprint(paths, command, code)


def _strings(values: Json, keys: tuple[str, ...]) -> Iterator[str]:
    return filter(None, (string(values.get(key)) for key in keys))
