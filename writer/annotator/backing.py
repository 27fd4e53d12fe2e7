"""Which views are for something that a question names, or for what was decided."""

from collections.abc import Mapping, Sequence

import numpy as np

from memory.discussions.labels import Act, Annotation, Backing
from memory.language.speech import negates
from memory.language.text import stems
from memory.types import Vectors
from writer.annotator import state
from writer.annotator.described import Described, predict
from writer.annotator.graph import Array, Network
from writer.annotator.pairs import same, stacked
from writer.annotator.sides import COMPARED, compared, phrase_stems


def backing(
    weights: Mapping[str, Vectors],
    sides: Network,
    views: Sequence[Annotation],
    topic: str,
    decision: Annotation | None,
) -> list[Backing]:
    """A crowd is read in parts, each drawn from all through it."""
    found: dict[Annotation, Backing] = {}
    ordered, parts = sorted(views, key=lambda one: one.message.order), -(-len(views) // COMPARED)
    for part in (ordered[start::parts] for start in range(parts)):
        table = backing_table(part, compared(sides, part), topic, decision)
        chances = (predict(weights, name, table).tolist() for name in Backing._fields)
        found.update(zip(part, map(Backing, *chances), strict=True))
    return [found[view] for view in views]


def backing_table(
    views: Sequence[Annotation], alike: Array, topic: str, decision: Annotation | None
) -> Vectors:
    """`alike` has the log-odds that each two views are on one side, along which every sign is passed on."""
    each, named = Described(views), stems(topic)
    backed, rejected = ([phrase_stems(one, part) for one in views] for part in (state.BACKED, state.REJECTED))
    said = [dict.fromkeys(stems(one.message.text), 1.0) for one in views]
    negative = np.array([negates(one.message.text) for one in views])

    def signs(meant: set[str]) -> list[Array]:
        backs, rejects, says = (
            np.array([sum(found.get(term, 0) for term in meant) for found in phrases]).clip(max=1)
            for phrases in (backed, rejected, said)
        )
        return [backs, rejects, says, says * negative, says * each.leaning]

    of_topic = signs(named)
    own = [each.leaning, each.of(Act.PROPOSAL), np.arange(len(views)) == 0, each.reversal, negative]
    of_decision: list[Array] = [np.zeros(len(views))] * 10
    if decision:
        after = each.times > decision.message.ts
        of_decision = [
            *signs(stems(decision.message.text)),
            *(signs(set(phrase_stems(decision, part)))[0] for part in (state.BACKED, state.REJECTED)),
            each.leaning * Described([decision]).leaning[0],
            np.array([one.message.person == decision.message.person for one in views]),
            after,
        ]
    # The decision tells most where the topic is in its words or has none, and the proposal likewise.
    first = int(np.argmax(each.of(Act.PROPOSAL) * 0.8 ** np.arange(len(views))))
    is_decided = _share(named, stems(decision.message.text)) if decision else 0
    is_proposed = _share(named, set(said[first])) if named or not decision else 0
    direct = np.array(
        [
            *of_topic,
            *own,
            *of_decision,
            *(one * is_decided for one in of_decision),
            each.leaning * is_proposed,
        ],
        np.float32,
    ).T
    speakers = np.tril(same(one.message.person for one in views), -1)
    held = speakers * (1 - each.reversal)[:, None] / (speakers.sum(axis=1, keepdims=True) + 1e-3)
    kin = np.tanh(alike / 2) * each.sided
    passed_on = kin @ direct / np.sqrt(np.abs(kin).sum(axis=1, keepdims=True) + 1)
    columns = [
        *(*direct.T, *passed_on.T, each.sided, each.agreement, kin.mean(axis=1)),
        *(bool(named), bool(decision), of_topic[0].max(), of_topic[1].max(), of_topic[2].mean()),
        *(negates(topic), is_decided, is_proposed, kin[:, first], kin[:, first] * is_proposed, each.views),
        *(held @ each.leaning, *(held @ one for one in of_topic[:2])),
    ]
    return stacked(columns, (len(views),))


def _share(named: set[str], said: set[str]) -> float:
    return len(named & said) / len(named) if named else 1.0
