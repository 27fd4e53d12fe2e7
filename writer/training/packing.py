"""Fine-tuning examples: a whole segment's prompts and ideal replies, packed behind one preamble."""

import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memory.chat.labelled import Group
from memory.writing.checks import RefusedError, check
from memory.writing.job import Job
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.labels import Label
from writer.encoders.saliency import SaliencyFilter
from writer.notes.prompts import NOTE
from writer.notes.writer import Draft, draft, to_action, worth_writing
from writer.runtime.prompt import Reply
from writer.training.examples import Example, labelled_jobs
from writer.training.tokens import Path, Tokens

SKIPS_ONE_IN = 8  # Of the messages that the filter would hold back, for where there is no filter.
FEWEST_REPLIES = 8  # Shorter segments share an example, or the preamble would be most of the work.


@dataclass(frozen=True)
class Pair:
    prompt: Path
    reply: Path


class Packer:
    def __init__(self, tokenizer: Any) -> None:
        self._tokens = Tokens(tokenizer)
        self.preamble = self._tokens.of_preamble(NOTE)

    def examples(self, groups: Sequence[Group], seed: int) -> list[list[Pair]]:
        saliency, embedder = SaliencyFilter(), OnnxEmbedder()
        segments = [
            [self._pair(*lesson) for lesson in lessons(job, examples, saliency)]
            for group in groups
            for job, examples in labelled_jobs(group, embedder)
        ]
        random.Random(seed).shuffle(segments)
        packed: list[list[Pair]] = [[]]
        for segment in segments:
            if len(packed[-1]) >= FEWEST_REPLIES:
                packed.append([])
            packed[-1] += segment
        return [pairs for pairs in packed if pairs]

    def _pair(self, text: str, reply: str) -> Pair:
        return Pair(self._tokens.of_prompt(NOTE, text), (*self._tokens.of_reply(reply), self._tokens.end))


def lessons(job: Job, examples: Sequence[Example], saliency: SaliencyFilter) -> Iterator[tuple[str, str]]:
    """(prompt, ideal reply) pairs. A reply that serving's checks would refuse is not taught."""
    for example in examples:
        reading = saliency.read(example.item)
        served = draft(job, example.item, reading)
        if example.record is None:
            if worth_writing(served) or zlib.crc32(served.prompt.text.encode()) % SKIPS_ONE_IN == 0:
                yield served.prompt.text, str(Label.SKIP)
            continue
        for shown in (served, draft(job, example.item, replace(reading, needs_context=1.0))):
            if reply := _ideal_reply(job, shown, example):
                yield shown.prompt.text, reply
                break


def _ideal_reply(job: Job, shown: Draft, example: Example) -> str | None:
    assert example.record is not None
    content, label = example.record.content.rstrip("."), example.label
    opening = f"{label}: {example.record.owner}"
    if opening not in shown.choices:
        opening, content = f"{label}:", content[:1].upper() + content[1:]
    content = content.removeprefix("reportedly ")  # Replies mark hearsay themselves.
    action = to_action(shown, Reply(opening, content))
    try:
        # Words from a message that the prompt does not show would teach the model to invent.
        grounded = action and len(check(job, action).sources) <= 1 + len(shown.context)
    except RefusedError:
        return None
    return f"{opening} {content}." if grounded else None
