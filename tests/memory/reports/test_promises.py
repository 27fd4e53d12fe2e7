"""Audiences, erasure and the screen reach every kind of report."""

import random

import pytest

from memory.audience import in_channel, in_private
from memory.discussions.labels import Act
from memory.query.ask import still_holds
from memory.query.kinds import Asks
from memory.records.corrections import correct_view
from memory.reports.catalogue import REPORTS
from memory.tasks.tracking import track_all
from tests.keyword_tracker import KeywordTracker
from tests.memory.reports.conftest import DEE, ELI
from tests.memory.team import ANA, BOB, CAI, LEADS
from tests.memory.test_audience import APART, random_workspace
from tests.memory.test_erasure import ERASURES, TAIL, WORD

SAYINGS = (
    ("Cedar or {} for the beds?", Act.QUESTION),
    ("{} beds please, as they last much longer", Act.VIEW),
    ("Built the first of the {} beds", Act.DONE),
    ("I'll order the {} beds by Monday", Act.COMMITMENT),
    ("It is {} for the beds", Act.DECISION),
)


def reports(team, audience=None):
    """All that each kind shows."""
    team.answer(Asks.GREETING)
    sum(track_all(team.memory, KeywordTracker()))
    on_no_topic = (Asks.OPEN, Asks.CHANGES, Asks.OVERDUE)
    answers = {kind: team.answer(kind, "?" if kind in on_no_topic else "beds", audience) for kind in REPORTS}
    return {kind: repr((one.report, one.notice, one.evidence, one.votes)) for kind, one in answers.items()}


def stored(team, said):
    return team.memory.messages.get(team.everything, [said.id])[said.id]


@pytest.mark.parametrize("seed", range(2))
def test_no_report_has_a_word_from_a_channel_outside_its_audience(team, seed):
    chance = random.Random(seed)
    channels, _, accounts = random_workspace(chance)
    secrets = {channel: f"zq{number}x" for number, channel in enumerate(channels)}
    with team.memory.db.transaction():
        for account in accounts:
            team.memory.roster.see(account)
        for channel in channels.values():
            team.memory.channels.save(channel)
            for text, act in chance.sample(SAYINGS, 4):
                secret, account = secrets[channel.id], chance.choice(accounts[:4]).id
                team.tell(account, text.format(secret), act, secret, channel=channel.id)
    telling = set()
    private = (in_private(channels, [one], APART) for one in accounts[4:8:3])
    for audience in (in_channel(channels, "s0", APART), *private):
        assert audience.channels < channels.keys()
        for kind, shown in reports(team, audience).items():
            sources = {channel for channel, secret in secrets.items() if secret in shown}
            assert sources <= audience.channels, kind
            telling |= {kind} if sources else set()
    assert len(telling) >= len(REPORTS) - 3


@pytest.mark.parametrize("how", ERASURES)
def test_no_report_has_a_word_that_was_erased(team, how):
    said = team.tell(ANA, f"I'll order {WORD} beds, as they last", Act.VIEW, WORD)
    team.debate()
    assert sum(TAIL in shown for shown in reports(team).values()) > 1
    ERASURES[how](team, said)
    assert TAIL not in repr(reports(team))


def test_a_side_is_not_named_after_a_view_that_is_held_back(team):
    team.debate()
    team.tell(ELI, f"{WORD} beds, to lie in after my surgery", side=WORD)
    team.tell(DEE, "those beds for me as well, please", side=WORD)
    summary = team.reply(Asks.SUMMARY, "beds")["answer"]
    assert "for me as well" in summary and TAIL not in summary


def test_a_stated_view_is_not_quoted_once_it_names_someone_who_has_opted_out(team):
    view = stored(team, team.debate()[1])
    correct_view(team.memory, ANA, "whatever Eli picks", view.channel, view, view, [])
    assert "Eli picks" in team.reply(Asks.SUMMARY, "beds")["answer"]
    team.memory.erasure.opt_out(team.person(ELI), ELI)
    assert "Eli picks" not in repr(reports(team))


def test_a_view_stated_under_a_private_channels_survey_stays_in_that_channel(team):
    view = stored(team, team.debate()[1])
    private = stored(team, team.tell(CAI, "larch beds, given the budget", side="larch", channel=LEADS))
    correct_view(team.memory, ANA, f"larch, given the {WORD}", LEADS, private, view, [])
    assert TAIL not in repr(reports(team))
    assert TAIL in team.reply(Asks.SUMMARY, "beds", team.memory.channel_audience(LEADS))["answer"]


def test_a_list_of_tasks_no_longer_holds_once_an_owner_opts_out(team):
    team.tell(ANA, "Bob, build the beds please", Act.COMMITMENT)
    reports(team)
    answer = team.answer(Asks.TASKS, "beds")
    assert answer.tasks and still_holds(team.memory, team.everything, answer)
    team.memory.erasure.opt_out(team.person(BOB), BOB)
    assert not still_holds(team.memory, team.everything, answer)
