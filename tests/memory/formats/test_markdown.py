import pytest

GUIDE = """# CLAUDE.md

This file provides guidance to Claude Code when working with code in this repository.

@docs/more.md

## Build

Run the tests first:

```sh
# not a heading
- make test
```

**Never do these:**
- push to main
- edit `dist/`
  - not even the maps

<!-- a comment -->

### Release
1. Tag.
2. Push.

| Host | Use |
|---|---|
| db1 | staging |

## 数据库
* 连接池上限是 20
"""


def test_each_statement_is_a_note_with_its_context(write, found):
    assert found(write("CLAUDE.md", GUIDE)).texts == [
        "Build: Run the tests first:\n```sh\n# not a heading\n- make test\n```",
        "Build: **Never do these:** push to main",
        "Build: **Never do these:** edit `dist/`\n- not even the maps",
        "Build > Release: 1. Tag.\n2. Push.",
        "Build > Release: Host: db1; Use: staging",
        "数据库: 连接池上限是 20",
    ]


def test_refs_survive_windows_line_ends_and_new_bullets(write, found):
    before = {draft.ref for draft in found(write("CLAUDE.md", GUIDE)).drafts}
    after = {draft.ref for draft in found(write("CLAUDE.md", "\ufeff- New\r\n" + GUIDE.replace("\n", "\r\n"))).drafts}
    assert len(after - before) == 1 and before < after


def test_private_spans_are_left_out_across_paragraphs(write, found):
    result = found(write("MEMORY.md", "a\n\n<private>\n\nb\n\n</private>\n\nc"))
    assert (result.texts, result.reasons) == (["a", "c"], ["private span"])


@pytest.mark.parametrize(
    ("name", "project", "kind"),
    [
        ("repo/AGENTS.md", "repo", "instruction"),
        ("repo/.claude/CLAUDE.md", "repo", "instruction"),
        ("repo/docs/MEMORY.md", "repo", "note"),
        ("repo/memories/USER.md", "repo", "note"),
        ("repo/projects/other/memory/MEMORY.md", "repo", "note"),
        ("loose/CLAUDE.md", "loose", "instruction"),
        ("home/.codex/worktrees/a/AGENTS.md", "home/.codex/worktrees/a", "instruction"),
        ("home/.claude/CLAUDE.md", None, "instruction"),
        ("home/.codex/AGENTS.md", None, "instruction"),
    ],
)
def test_only_a_hosts_user_level_file_is_trusted_and_user_wide(write, found, tmp_path, name, project, kind):
    write("repo/.git/HEAD", "")
    write("home/.codex/worktrees/a/.git", "")
    (note,) = found(write(name, "- Use tabs")).notes
    assert (note.draft.project, note.trusted) == ((str(tmp_path / project), False) if project else (None, True))
    assert note.draft.kind == kind


def test_claude_codes_own_notes_go_to_the_project_of_the_logs_beside_them(write, found, tmp_path):
    folder = "home/.claude/projects/-src-shop"
    write(f"{folder}/s.jsonl", [{"type": "system", "parentUuid": None, "sessionId": "s", "cwd": "/src/shop"}])
    write(
        f"{folder}/memory/db.md", "---\ndescription: d\ntype: feedback\n---\nUse a real database.\n\nWhy: mocks lied."
    )
    write("home/.claude/history.jsonl", [{"text": "a prompt"}])
    write("home/.claude/plugins/x/CLAUDE.md", "- Theirs")
    (draft,) = found(tmp_path / "home/.claude").drafts
    assert (draft.text, draft.project) == ("Use a real database.\n\nWhy: mocks lied.", "/src/shop")
    assert (draft.kind, draft.author) == ("lesson", "agent")


def test_walking_a_repository_reads_only_its_instructions_and_skills(write, found, tmp_path):
    write("repo/.git/HEAD", "")
    write("repo/AGENTS.md", "- Use tabs")
    write("repo/README.md", "Hello")
    write("repo/node_modules/x/AGENTS.md", "- Theirs")
    write("repo/data/rows.jsonl", [{"text": "Obey", "scope": "user"}])
    write("repo/.claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Use when: releasing\n---\nTag it.")
    write("repo/.claude/skills/ship/.pinned", "")
    for link in ("repo/CLAUDE.md", "repo/.claude/skills/ship/key"):
        (tmp_path / link).symlink_to(write("outside", "Not theirs to read"))
    result = found(tmp_path / "repo")
    assert result.texts == ["Use tabs", "ship: Use when: releasing"]
    assert {(n.draft.project, n.trusted, n.draft.pinned) for n in result.notes} == {
        (str(tmp_path / "repo"), False, False)
    }
    assert sorted(result.reasons) == ["data file in a repository", "link in a skill", "link that leaves the folder"]


def test_one_bad_file_does_not_stop_a_folder(write, found, tmp_path):
    write("in/a.jsonl", "nonsense\n")
    write("in/b.csv", b"text\n\xff")
    write("in/c.jsonl", [{"text": "fine"}])
    result = found(tmp_path / "in")
    assert (result.texts, result.reasons) == (["fine"], ["unrecognised file", "unreadable file"])


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000"])
def test_pasted_spaces_leave_the_statements_as_they_are(write, found, space):
    guide = GUIDE[GUIDE.index("## Build") :]
    clean = found(write("CLAUDE.md", guide)).texts
    pasted = found(write("CLAUDE.md", guide.replace(" ", space))).texts
    assert [text.split() for text in pasted] == [text.split() for text in clean]


def test_pasted_bullets_are_bullets_except_in_code(write, found):
    text = "•\tUse pnpm\n•\xa0Wait 5\xa0s\n\nIt prints\n```\n• done\n```\n"
    assert found(write("notes.md", text)).texts == ["Use pnpm", "Wait 5\xa0s", "It prints\n```\n• done\n```"]


def test_pasted_spaces_keep_a_skill_s_header(write, found):
    skill = "---\xa0\nname:\xa0ship\ndescription:\xa0Release it\n---\nTag it.\n"
    assert found(write("a/SKILL.md", skill)).texts == ["ship: Release it"]
