"""`sayso reindex`."""

from typing import Annotated

import typer

from bot.cli.options import settings_with_data
from bot.cli.terminal import note, progress, say
from bot.engine import Engine
from memory.errors import SaysoError
from memory.index.indexing import Indexing

app = typer.Typer()


@app.command()
def reindex(
    context: typer.Context,
    embed: Annotated[
        bool, typer.Option("--embed", help="Make every vector again, even with the same embedder.")
    ] = False,
) -> None:
    """Rebuild the vector index. After a change of embedder, make every vector again first."""
    with Engine(settings_with_data(context)) as engine:
        memory, indexing = engine.memory, engine.memory.indexing
        if indexing.must_start_over() or (embed and not indexing.is_embedding_again()):
            indexing.start_over()
        memory.index.rebuild_as(indexing.disown_index())
        _embed_pending(indexing)
        messages = memory.db.value("SELECT count(*) FROM message_vectors WHERE passage = 0")
        if memory.index.owned_elsewhere():
            say(f"{messages:,} messages have their vectors. The running Sayso is rebuilding the index.")
            return
        if messages > 50_000:
            note("Building the index. This takes minutes.")
        indexing.update_index()
        if memory.index.indexed_until("message_vectors") is None:
            raise SaysoError("The index could not be built. Check the free disk space and memory, and retry.")
    say(f"Indexed {messages:,} messages.")


def _embed_pending(indexing: Indexing) -> None:
    with progress("Embedding") as update:
        done, total = 0, indexing.pending()
        while embedded := indexing.embed_batch():
            done += embedded
            update(done, max(done, total))
