import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import harkback


@pytest.fixture
def say():
    def capture(store, *prompts, session="s", project="shop", at=None):
        return store.capture(session, [{"role": "user", "text": text, "at": at} for text in prompts], project=project)

    return capture


class _Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode()))
        reply = server.replies.pop(0) if server.replies else '{"memories": []}'
        if reply == "hang":
            server.closing.wait(10)
        if reply in ("hang", "drop"):
            return
        if isinstance(reply, str):
            reply = json.dumps({"choices": [{"message": {"content": reply}}]}).encode()
        self.send_response(404 if self.path != "/v1/chat/completions" else reply if isinstance(reply, int) else 200)
        self.send_header("Location", self.path)
        if server.retry_after:
            self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    """An OpenAI-compatible server. Each of `replies` is a message, a raw body, a status, "hang" or "drop"."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Scripted) as server:
        server.requests, server.replies, server.closing = [], [], threading.Event()
        server.retry_after = None
        url = f"http://127.0.0.1:{server.server_port}/v1"
        settings = {"encoder": "none", "llm_provider": "openai", "llm_url": url, "llm_model": "m", "llm_interval_s": 0}
        server.store = lambda **own: harkback.open(background=False, **settings | own)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()
