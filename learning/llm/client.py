"""Single calls to the LLM that the user has configured. Whatever goes wrong, the caller just gets no answer.

- Sent are the prose of your prompts, the last 300 characters of the reply before each, the lines of a scene or a skill
  that is to be named, and a case's prompt, rubric and recalled notes. All of it is redacted first. The key is never
  stored. No temperature and no limit on tokens is sent, as reasoning models refuse or exhaust them.
- A memory that the LLM proposes must cite prompts of the request, and at least half of its words must be in them.
  Unless it counts as said by you, it is the agent's note, so an instruction waits for approval.
- `llm_interval_s`, `llm_max_calls` and `llm_timeout_s` bound the calls. Rubrics are judged beyond `llm_max_calls`.
- A timeout or an error pauses calls for a minute, or as long as `Retry-After` says, up to an hour. Three bad replies
  end them for the run. Up to 200 missed prompts are sent again in later runs, three times each at most. The reader
  always runs too, so nothing that it finds is lost.
- The model must be able to follow a JSON format. SmolLM2-135M-Instruct, for one, cannot.

With `llm_provider = host`, a host is asked only about projects that it has lately worked in, and about your user-wide
memories. DeepSeek Harness answers while it runs, up to ten minutes after a session's last step. Claude Code and Codex
are run as `claude -p` and `codex exec`, with their default model and no tools, hooks, MCP servers or session log. They
must be on the `PATH` and signed in.
"""

import json
import logging
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from harkback.core.settings import Settings
from harkback.indexing.storage.activity import STORE_WIDE
from harkback.learning.llm import host_programs, host_relay
from harkback.memory.engine import Engine
from harkback.memory.safety.private_spans import without_private
from harkback.memory.safety.secrets.redact import redact

log = logging.getLogger(__name__)

KEY_VARIABLE = "HARKBACK_LLM_API_KEY"
MOST_MISSED = 200
Answer = TypeVar("Answer", bound=BaseModel)

_REPLY_BYTES = 1 << 20
_PAUSE_S, _LONGEST_PAUSE_S = 60, 3_600
_BAD_REPLIES = 3
_TRIES = 3


@dataclass(slots=True)
class Usage:
    calls: int = 0
    failures: int = 0
    trouble: str | None = None
    """Why the last call gave nothing. It holds no text of the request or the reply."""


class _UnansweredError(Exception):
    def __init__(self, reason: str, pause_s: float = _PAUSE_S) -> None:
        super().__init__(reason)
        self.pause_s = pause_s


class _Message(BaseModel, defer_build=True):
    content: str | None = None


class _Choice(BaseModel, defer_build=True):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel, defer_build=True):
    choices: list[_Choice] = Field(min_length=1)


