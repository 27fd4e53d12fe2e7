import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from memory.errors import SaysoError
from memory.index import auditing, chroma, indexing, vectors
from memory.index.chroma_client import ChromaClient, nudged
from memory.index.chroma_files import IndexFiles
from memory.index.vectors import EXACT_UP_TO, Among
from memory.storage.child import Child
from memory.store import Memory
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
            for number in range(EXACT_UP_TO + 100):
                team.say(ANA, f"line {number}", GENERAL if number % 100 == 0 else LEADS)
        memory.indexing.catch_up()
    return folder


@pytest.fixture
def memory(stored, tmp_path):
    with Memory(shutil.copytree(stored, tmp_path / "data"), HashEmbedder()) as opened:
        yield opened


def share_of_nearest_found(memory, audience):
    """Whatever the index offers, each result must be a visible message with its true cosine, best first."""
    store, hits = memory.message_vectors, 0
    for query in QUERIES:
        found = store.nearest(audience, query, 10)
        exact = store.nearest_among(audience, query, 2 * EXACT_UP_TO, Among())
        assert found == pytest.approx({item: exact[item] for item in found}, abs=1e-5)
        assert list(found.values()) == sorted(found.values(), reverse=True)
        hits += len(found.keys() & list(exact)[:10])
    return hits / (10 * len(QUERIES))


def assert_index_agrees_with_exact_scan(memory):
    # The index is approximate, and threads build it differently each time.
    assert share_of_nearest_found(memory, memory.operator_audience()) >= 0.95


def assert_search_is_exact(memory, audience=None):
    assert share_of_nearest_found(memory, audience or memory.operator_audience()) == 1


def indexed(memory):
    return set(memory.index.query("message_vectors", QUERIES[0], 2 * EXACT_UP_TO)[0])


def test_every_finite_half_is_read_back_exactly():
    halves = np.arange(2**16, dtype="<u2").view("<f2")
    halves = halves[np.isfinite(halves)]
    assert auditing.to_matrix([(1, halves.tobytes())]).tobytes() == halves.astype(np.float32).tobytes()


def test_a_large_store_is_searched_through_the_index(memory, monkeypatch):
    assert_index_agrees_with_exact_scan(memory)
    monkeypatch.delattr(vectors.VectorStore, "nearest_among")
    assert len(memory.message_vectors.nearest(memory.operator_audience(), QUERIES[0], 10)) == 10


def test_a_narrow_audience_still_gets_its_best_matches(memory, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", 5)
    assert_search_is_exact(memory, memory.private_audience([BOB]))


def test_search_follows_changes_before_the_index_does(team):
    memory, query = team.memory, HashEmbedder().embed(["fresh"])[0]
    message = team.say(BOB, "fresh", "slack:design")
    memory.indexing.embed_batch()
    seq = memory.capture.last_seq()
    assert list(memory.message_vectors.nearest(team.everything, query, 1)) == [seq]
    memory.indexing.update_index()
    before = indexed(memory)
    vector_id = memory.db.value("SELECT id FROM message_vectors WHERE item = ?", seq)
    memory.erasure.messages([message.id])
    assert seq not in memory.message_vectors.nearest(team.everything, query, 5)
    memory.indexing.update_index()
    assert indexed(memory) == before - {vector_id}


def test_a_second_process_scans_exactly_and_its_vectors_reach_the_index(team):
    memory = team.memory
    before = memory.index.indexed_until("message_vectors")
    team.say(BOB, "fresh", "slack:design")
    command = [sys.executable, "-c", OTHER_PROCESS, memory.db.folder]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert printed.split() == [str(memory.capture.last_seq()), "None"]
    memory.indexing.update_index()
    assert memory.index.indexed_until("message_vectors") == before + 1


def scramble(file):
    data = file.read_bytes()
    half, quarter = len(data) // 2, len(data) // 4
    file.write_bytes(data[:half] + random.Random(1).randbytes(quarter) + data[half + quarter :])


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def index_file(memory, name):
    [file] = (memory.db.folder / "chroma").rglob(name)
    return file


def assert_recovers(memory):
    assert_search_is_exact(memory)
    memory.indexing.update_index()
    assert len(indexed(memory)) > EXACT_UP_TO
    assert_index_agrees_with_exact_scan(memory)


@pytest.mark.parametrize("damage", [scramble, truncate, Path.unlink])
def test_damage_to_any_file_is_found_before_chroma_reads_it(memory, damage):
    files, identity = IndexFiles(memory.db.folder / "chroma"), memory.db.setting("index")
    paths = [path for path in files.folder.rglob("*") if path.is_file()]
    assert {"data_level0.bin", "index_metadata.pickle", "chroma.sqlite3"} < {path.name for path in paths}
    for path in paths:
        assert files.verify(identity)
        sound = path.read_bytes()
        damage(path)
        assert files.verify(identity) is None, path.name
        path.write_bytes(sound)


@pytest.mark.parametrize("while_open", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        lambda memory: shutil.rmtree(memory.db.folder / "chroma"),
        lambda memory: scramble(index_file(memory, "data_level0.bin")),
    ],
    ids=["deleted", "scrambled"],
)
def test_a_damaged_index_is_rebuilt(memory, damage, while_open):
    if while_open:
        assert indexed(memory)
    damage(memory)
    assert memory.index.query("message_vectors", QUERIES[0], 1) is None
    assert_recovers(memory)


