"""Precision and recall of a digest's changes of mind and disputes, on the validation chats.

    python benchmarks/digest_sections.py [FOLDER]

Each chat is imported and annotated, with no Writer, and one digest covers all of it. The answer key is each
view's option in `labels.jsonl`. Most of those matters end in a decision, so the disputes are also measured
on each chat without its decisions and what follows them on their matter.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from memory.chat.labelled import Group, MessageLabel, read_groups
from memory.digest.build import make_digest
from memory.digest.items import Item, Role, Section
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Act, Annotator
from memory.store import Memory
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder
from writer.training.annotator.texts import side_of
from writer.training.examples import CHATS, split, throwaway_store

ALL_TIME = 100 * 365 * 86_400


class Key:
    def __init__(self, group: Group) -> None:
        self.labels = {one.id: one for one in group.labels}
        self.views: dict[tuple[str | None, str], list[MessageLabel]] = defaultdict(list)
        self.settled: set[str | None] = set()
        for message in sorted(group.messages, key=lambda one: one.ts):
            label = self.labels[message.id]
            if side_of(label):
                self.views[label.matter, message.speaker].append(label)
            elif label.act is Act.DECISION:
                self.settled.add(label.matter)

    def changes(self) -> set[tuple[str | None, str]]:
        """Each matter and person."""
        return {
            whose for whose, views in self.views.items() if any(self.differ(*two) for two in pairwise(views))
        }

    def disputes(self) -> set[str | None]:
        held = defaultdict(set)
        for (matter, _), views in self.views.items():
            held[matter].add(views[-1].option)
        return {matter for matter, options in held.items() if len(options) > 1} - self.settled

    def differ(self, first: MessageLabel, second: MessageLabel) -> bool:
        sided = side_of(first) and side_of(second)
        return bool(sided and first.matter == second.matter and first.option != second.option)

    def quoted(self, item: Item, role: Role) -> list[MessageLabel]:
        return [self.labels[note.message.id] for its, note in item.parts if its is role]


def undecided(group: Group) -> Group:
    labels, settled, kept = {one.id: one for one in group.labels}, set(), []
    for message in sorted(group.messages, key=lambda one: one.ts):
        label = labels[message.id]
        if label.act is Act.DECISION and label.matter:
            settled.add(label.matter)
        if label.matter not in settled:
            kept.append(message)
    return replace(group, messages=kept)


def figures(memory: Memory, annotator: Annotator, key: Key) -> Iterator[tuple[str, str, int]]:
    with patch("memory.digest.build.DISPUTE_FADES", ALL_TIME):
        items = make_digest(memory, memory.operator_audience(), annotator, 0).items
    changes, disputes = set(), set()
    for item in items:
        if item.section is Section.CHANGE_OF_MIND:
            [before], [now] = key.quoted(item, Role.BEFORE), key.quoted(item, Role.NOW)
            if right := key.differ(before, now):
                changes.add((now.matter, item.newest.speaker))
            yield "changes of mind", "right", right
            yield "changes of mind", "listed", 1
        elif item.section is Section.DISPUTE:
            ours, theirs = key.quoted(item, Role.SIDE), key.quoted(item, Role.OTHER_SIDE)
            opposed = [one.matter for one in ours for other in theirs if key.differ(one, other)]
            found = key.disputes().intersection(opposed)
            disputes |= found
            yield "disputes", "right", bool(found)
            yield "disputes", "whole", bool(found) and len(opposed) == len(ours) * len(theirs)
            yield "disputes", "listed", 1
    for name, got, wanted in (
        ("changes of mind", changes, key.changes()),
        ("disputes", disputes, key.disputes()),
    ):
        yield name, "found", len(got & wanted)
        yield name, "wanted", len(wanted)


def report(name: str, counts: Counter[str]) -> None:
    def share(part: str, whole: str) -> str:
        return (
            f"{counts[part] / counts[whole]:.2f} ({counts[part]}/{counts[whole]})" if counts[whole] else "-"
        )

    placed = f", everyone on the right side {share('whole', 'listed')}" if "whole" in counts else ""
    print(f"{name}: precision {share('right', 'listed')}, recall {share('found', 'wanted')}{placed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=CHATS)
    _, held_out = split([one for one in read_groups(parser.parse_args().folder) if one.labels])
    annotator, embedder = TrainedAnnotator(), OnnxEmbedder()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for group in held_out:
        for chat, suffix in ((group, ""), (undecided(group), ", before any decision")):
            with throwaway_store(chat, embedder) as memory:
                list(annotate_all(memory, annotator))
                for section, figure, count in figures(memory, annotator, Key(chat)):
                    if section == "disputes" or not suffix:
                        totals[section + suffix][figure] += count
    print(f"{len(held_out)} chats, {sum(len(one.messages) for one in held_out):,} messages")
    for name in sorted(totals):
        report(name, totals[name])


if __name__ == "__main__":
    main()
