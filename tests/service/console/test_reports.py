from datetime import timedelta

import pytest

from harkback import InputError
from harkback.core import clock

PROMPT = "do staging deploys need the VPN?"


def stops(explanation):
    return {each.hit.id: each.stopped for each in explanation.hits}


def test_an_explanation_has_recalls_block_and_leaves_no_trace(store):
    memory = store.remember("Staging deploys need the VPN.", project="shop")
    explanation = store.explain(PROMPT, project="shop", session="s")
    assert stops(explanation) == {memory.id: None} and explanation.stages["encode"] > 0
    assert store.engine.activity.events() == [] and store.engine.activity.uses() == {}
    assert store.recall(PROMPT, project="shop", session="s").text == explanation.block != ""
    assert stops(store.explain(PROMPT, project="shop", session="s")) == {memory.id: "repeat"}


def test_each_filter_that_hides_a_hit_from_recall_is_named(store, tmp_path):
    (tmp_path / "go.mod").write_text("module shop\n")

    def remember(text, project=tmp_path, **more):
        return store.remember(f"Staging deploys {text}.", project=project, **more).id

    def say(session, role, text):
        return store.capture(session, [{"role": role, "text": f"staging deploy {text}"}], project=tmp_path)[0].id

    expected = {
        remember("need the VPN"): None,
        remember("are slow on Fridays", confidence=0.1): "confidence",
        remember("build a wheel first", compatibility={"language": "python"}): "compatibility",
        remember("are paused for my experiment", session="other", scope="session"): "session",
        remember("of the blog are manual", project="blog"): "project",
        say("other", "tool", "exited with code 3"): "tool output",
        say("mine", "user", "is what I am working on"): "in context",
        store.capture("earlier", [{"role": "user", "text": PROMPT}], project=tmp_path)[0].id: "no news",
        (turn := say("other", "user", "goes through Jenkins")): "withdrawn",
    }
    store.forget(remember("use Jenkins", cites=[turn]))
    store.wait_indexed()
    assert stops(store.explain(PROMPT, all_projects=True, session="mine", limit=20)) == expected


def test_an_explanation_says_when_recall_would_not_look(keyword_store):
    memory = keyword_store.remember("Say thanks to the VPN team.")
    assert keyword_store.explain("thanks!").silenced == "small talk"
    keyword_store.config_set("recall_enabled", False)
    explanation = keyword_store.explain("VPN team")
    assert (explanation.block, stops(explanation)) == ("", {memory.id: "switched off"})


def test_sifting_takes_words_literally_and_sees_any_status(keyword_store):
    texts = ("Coverage must reach 90%.", "The flag is dry_run!", "连接池的上限是四十。")
    share, flag, pool = (keyword_store.remember(text, project="shop").id for text in texts)
    keyword_store.pin(flag)
    keyword_store.forget(pool)

    def found(words="", **more):
        return [record.id for record in keyword_store.sift(words, **more)]

    assert (found("%"), found("_"), found("RUN! flag"), found("flag reach")) == ([share], [flag], [flag], [])
    assert (found("连接池"), found("连接池", statuses=["forgotten"])) == ([], [pool])
    assert (found(pinned=True), found(project="blog")) == ([flag], [])


def test_trends_count_each_day_and_keep_to_a_project(store):
    noon = clock.now().astimezone().replace(hour=12)
    store.remember("The wiki moved.", project="shop", at=noon - timedelta(days=90))
    store.remember("Staging deploys need the VPN.", project="shop", at=noon - timedelta(days=1))
    store.remember("The blog is static.", project="blog")
    store.capture("s", [{"role": "user", "text": "Good morning."}], project="shop")
    for prompt, project in ((PROMPT, "shop"), ("what is a monad?", "shop"), (PROMPT, "blog")):
        store.recall(prompt, project=project)
    points = store.trends(project="shop", steps=3)
    counts = [(point.memories, point.turns, point.injections, point.silences) for point in points]
    assert counts == [(1, 0, 0, 0), (2, 0, 0, 0), (2, 1, 1, 1)]
    assert points[0].p50_ms is None and 0 < points[2].p50_ms <= points[2].p95_ms
    assert [store.trends(step=step)[-1].memories for step in ("hour", "day", "week")] == [3, 3, 3]
    assert [len(store.activity(project=name)) for name in ("shop", "blog")] == [1, 0]


