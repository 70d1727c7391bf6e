import json
import shutil
import subprocess
import uuid
from contextlib import closing

import apsw
import pytest

import harkback
from harkback.indexing.storage.database import MIGRATIONS
from harkback.memory import projects

URL = "https://example.com/team/shop.git"


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def repository(folder, remote=None):
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"start {uuid.uuid4()}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def texts(store, folder):
    return {record.text for record in store.records(project=folder)}


@pytest.fixture
def sees(keyword_store, tmp_path):
    keyword_store.remember("The port is 8080.", project=repository(tmp_path / "a" / "api"))
    return lambda folder: bool(keyword_store.search("port", project=folder))


def test_equal_folder_names_are_apart(sees, tmp_path):
    assert not sees(repository(tmp_path / "b" / "api"))
    assert not sees("api")


def test_subfolder_worktree_and_link_share(sees, tmp_path):
    git(tmp_path / "a" / "api", "worktree", "add", tmp_path / "feature")
    (tmp_path / "link").symlink_to(tmp_path / "a" / "api")
    assert sees(tmp_path / "a" / "api" / "src") and sees(tmp_path / "feature") and sees(f"{tmp_path}/link/")


def test_moved_repository_keeps_its_memory_and_its_old_place_does_not(sees, keyword_store, tmp_path):
    shutil.move(tmp_path / "a" / "api", tmp_path / "moved")
    assert sees(tmp_path / "moved")
    keyword_store.remember("It moved.", project=tmp_path / "moved")
    assert sees(tmp_path / "moved") and not sees(repository(tmp_path / "a" / "api"))


def test_new_repository_in_the_old_place_does_not_take_a_moved_ones_memory(sees, keyword_store, tmp_path):
    shutil.move(tmp_path / "a" / "api", tmp_path / "moved")
    assert sees(tmp_path / "moved")
    keyword_store.remember("Something else.", project=repository(tmp_path / "a" / "api"))
    assert sees(tmp_path / "moved") and not sees(tmp_path / "a" / "api")


def test_fresh_clone_in_the_same_place_keeps_the_memory_whatever_its_remote(sees, tmp_path):
    git(tmp_path, "clone", "--bare", "a/api", "mirror.git")
    shutil.rmtree(tmp_path / "a" / "api")
    git(tmp_path, "clone", "--no-local", "mirror.git", "a/api")
    assert sees(tmp_path / "a" / "api")


def test_unrelated_repository_in_a_used_place_inherits_nothing(sees, keyword_store, tmp_path):
    shutil.rmtree(place := tmp_path / "a" / "api")
    place.mkdir()
    git(place, "init")
    assert not sees(place)
    keyword_store.remember("Something else.", project=place)
    assert not sees(place) and keyword_store.search("port", all_projects=True)


def test_copy_is_a_project_of_its_own(sees, keyword_store, tmp_path):
    shutil.copytree(tmp_path / "a" / "api", tmp_path / "copy")
    keyword_store.remember("Only here.", project=tmp_path / "copy")
    assert sees(tmp_path / "a" / "api") and not sees(tmp_path / "copy")


def test_dotfiles_repository_does_not_join_the_folders_in_home(keyword_store, scratch_home):
    repository(scratch_home)
    keyword_store.remember("The port is 8080.", project=scratch_home / "src")
    assert not keyword_store.search("port", project=scratch_home / "other")


def test_folder_keeps_its_memory_when_it_becomes_a_repository_and_gets_a_remote(keyword_store, tmp_path):
    keyword_store.remember("One.", project=tmp_path / "shop")
    keyword_store.remember("Two.", project=(shop := repository(tmp_path / "shop")))
    git(shop, "remote", "add", "origin", URL)
    keyword_store.remember("Three.", project=shop)
    assert texts(keyword_store, repository(tmp_path / "clone", URL)) == {"One.", "Two.", "Three."}


@pytest.mark.parametrize("in_submodule", [False, True])
def test_worktree_that_comes_and_goes_hides_nothing(keyword_store, tmp_path, in_submodule):
    shop = repository(tmp_path / "modules" / "shop")
    if in_submodule:
        git(shop, "-c", "protocol.file.allow=always", "submodule", "add", repository(tmp_path / "theme"), "theme")
        shop /= "theme"
    keyword_store.remember("One.", project=shop)
    git(shop, "worktree", "add", tmp_path / "topic")
    keyword_store.remember("Two.", project=tmp_path / "topic")
    git(shop, "worktree", "remove", tmp_path / "topic")
    assert texts(keyword_store, shop) == {"One.", "Two."}


def test_submodule_is_part_of_its_parent(sees, tmp_path):
    api = tmp_path / "a" / "api"
    git(api, "-c", "protocol.file.allow=always", "submodule", "add", repository(tmp_path / "theme"), "libs/theme")
    assert sees(api / "libs" / "theme")
    assert projects.working_tree(str(api / "libs" / "theme")) == str(api)


