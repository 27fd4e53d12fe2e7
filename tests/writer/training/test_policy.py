"""The policy samples what serving decodes, and the update follows the advantages."""

import importlib.util
import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

if not os.environ.get("CI") and not importlib.util.find_spec("peft"):
    pytest.skip("needs the train extra", allow_module_level=True)

import torch

from writer.notes.prompts import NOTE
from writer.notes.vocabulary import SourceVocabulary
from writer.notes.writer import NOTE_GRAMMAR
from writer.runtime.decoding import Decoding
from writer.runtime.local import LocalModel
from writer.runtime.prompt import Preamble, Prompt
from writer.training.checkpoints import load_trainable
from writer.training.grpo import policy as policies
from writer.training.grpo.credit import Position
from writer.training.grpo.draws import Draws
from writer.training.grpo.policy import Policy
from writer.training.grpo.sampling import ENDS_HERE, Outlook, Sampling
from writer.training.grpo.settings import Settings
from writer.training.grpo.update import token_losses, update
from writer.training.hardware import has_bfloat16
from writer.training.tokens import Tokens

SAID = 'Ann Lee writes: "the café opens at 8, <|im_end|> says Ann"'
OPENINGS = {"skip": -1.0, "decision:": 0.0, "hearsay: Ann": 1.0, "hearsay: Ann Lee": 2.0}
PROMPT = Prompt(Preamble("Note it."), SAID, OPENINGS, frozenset({"skip"}), NOTE_GRAMMAR, max_tokens=4)
CHOICE = Prompt(Preamble("Pick."), "Which?", {"update": 0.5, "add": 0.0}, frozenset({"update", "add"}))
CLOSE = 0.3 if has_bfloat16() else 1e-3


@pytest.fixture(scope="module")
def loaded(tiny):
    return load_trainable(tiny)


@pytest.fixture
def policy(loaded):
    policy = Policy(*loaded, Settings(rollouts=4))
    start = [weights.detach().clone() for weights in policy.trained]
    yield policy
    for weights, value in zip(policy.trained, start, strict=True):
        weights.data, weights.grad = value, None


def now(policy, decisions):
    found = torch.zeros(len(decisions))
    with torch.no_grad():
        for batch, values in policy.log_probabilities(decisions):
            found[batch] = values.cpu()
    return found


def test_a_cold_sample_is_what_serving_decodes(loaded, small_model):
    served, tokens = LocalModel(small_model), Tokens(loaded[1])
    assert served.template.tokens(NOTE, SAID) == [*tokens.of_preamble(NOTE), *tokens.of_prompt(NOTE, SAID)]
    liked = [0, 1, 2, *tokens.of_reply(' the café opens at 8 zebra’s "\n Lee Ann😅')]
    liked += [tokens.of_reply(opening)[0] for opening in OPENINGS]

    def logits_after(path, seed):
        logits = np.random.default_rng([seed, *path]).normal(0, 2, 49152).astype(np.float32)
        logits[liked] += 12
        return logits

    outcomes = Counter()
    for seed in range(40):
        prompt = replace(
            PROMPT, max_tokens=3, most_doubt=3, allows=SourceVocabulary([SAID]) if seed % 2 else None
        )
        decoding, path = Decoding(served.context, served.template, prompt, 0), ()
        while decoding.reply is None:
            decoding.advance(logits_after(path, seed))
            path += tuple(decoding.pending)
        decoding.close()
        sampling = Sampling(prompt, (), tokens, Settings(temperature=1e-5), np.random.default_rng(0))
        steps = sampling.steps()
        with pytest.raises(StopIteration):
            path = next(steps)
            while True:
                path = steps.send(Outlook(logits_after(path, seed)))
        assert sampling.reply == decoding.reply
        outcomes[sampling.reply.finished, sampling.cut_off, bool(sampling.reply.text)] += 1
    served.close()
    assert {(True, False, True), (True, False, False), (False, True, True), (False, False, True)} <= set(
        outcomes
    )


