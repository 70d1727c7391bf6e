"""The stores of dsh-evolution, dsh-continual-evolve and the two plugins named dsh-evolve."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harkback.core.records import Status
from harkback.memory.formats.drafts import by_agent, digest, note
from harkback.memory.formats.files import json_rows, plain_name, read_text
from harkback.memory.formats.items import Item, Reader, Skipped
from harkback.memory.formats.json_values import Json, mapping, mappings, moment, name, number, sequence, share, string

DocumentReader = Callable[[Path, Any, str | None], Iterator[Item]]

UNKNOWN_PROJECT = "imported"
"""Holds what belongs to some project that neither the source nor the caller names."""

_ENTRY_BREAK = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)
_ENTRY_DATE = re.compile(r"## (\d{4}-\d\d-\d\d)[ \t]*\n")
_RECORD_KINDS = ("fact", "preference", "decision", "lesson", "todo")
_STATUS_TAGS = ("pending", "rejected", "auto-confirmed")
_HARNESS_KINDS = {"prompt": "prompt", "memory": "note", "skill": "skill", "subagent": "subagent"}
_EXPERIENCE_STATUSES: dict[str, Status] = {
    "ACTIVE": "active", "CANDIDATE": "active", "VALIDATING": "pending",
    "DISCOVERED": "archived", "DEPRECATED": "archived", "REJECTED": "rejected",
}  # fmt: skip


def markdown_reader(path: Path) -> Reader | None:
    return _read_list if path.parent.name == "memories" and plain_name(path) in ("memory.md", "user.md") else None


def lines_reader(row: Json) -> Reader | None:
    return _read_experiences if "summary" in row and "evidence" in row and "payload" in row else None


def document_reader(path: Path, document: Any) -> DocumentReader | None:
    if plain_name(path) in ("pending-state.json", "pending.json"):
        return _read_pending
    if "entries" in mapping(document) and "schema" in document:
        return _read_harness
    if plain_name(path) == "evolve_memory.json" or any(
        string(record.get("id")).startswith("mem_") and "createdAt" in record for record in _records(document)
    ):
        return _read_records
    return None


def is_mirror(path: Path) -> bool:
    return path.parent.name == "evolve-workspace" and (path.parent.parent / "storages/evolve_memory.json").exists()


def is_internal(path: Path) -> bool:
    """Whether a file is one of these plugins' journals or snapshots, which hold no memories of their own."""
    journal = path.parent.name in ("runs", "capsules") and path.parent.parent.name == "evolve"
    return journal or path.name == "refinements.jsonl"


def _read_list(path: Path, project: str | None) -> Iterator[Item]:
    line = 1
    for entry in _ENTRY_BREAK.split(read_text(path)):
        if text := entry.strip():
            dated = _ENTRY_DATE.match(text)
            values = _listed(text[dated.end() :].strip() if dated else text, plain_name(path) == "user.md", project)
            yield note(f"{path}:{line}", values | {"at": moment(dated and dated[1])})
        line += entry.count("\n")


def _listed(text: str, about_user: bool, project: str | None) -> Json:
    values = by_agent("dsh-evolution", digest(about_user, text), text)
    return values | ({"kind": "preference"} if about_user else {"project": project})


def _read_pending(path: Path, document: Any, project: str | None) -> Iterator[Item]:
    for position, write in enumerate(_listing(document), start=1):
        place, args = f"{path}:#{position}", mapping(write.get("args"))
        if write.get("status", "pending") != "pending":
            continue
        for operation in mappings(args.get("operations")) or [args]:
            text = string(operation.get("facts") or operation.get("content")).strip()
            if write.get("kind") == "memory" and operation.get("action") == "add" and text:
                values = _listed(text, operation.get("target", args.get("target")) == "user", project)
                yield note(place, values | {"at": moment(write.get("createdAt"))}, status="pending")
            else:
                yield Skipped(place, "unapproved edit")


def _listing(value: object) -> list[Json]:
    return mappings(list(value.values()) if isinstance(value, dict) else value)


def _records(document: Any) -> list[Json]:
    holder = mapping(mapping(document).get("tables")) or mapping(document)
    return _listing(holder.get("records", document))


