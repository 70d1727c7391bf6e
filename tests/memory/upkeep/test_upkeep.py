import subprocess
from datetime import UTC, datetime, timedelta

import pytest

import harkback
from harkback.core import clock
from harkback.core.requests.write import MemoryDraft
from harkback.memory.write import remember


@pytest.fixture
def store(keyword_store):
    return keyword_store


def later(days):
    return datetime.now(UTC) + timedelta(days)


def note(store, text, **options):
    return store.remember(text, **{"project": "shop", "author": "agent"} | options)


def in_bulk(store, *rows):
    """With so many rows beside them, only exact repeats are noticed as they are written."""
    filler = [{"text": f"Filler {n}", "project": "other"} for n in range(40)]
    return store.remember_many([{"project": "shop", **row} for row in rows] + filler)[: len(rows)]


def imported(store, *texts):
    """The agent's own notes, which were never compared."""
    drafts = [MemoryDraft(text=text, author="agent", at=later(n - 9)) for n, text in enumerate(texts)]
    records = [remember.prepare(store.engine, draft, "shop", clock.now()) for draft in drafts]
    return [outcome.record for outcome in remember.admit(store.engine, records, "import")]


def dump(store):
    lines = []
    store.export(lines.append)
    return sorted(lines)


def test_confidence_decays_by_kind_and_use_and_recovers(store):
    event = note(store, "The outage began at noon.", kind="event")
    unused, used = note(store, "The cache is in Redis."), note(store, "Invoices go out on Fridays.")
    decision = note(store, "Postgres was chosen for its locks.", kind="decision")
    for session in "abc":
        store.engine.activity.give(session, [used.id])
    assert store.upkeep(now=later(200)).decayed == 4
    left = [store.get(memory.id).confidence for memory in (event, unused, used, decision)]
    assert left == sorted(set(left)) and left[-1] < decision.confidence
    assert store.upkeep(now=later(201)).run is None
    store.upkeep()
    assert store.get(unused.id) == unused


def test_nothing_that_the_user_wrote_said_approved_or_pinned_fades(store):
    store.config_set("upkeep_budget", 1)
    store.capture("s", [{"role": "user", "text": "Invoices go out on Fridays."}], project="shop")
    note(store, "Invoices go out on Fridays.")
    store.remember("Jobs run at night.", project="shop")
    store.approve(note(store, "Always squash commits.").id)
    store.pin(note(store, "The cache is in Redis.").id)
    in_bulk(store, {"text": "Lunch is at noon."}, {"text": "lunch is at noon"})
    before = dump(store)
    store.upkeep(mode="tidy", now=later(5000))
    assert dump(store) == before


def test_a_pass_is_reported_can_be_rehearsed_and_is_undone_exactly(store):
    store.config_set("upkeep_budget", 4)
    store.config_set("transcript_retention_days", 30)
    store.capture(
        "s", [{"role": "user", "text": "Hello there."}, {"role": "user", "text": "Tabs are wide."}], project="shop"
    )
    note(store, "Tabs are wide.")
    store.remember("The freeze lasts a week.", project="shop", expires=later(7))
    imported(
        store, "The cache is in Redis.", "the cache is in Redis", "The job limit is 20.", "The job limit is now 30."
    )
    coldest = note(store, "The outage began at noon.", kind="event")
    before = dump(store)
    rehearsal = store.upkeep(mode="tidy", now=later(60), dry_run=True)
    assert dump(store) == before
    report = store.upkeep(mode="tidy", now=later(60))
    for done in (rehearsal, report):
        assert (done.expired, done.old_turns, done.over_budget, done.conflicts) == (1, 1, 1, 1)
        assert done.tidied == {"merge": 1, "supersede": 1}
    assert store.get(coldest.id).status == "archived"
    left = {memory.text: memory.observations for memory in store.records(project="shop")}
    assert left == {"The cache is in Redis.": 2, "The job limit is now 30.": 1, "Tabs are wide.": 1}
    store.rollback(report.run)
    assert dump(store) == before


@pytest.fixture
def reading_store(encoder):
    with harkback.open(encoder=encoder, background=False) as opened:
        yield opened