class Segfault:
    """An argument that kills the process which receives it."""

    def __reduce__(self):
        return signal.raise_signal, (signal.SIGSEGV,)


@pytest.mark.parametrize("during", ["query", "add"])
def test_a_segfault_in_chroma_costs_only_the_index(team, monkeypatch, caplog, during):
    memory, crashed, call = team.memory, [], Child.call

    def crashing_once(child, method, *arguments, seconds):
        if method == during and not crashed:
            crashed.append(child)
            arguments = (*arguments, Segfault())
        return call(child, method, *arguments, seconds=seconds)

    assert indexed(memory)
    monkeypatch.setattr(Child, "call", crashing_once)
    if during == "query":
        assert_search_is_exact(memory)
    else:
        team.say(BOB, "fresh", "slack:design")
    memory.indexing.catch_up()
    assert [child._process.returncode for child in crashed] == [-signal.SIGSEGV]
    assert "Segmentation fault" in caplog.text
    assert memory.index.indexed_until("message_vectors") == memory.capture.last_seq()
    assert len(indexed(memory)) > EXACT_UP_TO
    assert_index_agrees_with_exact_scan(memory)


def test_damage_that_passes_the_checksums_omits_no_neighbour(memory, monkeypatch):
    """Chroma may crash on it, raise, hang or give the wrong neighbours, and which one varies."""
    files, identity = IndexFiles(memory.db.folder / "chroma"), memory.db.setting("index")
    held = files.verify(identity)
    scramble(index_file(memory, "data_level0.bin"))
    files.note(identity, held, sealed=True)  # As if Chroma had written it so.
    with monkeypatch.context() as patch:
        patch.setattr(chroma, "CHANGE_SECONDS", chroma.QUERY_SECONDS)
        assert_search_is_exact(memory)
    assert_recovers(memory)


def mislead(memory, method, ids, *vectors):
    """Have Chroma itself write what the database does not hold, so that every file is as it left it."""
    assert indexed(memory)
    index = memory.index
    index._child.call(method, "message_vectors", list(ids), *vectors, seconds=60)
    index._files.note(memory.db.setting("index"), index._indexed)


def test_an_index_that_has_lost_a_stretch_of_vectors_is_not_believed(memory, caplog):
    mislead(memory, "drop", range(1000, 1040))
    assert_recovers(memory)
    assert "disagrees with the database" in caplog.text


def test_one_wrong_vector_is_noticed_when_a_search_meets_it(memory, caplog):
    assert_index_agrees_with_exact_scan(memory)
    assert not caplog.text
    mislead(memory, "add", [2], QUERIES[:1])
    assert_recovers(memory)
    assert "disagrees with the database" in caplog.text


