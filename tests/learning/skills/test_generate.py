import pytest
import skills_ref

from harkback.learning.skills.generate import Crystallised
from harkback.memory.formats.logs.tool_calls import tool_turn

MIGRATIONS = [
    "Alembic autogenerate misses enum changes, so write those migrations by hand.",
    "Two Alembic heads appear after a rebase; join the migrations with alembic merge heads.",
    "An Alembic migration that adds an index on orders must use postgresql_concurrently.",
]
LATER = [
    "Test the downgrade of each Alembic migration before you commit.",
    "Data backfills go in a separate Alembic migration from the schema change.",
]
OTHERS = [
    "The cookie banner covers the pay button in Playwright.",
    "Stripe sends webhooks twice, so handlers must be idempotent.",
    "Product photos above 8 MB are rejected by imgproxy.",
]


def learn(store, texts, project="shop", **more):
    return [store.remember(text, kind="lesson", project=project, **more) for text in texts]


@pytest.fixture
def live(keyword_store, hosts, repo):
    """The lessons of an approved skill."""
    lessons = learn(keyword_store, MIGRATIONS, repo, tags=["alembic"])
    keyword_store.crystallise_skills()
    keyword_store.approve(keyword_store.pending()[0].id)
    return lessons


def test_lessons_on_one_subject_become_a_skill_without_tags(store):
    lessons = learn(store, MIGRATIONS)
    learn(store, OTHERS)
    learn(store, LATER, "blog")
    assert store.crystallise_skills() == Crystallised(["alembic-migrations"], [], ["alembic-migrations"])
    skill = store.skill("alembic-migrations", project="shop")
    assert skill.body == "# Alembic migrations\n\n## What to know\n\n" + "\n".join(f"- {text}" for text in MIGRATIONS)
    assert "Use when a task involves Alembic migrations" in skill.description
    assert set(store.get(skill.summary.id).cites) == {lesson.id for lesson in lessons}
    assert store.crystallise_skills() == Crystallised()


def test_chinese_lessons_give_a_chinese_skill_with_an_ascii_name(keyword_store, hosts):
    texts = ["发布前先更新变更日志。", "周五下午不安排上线。", "灰度满一小时才能全量。"]
    learn(keyword_store, texts, None, tags=["发布"])
    keyword_store.crystallise_skills()
    keyword_store.approve(keyword_store.pending()[0].id)
    assert skills_ref.validate(hosts["dsh"] / "fabu-notes") == []
    assert keyword_store.skill("fabu-notes").body.startswith("# 发布\n\n## 要点\n\n- 发布前")


def test_new_evidence_refines_the_skill_in_place(keyword_store, repo, live):
    store = keyword_store
    learn(store, LATER[:1], repo, tags=["alembic"])
    assert store.crystallise_skills() == Crystallised()
    learn(store, LATER[1:], repo, tags=["alembic"])
    assert store.crystallise_skills().refined == ["alembic-notes"] and store.crystallise_skills() == Crystallised()
    store.approve(store.pending()[0].id)
    assert [(skill.name, skill.version) for skill in store.skills(project=repo)] == [("alembic-notes", 2)]
    assert all(text in (repo / ".dsh/skills/alembic-notes/SKILL.md").read_text() for text in MIGRATIONS + LATER)
    assert store.fold_skill("alembic-notes", project=repo).details["body"].count("## ") == 1


def test_a_corrected_or_forgotten_lesson_does_not_stay_in_the_skill(keyword_store, repo, live):
    keyword_store.forget(live[0].id)
    keyword_store.correct(live[1].id, "Rebase instead of merging Alembic heads.")
    keyword_store.crystallise_skills()
    (skill,) = keyword_store.approve(keyword_store.pending()[0].id)
    assert skill.details["body"].endswith(f"know\n\n- Rebase instead of merging Alembic heads.\n- {MIGRATIONS[2]}")
    assert keyword_store.crystallise_skills() == Crystallised()


