"""A real llama-server on a free loopback port."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

from tests.ports import free_port

KEY = "key-hidden"
CONTEXT = 2048
PATIENCE = 120


@contextmanager
def llama_server(model, log):
    """Yield the process, with its `url` and a `client` that holds the key."""
    program = shutil.which("llama-server")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("llama-server is not on PATH.")
    port = free_port()
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} --threads 1 --offline --no-warmup"
    options += f" --parallel 1 --ctx-size {CONTEXT}"  # One slot reads the Writer's preamble only once.
    root, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {KEY}"}
    with (
        log.open("w") as output,
        subprocess.Popen([program, "-m", model, *options.split()], stdout=output, stderr=output) as server,
        httpx.Client(base_url=root, headers=headers, timeout=PATIENCE, trust_env=False) as client,
    ):
        try:
            server.url, server.client = f"{root}/v1", client
            deadline = time.monotonic() + PATIENCE
            while not _is_healthy(client):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                with suppress(subprocess.TimeoutExpired):
                    server.wait(0.05)
            yield server
        finally:
            server.kill()


def _is_healthy(client):
    try:
        return client.get("/health").is_success
    except httpx.TransportError:
        return False