class Llm:
    """The calls of one run. They are spaced out and counted, and they stop once the endpoint fails."""

    def __init__(self, engine: Engine, *, allowed: bool = True, stopping: Callable[[], bool] = bool) -> None:
        self.usage = Usage()
        self.missed: list[str] = []
        """The prompts that a failure kept from being read, and that are worth another try."""
        self._engine, self._settings, self._stopping = engine, engine.settings(), stopping
        self._on = allowed and self._settings.llm_provider != "none"

    def available(self, project: str | None) -> bool:
        if not self._on or self._stopping():
            return False
        if self._is_paused():
            self.usage.trouble = self.usage.trouble or "calls are paused after a failure"
            return False
        if self._settings.llm_provider != "host" or host_relay.of(self._engine).is_attended(project):
            return True
        return host_programs.lender(self._engine, project) is not None

    @property
    def is_troubled(self) -> bool:
        """Calls are held back by failures, and a later run may fare better."""
        return self._on and (self.usage.failures >= _BAD_REPLIES or self._is_paused())

    def miss(self, prompts: Sequence[str], *, tried: bool) -> None:
        """A prompt that fails every time must not cost a call in every run."""
        activity = self._engine.activity
        tries = activity.get(STORE_WIDE, "llm tries") or {}
        if tried:
            tries |= {uid: tries.pop(uid, 0) + 1 for uid in prompts}
            activity.put(STORE_WIDE, "llm tries", dict(list(tries.items())[-5 * MOST_MISSED :]))
        self.missed = [*self.missed, *(uid for uid in prompts if tries.get(uid, 0) < _TRIES)][:MOST_MISSED]

    def _is_paused(self) -> bool:
        return bool((self._engine.activity.get(STORE_WIDE, "llm paused until") or 0) > time.time())

    def ask(
        self, shape: type[Answer], instructions: str, material: str, project: str | None, *, counted: bool = True
    ) -> Answer | None:
        """`counted` calls draw on the run's allowance."""
        usage = self.usage
        spent = usage.calls >= self._settings.llm_max_calls or usage.failures >= _BAD_REPLIES
        if (counted and spent) or not self.available(project):
            return None
        usage.calls += 1
        try:
            return _parsed(shape, self._call(instructions, redact(without_private(material)), project))
        except _UnansweredError as error:
            usage.failures, usage.trouble = usage.failures + 1, str(error)
            log.info("The LLM gave no usable answer: %s.", error)
            if error.pause_s:
                self._engine.activity.put(STORE_WIDE, "llm paused until", time.time() + error.pause_s)
            return None

    def _call(self, instructions: str, material: str, project: str | None) -> str:
        activity, settings = self._engine.activity, self._settings
        since = time.time() - (activity.get(STORE_WIDE, "llm called") or 0)
        time.sleep(min(max(settings.llm_interval_s - since, 0), settings.llm_interval_s))
        activity.put(STORE_WIDE, "llm called", time.time())
        if settings.llm_provider == "openai":
            return _post(settings, instructions, material)
        relay = host_relay.of(self._engine)
        if not relay.is_attended(project) and (lender := host_programs.lender(self._engine, project)):
            try:
                return lender.ask(instructions, material, timeout_s=settings.llm_timeout_s)
            except host_programs.ProgramError as error:
                raise _UnansweredError(str(error)) from None
        reply = relay.ask(project, instructions, material, timeout_s=settings.llm_timeout_s)
        if reply is None:
            raise _UnansweredError("the host's model did not answer")
        return reply


def _post(settings: Settings, instructions: str, material: str) -> str:
    import httpx2

    if not (settings.llm_url and settings.llm_model):
        raise _UnansweredError("llm_url and llm_model must both be set", 0)
    key = os.environ.get(KEY_VARIABLE, "").strip()
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
    deadline, body = time.monotonic() + settings.llm_timeout_s, b""
    try:
        with httpx2.stream(
            "POST",
            f"{settings.llm_url.rstrip('/').removesuffix('/chat/completions')}/chat/completions",
            # Reasoning models refuse a temperature, and spend a limit on tokens before they answer.
            json={"model": settings.llm_model, "messages": messages},
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=settings.llm_timeout_s,
            # A model on this machine is not reached by way of a proxy.
            trust_env=urlsplit(settings.llm_url).hostname not in ("localhost", "127.0.0.1", "::1"),
        ) as response:
            if response.status_code != 200:
                pause_s = min(_pause_s(response.headers.get("retry-after", "")), _LONGEST_PAUSE_S)
                raise _UnansweredError(f"the endpoint answered with status {response.status_code}", pause_s)
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline or len(body) > _REPLY_BYTES:
                    raise _UnansweredError("the reply did not end")
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        raise _UnansweredError("the reply is not a chat completion") from None
    except httpx2.TimeoutException:
        raise _UnansweredError(f"no answer came in {settings.llm_timeout_s:g} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        # The library's own message can quote a header, and so the key.
        raise _UnansweredError(f"the endpoint cannot be reached ({type(error).__name__})") from None
    if choice.finish_reason in ("length", "content_filter"):
        raise _UnansweredError(f"the reply was cut off ({choice.finish_reason})", 0)
    return choice.message.content or ""


def _pause_s(retry_after: str) -> float:
    """The header holds seconds or a date."""
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        moment = parsedate_to_datetime(retry_after)
        return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return _PAUSE_S


def _parsed(shape: type[Answer], reply: str) -> Answer:
    """Models wrap their JSON in fences, in remarks and in reasoning."""
    reply = reply.rpartition("</think>")[2].partition("<think>")[0]
    try:
        return shape.model_validate(json.JSONDecoder().raw_decode(reply, reply.index("{"))[0])
    except (ValueError, RecursionError):
        raise _UnansweredError("the reply is not the JSON that was asked for", 0) from None
