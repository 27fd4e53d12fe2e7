"""A run's record: a line of JSON for each step, and a plot of each reward."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

LOG_FILE, PLOT_FILE = "rewards.jsonl", "rewards.png"
COLUMNS = 4
SMOOTHED = 8  # Steps. Each has another history, so one alone says little.
TITLES = {
    "reward": "Reward",
    "validity": "Validity",
    "speaker_levenshtein": "SpeakerLevenshtein",
    "chain_score": "Chain score",
    "gain": "Gain over System 1",
    "faithfulness": "Faithfulness",
    "penalty": "Penalty",
    "response": "Response (R1)",
    "memory": "Memory (R2)",
    "profile": "Profile (R3)",
    "kl": "KL from the start",
}

Step = dict[str, Any]


def save_progress(steps: Sequence[Step], out: Path) -> None:
    (out / LOG_FILE).write_text("".join(json.dumps(step) + "\n" for step in steps))
    series = {
        title: points
        for name, title in TITLES.items()
        if (points := [(step["step"], step[name]) for step in steps if step.get(name) is not None])
    }
    rows = math.ceil(len(series) / COLUMNS)
    picture = Figure(figsize=(3.2 * COLUMNS, 0.4 + 2.3 * rows), layout="constrained")
    picture.suptitle(f"Each step's mean over its rollouts. The line averages the last {SMOOTHED} steps.")
    for place, (title, points) in enumerate(series.items(), 1):
        numbers, values = np.array(points).T
        axes = picture.add_subplot(rows, COLUMNS, place)
        axes.plot(numbers, values, ".", color="#8dbbe0")
        means = [values[:end][-SMOOTHED:].mean() for end in range(1, len(values) + 1)]
        axes.plot(numbers, means, color="#1f6fb2")
        axes.set_title(title, loc="left", fontweight="bold", size=10)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
    picture.savefig(out / PLOT_FILE, dpi=110)
