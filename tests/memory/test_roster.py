import pytest

from memory.audience import Audience
from memory.errors import SaysoError
from memory.types import GROUP
from tests.memory.team import ANA, BOB, CAI, GENERAL, LEADS


def ids(people):
    return [person.id for person in people]


def test_a_platform_rename_keeps_the_person_and_the_old_name(team):
    team.note(ANA, "I prefer Postgres")
    before = team.person(ANA)
    after = team.join(ANA, "Anabel Reyes")
    assert (after.id, after.name, after.aliases) == (before.id, "Anabel Reyes", ("Ana",))
    assert team.chain("I prefer Postgres")[0].owner_name == "Anabel Reyes"
    for name in ("ana", "@Anabel", "ANABEL  réyes", ANA, f"#{after.id}"):
        assert ids(team.memory.roster.named(name)) == [after.id]


def test_a_chosen_name_outlasts_a_platform_rename(team):
    team.memory.roster.rename(team.person(ANA), "Annie")
    assert team.join(ANA, "ana_2").name == "Annie"


def test_a_shared_alias_finds_both_people(team):
    for account in (ANA, BOB):
        team.memory.roster.alias(team.person(account), "Chief")
    assert [one.name for one in team.memory.roster.named("chief")] == ["Ana", "Bob"]


@pytest.mark.parametrize("name", ["", " \n", GROUP, "x" * 81])
def test_bad_names_are_refused(team, name):
    for change in (team.memory.roster.rename, team.memory.roster.alias):
        with pytest.raises(SaysoError, match="A name needs"):
            change(team.person(ANA), name)


@pytest.mark.parametrize(
    ("given", "kept"),
    [(GROUP, "Group"), ("", "slack:x"), ("a\nb\0", "a b"), ("Jo\ud83d", "Jo\ufffd"), ("🙂", "🙂")],
)
def test_any_platform_name_is_stored_safely(team, given, kept):
    person = team.join("slack:x", given)
    assert person.name == kept
    assert team.memory.roster.named(kept) == [person]


def test_linking_joins_records_and_widens_no_access(team):
    team.note(ANA, "I prefer Postgres", LEADS)
    team.note(BOB, "I prefer Redis")
    memory = team.memory
    memory.roster.set_admin(ANA, True)
    memory.roster.link(team.person(ANA), [BOB])
    assert team.person(BOB).accounts == (ANA, BOB)
    assert len(memory.roster.everyone()) == 2
    assert len(memory.records.owned_by(team.everything, team.person(ANA).id)) == 2
    assert team.chains(memory.private_audience([BOB])) == [["I prefer Redis"]]
    assert not memory.roster.is_admin(BOB)


def test_unlinking_gives_each_account_its_own_records_back(team):
    roster = team.memory.roster
    roster.link(team.person(ANA), [BOB])
    team.note(ANA, "I prefer Postgres")
    team.note(BOB, "I prefer Redis", updates="Postgres")
    assert team.chains() == [["I prefer Postgres", "I prefer Redis"]]
    bob = roster.unlink(BOB)
    assert team.chains() == [["I prefer Postgres"], ["I prefer Redis"]]
    assert team.memory.records.owned_by(team.everything, bob.id) == [team.chain("I prefer Redis")]


def test_unlinking_the_account_that_gave_the_name_takes_the_name_along(team):
    team.memory.roster.link(team.person(ANA), [BOB])
    team.memory.roster.unlink(ANA)
    assert (team.person(ANA).name, team.person(BOB).name) == ("Ana", "Bob")


def test_a_chosen_name_still_finds_its_person_after_unlinking(team):
    roster = team.memory.roster
    roster.link(team.person(ANA), [BOB])
    roster.rename(team.person(ANA), "Robin")
    roster.unlink(ANA)
    assert roster.named("Robin") == [team.person(BOB)]


@pytest.mark.parametrize(("account", "reason"), [(ANA, "only account"), ("slack:nobody", "no account")])
def test_unlinking_needs_a_linked_account(team, account, reason):
    with pytest.raises(SaysoError, match=reason):
        team.memory.roster.unlink(account)


def test_merging_someone_without_an_account_keeps_their_role_and_hearsay(team):
    added = team.memory.roster.add("Dinesh")
    team.memory.roster.set_role(added, "designer")
    team.note(ANA, "Dinesh likes Figma", owner="Dinesh")
    team.memory.roster.link(team.person(CAI), added.accounts)
    assert team.person(CAI).role == "designer"
    assert team.chain("Dinesh likes Figma")[0].owner == team.person(CAI).id


@pytest.mark.parametrize(("keeper", "other"), [(ANA, BOB), (BOB, ANA)])
def test_someone_who_opted_out_is_not_merged_with_someone_who_did_not(team, keeper, other):
    team.memory.erasure.opt_out(team.person(BOB), BOB)
    with pytest.raises(SaysoError, match="Bob has opted out"):
        team.memory.roster.link(team.person(keeper), [other])
    assert (team.person(ANA).opted_out, team.person(BOB).opted_out) == (False, True)


def test_a_person_has_left_when_all_their_accounts_have(team):
    roster = team.memory.roster
    roster.link(team.person(ANA), [BOB])
    assert not team.join(ANA, "Ana", left=True).left
    assert team.join(BOB, "Bob", left=True).left
    roster.mark_left(team.person(CAI))
    assert roster.brief(ids(roster.everyone())) == []


def test_people_are_known_only_where_they_read_or_spoke(team):
    dee, roster = team.join("slack:dee", "Dee"), team.memory.roster
    team.say("slack:dee", "hello", LEADS)
    assert roster.known_to(team.memory.channel_audience(GENERAL), [dee]) == []
    assert roster.known_to(Audience(frozenset({LEADS})), [dee, team.person(BOB)]) == [dee]