def test_one_lost_vector_is_noticed_in_the_background(memory, monkeypatch):
    mislead(memory, "drop", [auditing.SAMPLE + 2])
    monkeypatch.setattr(auditing, "REST_SECONDS", 0)
    store = vectors.VectorStore(memory.db, memory.index, "message_vectors")
    store.update_index()
    assert auditing.SAMPLE + 2 not in indexed(memory)
    for _ in range(2):
        store.update_index()
    assert auditing.SAMPLE + 2 in indexed(memory)


def test_many_equal_messages_hide_no_others(tmp_path):
    chance = np.random.default_rng(1)
    held = chance.standard_normal((1500, 64), np.float32)
    held[chance.random(1500) < 0.4] = np.eye(64)[0]
    held[:, 0] += 3  # Short replies are a little like everything.
    held /= np.linalg.norm(held, axis=1, keepdims=True)
    client, ids = ChromaClient(tmp_path, []), list(range(1500))
    client.add("vectors", ids, held)
    altered, unreachable = client.inspect("vectors", ids[:300], held[:300])
    client.close()
    assert not altered and len(unreachable) < 60  # Without the nudge, about 140.


def test_finding_a_nearly_equal_message_instead_is_no_sign_of_damage(tmp_path):
    first, second, third = np.eye(64, dtype=np.float32)[:3]
    twin = 0.98 * first + 0.2 * second
    client = ChromaClient(tmp_path, [])
    client.add("vectors", [1], first[None])
    _, unreachable = client.inspect("vectors", [2, 3], np.array([twin, third]))
    client.close()
    assert unreachable == {3}


def test_a_search_that_ends_early_is_made_exactly(memory, monkeypatch):
    query = memory.index.query
    monkeypatch.setattr(memory.index, "query", lambda name, vector, limit: query(name, vector, 3))
    assert_search_is_exact(memory)


@pytest.mark.parametrize("owner", ["open", "gone"])
def test_an_erased_vector_leaves_the_files_of_the_index(team, monkeypatch, owner):
    memory, folder = team.memory, team.memory.db.folder / "chroma"
    [(message, id_, blob)] = memory.db.rows(
        "SELECT m.id, v.id, vector FROM message_vectors v JOIN messages m ON seq = item WHERE seq = 5"
    )

    def lingers():
        held = nudged([id_], auditing.to_matrix([(id_, blob)])).tobytes()
        return any(held in file.read_bytes() for file in folder.rglob("*") if file.is_file())

    memory.erasure.messages([message])
    memory.erasure.scrub()
    memory.indexing.update_index()
    assert lingers()
    if owner == "gone":
        memory.index.close()
    with monkeypatch.context() as patch:
        tomorrow = time.time() + 86_400
        patch.setattr(time, "time", lambda: tomorrow)
        memory.erasure.scrub()
    if owner == "open":
        memory.indexing.update_index()
        assert len(indexed(memory)) > EXACT_UP_TO
    assert not lingers()


def test_a_sound_index_is_kept_after_a_close_and_after_a_kill_at_rest(memory, tmp_path, caplog):
    assert indexed(memory)
    memory.index.close()
    assert indexed(memory)
    shutil.copytree(memory.db.folder / "chroma", tmp_path / "killed/chroma")
    killed = chroma.ChromaIndex(tmp_path / "killed", memory.db.setting("index"))
    assert killed.indexed_until("message_vectors") > EXACT_UP_TO
    killed.close()
    assert not caplog.text


def test_an_index_that_keeps_failing_is_left_alone_for_a_while(team, monkeypatch):
    memory, tries, call = team.memory, [], Child.call

    def crashing(child, method, *arguments, seconds):
        tries.append(method)
        child.stop()
        return call(child, method, *arguments, seconds=seconds)

    team.say(BOB, "fresh", "slack:design")
    monkeypatch.setattr(Child, "call", crashing)
    memory.indexing.catch_up()
    memory.indexing.update_index()
    assert tries == ["add", "add"]
    assert_search_is_exact(memory)


