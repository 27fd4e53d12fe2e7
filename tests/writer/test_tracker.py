"""The shipped tracker, on chats that neither it nor the annotator learned from, and its training."""

import pytest

from bot.evaluation.figures import pool
from bot.evaluation.tasks import task_parts
from memory.chat.labelled import read_groups
from memory.discussions.annotating import annotate_all
from memory.errors import SaysoError
from memory.tasks.tracking import track_all
from writer.tasks.tracker import TrainedTracker
from writer.training.examples import CHATS, split, throwaway_store

VALIDATION = ("desk-analytics-dashboards", "biz-freight-sales-floor", "crew-thermostat-dvt")


def figures(tracker, groups, annotator, embedder):
    parts = []
    for group in groups:
        with throwaway_store(group, embedder) as memory:
            sum(annotate_all(memory, annotator))
            sum(track_all(memory, tracker))
            parts.append(task_parts(list(memory.tasks.find(memory.operator_audience())), group.tasks))
    return {name: one.value for name, one in pool(parts, 0).items()}


def test_the_shipped_tracker_keeps_its_accuracy(annotator, embedder):
    groups = [read_groups(CHATS / name)[0] for name in VALIDATION]
    assert split(groups)[1] == groups
    found = figures(TrainedTracker(), groups, annotator, embedder)
    assert found["task_f1"] >= 0.7 and found["states_right"] >= 0.75 and found["dues_right"] >= 0.65, found


def test_training_makes_a_tracker_that_knows_its_chat(annotator, embedder, tmp_path, monkeypatch):
    from writer.training.tasks.run import train_tracker

    monkeypatch.setattr("writer.training.tasks.fitting.NETWORKS", 1)
    monkeypatch.setattr("writer.training.tasks.fitting.EPOCHS", 40)
    groups, out = read_groups(CHATS / "week-book-festival"), tmp_path / "tracker.npz"
    train_tracker(groups, annotator, embedder, out)
    assert figures(TrainedTracker(out), groups, annotator, embedder)["task_f1"] >= 0.7
    with pytest.raises(SaysoError, match="Training needs"):
        train_tracker(read_groups(CHATS / VALIDATION[0]), annotator, embedder, out)
