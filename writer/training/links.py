"""Fitting the link scorer, on teams that the filter and the annotator have not seen."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from memory.chat.labelled import Group
from memory.discussions.labels import Annotator
from memory.types import GROUP, Embedder
from writer.encoders.saliency import SaliencyFilter
from writer.notes.links import Claim, link_features
from writer.training.examples import Example, examples_of, split, with_records
from writer.training.logistic import Lesson, fit_logistic, write_weights


def train_links(
    groups: Sequence[Group], saliency: SaliencyFilter, annotator: Annotator, embedder: Embedder, out: Path
) -> None:
    validation = with_records(split(groups)[1])
    weights = {}
    for name, reader in (("labelled", annotator), ("unlabelled", None)):
        teams = (examples_of(group, embedder, reader) for group in validation)
        weights[name] = fit_logistic(
            [one for team in teams for one in _lessons(team, saliency)], looseness=10
        )
    write_weights(weights, out)


def _lessons(team: Sequence[Example], saliency: SaliencyFilter) -> Iterator[Lesson]:
    """Each record, beside each that then stood with its owner and source."""
    heads: dict[str, tuple[object, Claim]] = {}
    for example in team:
        if record := example.record:
            whose = GROUP if record.owner == GROUP else (record.owner, record.source)
            claim = Claim(example.item, saliency.read(example.item), record.kind, record.owner == GROUP)
            for head, (head_whose, old) in heads.items():
                if head_whose == whose:
                    yield Lesson(link_features(old, claim), head == record.supersedes)
            heads.pop(record.supersedes or "", None)
            heads[record.id] = whose, claim
