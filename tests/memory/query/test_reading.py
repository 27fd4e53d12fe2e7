"""The pipeline with the trained reader, as the bot runs it."""

from datetime import UTC

import pytest

from memory.query.anchor import Asking, anchor
from memory.query.ask import ask
from memory.query.compose import Composer
from memory.query.separate import Ranking, gather_labelled
from memory.types import Person
from tests.chats import chat
from tests.memory.query.conftest import STUDIO
from writer.encoders.entailment import Entailment
from writer.encoders.reader import CrossEncoder
from writer.ranking.naming import namings
from writer.ranking.ownership import rivals_lead_in_words
from writer.ranking.ranker import TrainedRanker

FRIENDS = """
1 Ada: Hey Bo! How was your weekend?
2 Bo: Great, Ada! I finally took my kayak out on the lake, and saw an otter.
3 Ada: Wow Bo, an otter! I stayed in and baked a lemon cake for my neighbour.
4 Bo: Thanks, Ada. I've also signed up for a Spanish course, because I'm moving to Madrid.
5 Ada: That's huge, Bo! I'm still learning the cello, my teacher is very patient.
6 Bo: Good for you, Ada. I gave up the guitar years ago.
"""


class Counting:
    def __init__(self, reader):
        self.reader, self.seen = reader, []

    def read(self, query, passages):
        self.seen += [query, *passages]
        return self.reader.read(query, passages)


def asked(memory, question, ranking):
    return ask(memory, memory.operator_audience(), question, ranking=ranking)


@pytest.mark.parametrize(
    ("question", "right", "wrong", "evidence"),
    [
        ("why did {} sign up for a Spanish course?", "Bo", "Ada", "4"),
        ("what did {} bake for the neighbour?", "Ada", "Bo", "3"),
    ],
)
def test_a_question_that_credits_the_wrong_person_is_refused(
    memory, ranking, question, right, wrong, evidence
):
    chat(memory, FRIENDS)
    assert next(asked(memory, question.format(right), ranking).statements()).message.id == evidence
    assert asked(memory, question.format(wrong), ranking).abstained


@pytest.mark.parametrize(
    ("text", "about"),
    [
        ("Ada is leaving", [True]),
        ("I agree with Ada, it is late", [True]),
        ("Wow Ada! I ran a marathon", [False]),
        ("That's great, Ada - well done", [False]),
        ("Ada: ask Adam about Ada's kiln", [True, False]),
    ],
)
def test_greeting_someone_is_not_speaking_of_them(text, about):
    assert [is_about for _, is_about in namings(text, Person(1, "Ada"))] == about


CATS = """
1 Ada: I think we should get a studio cat, the mice are eating the clay bags. Opinions on a studio cat?
2 Bo ^1: nah. fur in every glaze
3 Cy ^1: yes please, I'd love one
4 Di ^1: I'm in favour, as long as it stays out of the kiln room
5 Eve +1d: the printer is out of toner again
"""


def test_one_persons_terse_view_is_found_beneath_the_proposal_that_it_answers(memory, ranking):
    chat(memory, CATS)
    answer = asked(memory, "what does Bo think about a studio cat?", ranking)
    assert [(row.name, row.own[0].message.id) for row in answer.rows] == [("Bo", "2")]
    assert answer.evidence[0].id in answer.rows[0].own[0].from_ids and not answer.anchor.everyone


def test_whether_someone_still_holds_a_view_is_answered_from_their_latest(memory, ranking):
    earlier = CATS.replace("yes please, I'd love one", "I want a studio cat too")
    chat(
        memory,
        earlier + "6 Cy +9d: on reflection I'd rather we put down traps for the mice, pets make me sneeze",
    )
    answer = asked(memory, "does Cy still want a studio cat?", ranking)
    assert answer.rows[0].own[0].message.id == "6"


@pytest.mark.parametrize(
    "question", ["what does Eve think about a studio cat?", "what does Bo think about salary bands?"]
)
def test_nobody_is_lent_a_view_from_another_person_or_discussion(memory, ranking, question):
    chat(memory, CATS)
    assert asked(memory, question, ranking).abstained


def test_a_survey_shows_a_decision_with_its_speaker_though_it_has_no_record(memory, ranking):
    chat(memory, STUDIO)
    fast = asked(memory, "where do we all stand on moving the studio to Lisbon?", ranking)
    [decided] = [line for line in Composer(UTC).lines(fast) if line.label == "Decided"]
    assert decided.from_ids == ["10"] and "(Ada, " in decided.spans[0].text


def test_a_decision_on_another_matter_is_not_the_surveys_though_it_is_in_its_thread(memory, ranking):
    chat(memory, STUDIO + "12 Ada ^1 +13d: Also decided: Saturdays get a six-week trial, starting in May")
    fast = asked(memory, "where do we all stand on moving the studio to Lisbon?", ranking)
    assert "12" not in [one.message.id for one in fast.statements()]


