"""Deciding which new records are UPDATEs, and of what."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.language.text import stems
from memory.types import Kind
from memory.writing.job import Action, Item, Job, Operation
from writer.encoders.saliency import Saliency, SaliencyFilter
from writer.notes.links import Claim, link_log_odds
from writer.notes.prompts import SAME_MATTER, same_matter_text
from writer.runtime.prompt import Complete, Prompt

# Nats. A wrong link hides a record that still stands, which is worse than a missed one.
CAUTION, UNLABELLED_CAUTION = 0.25, 2.0
UNSURE = 0.7  # Within this many nats of even, the scorer's verdict goes to the model.
SCORER_WEIGHT = 6.0


@dataclass
class Note:
    item: Item
    reading: Saliency | None
    action: Action


@dataclass
class _Earlier:
    target: str
    item: Item
    owner: int | None
    kind: Kind
    content: str
    reading: Saliency | None = None


def link(
    job: Job, notes: Sequence[Note], saliency: SaliencyFilter | None, complete: Complete, *, trusted: bool
) -> list[Action]:
    """Close calls go to a `trusted` model. Any other is asked only where the scorer cannot read."""
    earlier = [
        _Earlier(one.record.id, one.item, one.record.owner, one.record.kind, one.record.content)
        for one in job.heads
    ]
    actions = [note.action for note in notes]
    doubts: list[tuple[int, Action, Prompt]] = []
    for at, note in enumerate(notes):
        action, message = note.action, note.item.message
        scored = [
            (_log_odds(saliency, one, note), one)
            for one in earlier
            if one.owner == action.owner
            and one.item.message.order < message.order
            and (one.owner is None or one.item.message.person == message.person)
        ]
        earlier.append(
            _Earlier(message.id, note.item, action.owner, action.kind, action.content, note.reading)
        )
        if not scored:
            continue
        nats, best = max(scored, key=lambda pair: pair[0])
        update = replace(action, operation=Operation.UPDATE, target=best.target)
        margin = UNSURE if trusted or note.reading is None else 0
        if nats > margin:
            actions[at] = update
        elif nats > -margin:
            openings = {"update": SCORER_WEIGHT * nats, "add": 0.0}
            text = same_matter_text(best.content, action.content)
            doubts.append(
                (at, update, Prompt(SAME_MATTER, text, openings, frozenset(openings), max_tokens=2))
            )
    replies = complete([prompt for *_, prompt in doubts]) if doubts else []
    for (at, update, _), reply in zip(doubts, replies, strict=True):
        if reply.opening == "update":
            actions[at] = update
    return actions


def _log_odds(saliency: SaliencyFilter | None, old: _Earlier, new: Note) -> float:
    if saliency is None or new.reading is None:
        # Shared words only pick which head the model is asked about.
        before, after = stems(old.content), stems(new.action.content)
        return len(before & after) / len(before | after) / SCORER_WEIGHT if before & after else -UNSURE
    old.reading = old.reading or saliency.read(old.item)
    of_group = old.owner is None
    log_odds = link_log_odds(
        Claim(old.item, old.reading, old.kind, of_group),
        Claim(new.item, new.reading, new.action.kind, of_group),
    )
    return log_odds - (CAUTION if old.item.known_labels and new.item.known_labels else UNLABELLED_CAUTION)
