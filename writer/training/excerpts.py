"""Small chats cut from labelled ones. A new team's memory holds a matter or two, and most questions miss."""

import random
from collections.abc import Sequence
from dataclasses import replace

from memory.chat.labelled import Question
from memory.query.anchor import Anchor
from writer.training.annotator.lessons import Lesson
from writer.training.annotator.texts import matter_of

Asked = tuple[Question, Anchor]
EXCERPTS = 2  # Of each chat.
MISSES = 3
MOST_CHATTER = 4


def excerpt_of(lesson: Lesson, asked: Sequence[Asked], chance: random.Random) -> tuple[Lesson, list[Asked]]:
    """Some people's part in a few matters, with the questions that it answers and some that it cannot."""
    labels = lesson.labels
    matters = [matter_of(question, labels.values()) for question, _ in asked]
    surveyed = [one for one, (question, _) in zip(matters, asked, strict=True) if one and question.people]
    present = {one.matter for one in labels.values()}
    surveyed = [one for one in surveyed if one in present]
    chosen = set(chance.sample(surveyed, min(len(surveyed), chance.choice([1, 1, 2, 3]))))
    chatter = [one.id for one in lesson.messages if labels[one.id].matter is None]
    kept = set(chance.sample(chatter, min(len(chatter), chance.randint(1, MOST_CHATTER))))
    for one_matter in sorted(chosen):
        said = [one for one in lesson.messages if labels[one.id].matter == one_matter]
        # People are left out whole, so that a view which was left never passes for the latest.
        speakers = {one.speaker for one in (said[0], *chance.choices(said, k=chance.randint(1, 8)))}
        kept |= {one.id for one in said if one.speaker in speakers}
    messages = [
        one if {one.reply_to, one.thread} <= kept else replace(one, reply_to=None, thread=None)
        for one in lesson.messages
        if one.id in kept
    ]
    answered, missed = [], []
    for (question, anchor), matter in zip(asked, matters, strict=True):
        evidence = [id_ for id_ in question.evidence if id_ in kept]
        if matter and matter not in chosen and not evidence:
            missed.append((Question(id="missed", question=question.question), anchor))
        elif question.people and evidence:
            people = {name: [id_ for id_ in ids if id_ in kept] for name, ids in question.people.items()}
            answered.append((question.model_copy(update={"evidence": evidence, "people": people}), anchor))
        elif evidence and evidence == question.evidence:
            answered.append((question, anchor))
    return replace(lesson, messages=messages), answered + chance.sample(missed, min(len(missed), MISSES))
