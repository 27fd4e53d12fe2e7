"""Training the network that scores gathered messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from writer.annotator.graph import Network
from writer.annotator.pairs import numbered
from writer.ranking.scorer import EVIDENCE, VIEW, to_logits
from writer.training.cases import Case
from writer.training.graphs import fit_network, tensor

QUESTIONS = 14  # Of one chat, in a step.
NOISE = 0.15  # The annotator is too sure of the chats that it learned from.
UNKNOWN = -1


@dataclass(frozen=True)
class Example:
    """One chat, with its questions along the first axis of all but `edges` and `speakers`."""

    edges: Any
    speakers: Any  # (people, messages)
    tables: Any
    wanted: Any  # For each message: evidence, view and topical.
    answerable: Any


def to_example(cases: Sequence[Case]) -> Example:
    gathered = cases[0].matched.gathered
    ids, speakers = [one.id for one in gathered.messages], numbered(one.person for one in gathered.messages)

    def wanted(case: Case) -> list[list[int]]:
        survey, stale, current = case.matched.anchor.everyone, set(case.question.stale), case.current
        return [
            [
                UNKNOWN if id_ in stale and not survey else id_ in current,
                id_ in current or id_ in stale if survey else UNKNOWN,
                UNKNOWN if case.topical is None else id_ in case.topical,
            ]
            for id_ in ids
        ]

    return Example(
        gathered.edges(range(len(ids))).astype(np.float16),
        np.eye(speakers.max() + 1, dtype=bool)[speakers].T,
        np.array([case.matched.table() for case in cases], np.float16),
        np.array(list(map(wanted, cases)), np.int8),
        np.array([bool(case.question.evidence) for case in cases]),
    )


def train_scorer(examples: Sequence[Example], epochs: int, seed: int) -> dict[str, Any]:
    return fit_network("scorer", examples, _loss, epochs, seed)


def _loss(network: Network, example: Example) -> Any:
    asked = torch.randperm(len(example.tables))[:QUESTIONS].numpy()
    tables, wanted, edges = map(tensor, (example.tables[asked], example.wanted[asked], example.edges))
    logits, answerable = to_logits(
        network, tables + NOISE * torch.randn_like(tables), edges, 1 - torch.eye(len(edges))
    )
    each = functional.binary_cross_entropy_with_logits(logits, wanted.clamp(min=0), reduction="none")
    loss = (each * (wanted >= 0)).sum((0, 1)) @ tensor([1, 1, 0.4])
    # A row is shown for a person's likeliest view, and an answer rests on its likeliest evidence.
    speakers, surveys = tensor(example.speakers), wanted[:, 0, VIEW] >= 0
    likeliest = (logits[surveys, None, :, VIEW] - 60 * (1 - speakers)).amax(-1)
    voiced = (wanted[surveys, :, VIEW] @ speakers.T).sign()
    loss += 1.5 * functional.binary_cross_entropy_with_logits(likeliest, voiced, reduction="sum")
    evidence = wanted[~surveys, :, EVIDENCE].clamp(min=0)
    loss -= (logits[~surveys, :, EVIDENCE].log_softmax(-1) * evidence).sum()
    right = tensor(example.answerable[asked])
    loss += 3 * functional.binary_cross_entropy_with_logits(answerable, right, reduction="sum")
    return loss / (20 * QUESTIONS)
