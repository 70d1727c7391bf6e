"""What one session shows: its fixes, corrections, failures, procedures and facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from harkback.core.language import Language
from harkback.core.records import Record
from harkback.core.requests.experiences import Type
from harkback.learning.experiences import command_kinds, error_lines, fixes, procedures, shell
from harkback.learning.experiences.messages import say
from harkback.learning.experiences.store import Sighting
from harkback.learning.experiences.tool_calls import Step, from_turn, key

_CORRECTION_STEPS = 4
_MOST_CITES = 8
_MANAGER = re.compile(r"^(?:npm|pnpm|yarn|bun)(?: run)? ")
_SOURCE_FILE = re.compile(
    r"(?<!conf)(?<!config)(?<!settings)\.(?:py|[jt]sx?|go|rs|java|kt|c|cc|cpp|h|cs|rb|php|swift)\b"
)
_OBJECTION = re.compile(
    r"(?i)\b(?:no|not|don't|never|instead|use|should|wrong|rather|stop)\b|不|别|改用|应该|要用|请用"
)


def of_fix(trouble: fixes.Trouble, session: str, at: datetime, count: int, language: Language) -> Sighting:
    command = shell.short(trouble.command) or trouble.tool
    how = "both" if trouble.changes and trouble.instead else "changes" if trouble.changes else "instead"
    failure = say(language, "failed", command=shell.clip(command, 90), error=trouble.error)
    changes = [change if change[0] == "`" else say(language, "edit", files=change) for change in trouble.changes]
    remedy = say(language, how, changes="; ".join(changes), instead=trouble.instead)
    edited = [change.partition(" (")[0] for change in trouble.changes if change[0] != "`"]
    # Once source code is mended it stays mended. A project's setup breaks in the same way again.
    mended = any(error_lines.is_of_code(trouble.error) or _SOURCE_FILE.search(files) for files in edited)
    return Sighting(
        "fix",
        trouble.signature,
        f"{failure} — {remedy}",
        session,
        at,
        count,
        cites=tuple(trouble.turns),
        details={"error": trouble.error, "command": command},
        compatibility={} if trouble.instead else command_kinds.stack(trouble.command),
        passing=mended or not error_lines.is_recognised(trouble.error),
    )


def of_session(turns: Sequence[Record], language: Language) -> list[Sighting]:
    """One sighting for each experience that the turns of one session show, in its latest wording."""
    reading = _Reading(turns, language)
    found = [
        *reading.of_fixes(),
        *reading.of_corrections(),
        *reading.of_failures(),
        *reading.of_procedures(),
        *reading.of_facts(),
    ]
    grouped = defaultdict(list)
    for sighting in found:
        grouped[sighting.ref].append(sighting)
    return [
        replace(same[-1], count=len(same), cites=tuple(uid for one in same for uid in one.cites)[-_MOST_CITES:])
        for same in grouped.values()
    ]


class _Reading:
    def __init__(self, turns: Sequence[Record], language: Language) -> None:
        self._turns = [turn for turn in turns if turn.status == "active" and turn.role != "assistant"]
        self._line = [from_turn(turn) if turn.role == "tool" else None for turn in self._turns]
        self._steps = [step for step in self._line if step]
        self._times = {turn.id: turn.at for turn in self._turns}
        self._session, self._project, self._language = turns[0].session or "", turns[0].project, language

    def of_fixes(self) -> Iterator[Sighting]:
        trail = fixes.Trail()
        for step in self._steps:
            for trouble in fixes.advance(trail, step):
                yield of_fix(trouble, self._session, self._times[step.turn or ""], 1, self._language)

    def of_corrections(self) -> Iterator[Sighting]:
        """A command, a word from the user, and the same thing done another way."""
        for place, turn in enumerate(self._turns):
            before = self._line[place - 1] if place else None
            if turn.author != "user" or before is None or before.effect != "run":
                continue
            for after in self._line[place + 1 : place + 1 + _CORRECTION_STEPS]:
                if after is None:
                    break
                if not after.failed and _corrects(before, turn.text, after):
                    text = say(self._language, "correction", stopped=shell.clip(before.shown, 120), command=after.shown)
                    details = {"stopped": before.shown, "command": after.shown}
                    seen = self._seen("correction", key(before.shown), text, [before, after], details)
                    yield replace(seen, cites=(*seen.cites, turn.id))
                    break

    def of_failures(self) -> Iterator[Sighting]:
        for step in self._steps:
            lasting = not (error_lines.is_of_code(step.error) or error_lines.is_missing_file(step.error))
            if step.command and error_lines.is_telling(step.error) and lasting:
                text = say(self._language, "failure", command=shell.clip(step.shown, 120), error=step.error)
                yield self._seen("failure", step.signature, text, [step], {"error": step.error, "command": step.shown})

    def of_procedures(self) -> Iterator[Sighting]:
        for routine in procedures.routines(self._line, self._project):
            steps = [command.text for command in routine]
            purpose, known = self._purpose(routine)
            listed = "; ".join(f"`{step}`" for step in steps)
            text = say(self._language, "procedure" if known else "described", purpose=purpose, steps=listed)
            details = {"purpose": purpose, "steps": steps, "notable": procedures.is_notable(routine)}
            same = key(*procedures.identity(routine))
            yield self._seen("procedure", same, text, [command.step for command in routine], details)

    def of_facts(self) -> Iterator[Sighting]:
        commands = [command for step in self._steps for command in procedures.commands(step, self._project)]
        uses = Counter(command.text for command in commands)
        # The last sighting gives the wording: the form that was used most, then the plainest.
        for command in sorted(commands, key=lambda command: (uses[command.text], -len(command.text))):
            if procedures.is_standing(command) and (purpose := command.purpose):
                text = say(self._language, "fact", purpose=say(self._language, purpose), command=command.text)
                taught = shell.main(command.text) or command.part
                words = [word for word in _MANAGER.sub("", taught.core).split() if word[0] != "-"]
                same = key(purpose, *(word for word in words if word in command.text.split() and "/" not in word[-1]))
                yield self._seen("fact", same, text, [command.step], {"purpose": purpose, "command": command.text})
        for command in commands:
            if name := command_kinds.manager(command.part):
                text = say(self._language, "package_manager", name=name)
                same = key("package manager", command_kinds.stack(command.part.text)["language"])
                yield self._seen("fact", same, text, [command.step], {"purpose": "package_manager", "command": name})

    def _purpose(self, routine: Sequence[procedures.Command]) -> tuple[str, bool]:
        """What a routine achieves, and whether that is known from its commands and not from the agent's words."""
        aims = [say(self._language, aim) for aim in dict.fromkeys(command.purpose for command in routine) if aim]
        if not set(aims) - {say(self._language, "commit"), say(self._language, "push")}:
            return routine[-1].step.purpose or routine[-1].part.program, False
        head = say(self._language, "comma").join(aims[:-1])
        return say(self._language, "and").join(filter(None, [head, aims[-1]])), True

    def _seen(self, type: Type, same: str, text: str, steps: Sequence[Step], details: dict[str, Any]) -> Sighting:
        cites = tuple(dict.fromkeys(step.turn for step in steps if step.turn))
        stack = command_kinds.stack(steps[-1].command)
        return Sighting(type, same, text, self._session, self._times[cites[-1]], 1, cites, details, stack)


def _corrects(before: Step, said: str, after: Step) -> bool:
    old, new = shell.main(before.command), shell.main(after.command)
    if not (old and new) or after.effect != "run" or before.shown == after.shown or new.program == "git" == old.program:
        return False
    if before.refused:
        return old.program == new.program or fixes.is_variant(before.command, after.command)
    named = any(word in said for word in set(after.shown.split()) - set(before.shown.split()) if len(word) > 1)
    return named and bool(_OBJECTION.search(said)) and fixes.is_variant(before.command, after.command)
