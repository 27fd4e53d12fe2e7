"""Having the annotator read messages among their neighbours. Its work does not grow with history."""

import logging
import math
import sqlite3
import time
import traceback
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.chat.mentions import find_mentions, spoken_about
from memory.discussions.annotations import MOST_FAILURES
from memory.discussions.history import stretch_start
from memory.discussions.labels import Act, Annotation, Annotator
from memory.errors import SaysoError
from memory.language.speech import own_words
from memory.language.transcripts import has_transcript
from memory.store import Memory
from memory.types import Message, Purpose

logger = logging.getLogger(__name__)

BATCH = 96
CONTEXT = 48  # Earlier messages that a batch is read with.
THREAD_CONTEXT = 6
FOLLOWERS = 24  # Later messages that are read again when one arrives out of order.
FAILURES_IN_A_ROW = 10  # So many mean that the fault is in the annotator, and not in a message.


class UnreadError(SaysoError):
    """The annotator failed on some messages, and that is counted against them."""


def annotate_all(memory: Memory, annotator: Annotator) -> Iterator[int]:
    """Read until no message is waiting, yielding how many each batch held."""
    in_a_row = 0
    while True:
        try:
            if (done := annotate_next(memory, annotator)) is None:
                return
        except UnreadError as error:
            if (in_a_row := in_a_row + 1) >= FAILURES_IN_A_ROW:
                raise
            logger.warning("%s", error)
        else:
            in_a_row = 0
            yield done


def annotate_next(memory: Memory, annotator: Annotator) -> int | None:
    """Read and store one batch, the last day's before history. None if nothing is waiting."""
    annotations = memory.annotations
    annotations.queue_stale()
    since = stretch_start(memory.db)
    with memory.db.snapshot():
        starts = (max(time.time() - SECONDS_A_DAY, since), since, -math.inf)
        first = next(filter(None, map(annotations.first_waiting, starts)), None)
        if first is None:
            return None
        here = Audience(frozenset({first[1]})).whole
        [start] = memory.messages.numbered(here, [first[0]])
        # After a failure each is read alone, so that the one at fault holds up no other.
        run = [
            start,
            *memory.messages.after(here, start, 0 if annotations.failures([start.seq]) else BATCH - 1),
        ]
        seqs = [one.seq for one in run]
        waiting = annotations.waiting_among(seqs) - annotations.failures(seqs[1:]).keys()
        batch = [one for one in run if one.seq in waiting]
        between = [one for one in run if one.seq not in waiting and one.order < batch[-1].order]
        known = annotations.of([*_context(memory, here, batch), *between])
        openings = annotations.openings(start.channel, start.ts)
    try:
        known |= {one.message.seq: one for one in annotator.recall(batch, openings)}
        known = {seq: one for seq, one in known.items() if seq not in waiting}
        read = [
            _with_subject(memory, here, _with_paste(one))
            for one in annotator.annotate(_window(batch, known), known)
        ]
        if [one.message.seq for one in read] != [one.seq for one in batch]:
            raise ValueError("A message was left out, and would wait for good.")
        memory.screening.store(batch)
        return _store(memory, read, known, between)
    except (SaysoError, OSError, sqlite3.OperationalError):
        raise  # No message is to blame for a missing model or a full disk.
    except Exception as error:
        annotations.note_failure(waiting)
        frame = traceback.extract_tb(error.__traceback__)[-1]  # The error's own words may hold message text.
        raise UnreadError(
            f"The annotator failed on a batch of {len(batch)}: "
            f"{type(error).__name__} in {frame.filename}, line {frame.lineno}."
        ) from None


def annotated(memory: Memory, annotator: Annotator, messages: Iterable[Message]) -> dict[int, Annotation]:
    """Each chat message's annotation, by `seq`. Those that are still waiting are read now, and not stored."""
    chat = sorted((one for one in messages if one.purpose is Purpose.CHAT), key=lambda one: one.order)
    known = memory.annotations.of(chat)
    failures = memory.annotations.failures(one.seq for one in chat if one.seq not in known)
    chat = [one for one in chat if failures.get(one.seq, 0) < MOST_FAILURES]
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
                    known[one.message.seq] = _with_subject(memory, here, _with_paste(one))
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


def _store(
    memory: Memory, read: Sequence[Annotation], known: Mapping[int, Annotation], between: Sequence[Message]
) -> int:
    annotations, batch = memory.annotations, [one.message for one in read]
    seqs = {one.seq for one in batch}
    with memory.db.transaction():
        now = annotations.of(one.message for one in known.values())
        moved = any(seq not in now or now[seq].discussion != one.discussion for seq, one in known.items())
        if moved or annotations.waiting_among(seqs) != seqs:
            return 0  # Something was erased meanwhile, or another process was faster.
        read_before = annotations.of(batch)
        annotations.put(read)
        if late := [one for one in batch if one.seq not in read_before]:
            # What may answer these was read without them.
            after = memory.messages.after(Audience(frozenset({late[-1].channel})).whole, late[-1], FOLLOWERS)
            followers = {one.seq for one in (*between, *after) if one.order > late[0].order}
            annotations.read_again({*followers, *annotations.replies_to(late)} - seqs)
    return len(batch)


def _with_paste(annotation: Annotation) -> Annotation:
    """The annotator reads a transcript as one text, so any view that it finds there may be anyone's."""
    return replace(annotation, pasted=1.0) if has_transcript(annotation.message.text) else annotation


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
    named = replace(annotation, about=others.pop().id) if len(others) == 1 else annotation
    return named if memory.annotations.account_of_subject(named) else annotation