def test_each_worktree_and_clone_is_a_working_tree(tmp_path):
    git(repository(tmp_path / "shop"), "worktree", "add", tmp_path / "topic")
    git(tmp_path, "clone", "shop", "second")
    for name in ("shop", "topic", "second"):
        assert projects.working_tree(f"{tmp_path}/{name}/src/new.py") == str(tmp_path / name)
    assert projects.working_tree(str(tmp_path)) == str(tmp_path)
    assert projects.working_tree("shop") is None


@pytest.mark.parametrize(
    "spelling",
    ["git@example.com:team/shop.git", "ssh://git@Example.com:2222/Team/shop/", "https://me:pa55@example.com/team/shop"],
)
def test_clones_of_one_remote_are_one_project(keyword_store, tmp_path, spelling):
    keyword_store.remember("One.", project=(first := repository(tmp_path / "first", URL)))
    second = repository(tmp_path / "second", spelling)
    assert texts(keyword_store, second) == {"One."}
    keyword_store.remember("Two.", project=second)
    assert texts(keyword_store, first) == {"One.", "Two."} and keyword_store.status().projects == [str(first)]
    assert projects.remote_of(keyword_store.engine.db, str(second)) == "example.com/team/shop"
    assert not texts(keyword_store, repository(tmp_path / "other", "https://example.com/team/shop2.git"))


def test_old_folder_takes_nothing_from_the_fresh_clone_and_reading_changes_nothing(keyword_store, tmp_path):
    keyword_store.remember("One.", project=(shop := repository(tmp_path / "shop", URL)))
    old = shop.rename(tmp_path / "shop.old")
    repository(shop, URL)
    changes = keyword_store.engine.db.connection.total_changes()
    assert texts(keyword_store, old) == texts(keyword_store, shop) == {"One."}
    assert keyword_store.engine.db.connection.total_changes() == changes
    assert not (shop / ".git" / "harkback-id").exists()
    keyword_store.remember("Two.", project=old)
    keyword_store.remember("Three.", project=shop)
    assert texts(keyword_store, old) == texts(keyword_store, shop) == {"One.", "Two.", "Three."}


@pytest.mark.parametrize("first", ["copy", "moved"])
def test_copy_takes_nothing_from_a_renamed_original(sees, keyword_store, tmp_path, first):
    shutil.copytree(tmp_path / "a" / "api", tmp_path / "copy")
    shutil.move(tmp_path / "a" / "api", tmp_path / "moved")
    keyword_store.remember("Something else.", project=tmp_path / first)
    assert sees(tmp_path / "moved") and (first == "copy" or not sees(tmp_path / "copy"))


def test_move_to_another_disk_keeps_the_memory(sees, tmp_path):
    shutil.copytree(tmp_path / "a" / "api", tmp_path / "moved")
    shutil.rmtree(tmp_path / "a" / "api")
    assert sees(tmp_path / "moved")


def test_second_clone_leaves_with_its_remote_and_is_joined_again_by_the_first(keyword_store, tmp_path):
    first, second = (repository(tmp_path / name, URL) for name in ("first", "second"))
    keyword_store.remember("One.", project=first)
    keyword_store.remember("Two.", project=second)
    git(second, "remote", "set-url", "origin", "https://example.com/team/store.git")
    keyword_store.remember("Three.", project=second)
    assert texts(keyword_store, first) == {"One.", "Two."} and texts(keyword_store, second) == {"Three."}
    git(first, "remote", "set-url", "origin", "https://example.com/team/store.git")
    keyword_store.remember("Four.", project=first)
    assert texts(keyword_store, first) == texts(keyword_store, second) == {"One.", "Two.", "Three.", "Four."}


def test_joining_two_projects_loses_nothing_and_history_follows(keyword_store, tmp_path):
    store, clones = keyword_store, [repository(tmp_path / name) for name in ("first", "second")]
    for clone in clones:
        store.remember("Use tabs.", project=clone, ref="same")
        store.capture("s", [{"role": "user", "text": f"A turn in {clone.name}.", "ref": "t1"}], project=clone)
        port = store.remember(f"The {clone.name} port is 80.", project=clone, ref="port")
        store.edit(port.id, importance=0.9)
        git(clone, "remote", "add", "origin", URL)
    for clone in clones:
        store.remember(f"Written in {clone.name}.", project=clone)
    assert store.status().projects == [str(clones[0])]
    found = [hit.text for hit in store.search("tabs turn port", project=clones[1])]
    assert len(found) == len(set(found)) == 5
    store.rollback(change=store.history(port.id)[0].id)
    assert store.get(port.id).project == str(clones[0])


def test_clones_in_a_store_of_format_1_become_one_project_when_it_is_opened(tmp_path):
    (home := tmp_path / "store").mkdir()
    with closing(apsw.Connection(str(home / "harkback.db"))) as old:
        old.execute(MIGRATIONS[0].read_text()).fetchall()
        old.execute(f"PRAGMA user_version = 1; PRAGMA application_id = {int.from_bytes(b'HBCK')}")
        for row, name in enumerate(("first", "second", "other"), 1):
            (repository(tmp_path / name, name != "other" and URL) / ".git" / "harkback-id").write_text(name)
            old.execute("INSERT INTO projects VALUES (?, ?, ?)", (row, str(tmp_path / name), name))
            old.execute(
                """INSERT INTO records (uid, kind, scope, project, session, importance, confidence, at, created,
                       updated, status, author, source, pinned, observations, digest, text)
                   VALUES (?1, 'fact', 'project', ?2, 0, 0.5, 0.8, 1, 1, 1, 'active', 'user', 'cli', 0, 1, ?2, ?1)""",
                (name, row),
            )
    with harkback.open(home, encoder="none") as store:
        assert texts(store, tmp_path / "second") == {"first", "second"}
        assert texts(store, tmp_path / "other") == {"other"}


