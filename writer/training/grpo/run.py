"""A GRPO run. Each step rolls out one history several times, and moves towards the better rollouts.

TRL's trainer does not fit: it has one prompt and one advantage for each rollout, and ours have many of both.
"""

import logging
import random
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from memory.chat.labelled import Group
from memory.errors import SaysoError
from writer.encoders.embedder import OnnxEmbedder
from writer.training.checkpoints import begin_run, foundation_of, load_trainable, restore_state, save_state
from writer.training.examples import fingerprint, shortened, split
from writer.training.grpo.credit import assign_credit
from writer.training.grpo.draws import Draws
from writer.training.grpo.policy import Policy
from writer.training.grpo.progress import Step, save_progress
from writer.training.grpo.rewards import advantages
from writer.training.grpo.rollouts import Environment, Judge
from writer.training.grpo.settings import Settings
from writer.training.grpo.update import Standardise, update

logger = logging.getLogger(__name__)


def reinforce(
    base: str,
    groups: Sequence[Group],
    out: Path,
    steps: int,
    settings: Settings,
    judge: Judge | None = None,
    standardise: Standardise = advantages,
) -> list[Step]:
    """Train until `steps` are done. Run again, even with more steps, it carries on as if never stopped."""
    training, validation = split(groups)
    chats = [shortened(group, settings.messages) for group in training or validation]
    if not (chats := [chat for chat in chats if chat.records]):
        raise SaysoError("The chats hold no ideal records to reward. `sayso train label` writes them.")
    torch.manual_seed(settings.seed)
    policy = Policy(*load_trainable(base), settings)
    run = {"base": base, "foundation": foundation_of(base), **asdict(settings), "judged": judge is not None}
    begin_run(out, run | {"chats": fingerprint(chats)})
    optimiser = torch.optim.AdamW(policy.trained, settings.learning_rate, weight_decay=0)
    done: list[Step] = []
    if state := restore_state(out, policy.model, optimiser):
        done, policy.reference = state["steps"], state["reference"]
        policy.moved()
        save_progress(done, out)
        logger.info("Resuming after step %d.", len(done))
    environment = Environment(OnnxEmbedder(), judge)
    for number in range(len(done), steps):
        started = time.perf_counter()
        epoch, at = divmod(number, len(chats))
        history = environment.history(random.Random(settings.seed + epoch).sample(chats, len(chats))[at])
        draws = Draws(policy, history.prompts, np.random.default_rng([settings.seed, number]))
        rollouts = [
            environment.roll_out(history, draws, words_answers=settings.salimory)
            for _ in range(settings.rollouts)
        ]
        credit = assign_credit(history, rollouts, stage_wise=settings.salimory)
        moved = update(policy, optimiser, credit.positions, standardise)
        seconds = time.perf_counter() - started
        step = {"step": number + 1, "chat": history.group.name, **credit.figures, **asdict(moved)}
        done.append(step | {"rollouts": credit.rollout_rewards, "seconds": seconds})
        save_state(out, policy.model, optimiser, steps=done, reference=policy.reference)
        save_progress(done, out)
        logger.info(
            "Step %d of %d: reward %.3f, KL %s, %d of %d positions in %d of %d passes, %.0f s",
            *(number + 1, steps, step["reward"], "unknown" if moved.kl is None else f"{moved.kl:.4f}"),
            *(moved.positions, len(credit.positions), moved.passes, settings.passes, seconds),
        )
    return done
