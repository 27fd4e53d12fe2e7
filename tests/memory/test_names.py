"""Which of someone's names an erasure reaches, and which words it leaves to the team."""

import time

import pytest

from memory.chat.mentions import find_mentions
from memory.chat.names import BRIEF_SECONDS
from memory.errors import SaysoError
from memory.store import Memory
from memory.types import GROUP
from tests.keyword_screen import KeywordScreen
from tests.memory.team import ANA, BOB, DESIGN, HashEmbedder
from writer.encoders.saliency import to_pair

MARA = "slack:mara"


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "data", HashEmbedder(), screen=KeywordScreen("diagnosed")) as opened:
        yield opened


def assert_erasure_reaches(team, reached, spared):
    for text in (*reached, *spared):
        team.note(ANA, text, owner=GROUP)
    assert len(team.chains()) == len(reached) + len(spared)
    team.memory.erasure.opt_out(team.person(MARA), MARA)
    assert team.chains() == [[text] for text in spared]
    for text in (*reached, *spared):
        team.say(BOB, text, DESIGN)
    team.write()
    assert team.chains() == [[text] for text in spared] * 2


@pytest.mark.parametrize(
    ("name", "reached", "spared"),
    [
        ("Jo Li", ["Jo owns billing", "Search goes to Li"], ["Join the lint rota"]),
        ("Kofi Mensah", ["Mensah owns billing"], []),
        ("Dana Price", ["Billing goes to Price"], ["We raise the price", "Price list goes out Monday"]),
        ("Ruby", ["Ruby owns billing"], ["We move to Ruby 3.4", "Search is written in Ruby"]),
        ("Ruby", ["Billing goes to Ruby on Monday"], ["We go with Ruby on Rails", "We pin all Ruby gems"]),
        (
            "Cassandra Vale",
            ["We grant Cassandra API access"],
            ["We keep Apache Cassandra", "Two Cassandra clusters stay"],
        ),
        ("Tom Jenkins", ["Jenkins is away"], []),
        ("ledger", ["Billing goes to ledger"], ["We keep the ledger"]),
    ],
)
def test_erasure_reaches_short_names_and_surnames_and_spares_things(team, name, reached, spared):
    team.join(MARA, name)
    assert_erasure_reaches(team, reached, spared)


@pytest.mark.parametrize("tool", ["Jenkins", "Hudson"])
def test_erasure_spares_a_surname_that_the_team_uses_for_a_tool(team, tool):
    team.join(MARA, f"Mara {tool}")
    for text in (f"the nightly build runs in {tool}", f"I restarted {tool} again"):
        team.say(BOB, text)
    reached = [f"Mara {tool} owns billing", "Mara owns search", f"{tool} lost her badge"]
    assert_erasure_reaches(team, reached, [f"{tool} is slow"])


def test_a_surname_that_the_team_also_calls_someone_by_is_erased(team):
    team.join(MARA, "Mara Jenkins")
    for text in ("it runs in Jenkins", "I restarted Jenkins", "ask Jenkins about lunch"):
        team.say(BOB, text)
    assert_erasure_reaches(team, ["Jenkins owns billing"], [])


@pytest.mark.parametrize(
    "names",
    [
        ["Mara", "Kubernetes Queen", "Mara"],
        ["Mara", "Kubernetes Queen"],
        ["Kubernetes Queen", "Mara"],
        ["Mara", "Kubernetes King"],
        ["Mara", "Captain Kubernetes"],
        ["Mara", "Kubernetes Whisperer", "Mara"],
        ["Mara", "Kubernetes", "Mara"],
        ["Mara", "Mara (Kubernetes)"],
    ],
    ids=" > ".join,
)
def test_a_nickname_takes_no_word_from_the_team(team, names):
    for name in names:
        team.join(MARA, name)
    team.say(MARA, "hello")
    roster, everything = team.memory.roster, team.everything
    assert find_mentions(roster, everything, "What did we decide about Kubernetes?") == []
    nickname = next(name for name in names if name != "Mara")
    reached = ["Mara owns billing", f"Search goes to @{nickname}"]
    assert_erasure_reaches(team, reached, ["We deploy on Kubernetes", "Kubernetes runs staging"])


