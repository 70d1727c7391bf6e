-- What the code relies on gets columns of its own. Lists are JSON, and NULL when empty.

ALTER TABLE records ADD COLUMN applies_to TEXT;
ALTER TABLE records ADD COLUMN breadth REAL;
ALTER TABLE records ADD COLUMN verdict TEXT;
ALTER TABLE records ADD COLUMN written_by TEXT;
ALTER TABLE records ADD COLUMN waiting TEXT;
ALTER TABLE records ADD COLUMN proposal TEXT;
ALTER TABLE records ADD COLUMN vouched TEXT;
ALTER TABLE records ADD COLUMN extracted TEXT;
ALTER TABLE records ADD COLUMN promoted_from TEXT;
ALTER TABLE records ADD COLUMN conflicts TEXT;
ALTER TABLE records ADD COLUMN compatible TEXT;
ALTER TABLE records ADD COLUMN repeats TEXT;
ALTER TABLE records ADD COLUMN echoes TEXT;
ALTER TABLE records ADD COLUMN paths TEXT;
ALTER TABLE records ADD COLUMN stale TEXT;
ALTER TABLE records ADD COLUMN stale_since INTEGER;
ALTER TABLE records ADD COLUMN decay REAL;  -- NULL is 1
ALTER TABLE sessions ADD COLUMN branch TEXT;

-- Format 1 had them in a memory's details, and in the history's images of those. A turn's details were the caller's.
CREATE TEMP TABLE lifted AS
SELECT record, change,
       CAST(details ->> 'waiting' AS TEXT) AS waiting,
       details ->> 'proposal' AS proposal,
       CASE WHEN details ->> 'vouched' IN ('said', 'approved') THEN details ->> 'vouched' END AS vouched,
       iif(details ->> 'extracted' IN ('rules', 'llm'), details ->> 'extracted', NULL) AS extracted,
       details ->> 'promoted_from' AS promoted_from,
       nullif(details -> 'conflicts', '[]') AS conflicts,
       nullif(details -> 'compatible', '[]') AS compatible,
       nullif(details -> 'echoes', '[]') AS echoes,
       nullif(details -> 'paths', '[]') AS paths,
       iif(json_type(details, '$.stale') = 'array', nullif(details -> 'stale', '[]'), NULL) AS stale,
       unixepoch(details ->> 'stale') * 1000000 AS stale_since,
       details ->> 'decay' AS decay,
       nullif(json_remove(
           details, '$.waiting', '$.proposal', '$.vouched', '$.promoted_from', '$.conflicts', '$.compatible',
           '$.echoes', '$.paths', '$.stale', '$.decay',
           -- A caller was free to use this one name.
           iif(details ->> 'extracted' IN ('rules', 'llm'), '$.extracted', '$.decay')
       ), '{}') AS details
FROM (SELECT id AS record, NULL AS change, kind, details FROM records
      UNION ALL SELECT NULL, id, before ->> 'kind', before ->> 'details' FROM history WHERE before IS NOT NULL)
WHERE kind != 'turn' AND details IS NOT NULL;

DROP INDEX conflicted;
UPDATE records
SET (waiting, proposal, vouched, extracted, promoted_from, conflicts, compatible, echoes, paths, stale, stale_since,
     decay, details)
  = (l.waiting, l.proposal, l.vouched, l.extracted, l.promoted_from, l.conflicts, l.compatible, l.echoes, l.paths,
     l.stale, l.stale_since, l.decay, l.details)
FROM lifted l WHERE l.record = records.id;
UPDATE history SET before = json_set(
    before, '$.waiting', l.waiting, '$.proposal', l.proposal, '$.vouched', l.vouched, '$.extracted', l.extracted,
    '$.promoted_from', l.promoted_from, '$.conflicts', l.conflicts, '$.compatible', l.compatible, '$.echoes', l.echoes,
    '$.paths', l.paths, '$.stale', l.stale, '$.stale_since', l.stale_since, '$.decay', l.decay, '$.details', l.details)
FROM lifted l WHERE l.change = history.id;
DROP TABLE lifted;

CREATE INDEX conflicted ON records (status) WHERE conflicts IS NOT NULL;
CREATE INDEX spoken ON records (project) WHERE vouched IN ('said', 'agreed');
CREATE INDEX applying ON records (project) WHERE applies_to IS NOT NULL;

-- These were lists in `meta`.
CREATE TABLE cases (
    name TEXT PRIMARY KEY,
    prompt TEXT NOT NULL,
    project TEXT,
    must TEXT NOT NULL,
    must_not TEXT NOT NULL,
    sealed_rubric TEXT
) STRICT;
INSERT INTO cases
SELECT value ->> 'name', value ->> 'prompt', value ->> 'project', value -> 'must', value -> 'must_not',
       value ->> 'sealed_rubric'
FROM json_each((SELECT value FROM meta WHERE key = 'cases'));

