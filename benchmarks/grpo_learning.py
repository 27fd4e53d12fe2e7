"""Does GRPO learn? A seeded run on a few short chats, beside the same run with its advantages shuffled.

    python benchmarks/grpo_learning.py --out runs

Both arms resume from --out. The rewards are those of the chats trained on, so this tests the machinery
and says nothing of other chats. Intervals resample each step's rollouts, and do not cover other seeds.
"""

import argparse
import logging
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory.chat.labelled import read_groups
from writer.training.examples import CHATS, split, with_records
from writer.training.grpo.progress import Step
from writer.training.grpo.rewards import advantages
from writer.training.grpo.run import reinforce
from writer.training.grpo.settings import Settings

RESAMPLES = 10_000


def shuffled(rewards: Sequence[float], least_spread: float) -> list[float] | None:
    found = advantages(rewards, least_spread)
    return found and random.Random(repr(rewards)).sample(found, len(found))


def resampled_means(steps: Sequence[Step], chance: np.random.Generator) -> NDArray[np.float64]:
    draws = [chance.choice(step["rollouts"], (RESAMPLES, len(step["rollouts"]))) for step in steps]
    return np.hstack(draws).mean(axis=1)


def interval(means: NDArray[np.float64], sign: str = "") -> str:
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{means.mean():{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--base", default="smollm2-135m")
    parser.add_argument("--chats", type=int, default=3)
    parser.add_argument("--messages", type=int, default=6)
    parser.add_argument("--rounds", type=int, default=6, help="steps on each chat")
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    logging.getLogger("writer").addHandler(logging.StreamHandler())
    logging.getLogger("writer").setLevel(logging.INFO)

    chats = split(with_records(read_groups(CHATS)))[0][: given.chats]
    settings = Settings(passes=1, learning_rate=given.learning_rate, messages=given.messages, seed=given.seed)
    count = given.rounds * len(chats)
    third = max(given.rounds // 3, 1) * len(chats)  # Whole rounds, so both ends hold the same chats.
    chance, rows = np.random.default_rng(0), []
    for arm, standardise in (("GRPO", advantages), ("Shuffled", shuffled)):
        steps = reinforce(given.base, chats, given.out / arm.lower(), count, settings, None, standardise)
        early, late = (
            resampled_means(part, chance) for part in (steps[:third], steps[count - third : count])
        )
        rows.append(f"| {arm} | {interval(early)} | {interval(late)} | {interval(late - early, '+')} |")
    print(f"| Mean reward (95% interval) | First {third} steps | Last {third} steps | Change |")
    print("|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
