"""`sayso worker` as a real process, with `sayso write` on the other side of Redis."""

import signal
import subprocess
import sys
from pathlib import Path

from tests.bot.cli.chat import configure
from tests.redis_server import PATIENCE, redis_server
from tests.writer.runtime.server import completion, endpoint_server

__all__ = ["redis_server"]


def test_a_worker_needs_a_redis_url(sayso):
    assert "queue.redis_url is not set" in sayso("worker").error


def test_write_uses_a_worker_that_has_no_data_folder(sayso, imported, redis_server):
    with endpoint_server() as server:
        server.responses = [completion("skip")] * 12
        configure(
            f"[queue]\nredis_url = '{redis_server.url}'\n[writer]\nfilter = false\n"
            f"[writer.endpoint]\nurl = '{server.url}'\nmodel = 'big'\ntrust = []"
        )
        assert "sayso write --local" in sayso("write").error
        command = [sys.executable, "-m", "bot", "worker", "--data", "unused"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
            try:
                assert "Writing with big" in worker.stderr.readline()
                assert "Waiting for jobs" in worker.stderr.readline()
                assert "Workers read 6 messages" in sayso("write").out
                worker.send_signal(signal.SIGTERM)
                assert (worker.wait(PATIENCE), worker.stderr.read()) == (0, "")
            finally:
                worker.kill()
    assert len(server.requests) == 6 and not Path("unused").exists()
    assert sayso("status", "--json").json.items() >= {"waiting": 0, "model": None}.items()
    assert "on workers" in sayso("status").out
    assert "No worker" not in sayso("write").err
