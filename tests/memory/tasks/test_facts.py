"""Plain questions that a task, or a run of decisions, answers better than one message."""

import pytest

from memory.discussions.annotating import annotate_all
from memory.query.anchor import Asking
from memory.query.ask import ask
from memory.query.compose import Composer
from memory.tasks.tracking import track_all
from tests.keyword_tracker import KeywordTracker
from tests.memory.team import ANA, BOB, CAI, START


@pytest.fixture
def lead(team, ranking, annotator):
    def lead(question):
        team.memory.indexing.embed_batch()
        sum(annotate_all(team.memory, annotator))
        sum(track_all(team.memory, KeywordTracker()))
        answer = ask(team.memory, team.everything, question, ranking, Asking(now=START + 3600))
        return Composer(answer.anchor.zone).lead(answer)

    return lead


def test_who_and_when_are_answered_from_the_task(team, lead):
    team.say(ANA, "Can someone get three quotes for the lease by Friday?")
    team.say(BOB, "On it")
    assert lead("Who is getting quotes for the lease?") == "Bob seems to have that task."
    assert lead("When are the lease quotes due?") == "It is due Fri 17 Nov."
    assert "task" not in lead("Who asked for quotes for the lease?")


def test_a_matter_that_was_put_off_is_neither_a_yes_nor_a_no(team, lead):
    team.say(ANA, "Should we stop taking cash?")
    team.say(CAI, "No decision on cash yet, let's come back to it next week.", ts=START + 900)
    assert lead("Are we taking cash?").startswith("Cai: “No decision")


def test_decisions_on_no_topic_are_listed(team, lead):
    team.say(ANA, "Should we repair the coffee machine or lease a new one?")
    team.say(BOB, "Lease a new one. That's the third repair this year.")
    team.say(CAI, "Decided: we lease a new coffee machine.")
    assert lead("What did we decide this week?").startswith("I found 1 decision since")
