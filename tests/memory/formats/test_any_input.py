"""No input makes a reader raise anything but InputError, or yield what cannot be stored."""

import gzip
import json
import lzma
import random
from contextlib import closing, suppress

import apsw
import pytest
import zstandard

from harkback.core.errors import InputError
from harkback.memory.formats.logs.read import read_events, read_log

ROUNDS = 150
ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    10**30,
    1e300,
    "",
    " ",
    "\ud83d",
    "\x00",
    "x" * 5000,
    "9999-12-31",
    [],
    {},
    [[1]],
    {"a": {}},
]
TEXT = [{"type": "text", "text": "hi"}]
AT = "2026-03-01T10:00:00Z"
CLAUDE = {"sessionId": "s", "uuid": "u", "parentUuid": "p", "cwd": "/a", "timestamp": AT, "isSidechain": True}
USE = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": ["a", "b"], "more": {"x": [1]}}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": TEXT, "is_error": True}
MEMORY = {
    "id": "mem_1",
    "content": "a",
    "kind": "fact",
    "tags": ["t"],
    "createdAt": AT,
    "importance": 2,
    "project": "p",
}
ENTRY = {"title": "t", "content": "c", "path": "p", "scope": "local", "metadata": {"archivedAt": AT}, "reference": {}}
ROWS = {
    "plain.jsonl": [
        {"text": "a", "title": "t", "id": 1, "at": AT, "tags": "a,b", "details": {}, "status": "active", "x": 1},
        {"session": "s", "role": "user", "text": "a", "project": "p", "parent": "q", "at": 1_780_000_000},
    ],
    "dsh.jsonl": [
        {"type": "session", "id": "s", "createdAt": 1_780_000_000_000, "cwd": "/a", "seedLength": 0},
        {"type": "user/message", "seq": 1, "time": 1, "data": {"id": "m", "content": TEXT, "source": {"kind": "user"}}},
        {"type": "tool/call", "data": {"callId": "c", "name": "bash", "arguments": '{"command": "a"}'}},
        {"type": "tool/result", "surfaceOp": "append", "data": {"message": {"toolCallId": "c", "content": TEXT}}},
    ],
    "claude.jsonl": [
        CLAUDE | {"type": "assistant", "agentId": "a", "message": {"content": [*TEXT, USE]}},
        CLAUDE | {"type": "user", "origin": {"kind": "human"}, "message": {"content": [RESULT, *TEXT]}},
    ],
    "codex.jsonl": [
        {"type": "session_meta", "payload": {"id": "s", "cwd": "/a", "source": {"subagent": "review"}}},
        {"type": "event_msg", "timestamp": AT, "payload": {"type": "user_message", "message": "hi"}},
        {"type": "response_item", "payload": {"type": "function_call", "call_id": "c", "name": "n", "arguments": "{}"}},
        {
            "type": "response_item",
            "payload": {"type": "function_call_output", "call_id": "c", "output": {"output": "o"}},
        },
        {"type": "message", "role": "user", "content": TEXT},
    ],
    "evolve_memory.json": [{"tables": {"records": {"mem_1": MEMORY}}}],
    "harness_state.json": [{"schema": 1, "entries": {"skill": {"a": ENTRY}, "memory": {"b": ENTRY}}}],
    "pending.json": [[{"kind": "memory", "args": {"target": "user", "operations": [{"action": "add", "facts": "a"}]}}]],
    "experiences.jsonl": [
        {"id": "e", "kind": "fact", "status": "ACTIVE", "summary": "s", "evidence": {"confidence": 1}}
        | {"payload": {"scope": "user", "steps": [{"tool": "t", "args": "a"}]}, "compatibility": {"task": {}}}
    ],
    "s1.jsonl": [{"type": kind, "seq": 1, "ts": 1, "text": "a", "sessionId": "s"} for kind in ("user", "tool")],
    "l0.jsonl": [{"sessionKey": "k", "role": "user", "content": "a", "timestamp": 1}] * 2,
    "l1.jsonl": [{"sessionKey": "k", "id": "m", "priority": 1, "content": "a", "type": "persona", "scene_name": "s"}]
    * 2,
}
PIECES = [
    "\n", "\n", "\n\n", "\r", "# ", "- ", "1. ", "> ", "    ", "```", "|", "|---|", "---", "===", ":", ",", ";", '"',
    "<!--",
    "-->", "<private>", "[a]: b", "&a ", "*a", "!!x ", "? ", "[", "{", "§", "## 2026-13-01", "text", "name: ",
    "连", "²",
    "1/2/", "2026", "99", "e9", "%", "T", "+", "年", ".", "\x0b", "\u2028", "\\U99999999",
]  # fmt: skip
OPENINGS = {
    "AGENTS.md": "", "a/SKILL.md": "---\nname: ", "memories/USER.md": "", "scene_blocks/a.md": "-----META-START-----\n",
    "persona/persona.md": "", "a.csv": "text,at,importance,tags\nx,", "b.csv": "",
}  # fmt: skip


