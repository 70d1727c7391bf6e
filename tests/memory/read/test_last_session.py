import pytest

from harkback.memory.formats.logs.tool_calls import tool_turn


def work(store, branch, goal, report, project="shop"):
    turns = [
        {"role": "user", "text": goal},
        tool_turn("Write", {"file_path": f"{branch}.py", "content": "pass"}, "ok"),
        {
            "role": "assistant",
            "text": f"The table and the endpoint are done, and the tests pass. Still open: {report}.",
        },
        {"role": "user", "text": "ok, bye"},
        {"role": "assistant", "text": "See you."},
    ]
    store.capture(branch, turns, project=project, branch=branch)


@pytest.fixture
def repository(tmp_path):
    (tmp_path / ".git").mkdir()
    return tmp_path


def test_the_profile_says_where_this_branchs_last_session_stopped(keyword_store, repository):
    (repository / ".git" / "HEAD").write_text("ref: refs/heads/refunds\n")
    work(keyword_store, "refunds", "start on partial refunds", "the admin UI", repository)
    work(keyword_store, "search", "add a search box", "the ranking", repository)
    text = keyword_store.profile(session="new", project=repository).text
    assert all(part in text for part in ("branch refunds", "partial refunds", "the admin UI", "refunds.py"))
    assert "ranking" not in text and "See you" not in text
    assert "admin UI" not in keyword_store.profile(session="refunds", project=repository).text


def test_the_last_report_comes_with_the_request_that_it_is_about(keyword_store):
    for goal in ("start on partial refunds", "now rename the ledger columns", "then add a search box"):
        work(keyword_store, "main", goal, f"the rest of it ({len(goal)})")
    text = keyword_store.profile(project="shop").text
    assert text.index("partial refunds") < text.index("search box") < text.index("Still open")
    assert "ledger" not in text


def test_a_forgotten_report_is_not_handed_over(keyword_store):
    work(keyword_store, "refunds", "start on partial refunds", "the admin UI")
    keyword_store.forget(keyword_store.search("admin UI", project="shop")[0].id)
    assert "admin UI" not in keyword_store.profile(project="shop").text


def test_asking_to_carry_on_gives_the_latest_work(store):
    work(store, "search", "add a search box", "the ranking")
    work(store, "refunds", "start on partial refunds", "the admin UI")
    for prompt in ("continue where we left off", "what's left from yesterday?", "接着上次的继续", "where were we?"):
        text = store.recall(prompt, project="shop").text
        assert "the admin UI" in text and "ranking" not in text, prompt
    assert "admin UI" in store.serving.last_session("what did we do last session", "shop", None).text
    assert not store.recall("continue the csv importer", project="shop")
    assert store.profile(session="told", project="shop")
    assert not store.recall("continue where we left off", session="told", project="shop")