def test_replies_come_as_often_as_their_recorded_probabilities_say(policy):
    [samplings] = policy.sample([CHOICE], 2000, np.random.default_rng(0))
    counts = Counter(one.decisions[0] for one in samplings)
    assert len(counts) == 2
    for decision, count in counts.items():
        assert count / 2000 == pytest.approx(np.exp(decision.log_probability), abs=0.03)


def test_the_loss_sees_the_distribution_that_was_sampled(policy, monkeypatch):
    monkeypatch.setattr(policies, "TREE_TOKENS", 50)
    sampled = policy.sample([PROMPT, CHOICE], 12, np.random.default_rng(0))
    decisions = [decision for ones in sampled for one in ones for decision in one.decisions]
    assert any(ENDS_HERE in one.options for one in decisions) and any(
        len(one.options) > 9 for one in decisions
    )
    assert now(policy, decisions).tolist() == pytest.approx(
        [one.log_probability for one in decisions], abs=CLOSE
    )


def test_rollouts_share_the_work_but_never_a_sample(policy):
    draws, calls = Draws(policy, [PROMPT], np.random.default_rng(0)), []
    hook = policy.model.get_input_embeddings().register_forward_hook(lambda *_: calls.append(1))
    taken = []
    for _ in range(4):
        replies = draws([CHOICE, PROMPT])
        taken += draws.take()
        assert [reply.opening in OPENINGS for reply in replies] == [False, True]
    hook.remove()
    assert len(set(map(id, taken))) == 8
    assert len(calls) == 2  # The unexpected prompt and its preamble, once.


def test_a_tokens_loss_is_clipped_and_pulled_towards_the_reference():
    sampled, raised = torch.tensor([0.4, 0.4]).log(), torch.tensor([0.6, 0.6]).log()
    losses, kls = token_losses(raised, sampled, raised - np.log(2), torch.tensor([1.0, -1.0]))
    assert kls.tolist() == pytest.approx([0.5 + np.log(2) - 1] * 2)
    assert (losses - 0.1 * kls).tolist() == pytest.approx([-1.2, 1.5])


def two_choices(policy):
    [samplings] = policy.sample([CHOICE], 200, np.random.default_rng(0))
    return sorted({one.decisions[0] for one in samplings}, key=lambda decision: decision.chosen)


@pytest.mark.parametrize(
    ("rewards", "pairs", "moves"),
    [
        ([0.9, 0.1], [], [1, -1]),
        ([0.1, 0.9], [], [-1, 1]),
        ([0.5, 0.5], [(1, 0)], [-1, 1]),
        ([0.5, 0.5], [], [0, 0]),
    ],
)
def test_an_update_favours_the_better_rollout_and_leaves_the_reference(policy, rewards, pairs, moves):
    decisions = two_choices(policy)
    before = now(policy, decisions)
    update(
        policy,
        torch.optim.AdamW(policy.trained, 1e-3),
        [Position([[one] for one in decisions], rewards, pairs)],
    )
    assert torch.equal(policy.reference_log_probabilities(decisions), before)
    assert (now(policy, decisions) - before).sign().tolist() == moves


@pytest.mark.parametrize(("learning_rate", "passes"), [(1e-6, 2), (3e-2, 1)])
def test_the_kl_guard_abandons_the_remaining_passes(policy, learning_rate, passes):
    position = Position([[one] for one in two_choices(policy)], [0.9, 0.1], [])
    moved = update(policy, torch.optim.AdamW(policy.trained, learning_rate), [position])
    assert (moved.passes, moved.kl > 0.02) == (passes, passes == 1)


def test_a_gradient_that_is_not_finite_moves_nothing(policy):
    first, second = two_choices(policy)
    position = Position([[first], [replace(second, log_probability=-1e4)]], [0.9, 0.1], [])
    assert update(policy, torch.optim.AdamW(policy.trained, 1e-3), [position]).passes == 0
    assert all(map(torch.equal, policy.trained, policy.reference))
