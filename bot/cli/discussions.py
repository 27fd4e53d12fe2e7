"""`sayso discussions`."""

import time
from datetime import tzinfo
from typing import Annotated, Any

import typer

from bot.cli.asking import checked_text
from bot.cli.options import (
    AsOption,
    InOption,
    JsonOption,
    find_asker,
    find_audience,
    settings_with_data,
)
from bot.cli.terminal import note, print_json, say
from bot.engine import Engine
from memory.language.dates import short_date
from memory.language.speech import own_words
from memory.language.text import one_line, shorten
from memory.query.listing import Listed, Stand, listed, on_topic
from memory.types import Message

app = typer.Typer()

LONGEST_QUOTE = 90


@app.command()
def discussions(
    context: typer.Context,
    topic: Annotated[str | None, typer.Argument(help="In quotes. Default: every discussion.")] = None,
    channel: InOption = None,
    name: AsOption = None,
    as_json: JsonOption = False,
) -> None:
    """List discussions, with who stands where and what was decided. It runs no language model."""
    topic = None if topic is None else one_line(checked_text(topic, "The topic"))
    with Engine(settings_with_data(context)) as engine:
        memory = engine.memory
        person, accounts = find_asker(memory, name)
        audience, zone = find_audience(memory, channel, person, accounts), memory.zone_of(*accounts)
        ids = on_topic(memory, audience, topic, engine.ranking) if topic else None
        # Read to the end first: a pager would keep the read open, which delays the scrub of erased text.
        found = list(listed(memory, audience, engine.annotator, ids))
        waiting = memory.annotations.count_waiting(audience)
    if as_json:
        print_json([_to_json(one) for one in found])
    else:
        for one in found:
            _show(one, zone)
        if not found:
            say("No discussion was found.")
    if waiting:
        note(f"{waiting:,} messages wait for the annotator. Run `sayso write --fast`.")


def _to_json(one: Listed) -> dict[str, Any]:
    def stand_json(stand: Stand) -> dict[str, Any]:
        return {"message_id": stand.message.id, "option": stand.option}

    return {
        "id": one.id,
        "channel": one.messages[0].channel_name,
        "title": one.title,
        "state": one.state,
        "message_ids": [message.id for message in one.messages],
        "replies": one.replies,
        "options": list(one.tally),
        "tally": one.tally,
        "positions": [
            {"name": last.message.speaker, **stand_json(last), "earlier": list(map(stand_json, earlier))}
            for *earlier, last in one.positions
        ],
        "decision": one.decision.id if one.decision else None,
    }


def _show(one: Listed, zone: tzinfo) -> None:
    first, count = one.messages[0], len(one.messages)
    began = short_date(first.ts, zone, time.time())
    say(one.title, "bold")
    say(f"  #{first.channel_name}, {began}, {count:,} message{'s' * (count > 1)}, {one.state}", "dim")
    if one.decision:
        say(f"  Decided: {_quoted(one.decision)}")
    latest = [theirs[-1] for theirs in one.positions]
    for option in (*one.tally, None):
        backers = [stand.message for stand in latest if stand.option == option]
        if option is not None:
            say(f"  {option}: {one.tally[option]:,}")
        elif backers:
            say("  Other views" if one.tally else "  Views")
        for message in backers:
            say(f"    {_quoted(message)}")


def _quoted(message: Message) -> str:
    return (
        f"{message.speaker} “{shorten(own_words(message.text), LONGEST_QUOTE)}” ({message.url or message.id})"
    )
