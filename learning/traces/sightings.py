"""What one session shows."""

from datetime import datetime

from harkback.core.language import Language
from harkback.learning.traces.experiences import Sighting
from harkback.learning.traces.fixes import Trouble
from harkback.learning.traces.wording import say


def of_fix(trouble: Trouble, session: str, at: datetime, count: int, language: Language) -> Sighting:
    how = "both" if trouble.changes and trouble.instead else "changes" if trouble.changes else "instead"
    failure = say(language, "failed", command=trouble.command, error=trouble.error)
    remedy = say(language, how, changes="; ".join(trouble.changes), instead=trouble.instead)
    details = {"error": trouble.error, "command": trouble.command}
    return Sighting(
        "fix", trouble.signature, f"{failure} — {remedy}", session, at, count, tuple(trouble.turns), details
    )
