"""What an agent is told after a tool call: a known fix, that it is stuck, or nothing."""

from dataclasses import dataclass, field, replace
from typing import Any

from harkback.core import clock, language
from harkback.core.details import ExperienceDetails
from harkback.core.records import Block, Hit, Record
from harkback.core.settings import Settings
from harkback.indexing.storage import project_ids
from harkback.learning.experiences import fixes, session_findings, stuck, tool_calls
from harkback.learning.experiences import store as experiences
from harkback.learning.experiences.messages import say
from harkback.memory import projects
from harkback.memory.admin.import_records import UNKNOWN_PROJECT
from harkback.memory.engine import Engine
from harkback.memory.formats.logs import tool_calls as tools
from harkback.memory.formats.logs.tool_results import has_failed, result_text
from harkback.memory.read import visibility
from harkback.memory.safety.private_spans import without_private
from harkback.memory.write import tombstones
from harkback.memory.write.capture import is_captured
from harkback.retrieval import render

_STATE = "steps"
_ARGUMENT_CHARS = 1_500
_MOST_REMEMBERED = 100


@dataclass(slots=True)
class _State:
    """A session's steps so far."""

    project: int = 0
    prompt: int = 0
    window: dict[str, Any] = field(default_factory=dict)
    troubles: list[dict[str, Any]] = field(default_factory=list)
    created: list[str] = field(default_factory=list)
    overcome: list[str] = field(default_factory=list)
    resets: int = 0
    cooldown: int = 0


def observe(
    engine: Engine, session: str, project: str | None, tool: str, args: object, result: object, *, failed: bool
) -> Block:
    settings = engine.settings()
    if not settings.enabled or not (settings.experience_enabled or settings.stuck_mode != "off"):
        return Block()
    if (call := tools.kept_call(tool, _shrunk(args))) is None:
        return Block()
    output = result_text(result)
    step = tool_calls.from_call(call, output, failed=failed or has_failed(result))
    troubled = bool(step.error) and settings.experience_enabled
    fix = _known_fix(engine, settings, session, project, step) if troubled else Block()
    learning = settings.experience_enabled and is_captured(engine, project)
    learning = learning and (not troubled or _note_failure(engine, session, project, step))
    with engine.activity.transaction():
        state = _load(engine, session, project)
        overcome = _follow(state, step) if learning else []
        verdict = _watch(settings, state, step, call, output, hold=bool(fix))
        engine.activity.put(session, _STATE, _fields(state))
    for trouble in overcome:
        count = state.overcome.count(trouble.signature)
        seen = session_findings.of_fix(trouble, session, clock.now(), count, language.resolve(settings.language))
        experiences.learn(engine, project, [seen])
    return _reset(engine, settings, session, project, verdict) if verdict else fix


def prompted(engine: Engine, session: str) -> None:
    """The user has spoken, so what is repeated from now on may have been asked for."""
    with engine.activity.transaction():
        if state := engine.activity.get(session, _STATE):
            engine.activity.put(session, _STATE, state | {"window": {}, "cooldown": 0})