def mutated(value, rng):
    if rng.random() < 0.06:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: mutated(item, rng) for key, item in value.items() if rng.random() > 0.02}
    return [mutated(item, rng) for item in value] if isinstance(value, list) else value


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randrange(4)):
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data[: rng.choice([None, rng.randrange(len(data))])])


def count(found, path):
    """Read a file, and prove that what it gave can be written as UTF-8."""
    try:
        result = found(path)
    except InputError:
        return 0
    return sum(bool(draft.model_dump_json()) for draft in result.drafts + result.turns)


@pytest.mark.parametrize("name", ROWS)
def test_records_of_any_shape(write, found, name):
    rng, drafts = random.Random(name), 0
    for _ in range(ROUNDS):
        rows = [mutated(row, rng) for row in ROWS[name]]
        path = write(name, rows)
        drafts += count(found, path)
        json.dumps(read_log(path).cursor, ensure_ascii=False, allow_nan=False).encode()
        if name == "dsh.jsonl" and all(isinstance(row, dict) for row in rows):
            with suppress(InputError):
                read_events(rows[0], rows[1:])
    assert drafts > ROUNDS / 4


@pytest.mark.parametrize("name", OPENINGS)
def test_text_of_any_shape(write, found, name):
    rng, drafts = random.Random(name), 0
    for _ in range(ROUNDS):
        pieces = "".join(rng.choices(PIECES, k=rng.randrange(30)))
        drafts += count(found, write(name, (OPENINGS[name] or "text\n") + pieces + "\n---\nend"))
    assert drafts > ROUNDS / 10


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress, zstandard.compress])
def test_damaged_bytes(write, found, pack):
    rng, data = random.Random(1), pack(write("clean", ROWS["dsh.jsonl"]).read_bytes())
    assert sum(count(found, write("a.jsonl", damaged(data, rng))) for _ in range(ROUNDS)) > 0


def test_damaged_databases(write, found, tmp_path):
    with closing(apsw.Connection(str(tmp_path / "clean.db"))) as connection:
        connection.execute("""
            PRAGMA page_size = 512;
            CREATE TABLE memories(id, kind, content, importance, created_at, status, supersedes);
            CREATE TABLE persona_versions(ver, content);
            INSERT INTO memories VALUES (1, 'fact', 'a', 9e999, -1, x'00', 2.5), (NULL, 3, x'ff', 'x', 'y', 1, 'z');
            INSERT INTO persona_versions VALUES (NULL, 'p');
        """)
    rng, data = random.Random(1), (tmp_path / "clean.db").read_bytes()
    assert sum(count(found, write("a.db", damaged(data, rng))) for _ in range(ROUNDS)) > ROUNDS / 4


@pytest.mark.parametrize("depth", [100, 300, 900, 5000])
def test_deep_nesting(write, found, depth):
    nest = "[" * depth + "]" * depth
    for name, rows in ROWS.items():
        for key in ("x", "command", "reference", "steps", "output", "role", "text", "ts"):
            text = "".join(json.dumps(row).replace(f'"{key}": ', f'"{key}": {nest}, "_": ') + "\n" for row in rows)
            count(found, write(name, text))
    assert count(found, write("AGENTS.md", "fine\n\n" + "> - " * depth + "deep")) >= 1


def test_repetitive_text_does_not_hang(write, found):
    assert count(found, write("a.md", "@a" * 99 + " x")) == 1
    assert found(write("a.csv", "text,importance\na," + "1" * 200_000 + "x")).reasons == ["bad row"]