def test_nor_does_a_display_name_an_alias_or_a_name_that_an_admin_took_back(team):
    roster = team.memory.roster
    roster.alias(team.join(MARA, "Mara Okafor", aliases=("Docker Ninja",)), "Terraform Wizard")
    for name in ("Grafana", "Mara Okafor"):
        roster.rename(team.person(MARA), name)
    assert roster.named("Docker") == roster.named("Terraform") == []
    spared = ["Docker stays", "Terraform stays", "Grafana stays"]
    assert_erasure_reaches(team, ["Docker Ninja owns billing", "Terraform Wizard owns search"], spared)


def test_a_word_that_the_team_already_used_stays_the_teams(team):
    team.join(MARA, "Mara")
    team.say(BOB, "Kubernetes is slow today")
    team.join(MARA, "Kubernetes")
    assert_erasure_reaches(team, ["Ask Kubernetes for billing access"], ["Kubernetes runs staging"])


def test_names_that_someone_really_went_by_are_reached(team, monkeypatch):
    for name in ("Mara Okafor", "Zorblax"):
        team.join(MARA, name)
    with monkeypatch.context() as patch:
        later = time.time() + BRIEF_SECONDS + 1
        patch.setattr(time, "time", lambda: later)
        team.join(MARA, "Mara Bridge")
    assert_erasure_reaches(team, ["Okafor owns billing", "Zorblax owns search", "Bridge owns design"], [])


def test_a_removed_alias_stays_removed_until_an_admin_adds_it(team):
    roster = team.memory.roster
    roster.unalias(team.join(MARA, "Mara Jenkins", aliases=("Zephyr",)), "zephyr")
    roster.unalias(team.person(MARA), "Jenkins")
    assert team.join(MARA, "Mara Jenkins", aliases=("Zephyr",)).aliases == ()
    assert roster.named("Zephyr") == roster.named("Jenkins") == roster.starting_with("zep", 5) == []
    assert_erasure_reaches(team, ["Mara Jenkins owns billing"], ["Zephyr ships Monday", "Jenkins stays"])
    roster.alias(team.person(MARA), "Zephyr")
    assert roster.named("Zephyr") == [team.person(MARA)]


@pytest.mark.parametrize(("alias", "reason"), [("ana", "Rename them first"), ("Bob", "not known as Bob")])
def test_only_an_alias_can_be_removed(team, alias, reason):
    with pytest.raises(SaysoError, match=reason):
        team.memory.roster.unalias(team.person(ANA), alias)


def test_a_shared_first_name_means_whom_the_message_names_in_full(team):
    for account, name in ((MARA, "Alex Chen"), ("slack:kim", "Alex Kim")):
        team.join(account, name)
        team.say(account, "hello")
    team.note(ANA, "Alex Kim takes search", content="Alex takes search", owner=GROUP)
    team.note(ANA, "Alex Chen takes billing", content="Alex takes billing", owner=GROUP)
    team.note(ANA, "Alex takes design", owner=GROUP)
    assert len(team.chains()) == 3
    team.memory.erasure.person(team.person(MARA))
    assert team.chains() == [["Alex takes search"]]


def test_a_record_that_calls_someone_she_is_reached(team):
    team.join(MARA, "Mara")
    team.note(ANA, "Ask Mara, she owns billing", content="she owns billing", owner=GROUP)
    team.note(BOB, "Mara is right, Postgres suits my service", content="Postgres suits his service")
    assert len(team.chains()) == 2
    team.memory.erasure.person(team.person(MARA))
    assert team.chains() == [["Postgres suits his service"]]


def test_a_remark_on_someone_by_surname_is_not_about_the_speaker(team):
    team.join(MARA, "Kofi Mensah")
    team.say(MARA, "hello")
    team.note(ANA, "Mensah owns billing", owner="Kofi Mensah")
    [item] = [item for item in team.writer.jobs[-1].items if item.message.account == ANA]
    assert to_pair(item)[0] == "john owns billing"
    team.note(ANA, "Mensah was diagnosed with cancer")
    assert [(one.owner_name, one.content) for [one] in team.memory.records.all(team.everything)] == [
        ("Kofi Mensah", "Mensah owns billing")
    ]
