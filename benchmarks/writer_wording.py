"""How well adapters word the records that an untrusted model is asked for, on chats that training holds out.

python -m benchmarks.writer_wording ADAPTER.gguf... [--more-chats MEETINGS] [--messages 60] [--show]
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap

from bot.config_file import load_settings
from memory.chat.labelled import Group, read_groups
from memory.records.scoring import similarity
from memory.writing.job import Job
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder
from writer.models.files import ModelFile, pull
from writer.notes.writer import ModelWriter, draft, spared
from writer.runtime.local import LocalModel
from writer.runtime.prompt import Prompt, Reply, run_to_end
from writer.training.cached import shipped_filter
from writer.training.examples import CHATS, Example, labelled_jobs, split, with_records
from writer.training.noted import with_noted_records

FIGURES = ("Stands", "Fails the checks", "Likeness")


def asked(groups: Sequence[Group]) -> Iterator[Example]:
    embedder, annotator = OnnxEmbedder(), TrainedAnnotator()
    for group in groups:
        for job, examples in labelled_jobs(group, embedder, annotator):
            for one in examples:
                if one.record and spared(job, draft(job, one.item, shipped_filter().read(one.item))).asks:
                    yield one


def outcomes(file: ModelFile, threads: int, examples: Sequence[Example], show: bool) -> np.ndarray:
    """A row of `FIGURES` for each message. Likeness is to the ideal record, and 0 for a wording given up."""
    job, replies = Job(tuple(one.item for one in examples)), list[Reply]()

    def complete(prompts: Sequence[Prompt]) -> list[Reply]:
        replies.extend(run_to_end(model.steps(prompts)))
        return replies[-len(prompts) :]

    with closing(LocalModel(file, threads=threads)) as model:
        writer = ModelWriter(complete, str)
        writer.saliency = shipped_filter()
        actions = writer.write(job).actions
    rows = []
    for example, reply, action in zip(examples, replies, actions, strict=True):
        assert example.record is not None
        stands = bool(action.content) and not action.content.startswith("“")
        likeness = similarity(reply.text, example.record.content) * reply.finished
        rows.append([stands, bool(reply.finished and reply.text) and not stands, likeness])
        if show and reply.finished:
            print(
                f"{'+-'[not stands]} {example.item.passage.said!r} → {reply.text} ({example.record.content})"
            )
    return np.array(rows, float)


def with_interval(values: np.ndarray) -> str:
    interval = bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    return f"{values.mean():.2f} [{interval.low:.2f}, {interval.high:.2f}]"


def compare(
    base: ModelFile, adapters: Sequence[Path], threads: int, examples: list[Example], show: bool
) -> None:
    before = None
    for adapter in (None, *adapters):
        found = outcomes(replace(base, adapter=adapter), threads, examples, show)
        print(f"{adapter or base.name}, {len(examples)} messages")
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
    groups = read_groups(CHATS) + (read_groups(options.more_chats) if options.more_chats else [])
    found = list(asked(with_records(list(map(with_noted_records, split(groups)[1])))))
    examples = random.Random(0).sample(found, min(options.messages, len(found)))
    compare(pull(options.model, models.folder), options.adapters, models.threads, examples, options.show)


if __name__ == "__main__":
    main()
