"""Fitting the link scorer, on teams that the filter and the annotator have not seen."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory.chat.labelled import Group
from memory.discussions.labels import Annotator
from memory.errors import SaysoError
from memory.types import GROUP, Embedder, Vectors
from writer.encoders.saliency import SaliencyFilter
from writer.notes.links import Claim, link_features
from writer.training.examples import Example, examples_of, split
from writer.training.logistic import fit_logistic


def train_links(
    groups: Sequence[Group], saliency: SaliencyFilter, annotator: Annotator, embedder: Embedder, out: Path
) -> None:
    _, validation = split(groups)
    weights = {
        name: _fit(saliency, [examples_of(group, embedder, reader) for group in validation]).tolist()
        for name, reader in (("labelled", annotator), ("unlabelled", None))
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps({name: [round(one, 4) for one in row] for name, row in weights.items()}) + "\n")


def _fit(saliency: SaliencyFilter, teams: Sequence[Sequence[Example]]) -> Vectors:
    features, linked = [], []
    for team in teams:
        heads: dict[str, tuple[object, Claim]] = {}
        for example in team:
            if record := example.record:
                whose = GROUP if record.owner == GROUP else (record.owner, record.source)
                claim = Claim(example.item, saliency.read(example.item), record.kind, record.owner == GROUP)
                for head, (head_whose, old) in heads.items():
                    if head_whose == whose:
                        features.append(link_features(old, claim))
                        linked.append(head == record.supersedes)
                heads.pop(record.supersedes or "", None)
                heads[record.id] = whose, claim
    if len(set(linked)) < 2:
        raise SaysoError("Training needs more teams: those to validate on have too few records and updates.")
    return fit_logistic(np.array(features), linked)
