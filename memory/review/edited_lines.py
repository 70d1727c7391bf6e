"""When the user rewrites a line of a persona or a scene, they correct the memory that it quotes."""

from rapidfuzz import fuzz

from harkback.core.records import Record
from harkback.indexing.storage import reads
from harkback.memory.engine import Engine
from harkback.memory.write.quoted_lines import bare, line_of

_ALIKE = 70


def corrections(engine: Engine, summary: Record, text: str) -> dict[str, str]:
    """The new text of each memory whose line was rewritten. One whose line was only taken out is not among them."""
    before, after = ({bare(line): line for line in each.split("\n") if line.strip()} for each in (summary.text, text))
    added = [line for line in after if line not in before]
    lost = {
        member.id: line
        for member in reads.by_ids(engine.db, summary.cites)
        # A line that was cut short cannot stand for the whole memory.
        if member.status == "active" and member.kind != "turn" and (line := bare(line_of(member))) == bare(member.text)
        if line in before and line not in after
    }
    if len(lost) == len(added) == 1 and after[added[0]].startswith("- "):
        return dict.fromkeys(lost, added[0])
    found: dict[str, str] = {}
    pairs = [(fuzz.ratio(old, new), uid, new) for uid, old in lost.items() for new in added]
    for likeness, uid, new in sorted(pairs, reverse=True):
        if likeness >= _ALIKE and uid not in found and new not in found.values():
            found[uid] = new
    return found
