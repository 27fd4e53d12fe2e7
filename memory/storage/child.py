"""An object in a child process, for native code that can crash or hang.

`multiprocessing` will not do: it forks a threaded process, or imports the whole program again.
"""

import fcntl
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from memory.errors import SaysoError

_LIFELINE = 0  # The child's standard input, which ends when its parent does.


class ChildError(Exception):
    """The child crashed, hung or failed, and is gone. The message says which, and quotes no data."""


class Child:
    """Takes one call at a time. Only `stop` may come from another thread meanwhile."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        self._calling = threading.RLock()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve({theirs.fileno()})"],
                env=_without_secrets() | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # Native code can quote a prompt as it dies.
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the parent, which stops in good order.
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def build(self, factory: Callable[..., object], *arguments: object, seconds: float) -> None:
        """Make the object whose methods `call` runs, in place of any earlier one."""
        self._ask(factory, arguments, seconds)

    def call(self, method: str, *arguments: object, seconds: float) -> Any:
        return self._ask(method, arguments, seconds)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with self._calling:
            self._replies.close()
            self._socket.close()
            if self._process.stdin:
                self._process.stdin.close()

    def _ask(self, target: object, arguments: tuple[object, ...], seconds: float) -> Any:
        request = pickle.dumps((target, arguments))
        try:
            with self._calling:
                self._socket.settimeout(seconds)
                self._socket.sendall(request)
                while isinstance(reply := pickle.load(self._replies), logging.LogRecord):
                    if (logger := logging.getLogger(reply.name)).isEnabledFor(reply.levelno):
                        logger.handle(reply)
        except BaseException as error:
            self.stop()  # Even after Ctrl-C, or its late reply would be taken for the next call's.
            if isinstance(error, TimeoutError):
                raise ChildError(f"no progress in {seconds:g} seconds") from None
            if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                raise ChildError(_cause_of_death(self._process.returncode)) from None
            raise
        if isinstance(reply, ChildError):
            self.stop()
        if isinstance(reply, Exception):
            raise reply
        return reply


def _cause_of_death(status: int) -> str:
    return (signal.strsignal(-status) or f"signal {-status}") if status < 0 else f"exit status {status}"


class _ToParent(logging.Handler):
    def __init__(self, parent: socket.socket) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args, record.exc_info = record.getMessage(), None, None
        self._parent.sendall(pickle.dumps(record))


def serve(descriptor: int) -> None:
    """The child's side."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # A service manager signals every process at once.
        signal.signal(stop, signal.SIG_IGN)
    _die_with_parent()
    os.umask(0o077)
    parent, hosted = socket.socket(fileno=descriptor), None
    requests = parent.makefile("rb")
    for package in ("memory", "writer"):  # Libraries' logs can quote text.
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(_ToParent(parent))
    while requests.peek(1):
        try:
            target, arguments = pickle.load(requests)
            if isinstance(target, str):
                reply = getattr(hosted, target)(*arguments)
            else:
                hosted, reply = target(*arguments), None
        except SaysoError as error:
            reply = error
        except BaseException as error:  # A panic in Rust is no Exception.
            reply = ChildError(type(error).__name__)
        parent.sendall(pickle.dumps(reply))


def _die_with_parent() -> None:
    def watch() -> None:
        os.read(_LIFELINE, 1)
        os._exit(1)

    if sys.platform == "linux":  # The kernel does it, even to a process that cannot run the thread below.
        fcntl.fcntl(_LIFELINE, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(_LIFELINE, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(_LIFELINE, fcntl.F_SETFL, os.O_ASYNC)
    threading.Thread(target=watch, daemon=True).start()


def _without_secrets() -> dict[str, str]:
    """Chroma writes uninitialised memory to disk, so a child is never given a token."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.endswith(("_TOKEN", "_KEY", "_PASSWORD"))
    }
