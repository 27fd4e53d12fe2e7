"""Which views back the same thing."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from memory.discussions.labels import VIEWS, Annotation, Side
from memory.language.text import stems
from memory.types import Vectors
from writer.annotator import state
from writer.annotator.graph import Array, Network, sigmoid
from writer.annotator.pairs import Pairs, points_at, same, stacked, to_table, unit

HIDDEN = 24
COMPARED = 60  # Views that are compared with each other. The rest of a crowd is compared with these.
TAKES_A_SIDE = 0.6  # The probability that a view is more than a comment.
SURELY_A_VIEW = 0.9
SURE_BY = 1.5  # Log-odds, by which a view must fit its own side and no other.
RIVALS_APART = 3.0  # Log-odds.
PLAIN_PHRASE = 0.15
CLEAR_PHRASE = 0.35  # Of a side's views together, for it to be named so.
CLEAR_LEANING = 1.3  # Log-odds.
MOST_SIDES = 4
TERSE = 4  # Words.


def pair_table(views: Sequence[Annotation]) -> Vectors:
    """Features of each two views, the same either way round. `views` are oldest first."""
    pairs, count = Pairs([one.message for one in views]), len(views)
    states = np.array([one.state for one in views])
    leaning, topics = np.tanh(states[:, state.LEANING.start] / 2), states[:, state.TOPIC]
    sure = np.clip(states[:, state.LEANING.start] / 2, -3, 3)
    agreement = np.array([one.agreement for one in views])
    answers = points_at([one.parent for one in views], [one.message.seq for one in views])
    phrases = [phrase_stems(one, part) for part in (state.BACKED, state.REJECTED) for one in views]
    table = to_table([*phrases, *(dict.fromkeys(stems(one.message.text), 1.0) for one in views)])
    backed, rejected, said = table.reshape(3, count, -1)
    # A phrase names an option only if others use it too.
    uses = said.sum(axis=0)
    backed, rejected = (np.sqrt(one) * (uses > 1) for one in (backed, rejected))
    options = said * backed.sum(axis=0) / (uses + 1)
    naming, likeness = options.sum(axis=1), unit(options) @ unit(options).T
    terse = np.array([len(found) <= TERSE for found in pairs.words])
    # A view that only agrees or disagrees stands where that puts it, beside the view that it answers.
    carried = np.eye(count) + answers * agreement[:, None]
    wants, leans = carried @ (backed - rejected), carried @ leaning
    names = (pairs.names | pairs.addresses) & (pairs.seconds > 0)
    one_way = [
        *(answers, answers * agreement[:, None], names, names * agreement[:, None], names * leaning[:, None]),
        *(backed @ rejected.T, backed @ said.T, rejected @ said.T, (backed - rejected) @ said.T * leaning),
    ]
    left = np.tril(pairs.same_speaker, -1) * np.array([one.reversal for one in views])[:, None]
    one_way += [2 * left, answers * np.array([one.reversal for one in views])[:, None]]
    siblings = same(one.parent or -one.message.seq for one in views)
    both_ways = [
        *(np.outer(leaning, leaning), np.outer(leans, leans), np.abs(leaning[:, None] - leaning)),
        *(np.outer(agreement, agreement), siblings, siblings * np.outer(agreement, agreement)),
        *(np.maximum.outer(leaning, leaning), np.outer(backed.any(axis=1), backed.any(axis=1))),
        *(backed @ backed.T, rejected @ rejected.T, wants @ wants.T, carried @ carried.T, topics @ topics.T),
        *(
            pairs.shared_words,
            pairs.same_speaker,
            pairs.same_speaker * np.log1p(np.abs(pairs.seconds) / 600) / 4,
        ),
        same(one.discussion for one in views),
        *(
            likeness,
            np.minimum.outer(naming, naming) * (1 - likeness),
            options @ options.T,
            np.outer(terse, terse),
        ),
        same(found[0] if found else None for found in pairs.words) * (1 + np.outer(terse, terse)),
        np.outer(sure, sure) / 4,
    ]
    columns = [*(one.astype(np.float32) + one.T for one in one_way), *both_ways]
    return np.clip(stacked(columns, (count, count)), -2, 2)


def same_side(network: Network, table: Array) -> Array:
    return (network.two_layers("pairs", table, HIDDEN, 1) + network.linear("plain", table, 1))[..., 0]


def find_sides(network: Network, views: Sequence[Annotation]) -> list[Side]:
    """The largest first."""
    views = sorted(filter(_takes_a_side, views), key=lambda one: one.message.order)
    if len(views) < 2:
        return []
    # Those compared come from all through a crowd, as one side may have spoken first.
    spread = {row * len(views) // COMPARED for row in range(COMPARED)}
    views = [views[row] for row in sorted(range(len(views)), key=lambda row: row not in spread)]
    first = views[:COMPARED]
    logits = compared(network, first)
    groups = _grouped(logits)
    for start in range(COMPARED, len(views), COMPARED):
        more = compared(network, [*first, *views[start : start + COMPARED]])
        logits = np.vstack([logits, more[COMPARED:, :COMPARED]])
    members = defaultdict(list)
    for row, view in enumerate(views):
        others = [[one for one in group if one != row] for group in groups]
        fits = np.array([logits[row, group].mean() if group else 0.0 for group in others])
        best = int(fits.argmax())
        if fits[best] >= 0 and fits[best] - max(np.delete(fits, best), default=0) >= SURE_BY:
            members[best].append(view)
    return [
        _to_side(sorted(theirs, key=lambda one: one.message.order), views)
        for theirs in sorted(members.values(), key=len, reverse=True)
    ]


def _takes_a_side(view: Annotation) -> bool:
    """Whoever puts the question may only be asking."""
    may_ask = "?" in view.message.text and view.probability(*VIEWS) < SURELY_A_VIEW
    return bool(sigmoid(view.state[state.SIDED]) >= TAKES_A_SIDE) and not may_ask


def compared(network: Network, views: Sequence[Annotation]) -> Vectors:
    logits = same_side(network, pair_table(views)) - RIVALS_APART * _rivals(views)
    return np.asarray(logits * (1 - np.eye(len(views))), np.float32)


def _rivals(views: Sequence[Annotation]) -> Array:
    """Each backs something that the other never names. The network misses an option that only one names."""
    backed = [frozenset(phrase_stems(one, state.BACKED)) for one in views]
    clear = np.array(
        [
            bool(phrase) and _clarity(one) >= PLAIN_PHRASE and one.state[state.LEANING.start] > 0
            for one, phrase in zip(views, backed, strict=True)
        ]
    )
    said = [stems(one.message.text) for one in views]
    apart = np.array([[phrase.isdisjoint(found) for phrase in backed] for found in said])
    return np.outer(clear, clear) & apart & apart.T


def _clarity(view: Annotation) -> float:
    return float(view.state[state.BACKED][2] - view.state[state.REJECTED][2] / 2)


def _grouped(logits: Vectors) -> list[list[int]]:
    """Join the two likeliest groups until no two are likely to be one side."""
    groups, sums = [[row] for row in range(len(logits))], logits.astype(float)
    while len(groups) > 1:
        sizes = np.array(list(map(len, groups)))
        means = np.where(np.eye(len(groups)), -np.inf, sums / np.outer(sizes, sizes))
        kept, joined = sorted(divmod(int(means.argmax()), len(groups)))
        if means.max() < 0 and len(groups) <= MOST_SIDES:
            break
        groups[kept] += groups.pop(joined)
        sums[kept] += sums[joined]
        sums[:, kept] += sums[:, joined]
        sums = np.delete(np.delete(sums, joined, 0), joined, 1)
    return groups


def _to_side(views: Sequence[Annotation], everyones: Sequence[Annotation]) -> Side:
    support: dict[frozenset[str], float] = defaultdict(float)
    spelled: dict[frozenset[str], str] = {}
    own = set(views)
    for view in everyones:
        if phrase := frozenset(phrase_stems(view, state.BACKED)):
            clear = _clarity(view)
            support[phrase] += clear if view in own else -max(clear, 0)
            spelled.setdefault(phrase, state.phrase_at(view.message.text, view.state[state.BACKED]))
    best = max(support, key=support.__getitem__, default=None)
    leaning = float(np.mean([one.state[state.LEANING] for one in views]))
    return Side(
        tuple(views),
        spelled[best] if best and support[best] >= CLEAR_PHRASE else "",
        leaning > 0 if abs(leaning) >= CLEAR_LEANING else None,
    )


def phrase_stems(view: Annotation, part: slice) -> dict[str, float]:
    found = stems(state.phrase_at(view.message.text, view.state[part]))
    return dict.fromkeys(found, float(view.state[part][2]) / max(len(found), 1) ** 0.5)
