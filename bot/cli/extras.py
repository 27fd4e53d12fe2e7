"""Packages that only some commands need."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory.errors import SaysoError


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SaysoError(
            f"{purpose} needs {error.name}. Install the {extra} extra: pip install '.[{extra}]'"
        ) from None
