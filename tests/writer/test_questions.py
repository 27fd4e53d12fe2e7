"""Floors for the shipped reader of questions."""

from statistics import fmean

import numpy as np
import pytest

from memory.chat.labelled import read_groups, read_lines
from memory.language.text import content_words
from memory.query.kinds import Asks, Trait
from writer.annotator.questions import QuestionReader
from writer.training.annotator.texts import Phrasing, split_singles
from writer.training.examples import CHATS
from writer.training.phrasings import held_out, labelled_questions


def test_the_kind_is_told_and_a_plain_question_is_seldom_taken_for_another(ranking):
    told = [(one.kinds, ranking.ranker.understand(one.text).kind) for one in held_out(CHATS.parent)]
    assert fmean(kind in wanted for wanted, kind in told) > 0.93
    assert fmean(kind is Asks.FACT for wanted, kind in told if Asks.FACT in wanted) > 0.9


def test_the_topic_is_marked(ranking):
    kept, extra = [], []
    for one in split_singles(read_lines(CHATS.parent / "questions.jsonl", Phrasing))[1]:
        spans = ranking.ranker.understand(one.question).topic
        found = {word for start, end in spans for word in content_words(one.question[start:end])}
        wanted = set(content_words(" ".join(one.topic)))
        kept += [word in found for word in wanted]
        extra += [word not in wanted for word in found]
    assert fmean(kept) > 0.93 and fmean(extra) < 0.25


def test_any_text_is_read_and_the_end_of_a_long_one_is_kept(ranking):
    for text in ("", "?", "\u200b", "🙂" * 500):
        assert not ranking.ranker.understand(text).topic
    long = "what about " + "the kiln and " * 150 + "glazes"
    assert ranking.ranker.understand(long).topic[-1] == (len(long) - len("glazes"), len(long))


def test_training_learns_from_the_phrasings(tmp_path):
    from writer.training.questions import share_right, train_questions

    def tokens(text):  # No encoder: spellings alone must do.
        return [(0, 0)] * 2, np.zeros((2, 8), np.float32)

    training, _ = labelled_questions(read_groups(CHATS / "eng-corvid-ml-search"), CHATS.parent)
    asked = [one for one in training if one.kinds < {Asks.GREETING, Asks.THANKS}]
    train_questions(asked, tokens, tmp_path / "questions.npz", epochs=8, networks=1)
    assert share_right(QuestionReader(tokens, tmp_path / "questions.npz"), asked) > 0.8


def test_a_question_about_the_past_the_team_or_the_asker_is_told(ranking):
    for question, trait in (
        ("how has the fair's date changed?", Trait.HISTORY),
        ("what did we decide about the kiln?", Trait.GROUP),
        ("what did I say about the kiln?", Trait.MINE),
    ):
        assert trait in ranking.ranker.understand(question).traits
        assert trait not in ranking.ranker.understand("where is the kiln?").traits


@pytest.mark.parametrize("trait", [Trait.HISTORY, Trait.GROUP])
def test_most_questions_about_the_past_or_the_team_are_told(ranking, trait):
    asked = [one.text for one in held_out(CHATS.parent) if trait in one.traits]
    assert fmean(trait in ranking.ranker.understand(text).traits for text in asked) > 0.7


def test_disagreeing_with_someone_is_dissent(ranking):
    assert ranking.ranker.understand("who disagrees with Sam about the timeline").kind is Asks.DISSENT


def test_a_statement_is_remembered_only_on_request(ranking):
    understand = ranking.ranker.understand
    assert understand("That is out of date, Sam won me over and I am against it now.").kind is Asks.FACT
    assert understand("I am away on Fridays, please make a note of it").kind is Asks.REMEMBER
