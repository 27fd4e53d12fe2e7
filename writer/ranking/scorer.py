"""The network that scores each message, carrying a question's match along matters, replies and time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from memory.types import Vectors
from writer.annotator.graph import Array, Network, attention_from, largest, rectified, sigmoid, softmax
from writer.ranking.features import Matched
from writer.ranking.kinship import to_kinship, to_neighbourhood
from writer.ranking.table import to_table

WIDTH, EDGE_WIDTH, HEADS, LAYERS = 48, 20, 4, 3
EVIDENCE, VIEW = range(2)
SMALL = 40  # Messages, up to which the weights that were tuned on excerpts do better.
AT_ONCE = 300  # Messages. The work grows with the square of this.
IN_EVERY_PART = 50  # The best matches, so that each part of a larger pool is weighed against the same rivals.


@dataclass(frozen=True)
class Scores:
    """Probabilities. `memory.query.separate.Candidate` says what each is of."""

    evidence: Vectors
    view: Vectors
    topical: Vectors
    answerable: float


def to_logits(
    network: Network, tables: Array, edges: Array, kinship: Array, others: Array
) -> tuple[Array, Array]:
    """For each question's table: its messages' logits, and that of there being an answer."""
    pairs = network.linear("edges", edges, EDGE_WIDTH)
    pairs += network.linear("kin", 4 * kinship[..., None], EDGE_WIDTH)
    attention = attention_from(network.linear("attention", rectified(pairs), LAYERS * HEADS) - 2, others)
    states = network.two_layers("messages", tables, WIDTH, WIDTH)
    for layer in range(LAYERS):
        heard = network.heard(f"heard{layer}", states, attention[layer * HEADS : (layer + 1) * HEADS])
        mixed = network.linear(f"own{layer}", states, WIDTH) + network.linear(f"others{layer}", heard, WIDTH)
        # The messages that the question most likely means pass that on to their kin.
        meant = softmax(network.linear(f"meant{layer}", 2 * states, 2).swapaxes(-1, -2)) @ kinship
        mixed = mixed + network.linear(f"picked{layer}", 4 * meant.swapaxes(-1, -2), WIDTH)
        mixed = mixed + network.linear(f"best{layer}", largest(states, -2), WIDTH)[..., None, :]
        states = states + network.linear(f"mixed{layer}", rectified(mixed), WIDTH)
    answerable = network.two_layers("answerable", largest(states, -2), EDGE_WIDTH, 1)
    return network.linear("scores", states, 3), answerable[..., 0]


def score(weights: Mapping[str, Vectors], matched: Matched) -> Scores:
    logits, answerable = np.zeros((len(matched.match), 3), np.float32), []
    for rows, own in _parts(matched):
        part = matched if len(rows) == len(logits) else matched.part(rows)
        around = to_neighbourhood(part.gathered)
        kinship, others = (
            to_kinship(Network(weights, "kinship"), around),
            1 - np.eye(len(rows), dtype=np.float32),
        )
        name = "survey" if matched.anchor.everyone else "small" if len(rows) <= SMALL else "scorer"
        found, whole = to_logits(
            Network(weights, name), to_table(part, kinship), around.edges, kinship, others
        )
        logits[own] = found[np.searchsorted(rows, own)]
        answerable.append(float(sigmoid(whole)))
    evidence, view, topical = sigmoid(logits).T
    return Scores(evidence, view, topical, max(answerable))


def _parts(matched: Matched) -> list[tuple[list[int], list[int]]]:
    """The rows that are read together, and those of them whose scores are kept."""
    messages = matched.gathered.messages
    rows = list(range(len(messages)))
    if len(rows) <= AT_ONCE:
        return [(rows, rows)]
    best = np.argsort(-matched.match)[:IN_EVERY_PART].tolist()
    row_of: dict[str | None, int] = {one.id: row for row, one in enumerate(messages)}
    rows.sort(key=lambda row: messages[row].channel)
    parts = []
    for part in np.array_split(rows, -(-len(rows) // (AT_ONCE - IN_EVERY_PART))):
        own = part.tolist()
        answered = {
            row_of[id_]
            for row in own
            for id_ in (messages[row].reply_to, messages[row].thread)
            if id_ in row_of
        }
        parts.append((sorted({*best, *own, *answered}), own))
    return parts
