"""The shipped weights, held to floors on chats and texts that they were not trained on."""

from datetime import UTC
from statistics import fmean

import numpy as np
import pytest

from bot.evaluation.figures import pool, question_parts, speakers_of
from bot.evaluation.reply import SystemReply
from bot.reports import answer_json
from memory.chat.labelled import read_groups, read_lines
from memory.discussions.annotating import annotate_all, annotated
from memory.discussions.labels import VIEWS
from memory.query.ask import ask
from tests.chats import chat
from writer.annotator import cues
from writer.encoders.labels import Label
from writer.encoders.saliency import SaliencyFilter
from writer.training.annotator.lessons import to_lesson
from writer.training.annotator.texts import Remark, split_singles
from writer.training.cases import REPORTS
from writer.training.examples import CHATS, DATA, examples_of, split, throwaway_store


@pytest.fixture(scope="module")
def unseen():
    """One with threads and records, and two that interleave."""
    validation = [group for group in split(read_groups(CHATS))[1] if group.labels]
    interleaved = [one for one in validation if not any(message.reply_to for message in one.messages)]
    return [next(one for one in validation if one.records), *interleaved[:2]]


def test_acts_replies_and_discussions(annotator, unseen):
    acts, views, parents, together = [], [], [], []
    for lesson in map(to_lesson, unseen):
        labels, ids = lesson.labels, {one.seq: one.id for one in lesson.messages}
        for channel in lesson.channels:
            read = {one.message.id: one for one in annotator.annotate(channel, {})}
            for id_, one in read.items():
                label = labels[id_]
                acts.append(one.act is label.act)
                views.append(one.is_view == (label.act in VIEWS))
                if label.parent in read and not one.message.reply_to:
                    parents.append(ids.get(one.parent) == label.parent)
                    together.append(one.discussion == read[label.parent].discussion)
    found = [fmean(each) for each in (acts, views, parents, together)]
    assert all(np.greater(found, [0.72, 0.88, 0.65, 0.62])), found


def test_sensitive_remarks_are_told_from_their_look_alikes(annotator):
    _, remarks = split_singles(
        [one for one in read_lines(DATA / "remarks.jsonl", Remark) if one.language == "en"]
    )
    encoded = annotator.encode([one.text for one in remarks])
    right = [
        (found.cues[cues.SENSITIVE.start] > 0) == one.sensitive
        for found, one in zip(encoded, remarks, strict=True)
    ]
    assert fmean(right) > 0.8


def test_the_scorers_and_the_reader(ranking, embedder, unseen):
    parts, first_is_right = [], []
    for group in unseen:
        with throwaway_store(group, embedder) as memory:
            memory.indexing.catch_up()
            list(annotate_all(memory, ranking.ranker.annotator))
            for question in (one for one in group.questions if one.evidence and one.category not in REPORTS):
                answer = ask(memory, memory.operator_audience(), question.question, ranking)
                reply = SystemReply.model_validate(answer_json(answer, UTC))
                parts.append(question_parts(question, reply, speakers_of(group)))
                first_is_right += (
                    [] if question.people else [bool({*reply.evidence[:1]} & {*question.evidence})]
                )
    found = {name: figure.value for name, figure in pool(parts, 0).items()}
    floors = {"recall_at_20": 0.85, "voiced": 0.6, "silent": 0.8, "sided": 0.3}
    assert {name: found[name] for name, floor in floors.items() if found[name] < floor} == {}
    assert fmean(first_is_right) > 0.6


def test_the_filter(embedder, unseen):
    saliency = SaliencyFilter()
    right = [
        (saliency.read(one.item).probabilities[Label.SKIP] > 0.5) == (one.record is None)
        for one in examples_of(unseen[0], embedder)
    ]
    assert fmean(right) > 0.8


def test_a_language_that_it_does_not_know_is_left_for_a_model_to_label(memory, annotator):
    chat(
        memory,
        """1 Ada: I think we should move the studio to Lisbon, the rent there is half
        2 Bo +1d: Ich bin gegen den Umzug nach Lissabon, meine Kunden sind alle hier""",
    )
    english, german = annotated(
        memory, annotator, memory.messages.get(memory.operator_audience(), "12").values()
    ).values()
    assert (english.understood, english.is_view) == (True, True)
    assert (german.understood, german.is_view) == (False, False)
