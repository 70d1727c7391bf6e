import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from service_fixtures import eventually

from harkback.core.hosts import HOSTS
from harkback.service import client
from harkback.service.background import Background
from harkback.service.hosts.capture_queue import CaptureQueue
from harkback.service.hosts.dsh import Adapter, HarnessEvents


def serve_as(version):
    program = f"import harkback; harkback.__version__ = {version!r}; import harkback.__main__"
    return subprocess.Popen([sys.executable, "-c", program, "serve"], stdout=subprocess.PIPE, text=True)


def answering(service):
    if link := client.find(str(service.home), time.time() + 30):
        link.close()
    return link


def test_only_a_newer_version_replaces_the_service(service, cli):
    assert "already running" in cli("serve").stdout
    assert "already running" in serve_as("0.0.1").communicate(timeout=60)[0]
    assert answering(service).pid == service.pid
    with serve_as("99.0") as newer:
        try:
            eventually(lambda: (link := answering(service)) and link.pid == newer.pid)
        finally:
            stopped = cli("stop").stdout
    assert "has stopped" in stopped and newer.returncode == 0
    assert "not running" in cli("stop").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="It needs SIGKILL.")
def test_a_write_survives_the_services_death_and_the_next_one_starts(service):
    memory = service.call("remember", text="The pelican flies at noon.")
    os.kill(service.pid, signal.SIGKILL)
    assert service.start().call("get", id=memory["id"])["text"] == "The pelican flies at noon."


def test_the_service_finishes_others_embedding_and_then_exits_when_idle(service, store):
    store.remember_many({"text": f"Note {number} is about shelf {number}.", "ref": number} for number in range(60))
    (service.home / "config.toml").write_text("service_idle_minutes = 0.03")
    eventually(lambda: not (service.home / client.ADDRESS).exists())
    assert store.status().unembedded == 0


def test_the_service_follows_a_purge_by_another_process(shared_service, encoder):
    import harkback

    memory = shared_service.call("remember", text="The walrus key is under the mat.", project="walrus")
    assert shared_service.call("search", query="walrus key", project="walrus")
    with harkback.open(encoder=encoder, background=False) as other:
        other.purge(memory["id"])
    assert shared_service.call("search", query="walrus key", project="walrus") == []


def test_background_jobs_wait_for_a_recall(keyword_store):
    background, ran = Background(keyword_store), threading.Event()
    with background.recalling():
        background.tell(ran.set)
        assert not ran.wait(0.1)
    assert ran.wait(30)
    background.close()


def test_the_background_hears_of_turns_compactions_and_ends_in_order(keyword_store, tmp_path):
    heard = []

    class Listening:
        def captured(self, session, turns):
            heard.append([turn.text for turn in turns])

        def before_compaction(self):
            heard.append("compaction")

        def session_ended(self, session):
            heard.append("end")

    keyword_store.remember("Be brief.", kind="preference")
    background = Background(keyword_store)
    background.schedule = Listening()
    intake = CaptureQueue(background)
    harness, header = Adapter(HOSTS["dsh"], background, intake), {"id": "s", "cwd": str(tmp_path)}

    def send(*events, **more):
        return harness.answer(HarnessEvents(header=header, events=list(events), **more), None).text

    said = {"id": "m", "content": [{"type": "text", "text": "Hello there."}], "source": {"kind": "user"}}
    assert "Be brief." in send(step=[said])
    assert send({"type": "user/message", "data": said}, {"type": "compaction/start"}, step=[]) == ""
    assert "Be brief." in send({"type": "compaction/end", "data": {}}, step=[])
    send(ended=True)
    intake.close(), background.close()
    assert heard == [["Hello there."], "compaction", "end"]


@pytest.mark.skipif(sys.platform == "win32", reason="It needs SIGTERM.")
def test_the_service_tidies_up_when_it_is_terminated(service):
    os.kill(service.pid, signal.SIGTERM)
    eventually(lambda: not (service.home / client.ADDRESS).exists())
