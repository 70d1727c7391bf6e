import shutil
import subprocess

import pytest
import skills_ref
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import harkback
from harkback.learning.skills import folder as copies
from harkback.learning.skills.publish import Publication
from harkback.learning.skills.queries import among
from harkback.memory.admin.connected_hosts import HostFolder, note
from harkback.memory.formats.skills import read_bundle
from harkback.memory.write import skill_files


@pytest.fixture
def store(keyword_store):
    return keyword_store


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(folder, text):
    return [name for name, data in tree(folder).items() if text.encode() in data]


def test_a_skill_is_in_every_host_once_it_is_approved_and_not_before(store, hosts):
    script = {"scripts/go.sh": "#!/bin/sh\necho tagged\n"}
    waiting = store.add_skill("release", "How to release: tag it.", "Run scripts/go.sh.", files=script, author="agent")
    assert not any(folder.exists() for folder in hosts.values())
    store.approve(waiting.id)
    for folder in hosts.values():
        assert skills_ref.validate(folder / "release") == []
    assert subprocess.check_output([hosts["dsh"] / "release/scripts/go.sh"]) == b"tagged\n"
    assert store.publish_skills() == Publication()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    name=st.text(max_size=80) | st.sampled_from(["123", "true", "null", "1e3", "../../x", "nul"]),
    description=st.text() | st.text("-: #'\"{}[]&*!|>%@`\\\n\x85\u2028a", max_size=1100),
)
def test_any_imported_name_and_description_give_a_valid_bundle(store, tmp_path, name, description):
    details = {"name": name, "description": description, "body": "---\nTag."}
    with store.batch():
        (skill,) = among([store.remember("A skill.", kind="skill", ref="one", details=details)])
    (folder := tmp_path / skill.name).mkdir(exist_ok=True)
    (folder / "SKILL.md").write_text(copies.texts(skill)["SKILL.md"], "utf-8")
    assert skill.name.isascii() and skill_files.slug(skill.name) == skill.name and skills_ref.validate(folder) == []
    assert skills_ref.read_properties(folder).description == skill.bundle.description


def test_the_copy_follows_approval_rollback_forgetting_and_restoring(store, hosts, approved):
    main = hosts["dsh"] / "release" / "SKILL.md"
    approved(files={"old.md": "Old."})
    proposal = store.edit_skill("release", body="Sign the tag.", files={"old.md": None}, author="agent")
    assert "Tag the commit." in main.read_text()
    store.approve(proposal.id)
    assert "Sign the tag." in main.read_text() and not main.with_name("old.md").exists()
    assert skills_ref.read_properties(main.parent).metadata["version"] == "2"
    store.rollback(store.runs()[0].id)
    assert "Tag the commit." in main.read_text()
    store.forget(store.skills()[0].id)
    assert not main.parent.exists() and holding(hosts["dsh"], "Tag the commit.")
    store.restore_skill("release")
    assert holding(hosts["dsh"], "Tag the commit.") == ["release/SKILL.md"]


def test_a_projects_skill_is_in_that_repository_alone_and_git_sees_nothing(store, hosts, repo, approved):
    approved(project=repo, files={"references/a.md": "A."})
    approved("deploy", project=repo)
    store.archive_skill("deploy", project=repo)
    for host in (".dsh", ".claude", ".agents"):
        assert skills_ref.validate(repo / host / "skills" / "release") == []
    assert not any(folder.exists() for folder in hosts.values())
    assert subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=repo) == b""


def test_a_skill_is_not_copied_to_where_other_projects_would_see_it(
    store, hosts, repo, scratch_home, tmp_path, approved
):
    subprocess.run(["git", "init", "-q", scratch_home], check=True)
    (plain := tmp_path / "src").mkdir()
    hosts["claude-code"].mkdir(parents=True)
    for host in (".dsh", ".claude", ".agents"):
        (repo / host).symlink_to(hosts["claude-code"].parent)
    for project in (scratch_home, plain, repo, "a name"):
        approved(project=project)
    assert not [*scratch_home.rglob("SKILL.md"), *tmp_path.rglob("SKILL.md")]