def _shrunk(value: object, depth: int = 0) -> object:
    """Arguments with the middle of each long text replaced by its length, so that redacting them is quick."""
    if isinstance(value, str) and len(value) > 2 * _ARGUMENT_CHARS and (depth or not value.startswith("{")):
        return f"{tool_calls.ends(without_private(value), _ARGUMENT_CHARS)}\n#{len(value)}"
    if isinstance(value, dict) and depth < 4:
        return {name: _shrunk(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list) and depth < 4:
        return [_shrunk(item, depth + 1) for item in value[:20]]
    return value


def _note_failure(engine: Engine, session: str, project: str | None, step: tool_calls.Step) -> bool:
    """False for a session that was purged. Any other is made known to the store, so that it can be."""
    db = engine.db
    name, row = projects.find(db, project or UNKNOWN_PROJECT)
    if project_ids.session_id(db, session, row) == project_ids.UNKNOWN:
        if tombstones.found(db, [tombstones.of_session(session)]):
            return False
        with db.unsynced(), db.transaction():
            name = projects.register(db, project or UNKNOWN_PROJECT)
            project_ids.open_session(db, name, session)
    details = {"signature": step.signature, "error": step.error, "command": step.shown}
    engine.activity.note("failure", details, session=session, project=name)
    return True


def _load(engine: Engine, session: str, project: str | None) -> _State:
    state = _State(**engine.activity.get(session, _STATE) or {})
    prompt = stuck.checksum(engine.activity.get(session, "prompt") or "")
    if prompt != state.prompt:
        state.prompt, state.window, state.cooldown = prompt, {}, 0
    if (place := stuck.checksum(projects.locate(project)[0] if project else "")) != state.project:
        state.project, state.troubles = place, []
    return state


def _fields(value: Any) -> dict[str, Any]:
    """Like `asdict`, without its deep copy."""
    return {name: getattr(value, name) for name in value.__slots__}


def _follow(state: _State, step: tool_calls.Step) -> list[fixes.Trouble]:
    trail = fixes.Trail([fixes.Trouble(**trouble) for trouble in state.troubles], state.created)
    overcome = fixes.advance(trail, step)
    state.troubles, state.created = [_fields(trouble) for trouble in trail.troubles], trail.created
    state.overcome = [*state.overcome, *(trouble.signature for trouble in overcome)][-_MOST_REMEMBERED:]
    return overcome


def _watch(
    settings: Settings, state: _State, step: tool_calls.Step, call: tools.Call, output: str, *, hold: bool
) -> stuck.Verdict | None:
    """A verdict that is due. With `hold`, the agent has just been given something better to try."""
    if settings.stuck_mode == "off" or state.resets >= settings.stuck_max_resets:
        return None
    window = stuck.Window(**state.window)
    verdict = stuck.watch(window, step, call.args, output)
    state.window = _fields(window)
    resting, state.cooldown = state.cooldown > 0, max(state.cooldown - 1, 0)
    if verdict is None or resting or hold:
        return None
    state.resets, state.cooldown = state.resets + 1, settings.stuck_cooldown_steps
    return verdict


def _reset(engine: Engine, settings: Settings, session: str, project: str | None, verdict: stuck.Verdict) -> Block:
    injected = settings.stuck_mode == "inject"
    details = {"signal": verdict.signal, "steps": verdict.times, "injected": injected}
    engine.activity.note("stuck", details, session=session, project=projects.name_of(engine.db, project))
    if not injected:
        return Block()
    tongue = language.resolve(settings.language)
    lines = [say(tongue, f"stuck {verdict.signal}", count=verdict.times), say(tongue, "reset")]
    return Block(render.fence(lines, reason="stuck", language=tongue), reason="stuck")


def _known_fix(engine: Engine, settings: Settings, session: str, project: str | None, step: tool_calls.Step) -> Block:
    if (record := experiences.usable_fix(engine, project, step.signature)) is None:
        return Block()
    activity = engine.activity
    with activity.transaction():
        # Recall may have given it many steps ago, which is no reason to hold it back now.
        told = activity.get(session, "fixes") or []
        if record.id in told and record.id in activity.given(session):
            return Block()
        activity.put(session, "fixes", [*told, record.id][-_MOST_REMEMBERED:])
        activity.give(session, [record.id])
        details = {"hits": [{"id": record.id, "relevance": 1.0, "why": {}}]}
        activity.note("fix", details, session=session, project=project and record.project)
    tongue = language.resolve(settings.language)
    return render.render([_hit(record)], reason="fix", language=tongue, max_chars=settings.recall_max_chars)


def _hit(record: Record) -> Hit:
    return replace(visibility.as_hit(record), why={"error": ExperienceDetails.of(record).error, "boosts": {}})
