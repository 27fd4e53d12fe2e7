"""Typed commands, and commands packed into buttons."""

import pytest

from bot.chat.commands.call import Invocation
from bot.chat.commands.catalogue import COMMANDS
from bot.chat.commands.parsing import LONGEST_ACTION, Actions, parse
from memory.errors import SaysoError


@pytest.mark.parametrize(
    ("line", "command", "arguments"),
    [
        ("", "help", {}),
        ("ASK who owns “billing”?", "ask", {"question": "who owns “billing”?"}),
        ("about <slack:U1> the new van", "about", {"person": "<slack:U1>", "topic": "the new van"}),
        ("about “Alex Stone” vans", "about", {"person": "Alex Stone", "topic": "vans"}),
        ("who owns billing?", "ask", {"question": "who owns billing?"}),
        ("who owns billing", "ask", {"question": "who owns billing"}),
        ("why did we move", "ask", {"question": "why did we move"}),
        ("why f7fd5a4c", "why", {"record": "f7fd5a4c"}),
        ("status of the launch?", "ask", {"question": "status of the launch?"}),
        ("forget Alex Stone", "forget", {"person": "Alex Stone"}),
        ('roster  merge "Alex Stone" #4', "roster merge", {"person": "Alex Stone", "other": "#4"}),
    ],
)
def test_a_line_is_read(line, command, arguments):
    assert parse(line, COMMANDS) == Invocation(command, arguments)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("abuot Ana", "Did you mean about"),
        ("channel", "channel on or channel off"),
        ("frobnicate", "/sayso ask"),
        ("decisons on vans", "Did you mean decisions"),
        ("optout Ana", "more than the command takes"),
    ],
)
def test_a_wrong_line_gets_a_hint(line, hint):
    with pytest.raises(SaysoError, match=hint):
        parse(line, COMMANDS)


def test_a_short_action_outlives_a_restart_and_a_long_one_expires():
    short, long = Invocation("me", page=1), Invocation("ask", {"question": "why " * 100})
    actions = Actions()
    packed = [actions.pack("slack:U1", one) for one in (short, long)]
    assert max(map(len, packed)) <= LONGEST_ACTION
    assert list(map(actions.unpack, packed)) == [short, long]
    assert Actions().unpack(packed[0]) == short
    with pytest.raises(SaysoError, match="expired"):
        Actions().unpack(packed[1])
