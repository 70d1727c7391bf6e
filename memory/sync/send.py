"""Sends what has changed here. What is about to be sent is noted first, so a crash neither loses nor repeats it."""

import json

from harkback.indexing.storage.database import Database
from harkback.indexing.storage.queries import sync as sync_rows
from harkback.indexing.storage.queries.sync import Link, Space
from harkback.memory.sync.outgoing import packed
from harkback.memory.sync.server import Server


def send(db: Database, server: Server, space: Space) -> int | None:
    """Send one batch. Return how many records that was, or None if the queue is empty."""
    with db.snapshot():
        parcel = packed(db, space)
    if not parcel.places:
        return None
    if not (parcel.patches or parcel.purged):
        with db.transaction():
            sync_rows.put_links(db, space.id, parcel.links)
            sync_rows.unqueue(db, parcel.places)
        return 0
    links = [
        (uid, revision, theirs.hex(), ours and ours.hex(), kept) for uid, revision, theirs, ours, kept in parcel.links
    ]
    with server.transaction():
        note = json.dumps([server.transaction_id(), parcel.places, parcel.purged, links])
        with db.transaction():
            sync_rows.set_sending(db, space.id, note)
        before, after = server.write(space.uuid, parcel.patches, parcel.purged)
    with db.transaction():
        now = sync_rows.spaces(db).get(space.uuid)
        if now and now.sending == note:
            _arrived(db, now, note)
            # Nobody else wrote in between, and a purge took nothing further, so there is nothing to fetch.
            if now.position == before and not parcel.purged:
                sync_rows.set_position(db, space.id, after)
    return len(parcel.patches) + len(parcel.purged)


def settle(db: Database, server: Server, space: Space) -> None:
    """Find out what became of a batch whose answer never came."""
    if space.sending:
        committed = server.was_committed(json.loads(space.sending)[0])
        with db.transaction():
            if sync_rows.spaces(db).get(space.uuid) != space:
                return
            if committed:
                _arrived(db, space, space.sending)
            sync_rows.set_sending(db, space.id, None)


def _arrived(db: Database, space: Space, note: str) -> None:
    _, places, purged, links = json.loads(note)
    sync_rows.put_links(
        db,
        space.id,
        (
            Link(uid, revision, bytes.fromhex(theirs), ours and bytes.fromhex(ours), kept)
            for uid, revision, theirs, ours, kept in links
        ),
    )
    sync_rows.drop_links(db, space.id, purged)
    sync_rows.unqueue(db, places)
    sync_rows.set_sending(db, space.id, None)
