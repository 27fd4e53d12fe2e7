"""The audience property over many random workspaces: nobody is shown a channel that they cannot read.

    python -m benchmarks.audience [--workspaces 10000] [--stored 100] [--seed 0]

Each workspace has 15 channels and 13 accounts, on Slack and Discord. The audience of every channel and of
every account is compared with what the platform would allow. The first few are also stored, with messages,
and their discussions read back by each audience. A failure stops the run and names its seed.
"""

import argparse
import tempfile
import time
from pathlib import Path

from memory.store import Memory
from tests.memory.team import HashEmbedder, Team
from tests.memory.test_audience import check_audiences, check_what_is_read


def main() -> None:
    parser = argparse.ArgumentParser(description="Check audiences in random workspaces.")
    parser.add_argument("--workspaces", type=int, default=10_000)
    parser.add_argument("--stored", type=int, default=100, help="how many are also stored and read back")
    parser.add_argument("--seed", type=int, default=0, help="that of the first workspace")
    options, began = parser.parse_args(), time.process_time()
    seeds = range(options.seed, options.seed + options.workspaces)
    quoted = sum(map(check_audiences, seeds))
    print(
        f"{len(seeds):,} workspaces, in which one channel may quote another {quoted:,} times: no leak "
        f"({time.process_time() - began:.0f} CPU seconds).",
        flush=True,
    )
    stored, began = seeds[: options.stored], time.process_time()
    for seed in stored:
        with tempfile.TemporaryDirectory() as folder, Memory(Path(folder), HashEmbedder()) as memory:
            check_what_is_read(Team(memory), seed)
    print(f"{len(stored):,} stored and read back: no leak ({time.process_time() - began:.0f} CPU seconds).")


if __name__ == "__main__":
    main()
