"""The two forms of the injection filter, record by record and as a mask, let the same records through."""

import pytest

from harkback.core import clock
from harkback.indexing.storage.queries.exchanges import set_verdicts
from harkback.memory.read import visibility
from harkback.retrieval.query import understand

REASONS = {
    "project", "tool output", "session", "withdrawn", "undone", "momentary", "summary", "confidence", "compatibility",
}  # fmt: skip


def fill(store, project):
    def note(text, **fields):
        return store.remember(f"zebra {text}", **{"project": project, "ref": text} | fields)

    def turn(text, role="user", session="earlier"):
        return store.capture(session, [{"role": role, "text": f"zebra {text}"}], project=project)[0]

    plain, behind, undone, momentary, chore = map(turn, ("plain", "behind", "undone", "momentary", "chore"))
    set_verdicts(store.engine.db, {undone.id: "undone", momentary.id: "momentary", chore.id: "chore"})
    member, forgotten = note("member"), note("forgotten", cites=[behind.id])
    store.forget(forgotten.id)
    return [
        plain, behind, undone, momentary, chore, member, forgotten,
        turn("reply", "assistant"), turn("output", "tool"), turn("just said", session="this"),
        note("the user's", project=None), note("another project's", project="other"),
        note("this session's", session="this"), note("another session's", session="earlier"),
        note("expired", expires="2020-01-01"), note("expiring", expires="2999-01-01"),
        note("doubtful", confidence=0.1), note("doubtful and pinned", confidence=0.1, pinned=True),
        note("go", compatibility={"language": "go"}), note("python", compatibility={"language": "python"}),
        note("own scene", kind="scene"), note("member", ref="scene", kind="scene", author="agent", cites=[member.id]),
    ]  # fmt: skip


@pytest.mark.parametrize(("session", "compacted"), [(None, False), ("this", False), ("this", True)])
def test_left_out_agrees_with_the_mask(keyword_store, tmp_path, session, compacted):
    (tmp_path / "go.mod").write_text("module shop")
    engine, records = keyword_store.engine, fill(keyword_store, str(tmp_path))
    if compacted:
        keyword_store.compacted(session)
    keyword_store.wait_indexed()
    wanted = visibility.injection_filter(engine, str(tmp_path), session)
    reasons = {record.id: visibility.left_out(engine, engine.get(record.id), wanted) for record in records}
    found = engine.ranker.similar(understand("zebra", clock.now()), None, wanted, limit=len(records))
    masked, judged = {record.id for record, _ in found}, {uid for uid, reason in reasons.items() if not reason}
    # The mask knows nothing of pins. What is pinned is in the profile, however doubtful.
    assert [engine.get(uid).text for uid in masked ^ judged] == ["zebra doubtful and pinned"] and masked < judged
    assert set(reasons.values()) == {None, *REASONS, *["in context"] * bool(session and not compacted)}
