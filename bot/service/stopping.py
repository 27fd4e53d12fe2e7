"""SIGTERM, which by default ends a process with nothing closed."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Stop as Ctrl-C does: an open transaction rolls back, and files close. A second signal kills."""
    stopped = False

    def stop(number: int, frame: object) -> None:
        nonlocal stopped
        stopped = True
        signal.signal(number, signal.SIG_DFL)
        raise SystemExit(128 + number)

    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is stop:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if stopped:
            logger.info("Stopped. What was stored is kept, and the same command carries on from there.")