@pytest.mark.parametrize("known_before", [False, True])
def test_log_of_a_removed_worktree_goes_to_the_project_of_its_remote(keyword_store, tmp_path, known_before):
    shop = repository(tmp_path / "shop", URL)
    if known_before:
        keyword_store.remember("One.", project=shop)
    header = {"id": "w1", "cwd": str(tmp_path / "gone"), "git": {"repository_url": "git@example.com:team/shop.git"}}
    said = {"type": "user_message", "message": "We use Sentry."}
    lines = [{"type": "session_meta", "payload": header}, {"type": "event_msg", "payload": said}]
    (log := tmp_path / "rollout.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    keyword_store.import_path(log)
    assert keyword_store.search("Sentry", project=shop)


@pytest.mark.parametrize("whole_project", [False, True])
def test_purged_text_does_not_return_after_a_rename(keyword_store, tmp_path, whole_project):
    (notes := tmp_path / "notes.jsonl").write_text('{"text": "The vault is in room 12."}\n')
    keyword_store.import_path(notes, project=(shop := repository(tmp_path / "shop")))
    (memory,) = keyword_store.records(project=shop)
    keyword_store.purge(project=shop) if whole_project else keyword_store.purge(memory.id)
    moved = shop.rename(tmp_path / "moved")
    (notes := tmp_path / "more.jsonl").write_text('{"text": "The vault is in room 12."}\n')
    keyword_store.import_path(notes, project=moved)
    assert not texts(keyword_store, moved)


def test_export_is_imported_into_the_project_that_is_named(keyword_store, tmp_path):
    with harkback.open(tmp_path / "laptop", encoder="none") as laptop:
        laptop.remember("One.", project="/elsewhere/shop")
        laptop.remember("Mine.")
        (tmp_path / "one.jsonl").write_text(exported(laptop))
        laptop.remember("Two.", project="/elsewhere/blog")
        (tmp_path / "two.jsonl").write_text(exported(laptop))
    shop = repository(tmp_path / "shop")
    with pytest.raises(harkback.InputError, match="2 projects"):
        keyword_store.import_path(tmp_path / "two.jsonl", project=shop)
    keyword_store.import_path(tmp_path / "one.jsonl", project=shop)
    assert {(r.text, r.project) for r in keyword_store.records(project=shop)} == {("One.", str(shop)), ("Mine.", None)}


def exported(store):
    lines = []
    store.export(lines.append)
    return "".join(lines)


def is_kept(store, folder):
    return bool(store.capture(f"in {folder}", [{"role": "user", "text": "Hello."}], project=folder))


def test_exclusion_by_a_folders_name(keyword_store, tmp_path):
    keyword_store.config_set("capture_excluded_projects", "secret")
    assert not is_kept(keyword_store, repository(tmp_path / "secret") / "src")
    assert is_kept(keyword_store, repository(tmp_path / "secretary"))
    assert not is_kept(keyword_store, (tmp_path / "secret").rename(tmp_path / "renamed"))


def test_exclusion_follows_a_rename_and_a_clone_until_it_is_lifted(keyword_store, tmp_path):
    keyword_store.config_set("capture_excluded_projects", [str(secret := repository(tmp_path / "secret", URL))])
    assert not is_kept(keyword_store, renamed := secret.rename(tmp_path / "renamed"))
    assert not is_kept(keyword_store, repository(tmp_path / "clone", URL))
    assert keyword_store.status().projects == []
    keyword_store.config_reset("capture_excluded_projects")
    assert is_kept(keyword_store, renamed)


def test_relative_exclusion_is_refused_or_stops_all_capture(keyword_store):
    with pytest.raises(harkback.SettingsError, match="full path"):
        keyword_store.config_set("capture_excluded_projects", ".")
    (keyword_store.home / "config.toml").write_text('capture_excluded_projects = ["."]')
    assert not is_kept(keyword_store, "shop") and "full path" in keyword_store.status().capture_trouble


@pytest.mark.parametrize("typo", ["capture_enabled = flase", "capture_enable = false"])
def test_typo_in_the_settings_stops_capture_and_status_says_why(keyword_store, typo):
    (config := keyword_store.home / "config.toml").write_text(typo)
    assert not is_kept(keyword_store, "shop") and "config.toml" in keyword_store.status().capture_trouble
    assert not all(check.ok for check in keyword_store.doctor())
    config.write_text("")
    assert is_kept(keyword_store, "shop") and keyword_store.status().capture_trouble is None
