"""What each report says, and what none may."""

from dataclasses import replace

import pytest

from memory.discussions.labels import Act
from memory.query.ask import still_holds
from memory.query.kinds import Asks
from memory.records.corrections import correct, remove
from memory.reports.report import MOST_LINES
from memory.tasks.tracking import track_all
from memory.types import GROUP, Kind
from tests.keyword_tracker import KeywordTracker
from tests.memory.reports.conftest import DAY, ELI
from tests.memory.team import ANA, BOB, CAI, DESIGN, LEADS, START
from writer.runtime.trust import NO_TRUST
from writer.wording import may_improve

ON_A_TOPIC = (Asks.SUMMARY, Asks.DISSENT, Asks.AGREEMENT, Asks.REASONS, Asks.SILENT, Asks.VOTE, Asks.EXPERT)
QUESTIONS = [
    *((kind, "cedar beds") for kind in (*ON_A_TOPIC, Asks.SEARCH)),
    (Asks.OPEN, "?"),
    (Asks.CHANGES, "?"),
]


def ids(*messages):
    return {one.id for one in messages}


def test_a_summary_leads_with_the_decision_and_keeps_to_its_matter(team):
    said = team.debate()
    team.tell(ELI, "The shed roof leaks", matter="shed")
    said += [team.tell(ELI, "Cedar is in stock until May"), team.decide()]
    reply = team.reply(Asks.SUMMARY, "beds")
    assert reply["lead"].startswith("Decided: “Cedar it is” (Cai")
    assert set(reply["from_ids"]) == ids(*said) == set(reply["evidence"])
    assert "larch:  “larch, because it is much cheaper” (Bob" in reply["answer"]
    assert not may_improve(team.answer(Asks.SUMMARY, "beds"), NO_TRUST)


def test_a_summary_with_no_topic_is_of_its_thread(team):
    team.debate()
    first = team.tell(ELI, "The shed roof leaks", matter="shed")
    fixed = team.tell(
        BOB, "Patched it with felt", Act.DONE, matter="shed", thread=first.id, reply_to=first.id
    )
    reply = team.reply(Asks.SUMMARY, thread=first.id)
    assert set(reply["from_ids"]) == ids(first, fixed) and "Patched it" in reply["lead"]
    team.tell(ELI, "The gate has a new lock", matter="gate", channel=DESIGN)
    outside = team.reply(Asks.SUMMARY)["answer"]
    assert "Patched it" in outside and "gate" not in outside


@pytest.mark.parametrize(("kind", "topic"), [(Asks.SUMMARY, "beds"), (Asks.CHANGES, "?")])
def test_a_matters_open_tasks_are_listed_with_their_buttons(team, kind, topic):
    team.debate()
    team.tell(BOB, "I'll order the timber", Act.COMMITMENT)
    team.answer(kind, topic)
    sum(track_all(team.memory, KeywordTracker()))
    answer = team.answer(kind, topic)
    [(at, task)] = answer.tasks.items()
    assert task.owner.name == answer.report[at].label == "Bob" and task.opener in answer.evidence
    assert answer.report[at - 1].label == "Who does what"


def test_only_what_is_debated_and_undecided_is_open(team):
    said = team.debate()
    team.tell(ELI, "The shed roof leaks", matter="shed")
    reply = team.reply(Asks.OPEN)
    assert "1 matter looks open" in reply["lead"] and set(reply["from_ids"]) == ids(*said)
    assert team.reply(Asks.OPEN, "shed") == reply  # No decision says that this topic was meant.
    team.decide(channel=LEADS)
    assert team.reply(Asks.OPEN) == reply  # A private decision does not show through.
    team.decide(channel=DESIGN)
    assert team.reply(Asks.OPEN)["answer"].startswith("I found no open matter")
    assert team.reply(Asks.OPEN, "beds")["lead"].startswith("I found nothing open on that. Decided: “Cedar")


def test_catching_up_keeps_to_its_period(team):
    team.debate()
    team.tell(ELI, "The shed roof leaks", matter="shed")
    decided = team.decide(ts=START + 20 * DAY)
    news = team.tell(ELI, "The gate has a new lock", matter="gate", ts=START + 20 * DAY)
    reply = team.reply(Asks.CHANGES, now=START + 21 * DAY)
    assert reply["lead"].endswith(": 1 decision and 1 other matter.")
    assert ids(decided, news) <= set(reply["from_ids"]) and "shed" not in reply["answer"]


