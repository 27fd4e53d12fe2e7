"""Logging a failure without its text."""

import logging
import sqlite3
import traceback

from memory.errors import SaysoError
from memory.storage.database import explain

logger = logging.getLogger(__name__)


def log_failure(error: BaseException) -> None:
    """Log where it went wrong. Only our own errors are quoted, since others can hold message text."""
    if isinstance(error, SaysoError):
        logger.warning("%s", error)
    elif isinstance(error, sqlite3.OperationalError):
        logger.error("%s", explain(error))
    else:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        logger.error("Unexpected %s in %s, line %s.", type(error).__name__, frame.filename, frame.lineno)
