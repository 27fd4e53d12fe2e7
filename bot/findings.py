"""The result of one check that `sayso doctor` makes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """What was checked and how it went. A failure's detail says how to mend it."""

    name: str
    ok: bool
    detail: str
