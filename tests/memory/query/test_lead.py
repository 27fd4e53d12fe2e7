"""How a reply opens, and what it leaves out, given each message's probabilities."""

from datetime import UTC

import numpy as np
import pytest

from bot.reports import answer_json
from memory.discussions.labels import ACTS, Act, Annotation
from memory.query.anchor import Intent
from memory.query.ask import ask
from memory.query.kinds import Asks, Trait
from memory.query.separate import Candidate, Ranking, Separated
from memory.types import GROUP, Kind
from tests.chats import chat
from tests.keyword_annotator import KeywordAnnotator
from tests.scripted import ScriptedWriter

FAIR = """
1 Ada: the fair is on 9 May, and Bo runs the stall
2 Cy +2d: the hall is double booked, so the fair moves to 16 May
3 Di +3d: I heard Bo wants to skip the fair
4 Bo +4d: morning all
5 Eve ^2 +5d: fine
"""


class GivenRanker:
    annotator, traits = KeywordAnnotator(), frozenset()

    def __init__(self, given, answerable=1.0, verdict=None, acts=None):
        self._given, self._answerable, self._verdict, self._acts = given, answerable, verdict, acts or {}
        self.claims = []

    def understand(self, question):
        return Intent(Asks.FACT, [(0, len(question))], self.traits)

    def score(self, anchor, pool):
        def candidate(message):
            now, once = self._given.get(message.id, (0.0, 0.0))
            acts = np.array([act is self._acts.get(message.id, Act.FACT) for act in ACTS], float)
            claims = tuple(pair for pair in pool.records() if pair[0].from_ids[0] == message.id)
            names = any(person.name in message.text for person in anchor.named)
            labels = Annotation(message, 1, None, acts, 0, 0, 0, np.zeros(1))
            return Candidate(message, now, once, once, once, names, claims, labels)

        return Separated(list(map(candidate, pool.messages.values())), pool.messages, self._answerable, True)

    def whether(self, claim, said):
        self.claims.append(claim)
        return self._verdict


def reply(memory, question, ranker, writer=None):
    chat(memory, FAIR, writer)
    return answer_json(ask(memory, memory.operator_audience(), question, Ranking(ranker)), UTC)


MOVED = {"1": (0.4, 0.9), "2": (0.8, 0.8)}


def test_what_stands_leads_and_what_it_overtook_is_marked_though_no_record_links_them(memory):
    found = reply(memory, "when is the fair?", GivenRanker(MOVED))
    assert found["lead"].startswith("Cy: “the hall is double booked, so the fair moves to 16 May” (4 Mar")
    assert "9 May" not in found["lead"]
    assert "[1] Before: “the fair is on 9 May, and Bo runs the stall” (Ada, " in found["answer"]
    assert found["from_ids"] == ["2", "1"]


def test_another_persons_later_word_comes_before_a_likelier_one_that_may_be_overtaken(memory):
    found = reply(memory, "when is the fair?", GivenRanker({"1": (0.6, 0.9), "2": (0.5, 0.5)}))
    assert "16 May" in found["lead"]


@pytest.mark.parametrize(("verdict", "opening"), [(False, "No. Cy: "), (True, "Yes. Cy: "), (None, "Cy: ")])
def test_yes_or_no_comes_first_where_it_is_sure(memory, verdict, opening):
    ranker = GivenRanker(MOVED, verdict=verdict)
    found = reply(memory, "Is the fair still on 9 May?", ranker)
    assert found["lead"].startswith(opening) and found["answer"].startswith(opening)
    assert ranker.claims == ["the fair still on 9 May"]


@pytest.mark.parametrize("question", ["when is the fair?", "is the fair on 9 May or on 16 May?"])
def test_other_questions_get_no_yes_or_no(memory, question):
    assert reply(memory, question, GivenRanker(MOVED, verdict=True))["lead"].startswith("Cy: ")


def test_a_wish_settles_nothing_for_the_team(memory):
    ranker = GivenRanker(MOVED, verdict=True, acts={"2": Act.PROPOSAL})
    assert reply(memory, "is the fair on 16 May?", ranker)["lead"].startswith("Cy: ")


def test_a_history_is_told_in_order(memory):
    ranker = GivenRanker(MOVED)
    ranker.traits = frozenset({Trait.HISTORY})
    lead = reply(memory, "how has the fair's date changed?", ranker)["lead"]
    assert lead.startswith("First, Ada: “the fair is on 9 May") and "Then, Cy: “the hall" in lead


def test_hearsay_leads_as_hearsay_and_settles_nothing(memory):
    found = reply(memory, "does Bo want to skip the fair?", GivenRanker({"3": (0.9, 0.9)}, verdict=True))
    assert found["lead"].startswith("Bo: Hearsay: Di says “I heard Bo wants to skip the fair”")
    assert found["lead"].endswith("I found no word on it from Bo.")


@pytest.mark.parametrize("recorded", [False, True])
def test_gossip_does_not_ride_along(memory, recorded):
    writer = ScriptedWriter().on("I heard", "wants to skip the fair", owner="Bo") if recorded else None
    ranker = GivenRanker({"2": (0.9, 0.9), "3": (0.8, 0.8)}, acts={"3": Act.HEARSAY})
    assert reply(memory, "when is the fair?", ranker, writer)["from_ids"] == ["2"]


@pytest.mark.parametrize(("act", "label"), [(Act.DECISION, "Decided"), (Act.REMARK, "Team")])
def test_decided_is_said_only_of_decisions(memory, act, label):
    writer = ScriptedWriter().on("morning", "“morning all”", owner=GROUP, kind=Kind.DECISION)
    ranker = GivenRanker({"4": (0.9, 0.9)}, acts={"4": act})
    assert reply(memory, "what is the plan for the morning?", ranker, writer)["lead"].startswith(f"{label}: ")


def test_a_statement_has_one_link_and_its_context_is_marked(memory):
    found = reply(memory, "who has seen the fair's new date?", GivenRanker({"5": (0.9, 0.9)}))
    assert found["answer"].endswith("[1] (context [2])") and found["from_ids"] == ["5", "2"]


def test_an_unsure_answer_has_no_lead(memory):
    found = reply(memory, "when is the fair?", GivenRanker({"2": (0.1, 0.1)}))
    assert (found["lead"], found["from_ids"]) == ("", ["2"])


def test_a_refusal_offers_the_nearest_messages_and_cites_none(memory):
    given = {"1": (0.1, 0.9), "2": (0.1, 0.8), "3": (0.1, 0.7), "5": (0.1, 0.6)}
    found = reply(memory, "what does a stall at the fair cost?", GivenRanker(given, answerable=0.0))
    assert (found["abstained"], found["lead"], found["from_ids"]) == (True, "", [])
    assert found["nearest"] == ["1", "2", "3"]
    assert found["answer"].startswith("I found nothing on that.\nNearest, but not an answer:\n")


@pytest.mark.parametrize(("act", "opening"), [(Act.DECISION, "No. Cy: "), (Act.FACT, "Cy: ")])
def test_a_day_that_a_decision_replaced_is_a_no(memory, act, opening):
    found = reply(memory, "is the fair still on 9 May?", GivenRanker(MOVED, acts={"2": act}))
    assert found["lead"].startswith(opening)