def test_repeats_and_conflicts_that_a_bulk_write_skipped_are_found(reading_store):
    store = reading_store
    texts = [
        "Staging deploys need the VPN.",
        "staging deploys require a VPN",
        "缓存过期时间是30分钟",
        "缓存过期时间是60分钟",
    ]
    texts += ["Run migrations on deploy", "Never run migrations on deploy"]
    written = in_bulk(store, *({"text": text, "at": later(n - 9)} for n, text in enumerate(texts)))
    assert store.upkeep(mode="manual").conflicts == 0 and store.suggestions() == []
    assert store.upkeep().conflicts == len(store.conflicts()) == 2
    offered = {(found.action, found.record.text, found.other.text): found.id for found in store.suggestions()}
    merge = ("merge", texts[1], texts[0])
    assert set(offered) == {merge, ("supersede", *texts[2:4]), ("supersede", *texts[4:])}
    store.accept(offered.pop(merge))
    store.dismiss(list(offered.values()))
    store.engine.activity.rows("DELETE FROM state")
    assert store.get(written[0].id).observations == 2
    assert store.upkeep().suggestions == 0 and len(store.records(project="shop")) == 5


def test_a_suggestion_lapses_when_its_memory_is_touched(store):
    cold = note(store, "The cache is in Redis.")
    store.upkeep(now=later(400))
    (suggestion,) = store.suggestions()
    assert (suggestion.action, store.get(cold.id).status) == ("archive", "active")
    store.pin(cold.id)
    assert store.suggestions() == []
    with pytest.raises(harkback.RefusedError, match="no longer"):
        store.accept(suggestion.id)


def test_a_tidied_memory_comes_back_at_full_strength(store):
    cold = note(store, "The cache is in Redis.")
    assert store.upkeep(mode="tidy", now=later(400)).tidied == {"archive": 1}
    assert store.unforget(cold.id).confidence == pytest.approx(cold.confidence)


def test_a_session_memory_stated_three_times_is_offered_for_promotion(store):
    for _ in range(3):
        store.remember("Jobs run at night.", project="shop", session="s")
    store.upkeep(mode="tidy")
    assert store.accept([found.id for found in store.suggestions()])[0].scope == "project"


@pytest.mark.parametrize(
    "text", ["Retries are set in src/retry.py.", "重试逻辑在`src/retry.py`里", r"See src\retry.py:12"]
)
def test_a_memory_that_names_a_removed_file_is_stale_until_it_returns(store, tmp_path, text):
    (file := tmp_path / "src" / "retry.py").parent.mkdir()
    file.touch()
    memory = store.remember(text, project=tmp_path)
    never_there = store.remember("We use Node.js and/or write out/report.txt, see https://x.io/a.py", project=tmp_path)
    assert store.upkeep().run is None
    file.unlink()
    assert (store.upkeep().stale, store.upkeep().stale) == (1, 0)
    stale = store.get(memory.id)
    assert stale.stale == ("src/retry.py",) and stale.confidence < memory.confidence
    assert store.get(never_there.id) == never_there
    assert "possibly outdated" in store.recall(text, project=tmp_path).text
    file.touch()
    store.upkeep()
    assert store.get(memory.id) == memory


def test_git_tells_of_files_that_went_before_the_memory_came(store, tmp_path):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments], cwd=tmp_path, check=True
        )

    (tmp_path / "src").mkdir()
    for name in ("old.py", "kept.py"):
        (tmp_path / "src" / name).write_text(name)
    for command in ("init -q", "add .", "commit -qm one", "rm -q src/old.py", "commit -qm two"):
        git(*command.split())
    texts = ["Billing is in old.py.", "Search is in kept.py.", "src/old.py was removed last week."]
    written = [store.remember(text, project=tmp_path) for text in texts]
    store.config_set("staleness_enabled", False)
    assert store.upkeep().stale == 0
    store.config_reset("staleness_enabled")
    store.upkeep()
    assert [bool(store.get(memory.id).stale) for memory in written] == [True, False, False]


def test_a_project_that_is_away_makes_nothing_stale(store, tmp_path):
    (root := tmp_path / "shop").mkdir()
    (root / "app.py").touch()
    store.remember("The entry point is app.py.", project=root)
    root.rename(tmp_path / "unmounted")
    assert store.upkeep().stale == 0
