"""The shipped models of matters, on chats that they never saw, and their training."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from memory.chat.labelled import read_groups
from memory.discussions.labels import Part
from writer.annotator import joining
from writer.annotator.graph import Network
from writer.training.annotator.texts import UNSIDED
from writer.training.examples import CHATS, split
from writer.training.matters import fit_matters, has_states, read


@pytest.fixture(scope="module")
def chats(annotator, embedder):
    groups = [one for one in split(read_groups(CHATS))[1] if has_states(one)]
    asked = (one for one in groups if {"why_decided", "expert"} <= {each.category for each in one.questions})
    return [read(one, annotator, embedder) for one in list(asked)[:5]]


def test_open_matters_decisions_and_opponents_are_told_apart(chats, annotator):
    joined, is_open, stands, opposes = [], [], [], []
    for chat in chats:
        matters = annotator.matters(chat.annotations)
        for one in matters:
            parts = list(map(chat.matter_of, joining.to_parts(one.annotations)))
            joined += [part == chat.matter_of(one.annotations) for part in parts[1:]]
        is_open += [(chat.states.get(chat.matter_of(one.annotations)) == "open", one.open) for one in matters]
        for id_, decision in chat.decisions.items():
            chances = annotator.as_matter(chat.matters[id_]).parts[Part.DECISION]
            stands.append(max(chances, key=chances.get) is decision)
            views = [one for one in chat.matters[id_] if one.is_view and chat.option_of(one) not in UNSIDED]
            for view, backing in zip(views, annotator.backing(views, "", decision), strict=True):
                opposes.append((chat.option_of(view) != chat.option_of(decision), backing.opposes))
    assert len(joined) >= 10 and np.mean(joined) >= 0.55
    assert roc_auc_score(*zip(*is_open, strict=True)) >= 0.8
    assert np.mean(stands) >= 0.65
    assert roc_auc_score(*zip(*opposes, strict=True)) >= 0.65


def test_training_rebuilds_every_shipped_weight(chats, annotator):
    fitted = fit_matters(chats, Network(annotator.weights, "sides"))
    assert {name: one.shape for name, one in fitted.items()} == {
        name: one.shape for name, one in annotator.matter_weights.items()
    }
    assert all(np.isfinite(one).all() and one.any() for one in fitted.values())
