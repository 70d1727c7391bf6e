import subprocess
from datetime import timedelta

import pytest

from harkback.core import clock
from harkback.memory.admin.connected_hosts import HostFolder, note


@pytest.fixture
def hosts(keyword_store, scratch_home):
    """The user-level skills folders of the three hosts, all connected."""
    folders = {
        "dsh": scratch_home / ".dsh" / "skills",
        "claude-code": scratch_home / ".claude" / "skills",
        "codex": scratch_home / ".codex" / "skills",
    }
    for host, folder in folders.items():
        note(keyword_store.engine, host, HostFolder(str(folder.parent)))
    return folders


@pytest.fixture
def repo(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    return tmp_path / "shop"


@pytest.fixture
def wait(monkeypatch):
    """Moves the store's clock on by some days."""

    def move(days):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + timedelta(days=days))

    return move


@pytest.fixture
def approved(keyword_store):
    """Makes a skill that the agent wrote and the user approved."""

    def make(name="release", body="Tag the commit.", **more):
        description = f"How to {name}. Use when asked to {name}."
        return keyword_store.approve(keyword_store.add_skill(name, description, body, author="agent", **more).id)[0]

    return make
