"""The fields of a record that travel between stores, and the fingerprint that tells which of them have changed."""

import json
import struct
from collections.abc import Collection, Mapping
from datetime import UTC
from typing import Any
from zlib import crc32

from harkback.core.records import Record
from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import sync as sync_rows

FIELDS = (
    "text", "details", "kind", "tags", "applies_to", "importance", "compatibility", "expires", "ref", "supersedes",
    "conflicts", "compatible", "status", "author", "vouched", "pinned",
)  # fmt: skip
"""Stored fingerprints are in this order."""
WRITERS_OWN = ("author", "vouched", "pinned")
"""Only whoever wrote the words can change these for others."""
RUN = "sync"
"""The action of a run that takes in others' changes."""

_LOCAL_DETAILS = ("sessions", "counts")
_HASHES = struct.Struct(f"<{len(FIELDS)}I")


def of(record: Record) -> dict[str, Any]:
    """As JSON, with None for what is empty. Waiting, rejecting and archiving are each store's own business."""
    details = {name: value for name, value in record.details.items() if name not in local_details(record)}
    return {
        "text": record.text,
        "details": details or None,
        "kind": record.kind,
        "tags": list(record.tags) or None,
        "applies_to": list(record.applies_to) or None,
        "importance": float(record.importance),
        "compatibility": dict(record.compatibility) or None,
        "expires": record.expires and record.expires.astimezone(UTC).isoformat(),
        "ref": record.ref,
        "supersedes": record.supersedes,
        "conflicts": list(record.conflicts) or None,
        "compatible": list(record.compatible) or None,
        "status": record.status if record.status in ("superseded", "forgotten") else "active",
        "author": record.author,
        "vouched": record.vouched,
        "pinned": record.pinned or None,
    }


def local_details(record: Record) -> dict[str, Any]:
    """An experience names the sessions that showed it, which no other store has."""
    names = _LOCAL_DETAILS if record.kind == "experience" else ()
    return {name: record.details[name] for name in names if name in record.details}


def fingerprint(values: Mapping[str, Any]) -> bytes:
    return _HASHES.pack(*[0 if (value := values.get(name)) is None else _hash(value) for name in FIELDS])


def differing(one: bytes, other: bytes) -> set[str]:
    pairs = zip(FIELDS, _HASHES.unpack(one), _HASHES.unpack(other), strict=True)
    return {name for name, first, second in pairs if first != second}


def updated(old: bytes, new: bytes, names: Collection[str]) -> bytes:
    """The old fingerprint, with these fields as in the new one."""
    pairs = zip(FIELDS, _HASHES.unpack(old), _HASHES.unpack(new), strict=True)
    return _HASHES.pack(*(second if name in names else first for name, first, second in pairs))


def keep_local(db: Database, before: Record, after: Record | None) -> None:
    """Keep a change, or a removal, from being sent."""
    for space, link in sync_rows.links_anywhere(db, before.id).items():
        ours = None
        if after:
            old, new = fingerprint(of(before)), fingerprint(of(after))
            ours = updated(link.ours or link.theirs, new, differing(old, new))
        sync_rows.put_links(db, space, [link._replace(ours=ours, kept=False)])


def _hash(value: object) -> int:
    # PostgreSQL gives a mapping's keys back in an order of its own.
    text = json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else str(value)
    return crc32(text.encode(errors="replace"), 1)
