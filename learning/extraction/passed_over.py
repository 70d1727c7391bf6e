"""Statements that were too unlikely to last when they were read, and that a later session shows to have lasted."""

from collections.abc import Sequence

from harkback.core.records import Record
from harkback.indexing.storage import reads
from harkback.indexing.storage.queries.exchanges import around
from harkback.learning.extraction import exchanges
from harkback.learning.extraction.exchanges import Finding
from harkback.memory.engine import Engine
from harkback.memory.write import bearing, similar
from harkback.memory.write.bearing import Relation


class PassedOver:
    """They are not stored. The few prompts that are nearest to a new statement are read again."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._by_prompt: dict[str, list[Finding]] = {}

    def note(self, prompts: Sequence[Record], findings: Sequence[Finding]) -> None:
        """Keep what was just read, so that it is not read twice."""
        self._by_prompt |= {prompt.id: [] for prompt in prompts}
        for finding in findings:
            if finding.unsure:
                self._by_prompt[finding.cited[-1].id].append(finding)

    def bearing_on(self, record: Record, turn: Record) -> list[tuple[Finding, Relation]]:
        """Those of earlier sessions, with how a statement from this turn bears on each."""
        db = self._engine.db
        prompts = similar.earlier_prompts(self._engine, record, turn)
        quoted = {uid for memory in reads.citing(db, [prompt.id for prompt in prompts]) for uid in memory.cites}
        prompts = [prompt for prompt in prompts if prompt.id not in quoted]
        if unread := [prompt for prompt in prompts if prompt.id not in self._by_prompt]:
            reader = self._engine.exchange_reader()
            self.note(unread, exchanges.read(reader, [around(db, prompt) for prompt in unread])[0])
        found = [finding for prompt in prompts for finding in self._by_prompt[prompt.id]]
        relations = bearing.relate(self._engine, [(finding.statement.text, record.text) for finding in found])
        return list(zip(found, relations, strict=True))