def test_what_the_user_turned_down_or_rolled_back_is_not_proposed_again(keyword_store, repo, live):
    store = keyword_store
    learn(store, LATER, repo, tags=["alembic"])
    learn(store, OTHERS, repo, tags=["misc"])
    store.forget(live[0].id)
    store.crystallise_skills()
    assert len(store.reject([record.id for record in store.pending()])) == 2
    assert store.crystallise_skills() == Crystallised()
    learn(store, ["Name each revision after its ticket.", "Stamp a fresh database first."], repo, tags=["alembic"])
    store.crystallise_skills()
    (skill,) = store.approve(store.pending()[0].id)
    assert "Stamp a fresh" in skill.details["body"] and LATER[0] not in skill.details["body"]
    store.rollback_skill("alembic-notes", project=repo)
    assert store.crystallise_skills() == Crystallised()


@pytest.mark.parametrize("how", ["in the store", "on disk"])
def test_a_skill_that_the_user_edited_is_not_refined_or_made_again(keyword_store, repo, live, how):
    if how == "on disk":
        (repo / ".claude/skills/alembic-notes/SKILL.md").write_text("Mine.")
    else:
        keyword_store.edit_skill("alembic-notes", body="Mine.", project=repo)
    learn(keyword_store, LATER, repo, tags=["alembic"])
    assert keyword_store.crystallise_skills() == Crystallised()


def test_purging_a_lesson_takes_it_out_of_the_hosts_folders(keyword_store, repo, live):
    keyword_store.purge(live[0].id)
    assert list(repo.rglob("SKILL.md")) == []


def test_a_procedure_that_worked_in_three_sessions_becomes_a_skill(keyword_store):
    store, steps = keyword_store, ["pnpm prisma generate", "pnpm build", "fly deploy --app shop"]
    created = []
    for session in "abc":
        calls = [tool_turn("bash", {"command": step}, "done") for step in steps]
        store.capture(session, [{"role": "user", "text": "Ship it."}, *calls], project="shop")
        created.append(store.evolve().skills.created)
    assert created[:2] == [[], []] and "deploy" in created[2][0]
    skill = store.skill(created[2][0], project="shop")
    assert skill.body.endswith("1. `pnpm prisma generate`\n2. `pnpm build`\n3. `fly deploy --app shop`")


def test_nothing_is_proposed_while_skills_are_switched_off(keyword_store):
    learn(keyword_store, MIGRATIONS, tags=["alembic"])
    keyword_store.config_set("skills_enabled", False)
    assert keyword_store.crystallise_skills() == Crystallised()


def test_only_five_new_skills_wait_at_a_time(keyword_store):
    for project in "abcdefg":
        learn(keyword_store, MIGRATIONS, project, tags=["alembic"])
    assert [len(keyword_store.crystallise_skills().created) for _ in range(2)] == [5, 0]
    keyword_store.approve([record.id for record in keyword_store.pending()])
    assert len(keyword_store.crystallise_skills().created) == 2


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        ('{"name": "../Schema Changes", "description": "Use before changing the schema."}', "schema-changes"),
        ("No JSON today.", "alembic-notes"),
        (500, "alembic-notes"),
    ],
)
def test_an_llm_names_a_skill_and_its_failure_loses_nothing(endpoint, reply, name):
    endpoint.replies = [reply]
    with endpoint.store() as store:
        learn(store, MIGRATIONS, tags=["alembic"])
        assert store.crystallise_skills().pending == [name]
        assert store.skill(name, project="shop").body.endswith(MIGRATIONS[-1])


def test_details_of_the_wrong_type_do_not_stop_learning(keyword_store):
    odd = {"type": "procedure", "purpose": "deploy", "steps": 2, "sessions": 3}
    keyword_store.remember("Deploy with fly.", kind="experience", project="shop", details=odd)
    skill = {"name": "notes", "description": "Notes.", "body": "Write them.", "lines": 5, "origin": []}
    keyword_store.remember("notes: Notes.", kind="skill", details=skill)
    assert keyword_store.crystallise_skills() == Crystallised()
    assert [skill.origin for skill in keyword_store.skills()] == ["import"]
