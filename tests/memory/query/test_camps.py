import pytest

from memory.query.anchor import Anchor
from memory.query.answer import Answer, Statement
from memory.query.camps import Camp, camp_of
from memory.types import Message


def message(id_, text):
    return Message(1, id_, "c", "c", "a", 1, "Ada", 0, text)


@pytest.mark.parametrize(
    ("text", "answered", "camp"),
    [
        ("supports moving to Postgres", "", Camp.FOR),
        ("I'm against Postgres, it is slow", "", Camp.AGAINST),
        ("supports CockroachDB over Postgres", "", None),
        ("opposes staying on MySQL", "", None),
        ("supports delaying the move to Postgres", "", None),
        ("+1", "let's move to Postgres", Camp.FOR),
        ("nah", "let's move to Postgres", Camp.AGAINST),
        ("+1", "I'm against Postgres", None),
        ("+1", "CockroachDB scales better", None),
    ],
)
def test_only_a_plain_side_on_the_topic_itself_makes_a_camp(text, answered, camp):
    said = message("2", text)
    answer = Answer(Anchor("?", "moving to Postgres"), evidence=[message("1", answered), said])
    assert camp_of(answer, Statement(text, said, ("2", "1"))) is camp