CREATE TABLE dismissed (suggestion TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO dismissed
SELECT value FROM json_each((SELECT '["' || replace(value, ' ', '","') || '"]' FROM meta WHERE key = 'upkeep: dismissed'));

-- The last record that each step of learning has read, and the ids of those that it must read again.
CREATE TABLE cursors (step TEXT PRIMARY KEY, record INTEGER NOT NULL, deferred TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO cursors
SELECT key, ifnull(value ->> 0, 0), ifnull(value -> 1, '[]') FROM meta WHERE key IN ('extracted', 'mined');

-- There are several once another store's backup was restored.
CREATE TABLE tombstone_salts (salt BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO tombstone_salts SELECT unhex(value) FROM json_each((SELECT value FROM meta WHERE key = 'tombstone salts'));

DELETE FROM meta WHERE key IN ('cases', 'upkeep: dismissed', 'extracted', 'mined', 'tombstone salts');

-- A project is known by its git remote, and each of its clones by the marker in its git folder.
CREATE TABLE checkouts (
    marker TEXT NOT NULL,
    path TEXT NOT NULL,
    project INTEGER NOT NULL,
    inode TEXT,
    remote TEXT,
    first_commit TEXT,
    PRIMARY KEY (marker, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX checkouts_by_project ON checkouts (project);
CREATE INDEX checkouts_by_path ON checkouts (path);
INSERT INTO checkouts (marker, path, project) SELECT marker, name, id FROM projects WHERE marker IS NOT NULL;
-- Their remotes are in files, which are read when the store is next opened.
INSERT INTO meta SELECT 'checkouts unsurveyed', 1 FROM checkouts LIMIT 1;
UPDATE projects SET marker = NULL;
ALTER TABLE projects RENAME COLUMN marker TO remote;

CREATE TABLE former_names (name TEXT NOT NULL, project INTEGER NOT NULL, PRIMARY KEY (name, project)) STRICT, WITHOUT ROWID;
CREATE TRIGGER project_gone AFTER DELETE ON projects BEGIN
    DELETE FROM checkouts WHERE project = old.id;
    DELETE FROM former_names WHERE project = old.id;
END;

-- The markers and remotes that an entry of capture_excluded_projects has meant, so that a rename does not lift it.
CREATE TABLE exclusions (entry TEXT NOT NULL, alias TEXT NOT NULL, PRIMARY KEY (entry, alias)) STRICT, WITHOUT ROWID;

-- Earlier purges left the store's own backups as they were. Upkeep sees to them.
UPDATE meta SET value = 1 WHERE key = 'unscrubbed';

-- The file that gave a record its ref through a row's `id`. Both are salted hashes.
CREATE TABLE id_files (id INTEGER PRIMARY KEY, file INTEGER NOT NULL) STRICT;

-- How far each shared space has been exchanged. What is shared at all is in sync.json, which no backup carries.
CREATE TABLE sync_spaces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL,
    position INTEGER NOT NULL DEFAULT 0,
    restored INTEGER NOT NULL DEFAULT 0,
    sending TEXT  -- a transaction on the server that may or may not have been committed
) STRICT;
-- A hash of each field as it was at the last exchange: on the server, and here. `ours` is NULL if it is not kept here.
CREATE TABLE sync_links (
    space INTEGER NOT NULL,
    uid TEXT NOT NULL,
    revision INTEGER NOT NULL,
    theirs BLOB NOT NULL,
    ours BLOB,
    kept INTEGER NOT NULL,  -- superseded on the server, and in force here while its successor waits
    PRIMARY KEY (uid, space)
) STRICT, WITHOUT ROWID;
CREATE INDEX kept_links ON sync_links (space) WHERE kept;
CREATE TABLE sync_outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, space INTEGER NOT NULL, uid TEXT NOT NULL, UNIQUE (uid, space)
) STRICT;

-- The memories that each rule file held when it was last imported or written, and their words then.
CREATE TABLE rule_lines (
    file TEXT NOT NULL,  -- its path within the memory's project
    uid TEXT NOT NULL,
    digest INTEGER NOT NULL,
    held INTEGER NOT NULL,
    was TEXT,  -- the status that it had when it was last archived for the loss of its line
    PRIMARY KEY (file, uid)
) STRICT, WITHOUT ROWID;
CREATE INDEX rule_lines_by_record ON rule_lines (uid);

-- Format 1 did not stem Russian.
UPDATE passages SET (words, pairs) = (
    SELECT terms(said, 'words'), terms(said, 'pairs')
    FROM (SELECT substr(text, start + 1, stop - start) AS said FROM records WHERE id = record)
) WHERE words GLOB '*[а-я]*' AND record IN (SELECT id FROM records);

-- The run that last rolled a change back. That run may have been rolled back in turn.
ALTER TABLE history ADD COLUMN undone_by INTEGER;
UPDATE history SET undone_by = undoing.run
FROM (SELECT record, reason, max(run) AS run FROM history WHERE reason GLOB 'undoes *' GROUP BY 1, 2) undoing
WHERE undoing.record = history.record AND undoing.reason IN ('undoes run ' || history.run, 'undoes change ' || history.id);

CREATE INDEX replaced_records ON history (reason) WHERE action = 'supersede';
