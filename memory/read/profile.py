"""What every session is told once: the standing rules, the stack and its commands, and where the last one stopped.

The rules are what you pinned, your instructions, preferences and corrections, and the facts, decisions and lessons that
you said or agreed to in a conversation. Pinned memories come first, then a persona that you have edited, then the rules
that are most important and bear on most tasks. What may have been said only for one task comes last, under a heading
that says so, until you say it again. A rule is given whole or not at all; only a long pinned note or persona
is cut. Left out are the rules that the host loads anyway from its own rule file, and all that recall would withhold.

The last session is the latest on the branch that is checked out, so parallel work does not mix. It is told by its first
and last request, the agent's last report and the files that were changed. It comes last, so that the host's prompt
cache holds for the rest. A prompt or a `memory_search` that asks to continue gets it too, from any branch if this one
has none.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from harkback.core import clock, language
from harkback.core.hosts import HOSTS
from harkback.core.kinds import ORDER_KINDS, PROFILE_KINDS
from harkback.core.records import Block, Record
from harkback.core.requests.read import ProfileRequest
from harkback.core.text.terms import analyse
from harkback.indexing.storage import project_ids, reads
from harkback.indexing.storage.errors import SQL_FAILURES
from harkback.memory import projects
from harkback.memory.engine import Engine
from harkback.memory.read import commands, given, last_session, visibility
from harkback.memory.write import approval_policy
from harkback.retrieval import briefing
from harkback.retrieval.briefing import Briefing, Section, Standing
from harkback.retrieval.filters import Filter
from harkback.retrieval.project_stack import described

log = logging.getLogger(__name__)

_CONSIDERED = 500
_RULE_FILE_CHARS = 200_000


def profile(engine: Engine, request: ProfileRequest) -> Block:
    """Empty for a session that has had it since its last compaction."""
    settings, activity, session = engine.settings(), engine.activity, request.session
    if not (settings.enabled and settings.profile_enabled):
        return Block()
    if session:
        context = activity.get(session, "compacted") or 0
        if activity.get(session, "profiled") == context:
            return Block()
    block = briefing.profile(
        _gathered(engine, request), language=language.resolve(settings.language), max_chars=settings.profile_max_chars
    )
    if session:
        try:
            with activity.transaction():
                # Two hooks of one session may have come this far side by side.
                if activity.get(session, "profiled") == context:
                    return Block()
                activity.put(session, "profiled", context)
                if block.hits:
                    given.note(engine, "profile", block, session=session, project=request.project)
        except SQL_FAILURES as error:
            log.warning("A profile could not be logged: %s", error)
    return block


def _gathered(engine: Engine, request: ProfileRequest) -> Briefing:
    project, session = request.project, request.session
    wanted, root = visibility.injection_filter(engine, project, session), projects.working_tree(project)
    # A subagent has been given its task, and a session that was compacted has its own past.
    is_new = not session or (
        len(project_ids.lineage(engine.db, session)) == 1 and not engine.activity.get(session, "compacted")
    )
    return Briefing(
        _standing(engine, wanted, _loaded(root, request.host)),
        described(root),
        [
            found.line
            for found in commands.working_commands(engine, project)
            if not visibility.guarded(engine, found.line)
        ],
        last_session.handover(engine, project, wanted) if is_new else None,
        reads.count_pending(engine.db, (0, wanted.project or 0)),
        has_tools=request.host is not None,
    )


def _standing(engine: Engine, wanted: Filter, loaded: str) -> Iterator[Standing]:
    records = sorted(
        filter(lambda record: not visibility.left_out(engine, record, wanted), _stated(engine, wanted)), key=_precedence
    )
    # A persona in the user's own wording stands for the memories that it was made from.
    covered = {uid for record in records if record.kind == "persona" for uid in record.cites}
    covered.update(uid for record in records for uid in record.repeats)
    doubted = _older_sides(records)
    for record in sorted(records, key=lambda record: record.id in doubted):
        is_covered = record.id in covered or (loaded and _gist(record.text) in loaded)
        if (record.pinned or not is_covered) and not visibility.guarded(engine, record.text):
            hit = visibility.as_hit(record)
            why: dict[str, object] = {"stands_for": list(record.cites if record.kind == "persona" else record.repeats)}
            why |= {"outdated_by": doubted[record.id]} if record.id in doubted else {}
            hit = replace(hit, why=hit.why | {name: value for name, value in why.items() if value})
            yield Standing(hit, _section(record), may_cut=record.pinned or record.kind == "persona")


def _stated(engine: Engine, wanted: Filter) -> list[Record]:
    """The user's orders, and of other kinds what came up in conversation. A store's many plain facts are for recall."""
    db, places = engine.db, (0, wanted.project or 0)
    orders = reads.browse(db, kinds=(*ORDER_KINDS, "persona"), statuses=("active",), projects=places, limit=_CONSIDERED)
    others = reads.vouched(db, places, PROFILE_KINDS, _CONSIDERED)
    found = {record.id: record for record in (*reads.pinned(db, places[1]), *orders, *others)}
    return [record for record in found.values() if approval_policy.is_users(record)]


def _precedence(record: Record) -> tuple[bool, bool, bool, float, int, str]:
    # Nothing here changes with use or with the time of day, so the host's prompt cache holds.
    worth = record.importance + (0.5 if record.breadth is None else record.breadth) / 2
    # What names a file or a command is also given when a call touches that.
    worth += 0.1 * math.log(record.observations + len(record.repeats)) - 0.3 * bool(record.applies_to)
    rank = not record.pinned, record.kind != "persona", approval_policy.is_in_passing(record)
    return *rank, -round(worth, 2), -clock.to_ticks(record.known_since), record.id


def _older_sides(records: Sequence[Record]) -> dict[str, str]:
    """For each memory that a newer one contradicts, that one's id."""
    by_id = {record.id: record for record in records}
    pairs = [(record, by_id[uid]) for record in records for uid in record.conflicts if uid in by_id]
    return {
        older.id: newer.id for older, newer in (sorted(pair, key=lambda record: record.known_since) for pair in pairs)
    }


def _section(record: Record) -> Section:
    if record.written_by:
        return "shared"
    if approval_policy.is_in_passing(record):
        return "passing"
    if record.author == "user" or record.vouched == "said":
        return "said"
    return "agreed" if record.vouched else "noted"


def _loaded(root: str | None, host: str | None) -> str:
    """The gist of the rule files that the host gives its model anyway."""
    texts = []
    for name in HOSTS[host].rule_files if root and host in HOSTS else ():
        with suppress(OSError), (Path(root or "") / name).open(encoding="utf-8", errors="replace") as file:
            texts.append(file.read(_RULE_FILE_CHARS))
    return _gist("\n".join(texts)) if texts else ""


def _gist(text: str) -> str:
    """Its words without their markup. An imported rule has its heading before it, which the file has elsewhere."""
    return f" {' '.join(analyse(text).words)} "
