"""Watching real processes."""

import os
import subprocess
import time
from pathlib import Path

PATIENCE = 120
ROOT = Path(__file__).parents[2]


def environment(**more):
    return os.environ | {"PYTHONPATH": str(ROOT)} | more


def until(predicate):
    deadline = time.monotonic() + PATIENCE
    while not (found := predicate()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def state(pid):
    """Its state as `ps` gives it, and nothing once it has ended."""
    listed = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listed.stdout.strip()[:1].replace("Z", "")


def model_processes(parent):
    """The children of a process that have a model file mapped."""
    listed = subprocess.run(["pgrep", "-P", str(parent)], capture_output=True, text=True).stdout.split()
    return [int(pid) for pid in listed if state(pid) and ".gguf" in _mapped(pid)]


def _mapped(pid):
    try:
        return Path(f"/proc/{pid}/maps").read_text()
    except (FileNotFoundError, ProcessLookupError):  # It ended after it was listed.
        return ""
