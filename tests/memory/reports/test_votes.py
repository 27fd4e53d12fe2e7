import pytest

from memory.discussions.labels import Act
from memory.query.anchor import Intent
from memory.query.kinds import Asks
from memory.reports.ballots import Call, score_in
from tests.memory.reports.conftest import DAY, DEE, ELI, ScriptedRanker
from tests.memory.team import ANA, BOB, CAI, START


def react(team, call, *given):
    for account, emoji in given:
        team.memory.capture.react(call.id, account, emoji)


def test_reactions_and_typed_votes_count_each_person_once(team):
    call = team.tell(CAI, "Raise the beds? 👍 or 👎", Act.QUESTION)
    react(
        team, call, (ANA, "👍"), (ANA, "🎉"), (BOB, "👍"), (DEE, "👎"), (CAI, "👍"), (CAI, "👎"), (ELI, "🎉")
    )
    team.tell(ANA, "+1", Act.VIEW)
    reply = team.reply(Asks.VOTE, "beds")
    assert (reply["lead"], reply["tally"]) == (
        "More voted for it: For 2, Against 1.",
        {"For": 2, "Against": 1},
    )
    assert "picking more than one: Cai." in reply["answer"] and "Eli" not in reply["answer"]
    team.tell(BOB, "no, on second thoughts", Act.VIEW)
    assert team.reply(Asks.VOTE, "beds")["tally"] == {"Against": 2, "For": 1}
    team.tell(ELI, "yes", Act.VIEW)
    assert team.reply(Asks.DISSENT, "beds")["lead"].startswith("A tie")
    assert team.reply(Asks.VOTE)["lead"].startswith("A tie")
    assert "Vote:  A tie" in team.reply(Asks.SUMMARY, "beds")["answer"]


@pytest.mark.parametrize(
    ("text", "first", "second", "tally"),
    [
        ("Wood for the beds?\nCedar / Larch", "Cedar", "Larch", {"Cedar": 2, "Larch": 1}),
        ("Beds: 1️⃣ cedar 2️⃣ larch", "1️⃣", "2️⃣", {"cedar": 2, "larch": 1}),
        ("Beds? 🌲 for cedar, 🍂 for larch", "🌲", "🍂", {"🌲 cedar": 2, "🍂 larch": 1}),
        ("Beds? cedar 🌲 or larch 🍂", "🌲", "🍂", {"🌲 cedar": 2, "🍂 larch": 1}),
        ("Beds? :taco: cedar, :pizza: larch", "🌮", "🍕", {"🌮 cedar": 2, "🍕 larch": 1}),
        ("Raise the beds a foot or so? :+1: for yes", "👍", "👎", {"For": 2, "Against": 1}),
    ],
)
def test_a_polls_answers_and_offered_emoji_are_its_choices(team, text, first, second, tally):
    react(team, team.tell(CAI, text, Act.QUESTION), (ANA, first), (BOB, first), (DEE, second), (ELI, "🎉"))
    assert team.reply(Asks.VOTE, "beds")["tally"] == tally


def test_applause_is_no_vote(team):
    team.tell(ANA, "I like cedar", side="cedar")
    react(team, team.decide(), (ANA, "👍"), (BOB, "👍"))
    reply = team.reply(Asks.VOTE, "beds")
    assert reply["lead"].endswith("I found no votes to count.") and not reply["tally"]


def test_a_typed_vote_follows_a_changed_one_and_yields_to_the_chair(team):
    team.tell(CAI, "Vote on the beds: A) cedar B) larch", Act.QUESTION)
    for account, text in ((ANA, "A"), (BOB, "B, it is cheaper"), (DEE, "larch"), (ELI, "hard to say")):
        team.tell(account, text, Act.VIEW)
    assert team.reply(Asks.VOTE, "beds")["lead"] == "I count: larch 2, cedar 1, and 1 unclear."
    team.tell(ELI, "put me down for A", Act.VIEW)
    team.tell(DEE, "changing my vote to A", Act.VIEW)
    assert team.reply(Asks.VOTE, "beds")["lead"] == "“cedar” has most votes: cedar 3, larch 1."
    team.tell(CAI, "With the postal votes, larch wins four to three", Act.DECISION)
    reply = team.reply(Asks.VOTE, "beds")
    assert "four to three" in reply["lead"] and "cedar 3" not in reply["answer"] and not reply["tally"]


@pytest.mark.parametrize(
    ("call", "reply", "choice"),
    [
        ("Shall we?", "+1 with a note", "For"),
        ("Shall we?", "+10 more things", None),
        ("Shall we?", "you know mine. no", "Against"),
        ("Shall we?", "no idea", None),
        ("Shall we?", "for now I will wait", None),
        ("Shall we?", "> yes\nwho wrote that", None),
        ("Shall we? Yes or no", "+0", "Abstained"),
        ("Theme: 1 ruins 2 night market", "2, for the lanterns", "night market"),
        ("Theme: 1 ruins 2 night market", "2.5 days of work", None),
        ("A) Oslo B) Rome", "a bit far", None),
        ("Party: bowling, karaoke or escape room", "karaoke!", "karaoke"),
        ("Party: bowling, karaoke or escape room", "not karaoke", None),
        ("Shall we meet in Oslo or Rome?", "oslo, by train", "Oslo"),
    ],
)
def test_a_ballot_is_told_by_its_form(call, reply, choice):
    assert Call.of(call).ballot(reply) == choice


@pytest.mark.parametrize(
    ("text", "score"),
    [("lost 2-5", [5, 2]), ("Three for, two against", [3, 2]), ("on 2026-03-04", []), ("from 9 to 11am", [])],
)
def test_a_score_is_no_date_or_time(text, score):
    assert score_in(text) == score


def test_a_vote_with_no_topic_is_the_one_in_the_period_named(team, monkeypatch):
    monkeypatch.setattr(ScriptedRanker, "understand", lambda self, question: Intent(Asks.VOTE, []))
    old = team.tell(CAI, "Raise the beds? 👍 or 👎", Act.QUESTION, ts=START - DAY)
    react(team, old, (ANA, "👍"), (BOB, "👍"))
    new = team.tell(CAI, "Move the shed? 👍 or 👎", Act.QUESTION, matter="shed")
    react(team, new, (ANA, "👎"), (BOB, "👎"))
    assert team.reply(Asks.VOTE)["tally"].get("Against") == 2
    assert team.reply(Asks.VOTE, "how did the vote go yesterday?", now=new.ts + 60)["tally"].get("For") == 2
