"""Having the annotator read messages among their neighbours. Its work does not grow with history."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.chat.mentions import find_mentions, spoken_about
from memory.discussions.labels import Act, Annotation, Annotator
from memory.language.speech import own_words
from memory.store import Memory
from memory.types import Message, Purpose

BATCH = 96
CONTEXT = 48  # Earlier messages that a batch is read with.
THREAD_CONTEXT = 6
FOLLOWERS = 24  # Later messages that are read again when one arrives out of order.
MOST_REPLIES = 10_000


def annotate_all(memory: Memory, annotator: Annotator) -> Iterator[int]:
    """Read until no message is waiting, yielding how many each batch held."""
    while (done := annotate_next(memory, annotator)) is not None:
        yield done


def annotate_next(memory: Memory, annotator: Annotator) -> int | None:
    """Read and store one batch, the last day's messages before history. None if nothing is waiting."""
    annotations = memory.annotations
    annotations.queue_stale()
    with memory.db.snapshot():
        first = annotations.first_waiting(time.time() - SECONDS_A_DAY) or annotations.first_waiting(-math.inf)
        if first is None:
            return None
        here = Audience(frozenset({first[1]}))
        [start] = memory.messages.numbered(here, [first[0]])
        run = [start, *memory.messages.after(here, start, BATCH - 1)]
        waiting = annotations.waiting_among(one.seq for one in run)
        batch = [one for one in run if one.seq in waiting]
        between = [one for one in run if one.seq not in waiting and one.order < batch[-1].order]
        known = annotations.of([*_context(memory, here, batch), *between])
        openings = annotations.openings(start.channel, start.ts)
    known |= {one.message.seq: one for one in annotator.recall(batch, openings)}
    known = {seq: one for seq, one in known.items() if seq not in waiting}
    read = [_with_subject(memory, here, one) for one in annotator.annotate(_window(batch, known), known)]
    with memory.db.transaction():
        now = annotations.of(one.message for one in known.values())
        moved = any(seq not in now or now[seq].discussion != one.discussion for seq, one in known.items())
        if moved or annotations.waiting_among(waiting) != waiting:
            return 0  # Something was erased meanwhile, or another process was faster.
        first_time = waiting - annotations.of(batch).keys()
        annotations.put(read)
        late = [one for one in batch if one.seq in first_time]
        annotations.read_again({one.seq for one in _followers(memory, here, late)} - waiting)
    return len(batch)


def annotated(memory: Memory, annotator: Annotator, messages: Iterable[Message]) -> dict[int, Annotation]:
    """Each chat message's annotation, by `seq`. Those that are still waiting are read now, and not stored."""
    chat = sorted((one for one in messages if one.purpose is Purpose.CHAT), key=lambda one: one.order)
    known = memory.annotations.of(chat)
    by_channel: dict[str, list[Message]] = defaultdict(list)
    for message in chat:
        by_channel[message.channel].append(message)
    for channel, theirs in by_channel.items():
        here, by_id = Audience(frozenset({channel})), {one.id: one for one in theirs}
        for start in range(0, len(theirs), BATCH):
            if batch := [one for one in theirs[start : start + BATCH] if one.seq not in known]:
                parents = [by_id[id_] for one in batch for id_ in (one.reply_to, one.thread) if id_ in by_id]
                near = (*theirs[max(start - CONTEXT, 0) : start + BATCH], *parents)
                context = {one.seq: known[one.seq] for one in near if one.seq in known}
                earlier = [known[one.seq] for one in theirs[:start]]
                context |= {one.message.seq: one for one in annotator.recall(batch, earlier)}
                for one in annotator.annotate(_window(batch, context), context):
                    known[one.message.seq] = _with_subject(memory, here, one)
    return known


def _window(batch: Sequence[Message], known: Mapping[int, Annotation]) -> list[Message]:
    return sorted([*batch, *(one.message for one in known.values())], key=lambda one: one.order)


def _context(memory: Memory, here: Audience, batch: Sequence[Message]) -> list[Message]:
    messages = memory.messages
    outside = {id_ for one in batch for id_ in (one.reply_to, one.thread) if id_} - {one.id for one in batch}
    return [
        *messages.before(here, batch[0], CONTEXT),
        *messages.get(here, outside).values(),
        *(reply for id_ in outside for reply in messages.in_thread(here, id_, THREAD_CONTEXT, batch[0].ts)),
    ]


def _followers(memory: Memory, here: Audience, late: Sequence[Message]) -> Iterator[Message]:
    """What may answer these messages, and was read without them."""
    if late:
        yield from memory.messages.after(here, late[-1], FOLLOWERS)
    for one in late:
        yield from memory.messages.in_thread(here, one.id, MOST_REPLIES)


def _with_subject(memory: Memory, here: Audience, annotation: Annotation) -> Annotation:
    """The annotator says that a message is about someone, and the roster says who that is."""
    if annotation.act not in (Act.HEARSAY, Act.COMMITMENT):
        return annotation
    message = annotation.message
    said = own_words(message.text)
    mentions = find_mentions(memory.roster, here, said)
    others = {
        person
        for mention in spoken_about(said, mentions)
        for person in mention.people
        if person.id != message.person
    }
    subject = others.pop() if len(others) == 1 else None
    return replace(annotation, about=subject.id) if subject and not subject.opted_out else annotation
