"""Thumbs up and down. They are counted by the kind of question, and nothing else is kept."""

from prometheus_client import Counter

from bot.chat.short_term import ShortTerm
from memory.query.kinds import Asks

RATINGS = Counter("sayso_ratings", "Thumbs on answers.", ["thumb", "kind"], registry=None)


def to_rating(kind: Asks, *, up: bool) -> str:
    """What a thumb hands back when it is pressed."""
    return f"{'up' if up else 'down'} {kind}"


_KNOWN = frozenset(to_rating(kind, up=up) for kind in Asks for up in (True, False))


def is_rating(action: str) -> bool:
    return action in _KNOWN


class Feedback:
    def __init__(self) -> None:
        self.given = ShortTerm[bool]()  # So that pressing again does not count again.

    def rate(self, account: str, reply: str, rating: str) -> None:
        key = f"{account} {reply} {rating}"
        if is_rating(rating) and not self.given.get(key):
            self.given.put(key, account, True)
            RATINGS.labels(*rating.split()).inc()
