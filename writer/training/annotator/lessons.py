"""Labelled chats as stored messages, and the same chats with their threads removed and their talk mixed."""

import gzip
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel, ValidationError

from memory.chat.labelled import Group, MessageLabel
from memory.discussions.labels import Act
from memory.errors import SaysoError
from memory.types import Message

SPELL_ENDS_AFTER = 2 * 3600
LOST_REMARKS = 0.3
LINKED_WINDOW, LINKED_CONTEXT = 128, 32


@dataclass(frozen=True)
class Lesson:
    group: Group
    messages: list[Message]  # Oldest first.

    @property
    def labels(self) -> dict[str, MessageLabel]:
        return {one.id: one for one in self.group.labels}

    @property
    def channels(self) -> list[list[Message]]:
        found = defaultdict(list)
        for message in self.messages:
            found[message.channel].append(message)
        return list(found.values())


class LinkedLine(BaseModel):
    id: str
    log: str
    speaker: str
    ts: datetime
    text: str
    # Its own id, if it starts a conversation. None where it is only context.
    parents: list[str] | None = None
    system: bool = False


def to_lesson(group: Group) -> Lesson:
    people: dict[str, int] = {}
    threads: dict[str | None, str | None] = {}
    messages = []
    for seq, one in enumerate(sorted(group.messages, key=lambda one: one.ts), 1):
        person = people.setdefault(one.speaker, len(people) + 1)
        threads[one.id] = threads.get(one.reply_to) or one.reply_to
        place = (one.id, one.channel, one.channel, one.speaker, person, one.speaker)
        messages.append(Message(seq, *place, one.ts, one.text, one.reply_to, threads[one.id]))
    return Lesson(group, messages)


def with_variants(lesson: Lesson, chance: random.Random) -> list[Lesson]:
    """A live meeting is mixed already, so it is shown again at another pace, with some lines lost."""
    if not lesson.group.labels:
        return [lesson]
    spells = list(_spells(lesson))
    if len(spells) == 1:
        return [lesson, *(replace(lesson, messages=_retimed(lesson, chance)) for _ in range(2))]
    return [lesson, replace(lesson, messages=_mixed(spells, lesson.labels, chance))]


def read_linked(path: Path) -> list[list[LinkedLine]]:
    """Each log of a file of reply links, without its joins and quits."""
    try:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            lines = [LinkedLine.model_validate_json(line) for line in file if line.strip()]
    except (OSError, ValidationError, UnicodeDecodeError, EOFError) as error:
        raise SaysoError(
            f"{path} is not gzipped JSON Lines of id, log, speaker, ts, text and parents."
        ) from error
    return [[one for one in log if not one.system] for _, log in groupby(lines, lambda one: one.log)]


def linked_windows(logs: Sequence[Sequence[LinkedLine]]) -> Iterator[Sequence[LinkedLine]]:
    for log in logs:
        labelled = [at for at, one in enumerate(log) if one.parents]
        for start in labelled[:: LINKED_WINDOW - LINKED_CONTEXT]:
            yield log[max(start - LINKED_CONTEXT, 0) :][:LINKED_WINDOW]


def _retimed(lesson: Lesson, chance: random.Random) -> list[Message]:
    start, pace, labels = lesson.messages[0].ts, chance.uniform(0.5, 2.5), lesson.labels
    kept = [
        one
        for one in lesson.messages
        if labels[one.id].act is not Act.REMARK or chance.random() > LOST_REMARKS
    ]
    return [replace(one, ts=start + pace * (one.ts - start)) for one in kept]


def _spells(lesson: Lesson) -> Iterator[list[Message]]:
    spells: list[list[Message]] = []
    for messages in lesson.channels:
        spells.append([])
        for message in messages:
            if spells[-1] and message.ts - spells[-1][-1].ts > SPELL_ENDS_AFTER:
                spells.append([])
            spells[-1].append(message)
    yield from sorted(spells, key=lambda spell: spell[0].ts)


def _mixed(
    spells: Sequence[list[Message]], labels: Mapping[str, MessageLabel], chance: random.Random
) -> list[Message]:
    """One channel with no threads, in which up to three spells of talk run at once."""

    def matters(spell: Sequence[Message]) -> set[str | None]:
        return {labels[one.id].matter for one in spell} - {None}

    waiting, ts = [list(spell) for spell in spells], spells[0][0].ts
    mixed: list[Message] = []
    while waiting:
        running, most = [waiting.pop(0)], chance.choice([1, 2, 2, 3])
        while (
            waiting and len(running) < most and not any(matters(waiting[0]) & matters(one) for one in running)
        ):
            running.append(waiting.pop(0))
        ts, pace = ts + chance.choice([600, 3600, 14_400, 86_400]), chance.choice([40, 120, 300])
        while running := [one for one in running if one]:
            [spell] = chance.choices(running, list(map(len, running)))
            for _ in range(min(chance.choice([1, 1, 2, 3]), len(spell))):
                ts += 5 + chance.expovariate(1 / pace)
                mixed.append(
                    replace(
                        spell.pop(0), seq=len(mixed) + 1, channel="mixed", ts=ts, reply_to=None, thread=None
                    )
                )
    return mixed
