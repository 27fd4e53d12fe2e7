"""`sayso reindex`."""

import typer

from bot.cli.options import settings_of
from bot.cli.terminal import progress, say
from bot.engine import Engine
from memory.errors import SaysoError

app = typer.Typer()


@app.command()
def reindex(context: typer.Context) -> None:
    """Make every vector again with the configured embedder, and rebuild the index."""
    settings = settings_of(context)
    with Engine(settings) as engine:
        if engine.memory.index.indexed_until("message_vectors") is None:
            raise SaysoError(f"Another process is using the index in {settings.data}. Stop it first.")
        engine.memory.indexing.start_over()
    with Engine(settings) as engine, progress("Embedding") as update:
        indexing = engine.memory.indexing
        done, total = 0, indexing.pending()
        while embedded := indexing.embed_batch():
            done += embedded
            update(done, total)
        indexing.update_index()
    say(f"Indexed {done:,} messages.")
