"""Training the tracker."""

from collections.abc import Sequence
from pathlib import Path

from memory.chat.labelled import Group
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Annotator
from memory.errors import SaysoError
from memory.types import Embedder
from writer.training.examples import split, throwaway_store
from writer.training.saving import save_weights
from writer.training.tasks.fitting import fit_tracker, to_batches
from writer.training.tasks.lessons import lessons_in


def train_tracker(groups: Sequence[Group], annotator: Annotator, embedder: Embedder, out: Path) -> None:
    """Annotating the chats takes most of the time."""
    labelled = [
        one for one in split(groups)[0] if one.tasks is not None and all(each.events for each in one.tasks)
    ]
    if not any(one.tasks for one in labelled):
        raise SaysoError("Training needs chats with a tasks.jsonl whose tasks have events.")
    lessons = []
    for group in labelled:
        with throwaway_store(group, embedder) as memory:
            sum(annotate_all(memory, annotator))
            lessons += lessons_in(memory, group.tasks or ())
    save_weights(out, fit_tracker(to_batches(lessons)))
