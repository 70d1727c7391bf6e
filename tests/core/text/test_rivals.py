import pytest

from harkback.core.text.rivals import Change, compared, named


@pytest.mark.parametrize(
    ("older", "newer", "change"),
    [
        ("State lives in Redux.", "ported the store to zustand", Change(True, False, False)),
        ("推送走極光", "推送是个推", Change(True, False, False)),
        ("we use npm", "moved from npm to pnpm", Change(False, True, False)),
        ("the db is Postgres", "PostgreSQL needs an index", Change(False, False, True)),
        ("we use pnpm", "we use vitest", Change(False, False, False)),
    ],
)
def test_two_texts_are_compared_by_the_things_that_they_name_for_one_job(older, newer, change):
    assert compared(older, newer) == change


def test_a_name_counts_only_whole():
    assert named("a bundle of yarns").things == {}
    assert "react" not in set().union(*named("built with React Native").things.values())
    assert named("tests run on Jest, twice").rest.split() == ["tests", "run", "on", ",", "twice"]
