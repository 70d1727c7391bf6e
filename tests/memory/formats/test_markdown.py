import pytest

from harkback.memory.formats.drafts import digest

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


REASON = "Never do any of these on staging, because " + "three other teams test against it and " * 6 + "it is slow"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Never do**\n\n- Force-push", ["**Never do**: Force-push"]),
        ("**禁止事项**\n- 强制推送", ["**禁止事项**: 强制推送"]),
        ("❌ Bad\n- Force-push\n* Rebase\n\nUse pnpm.", ["❌ Bad: Force-push", "❌ Bad: Rebase", "Use pnpm."]),
        ("# Forbidden\n## Git\n### Main\n- Force-push", ["Forbidden > Git > Main: Force-push"]),
        ("**Do**\n- Test\n**Never**\n- Force-push", ["**Do**: Test", "**Never**: Force-push"]),
        ("Do:\n- Test\nNever:\n- Force-push", ["Do: Test", "Never: Force-push"]),
        ("Test\n- Test\nNever\n- Force-push", ["Test: Test", "Never: Force-push"]),
        ("**No**\n\n**Git**\n- Push\n\n**SQL**\n- Drop", ["**No**: **Git**: Push", "**No**: **SQL**: Drop"]),
        ("**Never**\n\nIn git:\n- Force-push", ["**Never**: In git: Force-push"]),
        ("**Never**\n\nForce-push.\n\nUse pnpm.", ["**Never**: Force-push.", "Use pnpm."]),
        ("Never run:\n\n| Tool |\n|---|\n| rm |", ["Never run: Tool: rm"]),
        ("> **Never**\n\n- Force-push", ["> **Never**: Force-push"]),
        ("1. Never\n- Force-push\n2. Always\n- Test", ["1. Never: Force-push", "2. Always: Test"]),
        ("Avoid all of these.\n\n- Force-push", ["Avoid all of these.", "Avoid all of these. Force-push"]),
        (f"{REASON}:\n\n- Drop it", [f"{REASON}: Drop it"]),
        (f"{REASON * 4}:\n\n- Drop it\n- Fill it", [f"{REASON * 4}:\n- Drop it\n- Fill it"]),
        ("**Use pnpm**\n\n## Next\n- Test", ["**Use pnpm**", "Next: Test"]),
        ("- A line that is\nwrapped\n- Test", ["A line that is\nwrapped", "Test"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_statement_keeps_whatever_stands_over_it(write, found, text, expected):
    assert found(write("CLAUDE.md", text)).texts == expected


@pytest.mark.parametrize(
    ("name", "header", "applies_to"),
    [
        ("AGENTS.md", "", ()),
        (".claude/CLAUDE.md", "", ()),
        (".cursorrules", "", ()),
        ("packages/legacy/AGENTS.md", "", ("packages/legacy/**",)),
        ("app/[id]/.claude/CLAUDE.md", "", ("app/[[]id]/**",)),
        (".cursor/rules/a.mdc", "globs: **/*.{ts,tsx}, src/**", ("**/*.ts", "**/*.tsx", "src/**")),
        (".cursor/rules/a.mdc", 'globs: ["*.py", "api/**"]', ("**/*.py", "api/**")),
        (
            ".cursor/rules/a.mdc",
            "description: a: b\nglobs:\n  - *.py\n  - api/\nalwaysApply: false",
            ("**/*.py", "api/**"),
        ),
        (".cursor/rules/a.mdc", "globs: *.py\nalwaysApply: true", ()),
        (".cursor/rules/a.mdc", "globs: **/*", ()),
        ("web/.cursor/rules/ui/a.md", "globs: *.css", ("web/**/*.css",)),
        (".claude/rules/a.md", 'paths:\n  - "src/**/*.ts"', ("src/**/*.ts",)),
    ],
)
def test_a_rule_file_gives_its_place_and_its_globs(write, found, tmp_path, name, header, applies_to):
    write("repo/.git/HEAD", "")
    path = write(f"repo/{name}", f"---\n{header}\n---\n- Use tabs" if header else "- Use tabs")
    for (note,) in (found(path).notes, found(tmp_path / "repo").notes):
        assert (note.draft.applies_to, note.draft.source, note.draft.kind) == (applies_to, name, "instruction")
        assert note.draft.text.endswith("Use tabs") and not note.trusted


def test_one_rule_in_two_folders_is_two_rules_that_name_their_folders(write, keyword_store, tmp_path):
    write("repo/.git/HEAD", "")
    for folder in "ab":
        write(f"repo/{folder}/AGENTS.md", "- Add no tests here")
    keyword_store.import_path(tmp_path / "repo")
    assert {rule.text for rule in keyword_store.pending()} == {"In a/: Add no tests here", "In b/: Add no tests here"}


def test_a_rule_that_is_only_for_some_tasks_says_for_which(write, found):
    text = "---\ndescription: Cutting a release\nglobs:\nalwaysApply: false\n---\n- Tag it"
    assert found(write("a.mdc", text)).texts == ["Cutting a release: Tag it"]


@pytest.mark.parametrize("fate", ["kept", "forgotten", "purged"])
def test_what_an_earlier_version_imported_is_mended_in_place_and_never_revived(write, keyword_store, fate):
    store, text = keyword_store, "Git: Force-push to main"
    old = store.remember(text, project="shop", ref="md:" + digest("shop", text), source="notes.md")
    if fate != "kept":
        (store.forget if fate == "forgotten" else store.purge)(old.id)
    path = write("notes.md", "## Git\n**Never**\n- Force-push to main")
    for _ in range(2):
        store.import_path(path, project="shop")
    mended = [(old.id, "Git: **Never**: Force-push to main")] if fate == "kept" else []
    assert [(record.id, record.text) for record in store.records(project="shop")] == mended
