"""How often the annotator infers what a message replies to, on logs whose reply links are labelled.

python -m benchmarks.reply_links LINKS.jsonl.gz

Each log is a channel of one store, without its joins and quits. A message is right if its inferred parent,
or the message itself when it has none, is among its `parents`.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.evaluation.stores import stored_annotations
from memory.chat.plain import PlainMessage, store_plain
from memory.discussions.annotating import annotate_all
from memory.store import Memory
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder
from writer.training.annotator.lessons import LinkedLine, read_linked

CONTEXT = 100


def labelled_stretch(log: Sequence[LinkedLine]) -> Sequence[LinkedLine]:
    labelled = [at for at, one in enumerate(log) if one.parents]
    return log[max(labelled[0] - CONTEXT, 0) : labelled[-1] + 1] if labelled else []


def inferred_parents(lines: Sequence[LinkedLine]) -> dict[str, str]:
    with TemporaryDirectory() as folder, Memory(Path(folder), OnnxEmbedder()) as memory:
        store_plain(
            memory,
            (PlainMessage(one.id, one.log, one.speaker, one.ts.timestamp(), one.text) for one in lines),
        )
        sum(annotate_all(memory, TrainedAnnotator()))
        annotations = stored_annotations(memory)
    ids = {one.message.seq: one.message.id for one in annotations}
    return {one.message.id: ids[one.parent] for one in annotations if one.parent is not None}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("links", type=Path)
    options = parser.parse_args()
    lines = [line for log in read_linked(options.links) for line in labelled_stretch(log)]
    if not lines:
        parser.error(f"No message in {options.links} has parents.")
    inferred = inferred_parents(lines)
    right = [inferred.get(one.id, one.id) in one.parents for one in lines if one.parents]
    print(
        f"Inferred replies right: {sum(right) / len(right):.3f}, {sum(right):,} of {len(right):,} "
        f"labelled messages in {len({one.log for one in lines}):,} logs"
    )


if __name__ == "__main__":
    main()
