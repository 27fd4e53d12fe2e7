"""What is still disputed: an open matter with two sides, and hearsay against a person's word."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memory.digest.items import Item, Role, Section
from memory.digest.minds import is_sure
from memory.digest.notes import Note, Notebook
from memory.discussions.labels import LIKELY, Annotation, Annotator, Matter, Side
from memory.discussions.outline import Discussion, as_discussion
from memory.language.speech import negates, own_words
from memory.types import CORRECTION

SHOWN_PER_SIDE = 3
SURELY_OPEN = 0.75


def disputes(matters: Iterable[Matter], notebook: Notebook, annotator: Annotator) -> Iterator[Item]:
    for matter in (one for one in matters if is_open(one, notebook)):
        discussion = as_discussion(matter, annotator)
        held = [views for side, views in held_sides(discussion, notebook).items() if side]
        if len(held) > 1:
            first, second = sorted(
                (one[-SHOWN_PER_SIDE:] for one in held[:2]), key=lambda one: one[0].message.order
            )
            sides = ((Role.SIDE, first), (Role.OTHER_SIDE, second))
            parts = tuple((role, notebook.of(view)) for role, views in sides for view in views)
            yield Item(Section.DISPUTE, parts, notebook.of(discussion.opener))


def is_open(matter: Matter, notebook: Notebook, least: float = LIKELY) -> bool:
    """The Writer may have seen a decision that the annotator missed, though it takes "let's wait" for one."""
    if matter.open < least:
        return False
    return matter.open >= SURELY_OPEN or not any(
        notebook.is_decision(one.message) for one in matter.annotations
    )


def held_sides(discussion: Discussion, notebook: Notebook) -> dict[Side | None, list[Annotation]]:
    """The views that people still hold, oldest first, by side if that is sure. The largest is first."""
    held: dict[Side | None, list[Annotation]] = defaultdict(list)
    latest = (positions[-1] for positions in discussion.positions.values())
    for one in sorted(latest, key=lambda one: one.view.message.order):
        if not (notebook.is_outdated(one.view) or notebook.of(one.view).hidden):
            held[one.side if is_sure(one) else None].append(one.view)
    return dict(sorted(held.items(), key=lambda pair: (pair[0] is None, -len(pair[1]))))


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
