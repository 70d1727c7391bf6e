"""Downloads, from a mirror on loopback that has the main branch only."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harkback.core.proxies import socks_version_named
from harkback.models.catalogue import ENCODERS, RERANKER

FETCH = """
import hashlib, pathlib, sys
from harkback import ModelError
from harkback.models import cache, catalogue
hashes = dict.fromkeys(("config.json", "tokenizer.json", "weights"), hashlib.sha256(b"genuine").hexdigest())
model = catalogue.Model("tiny", "makers/tiny", "weights", {}, "b" * 40, hashes)
try:
    print(cache.obtain(model, None, pathlib.Path(sys.argv[1]), build=lambda *_: None, load=lambda _: "loaded"))
except ModelError as error:
    print(error)
"""
BUILD_A_VARIANT = """
import logging
logging.basicConfig(stream=sys.stdout, format="%(message)s")
logging.getLogger("harkback").setLevel("INFO")
cache.obtain(model, None, pathlib.Path(sys.argv[1]), build=lambda *_: None, load=bool, variant="reader-1f")
"""


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.heard.append(str(self.headers))
        self.send_response(200 if "/main/" in self.path else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(self.server.content).hexdigest()}"')
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


class SocksMirror(Mirror):
    """Agrees to a SOCKS5 connection to an IPv4 address, and then answers it itself."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.rfile.read(10)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()


def download(folder, content, proxy=None, program=FETCH):
    with ThreadingHTTPServer(("127.0.0.1", 0), SocksMirror if proxy else Mirror) as mirror:
        mirror.content, mirror.heard = content, []
        threading.Thread(target=mirror.serve_forever, args=(0.02,)).start()
        address = f"127.0.0.1:{mirror.server_port}"
        kept = {k: v for k, v in os.environ.items() if not k.startswith("HF_") and "proxy" not in k.lower()}
        own = {"HF_ENDPOINT": f"http://{address}", "HF_HOME": str(folder / "hub"), "HF_TOKEN": "hf_of_the_user"}
        own |= {"HF_HUB_DISABLE_TELEMETRY": "1"} | ({"ALL_PROXY": f"{proxy}://{address}"} if proxy else {})
        try:
            command = [sys.executable, "-c", program, folder / "cache"]
            return subprocess.check_output(command, env=kept | own, text=True, timeout=120).strip(), mirror.heard
        finally:
            mirror.shutdown()


def test_a_changed_file_is_refused_and_no_token_is_sent(tmp_path):
    said, heard = download(tmp_path, b"changed")
    assert "is not the file that Harkback expects" in said
    said, more = download(tmp_path, b"genuine")
    assert said == "loaded"
    assert "hf_of_the_user" not in "".join(heard + more)


def test_a_second_model_from_the_same_files_announces_no_download(tmp_path):
    said, _ = download(tmp_path, b"genuine", program=FETCH + BUILD_A_VARIANT)
    assert said.splitlines() == ["loaded", "Compiling the reader model for this machine. This happens once."]


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_download_goes_through_a_socks_proxy(tmp_path, scheme):
    assert download(tmp_path, b"genuine", scheme)[0] == "loaded"


def test_every_file_of_the_catalogue_is_pinned():
    for model in (*ENCODERS, RERANKER):
        assert set(model.sha256) == set(model.files) and len(model.revision) == 40


def test_the_proxy_variable_is_left_as_it_was(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1")
    with socks_version_named():
        assert os.environ["ALL_PROXY"] == "socks5://127.0.0.1:1"
    assert os.environ["ALL_PROXY"] == "socks://127.0.0.1:1"
