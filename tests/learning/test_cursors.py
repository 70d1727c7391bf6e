"""A run costs what is new, and the user's decisions outlive activity.db."""

import harkback
from harkback.learning.experiences import mining
from harkback.learning.skills import generate
from harkback.learning.summaries import persona
from harkback.memory.admin import connected_hosts
from harkback.memory.formats.logs.tool_calls import tool_turn
from harkback.memory.upkeep import consolidation


def opened():
    return harkback.open(encoder="none", background=False)


def lose_activity(home):
    for path in home.glob("activity.db*"):
        path.unlink()


def run_tests(store, session):
    store.capture(session, [tool_turn("bash", {"command": "uv run pytest"}, "12 passed")], project="shop")


def test_a_pause_outlives_the_activity_log():
    with opened() as store:
        store.pause_curator()
        assert store.curator_status().paused
    lose_activity(store.home)
    with opened() as store:
        assert store.curator_status().paused


def test_a_run_that_was_rolled_back_stays_so(say):
    with opened() as store:
        say(store, "Always sign commits.")
        run_tests(store, "s")
        report = store.evolve()
        assert report.memories.added and report.experiences.added
        store.rollback(run=report.run)
        store.engine.db.new_epoch()
    lose_activity(store.home)
    with opened() as store:
        assert store.evolve().run is None


def test_copies_follow_the_store_after_the_activity_log_is_lost(tmp_path):
    with opened() as store:
        connected_hosts.note(store.engine, "dsh", connected_hosts.HostFolder(str(tmp_path)))
        purged = store.add_skill("release", "How to release.", "Tag the commit.")
        store.add_skill("review", "How to review.", "Read each line.")
    lose_activity(store.home)
    with opened() as store:
        store.purge(purged.id)
    assert [path.parent.name for path in tmp_path.rglob("SKILL.md")] == ["review"]


def test_a_run_visits_only_the_projects_that_changed(keyword_store, monkeypatch):
    for project in ("shop", "blog"):
        keyword_store.remember("We store money as cents.", kind="decision", project=project)
    keyword_store.evolve()
    keyword_store.evolve()
    visited = []
    monkeypatch.setattr(persona, "refresh", lambda _, project, __: visited.append(project))
    monkeypatch.setattr(generate, "_drafts", lambda _, project: visited.append(project) or ())
    keyword_store.remember("Posts are written in Markdown.", kind="decision", project="blog")
    keyword_store.evolve()
    assert visited == ["blog", "blog"]


def test_a_second_run_with_nothing_new_reads_no_memories(store, monkeypatch):
    texts = [f"Staging is deployed {how}." for how in ("with Helm", "from the main branch", "on port 80", "on port 81")]
    store.remember_many({"text": text, "kind": "fact", "project": "shop", "ref": text} for text in texts)
    first = store.evolve()
    assert first.scenes.created and not store.status().unembedded
    read = []
    for module, name in ((persona, "refresh"), (consolidation, "_groups")):
        monkeypatch.setattr(module, name, lambda *_, name=name: read.append(name) or ([], []))
    assert store.evolve().tended.suggestions == first.tended.suggestions and not read
    store.forget(store.records(project="shop", kinds=["fact"])[0].id)
    store.evolve()
    assert read == ["_groups", "refresh"]


def test_mining_that_is_stopped_goes_on_where_it_was(keyword_store, monkeypatch):
    monkeypatch.setattr(mining, "_STRETCH", 1)
    for session in "abc":
        run_tests(keyword_store, session)
    engine = keyword_store.engine
    assert mining.mine(engine, stopping=lambda: mining.cursor(engine) == 1).sessions == 1
    assert mining.mine(engine).sessions == 2
    assert keyword_store.experiences(project="shop")[0].details["sessions"] == list("abc")
