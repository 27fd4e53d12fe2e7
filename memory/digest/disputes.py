"""What is still disputed: an open discussion with two sides, and hearsay against a person's word."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memory.digest.items import Item, Role, Section
from memory.digest.minds import is_sure
from memory.digest.notes import Note, Notebook
from memory.discussions.labels import LIKELY, Act, Annotation, Side
from memory.discussions.outline import MAY_REVISE, Discussion
from memory.language.speech import negates, own_words
from memory.types import CORRECTION

SHOWN_PER_SIDE = 3


def disputes(discussions: Sequence[Discussion], notebook: Notebook) -> Iterator[Item]:
    decisions = list(filter(None, (one.decision for one in discussions)))
    for discussion in discussions:
        if _may_be_settled(discussion, notebook) or len(held := _held_sides(discussion, notebook)) < 2:
            continue
        first, second = sorted(
            (one[-SHOWN_PER_SIDE:] for one in held[:2]), key=lambda one: one[0].message.order
        )
        # A decision is often announced elsewhere, or read into a discussion of its own.
        later = [one for one in decisions if one.message.order > first[0].message.order]
        if not discussion.annotator.recall(
            [one.message for one in (discussion.opener, *first, *second)], later
        ):
            sides = ((Role.SIDE, first), (Role.OTHER_SIDE, second))
            parts = tuple((role, notebook.of(view)) for role, views in sides for view in views)
            yield Item(Section.DISPUTE, parts, notebook.of(discussion.opener))


def denials(discussions: Iterable[Discussion], notebook: Notebook) -> Iterator[Item]:
    """Hearsay that its subject corrected, or opposed in their latest reply to it."""
    replies = {(one.parent, one.message.person): one for each in discussions for one in each.annotations}
    corrections = {
        (chain.head.chain, chain.head.owner): chain.notes[-1]
        for chain in notebook.chains
        if chain.head.model == CORRECTION
    }
    for chain in notebook.chains:
        head, claim = chain.head, chain.notes[-1]
        if not head.hearsay or head.owner is None:
            continue
        word: Note | None = corrections.get((head.chain, head.owner))
        reply = replies.get((claim.message.seq, head.owner))
        if not word and reply and _denies(reply, claim) and not notebook.is_outdated(reply):
            word = notebook.of(reply)
        if word:
            yield Item(Section.DISPUTE, ((Role.SIDE, claim), (Role.OTHER_SIDE, word)))


def _denies(reply: Annotation, claim: Note) -> bool:
    """The annotator learned opposition from views, and seldom hears it in a plain "that is not true"."""
    contradicts = negates(own_words(reply.message.text)) and not negates(claim.message.text)
    return reply.agreement <= (0 if contradicts else -LIKELY)


def _may_be_settled(discussion: Discussion, notebook: Notebook) -> bool:
    """Even an unclear decision is enough, and dissent that outlasts one does not reopen it."""
    return any(
        one.probability(Act.DECISION) >= MAY_REVISE or notebook.is_decision(one.message)
        for one in discussion.annotations
    )


def _held_sides(discussion: Discussion, notebook: Notebook) -> list[Sequence[Annotation]]:
    """The views that people still hold, oldest first, on each side. The largest side is first."""
    held: dict[Side | None, list[Annotation]] = defaultdict(list)
    for *_, latest in discussion.positions.values():
        if is_sure(latest) and not (notebook.is_outdated(latest.view) or notebook.of(latest.view).hidden):
            held[latest.side].append(latest.view)
    sides = (sorted(views, key=lambda one: one.message.order) for views in held.values())
    return sorted(sides, key=len, reverse=True)
