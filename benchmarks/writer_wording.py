"""How well adapters word the ideal records of chats that training holds out.

python -m benchmarks.writer_wording ADAPTER.gguf... [--more-chats MEETINGS] [--messages 60] [--show]
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap

from bot.config_file import load_settings
from memory.chat.labelled import Group, read_groups
from memory.records.scoring import similarity
from memory.writing.job import Job
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.labels import Label
from writer.models.files import ModelFile, pull
from writer.notes.writer import ModelWriter, draft, worth_writing
from writer.runtime.local import LocalModel
from writer.runtime.prompt import Prompt, Reply, run_to_end
from writer.training.cached import shipped_filter
from writer.training.examples import CHATS, Example, labelled_jobs, split, with_records
from writer.training.noted import with_noted_records

FIGURES = ("Stands", "Fails the checks", "Likeness")
OF_EACH_CHAT = 12


@dataclass(frozen=True)
class Asked:
    job: Job
    example: Example
    prompt: Prompt

    def stands(self, reply: Reply) -> bool:
        """Whether the Writer keeps this wording. It is checked in its own job, as when it is served."""

        def complete(prompts: Sequence[Prompt]) -> list[Reply]:
            return [reply if one.text == self.prompt.text else Reply(Label.SKIP) for one in prompts]

        writer = ModelWriter(complete, str, sparing=False)
        writer.saliency = shipped_filter()
        return any(
            one.message == self.example.item.message.id and one.content and not one.content.startswith("“")
            for one in writer.write(self.job).actions
        )


def asked(groups: Sequence[Group]) -> Iterator[Asked]:
    """A few messages from each chat, in a seeded order."""
    embedder, annotator, saliency = OnnxEmbedder(), TrainedAnnotator(), shipped_filter()
    chance = random.Random(0)
    for group in chance.sample(groups, len(groups)):
        found = [
            Asked(job, one, drafted.prompt)
            for job, examples in labelled_jobs(group, embedder, annotator)
            for one in examples
            if one.record and job.language in saliency.languages and not one.item.assignments
            if worth_writing(drafted := draft(job, one.item, saliency.read(one.item)))
        ]
        yield from chance.sample(found, min(OF_EACH_CHAT, len(found)))


def outcomes(file: ModelFile, threads: int, messages: Sequence[Asked], show: bool) -> np.ndarray:
    """A row of `FIGURES` for each message. Likeness is to the ideal record, and 0 for a wording given up."""
    with closing(LocalModel(file, threads=threads)) as model:
        replies = run_to_end(model.steps([one.prompt for one in messages]))
    rows = []
    for one, reply in zip(messages, replies, strict=True):
        assert one.example.record is not None
        stands, ideal = one.stands(reply), one.example.record.content
        likeness = similarity(reply.text, ideal) * reply.finished
        rows.append([stands, bool(reply.finished and reply.text) and not stands, likeness])
        if show and reply.finished:
            print(f"{'+-'[not stands]} {one.example.item.passage.said!r} → {reply.text} ({ideal})")
    return np.array(rows, float)


def with_interval(values: np.ndarray) -> str:
    interval = bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    return f"{values.mean():.2f} [{interval.low:.2f}, {interval.high:.2f}]"


def compare(
    base: ModelFile, adapters: Sequence[Path], threads: int, messages: list[Asked], show: bool
) -> None:
    before = None
    for adapter in (None, *adapters):
        found = outcomes(replace(base, adapter=adapter), threads, messages, show)
        print(f"{adapter or base.name}, {len(messages)} messages")
        for at, name in enumerate(FIGURES):
            change = "" if before is None else f", change {with_interval((found - before)[:, at])}"
            print(f"  {name}: {with_interval(found[:, at])}{change}", flush=True)
        before = found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapters", type=Path, nargs="*", help="Each is compared with the one before.")
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--more-chats", type=Path)
    parser.add_argument("--messages", type=int, default=60)
    parser.add_argument("--show", action="store_true", help="Print each wording, to be read.")
    options, models = parser.parse_args(), load_settings().models
    if missing := [str(one) for one in options.adapters if not one.is_file()]:
        parser.error(f"There is no {missing[0]}. `sayso train export --adapter-only` writes an adapter.")
    groups = read_groups(CHATS) + (read_groups(options.more_chats) if options.more_chats else [])
    noted = with_records(list(map(with_noted_records, split(groups)[1])))
    if len(messages := list(islice(asked(noted), options.messages))) < 2:
        parser.error("These chats have too few ideal records.")
    compare(pull(options.model, models.folder), options.adapters, models.threads, messages, options.show)


if __name__ == "__main__":
    main()