def _read_records(path: Path, document: Any, project: str | None) -> Iterator[Item]:
    for position, record in enumerate(_records(document), start=1):
        tags = [tag for tag in sequence(record.get("tags")) if name(tag)]
        status: Status = "active"
        if record.get("forgottenAt"):
            status = "forgotten"
        elif "rejected" in tags or record.get("rejectedAt"):
            status = "rejected"
        elif "pending" in tags:
            status = "pending"
        values = by_agent("dsh-evolve", name(record.get("id")), string(record.get("content"))) | {
            "kind": record["kind"] if record.get("kind") in _RECORD_KINDS else "note",
            "tags": [tag for tag in tags if tag not in _STATUS_TAGS],
            "importance": share(record.get("importance"), of=4),
            "at": moment(record.get("createdAt")),
            "expires": moment(record.get("expiresAt")),
            "pinned": record.get("pinned") is True,
            "details": {key: record[key] for key in ("sourceContext", "observationCount") if record.get(key)},
        }
        if record.get("scope") != "user":
            values["project"] = name(record.get("project")) or project or UNKNOWN_PROJECT
        yield note(f"{path}:#{position}", values, status=status)


def _read_harness(path: Path, document: Any, project: str | None) -> Iterator[Item]:
    for group, kind in _HARNESS_KINDS.items():
        for position, (key, entry) in enumerate(mapping(mapping(document["entries"]).get(group)).items(), start=1):
            entry = mapping(entry)
            title, content = string(entry.get("title")).strip(), string(entry.get("content")).strip()
            local = entry.get("scope", path.parent.parent.name) == "local"
            session = path.parent.name if local else None
            text = content if content.startswith(title) else f"{title}: {content}".removesuffix(": ")
            values: Json = by_agent("dsh-continual-evolve", f"{session or 'global'}:{group}:{key}", text) | {
                "kind": kind,
                "tags": [topic] if (topic := name(entry.get("path"))) else [],
                "at": moment(entry.get("updated_at") or entry.get("created_at")),
                "details": {extra: entry[extra] for extra in ("reference", "arguments") if entry.get(extra)},
            }
            if local:
                values |= {"scope": "session", "session": session, "project": project or UNKNOWN_PROJECT}
            if kind == "skill" and text:
                description = title or content.partition("\n")[0]
                values["text"] = f"{key}: {description}"
                values["details"] |= {"name": key, "description": description, "body": content, "files": {}}
            archived = mapping(entry.get("metadata")).get("archivedAt")
            yield note(f"{path}:{group}#{position}", values, status="archived" if archived else "active")


def _read_experiences(path: Path, project: str | None) -> Iterator[Item]:
    for entry in json_rows(path):
        if isinstance(entry, Skipped):
            yield entry
            continue
        place, row = entry
        kind, payload, fits = row.get("kind"), mapping(row.get("payload")), mapping(row.get("compatibility"))
        stack = mapping(fits.get("environment")) | mapping(fits.get("task"))
        traits = {"language": "language", "framework": "framework", "package_manager": "packageManager"}
        evidence = mapping(row.get("evidence"))
        values = by_agent("dsh-evolve", name(row.get("id")), _experience_text(string(row.get("summary")), payload)) | {
            "kind": kind if kind in ("fact", "preference", "correction") else "lesson",
            "tags": [kind] if kind in ("successful-procedure", "failure-pattern") else [],
            "confidence": share(evidence.get("confidence"), of=1),
            "compatibility": {ours: value for ours, theirs in traits.items() if (value := name(stack.get(theirs)))},
            "at": moment(row.get("updatedAt") or row.get("createdAt")),
            "project": None if payload.get("scope") in ("user", "global") else project or UNKNOWN_PROJECT,
            "details": {"payload": payload, "occurrences": number(evidence.get("occurrences"))},
        }
        yield note(place, values, status=_EXPERIENCE_STATUSES.get(string(row.get("status")), "pending"))


def _experience_text(summary: str, payload: Json) -> str:
    """The summary, which is often only tool names, and the parts of the payload that say what to do."""
    labels = {
        "context": "When", "description": "Problem", "failed": "Failed", "succeeded": "Worked", "steps": "Steps",
        "recommendedAction": "Do",
    }  # fmt: skip
    parts = ((label, _steps(payload.get(key))) for key, label in labels.items())
    return "\n".join([summary, *(f"{label}: {text}" for label, text in parts if text not in summary)]).strip()


def _steps(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(string(step) or _step(mapping(step)) for step in value)
    return string(value) or _step(mapping(value))


def _step(step: Json) -> str:
    args = step.get("args")
    return (
        f"{string(step.get('tool'))} {string(args) or (json.dumps(args, ensure_ascii=False) if args else '')}".strip()
    )
