from dataclasses import replace

import pytest

from memory.chat.capture import Outcome
from tests.memory.team import ANA, BOB, GENERAL

NEW = "slack:moved"


def moved(message):
    return replace(message, id=message.id.replace(GENERAL, NEW), channel=NEW)


def hear_new_id(team):
    team.memory.channels.save(replace(team.memory.channels.get(GENERAL), id=NEW))


def test_everything_follows_a_channel_to_its_new_id(team):
    memory, message, gone = team.memory, team.note(ANA, "I prefer Postgres"), team.say(BOB, "oops")
    team.say(BOB, "why?", thread=message.id)
    memory.segments.close_ready()
    memory.capture.react(message.id, BOB, "+1")
    memory.erasure.messages([gone.id])
    memory.journal.note_reply(f"{GENERAL}:reply", [message.id])
    memory.channels.change_id(GENERAL, NEW)
    audience, message = memory.channel_audience(NEW), moved(message)
    assert memory.channels.get(GENERAL) is None
    assert team.chain("I prefer Postgres")[0].from_ids == (message.id,)
    assert [one.text for one in memory.messages.in_thread(audience, message.id, 5)] == ["why?"]
    assert (memory.messages.count(audience), len(memory.messages.reactions(audience, [message.id]))) == (2, 1)
    assert memory.segments.next().channel == NEW
    assert [memory.capture.store(one) for one in (message, moved(gone))] == [
        Outcome.DUPLICATE,
        Outcome.ERASED,
    ]
    memory.erasure.messages([message.id])
    assert memory.journal.stale_replies() == [f"{NEW}:reply"]


def test_what_was_heard_under_both_ids_is_kept_once_and_erased_under_both(team):
    memory = team.memory
    twice, early, late = (team.say(ANA, text) for text in ("twice", "deleted early", "deleted late"))
    team.say(ANA, "once")
    memory.erasure.messages([early.id])
    hear_new_id(team)
    memory.capture.store(moved(twice))
    memory.capture.store(moved(early))
    memory.erasure.messages([moved(late).id])
    memory.channels.change_id(GENERAL, NEW)
    assert sorted(team.texts()) == ["once", "twice"]
    assert memory.messages.count(team.everything) == 2


def test_a_purge_and_a_switch_outlast_the_change(team):
    memory, message = team.memory, team.say(ANA, "purged")
    memory.erasure.channel(GENERAL)
    hear_new_id(team)
    memory.channels.switch(NEW, False)
    memory.capture.store(replace(moved(message), id=f"{NEW}:never-seen"))
    memory.channels.change_id(GENERAL, NEW)
    assert (team.texts(), memory.channels.switched(NEW)) == ([], False)


@pytest.mark.parametrize(
    ("heard", "now"),
    [("ab bc", "c"), ("bc ab", "c"), ("ab bc ab", "c"), ("ab ba", "a"), ("ab bc ca", "a")],
)
def test_every_earlier_id_leads_to_the_current_one(team, heard, now):
    channels, ids = team.memory.channels, {"a": GENERAL, "b": NEW, "c": "slack:again"}
    team.say(ANA, "hello")
    for old, new in heard.split():
        channels.change_id(ids[old], ids[new])
    assert channels.moves() == {ids[one]: ids[now] for one in set(heard) - {" ", now}}
    assert team.memory.db.column("SELECT channel FROM messages") == [ids[now]]
