"""Rows that people put right themselves."""

import pytest

from memory.query.anchor import Anchor
from memory.query.answer import Row, Statement
from memory.query.separate import Separated
from memory.query.stated_views import put_right
from memory.records.corrections import correct_view
from memory.types import Incoming
from tests.chats import chat

CHAT = """
1 Ada: Let's move the studio to Lisbon
2 Bo: I'm all for it
3 Ada: Shall we get a cat?
"""
MINE = "I would rather stay"


@pytest.fixture
def corrected(memory):
    chat(memory, CHAT)
    said = memory.messages.get(memory.operator_audience(), "123")
    return correct_view(memory, "import:Bo", MINE, said["2"].channel, said["1"], said["2"], [])


def survey(memory, *ids):
    """Each person's words, after a survey that chose these messages."""
    audience = memory.operator_audience()
    chosen = memory.messages.get(audience, ids)
    rows = {
        one.person: Row(one.speaker, own=[Statement(one.text, one, (one.id,))], stance="For")
        for one in chosen.values()
    }
    put_right(memory, audience, Anchor("", "", everyone=True), Separated(messages=chosen), rows)
    return {row.name: ([one.text for one in row.own], row.stance) for row in rows.values()}


def test_it_takes_the_place_of_the_row_and_its_side_on_that_matter_alone(memory, corrected):
    assert survey(memory, "1", "2")["Bo"] == survey(memory, "1")["Bo"] == ([MINE], None)
    assert survey(memory, "3", "2")["Bo"] == (["I'm all for it"], "For")


def test_it_outlasts_the_message_that_marked_the_matter(memory, corrected):
    memory.erasure.messages(["1"])
    assert survey(memory, "2")["Bo"] == ([MINE], None)


def test_what_they_say_later_comes_first(memory, corrected):
    memory.capture.store(Incoming("4", corrected.channel, "import:Bo", corrected.ts + 5, "Lisbon after all"))
    assert survey(memory, "1", "4")["Bo"] == (["Lisbon after all"], "For")
