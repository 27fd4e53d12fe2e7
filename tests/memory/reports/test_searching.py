import pytest

from memory.errors import SaysoError
from memory.query.anchor import Asking
from memory.query.kinds import Asks
from memory.reports.searching import read_query, search_reply
from tests.memory.reports.conftest import DAY
from tests.memory.team import ANA, BOB, DESIGN, GENERAL, LEADS, START


@pytest.fixture
def found(team):
    team.say(ANA, "the lease ends in May")
    team.say(BOB, "Ana has the lease", DESIGN, START + 10 * DAY)
    team.say(BOB, "lunch?", ts=START + 11 * DAY)
    team.say(ANA, "the lease is too dear", LEADS)
    audience, asking = team.memory.channel_audience(GENERAL), Asking(team.person(BOB), now=START + 12 * DAY)

    def search(text):
        query, narrowing = read_query(team.memory, audience, text, asking)
        return [one.text for one in search_reply(team.memory, audience, query, narrowing, asking).evidence]

    return search


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("lease from:@Ana", ["the lease ends in May"]),
        ("in:#design lease", ["Ana has the lease"]),
        ("since:3 days lease", ["Ana has the lease"]),
        ("lease before:3 days", ["the lease ends in May"]),
        ("from:me", ["lunch?", "Ana has the lease"]),
        ("lease from:Ana in:design", []),
    ],
)
def test_operators_narrow_a_search(found, query, texts):
    assert found(query) == texts


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("lease in:#leads", "no channel called #leads"),
        ("lease in:#attic", "no channel called #attic"),
        ("lease from:Zed", "nobody called Zed"),
        ("lease since:soon", "cannot read “soon”"),
        ("lease from:", "Give a value"),
        (" ", "Give some words"),
    ],
)
def test_a_bad_query_says_what_is_wrong(found, query, error):
    with pytest.raises(SaysoError, match=error):
        found(query)


def test_a_plain_request_tells_an_author_from_a_subject(team, found):
    by, about = (team.answer(Asks.SEARCH, text).evidence for text in ("lease by Ana", "lease about Ana"))
    assert {one.speaker for one in by} == {"Ana"} and [one.text for one in about] == ["Ana has the lease"]
