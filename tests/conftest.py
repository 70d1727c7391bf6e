"""Every test has a scratch home. Only the downloaded models, under build/, outlive a run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from harkback.core.hosts import HOSTS

pytest_plugins = ["service_fixtures", "real_hosts", "sync_fixtures"]

MODELS = Path(__file__).parent.parent / "build" / "models"

for name in [name for name in os.environ if name.startswith("HARKBACK_")]:
    del os.environ[name]
os.environ |= {"HARKBACK_MODEL_CACHE": str(MODELS / "compiled"), "HF_HOME": str(MODELS / "downloads")}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="Run the reliability tests at full length.")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    of_logs = ("XDG_DATA_HOME", "QWEN_RUNTIME_DIR", "OPENCODE_DB", "PI_CODING_AGENT_SESSION_DIR")
    for name in (*(host.variable for host in HOSTS.values()), *of_logs, "XDG_CACHE_HOME", "LANGUAGE", "LC_ALL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HARKBACK_HOME", str(home / "store"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    return home


@pytest.fixture(scope="session")
def encoder():
    import harkback

    return harkback.load_encoder()


@pytest.fixture
def store(encoder):
    """The store that the `cli` fixture also uses."""
    import harkback

    with harkback.open(encoder=encoder, background=False) as opened:
        yield opened


@pytest.fixture
def keyword_store():
    """For what does not depend on meaning."""
    import harkback

    with harkback.open(encoder="none") as opened:
        yield opened


@pytest.fixture
def cli(tmp_path, encoder):
    """Runs the real command in `tmp_path`, without a terminal."""

    def run(*arguments, stdin="", env=None, check=True):
        done = subprocess.run(
            [sys.executable, "-m", "harkback", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | (env or {}),
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    return run
