import pytest

from memory.records.grounding import terms, unsupported
from memory.store import Memory
from memory.types import GROUP, Kind, Policy
from memory.writing.job import Action, Operation
from tests.memory.team import ANA, BOB, CAI, DESIGN, Team, Writes

SAID = "I prefer Postgres, and Bob wants 3 replicas"


def action(team, message, content, owner=ANA, kind=Kind.STANCE, **more):
    operation = Operation.UPDATE if "target" in more else Operation.ADD
    return Action(operation, message, owner and team.person(owner).id, kind, content, **more)


@pytest.mark.parametrize(
    ("reason", "bad"),
    [
        ("not in the segment", {"message": "slack:nowhere"}),
        ("too long", {"content": "Postgres " * 60}),
        ("too vague", {"content": "Thinks that is a good idea"}),
        ("not named", {"owner": CAI, "kind": Kind.OBSERVATION}),
        ("does not suit", {"kind": Kind.DECISION}),
        ("does not suit", {"owner": BOB}),
        ("does not suit", {"owner": None}),
        ("not shown", {"context": ("slack:nowhere",)}),
        ("not in its messages", {"content": "Wants 4 replicas"}),
        ("not in its messages", {"content": "Prefers Postgres from Tuesday"}),
        ("not in its messages", {"content": "Prefers Postgres to Zanzibar"}),
        ("shares no word", {"content": "Loves the long summer"}),
        ("not shown", {"target": "ffffffff"}),
    ],
)
def test_a_bad_action_costs_only_itself(team, reason, bad):
    team.note(CAI, "I like Zanzibar", DESIGN)
    good = {"message": team.say(ANA, SAID).id, "content": "Prefers Postgres"}
    [tally] = team.write(Writes(lambda job: [action(team, **good | bad), action(team, **good)]))
    [refusal] = tally.refused
    assert reason in refusal
    assert team.chains() == [["I like Zanzibar"], ["Prefers Postgres"]]


def test_a_repeated_action_is_stored_once_and_a_second_claim_is_kept(team):
    message = team.say(ANA, "I prefer Postgres and dislike Redis")
    contents = ["Prefers Postgres", "prefers postgres.", "Dislikes Redis"]
    [tally] = team.write(Writes(lambda job: [action(team, message.id, one) for one in contents]))
    assert (tally.added, tally.refused) == (2, {"already recorded": 1})


def test_nobody_updates_someone_elses_record(team):
    team.note(ANA, "We use Postgres", owner=GROUP)
    head = team.chain("We use Postgres")[0]
    claim, other = team.say(ANA, "Bob hates Postgres"), team.say(BOB, "I like Postgres")
    actions = [
        action(team, claim.id, "Hates Postgres", BOB, Kind.OBSERVATION),
        action(team, other.id, "Likes Postgres", BOB, target=claim.id),
        action(team, other.id, "Likes Postgres", BOB, target=head.id),
    ]
    [tally] = team.write(Writes(lambda job: actions))
    assert tally.refused == {"it updates someone else's record": 2}


def test_borrowed_words_cite_the_message_that_they_came_from(team):
    team.writer.on("same here", "Also prefers Postgres")
    context, claim = team.say(ANA, "I prefer Postgres"), team.say(BOB, "same here")
    team.write()
    [record] = team.chain("Also prefers Postgres")
    assert (record.from_ids, record.source_name) == ((claim.id, context.id), "Bob")


def test_quoted_words_are_not_the_posters_view(team):
    team.writer.on("no way", "Prefers Mongo")
    team.say(ANA, "> I prefer Mongo\nno way")
    [tally] = team.write()
    assert (tally.refused.total(), team.chains()) == (1, [])


def test_person_records_can_be_switched_off(tmp_path, embedder):
    with Memory(tmp_path / "data", embedder, Policy(person_records=False)) as memory:
        team = Team(memory)
        team.note(ANA, "I prefer Redis")
        team.note(ANA, "We use Postgres", owner=GROUP)
        assert team.chains() == [["We use Postgres"]]


@pytest.mark.parametrize(
    ("sentence", "source", "rests"),
    [
        ("Needs 400 GB", "need 400GB", True),
        ("Wants three replicas", "3 replicas", True),
        ("Leaves on 4 September", "leaving sept 4th", True),
        ("Wants 30 replicas", "3 replicas", False),
        ("Leaves in March", "leaving in April", False),
        ("Agrees with Priya", "agreed", False),
        ("Prefers kubernetes", "prefer containers", False),
        ("想迁移数据库", "我想迁移数据库", True),
        ("喜欢红色汽车", "我想迁移数据库", False),
    ],
)
def test_names_numbers_dates_and_rare_words_need_a_source(sentence, source, rests):
    assert (not unsupported(sentence, terms([source]))) is rests
