"""Keeping discussions up as messages arrive, in any order, and change."""

import random
import time
from dataclasses import replace

import pytest

from memory.audience import Access, Audience, Channel
from memory.discussions import annotating
from memory.discussions.annotating import UnreadError, annotate_next, annotated
from memory.errors import SaysoError
from memory.query.listing import listed
from memory.store import Memory
from tests.keyword_annotator import KeywordAnnotator
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, START


@pytest.fixture
def reader():
    return KeywordAnnotator()


def discussions(team):
    return list(listed(team.memory, team.everything, KeywordAnnotator()))


def texts(team):
    return sorted([message.text for message in one.messages] for one in discussions(team))


def replies(team):
    return {reply: parent for one in discussions(team) for reply, parent in one.replies.items()}


def counts(team):
    annotations = team.memory.annotations
    return annotations.count_waiting(team.everything), annotations.count_failed(team.everything)


def test_the_count_of_waiting_messages_follows_edits_deletions_and_moves(team, reader):
    db, annotations = team.memory.db, team.memory.annotations
    read = team.say(ANA, "paint the fence")
    reader.read(team.memory)
    edited, deleted, _ = (team.say(BOB, f"sell van {number}") for number in range(3))
    assert counts(team) == (3, 0)
    team.edit(edited, "keep the van")
    db.execute("DELETE FROM messages WHERE id IN (?, ?)", read.id, deleted.id)
    assert counts(team) == (2, 0)
    db.execute("UPDATE messages SET channel = ? WHERE id = ?", DESIGN, edited.id)
    assert [annotations.count_waiting(Audience(frozenset({one}))) for one in (GENERAL, DESIGN)] == [1, 1]
    reader.read(team.memory)
    assert counts(team) == (0, 0)


def test_interleaved_matters_are_told_apart_and_one_that_returns_rejoins(team, reader):
    team.say(ANA, "paint the fence")
    team.say(BOB, "sell the van")
    team.say(CAI, "paint the fence too", DESIGN)
    for number in range(annotating.CONTEXT):
        team.say(CAI, f"on the van {number}")
    assert reader.read(team.memory) == annotating.CONTEXT + 3
    team.say(BOB, "back to the fence", ts=START + 9 * 86_400)
    team.say(ANA, "what about the fence?", purpose="question")
    assert reader.read(team.memory) == 1
    assert texts(team)[:2] == [["paint the fence", "back to the fence"], ["paint the fence too"]]


def test_the_last_day_is_read_before_history(team, reader):
    team.say(ANA, "old", DESIGN)
    team.say(ANA, "new", ts=time.time())
    reader.read(team.memory)
    assert reader.batches == [["new"], ["old"]]


def test_history_that_is_read_late_recalls_the_discussions_of_its_own_time(team, reader, monkeypatch):
    monkeypatch.setattr("memory.discussions.annotations.RECALLED_DISCUSSIONS", 2)
    monkeypatch.setattr(annotating, "CONTEXT", 1)
    for text in ("paint the fence", "sell the van"):
        team.say(ANA, text)
    for text in ("fix the roof", "lock the shed", "mow the lawn"):
        team.say(ANA, text, ts=2 * START)
    reader.read(team.memory)
    team.say(BOB, "back to the fence")
    reader.read(team.memory)
    assert ["paint the fence", "back to the fence"] in texts(team)


@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_arrival_edits_and_deletions_ends_as_one_reading_would(team, reader, seed, monkeypatch):
    monkeypatch.setattr(annotating, "BATCH", 5)
    chance, memory = random.Random(seed), team.memory
    start = chance.choice([START, time.time() - 86_400 - 600])

    def text():
        return chance.choice(["on the fence", "on the van", "on the roof", "agreed", "no"])

    drafts = []
    for number in range(20):
        parent = chance.choice(drafts).id if drafts and chance.random() < 0.3 else None
        drafts.append(team.draft(ANA, text(), ts=start + 60 * number, reply_to=parent))
    for number, draft in enumerate(chance.sample(drafts, len(drafts)), 1):
        memory.capture.store(draft)
        if chance.random() < 0.2:
            team.edit(chance.choice(drafts), text(), number)
        if chance.random() < 0.1:
            memory.erasure.messages([chance.choice(drafts).id])
        if chance.random() < 0.6:
            annotate_next(memory, reader)
    reader.read(memory)
    stored = memory.messages.get(team.everything, [one.id for one in drafts]).values()
    fresh = KeywordAnnotator().annotate(sorted(stored, key=lambda one: one.order), {})
    expected = {frozenset(one.message.id for one in fresh if one.discussion == of.discussion) for of in fresh}
    assert {frozenset(message.id for message in one.messages) for one in discussions(team)} == expected
    assert memory.db.value("SELECT count(*) FROM discussions") == len(expected)


