"""`harkback hook HOST`: hands a host's event to the service, and the answer back. It never fails."""

import os
import sys
import time

from harkback.core.home import default_home
from harkback.core.hosts import HOOKED
from harkback.service import client

UNREAD = "unread"
"""The folder of notes that say which logs have lines that the store lacks."""

_WARM_S, _COLD_S = 2.0, 2.9
_AWAITED = ("start", "prompt")


def run_hook(home: str | None, host: str, *, event: str = "", plugin: bool = False) -> None:
    """`event` is the name of an event that does not hold its own.

    `plugin` says that the host's plugin runs it, which stands back where `connect` has installed hooks too.
    """
    try:
        if host not in HOOKED:
            raise ValueError(f"HOST must be one of {', '.join(HOOKED)}")
        home = os.path.abspath(os.path.expanduser(home)) if home else default_home()
        answer = b"" if plugin and _is_connected(host) else _relay(home, host, event)
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()
    except BaseException as error:
        if sys.stderr:
            sys.stderr.write(f"harkback hook: {error}\n")
            sys.stderr.flush()
    # Nothing is left to tidy, and a closed pipe must not change the status on the way out.
    os._exit(0)


def leave_note(home: str, note: dict[str, object], *, name: str = "") -> str:
    """Say which log to read later, and return the note's path. A note holds no text of the conversation."""
    import json

    content = json.dumps(note)
    folder = os.path.join(home, UNREAD)
    name = f"{name or client.proof('', 0, content)[:24]}.json"
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    client.write(folder, name, content.encode())
    return os.path.join(folder, name)


def log_of(host: str, session: object, event: dict[str, object]) -> object:
    """The log that an event names, or else the session's in the folder that the hook has added to it."""
    if "transcript_path" in event or not (folder := event.get("host_folder")):
        return event.get("transcript_path")
    return os.path.join(str(folder), HOOKED[host].unnamed_log.format(session=event.get("parentAgentId") or session))


def _folder(host: str) -> str:
    return os.environ.get(HOOKED[host].variable) or os.path.join(os.path.expanduser("~"), HOOKED[host].folder)


def _is_connected(host: str) -> bool:
    try:
        with open(os.path.join(_folder(host), "settings.json"), "rb") as file:
            return b"import harkback.__main__" in file.read()
    except OSError:
        return False


def _relay(home: str, host: str, name: str) -> bytes:
    body = sys.stdin.buffer.read(client.MOST_BODY_BYTES + 1)
    if len(body) > client.MOST_BODY_BYTES:
        raise ValueError(f"the event is larger than {client.MOST_BODY_BYTES >> 20} MiB")
    if name in HOOKED[host].events:
        body = _completed(host, name, body)
    began = time.time()
    deadline = began + (_COLD_S if client.is_starting(home) else _WARM_S)
    try:
        if not (link := client.find(home, deadline)):
            step = HOOKED[host].events.get(str(_event(body).get("hook_event_name")))
            deadline = began + (_COLD_S if step in _AWAITED else 0)
            link = client.reach(home, deadline)
        status, answer = link.post(f"/adapter/hook/{host}", body, client.ADAPTER_TOKEN, deadline)
        if status != 200:
            raise ConnectionError(answer.decode(errors="replace"))
    except OSError:
        _note(home, host, _event(body))
        raise
    return b"" if answer == b"{}" else answer


def _event(body: bytes) -> dict[str, object]:
    import json

    event = json.loads(body.decode("utf-8-sig", "replace"))
    if not isinstance(event, dict):
        raise ValueError("the event on standard input is not a JSON object")
    return event


def _completed(host: str, name: str, body: bytes) -> bytes:
    """Add what the other hosts' events say themselves. Parsing the event would take `json`, and so `re`."""
    from _json import encode_basestring_ascii as quoted

    start = f'{{"hook_event_name": {quoted(name)}, "host_folder": {quoted(_folder(host))}, '
    return start.encode() + body.partition(b"{")[2]


def _note(home: str, host: str, event: dict[str, object]) -> None:
    if session := event.get("session_id") or event.get("sessionId"):
        log = event.get("agent_transcript_path") or log_of(host, session, event)
        compacted = event.get("source") in ("compact", "clear")
        leave_note(
            home, {"host": host, "session": session, "cwd": event.get("cwd"), "log": log, "compacted": compacted}
        )
