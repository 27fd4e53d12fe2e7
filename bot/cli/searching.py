"""`sayso search`."""

from typing import Annotated

import typer

from bot.chat.questions import to_view
from bot.cli.asking import checked_text
from bot.cli.options import (
    AsOption,
    InOption,
    JsonOption,
    find_asker,
    find_audience,
    settings_with_data,
)
from bot.cli.terminal import print_json, print_view
from bot.engine import Engine
from bot.reports import message_json
from memory.query.anchor import Asking
from memory.reports.searching import read_query, search_reply

app = typer.Typer()


@app.command()
def search(
    context: typer.Context,
    query: Annotated[
        str, typer.Argument(help="In quotes. It may hold from:NAME, in:#CHANNEL, since:WHEN and before:WHEN.")
    ],
    channel: InOption = None,
    name: AsOption = None,
    limit: Annotated[int, typer.Option(min=1, max=200, help="The most messages to show.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Find messages by their words and meaning. Without --in or --as, it searches every channel."""
    query = checked_text(query, "The query")
    with Engine(settings_with_data(context)) as engine:
        memory = engine.memory
        person, accounts = find_asker(memory, name)
        audience, zone = find_audience(memory, channel, person, accounts), memory.zone_of(*accounts)
        asking = Asking(person, zone)
        words, narrowing = read_query(memory, audience, query, asking)
        answer = search_reply(memory, audience, words, narrowing, asking, limit)
    if as_json:
        found = {one.id: message_json(one) for one in answer.evidence}
        print_json({"from_ids": list(found), "messages": found})
    else:
        print_view(to_view(answer, zone))
