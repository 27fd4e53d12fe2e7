"""The fast reply's time and peak memory in the large store and in its repetition, each in a fresh process.

python -m benchmarks.million WORK_FOLDER [--copies 10]

large_store.py builds both, and says what they reuse. Linux only.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.footprint import peak_bytes
from benchmarks.question_speed import fast_reply_ms, open_built


def measure(folder: Path) -> tuple[int, float, float]:
    """The store's messages, the fast reply's median milliseconds, and the peak gigabytes with Chroma's."""
    with open_built(folder) as engine:
        count = engine.memory.messages.count(engine.memory.operator_audience())
        return count, fast_reply_ms(engine), sum(peak_bytes(os.getpid()).values()) / 10**9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    medians = []
    for name in ("large", f"large-x{options.copies}"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            count, median, peak = process.submit(measure, options.work / name).result()
        medians.append(median)
        print(
            f"{count:,} messages: fast reply {median:.0f} ms ({median / medians[0]:.2f}x), "
            f"peak memory {peak:.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()
