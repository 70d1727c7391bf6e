"""A real service on the test's store, and ways to reach it."""

import json
import os
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from harkback.service import client, daemon

PATIENCE_S = 60


class Service:
    def __init__(self, home):
        self.home = Path(home)

    def start(self):
        """Return once it is warm."""
        deadline = time.time() + PATIENCE_S
        while not (link := client.find(str(self.home), deadline)) or client.is_starting(str(self.home)):
            link.close() if link else client.start(str(self.home))
            assert time.time() < deadline, self.log()
            time.sleep(0.05)
        link.close()
        self.port, self.pid = link.port, link.pid
        return self

    def stop(self):
        if client.is_starting(str(self.home)) and not (self.home / client.ADDRESS).exists():
            # One that an adapter has just started may not have its lock yet.
            eventually(lambda: (self.home / client.ADDRESS).exists() or not client.is_starting(str(self.home)))
        daemon.stop(self.home)

    def log(self):
        path = self.home / client.LOG
        return path.read_text("utf-8") if path.exists() else ""

    def post(self, path, values, token=client.OWNER_TOKEN):
        body = values if isinstance(values, bytes) else json.dumps(values).encode()
        with closing(client.Link(str(self.home), time.time() + PATIENCE_S)) as link:
            status, answer = link.post(path, body, token, time.time() + PATIENCE_S)
        return status, json.loads(answer)

    def call(self, operation, **arguments):
        status, answer = self.post(f"/v1/{operation}", arguments)
        assert status == 200, answer
        return answer

    def turns(self, session):
        found = self.call("list", session=session, all_projects=True, kinds=["turn"], limit=1000)
        return sorted(found, key=lambda turn: turn["position"])

    def hook(self, host, event, flags=(), **options):
        """Run the real hook, and return the text that it injects."""
        done = subprocess.run(
            [*client.command(str(self.home)), "hook", host, *flags],
            input=event if isinstance(event, bytes) else json.dumps(event).encode(),
            capture_output=True,
            timeout=PATIENCE_S,
            **options,
        )
        assert done.returncode == 0, done.stderr
        if not done.stdout:
            return ""
        output = json.loads(done.stdout)["hookSpecificOutput"]
        assert output["hookEventName"] == event["hook_event_name"]
        return output["additionalContext"]


def eventually(probe):
    """Wait for something that the service does in the background."""
    deadline = time.time() + PATIENCE_S
    while not (found := probe()):
        assert time.time() < deadline, "It did not happen."
        time.sleep(0.05)
    return found


@pytest.fixture
def cold_service(encoder):
    """The service of the `store` and `cli` fixtures. It is not started, and is stopped if anything starts it."""
    service = Service(os.environ["HARKBACK_HOME"])
    yield service
    service.stop()


@pytest.fixture
def service(cold_service):
    yield cold_service.start()
    assert "Traceback" not in cold_service.log()


@pytest.fixture(scope="session")
def _shared_service(tmp_path_factory, encoder):
    service = Service(tmp_path_factory.mktemp("shared") / "store")
    yield service.start()
    service.stop()


@pytest.fixture
def shared_service(_shared_service, monkeypatch):
    """Quicker, for a test that keeps to a project and sessions of its own. The `cli` fixture uses its store."""
    monkeypatch.setenv("HARKBACK_HOME", str(_shared_service.home))
    logged = len(_shared_service.log())
    yield _shared_service
    (_shared_service.home / "config.toml").unlink(missing_ok=True)
    assert "Traceback" not in _shared_service.log()[logged:]
