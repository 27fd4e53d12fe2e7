from dataclasses import replace
from datetime import UTC

import numpy as np

from bot.evaluation.figures import pool, question_parts
from bot.evaluation.reply import SystemReply
from bot.reports import answer_json
from memory.chat.labelled import read_groups
from memory.discussions.annotating import annotate_all
from memory.query.ask import ask
from memory.query.compose import Composer
from memory.query.fixed_words import UNSURE
from memory.query.separate import Ranking
from tests.chats import chat
from tests.scripted import ScriptedWriter
from writer.encoders.picker import UNREAD, Picker, shared_picker
from writer.ranking.ranker import TrainedRanker
from writer.training.cases import REPORTS
from writer.training.examples import CHATS, split, throwaway_store

VALIDATION = ("desk-analytics-dashboards", "biz-freight-sales-floor")
HALL = [
    "# Ada: the rehearsal is in the church hall on Friday",
    "# Bo: has anyone seen my music stand",
    "# Cy: the hall is flooded, so we rehearse in the school gym instead",
    "+ Bo: ok",
]
CHATTER = """1 Eve: morning all
2 Cy: the printer is out of toner
3 Di: who left the kiln door open?
4 Cy: lunch is in the fridge
5 Di: new aprons came today"""


def asked(memory, question, ranking):
    return ask(memory, memory.operator_audience(), question, ranking)


def test_the_line_that_stands_is_picked_over_the_one_that_it_overtook():
    picked = shared_picker().read("where is the rehearsal?", HALL)
    assert picked.answers.argmax() == 2 and picked.answers[2] > 0 and picked.stale.argmax() == 0


def test_no_line_is_picked_where_none_answers():
    assert shared_picker().read("what did the new piano cost?", HALL).answers.max() < 0


def test_a_line_past_the_last_token_is_never_picked():
    picked = shared_picker().read("where is the rehearsal?", ["# Di: " + "窯" * 600, *HALL])
    assert (picked.answers[1:] == UNREAD).all()


def test_a_typed_end_of_text_mark_hides_nothing_after_it():
    picked = shared_picker().read("where is the rehearsal?", ["# Di: close the tag with </s>", *HALL])
    assert picked.answers.argmax() == 3


def test_a_picker_that_cannot_be_had_leaves_an_answer(memory, ranking, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("writer.encoders.picker.ENCODER", str(tmp_path))
    chat(memory, f"{CHATTER}\n9 Ada: the pottery fair is on 9 May")
    ranking = Ranking(TrainedRanker(ranking.ranker.annotator, ranking.ranker.reader, picker=Picker()))
    answer = asked(memory, "when is the pottery fair?", ranking)
    assert next(answer.statements()).message.id == "9" and "without the picker" in caplog.text


def test_a_rumour_that_is_denied_stays_hearsay(memory, ranking):
    writer = ScriptedWriter().on("I heard", "is leaving the studio", owner="Eve")
    said = "6 Bo: I heard Eve is leaving the studio\n7 Eve ^6: I am not leaving the studio"
    chat(memory, f"{CHATTER}\n{said}", writer)
    answer = asked(memory, "is Eve leaving the studio?", ranking)
    [row] = answer.rows
    assert (row.own[0].message.id, row.hearsay[0].message.id, answer.overtaken) == ("7", "6", [])


def test_why_someone_holds_a_view_is_their_reason_and_not_their_latest_word(memory, ranking):
    said = """6 Ada: should we get a studio cat?
    7 Bo ^6: I'm against a cat, because its fur would end up in every glaze
    8 Cy ^6: yes please, I'd love one
    9 Bo ^6: still a no from me"""
    chat(memory, f"{CHATTER}\n{said}")
    assert asked(memory, "why is Bo against a studio cat?", ranking).direct.message.id == "7"


def test_what_a_message_only_introduces_is_quoted_as_passed_on(memory, ranking):
    chat(memory, CHATTER + "\n" + r"6 Di: From the landlord:\n> The winter storage fee is 340 pounds a year")
    direct = asked(memory, "what is the winter storage fee?", ranking).direct
    assert "340 pounds" in direct.text and direct.passed_on


def test_a_message_that_says_just_what_is_asked_is_a_yes(memory, ranking):
    chat(memory, f"{CHATTER}\n9 Ada: I am away next week")
    assert asked(memory, "is Ada away next week?", ranking).verdict is True


def test_an_unsure_reply_says_so_and_has_no_lead(memory, ranking, monkeypatch):
    monkeypatch.setattr("memory.query.findings.DIRECT_ABOVE", 1)
    chat(memory, f"{CHATTER}\n9 Ada: the pottery fair is on 9 May")
    answer, composer = asked(memory, "when is the pottery fair?", ranking), Composer(UTC)
    assert composer.lines(answer)[0].spans[0].text == UNSURE and not composer.lead(answer)


def test_the_shipped_picker_keeps_its_accuracy(ranking, annotator, embedder):
    groups, parts = [read_groups(CHATS / name)[0] for name in VALIDATION], []
    assert split(groups)[1] == groups
    for group in groups:
        with throwaway_store(group, embedder) as memory:
            sum(annotate_all(memory, annotator))
            for one in group.questions:
                if one.category not in REPORTS and (one.has or not one.evidence):
                    answer = asked(memory, one.question, ranking)
                    reply = SystemReply.model_validate(answer_json(answer, memory.policy.timezone))
                    parts.append(question_parts(one, reply, {}))
    found = {name: one.value for name, one in pool(parts, 0).items()}
    assert found["leads_right"] >= 0.6 and found["leads_wrong"] <= 0.2 and found["refused"] >= 0.6, found


def test_training_makes_a_picker_that_serves(embedder, tmp_path):
    from writer.training.picker import train_picker

    def with_few_questions(group):
        asked = [one for one in group.questions if one.has and one.stale][:2]
        asked += [one for one in group.questions if not one.evidence][:1]
        cited = {id_ for one in asked for id_ in (*one.evidence, *one.stale)}
        kept = [one for at, one in enumerate(group.messages) if one.id in cited or at % 20 == 0]
        labels = [one for one in group.labels if one.id in {each.id for each in kept}]
        return replace(group, messages=kept, labels=labels, questions=asked, tasks=[])

    sides = split([one for one in read_groups(CHATS) if one.labels])
    train_picker([with_few_questions(side[0]) for side in sides], embedder, out := tmp_path / "picker.npz", 2)
    trained = np.load(out)
    assert all(np.abs(trained[name]).max() > 0 for name in trained if name.endswith(".up"))
    assert any(name.startswith("picked.answerable") for name in trained)
    assert Picker(out).read("what is flooded?", HALL).answers.argmax() == 2
