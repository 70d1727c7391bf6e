-- Times are microseconds since 1970, UTC. Project 0 is the user's own, and session 0 is none.

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;
INSERT INTO meta VALUES ('epoch', lower(hex(randomblob(8)))), ('salt', randomblob(16));

CREATE TABLE projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    marker TEXT UNIQUE  -- a repository's own id, by which it is known after a move
) STRICT;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    project INTEGER NOT NULL,
    parent TEXT,
    UNIQUE (name, project)
) STRICT;

CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    scope TEXT NOT NULL,
    project INTEGER NOT NULL,
    session INTEGER NOT NULL,
    ref TEXT,
    tags TEXT,
    importance REAL NOT NULL,
    confidence REAL NOT NULL,
    compatibility TEXT,
    at INTEGER NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    expires INTEGER,
    ended INTEGER,
    status TEXT NOT NULL,
    author TEXT NOT NULL,
    source TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    observations INTEGER NOT NULL,
    supersedes TEXT,
    cites TEXT,
    role TEXT,
    speaker TEXT,
    position INTEGER,
    digest INTEGER NOT NULL,  -- a salted hash of the text
    details TEXT,
    text TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX turn_refs ON records (session, ref) WHERE kind = 'turn' AND ref IS NOT NULL;
CREATE UNIQUE INDEX memory_refs ON records (project, ref) WHERE kind != 'turn' AND ref IS NOT NULL;
CREATE INDEX records_by_session ON records (session, position) WHERE session != 0;
CREATE INDEX records_by_digest ON records (digest);
CREATE INDEX records_by_kind ON records (status, kind, project, at);
CREATE INDEX pinned_records ON records (project) WHERE pinned;
CREATE INDEX conflicted ON records (status) WHERE details -> 'conflicts' IS NOT NULL;
CREATE INDEX successors ON records (supersedes) WHERE supersedes IS NOT NULL;

-- Both are derived from the record's own columns, for lookup in the other direction.
CREATE TABLE tags (tag TEXT NOT NULL, record INTEGER NOT NULL, PRIMARY KEY (tag, record)) STRICT, WITHOUT ROWID;
CREATE TABLE citations (cited TEXT NOT NULL, record INTEGER NOT NULL, PRIMARY KEY (cited, record)) STRICT, WITHOUT ROWID;

-- A passage never changes and its id is never used again, so an index's content is described by one id.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    record INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    words TEXT NOT NULL,
    pairs TEXT NOT NULL
) STRICT;
CREATE INDEX passages_by_record ON passages (record);

-- The table `vectors` is made when the first encoder is known, as its width depends on that.
CREATE TABLE unembedded (passage INTEGER PRIMARY KEY, at INTEGER NOT NULL) STRICT;
CREATE INDEX unembedded_by_age ON unembedded (at);

-- What the indexes follow. 'row': the passage or its record was added or changed.
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY,
    passage INTEGER NOT NULL,
    what TEXT NOT NULL CHECK (what IN ('row', 'vector', 'gone'))
) STRICT;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    source TEXT NOT NULL,
    action TEXT NOT NULL
) STRICT;

-- A change's `after` is the next change's `before`, or the record as it stands. `before` has a text only if it changed.
CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL,
    record INTEGER NOT NULL,
    action TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT,
    before TEXT
) STRICT;
CREATE INDEX history_by_record ON history (record);
CREATE INDEX history_by_run ON history (run);
CREATE INDEX removed_records ON history (before ->> 'uid') WHERE action = 'remove';

-- Salted hashes of what was purged.
CREATE TABLE tombstones (digest INTEGER PRIMARY KEY) STRICT;
