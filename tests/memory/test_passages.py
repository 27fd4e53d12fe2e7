"""Long messages in the indexes, and before the Writer."""

import gzip
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, strategies

from memory.index.vectors import Among
from memory.language.passages import LONG, passages
from memory.language.speech import own_words
from memory.language.text import words
from memory.store import Memory
from memory.types import GROUP
from memory.writing.job import MOST_PASSAGES
from tests.fixtures.make import FOLDER
from tests.memory.notes import NOTES
from tests.memory.team import ANA, BOB, GENERAL, START, HashEmbedder, Team, files_holding

FACT = "The zebrawood comes on 14 April."
LINES = [FACT, NOTES, "x" * 500, "word " * 100, "- boots", "| a | b |", "> quoted", "```", "", "东京。" * 60]
LINES += ['Bo said "one thing. And then another thing"', "Fwd: from the agent", "It is.", "Sam Roe [9:41 AM]"]


@given(strategies.lists(strategies.sampled_from(LINES), max_size=8).map("\n".join))
def test_passages_are_short_and_hold_all_of_the_posters_words_and_nobody_elses(text):
    found = passages(text)
    own = {word for one in found for word in words(own_words(one))}
    unbroken = {word for word in words(own_words(text)) if len(word) < 70}
    assert {word for word in own if set(word) != {"x"}} == unbroken
    assert found == [text] if len(text) <= LONG else all(len(one) < 2 * LONG for one in found) or not own


@pytest.fixture
def hashed(tmp_path):
    with Memory(tmp_path / "hashed", HashEmbedder()) as memory:
        yield Team(memory)


def nearest(memory, text):
    return memory.message_vectors.nearest(memory.operator_audience(), memory.embedder.embed([text])[0], 3)


def test_only_a_long_message_has_more_than_one_vector_and_it_counts_once(hashed):
    memory = hashed.memory
    for text in ("short", "x " * (LONG // 2), f"{NOTES}\n\n{FACT}"):
        hashed.say(ANA, text)
    memory.indexing.embed_batch()
    counts = memory.db.column("SELECT count(*) FROM message_vectors GROUP BY item")
    assert counts == [1, 1, 1 + len(passages(f"{NOTES}\n\n{FACT}"))]
    assert nearest(memory, FACT)[3] > 0.99 and len(nearest(memory, FACT)) == 3
    [query] = memory.embedder.embed([FACT])
    assert set(memory.message_vectors.nearest_among(hashed.everything, query, 9, Among(latest=2))) == {2, 3}


@pytest.mark.parametrize("how", ["delete", "edit", "opt out"])
def test_erasure_reaches_every_passage(hashed, how):
    memory, message = hashed.memory, hashed.say(ANA, f"{NOTES} {FACT}")
    memory.indexing.embed_batch()
    ids = memory.db.column("SELECT id FROM message_vectors")
    if how == "delete":
        memory.erasure.messages([message.id])
    elif how == "edit":
        hashed.edit(message, "never mind")
    else:
        memory.erasure.opt_out(hashed.person(ANA), ANA)
    assert len(ids) > 2 and memory.db.column("SELECT id FROM dropped_vectors") == ids
    assert not memory.db.rows("SELECT 1 FROM message_vectors")
    memory.erasure.scrub()
    assert not files_holding(memory.db.folder, "zebrawood")


def test_what_the_release_stored_gains_passages_and_keeps_its_vectors_ids(tmp_path):
    (tmp_path / "sayso.db").write_bytes(gzip.decompress((FOLDER / "m006_advice.db.gz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "sayso.db")) as db, db:
        seq = db.execute(
            """INSERT INTO messages (id, channel, account, ts, text, revision, purpose, waiting, embedded)
            VALUES ('long', ?, ?, ?, ?, 0, 'chat', 0, 1)""",
            (GENERAL, ANA, START, f"{NOTES}\n\n{FACT}"),
        ).lastrowid
        db.execute("INSERT INTO message_vectors (item, vector) VALUES (?, zeroblob(16))", [seq])
        before = db.execute("SELECT id, item, vector FROM message_vectors").fetchall()
        db.execute("UPDATE sqlite_sequence SET seq = 500 WHERE name = 'message_vectors'")
    with Memory(tmp_path, HashEmbedder()) as memory:
        assert memory.db.rows("SELECT id, item, vector FROM message_vectors") == before
        memory.indexing.embed_batch()
        assert nearest(memory, FACT)[seq] > 0.99
        assert memory.db.value("SELECT min(id) FROM message_vectors WHERE passage") > 500


def test_a_rare_word_in_a_long_message_outranks_a_common_one_in_short_ones(hashed):
    for number in range(60):
        hashed.say(BOB, "delivery" if number % 4 == 0 else f"hello {number}")
    hashed.say(ANA, f"{NOTES.replace('deliveries', 'vans') * 30} {FACT}")
    assert next(iter(hashed.memory.messages.matching(hashed.everything, ["zebrawood", "delivery"], 5))) == 61


def test_the_writer_is_given_each_passage_and_an_update_finds_the_right_one(hashed):
    hashed.writer.on(FACT[:-1], owner=GROUP).on("The recycling is collected", owner=GROUP)
    hashed.writer.on("The zebrawood comes on 2 May", owner=GROUP, updates="14 April")
    hashed.say(ANA, f"{NOTES} {FACT} {NOTES}")
    hashed.say(BOB, "The zebrawood comes on 2 May")
    hashed.write()
    assert all(len(item.passage.said) <= 320 for item in hashed.writer.jobs[0].items)
    assert sorted(hashed.chains()) == [
        ["The recycling is collected"],
        [FACT[:-1], "The zebrawood comes on 2 May"],
    ]


def test_the_writer_is_given_both_ends_of_a_very_long_message(hashed):
    hashed.say(ANA, f"{NOTES * 40} {FACT}")
    hashed.write()
    said = [item.passage.said for item in hashed.writer.jobs[0].items]
    assert len(said) == MOST_PASSAGES and NOTES.startswith(said[0]) and said[-1].endswith(FACT)