def test_a_timeline_has_one_step_for_each_run_through_every_version(keyword_store):
    first = keyword_store.remember_many([{"text": "The job runs at two."}, {"text": "Lunch is at noon."}])[0]
    second = keyword_store.correct(first.id, "The job runs at three.")
    keyword_store.pin(second.id)
    timeline = keyword_store.timeline(first.id)
    assert timeline.latest == second.id
    assert [(step.action, step.before, step.after, step.fields, step.others) for step in timeline.steps] == [
        ("pin", None, None, {"pinned": (False, True)}, 0),
        ("correct", first.text, second.text, {}, 0),
        ("create", None, first.text, {}, 1),
    ]
    assert [step.change is None for step in timeline.steps] == [False, True, False]


def test_a_skills_timeline_shows_its_body(keyword_store):
    skill = keyword_store.add_skill("release", "Cut a release.", "Tag it.")
    keyword_store.edit_skill("release", body="Test it, then tag it.")
    step = keyword_store.timeline(skill.id).steps[0]
    assert step.before.endswith("Tag it.") and step.after.endswith("Test it, then tag it.")


def test_links_lead_through_memories_to_sessions(keyword_store):
    monday, tuesday = (keyword_store.capture(day, [{"role": "user", "text": day}])[0] for day in ("monday", "tuesday"))
    cited = keyword_store.remember("Refunds take a week.", cites=[monday.id])
    cited = keyword_store.correct(cited.id, "Refunds take two weeks.")
    bare = keyword_store.remember("Coupons do not stack.", session="tuesday")
    whole = keyword_store.remember("Money matters.", cites=[cited.id, bare.id])
    links = keyword_store.links(whole.id)
    assert [memory.id for memory in links.memories] == [cited.id, bare.id]
    assert [(each.turn.id, each.cited, each.behind) for each in links.conversations] == [
        (monday.id, True, [cited.id]),
        (tuesday.id, False, [bare.id]),
    ]
    assert [record.id for record in keyword_store.links(bare.id).used_by] == [whole.id]


def test_evidence_names_what_a_waiting_write_would_replace_or_contradict(keyword_store):
    port = keyword_store.remember("The admin API listens on port 8080.", project="shop")
    job = keyword_store.remember("The job runs at two.", project="shop")
    rival = keyword_store.remember("The admin API listens on port 9090.", project="shop", author="agent")
    successor = keyword_store.correct(job.id, "The job runs at three.", author="agent")
    found = keyword_store.evidence([rival.id, successor.id])
    assert [(each.replaces, each.contradicts) for each in found] == [(None, [port]), (job, [])]


def test_a_run_counts_as_undone_while_its_rollback_stands(keyword_store):
    memory = keyword_store.pin(keyword_store.remember("The job runs at two.").id)
    run = keyword_store.runs()[0].id
    for is_undone in (True, False, True):
        run = keyword_store.rollback(run, reason="my own words").run
        assert [step.undone for step in keyword_store.timeline(memory.id).steps[-2:]] == [is_undone, False]


def test_a_memory_that_replaced_several_is_linked_with_each(keyword_store):
    *old, kept = (keyword_store.remember(text) for text in ("Ship by sea.", "Hire a lorry.", "Nothing is delivered."))
    for each in old:
        assert keyword_store.mark_conflict(each.id, kept.id) == keyword_store.mark_conflict(kept.id, each.id)
    assert len(keyword_store.conflicts()) == 2
    keyword_store.resolve(kept.id)
    assert {each.id for each in keyword_store.links(kept.id).replaced} == {each.id for each in old}
    assert [keyword_store.links(each.id).replaced_by.id for each in old] == [kept.id] * 2


def test_only_memories_that_meet_can_conflict(keyword_store):
    shop, blog = (keyword_store.remember("Ship by sea.", project=name).id for name in ("shop", "blog"))
    for other in (shop, blog):
        with pytest.raises(InputError, match="same project"):
            keyword_store.mark_conflict(shop, other)


def test_the_start_of_a_sessions_name_must_be_its_alone(keyword_store):
    for session in ("ab12", "ab12/helper", "ab34"):
        keyword_store.capture(session, [{"role": "user", "text": "Good morning."}])
    names = [keyword_store.explain("morning", session=short).session for short in ("ab1…", "ab…/h", "ab1", "*…")]
    assert names == ["ab12", "ab12/helper", None, None]
    with pytest.raises(InputError, match="Several sessions"):
        keyword_store.explain("morning", session="ab…")