def test_a_moved_repository_keeps_its_skill_up_to_date(store, hosts, repo, approved):
    approved(project=repo)
    moved = repo.rename(repo.with_name("store"))
    store.edit_skill("release", body="Sign the tag.", project=moved)
    assert "Sign the tag." in (moved / ".dsh/skills/release/SKILL.md").read_text() and not repo.exists()


@pytest.mark.parametrize("change", ["edit", "add", "remove", "link"])
def test_a_copy_that_the_user_changed_is_never_touched(store, hosts, tmp_path, approved, change):
    approved(files={"a.md": "A."})
    folder = hosts["dsh"] / "release"
    if change in ("remove", "link"):
        moved = (folder / "a.md").rename(tmp_path / "a.md")
        change == "link" and (folder / "a.md").symlink_to(moved)
    else:
        (folder / ("SKILL.md" if change == "edit" else "mine.md")).write_text("Mine.")
    before = tree(folder)
    store.edit_skill("release", body="Sign the tag.")
    assert store.skills()[0].edited_folders == [str(folder)] and holding(hosts["codex"], "Sign the tag.")
    store.archive_skill("release")
    assert store.purge(store.skills()[0].id).elsewhere == [str(folder)]
    assert tree(folder) == before


def test_running_a_script_is_not_an_edit(store, hosts, approved):
    approved(files={"scripts/go.py": "print(1)"})
    subprocess.run(["python3", "-m", "compileall", "-q", hosts["dsh"] / "release"], check=True)
    assert store.skills()[0].edited_folders == []


def test_what_harkback_did_not_write_is_never_touched(store, hosts, tmp_path, approved):
    (own := hosts["dsh"] / "release").mkdir(parents=True)
    (own / "SKILL.md").write_text("Mine.")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    hosts["codex"].mkdir(parents=True)
    (hosts["codex"] / "release").symlink_to(elsewhere)
    hosts["claude-code"].mkdir(parents=True)
    (hosts["claude-code"] / ".harkback").symlink_to(elsewhere)
    record = approved()
    assert len(store.publish_skills().skipped) == 3
    assert store.purge(record.id).elsewhere == []
    assert tree(own) == {"SKILL.md": b"Mine."} and list(elsewhere.iterdir()) == []


def test_two_stores_leave_each_others_copies_alone(store, hosts, tmp_path, approved):
    approved()
    with harkback.open(tmp_path / "other", encoder="none") as other:
        note(other.engine, "dsh", HostFolder(str(hosts["dsh"].parent)))
        other.purge(other.add_skill("deploy", "How to deploy.", "Push.").id)
    assert holding(hosts["dsh"], "Tag the commit.") == ["release/SKILL.md"]


@pytest.mark.parametrize("what", ["skill", "project"])
def test_purge_removes_every_copy_of_every_version(store, hosts, repo, scratch_home, approved, what):
    approved(body="Ask Zebediah.", project=repo)
    store.approve(store.edit_skill("release", body="Ask Zebediah twice.", project=repo, author="agent").id)
    store.curate()
    store.archive_skill("release", project=repo)
    assert holding(repo, "Zebediah")
    store.purge(store.skills(project=repo)[0].id) if what == "skill" else store.purge(project=repo)
    assert holding(repo, "Zebediah") == holding(scratch_home, "Zebediah") == store.curator_status().snapshots == []


def test_restoring_an_older_backup_puts_later_copies_aside_and_deletes_nothing(store, hosts, approved):
    backup = store.backup()
    approved()
    store.restore(backup.path)
    assert not (hosts["dsh"] / "release").exists() and holding(hosts["dsh"], "Tag the commit.")


