import time

import pytest

from memory.errors import SaysoError
from memory.records.corrections import correct, remove
from memory.types import CORRECTION, GROUP
from tests.memory.team import ANA, BOB, GENERAL, LEADS

WRONG, RIGHT = "I prefer Mongo", "Prefers Postgres"


def test_a_correction_becomes_the_head_and_cites_its_author(team):
    team.note(ANA, WRONG)
    correct(team.memory, team.chain(WRONG), ANA, RIGHT)
    old, new = team.chain(RIGHT)
    [message] = team.memory.messages.get(team.everything, new.from_ids).values()
    assert (new.model, new.supersedes, message.speaker, message.text) == (CORRECTION, old.id, "Ana", RIGHT)
    assert team.waiting() == 0


def test_a_correction_has_the_audience_of_what_it_corrects(team):
    team.note(ANA, WRONG, LEADS)
    correct(team.memory, team.chain(WRONG), ANA, RIGHT)
    public = team.memory.channel_audience(GENERAL)
    assert (team.chains(public), team.texts(public)) == ([], [])


def test_a_correction_of_hearsay_stands_beside_it(team):
    team.note(ANA, "Bob hates Postgres", owner="Bob")
    correct(team.memory, team.chain("Bob hates Postgres"), BOB, RIGHT)
    assert team.chains() == [["Bob hates Postgres"], [RIGHT]]
    assert not team.chain(RIGHT)[0].hearsay


@pytest.mark.parametrize("owner", [None, GROUP])
def test_the_writer_does_not_undo_a_correction(team, owner):
    message = team.note(ANA, WRONG, owner=owner)
    correct(team.memory, team.chain(WRONG), ANA, RIGHT)
    team.edit(message, f"{WRONG}!")
    team.note(ANA, "I like Mongo a lot", ts=time.time() + 60, owner=owner, updates="Mongo")
    assert team.chains() == [[WRONG, RIGHT], ["I like Mongo a lot"]]


@pytest.mark.parametrize("text", [" ", "x" * 501])
def test_a_correction_needs_a_sensible_length(team, text):
    team.note(ANA, WRONG)
    with pytest.raises(SaysoError, match="1 to 500"):
        correct(team.memory, team.chain(WRONG), ANA, text)


def test_an_erased_record_cannot_be_corrected(team):
    message, chain = team.note(ANA, WRONG), team.chain(WRONG)
    team.memory.erasure.messages([message.id])
    with pytest.raises(SaysoError, match="erased meanwhile"):
        correct(team.memory, chain, ANA, RIGHT)


def test_removal_covers_the_whole_chain_and_the_writer_does_not_undo_it(team):
    memory, first = team.memory, team.note(ANA, WRONG)
    team.note(ANA, "I prefer Oracle", LEADS, updates="Mongo")
    correct(memory, team.chain("I prefer Oracle"), ANA, RIGHT)
    memory.journal.note_reply("slack:reply", [first.id])
    remove(memory, memory.records.all(memory.channel_audience(GENERAL))[0])
    assert (team.texts(), memory.journal.stale_replies()) == ([WRONG, "I prefer Oracle"], ["slack:reply"])
    assert memory.messages.withheld([first.id]) == {(first.id, team.person(ANA).id)}
    team.edit(first, f"{WRONG}!")
    team.write()
    assert team.chains() == []


def test_a_removed_claim_does_not_return_as_the_context_of_another(team):
    team.note(ANA, WRONG)
    remove(team.memory, team.chain(WRONG))
    team.writer.on("still do", "Still prefers Mongo")
    team.say(ANA, "I still do")
    [tally] = team.write()
    assert tally.refused == {"a record of this was removed": 1}


def test_removal_spares_other_peoples_records_from_the_same_message(team):
    team.writer.on("Bob hates Redis", owner="Bob").on("I like Redis")
    message = team.say(ANA, "Bob hates Redis but I like Redis")
    team.write()
    remove(team.memory, team.chain("Bob hates Redis"))
    assert team.chains() == [["I like Redis"]]
    team.edit(message, f"{message.text}!")
    team.write()
    assert team.chains() == [["I like Redis"]]


def test_after_unlinking_each_person_controls_only_their_own_part_of_a_chain(team):
    memory = team.memory
    memory.roster.link(team.person(ANA), [BOB])
    anas = team.note(ANA, WRONG)
    team.note(BOB, "I prefer Redis", updates="Mongo")
    memory.roster.unlink(BOB)
    correct(memory, team.chain("I prefer Redis"), BOB, RIGHT)
    assert team.chains() == [[WRONG], ["I prefer Redis", RIGHT]]
    remove(memory, team.chain(RIGHT))
    assert (team.chains(), memory.messages.withheld([anas.id])) == ([[WRONG]], set())