def test_a_german_question_is_answered_in_german_without_the_reader(memory, ranking):
    chat(
        memory,
        """1 Ada: Ich bin für den Umzug nach Lissabon, die Miete ist dort viel günstiger
        2 Bo ^1: Ich bin gegen den Umzug nach Lissabon, meine Kunden sind hier
        3 Cy +3d: Der Drucker ist schon wieder kaputt""",
    )
    counting = Counting(ranking.ranker.reader)
    ranking = Ranking(TrainedRanker(ranking.ranker.annotator, counting))
    assert not asked(memory, "Warum ist die Miete in Lissabon wichtig für uns?", ranking).abstained
    answer = asked(memory, "Was denkt jeder über den Umzug nach Lissabon?", ranking)
    assert answer.anchor.topic == "Umzug nach Lissabon" and not counting.seen
    lines = Composer(UTC, answer.anchor.language).lines(answer)
    assert {line.label: line.from_ids[:1] for line in lines} == {"Ada": ["1"], "Bo": ["2"], "": []}
    assert lines[-1].spans[0].text == "Nichts gefunden von Cy."


def test_text_without_spaces_is_searched_and_answered_in_its_language(memory, ranking):
    chat(memory, "1 Ada: 新しい窯は木曜日に届きます\n2 Bo: 昼ごはんを食べに行きませんか")
    answer = asked(memory, "新しい窯はいつ届きますか", ranking)
    assert next(answer.statements()).message.id == "1"
    assert "見つかりません" in answer.refused().notice


def test_someones_unread_retraction_comes_before_their_record(studio, ranking):
    chat(studio, "12 Cy +20d: I'm against moving to Lisbon now, I'd rather stay")
    answer = asked(studio, "what does Cy think about moving the studio to Lisbon?", ranking)
    assert next(row for row in answer.rows if row.name == "Cy").own[0].message.id == "12"


def test_a_reader_that_cannot_be_had_leaves_the_skimmed_answer(
    studio, annotator, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("writer.encoders.reader.ENCODER", str(tmp_path))
    ranking = Ranking(TrainedRanker(annotator, CrossEncoder()))
    for _ in range(2):
        assert next(asked(studio, "when is the pottery fair?", ranking).statements()).message.id == "9"
    assert caplog.text.count("without the reader") == 1


def test_old_chat_does_not_drown_recent_chat_and_still_answers(memory, ranking, monkeypatch):
    monkeypatch.setattr("memory.query.pool.FOLLOWING", 0)  # Or it would be found as a neighbour.
    lines = ["1 Ada: our glaze supplier is Hartley in Stoke"]
    lines += [f"{number} Cy: which kiln is free? kiln {number} is busy" for number in range(2, 130)]
    lines += ["130 Bo +1500d: you can fire your pots in the big oven, nobody has it"]
    chat(memory, "\n".join(lines))
    audience = memory.operator_audience()
    anchored = anchor(memory, audience, "which kiln is free?", Asking(), ranking.ranker.understand)
    assert "130" in gather_labelled(memory, audience, anchored, ranking).messages
    assert next(asked(memory, "who is our glaze supplier?", ranking).statements()).message.id == "1"


@pytest.mark.parametrize(("name", "lead"), [("Ada", 1), ("Bo", -1)])
def test_words_said_to_someone_make_the_topic_theirs(memory, ranking, name, lead):
    chat(memory, "1 Ada: How is your pottery shop?\n2 Bo: Busy, thanks.")
    audience = memory.operator_audience()
    anchored = anchor(memory, audience, f"how is {name}'s pottery shop?", Asking(), ranking.ranker.understand)
    matched = ranking.ranker.match(anchored, gather_labelled(memory, audience, anchored, ranking))
    assert rivals_lead_in_words(matched) == pytest.approx(lead)


def test_a_forward_can_answer_but_is_nobodys_view(memory, ranking):
    chat(memory, CATS + r"6 Eve +2d: > From the landlord:\n> The winter storage fee is 340 pounds a year")
    answer = asked(memory, "what is the winter storage fee?", ranking)
    lead = Composer(UTC).lead(answer)
    assert lead.startswith("Eve: Passed on, and not their own words: “From the landlord: The winter storage")
    assert asked(memory, "what does Eve think about the winter storage fee?", ranking).abstained


@pytest.mark.parametrize(
    ("said", "is_decided"),
    [("No decision on the cat yet, let's come back to it.", False), ("Decided: we won't get a cat.", True)],
)
def test_putting_a_matter_off_is_no_decision(memory, ranking, said, is_decided):
    chat(memory, f"{CATS.rstrip()}\n30 Ada ^1 +1d: {said}")
    ranker = TrainedRanker(ranking.ranker.annotator, None, entailment=Entailment())
    answer = asked(memory, "what does each person think about a studio cat?", Ranking(ranker))
    assert Composer(UTC).lead(answer).startswith("Decided") == is_decided


def test_a_matter_that_never_came_up_is_not_summarised(studio, ranking):
    assert asked(studio, "summarise the payroll outage", ranking).abstained
    assert asked(studio, "summarise the move to Lisbon", ranking).report
