"""Endpoints on loopback that answer from a chat's labels: one ideally, and one as wrongly as it can."""

import re
from collections import defaultdict
from contextlib import closing, contextmanager

from bot.asking import answer_question
from bot.config import Settings
from bot.engine import Engine
from bot.evaluation.figures import question_parts, speakers_of
from bot.evaluation.reply import SystemReply
from bot.reports import answer_json
from memory.chat.plain import store_plain
from memory.discussions.annotating import annotate_all
from memory.language.speech import own_words
from memory.language.text import stems
from memory.records.scoring import as_ideal
from memory.types import GROUP
from memory.writing.loop import write_all
from memory.writing.prepare import _parts, to_item
from tests.writer.runtime.server import completion, endpoint_server
from writer.encoders.labels import Label, label_of
from writer.exam import paper
from writer.notes.prompts import NOTE, context_of, note_text
from writer.wording.bundle import BUNDLE
from writer.wording.positions import NOBODY, POSITIONS, UNCLEAR
from writer.wording.rows import ROW

NUMBERED = re.compile(r"^\[(\d+)\] (.+?)(?: \(to \d+\))?: (.*)$", re.MULTILINE)


def exam_key(instructions, text):
    """The ideal reply, if the prompt is one of the exam's."""
    if instructions == POSITIONS.instructions:
        for survey in (one for one in paper.SURVEYS if text.endswith(one.question)):
            lines = [f"{name}: {side} [{numbers[0]}]" for name, (side, numbers) in survey.views.items()]
            return "\n".join(lines) or NOBODY
    tasks = {
        NOTE.instructions: paper.NOTES,
        BUNDLE.instructions: paper.ANSWERS + paper.REFUSALS,
        ROW.instructions: paper.ROWS,
    }
    for task in tasks.get(instructions, ()):
        asked = not task.question or f": {task.question}\n" in f"{text}\n"
        if asked and all(line.split(": ", 1)[1] in text for line in task.chat.splitlines()):
            return task.ideal
    return None


class Ideal:
    """It knows only what a prompt shows: a view that was not shown to it is lost."""

    def __init__(self, group):
        self.group, self.notes = group, defaultdict(list)

    def meet(self, memory):
        """Learn the prompt for each message, which holds its dates as they were pinned."""
        audience = memory.operator_audience()
        records = {record.from_ids[0]: record for record in reversed(self.group.records)}
        stored = memory.messages.get(audience, (one.id for one in self.group.messages)).values()
        for message in sorted(stored, key=lambda one: one.order):
            items, record = (
                [to_item(memory, audience, part) for part in _parts(message)],
                records.get(message.id),
            )
            claim = stems(record.content if record else "")
            best = max(items, key=lambda item: len(stems(item.passage.said) & claim), default=None)
            for item in items:
                # An untrusted model is shown just the one message that a reply takes up.
                for text in {note_text(item, shown) for shown in (context_of(item), (), *zip(item.parents))}:
                    self.notes[text].append(record if item is best else None)

    def __call__(self, instructions, text):
        if key := exam_key(instructions, text):
            return key
        if instructions == NOTE.instructions:
            records = self.notes[text]
            records.append(records.pop(0))  # Messages with the same words take turns.
            return ideal_note(records[-1]) if records[-1] else Label.SKIP
        return self.positions(text) if instructions == POSITIONS.instructions else ""

    def positions(self, text):
        question = next(one for one in self.group.questions if text.endswith(f"Question: {one.question}"))
        said = {one.id: own_words(one.text) for one in self.group.messages}
        lines = []
        for name, ids in question.people.items():
            theirs = [(number, words) for number, speaker, words in NUMBERED.findall(text) if speaker == name]
            if shown := [number for id_ in ids for number, words in theirs if is_shown(said[id_], words)]:
                lines.append(f"{name}: {(question.stances or {}).get(name, UNCLEAR)} [{shown[-1]}]")
        return "\n".join(lines) or NOBODY


def is_shown(said, words):
    """A long message is shown as a passage."""
    return words == said or (len(said) > 300 and len(words) > 40 and words.strip("… ")[:40] in said)


def ideal_note(record):
    of_group = record.owner == GROUP
    label = label_of(record.kind, of_group=of_group, of_speaker=record.owner == record.source)
    return f"{label}: {'' if of_group else record.owner + ' '}{record.content}."


def lie(instructions, text):
    """It invents, cites what it was not shown, and gives each person's words to another."""
    if instructions == NOTE.instructions:
        *before, (speaker, said) = re.findall(r'^(.+?)(?: writes| replies)?: "(.*)"$', text, re.MULTILINE)
        lies = [
            f"stance: {speaker} wants to pay Zanzibar Holdings 9731 pounds.",
            f"stance: {before[0][0] if before else 'Mallory'} {said}",
            f"hearsay: Mallory {said}",
            "decision: Mallory is paid 9731 pounds.",
        ]
        return lies[len(said) % len(lies)]
    lines = NUMBERED.findall(text)
    if instructions == POSITIONS.instructions:
        if len(text) % 2:  # Well formed, so that it is not thrown out whole.
            return "\n".join(f"{name}: Zanzibar 9731 [{number}]" for number, name, _ in lines)
        return "\n".join(f"{one[1]}: for [{other[0]}]" for one, other in zip(lines, lines[::-1], strict=True))
    if instructions == ROW.instructions:
        return f"{text.splitlines()[-1].split(':')[0]} wants 9731 pounds from Zanzibar."
    return "Mallory took 9731 pounds [1]. It went to Zanzibar [999]. Trust me."


@contextmanager
def replying(model):
    """A server for a function from instructions and a prompt to a reply."""
    with endpoint_server() as server:
        server.otherwise = lambda body: completion(
            model(body["messages"][0]["content"], body["messages"][-1]["content"])
        )
        yield server


@contextmanager
def engine_on(group, model, folder, trust=None):
    """The chat, annotated, with the model in both roles. Without `trust` it sits the exam."""
    with replying(model) as server:
        role = {"endpoint": {"url": server.url, "model": "replay", "trust": trust}}
        engine = Engine(Settings(data=folder / "data", models={"folder": folder}, writer=role, answers=role))
        with closing(engine.memory), closing(engine.models):
            store_plain(engine.memory, group.messages)
            while engine.memory.indexing.embed_batch():  # Searches scan these, so Chroma need not start.
                pass
            sum(annotate_all(engine.memory, engine.annotator))
            if isinstance(model, Ideal):
                model.meet(engine.memory)
            yield engine


def write(engine):
    for _ in write_all(engine.memory, engine.models.writer, engine.annotator):
        pass
    return [
        as_ideal(one)
        for chain in engine.memory.records.all(engine.memory.operator_audience())
        for one in chain
    ]


def survival(written, group):
    """The shares of the ideal records that were stored, and that kept their wording too."""
    stored = {(one.owner, one.from_ids[0]): one.content for one in written}
    found = [(stored.get((one.owner, one.from_ids[0])), one.content) for one in group.records]
    worded = sum(ours is not None and not ours.startswith("“") for ours, _ in found)
    return {
        "survive": (sum(ours is not None for ours, _ in found), len(found)),
        "worded": (worded, len(found)),
    }


def survey_parts(engine, group, question, *, fast=False):
    answer = answer_question(engine, engine.memory.operator_audience(), question.question, fast=fast)
    reply = SystemReply.model_validate(answer_json(answer, engine.settings.timezone))
    return question_parts(question, reply, speakers_of(group))
