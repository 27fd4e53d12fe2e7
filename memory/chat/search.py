"""Finding messages by their words and their meaning, with no question to answer."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from memory.audience import Audience
from memory.chat.excerpts import to_excerpt
from memory.chat.mentions import find_mentions, mentions_of
from memory.errors import SaysoError
from memory.index.vectors import Among
from memory.language.passages import is_long
from memory.language.text import content_words, words
from memory.privacy.declining import refusal_about
from memory.store import Memory
from memory.types import Message, Person, Purpose

CANDIDATES = 200  # Of each kind, before any are left out.
MOST_TERMS = 24
MOST_NAMED = 5
PERSON_HISTORY = 4000
MOST_SCANNED = 50_000  # Of a narrowed search, which the index cannot serve. Words are sought in all.
RELATED_ABOVE = 0.3  # The cosine that a message needs if it shares no word with the query.
WORDS_WEIGHT = 0.4
NAMED_SPEAKER = 0.15


@dataclass(frozen=True)
class Narrowing:
    """Whose messages to search, where and when."""

    people: tuple[Person, ...] = ()
    channels: frozenset[str] | None = None
    start: float | None = None
    end: float | None = None
    naming: tuple[Person, ...] = ()  # Each message must name one of them.


EVERYTHING = Narrowing()


def search(
    memory: Memory, audience: Audience, query: str, limit: int, narrowing: Narrowing = EVERYTHING
) -> list[Message]:
    """The best messages first, or with no query the latest.

    One on a sensitive matter is found only by its author and its subject.
    """
    named = [one for mention in find_mentions(memory.roster, audience, query) for one in mention.people]
    if refusal := refusal_about((*named, *narrowing.people)):
        raise SaysoError(refusal)
    if narrowing.channels is not None:
        audience = replace(audience, channels=audience.channels & narrowing.channels)
    accounts = [account for person in narrowing.people for account in person.accounts]
    among = Among(accounts if narrowing.people else None, narrowing.start, narrowing.end)
    if not query.strip():
        latest = quotable(memory, memory.messages.latest(audience, among, CANDIDATES), audience.readers)
        return [to_excerpt(one, None, {}) for one in latest if one.purpose is Purpose.CHAT][:limit]
    vector = memory.indexing.embed([query])[0]
    terms = list(dict.fromkeys(content_words(query) or words(query)))[:MOST_TERMS]
    with memory.db.snapshot():
        by_words = memory.messages.matching(audience, terms, CANDIDATES, among=among)
        if among == Among():
            cosines = memory.message_vectors.nearest(audience, vector, CANDIDATES)
        else:
            cosines = memory.message_vectors.nearest_among(
                audience, vector, CANDIDATES, replace(among, latest=MOST_SCANNED)
            )
        for person in [] if narrowing.people else named[:MOST_NAMED]:
            theirs = replace(among, accounts=person.accounts, latest=PERSON_HISTORY)
            cosines |= memory.message_vectors.nearest_among(audience, vector, limit, theirs)
        related = {seq for seq, cosine in cosines.items() if cosine >= RELATED_ABOVE}
        by_passage = memory.message_vectors.cosines({*by_words, *related}, vector)
        cosines |= {seq: float(each.max()) for seq, each in by_passage.items()}
        found = quotable(memory, memory.messages.numbered(audience, {*by_words, *related}), audience.readers)
    best_words, speakers = max(by_words.values(), default=0) or 1, {person.id for person in named}

    def score(message: Message) -> float:
        return (
            cosines.get(message.seq, RELATED_ABOVE)  # The embedder can lag behind capture.
            + WORDS_WEIGHT * by_words.get(message.seq, 0) / best_words
            + NAMED_SPEAKER * (message.person in speakers)
        )

    chat = (message for message in found if message.purpose is Purpose.CHAT)
    if narrowing.naming:
        chat = (one for one in chat if any(mentions_of(person, one.text) for person in narrowing.naming))
    best = sorted(chat, key=lambda message: (-score(message), -message.ts))[:limit]
    weights = memory.messages.weights_of(audience, terms) if any(is_long(one.text) for one in best) else {}
    return [to_excerpt(one, by_passage.get(one.seq), weights) for one in best]


def quotable(memory: Memory, messages: Collection[Message], own_accounts: Collection[str]) -> list[Message]:
    """Those that may be handed over whole: no removal bars them, and none is another's sensitive message."""
    withheld = {id_ for id_, _ in memory.messages.withheld(message.id for message in messages)}
    return [
        message
        for message in messages
        if message.id not in withheld
        and (not message.sensitive or memory.screening.is_by_or_about(message, own_accounts))
    ]
