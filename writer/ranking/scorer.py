"""The network that carries a question's match along discussions, replies and time, and scores each message."""

from dataclasses import dataclass

import numpy as np

from memory.types import Vectors
from writer.annotator.graph import Array, Network, attention_from, largest, sigmoid
from writer.ranking.features import Matched

WIDTH, EDGE_WIDTH, HEADS, LAYERS = 48, 20, 4, 3
EVIDENCE, VIEW, TOPICAL = range(3)
AT_ONCE = 260  # Messages. The work grows with the square of this.
IN_EVERY_PART = 80  # The best matches, so that each part of a larger pool is weighed against the same rivals.


@dataclass(frozen=True)
class Scores:
    """Probabilities. `memory.query.separate.Candidate` says what each is of."""

    evidence: Vectors
    view: Vectors
    topical: Vectors
    answerable: float


def to_logits(network: Network, tables: Array, edges: Array, others: Array) -> tuple[Array, Array]:
    """For each question's table: its messages' logits, and that of there being an answer."""
    attention = attention_from(network.two_layers("edges", edges, EDGE_WIDTH, LAYERS * HEADS) - 2, others)
    states = network.two_layers("messages", tables, WIDTH, WIDTH)
    for layer in range(LAYERS):
        heard = network.heard(f"heard{layer}", states, attention[layer * HEADS : (layer + 1) * HEADS])
        mixed = network.linear(f"own{layer}", states, WIDTH) + network.linear(f"others{layer}", heard, WIDTH)
        mixed = mixed + network.linear(f"best{layer}", largest(states, -2), WIDTH)[..., None, :]
        states = states + network.linear(f"mixed{layer}", mixed.clip(min=0), WIDTH)
    answerable = network.two_layers("answerable", largest(states, -2), EDGE_WIDTH, 1)
    return network.linear("scores", states, 3), answerable[..., 0]


def score(network: Network, matched: Matched) -> Scores:
    table, gathered = matched.table(), matched.gathered
    logits, answerable = np.zeros((len(table), 3), np.float32), []
    for rows, own in _parts(matched):
        found, whole = to_logits(
            network, table[rows], gathered.edges(rows), 1 - np.eye(len(rows), dtype=np.float32)
        )
        logits[own] = found[np.searchsorted(rows, own)]
        answerable.append(float(sigmoid(whole)))
    return Scores(*sigmoid(logits).T, answerable=max(answerable))


def _parts(matched: Matched) -> list[tuple[list[int], list[int]]]:
    """The rows that are read together, and those of them whose scores are kept. A discussion stays together."""
    messages = matched.gathered.messages
    rows = list(range(len(messages)))
    if len(rows) <= AT_ONCE:
        return [(rows, rows)]
    best = np.argsort(-matched.match)[:IN_EVERY_PART].tolist()
    row_of = {one.id: row for row, one in enumerate(messages)}
    rows.sort(key=lambda row: (messages[row].channel, matched.gathered.groupings[0][row]))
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
