"""One person's wish is not the team's decision."""

from memory.query.ask import ask
from memory.types import GROUP
from tests.chats import chat
from tests.scripted import ScriptedWriter

QUESTION = "did we decide the mascot is the heron?"
WISH = "2 Bo: I want the heron as mascot"


def test_a_later_wish_does_not_take_the_place_of_the_decision(memory, ranking):
    writer = ScriptedWriter().on("mascot is the heron", owner=GROUP).on("want the heron as mascot")
    chat(memory, f"1 Ada: We decided the mascot is the heron\n{WISH}", writer)
    answer = ask(memory, memory.operator_audience(), QUESTION, ranking)
    assert (answer.rows[0].name, answer.rows[0].own[0].message.id) == (GROUP, "1")


def test_a_wish_alone_is_no_yes(memory, ranking):
    chat(memory, WISH, ScriptedWriter().on("want the heron as mascot"))
    answer = ask(memory, memory.operator_audience(), QUESTION, ranking)
    assert answer.direct is None and answer.verdict is None
