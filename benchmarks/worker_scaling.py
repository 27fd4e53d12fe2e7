"""The Writer's throughput with many workers over its throughput with one, on a model of fixed delay.

python -m benchmarks.worker_scaling [--workers 8] [--segments 10] [--delay 0.5]

Redis, the `sayso worker` processes, the embedder and the store are real. The model is a loopback endpoint
that sleeps, then records every fifth message. Each worker adds one private channel with the same chat,
so a segment costs the same in both runs. One untimed segment for each worker loads its encoders first.
Messages are embedded and annotated before the clock starts, and there is no exam and no consolidation.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

from redis import RedisError

from bot.config import Settings
from bot.config_file import load_settings
from bot.engine import Engine
from bot.queue.connection import connect, count_workers
from bot.service.writing import Writing
from memory.chat.labelled import read_groups
from memory.chat.plain import PlainMessage, store_plain
from memory.discussions.annotating import annotate_all
from memory.writing.segments import SEGMENT_SIZE

CHATS = Path(__file__).parents[1] / "data/chats"
START_SECONDS = 180


class FixedDelayModel(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.delay = delay
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: FixedDelayModel

    def do_POST(self) -> None:
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        said = re.search(r'^(.+) (?:writes|replies): "(.*)"\Z', prompt, re.MULTILINE)
        kept = said and zlib.crc32(said[2].encode()) % 5 == 0
        text = f"fact: {said[1]} {said[2]}" if said and kept else "skip" if said else "add"
        time.sleep(self.server.delay)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())

    def log_message(self, *arguments: object) -> None:
        pass


@contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SAYSO_")}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def chat(name: str, channels: int, segments: int) -> list[PlainMessage]:
    groups = (group for folder in sorted(CHATS.iterdir()) if folder.is_dir() for group in read_groups(folder))
    messages = list(islice((one for group in groups for one in group.messages), segments * SEGMENT_SIZE))
    start = time.time() - 30 * 86_400
    return [
        replace(one, id=f"{channel}-{n}", channel=channel, ts=start + 60 * n, reply_to=None, private=True)
        for channel in (f"{name}{copy}" for copy in range(channels))
        for n, one in enumerate(messages)
    ]


def wait_for_workers(settings: Settings, workers: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    with connect(settings) as client:
        while time.monotonic() < deadline:
            time.sleep(0.2)
            try:
                if count_workers(client) == workers:
                    return
            except RedisError:
                continue
    sys.exit("Redis or the workers did not start.")


def store_ready_to_write(engine: Engine, messages: list[PlainMessage]) -> None:
    store_plain(engine.memory, messages)
    engine.memory.indexing.catch_up()
    sum(annotate_all(engine.memory, engine.annotator))


def throughput(workers: int, segments: int, model: FixedDelayModel) -> float:
    """Messages a second, from the first job posted to the last one applied."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        config = folder / "sayso.toml"
        config.write_text(
            f"data = 'data'\n[queue]\nredis_url = 'redis://127.0.0.1:{port}/0'\n"
            "[writer]\nfilter = false\nconsolidate = false\n"
            f"[writer.endpoint]\nurl = 'http://127.0.0.1:{model.server_port}/v1'\n"
            "model = 'fixed-delay'\ntrust = []\n"
        )
        where = ("--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder))
        stack.enter_context(running("redis-server", *where, "--save", ""))
        for _ in range(workers):
            stack.enter_context(running(sys.executable, "-m", "bot", "worker", "--config", str(config)))
        engine = stack.enter_context(Engine(load_settings(config)))
        memory, messages = engine.memory, chat("timed", workers, segments)
        wait_for_workers(engine.settings, workers)
        writing = stack.enter_context(closing(Writing(engine)))
        store_ready_to_write(engine, chat("warm", workers, 1))
        while writing.step():
            pass
        store_ready_to_write(engine, messages)
        audience = memory.operator_audience()
        earlier = memory.records.count(audience)
        started, used = time.perf_counter(), time.process_time()
        while writing.step():
            pass
        seconds, used = time.perf_counter() - started, time.process_time() - used
        if waiting := memory.segments.count_waiting(audience):
            sys.exit(f"{waiting} messages were not written.")
        records = memory.records.count(audience) - earlier
        print(
            f"Workers: {workers}. {len(messages):,} messages gave {records:,} records "
            f"in {seconds:.1f} s: {len(messages) / seconds:.2f} messages/s. "
            f"The bot and the stand-in used {used:.1f} s of CPU.",
            flush=True,
        )
        return len(messages) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--segments", type=int, default=10, help="for each worker")
    parser.add_argument("--delay", type=float, default=0.5, help="seconds for each reply")
    options = parser.parse_args()
    with FixedDelayModel(options.delay) as model:
        one, many = (throughput(workers, options.segments, model) for workers in (1, options.workers))
        model.shutdown()
    print(f"{options.workers} workers over one: {many / one:.2f}x")


if __name__ == "__main__":
    main()
