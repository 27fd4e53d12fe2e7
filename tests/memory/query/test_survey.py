"""What a survey shows, given each message's probabilities, and then with the trained models."""

from dataclasses import replace
from datetime import UTC

import numpy as np
import pytest

from bot.reports import answer_json
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import ACTS, Act, Annotation, Matter, Part, Side
from memory.query.anchor import Anchor
from memory.query.fixed_words import ENGLISH
from memory.query.resolve import resolve
from memory.query.separate import Candidate, Separated
from memory.query.survey import asked_about, side_names
from tests.chats import chat

PRICES = """
1 Ada: Decided: mugs cost 12 pounds
2 Ada +3d: make that 15 after all
3 Bo +3d: I have chemotherapy on Mondays
4 Cy +3d: cheap, please
5 Di +3d: dear, please
6 Cy +4d: no, dear is better
"""


class GivenSides:
    still_open = 0.0

    def __init__(self, sides):
        self._sides = sides

    def sides(self, views):
        found = {
            name: tuple(one for one in views if one.message.id in ids) for name, ids in self._sides.items()
        }
        return [Side(theirs, name) for name, theirs in found.items() if theirs]

    def as_matter(self, annotations):
        deciding = {one: one.probability(Act.DECISION) for one in annotations}
        return Matter(annotations, self.still_open, {Part.DECISION: deciding})


def labelled(message, decision=0.0):
    acts = np.array([{Act.DECISION: decision, Act.FACT: 1 - decision}.get(act, 0) for act in ACTS])
    return Annotation(message, 1, None, acts, 0, 0, 0, np.zeros(1))


def resolved(memory, given, sides=None):
    """`given` holds (view, topical, decision) for some of the messages."""
    chat(memory, PRICES)
    audience = memory.operator_audience()
    messages = memory.messages.get(audience, given)
    candidates = [
        Candidate(messages[id_], view, view, topical, 0.0, False, (), labelled(messages[id_], decision))
        for id_, (view, topical, decision) in given.items()
    ]
    asked = Anchor("who wants what?", "mugs", everyone=True)
    return resolve(memory, audience, asked, Separated(candidates, messages), GivenSides(sides or {}))


def shown(memory, given):
    return [statement.message.id for row in resolved(memory, given).rows for statement in row.own]


@pytest.mark.parametrize(
    ("topical", "decision", "expected"),
    [(0.9, 0.9, ["2"]), (0.4, 0.4, []), (0.4, 0.9, []), (0.1, 0.9, ["1"]), (0.9, 0.1, ["1"])],
)
def test_a_decision_that_may_have_been_revised_is_not_shown_as_standing(memory, topical, decision, expected):
    assert shown(memory, {"1": (0, 0.9, 0.9), "2": (0, topical, decision)}) == expected


@pytest.mark.parametrize(("view", "expected"), [(0.7, ["4"]), (0.9, ["3", "4"])])
def test_a_sensitive_message_must_be_more_surely_a_view(screened, view, expected):
    assert shown(screened, dict.fromkeys("34", (view, 0.5, 0))) == expected


def test_someone_who_changed_sides_is_counted_once_on_the_later_side(memory):
    answer = resolved(memory, dict.fromkeys("456", (0.9, 0.9, 0)), {"cheap": "4", "dear": "56"})
    [cy] = [row for row in answer.rows if row.name == "Cy"]
    assert [[one.message.id for one in part] for part in (cy.own, cy.replaced)] == [["6"], ["4"]]
    assert answer.tally == {"dear": 2}


@pytest.mark.parametrize(
    ("sides", "names"),
    [
        ([("oak", True), ("ash", False)], ["oak", "ash"]),
        ([("oak", True), ("", False)], ["For", "Against"]),
        ([("oak table", True), ("table", False)], ["For", "Against"]),
        ([("oak", False), ("Oak", True)], ["Against", "For"]),
        ([("", True), ("", None)], ["With Cy", "With Di"]),
        ([("", True), ("", True)], ["With Cy", "With Di"]),
    ],
)
def test_a_side_is_named_only_as_far_as_that_is_sure(memory, sides, names):
    chat(memory, PRICES)
    messages = memory.messages.get(memory.operator_audience(), "45").values()
    given = [Side((labelled(message),), *side) for message, side in zip(messages, sides, strict=True)]
    assert side_names(given, ENGLISH) == names


MIXED = """
1 Ada: the label printer is jammed again, parcels are piling up
2 Bo: I think we should close the shop on Mondays, hardly anyone comes in
3 Cy: did you try turning the printer off and on?
4 Di: yes please, let's close on Mondays, I'd love the day off
5 Ada: I did, it still shows a paper error
6 Eve: I'm against closing, the pottery class buys all its clay on Mondays
7 Cy: ok I'll ring the printer people this afternoon
"""


@pytest.mark.parametrize("annotated", [False, True])
def test_two_conversations_at_once_are_told_apart(memory, annotator, asked, annotated):
    chat(memory, MIXED)
    if annotated:
        list(annotate_all(memory, annotator))
    reply = answer_json(asked(memory, "what does each person think about closing on Mondays?"), UTC)
    assert {one["name"]: (one["from_ids"], one["stance"]) for one in reply["people"]} == {
        "Bo": (["2"], "For"),
        "Di": (["4"], "For"),
        "Eve": (["6"], "Against"),
        "Ada": ([], None),
        "Cy": ([], None),
    }
    assert reply["tally"] == {"For": 2, "Against": 1}


@pytest.mark.parametrize("name", ["Bo", "Eve", "Cy"])
def test_a_question_about_one_person_agrees_with_their_row(memory, asked, name):
    chat(memory, MIXED)
    survey = asked(memory, "where do we all stand on closing on Mondays?")
    alone = asked(memory, f"what does {name} think about closing on Mondays?")
    assert alone.rows == [row for row in survey.rows if row.name == name and not row.is_empty]


def test_a_side_is_not_named_after_someone_who_has_left_it(memory):
    chat(memory, "1 Ada: oak\n2 Bo: oak for me\n3 Cy: ash\n4 Ada: ash after all")
    said = {
        id_: labelled(one) for id_, one in memory.messages.get(memory.operator_audience(), "1234").items()
    }
    sides = [Side((said["1"], said["2"])), Side((said["3"], said["4"]))]
    assert side_names(sides, ENGLISH) == ["With Bo", "With Cy"]


@pytest.mark.parametrize(("still_open", "is_shown"), [(0.3, True), (0.8, False)])
def test_no_decision_is_shown_on_a_matter_that_is_likelier_open(memory, monkeypatch, still_open, is_shown):
    monkeypatch.setattr(GivenSides, "still_open", still_open)
    answer = resolved(memory, {"1": (0, 0.9, 0.6), "4": (0.9, 0.9, 0)})
    assert any(row.person is None for row in answer.rows) == is_shown


def test_only_the_channels_members_are_listed_as_silent(memory):
    chat(memory, PRICES)
    [channel] = memory.channels.all().values()
    anchor, here = Anchor("", ""), memory.channel_audience(channel.id)
    assert {one.name for one in asked_about(memory, here, anchor)} == {"Ada", "Bo", "Cy", "Di"}
    memory.channels.save(replace(channel, readers=frozenset({"import:Ada", "import:Bo"})))
    assert {one.name for one in asked_about(memory, here, anchor)} == {"Ada", "Bo"}
