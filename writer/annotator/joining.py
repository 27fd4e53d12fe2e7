"""Which discussions are on one matter. Each grew a message at a time, and within one channel."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from memory.discussions.labels import Annotation
from memory.language.text import commonness, content_words, stem, words
from memory.types import Vectors
from writer.annotator.described import Described, predict
from writer.annotator.encoder import LONGEST
from writer.annotator.graph import Array
from writer.annotator.pairs import COMMON, same, stacked, to_table, unit

ROUNDS = 2  # The second compares what the first has joined.
JOINED_ABOVE = 0.4
AT_ONCE = 200  # Discussions. The work grows with the square of this, so more are taken by channel.
COMPARED = 40  # Messages of each discussion: its first and its last.
Part = list[Annotation]


def join(weights: Mapping[str, Vectors], annotations: Sequence[Annotation]) -> list[tuple[Part, float]]:
    """Each matter's messages, and the probability that a later decision on it was left out of them."""
    parts = to_parts(annotations)
    if len(parts) <= AT_ONCE:
        return _joined(weights, parts) if parts else []
    parts.sort(key=lambda part: part[0].message.channel)
    size = -(-len(parts) // -(-len(parts) // AT_ONCE))
    blocks = (
        to_parts([one for part in parts[at : at + size] for one in part]) for at in range(0, len(parts), size)
    )
    return [one for block in blocks for one in _joined(weights, block)]


def _joined(weights: Mapping[str, Vectors], parts: list[Part]) -> list[tuple[Part, float]]:
    for _ in range(ROUNDS):
        parts = merged(parts, kinship(weights, parts))
    ends = np.array([part[-1].message.ts for part in parts])
    decided = np.array([Described(part).decisions.max() for part in parts])
    elsewhere = (kinship(weights, parts) * decided * (ends > ends[:, None])).max(axis=1)
    return list(zip(parts, elsewhere.tolist(), strict=True))


def to_parts(annotations: Sequence[Annotation]) -> list[Part]:
    """The discussions, in the order that they began."""
    parts = defaultdict(list)
    for one in sorted(annotations, key=lambda one: one.message.order):
        parts[one.discussion].append(one)
    return list(parts.values())


def kinship(weights: Mapping[str, Vectors], parts: Sequence[Part]) -> Array:
    later = np.tril(predict(weights, "join", pair_table(parts)), -1)
    return later + later.T


def merged(parts: Sequence[Part], kin: Array) -> list[Part]:
    """Join the likeliest two until no two are likely. A part counts for more the longer it is."""
    groups, kin = dict(enumerate(map(list, parts))), kin.copy()
    sizes = np.sqrt([len(part) for part in parts])
    while kin.max() >= JOINED_ABOVE:
        kept, gone = sorted(divmod(int(kin.argmax()), len(kin)))
        groups[kept] += groups.pop(gone)
        kin[kept] = kin[:, kept] = sizes[[kept, gone]] @ kin[[kept, gone]] / sizes[[kept, gone]].sum()
        kin[gone] = kin[:, gone] = kin[kept, kept] = 0
        sizes[kept] += sizes[gone]
    return [sorted(group, key=lambda one: one.message.order) for group in groups.values()]


def pair_table(parts: Sequence[Part]) -> Vectors:
    """Features of each two parts, of which the row's began later."""
    parts = [[*part[: COMPARED // 2], *part[COMPARED // 2 :][-COMPARED // 2 :]] for part in parts]
    labels = [one for part in parts for one in part]
    each, count = Described(labels), len(parts)
    sizes = np.array(list(map(len, parts)))
    firsts = np.cumsum(sizes) - sizes
    part_of = np.repeat(np.arange(count), sizes)

    def total(values: Array) -> Array:
        return np.add.reduceat(values, firsts)

    def most(values: Array) -> Array:
        return np.maximum.reduceat(values, firsts)

    centres = unit(total(each.topics * each.weights[:, None]))
    to_centres = each.topics @ centres.T
    terms = to_table(_telling(parts))
    terms = terms / np.count_nonzero(terms, axis=0).clip(min=1) ** 0.5
    speakers = to_table([{str(one.message.person): 1 for one in part} for part in parts])
    rows = {one.message.seq: row for row, one in enumerate(labels)}
    answers = np.zeros((count, count))
    for row, one in enumerate(labels):
        if one.parent in rows:
            answers[part_of[row], part_of[rows[one.parent]]] = 1
    # How long before the row's first message the column last spoke.
    since = each.times[firsts] - each.times[:, None]
    silence = -most(-np.where(since >= 0, since, np.inf)).T
    here = same(part[0].message.channel for part in parts)
    likeness = [centres @ centres.T, unit(terms) @ unit(terms).T]
    others = [np.where(np.eye(count), -1, one) for one in likeness]
    own = [
        *(np.log(sizes) / 2, each.opens[firsts], each.chatter[firsts], total(each.chatter) / sizes),
        *(np.log1p(total(each.views)), most(each.decisions), *each.acts[firsts].T),
    ]
    columns = [
        *likeness,
        *(one - one.max(axis=axis, keepdims=True) for one in others for axis in (0, 1)),
        *(most(to_centres), most(to_centres).T, to_centres[firsts], np.log1p(terms @ np.sign(terms).T)),
        *(unit(speakers) @ unit(speakers).T, answers + answers.T, here),
        *(np.log1p(silence.clip(max=1e7) / 60) / 5, here * (silence < 600)),
        each.times[firsts][:, None] < most(each.times),
        *(one[:, None] for one in own),
        *own,
    ]
    return stacked(columns, (count, count))


def _telling(parts: Sequence[Part]) -> list[dict[str, float]]:
    """Each part's stems by their rarity, without its speakers' names."""
    names = {word for name in {one.message.speaker for part in parts for one in part} for word in words(name)}
    said = [{word for one in part for word in content_words(one.message.text[:LONGEST])} for part in parts]
    rarity = {word: min(COMMON + 0.5 - commonness(word), 3) for word in set().union(*said) - names}
    return [
        {stem(word): rarity[word] for word in sorted(found) if rarity.get(word, 0) > 0.5} for found in said
    ]
