"""A model on loopback that says what it is told to, in the protocol of each host."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

_IDS = count()


class ScriptedLLM(ThreadingHTTPServer):
    """Each entry of `script` is a reply: a text, or a tool's name and arguments. After the last, it says "Done"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = [], []
        self.aside = lambda request: "Done."
        """Answers the requests that offer no tools."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def heard(self, number=-1):
        """The conversation in one of the agent's requests, as text to search."""
        request = self.requests[number]
        return json.dumps(request.get("messages") or request.get("contents") or request["input"], ensure_ascii=False)


def offered_tools(request):
    """Codex's real models get theirs among the messages."""
    among = [tool for item in request.get("input", ()) for tool in item.get("tools", ())]
    return request.get("tools") or among


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = {
            "messages": _anthropic,
            "completions": _chat,
            "responses": _responses,
            "streamGenerateContent": _gemini,
        }
        if (protocol := re.split("[/:]", self.path.partition("?")[0])[-1]) not in speak:
            return self.send_error(404)
        # Hosts also ask for titles and the like, and offer no tools then.
        if offered_tools(request):
            self.server.requests.append(request)
            reply = self.server.script.pop(0) if self.server.script else "Done."
        else:
            reply = self.server.aside(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak[protocol](reply, f"id_{next(_IDS)}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if protocol == "completions":
            self.wfile.write(b"data: [DONE]\n\n")
        return None

    def log_message(self, *_):
        pass


def _anthropic(reply, uid):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": uid, "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    if isinstance(reply, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block = {"type": "tool_use", "id": uid, "name": reply[0], "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}, "tool_use"
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _chat(reply, uid):
    if isinstance(reply, str):
        delta, reason = {"content": reply}, "stop"
    else:
        function = {"name": reply[0], "arguments": json.dumps(reply[1])}
        delta, reason = (
            {"tool_calls": [{"index": 0, "id": uid, "type": "function", "function": function}]},
            "tool_calls",
        )
    yield {"id": uid, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    usage = {"prompt_tokens": 1, "completion_tokens": 1}
    yield {"id": uid, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def _responses(reply, uid):
    if isinstance(reply, str):
        item = {"type": "message", "id": uid, "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    elif isinstance(reply[1], str):
        item = {"type": "custom_tool_call", "call_id": uid, "name": reply[0], "input": reply[1]}
    else:
        namespace, _, name = reply[0].rpartition(".")
        item = {"type": "function_call", "call_id": uid, "name": name, "arguments": json.dumps(reply[1])}
        item |= {"namespace": namespace} if namespace else {}
    yield {"type": "response.created", "response": {"id": uid}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": uid}}


def _gemini(reply, uid):
    part = {"text": reply} if isinstance(reply, str) else {"functionCall": {"name": reply[0], "args": reply[1]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"responseId": uid, "candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}
