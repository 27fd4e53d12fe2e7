"""Whether a record is about someone, for erasing it and for refusing to write it."""

import json
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from memory.chat.mentions import THIRD_PERSON, refers_to, surely_named
from memory.chat.roster import Roster
from memory.language.text import name_key, words
from memory.storage.database import AMONG, Database
from memory.types import Person


@dataclass(frozen=True)
class Claim:
    content: str
    owner: int | None
    source: int
    cited: Sequence[str]  # The texts that it rests on, the source's own first.


def is_about(roster: Roster, claim: Claim, erased: Set[int]) -> bool:
    if claim.owner in erased:
        return True
    concerned = {claim.owner, claim.source}
    if refers_to(roster, claim.content, erased, concerned):
        # Its messages may say which of two namesakes it means.
        named = {person for text in claim.cited for person in surely_named(roster, text)}
        return bool(named & erased) or refers_to(roster, claim.content, erased, concerned | named)
    # "Where is Bob?" and "He is in Lisbon" give a record with no name in it.
    return (
        bool(THIRD_PERSON.intersection(words(claim.content), words(claim.cited[0])))
        and claim.owner in (None, claim.source)
        and not surely_named(roster, claim.content) - {claim.source}
        and any(refers_to(roster, text, erased, concerned) for text in claim.cited)
    )


def records_about(db: Database, roster: Roster, person: Person, until: float) -> list[str]:
    """Among those whose message was sent by then."""
    keys = _keys(db, person)
    return [
        record
        for record, claim in stored_claims(db, "m.ts <= ?", until)
        if (
            claim.owner == person.id or any(_spells_any(text, keys) for text in (claim.content, *claim.cited))
        )
        and is_about(roster, claim, {person.id})
    ]


def titles_about(db: Database, roster: Roster, person: Person, until: float) -> list[int]:
    keys = _keys(db, person)
    sources = db.execute(
        "SELECT title, text FROM title_sources CROSS JOIN messages ON seq = message WHERE ts <= ?", until
    )
    return [
        title
        for title, text in sources
        if _spells_any(text, keys) and refers_to(roster, text, {person.id}, set())
    ]


def cited_about(db: Database, roster: Roster, person: Person, until: float) -> list[str]:
    """The messages that name them, among those that a posted reply cites."""
    keys = _keys(db, person)
    cited = db.execute(
        """SELECT id, text, (SELECT person FROM accounts WHERE id = account) FROM messages
        WHERE id IN (SELECT message FROM reply_citations) AND +ts <= ?""",
        until,
    )
    return [
        message
        for message, text, speaker in cited
        if _spells_any(text, keys) and refers_to(roster, text, {person.id}, {speaker})
    ]


def stored_claims(db: Database, condition: str, *parameters: object) -> Iterator[tuple[str, Claim]]:
    """By record id. The condition is on the record `r` and its message `m`."""
    for record, content, owner, source, said, context in db.execute(
        f"""SELECT r.id, content, (SELECT person FROM accounts WHERE id = owner),
        (SELECT person FROM accounts WHERE id = m.account), m.text,
        (SELECT json_group_array(text) FROM record_context c JOIN messages ON seq = c.message
            WHERE record = r.seq)
        FROM records r CROSS JOIN messages m ON m.seq = r.message WHERE {condition}""",
        *parameters,
    ):
        yield record, Claim(content, owner, source, (said, *json.loads(context)))


def _spells_any(text: str, keys: Set[str]) -> bool:
    """Far cheaper than finding mentions, and true of every text that has one."""
    padded = f" {name_key(text)} "
    return any(f" {key} " in padded for key in keys)


def _keys(db: Database, person: Person) -> set[str]:
    return set(db.column(f"SELECT key FROM names WHERE account {AMONG}", person.accounts))
