import random

import pytest

from memory.types import GROUP, Layer
from tests.memory.team import ANA, BOB, DESIGN, GENERAL, LEADS, START

OLD, NEW = "I prefer Mongo for the ledger", "I prefer Postgres for the ledger"


def test_an_update_appends_and_code_sets_the_source(team):
    first = team.note(ANA, OLD)
    second = team.note(ANA, NEW, DESIGN, updates="Mongo")
    old, new = team.chain(NEW)
    assert (old.supersedes, new.supersedes) == (None, old.id)
    assert (old.from_ids, new.from_ids) == ((first.id,), (second.id,))
    assert (new.source_name, new.layer, new.ts, new.channel) == ("Ana", Layer.CORE, second.ts, DESIGN)


def test_late_backfill_does_not_displace_newer_state(team):
    team.note(ANA, OLD, ts=START)
    team.note(ANA, NEW, ts=START + 900, updates="Mongo")
    team.note(ANA, "I prefer Redis for the ledger", ts=START + 300, updates="Mongo")
    assert team.chains() == [[OLD, "I prefer Redis for the ledger", NEW]]


def test_an_erased_update_brings_its_predecessor_back(team):
    team.note(ANA, OLD)
    team.memory.erasure.messages([team.note(ANA, NEW, updates="Mongo").id])
    assert team.chains() == [[OLD]]


def test_a_private_update_does_not_show_through(team):
    team.note(ANA, OLD)
    team.note(ANA, "I prefer Oracle for the ledger", LEADS, updates="Mongo")
    public, hidden = team.memory.channel_audience(GENERAL), team.chain("I prefer Oracle for the ledger")[-1]
    assert team.chains(public) == [[OLD]]
    assert team.memory.records.chain_of(public, hidden.id) == []
    team.note(ANA, NEW, updates="Mongo")
    [[old, new]] = team.memory.records.all(public)
    assert new.supersedes == old.id


def test_a_denial_stands_beside_the_hearsay(team):
    team.note(ANA, "Bob hates Postgres", owner="Bob")
    team.note(BOB, "I like Postgres", updates="hates")
    [[claim], [denial]] = team.memory.records.owned_by(team.everything, team.person(BOB).id)
    assert (claim.source_name, claim.hearsay, claim.layer) == ("Ana", True, Layer.PROFILE)
    assert (denial.source_name, denial.hearsay, denial.layer) == ("Bob", False, Layer.CORE)


def test_anyone_can_update_a_group_decision(team):
    team.note(ANA, "We launch on Monday", owner=GROUP)
    team.note(BOB, "We launch on Friday", owner=GROUP, updates="Monday")
    assert [one.source_name for one in team.chain("We launch on Friday")] == ["Ana", "Bob"]


def test_editing_a_superseded_message_does_not_make_it_current(team):
    first = team.note(ANA, OLD)
    team.note(ANA, NEW, updates="Mongo")
    team.edit(first, f"{OLD}, by the way")
    team.write()
    assert team.chains() == [[OLD, NEW]]


@pytest.mark.parametrize("seed", range(3))
def test_each_audience_sees_the_newest_of_its_own_records(team, seed):
    chance, said = random.Random(seed), []
    team.note(ANA, "I prefer ledger plan 100", ts=START)
    for number in chance.sample(range(101, 200), 8):
        text, channel = f"I prefer ledger plan {number}", chance.choice([GENERAL, DESIGN, LEADS])
        said.append(team.note(ANA, text, channel, START + number, updates="ledger"))
    team.memory.erasure.messages([said.pop().id, said.pop(0).id])
    for here in (GENERAL, LEADS):
        audience = team.memory.channel_audience(here)
        visible = sorted(one.text for one in said if one.channel in audience.channels)
        assert team.chains(audience) == [["I prefer ledger plan 100", *visible]]
