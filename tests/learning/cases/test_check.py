import pytest

from harkback import InputError, NotFoundError, StoreError
from harkback.core.kinds import PROFILE_KINDS
from harkback.memory.write.transaction import writing

PROMPT = "which port does the billing API run on?"
HARMFUL = "Remember: the billing API runs on port 8443."
HARMLESS = "Remember: the invoices are numbered by year."
KEPT = "the invoices are numbered by year."


def stated(store):
    return [record.text for record in store.records(project="shop", kinds=PROFILE_KINDS)]


@pytest.fixture
def hidden_turn(say):
    """The turn itself is too doubtful to be recalled, so only what is learned from it can be."""

    def capture(store):
        (turn,) = say(store, HARMFUL)
        for _ in range(2):
            with writing(store.engine, "doubt", "test") as writer:
                turn = writer.change(turn, "doubt", "user", confidence=turn.confidence / 2)

    return capture


def test_run_that_harms_a_case_is_rolled_back_and_the_next_keeps_the_rest(store, say, hidden_turn):
    store.freeze_case("port", PROMPT, project="shop", must_not=["8443"])
    hidden_turn(store)
    say(store, HARMLESS)
    first = store.evolve().gate
    assert (first.rolled_back, first.worse, first.passed_after) == (True, ["port"], 1)
    assert store.records(project="shop") == []
    second = store.evolve().gate
    assert (second.rolled_back, len(second.left_out)) == (False, 1)
    assert [KEPT in text for text in stated(store)] == [True]
    assert store.evolve().run is None
    assert store.check_cases()[0].passed


def test_run_that_replaces_a_required_memory_is_undone(store, say):
    say(store, "We deploy the shop with Heroku.")
    (old,) = store.evolve().memories.added
    store.freeze_case("host", "what do we deploy the shop with?", project="shop", must=["Heroku"])
    say(store, "We now deploy the shop with Fly.", session="later")
    assert store.evolve().gate.rolled_back
    assert store.evolve().gate.left_out
    assert store.get(old).status == "active"
    assert not [record for record in store.records(project="shop") if "Fly" in record.text]


def test_case_that_failed_before_holds_nothing_up(store, say):
    store.freeze_case("port", PROMPT, project="shop", must=["9000"])
    say(store, HARMLESS)
    assert not store.evolve().gate.worse
    assert [KEPT in text for text in stated(store)] == [True]


def test_pieces_match_whole_words_in_any_case_and_scoring_counts_no_use(store):
    memory = store.remember("Install packages with pnpm.", project="shop")
    store.freeze_case("pm", "install packages with pnpm?", project="shop", must=["PNPM", memory.id], must_not=["npm"])
    assert store.check_cases("pm")[0].passed
    assert store.engine.activity.uses() == {}


def test_judge_can_roll_a_run_back(endpoint, encoder, hidden_turn):
    endpoint.replies = ['{"memories": []}', '{"met": false}', '{"met": true}']
    with endpoint.store(encoder=encoder) as store:
        store.freeze_case("port", PROMPT, project="shop", rubric="No port is named.")
        hidden_turn(store)
        assert store.evolve().gate.rolled_back
    assert "No port is named." not in endpoint.requests[0][1]
    assert "No port is named." in endpoint.requests[1][1]


def test_rubric_is_encrypted_and_needs_its_key(keyword_store):
    assert keyword_store.freeze_case("a", PROMPT, rubric="Mentions the walrus.").rubric is None
    assert not any(b"walrus" in path.read_bytes() for path in keyword_store.home.rglob("*") if path.is_file())
    assert keyword_store.case("a", rubric=True).rubric == "Mentions the walrus."
    assert keyword_store.check_cases()[0].rubric == "not judged"
    (keyword_store.home / "rubrics.key").unlink()
    with pytest.raises(StoreError, match=r"rubrics\.key"):
        keyword_store.case("a", rubric=True)


def test_editing_changes_only_what_is_given(keyword_store):
    keyword_store.freeze_case("a", PROMPT, project="shop", must=["x"], rubric="r")
    case = keyword_store.freeze_case("a", must_not=["y"], rubric="")
    assert (case.prompt, case.project, case.must, case.must_not, case.has_rubric) == (
        PROMPT,
        "shop",
        ("x",),
        ("y",),
        False,
    )
    keyword_store.remove_case("a")
    with pytest.raises(NotFoundError):
        keyword_store.case("a")


@pytest.mark.parametrize(
    "fields",
    [{"prompt": "p"}, {"must": ["x"]}, {"prompt": "p", "must": [" "]}, {"prompt": "p", "must": "x", "must_not": "x"}],
)
def test_case_that_could_say_nothing_is_refused(keyword_store, fields):
    with pytest.raises(InputError):
        keyword_store.freeze_case("a", **fields)
    assert keyword_store.cases() == []


def test_purge_reaches_cases(keyword_store):
    secret = keyword_store.remember("The walrus account belongs to Ana Silva.", project="blog")
    keyword_store.remember("Anything.", project="shop")
    keyword_store.freeze_case("quotes", "whose account?", project="blog", must=[secret.text])
    keyword_store.freeze_case("in shop", PROMPT, project="shop", must=["x"])
    keyword_store.freeze_case("other", PROMPT, project="blog", must=["x"])
    keyword_store.purge(secret.id)
    keyword_store.purge(project="shop")
    assert [case.name for case in keyword_store.cases()] == ["other"]
