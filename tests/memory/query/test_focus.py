"""What a survey reads in a large store."""

import pytest

from memory.audience import Audience
from memory.query import focus as focusing
from memory.query.focus import focus
from tests.keyword_annotator import KeywordAnnotator
from tests.memory.team import ANA, BOB, DESIGN, GENERAL, START

DAY = 86_400


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(focusing, "ROOM", 6)


def strays(team, score):
    """Hits on matters of their own, days apart."""
    said = [team.say(BOB, f"on the m{day}", ts=START + day * DAY) for day in range(1, 13)]
    return {one.id: score - at / 1000 for at, one in enumerate(said)}


def read(team, hits, audience=None):
    messages = team.memory.messages
    stored = messages.get(team.everything, hits)
    seqs = focus(team.memory, audience or team.everything, {stored[id_].seq: hits[id_] for id_ in hits})
    return {one.text for one in messages.numbered(team.everything, seqs)}


def test_the_best_hit_brings_its_discussion_and_what_follows_before_weak_hits_come_in(team):
    best = team.say(ANA, "paint the fence", ts=START)
    team.say(BOB, "but the shed first", ts=START + 60)
    team.say(BOB, "about the fence again", ts=START + 40 * DAY)
    hits = {best.id: 0.8} | strays(team, 0.3)
    KeywordAnnotator().read(team.memory)
    near = {"paint the fence", "but the shed first", "about the fence again"}
    assert read(team, hits) == near | {"on the m1", "on the m2", "on the m3"}


def test_what_follows_a_hit_is_read_only_as_far_as_it_beats_the_other_hits(team):
    best = team.say(ANA, "paint the fence", ts=START)
    for later in range(1, 6):
        team.say(BOB, f"and the f{later}", ts=START + later)
    hits = {best.id: 0.8} | strays(team, 0.7)
    KeywordAnnotator().read(team.memory)
    near = {"paint the fence", "and the f1", "and the f2", "and the f3"}
    assert read(team, hits) == near | {"on the m1", "on the m2"}


@pytest.mark.parametrize("threaded", [True, False])
def test_a_crowd_is_read_whole_though_other_hits_have_filled_the_room(team, threaded):
    opener = team.say(ANA, "paint the fence", DESIGN)
    votes = [team.say(BOB, f"+1 {n}", DESIGN, reply_to=opener.id if threaded else None) for n in range(40)]
    hits = strays(team, 0.8) | {opener.id: 0.793} | {one.id: 0.2 for one in votes[: 0 if threaded else 4]}
    KeywordAnnotator().read(team.memory)
    assert read(team, hits) >= {one.text for one in votes}


def test_talk_that_is_not_annotated_yet_is_read_up_to_a_long_silence(team):
    said = [team.say(ANA, f"vote {number}", ts=START + number) for number in range(40)]
    team.say(ANA, "next day", ts=START + DAY)
    assert read(team, {said[0].id: 0.8}) == {one.text for one in said}


def test_a_thread_brings_nothing_from_a_channel_that_the_audience_cannot_read(team):
    opener = team.say(ANA, "paint the fence")
    team.say(BOB, "secret", DESIGN, reply_to=opener.id)
    assert read(team, {opener.id: 0.8}, Audience(frozenset({GENERAL}))) == {"paint the fence"}
