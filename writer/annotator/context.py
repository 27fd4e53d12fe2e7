"""Reading each message in the light of earlier ones: its act, what it answers, and whose matter it shares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memory.discussions.labels import ACTS
from memory.types import Message, Vectors
from writer.annotator import cues, state
from writer.annotator.graph import Array, Network, attention_from, side_by_side, sigmoid, softmax
from writer.annotator.pairs import Pairs, stacked

WIDTH, PAIR_WIDTH, HEADS = 48, 32, 4
GIST = 4  # Few enough numbers of a message's meaning that no topic can be learned by heart.
FAR = 48  # Messages. A window has gaps beyond this, so distances there mean nothing.
ACT, RESPONSE, LEANING, SIDED, REVERSAL = cues.consecutive(len(ACTS), len(cues.RESPONSES), 1, 1, 1)


class Window(NamedTuple):
    cues: Array  # (messages, cues)
    topics: Array
    form: Array  # (messages, features)
    edges: Array  # (messages, messages, features)
    likeness: Array
    stated: Array  # The platform says that the row answers the column.
    itself: Array
    earlier: Array


class InContext(NamedTuple):
    """Logits. In a matrix, a message points at itself where it starts something."""

    labels: Array
    parents: Array
    kin: Array  # For an earlier message of its matter.
    first_kin: Array  # The same, from the first round.


def to_window(messages: Sequence[Message], states: Vectors) -> Window:
    pairs, count = Pairs(messages), len(messages)
    found, topics, rows = states[:, state.CUES], states[:, state.TOPIC], np.arange(count)
    back, likeness = rows[:, None] - rows, topics @ topics.T
    earlier, elapsed = back > 0, np.log1p(np.abs(pairs.seconds) / 30)
    pause = np.append(8, np.diagonal(elapsed, -1))
    next_by_speaker = np.where(pairs.same_speaker & earlier, rows[:, None], count).min(axis=0)
    names = (pairs.names | pairs.addresses).astype(np.float32)
    talked = (pairs.same_speaker & earlier).astype(np.float32) @ names
    edges = [
        *(np.log(np.clip(back, 1, FAR)) / 2, back == 1, back == 2, elapsed / 4, np.minimum(elapsed, 3) / 2),
        np.maximum.accumulate(np.where(earlier, np.append(pause[1:], 0), 0)[:, ::-1], axis=1)[:, ::-1] / 4,
        *(pairs.same_speaker, rows[:, None] <= next_by_speaker, pairs.names, pairs.addresses, names.T),
        *(names @ names.T > 0, talked > 0, talked.T > 0, pairs.replies_to, pairs.same_thread),
        *(pairs.threaded & ~pairs.same_thread, 2 * likeness, pairs.shared_words),
        2 * (likeness - np.where(earlier, likeness, 0).max(axis=1, keepdims=True)),
        found[:, cues.ANSWERS] @ found[:, cues.INVITES].T / 8,
    ]
    form = [
        [np.log1p(len(said)) / 2 for said in pairs.words],
        ["?" in one.text for one in messages],
        *(
            pause / 4,
            pairs.threaded,
            (pairs.names & earlier).any(axis=1),
            (pairs.addresses & earlier).any(axis=1),
        ),
        *(
            (pairs.same_speaker & (back == 1)).any(axis=1),
            (pairs.same_speaker & earlier & (back < FAR)).any(axis=1),
        ),
        *softmax(found[:, cues.ACT]).T,
        *softmax(found[:, cues.RESPONSE]).T,
        2 * sigmoid(found[:, cues.PRO.start]) - 1,
        *(states[:, phrase][:, 2] for phrase in (state.BACKED, state.REJECTED)),
    ]
    matrices = (likeness, pairs.replies_to & earlier, back == 0, earlier)
    return Window(
        found[:, cues.OF_MESSAGES],
        topics,
        stacked(form, (count,)),
        stacked(edges, (count, count)),
        *(one.astype(np.float32) for one in matrices),
    )


def read_in_context(network: Network, window: Window) -> InContext:
    """A second round sees the matters that the first found, so a "+1" has the topic of what it follows."""
    states = network.linear("cues", window.cues / 4, WIDTH) + network.linear("form", window.form, WIDTH)
    states = states + network.linear("gist", network.linear("topics", 2 * window.topics, GIST), WIDTH)
    edges = network.linear("edges", window.edges, PAIR_WIDTH)
    states, first = _round(network, "first", window, states, edges)
    kin = _pointing(network, "first.kin", window, states, first[..., 0])
    follows = _as_stated(window, softmax(kin)) * window.earlier
    matter = window.itself + follows @ (window.itself + follows @ (window.itself + follows))
    shares = matter / matter.sum(-1)[:, None]
    own_speaker = window.edges[..., 6] * window.earlier
    spread = (
        2 * window.likeness @ shares.T,
        follows @ matter.T,
        (own_speaker @ matter @ shares.T).clip(max=2),
    )
    edges = edges + network.linear("spread", side_by_side(spread), PAIR_WIDTH)
    states, second = _round(network, "second", window, states, edges)
    parents = _pointing(network, "parent", window, states, second[..., 1])
    answered = _as_stated(window, softmax(parents)) * window.earlier @ states
    states = states + network.linear("answered", answered, WIDTH) * (
        1 + network.linear("gate", states, WIDTH)
    )
    labels = network.two_layers("labels", states, WIDTH, REVERSAL.stop) + network.linear(
        "said", 2 * window.topics, REVERSAL.stop
    )
    labels[:, : LEANING.stop] += window.cues[:, : cues.PRO.stop]
    return InContext(labels, parents, _pointing(network, "kin", window, states, second[..., 0]), kin)


def _round(network: Network, name: str, window: Window, states: Array, edges: Array) -> tuple[Array, Array]:
    listeners, speakers = (network.linear(f"{name}.{end}", states, PAIR_WIDTH) for end in ("to", "from"))
    pairs = (edges + listeners[:, None] + speakers[None]).clip(min=0)
    logits = network.two_layers(f"{name}.pairs", pairs, PAIR_WIDTH // 2, HEADS + 2)
    heard = network.heard(f"{name}.heard", states, attention_from(logits[..., 2:] - 2, window.earlier))
    mixed = network.linear(f"{name}.own", states, WIDTH) + heard
    return states + network.linear(f"{name}.mixed", mixed.clip(min=0), WIDTH), logits


def _pointing(network: Network, name: str, window: Window, states: Array, logits: Array) -> Array:
    starts = network.two_layers(f"{name}.starts", states, PAIR_WIDTH, 1)
    return logits * window.earlier + starts * window.itself - 60 * (1 - window.earlier - window.itself)


def _as_stated(window: Window, probabilities: Array) -> Array:
    return window.stated + probabilities * (1 - window.stated.sum(-1)[:, None])
