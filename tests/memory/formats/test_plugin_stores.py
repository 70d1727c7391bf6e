from contextlib import closing
from datetime import UTC, datetime

import apsw
import pytest

from harkback.core.errors import InputError

MARCH = datetime(2026, 3, 1, tzinfo=UTC)
MARCH_MS = int(MARCH.timestamp() * 1000)
SELF_IMPROVED = f"""
PRAGMA journal_mode = wal;
CREATE TABLE memories(id, kind, content, importance, access_count, created_at, updated_at, status, supersedes);
CREATE TABLE scenes(id, title, markdown, memory_ids, created_at, updated_at);
CREATE TABLE persona_versions(ver, content, created_at);
INSERT INTO memories VALUES ('b', 'fact', 'We use pnpm', 8, 0, {MARCH_MS + 1}, 0, 'decayed', 'a'),
    ('a', 'fact', 'We use npm', 5, 0, {MARCH_MS}, 0, 'corrected', NULL),
    ('c', 'preference', 'Likes tabs', 3, 0, {MARCH_MS + 2}, 0, 'forgotten', NULL);
INSERT INTO scenes VALUES ('s2', 'Deploys', 'New', '[]', 2, 2), ('s1', 'Deploys', 'Old', '[]', 1, 1);
INSERT INTO persona_versions VALUES (1, 'A novice', 1), (2, 'An expert', 2);
"""


@pytest.fixture
def dsh(tmp_path):
    return tmp_path / "home/.dsh"


