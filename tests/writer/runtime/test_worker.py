"""Scheduling, with a model whose steps are released by the test."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from writer.runtime.prompt import ModelError, Preamble, Prompt, Reply
from writer.runtime.worker import MOST_WAITING_QUESTIONS, QUESTIONS_IN_A_ROW, ModelBusyError, ModelWorker

PATIENCE = 60


class Scripted:
    """Takes a step for each prompt. One whose text is in `gates` waits there until it is opened."""

    name = "scripted"

    def __init__(self):
        self.done, self.gates, self.closed = [], {}, False

    def gate(self, text):
        self.gates[text] = reached, opened = threading.Event(), threading.Event()
        return reached, opened

    def steps(self, prompts):
        for prompt in prompts:
            if prompt.text in self.gates:
                reached, opened = self.gates[prompt.text]
                reached.set()
                assert opened.wait(PATIENCE)
            if prompt.text == "crash":
                raise RuntimeError("crashed")
            self.done.append(prompt.text)
            yield
        return [Reply(text=prompt.text) for prompt in prompts]

    def close(self):
        self.closed = True


def prompts(*texts):
    return [Prompt(Preamble(""), text) for text in texts]


@pytest.fixture
def model():
    return Scripted()


@pytest.fixture
def worker(model):
    running = ModelWorker(lambda: model)
    yield running
    running.close()


@pytest.fixture
def queue(worker, monkeypatch):
    """Submit work from another thread, and return its future once the worker has it."""
    queued, submit = threading.Semaphore(0), worker._submit

    def announcing(*arguments):
        result = submit(*arguments)
        queued.release()
        return result

    def start(*texts, urgent=False):
        call = (
            (worker.complete_urgently, prompts(*texts), PATIENCE)
            if urgent
            else (worker.complete, prompts(*texts))
        )
        future = threads.submit(*call)
        assert queued.acquire(timeout=PATIENCE)
        return future

    monkeypatch.setattr(worker, "_submit", announcing)
    with ThreadPoolExecutor(16) as threads:
        yield start


def test_a_question_cuts_into_the_writers_job(model, queue):
    reached, opened = model.gate("w1")
    writing = queue("w1", "w2")
    assert reached.wait(PATIENCE)
    question = queue("q", urgent=True)
    opened.set()
    assert [reply.text for reply in writing.result() + question.result()] == ["w1", "w2", "q"]
    assert model.done == ["w1", "q", "w2"]


def test_a_stream_of_questions_does_not_starve_the_writer(model, queue):
    names = [f"q{number}" for number in range(QUESTIONS_IN_A_ROW + 2)]
    gates = [model.gate(name) for name in names]
    futures = [queue(names[0], urgent=True)]
    assert gates[0][0].wait(PATIENCE)
    futures.append(queue("w1", "w2"))
    for (reached, opened), following in zip(gates, [*names[1:], None], strict=True):
        assert reached.wait(PATIENCE)
        if following:
            futures.append(queue(following, urgent=True))
        opened.set()
    assert all(future.result() for future in futures)
    assert model.done == [*names[:QUESTIONS_IN_A_ROW], "w1", *names[QUESTIONS_IN_A_ROW:], "w2"]


def test_a_question_past_its_deadline_is_refused_and_never_run(model, worker, queue):
    reached, opened = model.gate("w")
    writing = queue("w")
    assert reached.wait(PATIENCE)
    with pytest.raises(ModelBusyError, match="did not answer within"):
        worker.complete_urgently(prompts("late"), 0.01)
    opened.set()
    writing.result()
    assert model.done == ["w"]


def test_too_many_waiting_questions_are_refused_at_once(model, worker, queue):
    reached, opened = model.gate("w")
    queue("w")
    assert reached.wait(PATIENCE)
    waiting = [queue("q", urgent=True) for _ in range(MOST_WAITING_QUESTIONS)]
    with pytest.raises(ModelBusyError, match="Too many"):
        worker.complete_urgently(prompts("one more"), PATIENCE)
    opened.set()
    assert all(future.result() == [Reply(text="q")] for future in waiting)


def test_a_failed_load_is_tried_again_and_a_good_one_is_kept(model):
    outcomes = [ModelError("no file"), model]

    def load():
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    worker = ModelWorker(load)
    with pytest.raises(ModelError, match="no file"):
        worker.complete(prompts("a"))
    assert worker.model_name() == "scripted"
    assert worker.complete(prompts("b")) == [Reply(text="b")]
    worker.close()


def test_a_crash_costs_only_its_job(worker):
    with pytest.raises(RuntimeError, match="crashed"):
        worker.complete(prompts("crash"))
    assert worker.complete(prompts("next")) == [Reply(text="next")]


def test_closing_frees_those_who_wait(model, worker, queue):
    reached, opened = model.gate("w1")
    writing = queue("w1", "w2")
    assert reached.wait(PATIENCE)
    with worker._changed:
        closing = threading.Thread(target=worker.close)
        closing.start()
        assert worker._changed.wait_for(lambda: worker._closed, PATIENCE)
    opened.set()
    closing.join()
    with pytest.raises(ModelError, match="shut down"):
        writing.result()
    assert (model.done, model.closed) == (["w1"], True)
    with pytest.raises(ModelError, match="shut down"):
        worker.complete(prompts("later"))
