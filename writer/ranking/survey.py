"""What a survey's scorer sees beside the usual table: how well whole matters, and stretches of talk, fit."""

import numpy as np

from memory.types import Vectors
from writer.annotator.graph import Array, softmax
from writer.annotator.pairs import same, stacked
from writer.ranking.features import Matched

REACHES = (2.0, 8.0)  # In messages.
LONG_ENOUGH = 30  # Words, beyond which a message says no more of its matter.
SHARPNESS = 15.0


def survey_table(matched: Matched, kinship: Vectors) -> Vectors:
    """All messages of one team are somewhat alike, so likeness is measured from their middle."""
    gathered, count = matched.gathered, len(kinship)
    both = np.hstack([gathered.topics, gathered.vectors]) / 2**0.5
    middle = both.sum(axis=0) / (count + 5)
    both, query = both - middle, np.concatenate([matched.query, matched.pool.topic_vector]) / 2**0.5 - middle
    own, products = both @ query / np.linalg.norm(query), both @ both.T
    weights = gathered.weights * np.sqrt([min(len(one), LONG_ENOUGH) + 0.1 for one in gathered.words])
    here = same(one.channel for one in gathered.messages)
    place = np.tril(here).sum(axis=1)
    back = place[:, None] - place
    stretches = [np.exp(-np.abs(back) / reach) * here for reach in REACHES]
    columns: list[Array] = [3 * own, 5 * np.maximum(own - own.max(), -0.5)]
    for members in (kinship**2, stretches[0], stretches[1] * kinship, stretches[1] * (back >= 0)):
        shares = (members * weights).astype(np.float32)
        whole = shares @ own / np.sqrt(np.abs((shares @ products * shares).sum(axis=1)) + 1e-4)
        covered = matched.covered_by(members)
        fit = whole + 0.3 * covered
        columns += [3 * whole, covered, 5 * np.maximum(fit - fit.max(), -0.5)]
        columns += [2 * softmax(SHARPNESS * fit) @ kinship]
    columns += [np.log(min(count, 200) / 50), 1 / np.sqrt(kinship.sum(axis=1))]
    return np.hstack([matched.table(kinship), stacked(columns, (count,))])
