"""The hook events of Codex."""

import json
import mmap
from contextlib import suppress
from pathlib import Path
from typing import Any

from harkback.memory.formats.json_values import mapping, name
from harkback.memory.formats.logs import codex_items
from harkback.service.hosts.hooks import Hooks

_TAIL_BYTES = 8 << 20


class Adapter(Hooks):
    shows_messages = True

    def has_failed(self, given: dict[str, Any]) -> bool:
        """The event has no exit code, but by now the rollout has."""
        log, call = name(given.get("transcript_path")), name(given.get("tool_use_id"))
        finished = codex_items.finished(_latest_item(Path(log), call)) if log and call else None
        return finished is not None and finished.failed


def _latest_item(log: Path, call: str) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if log.is_file():
            with log.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as lines:
                end, first = lines.rfind(b"\n") + 1, max(len(lines) - _TAIL_BYTES, 0)
                while (found := lines.rfind(call.encode(), first, end)) >= 0:
                    end = lines.rfind(b"\n", 0, found) + 1
                    record = mapping(json.loads(lines[end : lines.find(b"\n", found)]))
                    if (item := mapping(mapping(record.get("payload")).get("item"))).get("id") == call:
                        return item
    return {}
