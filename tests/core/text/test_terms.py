import pytest
from hypothesis import given
from hypothesis import strategies as st

from harkback.core.text.passages import PASSAGE_BYTES, split
from harkback.core.text.terms import analyse, listed, topical


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("deploying", "deploys"),
        ("user name", "getUserName()"),
        ("get_user_name", "getUserName"),
        ("http server", "HTTPServer"),
        ("a.py", "see src/lib/a.py:12"),
        ("src/lib/a.py", r"src\lib\a.py"),
        ("3.12", "Python v3.12.4"),
        ("2345", "error TS2345"),
        ("E0432", "error[E0432]:"),
        ("cafe", "Café"),
        ("strasse", "Straße"),
        ("api 12", "ＡＰＩ　１２"),
        ("数据库", "數據庫"),
        ("サーバ", "ｻｰﾊﾞｰを再起動"),
        ("데이터베이스", "데이터베이스를 백업"),
        ("ana", "Ana’s"),
        ("हिन्दी", "यह हिन्दी है"),
    ],
)
def test_query_words_are_among_the_texts(query, text):
    wanted = topical(analyse(query).words)
    assert wanted and set(wanted) <= set(analyse(text).words)


@pytest.mark.parametrize(("one", "other"), [("3.12.4", "3.4.12"), ("c++", "c#"), ("E0432", "E0433"), ("が", "か")])
def test_different_things_share_no_word(one, other):
    assert not set(analyse(one).words) & set(analyse(other).words)


def test_pairs_are_adjacent_words_and_characters():
    assert analyse("the connection pool, 连接池").pairs == ["连接", "接池", "connect~pool"]


@given(st.text() | st.text("aB_-./:'1 的连すカ한é\u0301ͺ"))
def test_terms_are_single_bounded_tokens(text):
    words, pairs = analyse(text)
    assert all(term.split() == [term] and len(term) < 200 for term in words + pairs)


@given(st.lists(st.sampled_from(["word ", "句子。", "\n\n", "x" * 700, "😀" * 90, ". "]), min_size=1, max_size=60))
def test_passages_cover_the_text_and_fit(parts):
    text = "".join(parts)
    passages = [text[start:end] for start, end in split(text)]
    assert "".join(passages) == text
    assert all(0 < len(passage.encode()) <= PASSAGE_BYTES for passage in passages)


def test_a_word_list_gives_the_terms_that_its_words_have_in_a_text():
    entries = "Deploys the getUser 我们 使用 昨天"
    assert listed(entries) == analyse(entries).words
