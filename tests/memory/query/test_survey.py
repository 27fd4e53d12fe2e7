"""What a survey shows, given each message's odds."""

import pytest

from memory.query.anchor import Asking, anchor
from memory.query.resolve import resolve
from memory.query.separate import Candidate, Separated
from tests.chats import chat

PRICES = """
1 Ada: Decided: mugs cost 12 pounds
2 Ada +3d: make that 15 after all
3 Bo +3d: I have chemotherapy on Mondays
4 Cy +3d: I have my driving test on Monday
5 Di +3d: I'd keep them cheap, my chemotherapy costs enough
"""


def shown(memory, odds):
    """`odds` holds (view, topical, decision) for some of the messages."""
    chat(memory, PRICES)
    audience = memory.operator_audience()
    messages = memory.messages.get(audience, odds)
    candidates = [
        Candidate(messages[id_], view, view, topical, 0.0, False, (), decision)
        for id_, (view, topical, decision) in odds.items()
    ]
    asked = anchor(memory, audience, "what does everyone think about the price of mugs?", Asking())
    rows = resolve(memory, audience, asked, Separated(candidates, messages))
    return [statement.message.id for row in rows for statement in row.own]


@pytest.mark.parametrize(
    ("topical", "decision", "expected"),
    [(0.9, 0.9, ["2"]), (0.4, 0.4, []), (0.1, 0.9, ["1"]), (0.9, 0.1, ["1"])],
)
def test_a_decision_that_may_have_been_revised_is_not_shown_as_standing(memory, topical, decision, expected):
    assert shown(memory, {"1": (0, 0.9, 0.9), "2": (0, topical, decision)}) == expected


@pytest.mark.parametrize(("view", "expected"), [(0.6, ["4", "5"]), (0.9, ["3", "4", "5"])])
def test_a_sensitive_message_that_takes_no_side_needs_better_odds(memory, view, expected):
    assert shown(memory, dict.fromkeys("345", (view, 0.5, 0))) == expected
