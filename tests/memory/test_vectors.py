import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memory import vectors
from memory.errors import SaysoError
from memory.store import Memory
from memory.vectors import Among
from tests.memory.team import ANA, BOB, GENERAL, LEADS, HashEmbedder, Team

QUERIES = HashEmbedder().embed([f"query {number}" for number in range(10)])
ROOT = Path(__file__).parents[2]
OTHER_PROCESS = """
import pathlib, sys
from memory.store import Memory
from tests.memory.team import HashEmbedder
with Memory(pathlib.Path(sys.argv[1]), HashEmbedder()) as memory:
    memory.indexing.catch_up()
    found = memory.message_vectors.nearest(memory.operator_audience(), memory.indexing.embed(["fresh"])[0], 1)
    print(*found, memory.index.indexed_until("message_vectors"))
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bulk")
    with Memory(folder, HashEmbedder()) as memory:
        team = Team(memory)
        with memory.db.transaction():
            for number in range(vectors.EXACT_UP_TO + 100):
                team.say(ANA, f"line {number}", GENERAL if number % 100 == 0 else LEADS)
        memory.indexing.catch_up()
    return folder


@pytest.fixture
def memory(stored, tmp_path):
    with Memory(shutil.copytree(stored, tmp_path / "data"), HashEmbedder()) as opened:
        yield opened


def assert_index_agrees_with_exact_scan(memory, audience=None):
    audience, store = audience or memory.operator_audience(), memory.message_vectors
    for query in QUERIES:
        assert list(store.nearest(audience, query, 10)) == list(
            store.nearest_among(audience, query, 10, Among())
        )


def indexed(memory):
    return memory.index.query("message_vectors", QUERIES[0], 2 * vectors.EXACT_UP_TO)[0]


def test_a_large_store_is_searched_through_the_index(memory, monkeypatch):
    assert_index_agrees_with_exact_scan(memory)
    monkeypatch.delattr(vectors.VectorStore, "nearest_among")
    assert len(memory.message_vectors.nearest(memory.operator_audience(), QUERIES[0], 10)) == 10


def test_a_narrow_audience_still_gets_its_best_matches(memory, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 5)
    assert_index_agrees_with_exact_scan(memory, memory.private_audience([BOB]))


def test_search_follows_changes_before_the_index_does(team):
    memory, query = team.memory, HashEmbedder().embed(["fresh"])[0]
    message = team.say(BOB, "fresh", "slack:design")
    memory.indexing.embed_batch()
    seq = memory.capture.last_seq()
    assert list(memory.message_vectors.nearest(team.everything, query, 1)) == [seq]
    memory.indexing.update_index()
    before = len(indexed(memory))
    memory.erasure.messages([message.id])
    assert seq not in memory.message_vectors.nearest(team.everything, query, 5)
    memory.indexing.update_index()
    assert len(indexed(memory)) == before - 1


def test_a_second_process_scans_exactly_and_its_vectors_reach_the_index(team):
    memory = team.memory
    before = memory.index.indexed_until("message_vectors")
    team.say(BOB, "fresh", "slack:design")
    command = [sys.executable, "-c", OTHER_PROCESS, memory.db.folder]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert printed.split() == [str(memory.capture.last_seq()), "None"]
    memory.indexing.update_index()
    assert memory.index.indexed_until("message_vectors") == before + 1


def delete_while_open(memory, folder):
    assert indexed(memory)
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    "damage",
    [
        lambda memory, folder: shutil.rmtree(folder),
        lambda memory, folder: (folder / "state.json").unlink(),
        lambda memory, folder: (folder / "chroma.sqlite3").write_bytes(b"junk" * 999),
        delete_while_open,
    ],
    ids=["deleted", "killed mid-write", "corrupt", "deleted while open"],
)
def test_a_damaged_index_is_rebuilt(memory, damage):
    damage(memory, memory.db.folder / "chroma")
    assert_index_agrees_with_exact_scan(memory)
    memory.indexing.update_index()
    assert len(indexed(memory)) > vectors.EXACT_UP_TO
    assert_index_agrees_with_exact_scan(memory)


def test_another_embedder_is_refused_until_the_vectors_are_made_again(tmp_path, embedder):
    with Memory(tmp_path / "small", HashEmbedder()) as memory:
        Team(memory).note(ANA, "I prefer Postgres")
        memory.indexing.catch_up()
    with Memory(tmp_path / "small", embedder) as memory:
        with pytest.raises(SaysoError, match="sayso reindex"):
            memory.indexing.embed(["hello"])
        memory.indexing.start_over()
    with Memory(tmp_path / "small", embedder) as memory:
        memory.indexing.catch_up()
        query = embedder.embed(["I prefer Postgres"])[0]
        for store in (memory.message_vectors, memory.record_vectors):
            assert store.nearest(memory.operator_audience(), query, 1) == {1: pytest.approx(1, abs=0.05)}
