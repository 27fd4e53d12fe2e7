"""Rollouts through the serving code, and whole runs."""

import importlib.util
import json
import os
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

if not os.environ.get("CI") and not importlib.util.find_spec("peft"):
    pytest.skip("needs the train extra", allow_module_level=True)

from safetensors.numpy import load_file

from memory.chat.labelled import Group, IdealRecord, Question
from memory.chat.plain import PlainMessage
from memory.errors import SaysoError
from tests.writer.training.models import BASE
from writer.runtime.prompt import Reply
from writer.training import export
from writer.training.checkpoints import ADAPTER_FILE, STATE_FILE
from writer.training.examples import shortened
from writer.training.grpo.credit import assign_credit
from writer.training.grpo.progress import LOG_FILE, PLOT_FILE
from writer.training.grpo.rollouts import Environment
from writer.training.grpo.run import reinforce
from writer.training.grpo.settings import Settings

OPENS, DRIVE = "The shop opens at 8 on Mondays", "does not drive"
SHOP = Group(
    "shop",
    [
        PlainMessage("m1", "general", "Ada", 1e9, "right, decided: the shop opens at 8 on Mondays"),
        PlainMessage("m2", "vans", "Bob", 1e9 + 60, "btw I don't drive, never learned"),
    ],
    [Question(id="q1", question="when does the shop open on Mondays?", answer="At 8.", evidence=["m1"])],
    [
        IdealRecord(
            id="r1",
            owner="GROUP",
            source="Ada",
            layer="interaction",
            kind="decision",
            content=OPENS,
            from_ids=["m1"],
        ),
        IdealRecord(
            id="r2", owner="Bob", source="Bob", layer="core", kind="fact", content=DRIVE, from_ids=["m2"]
        ),
    ],
)
UNASKED = replace(SHOP, questions=[])


class Scripted:
    def __init__(self, *replies):
        self.replies = list(replies)

    def __call__(self, prompts):
        return [self.replies.pop(0) for _ in prompts]

    def take(self):
        return []


def test_each_position_is_rewarded_for_the_store_so_far_and_for_the_answers(embedder, monkeypatch):
    monkeypatch.setattr("writer.notes.writer.borne_out", lambda claim, trusted: True)  # Each wording stays.
    judged = []

    def judge(answers):
        judged.extend(text for _, text in answers)
        return [text.startswith(f"Decided: {OPENS}") for _, text in answers]

    environment = Environment(embedder, judge)
    history = environment.history(SHOP)
    right, invented = Reply("fact: Bob", DRIVE), Reply("decision:", "The shop opens at 11 in Leeds")
    players = Scripted(Reply("decision:", OPENS), right), Scripted(invented, right)
    rollouts = [environment.roll_out(history, player) for player in players]
    first, second = assign_credit(history, rollouts, stage_wise=False).positions
    assert first.rewards == pytest.approx([0.2 + 0.45 + 0.35 * 0.95, 0.45 * 0.2 - 0.15])
    assert second.rewards == pytest.approx([0.2 + 0.45 + 0.35, 0.2 + 0.45 * (0.8 * 0.4 + 0.2)])
    assert len(judged) == len(set(judged)) and not first.pairs

    environment = Environment(embedder)
    history, lead = environment.history(SHOP), Reply("Answer:", OPENS)
    players = (
        Scripted(Reply("decision:", OPENS), right, lead),
        Scripted(Reply("decision:", OPENS), right, Reply("Unknown")),
        Scripted(Reply("decision:", OPENS), Reply("skip"), lead),
    )
    rollouts = [environment.roll_out(history, player, words_answers=True) for player in players]
    first, second, answer = assign_credit(history, rollouts, stage_wise=True).positions
    assert answer.rewards == pytest.approx([1, 0.15, (1 + 0.85) / 2])
    assert (first.pairs, second.pairs, answer.pairs) == ([], [(0, 2), (1, 2)], [(0, 1)])


def test_one_real_step_moves_the_weights_and_plots_its_rewards(tmp_path):
    said = replace(SHOP.messages[1], text="I want a new van, the old van is too small for the shop")
    ideal = SHOP.records[1].model_copy(update={"content": "wants a new van because the old van is too small"})
    chat = Group("van", [said], [], [ideal])
    [step] = reinforce(BASE, [chat], tmp_path, 1, Settings(passes=1))
    assert step["passes"] == 1 and max(step["rollouts"]) > min(step["rollouts"])
    adapter = load_file(tmp_path / ADAPTER_FILE)
    assert all(np.abs(weights).max() > 0 for name, weights in adapter.items() if "lora_B" in name)
    assert json.loads((tmp_path / LOG_FILE).read_text()) == step
    assert (tmp_path / PLOT_FILE).read_bytes().startswith(b"\x89PNG")


def test_a_stopped_run_ends_as_an_unbroken_one_and_exports(tmp_path, tiny, monkeypatch):
    monkeypatch.setattr("writer.training.grpo.run.save_progress", lambda *_: None)
    settings = Settings(rollouts=2, learning_rate=1e-3, salimory=True)

    def run(name, steps, settings=settings):
        # A random model's rollouts all earn the same, so their advantages are given.
        reinforce(tiny, [UNASKED], tmp_path / name, steps, settings, standardise=lambda *_: [1.0, -1.0])
        return load_file(tmp_path / name / ADAPTER_FILE)

    halfway, resumed = run("stopped", 1), run("stopped", 2)
    np.testing.assert_equal(resumed, run("unbroken", 2))
    assert not any(np.array_equal(halfway[name], resumed[name]) for name in resumed)
    assert export.export_model(tmp_path / "stopped", tmp_path / "writer.gguf", "F16").correlation > 0.999

    with pytest.raises(SaysoError, match="rollouts = 2, not 3"):
        run("stopped", 3, replace(settings, rollouts=3))
    (tmp_path / "stopped" / STATE_FILE).write_bytes(b"torn")
    with pytest.raises(SaysoError, match="is damaged"):
        run("stopped", 3)


def test_chats_without_records_are_refused(tmp_path):
    with pytest.raises(SaysoError, match="no ideal records"):
        reinforce(BASE, [replace(SHOP, records=[])], tmp_path / "run", 1, Settings())
    assert not (tmp_path / "run").exists()


def test_an_invention_earns_less_than_giving_up_though_both_leave_the_same_quote(embedder):
    class Sampled(Scripted):
        def __call__(self, prompts):
            self.last = super().__call__(prompts)
            return self.last

        def take(self):
            return [SimpleNamespace(reply=one, cut_off=False, decisions=[]) for one in self.last]

    environment = Environment(embedder)
    history = environment.history(shortened(UNASKED, 1))
    replies = [
        Reply("decision:", OPENS),
        Reply("decision:", finished=False),
        Reply("decision:", "The shop never opens"),
    ]
    rollouts = [environment.roll_out(history, Sampled(one)) for one in replies]
    [position] = assign_credit(history, rollouts, stage_wise=False).positions
    assert len({one.segments[0].store[0].content for one in rollouts[1:]}) == 1
    assert position.rewards[0] > position.rewards[1] == pytest.approx(position.rewards[2] + 0.3)
