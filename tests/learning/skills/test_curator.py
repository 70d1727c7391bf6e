import shutil

import pytest

from harkback import NotFoundError
from harkback.learning.skills.curator import curate
from harkback.memory.formats.logs.tool_calls import tool_turn


@pytest.fixture
def store(keyword_store):
    return keyword_store


def states(store):
    return {skill.name: skill.state for skill in store.skills(all_projects=True)}


def test_an_unused_skill_goes_stale_and_then_to_the_archive(store, hosts, approved, wait):
    approved()
    seen = []
    for days in (29, 2, 59, 2):
        wait(days)
        store.curate()
        seen.append((states(store)["release"], (hosts["dsh"] / "release").exists()))
    assert seen == [("active", True), ("stale", True), ("stale", True), ("archived", False)]
    assert [path.parent.parent.name for path in hosts["dsh"].rglob("SKILL.md")] == ["archive"]
    store.restore_skill("release")
    store.curate()
    assert states(store) == {"release": "active"} and (hosts["dsh"] / "release").exists()


def test_a_long_absence_archives_nothing_at_once(store, approved, wait):
    approved()
    wait(400)
    assert store.curate(dry_run=True).stale == ["release"] and states(store) == {"release": "active"}
    assert (store.curate().stale, store.curate().archived) == (["release"], [])


@pytest.mark.parametrize(
    "call",
    [
        ("Skill", {"skill": "release"}),
        ("skill", {"name": "release"}),
        ("exec_command", {"cmd": "sed -n 1,200p /src/shop/.agents/skills/release/SKILL.md"}),
        ("Read", {"file_path": "C:\\Users\\a\\.claude\\skills\\release\\SKILL.md"}),
    ],
)
def test_a_load_by_any_host_makes_a_stale_skill_active(store, approved, wait, call):
    approved(project="shop")
    wait(40)
    store.curate()
    store.capture("elsewhere", [tool_turn(*call, "Loaded.")], project="blog")
    store.capture("failed", [tool_turn(*call, "No such skill.", failed=True)], project="shop")
    assert store.curate().active == []
    store.capture("here", [tool_turn(*call, "Loaded.")], project="shop")
    assert store.curate().active == ["release"] and store.skills(project="shop")[0].loads == 1


def test_recalls_count_as_use_across_versions(store, approved, wait):
    first = approved()
    store.approve(store.edit_skill("release", body="Sign the tag.", author="agent").id)
    wait(40)
    store.engine.activity.give("session", [first.id])
    assert store.curate().stale == [] and store.skills()[0].recalls == 1


def test_only_harkbacks_own_unedited_skills_are_curated(store, hosts, tmp_path, approved, wait):
    for name in ("own", "edited", "edited-copy"):
        approved(name)
    store.pin(approved("pinned").id)
    store.add_skill("users", "Mine.", "Mine.")
    store.edit_skill("edited", body="Mine.")
    store.approve(store.edit_skill("edited", body="Mine, and the agent's.", author="agent").id)
    (hosts["codex"] / "edited-copy" / "SKILL.md").write_text("Mine.")
    (tmp_path / "SKILL.md").write_text("---\nname: dsi-imported\ndescription: Theirs.\n---\nTheirs.")
    store.import_path(tmp_path / "SKILL.md")
    store.approve(store.pending()[0].id)
    wait(40)
    assert store.curate().stale == ["own"]


def test_a_paused_curator_runs_only_when_asked(store, approved, wait):
    approved()
    wait(40)
    store.pause_curator()
    assert store.evolve().curated.stale == [] and store.curator_status().paused
    store.pause_curator(False)
    assert curate(store.engine).stale == ["release"]


def test_a_rollback_undoes_run_after_run(store, hosts, approved, wait):
    approved()
    for days in (40, 70, 1):
        wait(days)
        store.curate()
    assert store.rollback_curator() == ["release"] and states(store) == {"release": "stale"}
    assert (hosts["dsh"] / "release").exists()
    assert store.rollback_curator(store.curator_status().snapshots[-1].id) == ["release"]
    assert states(store) == {"release": "active"}
    with pytest.raises(NotFoundError, match="snapshot"):
        store.rollback_curator(9999)


def test_merges_and_folds_are_proposed_and_a_snapshot_undoes_them(store, approved):
    notes = "## What to know\n\n- Sign every tag with the team key.\n- Fridays are frozen."
    dated = [f"## Learned by 2026-0{month}-01\n\n- Mirror {month} needs a login." for month in (1, 2, 3, 3)]
    approved("release", notes)
    approved("ship", f"{notes}\n- Wait for CI.")
    approved("elsewhere", notes, project="blog")
    approved("mirrors", "\n\n".join(["# Mirrors", *dated]))
    report = store.curate()
    proposed = [(each.action, each.names) for each in report.suggestions]
    assert proposed == [("merge", ["release", "ship"]), ("fold", ["mirrors"])]
    assert {skill.version for skill in store.skills()} == {1}
    store.merge_skills("release", ["ship"])
    folded = store.fold_skill("mirrors").details["body"]
    assert folded == "# Mirrors\n\n## What to know\n\n" + "\n".join(f"- Mirror {n} needs a login." for n in (1, 2, 3))
    assert store.curator_status().suggestions == []
    assert sorted(store.rollback_curator(report.snapshot)) == ["mirrors", "release", "ship"]
    assert set(states(store).values()) == {"active"} and store.skill("release").body == notes


def test_a_scheduled_run_mends_the_hosts_folders_even_while_paused(store, hosts, approved):
    approved()
    shutil.rmtree(hosts["dsh"])
    store.pause_curator()
    store.evolve()
    assert (hosts["dsh"] / "release" / "SKILL.md").exists()


@pytest.mark.parametrize(
    ("prompt", "state"), [("/release v2", "active"), ("$release", "active"), ("/release/a", "stale")]
)
def test_a_skill_that_the_user_starts_is_in_use(store, approved, wait, prompt, state):
    approved()
    wait(40)
    store.capture("s", [{"role": "user", "text": prompt}], project="shop")
    store.curate()
    assert states(store) == {"release": state}


def test_merging_skills_leaves_out_only_equal_lines(store):
    store.add_skill("one", "How to move.", "## Notes\n\n- We are migrating from MySQL.\n- Tag it.")
    store.add_skill("two", "How to go.", "## Notes\n\n- We are migrating to MySQL.\n- Tag it.")
    body = store.merge_skills("one", ["two"]).details["body"]
    assert body.endswith("- We are migrating from MySQL.\n- Tag it.\n- We are migrating to MySQL.")
