"""Training the networks that score gathered messages: which are kin, and which bear on a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from memory.types import Vectors
from writer.annotator.graph import Network
from writer.annotator.pairs import numbered, same
from writer.ranking.kinship import Neighbourhood, kinship_logits, to_kinship, to_neighbourhood
from writer.ranking.scorer import EVIDENCE, SMALL, to_logits
from writer.ranking.table import to_table
from writer.training.cases import Case
from writer.training.graphs import fit_network, tensor

QUESTIONS = 14  # Of one chat, in a step.
NOISE = 0.05  # The annotator is too sure of the chats that it learned from.
UNKNOWN = -1


@dataclass(frozen=True)
class Example:
    """One chat, with its questions along the first axis of `tables` and all that follows it."""

    edges: Any
    kinship: Any
    speakers: Any  # (people, messages)
    tables: Any
    wanted: Any  # For each message: evidence, view and topical.
    answerable: Any


def to_example(cases: Sequence[Case], weights: Mapping[str, Vectors]) -> Example:
    """`weights` are the kinship network's."""
    gathered = cases[0].matched.gathered
    around = to_neighbourhood(gathered)
    kinship = to_kinship(Network(weights, "kinship"), around)
    ids, speakers = [one.id for one in gathered.messages], numbered(one.person for one in gathered.messages)

    def wanted(case: Case) -> list[list[int]]:
        anchor, stale, current = case.matched.anchor, set(case.question.stale), case.current
        return [
            [
                UNKNOWN if id_ in stale and anchor.historical and not anchor.everyone else id_ in current,
                id_ in current or id_ in stale,
                UNKNOWN if case.topical is None else id_ in case.topical,
            ]
            for id_ in ids
        ]

    return Example(
        around.edges,
        kinship,
        np.eye(speakers.max() + 1, dtype=bool)[speakers].T,
        np.array([to_table(case.matched, kinship) for case in cases], np.float16),
        np.array(list(map(wanted, cases)), np.int8),
        np.array([bool(case.question.evidence) for case in cases]),
    )


def train_kinship(
    chats: Sequence[tuple[Neighbourhood, Sequence[str | None]]], epochs: int, seed: int
) -> dict[str, Any]:
    """Each chat comes with its messages' matters."""

    def loss(network: Network, chat: tuple[Neighbourhood, Sequence[str | None]]) -> Any:
        around = Neighbourhood(*map(tensor, chat[0]))
        kin = tensor(same(matter or row for row, matter in enumerate(chat[1])))
        weights = torch.outer(around.weights, around.weights).fill_diagonal_(0)
        losses = [
            functional.binary_cross_entropy_with_logits(one, kin, weights)
            for one in kinship_logits(network, around)
        ]
        return 10 * losses[-1] + 3 * sum(losses[:-1])

    return fit_network("kinship", chats, loss, epochs, seed)


def train_scorer(examples: Sequence[Example], epochs: int, seed: int) -> dict[str, Any]:
    return fit_network("scorer", examples, _loss, epochs, seed)


def train_small(
    examples: Sequence[Example], weights: Mapping[str, Vectors], epochs: int, seed: int
) -> dict[str, Any]:
    """A copy of the scorer for a new team's memory, which holds a matter or two."""
    small = [one for one in examples if len(one.edges) <= SMALL] or examples
    return fit_network("small", small, _loss, epochs, seed, scorer_as("small", weights), pace=0.15)


def scorer_as(name: str, weights: Mapping[str, Vectors]) -> dict[str, Vectors]:
    return {
        name + key.removeprefix("scorer"): one for key, one in weights.items() if key.startswith("scorer.")
    }


def draw(network: Network, example: Example, most: int) -> tuple[Any, Any, Any, Any]:
    """For some of its questions: the messages' logits and labels, and the same for there being an answer."""
    asked = torch.randperm(len(example.tables))[:most].numpy()
    tables, wanted, edges = map(tensor, (example.tables[asked], example.wanted[asked], example.edges))
    logits, answerable = to_logits(
        network,
        tables + NOISE * torch.randn_like(tables),
        edges,
        tensor(example.kinship),
        1 - torch.eye(len(edges)),
    )
    return logits, wanted, answerable, torch.as_tensor(example.answerable[asked])


def _loss(network: Network, example: Example) -> Any:
    logits, wanted, answerable, right = draw(network, example, QUESTIONS)
    each = functional.binary_cross_entropy_with_logits(logits, wanted.clamp(min=0), reduction="none")
    loss = (each * (wanted >= 0)).sum((0, 1)) @ tensor([1, 0.8, 0.4])
    # An answer rests on its likeliest evidence.
    loss -= (logits[..., EVIDENCE].log_softmax(-1) * wanted[..., EVIDENCE].clamp(min=0)).sum()
    loss += 3 * functional.binary_cross_entropy_with_logits(answerable, right.float(), reduction="sum")
    return loss / (20 * QUESTIONS)
