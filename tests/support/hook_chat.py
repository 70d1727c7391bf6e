"""A session that speaks to the service as a host's hooks do."""

import json
import uuid
from datetime import UTC, datetime

from harkback.service import client


class Chat:
    """One session, with its transcript."""

    def __init__(self, service, folder, host="claude-code", logged=True):
        self.service, self.folder, self.host, self.id = service, folder, host, str(uuid.uuid4())
        self.log = folder / f"{self.id}.jsonl" if logged else None

    def payload(self, event, **fields):
        path = self.log and str(self.log)
        return {
            "hook_event_name": event,
            "session_id": self.id,
            "cwd": str(self.folder),
            "transcript_path": path,
        } | fields

    def send(self, event, **fields):
        return self.service.hook(self.host, self.payload(event, **fields))

    def write(self, role, text, **fields):
        line = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": self.id, "parentUuid": None} | fields
        line |= {"timestamp": datetime.now(UTC).isoformat(), "cwd": "/elsewhere", "message": {"content": text}}
        with self.log.open("a") as file:
            file.write(json.dumps(line) + "\n")

    def texts(self):
        return [turn["text"] for turn in self.service.turns(self.id)]

    def tool(self, name, **arguments):
        call = {"name": name, "arguments": arguments, "cwd": str(self.folder)}
        return self.service.post("/adapter/tool", call, client.ADAPTER_TOKEN)[1]["text"]
