"""Plays Claude Code's part in one session: it writes the transcript and sends the hook events."""

import json
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from harkback.benchmarks.agent import repository
from harkback.benchmarks.agent.projects import Call


class Given(NamedTuple):
    event: str
    text: str


class Chat:
    def __init__(self, hook: Callable[[dict[str, Any]], str], name: str, folder: Path, branch: str, logs: Path) -> None:
        self.given: list[Given] = []
        self._hook, self._folder, self._branch = hook, folder, branch
        self._id = uuid.uuid5(uuid.NAMESPACE_OID, name)
        self._log = logs / f"{self._id}.jsonl"
        self._last_line: str | None = None

    def start(self) -> None:
        repository.check_out(self._folder, self._branch)
        self._log.parent.mkdir(parents=True, exist_ok=True)
        self._log.write_bytes(b"")
        self._send("SessionStart", source="startup")

    def prompt(self, text: str) -> None:
        self._send("UserPromptSubmit", prompt=text)
        self._write("user", text)

    def call(self, call: Call) -> None:
        args, failed = dict(call.args), call.outcome == "failed"
        if "file_path" in args:
            args["file_path"] = str(self._folder / args["file_path"])
        use = f"toolu_{self._next_line().replace('-', '')}"
        fields = {"tool_name": call.tool, "tool_input": args, "tool_use_id": use}
        self._write("assistant", [{"type": "tool_use", "id": use, "name": call.tool, "input": args}])
        self._send("PreToolUse", **fields)
        output = f"Exit code 1\n{call.result}" if failed and call.tool == "Bash" else call.result
        if failed:
            self._send("PostToolUseFailure", **fields, error=output)
        else:
            response = {"stdout": output, "stderr": "", "interrupted": False} if call.tool == "Bash" else output
            self._send("PostToolUse", **fields, tool_response=response)
        self._write("user", [{"type": "tool_result", "tool_use_id": use, "content": output, "is_error": failed}])

    def reply(self, text: str) -> None:
        self._write("assistant", [{"type": "text", "text": text}])

    def stop(self) -> None:
        self._send("Stop", stop_hook_active=False)

    def end(self) -> None:
        self._send("SessionEnd", reason="prompt_input_exit")

    def _send(self, event: str, **fields: Any) -> None:
        place = {"session_id": str(self._id), "cwd": str(self._folder), "transcript_path": str(self._log)}
        if text := self._hook({"hook_event_name": event, **place, **fields}):
            self.given.append(Given(event, text))

    def _next_line(self) -> str:
        return str(uuid.uuid5(self._id, self._last_line or ""))

    def _write(self, role: str, content: str | list[dict[str, Any]]) -> None:
        line = {
            "type": role,
            "uuid": (written := self._next_line()),
            "parentUuid": self._last_line,
            "sessionId": str(self._id),
            "isSidechain": False,
            "cwd": str(self._folder),
            "gitBranch": self._branch,
            "timestamp": datetime.now(UTC).isoformat(),
            "message": {"role": role, "content": content},
        }
        with self._log.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
        self._last_line = written
