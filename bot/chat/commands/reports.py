"""Listing what is open, and searching."""

from bot.chat.commands.call import Call
from bot.chat.commands.spec import Command, Parameter, Takes
from bot.chat.people import MENTION
from bot.chat.questions import LONGEST_QUESTION, to_view
from bot.chat.view import View
from memory.errors import SaysoError
from memory.query.anchor import Anchor, Asking
from memory.query.answer import NOTHING_FOUND, Answer
from memory.query.kinds import Asks
from memory.reports.report import Report
from memory.reports.searching import channels_named, read_query, search_reply
from memory.reports.unsettled import unsettled

MOST_FOUND = 20


def open_matters(call: Call) -> View:
    memory, topic, zone = call.memory, _text(call, "topic"), call.memory.zone_of(call.account)
    channels = channels_named(memory, call.audience, topic) if topic[:1] == "#" and " " not in topic else None
    anchor = Anchor(topic, "" if channels else topic, channels=channels, zone=zone, kind=Asks.OPEN)
    answer = unsettled(
        Report(memory, call.audience, anchor, call.engine.ranking, Asking(zone=zone)), surely_a_topic=True
    )
    return to_view(answer or Answer(anchor, notice=NOTHING_FOUND), zone)


def search(call: Call) -> View:
    memory, zone = call.memory, call.memory.zone_of(call.account)
    asking = Asking(call.me, zone, mentioned=frozenset(MENTION.findall(call.arguments["query"])))
    query, narrowing = read_query(memory, call.audience, _text(call, "query"), asking)
    return to_view(search_reply(memory, call.audience, query, narrowing, asking, MOST_FOUND), zone)


def _text(call: Call, name: str) -> str:
    if len(text := call.text(name).strip()) > LONGEST_QUESTION:
        raise SaysoError(f"The {name} must be {LONGEST_QUESTION:,} characters or fewer.")
    return text


COMMANDS = (
    Command(
        "open",
        "What the team has yet to settle, and who stands where",
        open_matters,
        (
            Parameter(
                "topic", Takes.TEXT, "Only what bears on this topic, or is in this #channel", required=False
            ),
        ),
    ),
    Command(
        "search",
        "Find messages by their words and meaning",
        search,
        (Parameter("query", Takes.TEXT, "Words, and any of from:NAME in:#CHANNEL since:WHEN before:WHEN"),),
    ),
)
