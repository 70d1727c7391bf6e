import hashlib
import random
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import harkback
from harkback.core.settings import Settings
from harkback.models import cache
from harkback.models.catalogue import GRANITE, RERANKER
from harkback.models.encoder import load_encoder
from harkback.models.reranker import load_reranker

WEIGHTS = random.Random(0).randbytes(300_000)
FETCH = """
import hashlib, pathlib, shutil, sys, time
from harkback import ModelError
from harkback.models import cache, catalogue
time.sleep = lambda seconds: None  # The hub's client pauses between its attempts.
for _ in sys.stdin:
    try:
        print(cache.obtain(
            catalogue.Model("tiny", "makers/tiny", "weights", {}), None, pathlib.Path(sys.argv[1]),
            build=lambda source, target: shutil.copy(source / "weights", target),
            load=lambda folder: hashlib.sha256((folder / "weights").read_bytes()).hexdigest(),
        ), flush=True)
    except ModelError as error:
        print(error, flush=True)
"""


def answers(model, folder):
    if model is GRANITE:
        return load_encoder(model.name, folder).encode(["The kiln is fired with oak."])
    return load_reranker(folder).score("what fires the kiln?", ["The kiln is fired with oak."])


def damaged_copy(model, name, how, folder):
    sound = cache.compiled_folder(model, None, Settings().model_folder)
    (copy := folder / sound.name).mkdir(parents=True)
    for path in sound.iterdir():
        if path.name != name:
            (copy / path.name).symlink_to(path)
        elif how != "deleted":
            with shutil.copyfile(path, copy / name).open("r+b") as file:
                file.seek(path.stat().st_size // 2)
                file.truncate() if how == "halved" else file.write(bytes(64))


@pytest.fixture(scope="module")
def expected():
    return {model.name: answers(model, Settings().model_folder) for model in (GRANITE, RERANKER)}


@pytest.mark.parametrize(
    ("model", "name", "how"),
    [
        (GRANITE, "table.npy", "zeroed in the middle"),
        (GRANITE, "graph", "halved"),
        (GRANITE, "vocabulary.marshal", "deleted"),
        (GRANITE, "manifest.json", "halved"),
        (RERANKER, "graph", "zeroed in the middle"),
        (RERANKER, "tokenizer.json", "halved"),
    ],
)
def test_a_damaged_model_is_never_used(model, name, how, expected, tmp_path, monkeypatch):
    damaged_copy(model, name, how, tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "nothing"))
    with pytest.raises(harkback.ModelError, match="could not be downloaded"):
        answers(model, tmp_path / "cache")
    shutil.rmtree(tmp_path / "cache")


@pytest.mark.parametrize("model", [GRANITE, RERANKER], ids=lambda model: model.name)
def test_a_damaged_model_is_compiled_again_without_the_network(model, expected, tmp_path, monkeypatch, long):
    if not long:
        pytest.skip("Compiling is slow. It runs with --long.")
    damaged_copy(model, "graph", "zeroed in the middle", tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert np.allclose(answers(model, tmp_path / "cache"), expected[model.name], atol=1e-3)
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))
    shutil.rmtree(tmp_path / "cache")


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = WEIGHTS if self.path.endswith("/weights") else b"{}"
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return content, start

    def do_GET(self):
        content, start = self.do_HEAD()
        self.wfile.write(content[start : self.server.cut_at])

    def log_message(self, *_):
        pass


def test_an_interrupted_download_is_reported_and_the_next_one_is_whole(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "downloads"))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE"):
            monkeypatch.delenv(name, raising=False)
        command = [sys.executable, "-c", FETCH, tmp_path / "cache"]
        try:
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as user:
                said = []
                for hub.cut_at in (100_000, None):
                    print(file=user.stdin, flush=True)
                    said.append(user.stdout.readline().strip())
        finally:
            hub.shutdown()
    assert said[0].startswith("makers/tiny could not be downloaded")
    assert said[1] == hashlib.sha256(WEIGHTS).hexdigest()