def test_the_index_leaves_the_last_of_a_disk_alone_and_catches_up_later(team, monkeypatch, caplog):
    memory, before = team.memory, indexed(team.memory)
    sql = "SELECT m.id FROM message_vectors v JOIN messages m ON m.seq = v.item WHERE v.id = ?"
    memory.erasure.messages(memory.db.column(sql, min(before)))
    with monkeypatch.context() as patch:
        patch.setattr(chroma, "SPARE_BYTES", 1 << 62)
        memory.indexing.update_index()
    assert indexed(memory) == before
    assert "nearly full" in caplog.text
    memory.indexing.update_index()
    assert indexed(memory) == before - {min(before)}


def test_a_search_does_not_wait_for_a_stuck_rebuild_and_shutdown_cuts_it_short(memory, monkeypatch):
    reached, opened, call = threading.Event(), threading.Event(), Child.call

    def stuck(child, method, *arguments, seconds):
        reached.set()
        assert opened.wait(60)
        return call(child, method, *arguments, seconds=seconds)

    monkeypatch.setattr(vectors, "_BLOCK", 500)
    monkeypatch.setattr(chroma, "QUESTION_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(Child, "call", stuck)
    memory.index.rebuild_as(memory.indexing.disown_index())
    with ThreadPoolExecutor() as threads:
        rebuilding = threads.submit(memory.indexing.update_index)
        assert reached.wait(60)
        assert_search_is_exact(memory)
        assert not rebuilding.done()
        memory.index.halt_updates()
        opened.set()
        rebuilding.result()
    assert memory.index.query("message_vectors", QUERIES[0], 1)[1] == 500
    assert_index_agrees_with_exact_scan(memory)


def test_the_owner_rebuilds_when_another_process_asks(memory):
    assert indexed(memory)
    with Memory(memory.db.folder, HashEmbedder()) as other:
        assert other.index.owned_elsewhere()
        other.index.rebuild_as(other.indexing.disown_index())
    assert memory.index.indexed_until("message_vectors") == 0
    assert_recovers(memory)
    memory.index.close()
    with Memory(memory.db.folder, HashEmbedder()) as later:
        assert later.index.indexed_until("message_vectors") > EXACT_UP_TO


def test_another_embedder_is_refused_until_the_vectors_are_made_again(tmp_path, embedder, monkeypatch):
    monkeypatch.setattr(indexing, "BATCH", 1)
    with Memory(tmp_path / "small", HashEmbedder()) as old, Memory(tmp_path / "small", embedder) as new:
        team = Team(old)
        team.note(ANA, "I prefer Postgres")
        team.say(BOB, "Lunch is at noon")
        old.indexing.catch_up()
        assert not old.indexing.must_start_over()
        assert new.indexing.must_start_over()
        with pytest.raises(SaysoError, match="sayso reindex"):
            new.indexing.embed(["hello"])

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(
                indexing.time, "sleep", lambda seconds: signal.default_int_handler(signal.SIGINT, None)
            )
            new.indexing.start_over()
        for memory in (old, new):
            with pytest.raises(SaysoError, match="run it again"):
                memory.indexing.embed(["hello"])
        assert new.indexing.must_start_over()
        new.indexing.start_over()
        with pytest.raises(SaysoError, match="restart"):
            old.indexing.embed_batch()
        assert (new.indexing.pending(), new.indexing.embed_batch()) == (3, 1)

    with Memory(tmp_path / "small", embedder) as memory:
        assert (memory.indexing.must_start_over(), memory.indexing.pending()) == (False, 2)
        memory.indexing.catch_up()
        assert not memory.indexing.is_embedding_again()
        query = embedder.embed(["I prefer Postgres"])[0]
        for store in (memory.message_vectors, memory.record_vectors):
            assert store.nearest(memory.operator_audience(), query, 1) == {1: pytest.approx(1, abs=0.05)}