def test_dissent_names_only_those_who_still_disagree(team):
    *_, bob, dee = team.debate()
    reply = team.reply(Asks.DISSENT, "cedar beds")
    assert reply["lead"] == "Bob seems to disagree." and bob.id in reply["from_ids"]
    assert dee.id not in reply["from_ids"]
    assert team.reply(Asks.AGREEMENT, "beds Ana")["lead"] == "Dee seems to agree with Ana."
    team.tell(BOB, "fine, you have convinced me", side="cedar")
    assert team.reply(Asks.DISSENT, "cedar beds")["lead"] == "I found nobody who disagrees."


def test_reasons_are_those_of_the_side_that_won(team):
    team.debate()
    assert team.reply(Asks.REASONS, "beds")["lead"] == "I found no decision on that."
    team.decide()
    reply = team.reply(Asks.REASONS, "beds")
    assert "Cedar it is" in reply["lead"] and "lasts twice as long" in reply["lead"]
    before, against = reply["answer"].split("Against:")
    assert "cheaper" in against and "cheaper" not in before


def test_the_silent_are_told_from_those_who_only_asked_or_reacted(team):
    asked, *_ = team.debate()
    team.tell(ELI, "The shed roof leaks", matter="shed")
    assert (
        team.reply(Asks.SILENT, "beds")["lead"]
        == "Nothing found from Eli. Cai spoke of it, but I found no view."
    )
    team.memory.capture.react(asked.id, ELI, "👀")
    assert team.reply(Asks.SILENT, "beds")["lead"].endswith("no view. Eli only reacted.")


def test_whoever_fixed_it_knows_and_whoever_asked_does_not(team):
    team.tell(ANA, "Why is the kiln cold?", Act.QUESTION, matter="kiln")
    fixed = team.tell(BOB, "The kiln's relay had stuck, so I replaced it", Act.DONE, matter="kiln")
    reply = team.reply(Asks.EXPERT, "kiln")
    assert (reply["lead"], reply["from_ids"]) == ("Try Bob.", [fixed.id])
    team.memory.roster.mark_left(team.person(BOB))
    assert team.reply(Asks.EXPERT, "kiln")["abstained"]
    team.memory.policy = replace(team.memory.policy, person_records=False)
    assert "keeps no records about people" in team.reply(Asks.EXPERT, "kiln")["answer"]


@pytest.mark.parametrize("kind", ON_A_TOPIC)
def test_a_report_on_nothing_gives_way_to_the_ordinary_answer(team, kind):
    team.debate()
    answer = team.answer(kind, "submarines")
    assert answer.abstained and any(step.startswith("Resolve") for step in answer.explanation)


@pytest.mark.parametrize(("kind", "topic"), QUESTIONS)
def test_no_report_shows_what_is_private_sensitive_or_removed(team, kind, topic):
    team.debate()
    team.tell(ANA, "Ordered the cedar for the beds", Act.DONE)
    team.tell(ANA, "cedar beds, as the SECRET budget allows it", side="cedar", channel=LEADS)
    team.tell(ELI, "larch beds, since Bob has SECRET surgery soon", side="larch")
    team.annotator.on("no cedar beds, they have a SECRET flaw", side="larch", matter="beds")
    team.note(BOB, "no cedar beds, they have a SECRET flaw")
    remove(team.memory, team.chain("no cedar beds, they have a SECRET flaw"))
    if kind is not Asks.OPEN:
        team.decide()
    answer = team.answer(kind, topic)
    assert answer.report and "SECRET" not in repr((answer.report, answer.evidence))
    audience = team.everything
    assert still_holds(team.memory, audience, answer)
    team.memory.erasure.messages([answer.evidence[0].id])
    assert not still_holds(team.memory, audience, answer)


def test_a_corrected_decision_gives_way_to_its_correction(team):
    team.debate()
    team.annotator.on("Larch it is", Act.DECISION, matter="beds")
    team.note(CAI, "Larch it is", owner=GROUP, kind=Kind.DECISION)
    correct(team.memory, team.chain("Larch it is"), ANA, "We chose oak")
    reply = team.reply(Asks.SUMMARY, "beds")
    assert reply["lead"].startswith("Corrected: “We chose oak” (Ana") and "Larch it is" not in reply["answer"]


@pytest.mark.parametrize(("kind", "topic"), QUESTIONS)
def test_a_report_of_a_crowd_fits_one_screen(team, kind, topic):
    for number in range(40):
        team.join(account := f"slack:{number}", f"Member{number}")
        side = ("cedar", "larch", None)[number % 3]
        team.tell(account, f"my view on the cedar beds is number {number}", Act.VIEW, side)
        team.tell(account, f"built part {number} of the cedar beds", Act.DONE)
        team.tell(account, f"paint shed {number} green", Act.VIEW, "green", f"shed{number // 2}")
    if kind is not Asks.OPEN:
        team.decide()
    assert 1 < len(team.answer(kind, topic).report) <= MOST_LINES
