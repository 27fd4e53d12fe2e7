"""`sayso reindex`, alone and beside the index's owner."""

import pytest

from bot.config_file import load_settings
from bot.engine import Engine
from memory.index.indexing import Indexing
from tests.bot.cli.conftest import imported, sayso  # noqa: F401


@pytest.fixture
def running(imported):  # noqa: F811
    with Engine(load_settings()) as engine:
        engine.memory.indexing.update_index()
        yield engine.memory


@pytest.fixture
def reindex(sayso):  # noqa: F811
    return lambda *options: sayso("reindex", *options)


def vector_ids(memory):
    return memory.db.column("SELECT id FROM message_vectors ORDER BY id")


def test_it_keeps_the_vectors_and_leaves_the_rebuild_to_a_running_owner(reindex, running):
    before = vector_ids(running)
    assert "running Sayso is rebuilding" in reindex().out
    assert vector_ids(running) == before
    assert running.index.indexed_until("message_vectors") == 0
    running.indexing.update_index()
    assert running.index.indexed_until("message_vectors") == before[-1]


def test_embedding_again_resumes(reindex, running, monkeypatch):
    before, embed_batch = vector_ids(running), Indexing.embed_batch

    def one_batch(indexing):
        embed_batch(indexing)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("memory.index.indexing.BATCH", 2)
        patch.setattr(Indexing, "embed_batch", one_batch)
        assert reindex("--embed").status != 0
    made = vector_ids(running)
    assert len(made) == 2
    assert min(made) > max(before)
    running.index.close()
    assert reindex("--embed").out == "Indexed 6 messages.\n"
    assert vector_ids(running)[:2] == made
