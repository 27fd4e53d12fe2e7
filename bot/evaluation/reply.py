"""The systems that are compared, and the one shape that their replies are scored in."""

from enum import StrEnum

from pydantic import BaseModel


class System(StrEnum):
    SAYSO = "sayso"
    SYSTEM1 = "system1"  # Sayso, before anything is annotated or written.
    SYSTEM2 = "system2"  # The messages behind the nearest records.
    BM25 = "bm25"
    DENSE = "dense"
    FULL = "full"  # The whole chat in one prompt.


class PersonRow(BaseModel):
    name: str
    text: str = ""
    from_ids: list[str]
    stance: str | None = None


class SystemReply(BaseModel):
    """The keys of `ask --json`. What a system does not give is None, and is left out of its figures."""

    answer: str | None = None
    lead: str | None = None
    abstained: bool | None = None
    from_ids: list[str] | None = None
    evidence: list[str] | None = None
    people: list[PersonRow] | None = None
    tally: dict[str, int] | None = None  # Only a system that names sides has one.
    seconds: float = 0
    wording_failed: bool | None = None  # Wording failed, and this is the fast reply.
