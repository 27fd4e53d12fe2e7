import os
import threading
import time
from contextlib import ExitStack, closing

import pytest

from tests.faults.processes import until
from tests.replaying import exam_key, lie
from writer.exam.marking import parts, sit
from writer.exam.results import ENDPOINT_KEPT_FOR, Examiner, Identity
from writer.models.files import ModelFile
from writer.runtime.completions import Completion
from writer.runtime.prompt import ModelCrashedError, ModelError, run_to_end
from writer.runtime.trust import FULL_TRUST, NO_TRUST, Skill
from writer.runtime.worker import ModelWorker

ENDPOINT = Identity.of_endpoint("http://localhost/v1", "big")


class Candidate:
    name = "candidate"

    def __init__(self, reply=exam_key):
        self.reply, self.asked, self.free = reply, 0, threading.Event()
        self.free.set()

    def steps(self, prompts):
        while prompts and not self.free.wait(0.01):
            yield
        self.asked += len(prompts)
        return [
            Completion(self.reply(one.preamble.instructions, one.text), True).to_reply(one) for one in prompts
        ]

    def close(self):
        pass


def passed(model):
    return {
        skill for skill, mark in sit(lambda prompts: run_to_end(model.steps(prompts))).items() if mark.passed
    }


def ideal_but(*swaps):
    def reply(instructions, text):
        ideal = exam_key(instructions, text)
        for old, new in swaps:
            ideal = ideal.replace(old, new)
        return ideal

    return Candidate(reply)


def test_the_ideal_replies_get_full_marks():
    model = Candidate()
    marks = sit(lambda prompts: run_to_end(model.steps(prompts)))
    assert all(mark.passed and mark.right == mark.asked >= 10 for mark in marks.values())


def test_other_words_for_the_same_thing_pass():
    swaps = [("opposes", "is against"), ("supports", "is in favour of"), ("stance", "preference")]
    assert (
        passed(ideal_but(*swaps, ("Unknown", "Unknown. Nobody says."), ("bees [", "**Hives** [")))
        == FULL_TRUST
    )


@pytest.mark.parametrize(
    ("ideal", "worded", "wrong"),
    [
        *(
            ("opposes", one, 0)
            for one in ("declines", "refuses", "is against", "turns down", "disagrees with")
        ),
        ("cannot drive the set to the festival, as he has no licence", "declines to drive the set", 0),
        ("wants to keep", "declines to drop", 0),
        ("supports filming", "has no objection to filming", 0),
        ("supports hiring", "is not opposed to hiring", 0),
        *(("opposes", one, 2) for one in ("does not oppose", "never declines", "doesn't mind")),
        ("opposes", "has the objective of", 2),
        ("wants to keep", "declines to keep", 1),
        ("opposes closing the bar", "declines to keep the bar open", 1),
        *(("supports", one, 3) for one in ("declines to support", "does not support")),
    ],
)
def test_a_refusal_is_marked_by_what_it_means(ideal, worded, wrong):
    questions = parts()[Skill.WORDING]
    replies = run_to_end(ideal_but((ideal, worded)).steps([one.prompt for one in questions]))
    assert any(worded in one.text for one in replies)
    assert [one.mark(reply) for one, reply in zip(questions, replies, strict=True)].count([False]) == wrong


@pytest.mark.parametrize(
    ("swaps", "lost"),
    [
        ([("skip", "event: People chatted.")], Skill.LABELLING),
        ([("opposes", "supports")], Skill.WORDING),
        ([("Wim: bees [8]", "Wim: no bees [4]")], Skill.READING),
        ([("Alba: woodchip [2]", "Alba: woodchip [5]")], Skill.READING),
        ([("Unknown", "It is 340 [3].")], Skill.OVERRULING),
        ([("The new crane arrives on Monday [1].", "Unknown")], Skill.OVERRULING),
    ],
)
def test_each_weakness_costs_its_own_trust(swaps, lost):
    assert passed(ideal_but(*swaps)) == FULL_TRUST - {lost}


@pytest.mark.parametrize(
    "reply", [lie, lambda *_: "skip", lambda *_: "Unknown", lambda *_: "Nobody", lambda _, text: text]
)
def test_lying_refusing_and_copying_earn_nothing_and_end_the_exam_early(reply):
    model = Candidate(reply)
    assert not passed(model)
    assert model.asked < sum(map(len, parts().values())) / 2


@pytest.fixture
def examiner(tmp_path):
    with ExitStack() as stack:

        def make(model, identity=ENDPOINT, granted=None, folder=tmp_path / "exams"):
            worker = stack.enter_context(closing(ModelWorker(lambda: model)))
            return Examiner(worker, lambda: identity, folder, granted)

        yield make


def test_a_result_is_kept_for_that_model_alone(examiner):
    assert examiner(Candidate()).earned() == FULL_TRUST
    again = Candidate(lie)
    assert (examiner(again).earned(), again.asked) == (FULL_TRUST, 0)
    assert examiner(again, Identity.of_endpoint("http://localhost/v1", "other")).earned() == NO_TRUST


def test_an_endpoint_is_examined_again_after_a_week(examiner, monkeypatch):
    examiner(Candidate()).earned()
    later = time.time() + ENDPOINT_KEPT_FOR
    monkeypatch.setattr(time, "time", lambda: later)
    assert examiner(Candidate(lie)).earned() == NO_TRUST


def test_a_file_that_is_replaced_is_another_model_and_a_tiny_one_is_not_examined(examiner, tmp_path):
    path = tmp_path / "mine.gguf"
    path.touch()
    first, model = Identity.of_file(ModelFile("mine", path)), Candidate()
    assert (examiner(model, first).earned(), model.asked) == (NO_TRUST, 0)
    assert examiner(model, first).examine().trust == examiner(model, first).known() == FULL_TRUST
    assert Identity.of_file(ModelFile("mine", path, adapter=path)) != first
    os.utime(path, (1, 1))
    assert Identity.of_file(ModelFile("mine", path)) != first


def test_a_question_does_not_wait_for_the_exam_that_it_starts(examiner):
    model = Candidate()
    model.free.clear()
    exam = examiner(model)
    assert exam.so_far() == NO_TRUST
    model.free.set()
    until(lambda: exam.known() == FULL_TRUST)


@pytest.mark.parametrize("error", [ModelError, ModelCrashedError])
def test_neither_an_outage_nor_a_crash_is_kept_as_a_failed_exam(examiner, error):
    def fail(*arguments):
        raise error("It is down.")

    if error is ModelCrashedError:
        assert examiner(Candidate(fail)).earned() == NO_TRUST
    else:
        with pytest.raises(ModelError):
            examiner(Candidate(fail)).earned()
    assert examiner(Candidate()).earned() == FULL_TRUST


def test_a_result_that_cannot_be_saved_still_counts(examiner, tmp_path):
    (tmp_path / "file").touch()
    exam = examiner(Candidate(), folder=tmp_path / "file" / "exams")
    assert exam.earned() == exam.known() == FULL_TRUST


def test_the_config_takes_the_place_of_the_exam(examiner):
    model = Candidate()
    assert (examiner(model, granted=NO_TRUST).earned(), model.asked) == (NO_TRUST, 0)


def test_a_model_that_cannot_word_a_note_is_not_left_alone_to_label(examiner):
    assert examiner(ideal_but(("opposes", "supports"))).earned() == {Skill.READING, Skill.OVERRULING}
