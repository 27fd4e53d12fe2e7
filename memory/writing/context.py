"""The earlier messages in whose light the Writer reads one."""

from collections.abc import Set

from memory.audience import Audience
from memory.discussions.labels import LIKELY, Act, Annotation
from memory.store import Memory
from memory.types import Message, Purpose

PREVIOUS = 2
PREVIOUS_WITHIN = 6 * 3600
OPENER_AMONG = 6


def beginning_of(memory: Memory, discussion: int, channel: str, limit: int) -> list[Annotation]:
    """A discussion's first messages, oldest first."""
    sql = "SELECT message FROM annotations WHERE discussion = ? ORDER BY ts, message LIMIT ?"
    return _annotations(memory, channel, memory.db.column(sql, discussion, limit))


def inferred_parents(memory: Memory, annotation: Annotation) -> list[Message]:
    """The discussion's opener, then the message answered. A guess never brings in a sensitive one."""
    message = annotation.message
    beginning = beginning_of(memory, annotation.discussion, message.channel, OPENER_AMONG)
    opener = [one for one in beginning if one.act is not Act.REMARK][:1]
    parent = _annotations(memory, message.channel, [annotation.parent] if annotation.parent else [])
    if (annotation.parent and not parent) or any(one.sensitive >= LIKELY for one in parent):
        return []  # The opener alone would pass for what it answers.
    found = {one.message for one in (*opener, *parent) if one.sensitive < LIKELY}
    return sorted((one for one in found if one.order < message.order), key=lambda one: one.order)


def parents_and_previous(
    memory: Memory, message: Message, addressed: Set[int]
) -> tuple[list[Message], list[Message]]:
    """What the platform says that it answers, and what came just before."""
    here = Audience(frozenset({message.channel})).whole
    parents = memory.messages.get(here, filter(None, (message.thread, message.reply_to)))
    parents.pop(message.id, None)
    # Inside a thread only the thread counts. Outside one, the nearest message may be what is answered.
    previous = [
        one
        for one in memory.messages.before(here, message, 4 * PREVIOUS)
        if one.id not in parents
        and (one.thread == message.thread if message.thread else message.ts - one.ts <= PREVIOUS_WITHIN)
    ]
    # "No, Ana" answers what Ana last said, and not the thread's first message or whatever came between.
    if answered := [one for one in previous if one.person in addressed][-1:]:
        previous = answered
        if parents and all(one.person not in addressed for one in parents.values()):
            parents, previous = {answered[0].id: answered[0]}, []
    chat = (one for one in parents.values() if one.purpose is Purpose.CHAT)
    return sorted(chat, key=lambda one: one.order), previous[-PREVIOUS:]


def fit_to_quote(memory: Memory, message: Message, context: list[Message]) -> list[Message]:
    """Without anyone else's private life. Nothing, if the nearest goes: another would pass for it."""
    shown = memory.screening.shown(Audience(frozenset({message.channel})), context)
    fit = [one for one in shown if not one.sensitive or one.person == message.person]
    return fit if fit and fit[-1].seq == context[-1].seq else []


def _annotations(memory: Memory, channel: str, seqs: list[int]) -> list[Annotation]:
    found = memory.annotations.of(memory.messages.numbered(Audience(frozenset({channel})), seqs))
    return sorted(found.values(), key=lambda one: one.message.order)
