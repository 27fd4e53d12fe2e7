"""Text that must never reach the disk: direct questions, what long buttons do, and answers being paged."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

LIFETIME_SECONDS = 3600
MOST_KEPT = 2000


@dataclass(frozen=True)
class _Entry(Generic[T]):
    account: str
    value: T
    expires: float


class ShortTerm(Generic[T]):
    """Each value belongs to an account, and goes when that account is erased, or after an hour."""

    def __init__(self, most: int = MOST_KEPT) -> None:
        self._most = most
        self._entries: dict[str, _Entry[T]] = {}  # Read through copies: commands run on threads.

    def put(self, key: str, account: str, value: T) -> None:
        self._entries[key] = _Entry(account, value, time.monotonic() + LIFETIME_SECONDS)
        self.drop(list(self._entries)[: -self._most])

    def get(self, key: str) -> T | None:
        entry = self._entries.get(key)
        return entry.value if entry else None

    def of(self, account: str) -> list[T]:
        """Oldest first."""
        return [entry.value for entry in self._entries.copy().values() if entry.account == account]

    def all(self) -> list[T]:
        return [entry.value for entry in self._entries.copy().values()]

    def drop(self, keys: Collection[str]) -> None:
        for key in keys:
            self._entries.pop(key, None)

    def forget(self, accounts: Collection[str]) -> None:
        self._drop_where(lambda entry: entry.account in accounts)

    def expire(self) -> None:
        now = time.monotonic()
        self._drop_where(lambda entry: entry.expires <= now)

    def _drop_where(self, unwanted: Callable[[_Entry[T]], bool]) -> None:
        self.drop([key for key, entry in self._entries.copy().items() if unwanted(entry)])
