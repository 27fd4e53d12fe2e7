"""Who changed their mind. A chain's update is not enough: most repeat a view, or add to it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from memory.digest.items import Item, Role, Section
from memory.digest.notes import Note, Notes
from memory.digest.sides import holds_on, opposed, same_object, side_of
from memory.language.speech import sentences
from memory.types import Kind

VIEWS = (Kind.STANCE, Kind.PREFERENCE)
SHARED_WORDS = 2  # That tie a change to a view in another chain.

_SAYS_SO = re.compile(
    r"\b(changed my (mind|view|vote)|changing my (mind|vote)|change of heart|on second thoughts?"
    r"|i was wrong(?! about)|i take (it|that) back|i (retract|withdraw)|(retract|withdraw)ing my"
    r"|i('ve| have)? (flipped(?! \w)|come a?round)|you('ve| have)? (convinced|persuaded) me|won me over"
    r"|i no longer (think|want|support|prefer|believe|oppose)"
    r"|i('d| would|'?m| am)? now (prefer|rather|support|favou?r|oppose|against|for|in favou?r))\b",
    re.IGNORECASE,
)
_UNSAYS = re.compile(
    r"\b(not|never|nothing|nobody|none|if|unless|until|whether|maybe|perhaps|almost|nearly|thinks?|says?|said)\b"
    r"|n't\b",
    re.IGNORECASE,
)


def changes_of_mind(chains: Sequence[Notes]) -> Iterator[Item]:
    views: dict[int | None, Notes] = defaultdict(list)
    own = [chain for chain in chains if chain[-1].record.owner and not chain[-1].record.hearsay]
    for chain in own:
        views[chain[-1].record.owner] += [note for note in chain if note.record.kind in VIEWS]
    for chain in own:
        for note in reversed(chain):
            if not note.fresh or note.record.kind not in VIEWS:
                continue
            if before := _given_up(note, views[note.record.owner]):
                latest = () if note is chain[-1] else ((Role.LATEST, chain[-1]),)
                yield Item(Section.CHANGE_OF_MIND, ((Role.BEFORE, before), (Role.NOW, note), *latest))
                break


def says_so(note: Note) -> bool:
    """Whether the speaker says that they have changed their mind."""
    return any(
        (match := _SAYS_SO.search(sentence))
        and not sentence.endswith("?")
        and not _UNSAYS.search(sentence[: match.start()].rpartition(",")[2])
        for sentence in sentences(note.said)
    )


def _given_up(note: Note, views: Notes) -> Note | None:
    """The earlier view that this one reverses."""
    if holds_on(note):
        return None
    earlier = sorted(filter(note.follows, views), key=lambda one: one.message.order, reverse=True)
    chained = [one for one in earlier if one.record.chain == note.record.chain]
    side, last = side_of(note), side_of(chained[0]) if chained else None
    if side and last and opposed(last, side):
        return chained[0]
    if not says_so(note):
        return None
    related = [one for one in chained if one.subject & note.subject or one.conversation & note.conversation]
    related += [one for one in earlier if len(one.subject & note.subject) >= SHARED_WORDS]
    if not related or says_so(related[0]):  # Then it may only be telling of that change again.
        return None
    before = side_of(related[0])
    agrees = side and before and side.supports == before.supports and same_object(before, side)
    return None if agrees else related[0]