def test_a_far_reply_finds_a_parent_that_was_edited(team, reader):
    root = team.say(ANA, "paint the fence")
    middle = team.say(BOB, "green?", reply_to=root.id)
    for number in range(annotating.FOLLOWERS):
        team.say(CAI, f"on the van {number}")
    reply = team.say(ANA, "not like the roof", reply_to=middle.id, ts=time.time())
    reader.read(team.memory)
    team.edit(middle, "blue?")
    reader.read(team.memory)
    assert ["paint the fence", "blue?", reply.text] in texts(team)


def test_a_reply_in_another_discussion_is_read_again_without_its_parent(team, reader):
    parent, reply = team.say(ANA, "paint the fence"), team.say(BOB, "sell the van")
    reader.read(team.memory)
    team.memory.db.execute("UPDATE annotations SET parent = 1 WHERE message = 2")
    assert replies(team) == {reply.id: parent.id}
    team.memory.erasure.messages([parent.id])
    assert (replies(team), reader.read(team.memory)) == ({}, 1)


def test_reading_again_ends_even_if_the_annotator_never_settles(team, monkeypatch):
    class Fickle(KeywordAnnotator):
        def _label(self, message, earlier):
            assert len(self.batches) < 500
            choices = [-message.seq, *(one.discussion for one in earlier)]
            return replace(super()._label(message, earlier), discussion=chance.choice(choices))

    monkeypatch.setattr(annotating, "BATCH", 2)
    chance, reader = random.Random(1), Fickle()
    said = [team.say(ANA, f"same minute {number}", ts=START) for number in range(40)]
    reader.read(team.memory)
    team.memory.erasure.messages([said[0].id])
    assert 0 < reader.read(team.memory) < 40
    assert counts(team) == (0, 0)


@pytest.mark.parametrize("erased", ["context", "batch"])
def test_what_is_erased_during_a_reading_leaves_nothing(team, reader, erased):
    said = {"context": team.say(ANA, "paint the fence")}
    reader.read(team.memory)
    said["batch"] = team.say(BOB, "I prefer green for the fence")
    reader.meanwhile = lambda batch: team.memory.erasure.messages([said[erased].id])
    assert annotate_next(team.memory, reader) == 0
    reader.read(team.memory)
    assert texts(team) == [[one.text for name, one in said.items() if name != erased]]
    assert (replies(team), counts(team)) == ({}, (0, 0))


def test_two_processes_store_a_batch_once(team, reader, embedder):
    team.say(ANA, "paint the fence")
    with Memory(team.memory.db.folder, embedder) as other:
        reader.meanwhile = lambda batch: KeywordAnnotator().read(other)
        assert reader.read(team.memory) == 0
    assert team.memory.db.column("SELECT id FROM discussions") == [1]


@pytest.mark.parametrize("heard_under_new_id", [False, True])
def test_discussions_follow_a_channel_whose_id_changes_during_a_reading(team, reader, heard_under_new_id):
    memory = team.memory
    team.say(ANA, "paint the fence")
    reader.read(memory)
    team.say(BOB, "sell the van")
    if heard_under_new_id:
        memory.channels.save(Channel("slack:new", "general", "slack:T", Access.PUBLIC))
    reader.meanwhile = lambda batch: memory.channels.change_id(GENERAL, "slack:new")
    assert annotate_next(memory, reader) == 1
    assert memory.db.column("SELECT channel FROM discussions") == ["slack:new"] * 2


def test_a_message_that_always_fails_is_set_aside_and_holds_up_no_other(team, reader, caplog):
    def choke(batch):
        if poisoned := [one.text for one in batch if "quokka" in one.text]:
            raise RuntimeError(poisoned)

    said = [team.say(ANA, text) for text in ("paint the fence", "a quokka", "mend the fence")]
    reader.meanwhile = choke
    assert reader.read(team.memory) == 2
    assert (texts(team), counts(team)) == ([["paint the fence", "mend the fence"]], (0, 1))
    assert "RuntimeError" in caplog.text and "quokka" not in caplog.text
    stored = team.memory.messages.get(team.everything, [one.id for one in said])
    assert len(annotated(team.memory, reader, stored.values())) == 2
    team.memory.annotations.retry_failed()
    KeywordAnnotator().read(team.memory)
    assert (texts(team), counts(team)) == ([[one.text for one in said]], (0, 0))


def test_an_annotator_that_fails_on_everything_is_an_error(team, reader):
    for number in range(20):
        team.say(ANA, f"message {number}")
    reader.annotate = lambda window, known: []
    with pytest.raises(UnreadError):
        reader.read(team.memory)
    assert counts(team)[0] > 10


def test_a_missing_model_counts_against_no_message(team, reader):
    def missing(batch):
        raise SaysoError("It cannot be downloaded.")

    team.say(ANA, "paint the fence")
    reader.meanwhile = missing
    for _ in range(5):
        with pytest.raises(SaysoError, match="downloaded"):
            reader.read(team.memory)
    assert counts(team) == (1, 0)
