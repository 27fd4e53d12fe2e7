"""`sayso digest`."""

import time
from typing import Annotated, Any

import typer

from bot.chat.digest_view import DigestWording
from bot.chat.view import View
from bot.cli.options import JsonOption, find_channel, settings_with_data
from bot.cli.terminal import note, print_json, print_view, say
from bot.engine import Engine
from bot.reports import message_json
from memory.audience import Audience
from memory.digest.build import make_digest
from memory.digest.items import Digest
from memory.language.dates import DEFAULT_SINCE, iso, parse_since

app = typer.Typer()

WIDER_PERIODS = ("1 month", "12 months")


@app.command()
def digest(
    context: typer.Context,
    channel: Annotated[
        str | None,
        typer.Option("--in", help="Use what a post in this channel may use. Default: every channel."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(help="A date, or yesterday, last week, 3 days. Default: the chat's last 7 days."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show decisions, tasks, changes of mind and open disputes. It runs no language model."""
    with Engine(settings_with_data(context)) as engine:
        memory, zone = engine.memory, engine.memory.policy.timezone
        here = None if channel is None else find_channel(memory, channel)
        audience = memory.channel_audience(here.id) if here else memory.operator_audience()
        made = _make(engine, audience, since)
    wording = DigestWording(made, zone, audience.here)
    view = wording.whole(f"Digest for {f'#{here.name}' if here else 'every channel'}, since {wording.since}")
    if as_json:
        print_json(_to_json(made, wording, view))
        if not made.items:
            note(view.lines[0].spans[0].text)
    else:
        say(view.title, "bold")
        print_view(view)
    if made.waiting:
        note("Run `sayso write` to take notes on the messages that are waiting.")


def _make(engine: Engine, audience: Audience, given: str | None) -> Digest:
    memory, annotator = engine.memory, engine.annotator
    now, zone, latest = time.time(), memory.policy.timezone, memory.messages.latest_time(audience)
    since = parse_since(DEFAULT_SINCE if given is None else given, now, zone, latest)
    if given is not None or latest is None or latest >= since:
        return make_digest(memory, audience, annotator, since)
    # Imported history has nothing in the past week, so count back from its end, as far as it takes.
    for period in (DEFAULT_SINCE, *WIDER_PERIODS):
        made = make_digest(memory, audience, annotator, parse_since(period, latest, zone))
        if made.items:
            break
    return made


def _to_json(made: Digest, wording: DigestWording, view: View) -> dict[str, Any]:
    lines = [(item.section, wording.line(item)) for item in made.items]
    return {
        "since": iso(made.since),
        "items": [
            {"kind": kind, "text": " ".join(span.text for span in line.spans), "from_ids": line.from_ids}
            for kind, line in lines
        ],
        "waiting": made.waiting,
        "messages": {id_: message_json(view.sources[id_]) for id_ in view.cited},
    }
