"""Ports for servers that must be told theirs before they start."""

import os
import socket
from contextlib import suppress
from itertools import cycle, islice

# Below those that the system hands out, so no other socket takes one before its server starts or restarts.
FIRST, EACH, WORKERS = 10_100, 80, 64
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", f"gw{os.getpid()}")[2:]) % WORKERS
_candidates = cycle(range(FIRST + EACH * _worker, FIRST + EACH * (_worker + 1)))


def free_port():
    for port in islice(_candidates, EACH):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("This test process has no free port left.")
