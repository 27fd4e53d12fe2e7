"""Fuzz the importers and the markup parsers, and print how the inputs fared.

    python -m benchmarks.fuzz [--examples 5000] [--seed 1]

A file must be stored, or refused with a message that names it and quotes no text. Anything else stops the
run, which then shows the smallest input that fails. Nothing is embedded.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

from memory.store import Memory
from tests.bot.importers.fuzzing import TARGETS, fuzz
from writer.encoders.embedder import OnnxEmbedder


def main() -> None:
    parser = argparse.ArgumentParser(description="Fuzz the importers and the markup parsers.")
    parser.add_argument("--examples", type=int, default=5000, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=TARGETS, action="append")
    options = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "data"), OnnxEmbedder()) as memory:
        for target in options.only or TARGETS:
            began = time.monotonic()
            counts = fuzz(target, memory, Path(folder), options.examples, options.seed)
            fared = ", ".join(f"{number:,} {outcome}" for outcome, number in sorted(counts.items()))
            print(
                f"{target:<16}{counts.total():>8,} inputs in {time.monotonic() - began:.0f} s: {fared}",
                flush=True,
            )


if __name__ == "__main__":
    main()