def test_switching_off_or_disconnecting_takes_the_copies_out_of_the_catalogue(store, hosts, approved):
    approved()
    store.config_set("skills_publish", False)
    assert not (hosts["dsh"] / "release").exists()
    store.config_reset("skills_publish")
    for host in ("claude-code", "codex"):
        note(store.engine, host, HostFolder(str(hosts[host].parent)), is_connected=False)
    store.publish_skills()
    assert [host for host, folder in hosts.items() if (folder / "release").exists()] == ["dsh"]


def test_the_guard_reads_a_skill_again_before_it_is_published(store, hosts):
    store.config_set("guard_exempt_rules", "world-writable")
    waiting = store.add_skill("open", "Open it.", "Run it.", files={"go.sh": "chmod 777 /srv"}, author="agent")
    store.config_reset("guard_exempt_rules")
    store.approve(waiting.id)
    assert "world-writable" in store.publish_skills().skipped[str(hosts["dsh"] / "open")]
    assert not (hosts["dsh"] / "open").exists()


def test_scripts_that_became_active_without_approval_are_not_published(store, hosts):
    waiting = store.add_skill("go", "Go.", "Run it.", files={"go.sh": "make"}, author="agent")
    store.unforget(store.forget(waiting.id).id)
    assert not (hosts["dsh"] / "go").exists()


def test_a_host_folder_that_cannot_be_written_fails_nothing_else(store, hosts, approved):
    hosts["dsh"].parent.write_text("not a folder")
    assert approved().status == "active" and (hosts["codex"] / "release").exists()
    assert list(store.publish_skills().skipped) == [str(hosts["dsh"] / "release")]


def test_a_deleted_copy_is_written_again_and_is_not_imported_as_another_skill(store, hosts, approved):
    approved()
    shutil.rmtree(hosts["dsh"])
    assert store.publish_skills().written == [str(hosts["dsh"] / "release")]
    assert store.import_path(hosts["dsh"]).memories == 0


def test_an_imported_skill_reaches_the_other_hosts_and_follows_its_source(store, hosts):
    (own := hosts["claude-code"] / "My Notes").mkdir(parents=True)
    for body in ("First.", "Second."):
        (own / "SKILL.md").write_text(f"---\nname: My Notes\ndescription: Notes.\n---\n{body}")
        store.import_path(hosts["claude-code"])
        store.approve(store.pending()[0].id)
        assert body in (hosts["dsh"] / "my-notes/SKILL.md").read_text()
    assert [(skill.version, skill.origin) for skill in store.skills()] == [(2, "import")]


def test_a_change_passes_over_other_repositories_and_a_full_run_mends_them(keyword_store, hosts, repo):
    keyword_store.add_skill("release", "How to release.", "Tag the commit.", project=repo)
    shutil.rmtree(copy := repo / ".dsh/skills/release")
    keyword_store.add_skill("review", "How to review.", "Read each line.")
    assert not copy.exists()
    keyword_store.evolve()
    assert (copy / "SKILL.md").exists()


def test_an_edited_copy_is_named_even_if_its_skill_has_not_changed(keyword_store, hosts):
    keyword_store.add_skill("release", "How to release.", "Tag the commit.")
    (hosts["dsh"] / "release" / "SKILL.md").write_text("Mine.")
    assert list(keyword_store.publish_skills().skipped) == [str(hosts["dsh"] / "release")]


@pytest.mark.parametrize("way", ["import", "add"])
def test_a_skill_that_only_the_user_may_start_stays_so(store, hosts, tmp_path, way):
    (folder := tmp_path / "deploy").mkdir()
    (folder / "SKILL.md").write_text("---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nShip it.\n")
    if way == "add":
        store.add_skill("deploy", **read_bundle(folder))
    else:
        store.import_path(folder)
        store.approve(store.pending()[0].id)
    store.approve(store.edit_skill("deploy", body="Ship it twice.", author="agent").id)
    assert "\ndisable-model-invocation: true\n" in (hosts["claude-code"] / "deploy/SKILL.md").read_text()
    store.edit_skill("deploy", manual=False)
    assert "disable" not in (hosts["claude-code"] / "deploy/SKILL.md").read_text()
