"""`sayso import` against the embedder's own rate on the same texts, and its peak memory at two sizes.

python -m benchmarks.import_speed LOAD.jsonl.gz [--messages N]

The files hold a tenth of N messages, and N. A shorter load is repeated with fresh ids, and embedded anew.
The import's time includes starting up; the embedder's leaves out loading it. Linux only.
"""

import argparse
import gzip
import json
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.footprint import peak_bytes
from memory.index.indexing import BATCH
from writer.encoders.embedder import OnnxEmbedder

MEGABYTE = 10**6


def repeated(load: Path) -> Iterator[str]:
    for copy in count():
        with gzip.open(load, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                fresh = {key: f"{copy}-{row[key]}" for key in ("id", "reply_to") if row.get(key)}
                yield json.dumps(row | fresh) + "\n"


def embedding_seconds(file: Path) -> float:
    embedder, seconds = OnnxEmbedder(), 0.0
    embedder.embed(["ready?"])
    with file.open(encoding="utf-8") as lines:
        while texts := [json.loads(line)["text"] for line in islice(lines, BATCH)]:
            started = time.perf_counter()
            embedder.embed(texts)
            seconds += time.perf_counter() - started
    return seconds


def run_import(file: Path, data: Path) -> tuple[float, int, int]:
    """The seconds that it takes, its own peak resident bytes, and those of Chroma's process."""
    config = file.with_name("defaults.toml")
    config.touch()
    command = [sys.executable, "-m", "bot", "--config", str(config), "--data", str(data), "import", str(file)]
    started = time.perf_counter()
    peaks: dict[int, int] = {}
    with subprocess.Popen(command) as process:
        while process.returncode is None:
            peaks |= peak_bytes(process.pid)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
    if process.returncode:
        sys.exit("The import failed.")
    return time.perf_counter() - started, peaks.pop(process.pid), max(peaks.values(), default=0)


def measure(load: Path, size: int) -> None:
    with TemporaryDirectory() as folder:
        file, data = Path(folder, "load.jsonl"), Path(folder, "data")
        with file.open("w", encoding="utf-8") as lines:
            lines.writelines(islice(repeated(load), size))
        alone = embedding_seconds(file)
        seconds, peak, chroma = run_import(file, data)
        with closing(sqlite3.connect(data / "sayso.db")) as db:
            [(embedded,)] = db.execute("SELECT count(*) FROM message_vectors WHERE passage = 0")
    print(
        f"{size:,} messages, {embedded:,} stored with a vector: {size / seconds:.0f} a second, "
        f"{alone / seconds:.0%} of the embedder's {size / alone:.0f}. "
        f"Peak memory {peak / MEGABYTE:.0f} MB, and {chroma / MEGABYTE:.0f} MB in Chroma's process",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("load", type=Path)
    parser.add_argument("--messages", type=int, default=100_000)
    options = parser.parse_args()
    for size in (max(options.messages // 10, 1), options.messages):
        measure(options.load, size)


if __name__ == "__main__":
    main()
