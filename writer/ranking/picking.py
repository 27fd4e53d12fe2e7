"""The picker's opinion on which message answers a question now, weighed against the earlier stages'."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from memory.types import Vectors
from writer.annotator.graph import Array, Network, sigmoid
from writer.encoders.picker import Picked, Picker
from writer.ranking.page import to_lines, to_page
from writer.ranking.rereading import Rereading, could_answer, to_logit
from writer.ranking.scorer import Scores
from writer.ranking.table import question_form

LINES = 10
FEWEST_LINES = 6  # It was never trained on a shorter page, and misjudges one.
LEAST_LOG = -8.0
UNPICKED = 0.1


@dataclass(frozen=True)
class Picking:
    rereading: Rereading
    scores: Scores  # After the rereading.
    rows: list[int]
    picked: Picked

    def revised(self, weights: Mapping[str, Vectors]) -> Scores:
        network, table = Network(weights, "picked"), self.table()
        answers, stale = (sigmoid(network.linear(name, table, 1)[:, 0]) for name in ("answers", "stale"))
        answerable = sigmoid(network.linear("answerable", self.signs(answers), 1)[0])
        # The rest keep their order, behind those that were read.
        evidence = self.scores.evidence * UNPICKED
        view = evidence.copy()
        evidence[self.rows], view[self.rows] = answers, np.minimum(answers + stale, 1)
        return Scores(evidence, view, self.scores.topical, float(answerable))

    def table(self) -> Vectors:
        matched, rows = self.rereading.matched, self.rows
        odds, stale = self.picked.answers, self.picked.stale
        share = np.maximum(odds - np.logaddexp.reduce(odds), LEAST_LOG)
        evidence = to_logit(self.scores.evidence[rows])
        both = share + evidence
        later = np.triu(np.ones((len(rows),) * 2), 1)
        columns = [
            *(share, np.exp(share), odds.clip(LEAST_LOG, -LEAST_LOG), stale),
            *(evidence, evidence - evidence.max(), np.maximum(both - both.max(), LEAST_LOG)),
            *(to_logit(self.scores.view[rows]), to_logit(self.scores.topical[rows]), matched.match[rows]),
            *(later @ np.exp(share), later @ sigmoid(stale), later.T @ sigmoid(stale)),
            *(matched.by_named[rows], matched.names_named[rows], ~could_answer(matched)[rows]),
            ["?" in matched.gathered.messages[row].text for row in rows],
            *(is_so * share for is_so in question_form(matched.anchor)),
            *(is_so * (evidence - evidence.max()) for is_so in question_form(matched.anchor)),
        ]
        return np.column_stack(columns).astype(np.float32)

    def signs(self, answers: Vectors) -> Vectors:
        odds, best = self.picked.answers, answers.argmax()
        signs = [
            *(to_logit(np.float32(self.scores.answerable)), to_logit(answers[best])),
            *np.clip([np.logaddexp.reduce(odds), odds[best]], LEAST_LOG, -LEAST_LOG),
            self.rereading.fits_another_better(),
            not could_answer(self.rereading.matched)[self.rows[best]],
        ]
        return np.array(
            [*signs, *self.rereading.signs(self.scores.evidence[self.rereading.rows])], np.float32
        )


def likeliest(scores: Scores) -> Array:
    """What once answered is needed too, to see that it was overtaken."""
    return np.argsort(-(scores.evidence + 0.3 * scores.view + 0.02 * scores.topical))


def pick(picker: Picker, rereading: Rereading, scores: Scores) -> Picking:
    """`scores` are those after the rereading."""
    matched = rereading.matched
    rows = to_page(matched.gathered, likeliest(scores).tolist(), LINES)
    picked = picker.read(matched.anchor.question, to_lines(matched.gathered, rows))
    return Picking(rereading, scores, rows, picked)
