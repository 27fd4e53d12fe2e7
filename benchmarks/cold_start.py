"""A cold process of today's code against an earlier checkout's, as ratios from one run.

git worktree add --detach ../release 3c00e31
python benchmarks/cold_start.py ../release [--chat FILE --question TEXT] [--runs 7]

Both run with this Python, on a store that they made, once a first run has filled the caches.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

TODAY = Path(__file__).resolve().parents[1]
QUESTIONS = ("When does the new oven arrive?", "What does each person think about opening on Sundays?")


def run(checkout: Path, data: Path, *arguments: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    if environment.pop("PYTHONDONTWRITEBYTECODE", ""):  # An installed package has its bytecode.
        environment["PYTHONPYCACHEPREFIX"] = str(data.with_name("bytecode"))
    command = [sys.executable, "-P", "-m", "bot", "--data", str(data), *arguments]
    started, before = time.perf_counter(), os.times()
    done = subprocess.run(command, env=environment, cwd=data.parent, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{checkout}: {done.stderr}")
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--chat", type=Path, help="Default: the release's demo.")
    parser.add_argument("--question", action="append")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    release = options.release.resolve()
    if not (release / "bot/__main__.py").exists():
        sys.exit(f"{release} is not a checkout of Sayso.")
    with tempfile.TemporaryDirectory() as folder:
        sides = [(release, Path(folder, "release")), (TODAY, Path(folder, "today"))]
        for side in sides:
            run(*side, "import", str((options.chat or release / "bot/cli/demo.jsonl").resolve()))
        run(*sides[1], "write", "--fast")  # The release has nothing that runs without a language model.
        for command in [("status",), *(("ask", "--fast", one) for one in options.question or QUESTIONS)]:
            rounds = [[run(*side, *command) for side in sides] for _ in range(options.runs + 1)][1:]
            print(*command)
            for kind, name in enumerate(("clock", "CPU")):
                then, now = (median(one[side][kind] for one in rounds) for side in (0, 1))
                print(f"  {name:<6}{now:.2f} s against {then:.2f} s: {now / then:.2f}x", flush=True)


if __name__ == "__main__":
    main()
