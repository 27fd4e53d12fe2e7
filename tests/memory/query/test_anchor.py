from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from memory.language.dates import find_period
from memory.query.anchor import Asking, anchor
from memory.types import Account
from tests.chats import chat

NOW = datetime(2026, 4, 15, 23, 30, tzinfo=UTC).timestamp()  # A Wednesday


@pytest.fixture
def anchored(memory, ranking):
    chat(memory, "1 Ada: hi\n2 Bo: hi\n3 Will: hi\n4 ledger: hi")
    return lambda question, **asking: anchor(
        memory, memory.operator_audience(), question, Asking(**asking), ranking.ranker.understand
    )


def names(found):
    return [person.name for person in found.people]


@pytest.mark.parametrize(
    "question",
    [
        "what does each person think about the kiln?",
        "where do we all stand on the kiln",
        "who's for and against the kiln?",
        "how does the team feel about the kiln?",
        "kiln: everyone's take?",
    ],
)
def test_surveys_are_recognised_and_their_asking_words_dropped(anchored, question):
    found = anchored(question)
    assert found.everyone
    assert found.topic == "kiln"


def test_an_order_can_ask_for_a_survey(anchored):
    found = anchored("go person by person on the kiln")
    assert found.everyone and "kiln" in found.topic


@pytest.mark.parametrize(
    "question", ["when does the kiln arrive?", "who ordered the kiln?", "what does Ada think about the kiln?"]
)
def test_other_questions_are_not_surveys(anchored, question):
    assert not anchored(question).everyone


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what does ada think of the kiln", ["Ada"]),
        ("is Bo's order late?", ["Bo"]),
        ("Will the kiln fit?", []),
        ("what does Will think of the kiln?", ["Will"]),
        ("when do we move the ledger?", []),
        ("what did @ledger say about the kiln?", ["ledger"]),
    ],
)
def test_names_are_told_from_words(anchored, question, expected):
    assert names(anchored(question)) == expected


@pytest.mark.parametrize("topic", ["Go", "Pro plan", "message queue", "opinion column", "standing desks"])
def test_a_topic_keeps_words_that_elsewhere_only_ask(anchored, topic):
    assert anchored(f"what does everyone think about {topic}?").topic == topic


def test_one_persons_view_of_another(anchored):
    found = anchored("what does Ada think of Bo?")
    assert (found.informant.name, names(found)) == ("Ada", ["Bo"])


def test_i_is_the_asker_only_when_the_question_is_about_them(anchored, memory):
    bo = memory.roster.named("Bo")[0]
    assert names(anchored("what did I promise?", person=bo)) == ["Bo"]
    assert names(anchored("can I use the kiln?", person=bo)) == []


def test_a_follow_up_keeps_the_topic_or_the_people(anchored):
    earlier = ["what does Ada think about the kiln?"]
    other_person, other_topic = (
        anchored("and Bo?", earlier=earlier),
        anchored("what about glazes?", earlier=earlier),
    )
    assert (names(other_person), other_person.topic) == (["Bo"], "kiln")
    assert (names(other_topic), other_topic.topic) == (["Ada"], "glazes")


def test_a_named_channel_narrows_the_search(anchored):
    found = anchored("what was said in #general about the kiln?")
    assert (found.channels, found.topic) == ({"import:general"}, "kiln")


@pytest.mark.parametrize(
    ("question", "zone", "start", "end"),
    [
        ("what did we decide last week?", "UTC", "2026-04-06", "2026-04-13"),
        ("what did Bo say yesterday?", "UTC", "2026-04-14", "2026-04-15"),
        ("what did Bo say yesterday?", "Asia/Tokyo", "2026-04-15", "2026-04-16"),
        ("the plan as of March", "UTC", None, "2026-04-01"),
        ("what did Bo say in November?", "UTC", "2025-11-01", "2025-12-01"),
        ("what was decided since 3 April?", "UTC", "2026-04-03", None),
        ("what was said between 2026-01-05 and 2026-01-06", "UTC", "2026-01-05", "2026-01-07"),
    ],
)
def test_periods_follow_the_askers_time_zone(question, zone, start, end):
    period = find_period(question, NOW, ZoneInfo(zone))
    days = [
        ts and datetime.fromtimestamp(ts, ZoneInfo(zone)).isoformat()[:13]
        for ts in (period.start, period.end)
    ]
    assert days == [day and f"{day}T00" for day in (start, end)]
    assert period.strict


@pytest.mark.parametrize(
    "question", ["who is away in May?", "can we deploy on Friday?", "what was said on 31 February?"]
)
def test_a_date_in_the_topic_or_an_impossible_one_is_no_period(question):
    assert find_period(question, NOW, UTC) is None


def test_a_mention_means_its_own_account_even_if_only_a_namesake_has_spoken(anchored, memory):
    stranger = memory.roster.see(Account("slack:U9", "Bo"))
    found = anchored("what does @Bo think of the kiln?", mentioned=frozenset({"slack:U9"}))
    assert [person.id for person in found.people] == [stranger]


def test_a_channel_or_a_month_in_the_topic_narrows_nothing(memory, anchored):
    name = next(iter(memory.channels.all().values())).name
    assert anchored(f"what did we decide in #{name}?").channels
    assert anchored(f"what does everyone think about archiving #{name}?").channels is None
    assert not anchored("what did we decide about the offsite in June?").period.strict
