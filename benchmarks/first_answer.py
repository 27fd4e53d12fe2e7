"""From a fresh clone to the demo's first cited answer, against an earlier commit, as a ratio from one run.

python -m benchmarks.first_answer 3c00e31

Each side starts with empty caches, so it downloads every package and model that it needs, and compiles.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TODAY = Path(__file__).resolve().parents[1]
CITATION = re.compile(r"\[\d+\]")
OWN_CACHES = ("HF_HOME", "HF_HUB_CACHE", "PIP_CACHE_DIR", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE")


def seconds_to_answer(commit: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "sayso")
        environment = {name: value for name, value in os.environ.items() if name not in OWN_CACHES}
        environment |= {"XDG_CACHE_HOME": str(Path(folder, "cache")), "PYTHONUNBUFFERED": "1"}
        started, asked = time.perf_counter(), False
        subprocess.run(["git", "clone", "--quiet", "--no-local", TODAY, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=clone, check=True)
        with subprocess.Popen(
            ["make", "demo"],
            cwd=clone,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as demo:
            for line in demo.stdout or ():
                seconds = time.perf_counter() - started
                print(f"{seconds:6.0f} s  {line}", end="", file=sys.stderr)
                asked = asked or line.startswith("@sayso")
                if asked and CITATION.search(line):
                    os.killpg(demo.pid, signal.SIGKILL)
                    return seconds
    sys.exit(f"The demo of {commit} gave no cited answer.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="A commit of this repository.")
    now, then = (seconds_to_answer(commit) for commit in ("HEAD", parser.parse_args().release))
    print(f"{now:.0f} s against {then:.0f} s: {now / then:.2f}x")


if __name__ == "__main__":
    main()
