"""Fine-tuning examples: the serving prompts, with each message's discussion, and their ideal replies."""

import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memory.chat.labelled import Group
from memory.writing.checks import RefusedError, check
from memory.writing.job import Job
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.labels import Label
from writer.encoders.saliency import SaliencyFilter
from writer.notes.prompts import NOTE
from writer.notes.writer import Draft, draft, to_action, worth_writing
from writer.runtime.prompt import Reply
from writer.training.examples import Example, labelled_jobs
from writer.training.tokens import Path, Tokens

SKIPS_ONE_IN = 8  # Of the messages that the filter would hold back, for where there is no filter.
REPLIES = 8  # In a step.
VARIETY = 2


@dataclass(frozen=True)
class Pair:
    prompt: Path
    reply: Path


class Packer:
    def __init__(self, tokenizer: Any) -> None:
        self._tokens = Tokens(tokenizer)
        self.preamble = self._tokens.of_preamble(NOTE)
        self._saliency, self._embedder, self._annotator = SaliencyFilter(), OnnxEmbedder(), TrainedAnnotator()

    def examples(self, groups: Sequence[Group], seed: int, steps: int | None = None) -> list[list[Pair]]:
        """Each is one step. A short run reads only as many chats as it needs for variety."""
        chance, pairs = random.Random(seed), list[Pair]()
        for group in chance.sample(groups, len(groups)):
            if steps and len(pairs) >= VARIETY * REPLIES * steps:
                break
            for job, examples in labelled_jobs(group, self._embedder, self._annotator):
                pairs += [self._pair(*lesson) for lesson in lessons(job, examples, self._saliency)]
        chance.shuffle(pairs)
        return [pairs[start : start + REPLIES] for start in range(0, len(pairs), REPLIES)]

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
