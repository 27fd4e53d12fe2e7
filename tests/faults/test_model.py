"""A model in a child process that really crashes, hangs and is killed."""

import logging
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from tests.faults.models import Obedient, missing, no_room, plan, prompts
from tests.faults.processes import PATIENCE, environment, state, until
from writer.runtime.process import ProcessModel
from writer.runtime.prompt import ModelCrashedError, ModelError, Reply, run_to_end
from writer.runtime.worker import ModelWorker

PARENT = """
from tests.faults.models import Obedient, plan, prompts
from writer.runtime.process import ProcessModel
from writer.runtime.prompt import run_to_end
model = ProcessModel("obedient", plan(Obedient), 600)
print(run_to_end(model.steps(prompts("pid")))[0].text, flush=True)
run_to_end(model.steps(prompts("hang hanging")))
"""


@pytest.fixture
def model():
    with closing(ProcessModel("obedient", plan(Obedient), PATIENCE)) as started:
        yield started


def say(model, text):
    return run_to_end(model.steps(prompts(text)))[0].text


@pytest.mark.parametrize(
    ("text", "cause"),
    [("segfault", "Segmentation"), ("raise tarragon", "RuntimeError"), ("hang", "progress")],
)
def test_a_crash_or_a_hang_costs_its_own_job_alone(model, monkeypatch, text, cause):
    first = say(model, "pid")
    paused = model.steps(prompts("a", "b"))
    next(paused)
    with monkeypatch.context() as patch, pytest.raises(ModelCrashedError, match=cause) as raised:
        patch.setattr(model, "_hang_seconds", 0.2 if text == "hang" else PATIENCE)
        say(model, text)
    assert "tarragon" not in str(raised.value)
    assert not state(first)
    assert say(model, "pid") != first
    assert run_to_end(paused) == [Reply(text="a"), Reply(text="b")]


def test_a_death_between_jobs_costs_nothing(model):
    os.kill(int(say(model, "pid")), signal.SIGKILL)
    until(lambda: not model._child.alive)
    assert say(model, "hello") == "hello"


def test_the_child_logs_through_its_parent_ignores_ctrl_c_and_imports_little(model, caplog):
    pid = say(model, "pid")
    for number in (signal.SIGINT, signal.SIGTERM):
        os.kill(int(pid), number)
    with caplog.at_level(logging.INFO, "writer"):
        say(model, "log hello")
    assert caplog.messages == ["Said hello."]
    assert say(model, "pid") == pid
    assert not {"bot", "pytest", "sqlite3", "onnxruntime"} & set(say(model, "modules").split())


@pytest.mark.parametrize(
    ("load", "cause"),
    [(missing, "no such file"), (no_room, "Lower models.gpu_layers"), (partial(os._exit, 3), "status 3")],
)
def test_a_failure_to_load_is_not_the_fault_of_a_job(load, cause):
    with pytest.raises(ModelError, match=cause) as raised:
        ProcessModel("broken", plan(load), PATIENCE)
    assert not isinstance(raised.value, ModelCrashedError)


def test_a_gpu_that_is_full_or_aborts_gets_a_lighter_load_each_time():
    lighter = partial(Obedient)
    with closing(ProcessModel("gpu", plan(no_room, os.abort, Obedient, lighter), PATIENCE)) as model:
        assert model.load is Obedient
        with pytest.raises(ModelCrashedError):
            say(model, "segfault")
        assert say(model, "hello") == "hello"
        assert isinstance(model.load, partial)


def test_closing_ends_a_hung_model_and_frees_its_caller(model, tmp_path, monkeypatch):
    monkeypatch.setattr("writer.runtime.worker.CLOSE_SECONDS", 0)
    pid, worker = say(model, "pid"), ModelWorker(lambda: model)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(worker.complete, prompts(f"hang {tmp_path / 'hanging'}"))
        until((tmp_path / "hanging").exists)
        worker.close()
        with pytest.raises(ModelError, match="shut down"):
            waiting.result()
    assert not state(pid)


def test_the_child_dies_with_a_parent_that_is_killed(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", PARENT], env=environment(), stdout=subprocess.PIPE
    ) as parent:
        child = int(parent.stdout.readline())
        until((tmp_path / "hanging").exists)
        assert state(child)
        if sys.platform == "linux":
            os.kill(child, signal.SIGSTOP)  # Not even its own threads run now.
        parent.kill()
    until(lambda: not state(child))
