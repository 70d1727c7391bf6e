import shutil
import subprocess

import pytest


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def repository(folder):
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "start")
    return folder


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


def test_fresh_clone_in_the_same_place_keeps_the_memory(sees, tmp_path):
    shutil.rmtree(tmp_path / "a" / "api")
    assert sees(repository(tmp_path / "a" / "api"))


def test_copy_is_a_project_of_its_own(sees, keyword_store, tmp_path):
    shutil.copytree(tmp_path / "a" / "api", tmp_path / "copy")
    keyword_store.remember("Only here.", project=tmp_path / "copy")
    assert sees(tmp_path / "a" / "api") and not sees(tmp_path / "copy")


def test_dotfiles_repository_does_not_join_the_folders_in_home(keyword_store, scratch_home):
    repository(scratch_home)
    keyword_store.remember("The port is 8080.", project=scratch_home / "src")
    assert not keyword_store.search("port", project=scratch_home / "other")
