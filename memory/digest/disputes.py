"""What is still disputed: opposed views that no decision has settled, and hearsay against a person's word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from memory.digest.items import Item, Role, Section
from memory.digest.minds import says_so
from memory.digest.notes import Note, Notes, subject_of
from memory.digest.sides import Side, answer_to, holds_on, only_agrees, opposed, same_object, side_of
from memory.language.speech import is_sensitive, negates
from memory.types import CORRECTION, Kind, Message

SHOWN_PER_SIDE = 3
SHORT_SUBJECT = 4  # Words. Sharing one of so few is enough to bear on it.
DENIED_IN_THREAD, DENIED_IN_CHANNEL = 2 * 86_400, 86_400

_DENIES = re.compile(
    r"\b(i (never|did not|didn'?t) (say|said) (that|so|it|this|any)|not what i (said|meant|think)"
    r"|(that'?s|that is|this is) (not true|untrue|false)|words in my mouth)",
    re.IGNORECASE,
)
_SAYS_NO = re.compile(r"(no|nope|not true)[.,!](?! (problem|worries))", re.IGNORECASE)
_SETTLES = re.compile(r"\b(settled|decided|final|we('re| are) going with|we('ve| have) agreed)\b", re.I)


@dataclass(frozen=True)
class _Matter:
    sides: tuple[Notes, Notes]
    opener: Message | None = None

    @cached_property
    def views(self) -> set[Note]:
        return {view for side in self.sides for view in side}

    @cached_property
    def _conversation(self) -> set[str]:
        return {id_ for view in self.views for id_ in view.conversation}

    @cached_property
    def _subjects(self) -> set[Set[str]]:
        subjects: set[Set[str]] = {side.taken for side in map(side_of, self.views) if side}
        return subjects | {frozenset(subject_of(self.opener.text))} if self.opener else subjects

    def includes(self, note: Note) -> bool:
        """Generous, since it only ever keeps a dispute out."""
        return not note.conversation.isdisjoint(self._conversation) or any(
            len(note.subject & subject) >= (1 if len(subject) <= SHORT_SUBJECT else 2)
            for subject in self._subjects
        )


def disputes(chains: Sequence[Notes]) -> Iterator[Item]:
    everything = [note for chain in chains for note in chain]
    own: dict[int | None, list[Notes]] = defaultdict(list)  # What each person says of themselves.
    for chain in chains:
        if chain[-1].record.owner and not chain[-1].record.hearsay:
            own[chain[-1].record.owner].append(chain)
    stances = [chain for held in own.values() for chain in held if chain[-1].record.kind is Kind.STANCE]
    rulings = [one for one in everything if one.record.kind is Kind.DECISION or _SETTLES.search(one.said)]
    used: set[Note] = set()
    for matter in (*_answering_one_message(stances), *_naming_one_thing(stances)):
        standing = [
            [one for one in side if not (one.hidden or one in used or _moved_on(one, matter, own))]
            for side in matter.sides
        ]
        people = [{note.record.owner for note in side} for side in standing]
        if all(people) and people[0].isdisjoint(people[1]) and not _is_settled(matter, own, rulings):
            used.update(*standing)
            sides = zip((Role.SIDE, Role.OTHER_SIDE), map(_latest, standing), strict=True)
            parts = tuple((role, note) for role, side in sides for note in side)
            yield Item(Section.DISPUTE, parts, matter.opener)
    for chain in chains:
        claim = chain[-1]
        if claim.record.hearsay and (word := _contradiction(claim, own[claim.record.owner])):
            yield Item(Section.DISPUTE, ((Role.SIDE, claim), (Role.OTHER_SIDE, word)))


def _current(chain: Notes) -> Notes:
    """The head, and what it goes on holding: "I still think so" leaves the view before it standing."""
    at = len(chain) - 1
    while at and holds_on(chain[at]) and not says_so(chain[at]):
        at -= 1
    return chain[at:][::-1]


def _answering_one_message(stances: Sequence[Notes]) -> Iterator[_Matter]:
    openers = {one.id: one for chain in stances for note in chain for one in note.context}
    sides: dict[str, tuple[Notes, Notes]] = defaultdict(lambda: ([], []))
    for chain in stances:
        for note in _current(chain):
            # With several messages for context, only a thread says which of them it answers.
            answered = [
                one.id for one in note.context if len(note.context) == 1 or one.id == note.message.thread
            ]
            opener = openers.get(answered[0] if answered else note.message.id)
            if opener and (answer := answer_to(opener, note)) is not None:
                sides[opener.id][not answer].append(note)
                break
    for id_, (for_it, against) in sides.items():
        for_it = [one for one in for_it if not (only_agrees(one) and any(map(one.follows, against)))]
        if for_it and against and not is_sensitive(openers[id_].text):
            yield _Matter((for_it, against), openers[id_])


def _naming_one_thing(stances: Sequence[Notes]) -> Iterator[_Matter]:
    taken: list[tuple[Note, Side]] = []
    for chain in stances:
        taken += [(note, side) for note in _current(chain) if (side := side_of(note))][:1]
    by_word: dict[str, list[int]] = defaultdict(list)
    for at, (_, side) in enumerate(taken):
        for word in side.taken | side.rival:
            by_word[word].append(at)
    for side in dict.fromkeys(side for _, side in taken):
        near = [taken[at] for at in sorted({at for word in side.taken for at in by_word[word]})]
        if side.supports and (against := [note for note, other in near if opposed(side, other)]):
            with_it = [note for note, other in near if other.supports and same_object(side, other)]
            yield _Matter((with_it, against))


def _latest(side: Notes) -> Notes:
    newest = {note.record.owner: note for note in sorted(side, key=lambda note: note.message.order)}
    return sorted(newest.values(), key=lambda note: note.message.order)[-SHOWN_PER_SIDE:]


def _moved_on(view: Note, matter: _Matter, own: dict[int | None, list[Notes]]) -> bool:
    """Whether its owner has since said something else on the matter, which the Writer did not link to it."""
    return any(
        chain[-1].follows(view)
        and chain[-1].record.chain != view.record.chain
        and not holds_on(chain[-1])
        and not any(view in side and chain[-1] in side for side in matter.sides)
        and matter.includes(chain[-1])
        for chain in own[view.record.owner]
    )


def _is_settled(matter: _Matter, own: dict[int | None, list[Notes]], rulings: Notes) -> bool:
    """Dissent that outlasts a decision does not reopen it, so a view counts from its chain's beginning."""
    views = matter.views
    began = min(chain[0].message.order for view in views for chain in own[view.record.owner] if view in chain)
    return any(one.message.order > began and one not in views and matter.includes(one) for one in rulings)


def _contradiction(claim: Note, own: Sequence[Notes]) -> Note | None:
    side = side_of(claim)
    heads = sorted((chain[-1] for chain in own), key=lambda note: note.message.order, reverse=True)
    for head in heads:
        if head.record.model == CORRECTION and head.record.chain == claim.record.chain:
            return head
        if side and (theirs := side_of(head)):
            if opposed(side, theirs):
                return head
            if same_object(side, theirs):  # Their latest word bears it out.
                return None
    return next((note for chain in own for note in chain if _denies(note, claim)), None)


def _denies(note: Note, claim: Note) -> bool:
    reply, heard = note.message, claim.message
    if reply.channel != heard.channel or not note.follows(claim):
        return False
    if reply.reply_to == heard.id:
        return bool(_DENIES.search(note.said) or (_SAYS_NO.match(note.said) and not negates(claim.said)))
    within = DENIED_IN_THREAD if reply.thread else DENIED_IN_CHANNEL
    beside_it = reply.thread in (heard.thread, heard.id) and reply.ts - heard.ts <= within
    return beside_it and _DENIES.search(note.said) is not None