def database(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = apsw.Connection(str(path))
    connection.execute(script).fetchall()
    return connection


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_dsh_evolution_lists_and_pending_writes(write, found, dsh):
    write(dsh / "memories/MEMORY.md", "## 2026-03-01\nUse pnpm\n- always\n§\n连接池是 20\n")
    write(dsh / "memories/USER.md", "Likes tabs")
    add = {"kind": "memory", "status": "pending", "args": {"target": "user", "action": "add", "facts": "Is tall"}}
    write(dsh / "evolution/pending-state.json", {"1": add, "2": add | {"status": "rejected"}, "3": {"kind": "skill"}})
    result = found(dsh)
    assert [(n.draft.text, n.draft.project, n.draft.kind, n.status) for n in result.notes] == [
        ("Is tall", None, "preference", "pending"), ("Use pnpm\n- always", "shop", "note", "active"),
        ("连接池是 20", "shop", "note", "active"), ("Likes tabs", None, "preference", "active"),
    ]  # fmt: skip
    assert result.drafts[1].at.astimezone().date() == MARCH.date()
    assert {draft.author for draft in result.drafts} == {"agent"} and result.reasons == ["unapproved edit"]


def test_skills_come_with_their_files_and_state(write, found, dsh):
    skill = "---\nname: ship\ndescription: >\n  Release\n  the app\n---\nTag it.\n"
    write(dsh / "skills/ship/SKILL.md", skill)
    write(dsh / "skills/ship/scripts/rows.csv", "text\na\n")
    write(dsh / "skills/ship/assets/logo.png", b"\x89PNG\x00")
    write(dsh / "skills/.usage.json", {"ship": {"created_by": "agent", "pinned": True}})
    write(dsh / "skills/.archive/ship/SKILL.md", skill + '<!--dsh-evolve-state:{"tag": "x"}-->')
    write(dsh / "skills/.backups/1/ship/SKILL.md", skill)
    result = found(dsh)
    old, new = result.notes
    details = {"name": "ship", "description": "Release the app", "body": "Tag it."}
    assert new.draft.details == details | {"files": {"scripts/rows.csv": "text\na\n"}}
    assert (new.draft.text, new.draft.kind, new.draft.project) == ("ship: Release the app", "skill", None)
    assert (new.draft.author, new.draft.pinned, new.status) == ("agent", True, "active")
    assert (old.status, old.draft.author, old.draft.details) == ("archived", "agent", details | {"files": {}})
    assert old.draft.ref != new.draft.ref and result.reasons == ["skill file is not small text"]


def test_dsh_evolve_records(write, found, dsh):
    base = {"createdAt": MARCH.isoformat(), "expiresAt": "", "scope": "project", "project": "", "importance": 2}
    records = [
        base | {"id": "mem_1", "content": "a", "kind": "lesson", "tags": ["db", "pending"], "project": "/src/blog"},
        base | {"id": "mem_2", "content": "b", "scope": "user", "importance": 3, "pinned": True},
        base | {"id": "mem_3", "content": "c", "forgottenAt": MARCH.isoformat()},
    ]
    write(dsh / "storages/evolve_memory.json", {"tables": {"records": {record["id"]: record for record in records}}})
    write(dsh / "evolve-workspace/MEMORY.md", "- a")
    result = found(dsh, None)
    assert [(n.draft.project, n.draft.importance, n.draft.tags, n.draft.pinned, n.status) for n in result.notes] == [
        ("/src/blog", 0.5, ("db",), False, "pending"), (None, 0.75, (), True, "active"),
        ("imported", 0.5, (), False, "forgotten"),
    ]  # fmt: skip
    assert (result.drafts[0].ref, result.drafts[0].kind, result.drafts[0].at) == ("dsh-evolve:mem_1", "lesson", MARCH)
    assert found(write("renamed.json", {"records": records}), None).notes == result.notes


def test_continual_evolve_entries(write, found, dsh):
    entry = {"title": "Ship", "content": "Tag it.", "metadata": {"archivedAt": "2026-03-01"}}
    write(dsh / "evolve/global/harness_state.json", {"schema": 1, "entries": {"skill": {"ship": entry}}})
    write(dsh / "evolve/global/refinements.jsonl", [{"text": "an edit"}])
    local = {"memory": {"db": {"title": "Pool", "content": "Is 20"}}}
    write(dsh / "evolve/local/s1/harness_state.json", {"schema": 1, "entries": local})
    result = found(dsh)
    skill, memory = result.drafts
    assert (skill.text, skill.details["body"], skill.project) == ("ship: Ship", "Tag it.", None)
    assert (memory.text, memory.scope, memory.session) == ("Pool: Is 20", "session", "s1")
    assert [note.status for note in result.notes] == ["archived", "active"] and not result.skipped


def test_dsh_evolve_experiences(write, found, dsh):
    row = {"id": "exp_1", "kind": "successful-procedure", "status": "CANDIDATE", "summary": "bash"}
    row |= {"evidence": {"confidence": 0.4}, "compatibility": {"environment": {"packageManager": "pnpm"}}}
    row |= {"payload": {"context": "releasing", "steps": [{"tool": "bash", "args": "pnpm publish"}]}}
    write(dsh / "evolve/experiences/experiences.jsonl", [row, row | {"id": "exp_2", "status": "REJECTED"}])
    result = found(dsh)
    draft = result.drafts[0]
    assert draft.text == "bash\nWhen: releasing\nSteps: bash pnpm publish"
    assert (draft.kind, draft.confidence, draft.compatibility) == ("lesson", 0.4, {"package_manager": "pnpm"})
    assert [note.status for note in result.notes] == ["active", "rejected"]


@pytest.mark.parametrize("running", [True, False])
def test_self_improved_database_reads_and_no_file_changes(write, found, dsh, running):
    write(dsh / "memory/persona/persona.md", "An expert")
    with closing(database(dsh / "memory/memory.db", SELF_IMPROVED)) as connection:
        if not running:
            connection.close()
        before = snapshot(dsh)
        result = found(dsh)
        assert snapshot(dsh) == before and (dsh / "memory/memory.db-wal" in before) == running
    assert [(n.draft.text, n.draft.project, n.status) for n in result.notes] == [
        ("We use npm", "shop", "superseded"), ("We use pnpm", "shop", "active"), ("Likes tabs", None, "forgotten"),
        ("Deploys\nNew", "shop", "active"), ("A novice", None, "superseded"), ("An expert", None, "active"),
    ]  # fmt: skip
    assert result.notes[1].supersedes_ref == result.drafts[0].ref
    assert (result.drafts[0].importance, result.drafts[0].at) == (0.5, MARCH)


def test_self_improved_conversations_give_way_to_the_hosts_log(write, found, dsh):
    said = [("user", "Hi"), ("user", "【相关记忆】\n- [fact] We use npm（5/10）"), ("tool", "x" * 9_000)]
    rows = [{"type": t, "seq": n, "ts": MARCH_MS, "text": text, "sessionId": "s1"} for n, (t, text) in enumerate(said)]
    write(dsh / "memory/conversations/s1.jsonl", rows)
    result = found(dsh)
    assert [turn.role for turn in result.turns] == ["user", "tool"] and len(result.turns[1].text) < 2_100
    assert result.conversations[0].project is None
    write(dsh / "sessions/--src--/s1/session.jsonl", [{"type": "session", "id": "s1", "createdAt": MARCH_MS}])
    assert found(dsh).reasons == ["copy of another file"]


def test_tencent_store_reads_the_same_from_its_files_and_its_database(write, found, tmp_path):
    store = tmp_path / "memory-tdai"
    keys = {"sessionKey": "k", "sessionId": "s1"}
    record = {"id": "m1", "content": "Reply briefly", "type": "instruction", "priority": -1, "scene_name": "Style"}
    write(store / "records/2026-03-01.jsonl", [keys | record | {"createdAt": MARCH.isoformat()}])
    asked = "<relevant-memories>old</relevant-memories>Hi"
    write(store / "conversations/2026-03-01.jsonl", [keys | {"role": "user", "content": asked, "timestamp": MARCH_MS}])
    write(store / "scene_blocks/Ops.md", "-----META-START-----\nsummary: Deploys\n-----META-END-----\n\nUse the VPN.")
    write(store / "persona.md", "An expert\n\n---\n## 🗺️ Scene Navigation\n- Ops")
    from_files = found(store)
    assert from_files.texts == ["An expert", "Reply briefly", "Ops\nDeploys\n\nUse the VPN."]
    assert (from_files.said, from_files.drafts[1].importance) == ([("user", "Hi")], 1)
    script = f"""
    CREATE TABLE l1_records(record_id, content, type, priority, scene_name, created_time);
    CREATE TABLE l0_conversations(record_id, session_key, session_id, role, message_text, timestamp);
    INSERT INTO l1_records VALUES ('m1', 'Reply briefly', 'instruction', -1, 'Style', '{MARCH.isoformat()}');
    INSERT INTO l0_conversations VALUES ('r1', 'k', 's1', 'user', '{asked}', {MARCH_MS});
    """
    database(store / "vectors.db", script).close()
    from_database = found(store)
    assert (from_database.notes, from_database.turns) == (from_files.notes, from_files.turns)
    assert from_database.reasons == ["copy of another file"] * 2


def test_another_programs_database_is_refused(found, tmp_path):
    database(tmp_path / "a #?.db", "CREATE TABLE t(x)").close()
    with pytest.raises(InputError, match="not the memories"):
        found(tmp_path / "a #?.db")
