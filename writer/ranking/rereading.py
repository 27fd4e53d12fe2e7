"""The reader's second opinion on a question's likeliest messages, and on whether they answer it."""

from dataclasses import dataclass, replace

import numpy as np

from memory.types import Vectors
from writer.annotator.graph import Array, Network, sigmoid
from writer.encoders.reader import CrossEncoder
from writer.ranking.features import Matched
from writer.ranking.ownership import rivals_lead_in_words
from writer.ranking.passages import to_passages, to_query
from writer.ranking.scorer import Scores
from writer.ranking.table import question_form

READ, READ_FOR_SEVERAL_PARTS = 24, 40
RIVALS = 5  # Other people's best matches, which show when a question names the wrong person.
NOTHING = -4.0  # The reader's log-odds for a passage that has nothing to do with the question.


@dataclass(frozen=True)
class Rereading:
    matched: Matched
    skimmed: Scores
    rows: list[int]
    logits: Vectors  # For each of the rows: that it answers the question, and that it bears on it.

    def revised(self, network: Network) -> Scores:
        evidence = self.skimmed.evidence.copy()
        evidence[self.rows] = sigmoid(network.linear("evidence", self.table(), 1)[:, 0])
        answerable = sigmoid(network.linear("answerable", self.signs(evidence[self.rows]), 1)[0])
        return replace(self.skimmed, evidence=evidence, answerable=float(answerable))

    def table(self) -> Vectors:
        """Both opinions of each message that was read."""
        matched, (answers, related) = self.matched, self.logits.T
        skimmed = [to_logit(self.skimmed.evidence), to_logit(self.skimmed.topical), matched.match]
        whose = [matched.by_named, matched.names_named]
        columns = [
            *(one[self.rows] for one in skimmed + whose),
            ~self._theirs(),
            answers,
            related,
            answers - answers.max(),
            *(is_so * (answers - answers.max()) for is_so in question_form(matched.anchor)),
        ]
        return np.column_stack(columns).astype(np.float32)

    def signs(self, evidence: Vectors) -> Vectors:
        """That memory holds an answer, or that the question credits the wrong person."""
        matched, (answers, related) = self.matched, self.logits.T
        anchor, theirs, share = matched.anchor, self._theirs(), matched.by_named.mean()
        named, alone = bool(anchor.named), len(anchor.named) == 1
        own, rival = (answers[side].max(initial=NOTHING) for side in (theirs, ~theirs))
        # A rival's lead means more where the person named wrote much of what there is.
        lead, in_words = (np.tanh(rival - own), rivals_lead_in_words(matched)) if alone else (0, 0)
        signs = [
            *(to_logit(np.float32(self.skimmed.answerable)), own, related[theirs].max(initial=NOTHING)),
            *(
                to_logit(evidence.max()),
                min(float(evidence.sum()), 4),
                min(len(anchor.topic.split()), 20) / 20,
            ),
            *(
                named,
                named * answers[matched.by_named[self.rows]].max(initial=NOTHING),
                named * (rival - own),
            ),
            *(lead, lead * share, in_words, in_words * share),
            *question_form(anchor),
        ]
        return np.array(signs, np.float32)

    def fits_another_better(self) -> bool:
        """Whether a simple question names one person, and the best answer is not by them or about them."""
        anchor = self.matched.anchor
        simple = not anchor.has_several_parts  # Otherwise, others may rightly answer some of it.
        return simple and len(anchor.named) == 1 and not self._theirs()[self.logits[:, 0].argmax()]

    def _theirs(self) -> Array:
        return could_answer(self.matched)[self.rows]


def could_answer(matched: Matched) -> Array:
    """Which messages could answer for those asked about."""
    return matched.by_named | matched.names_named | (not matched.anchor.named)


def reread(reader: CrossEncoder, matched: Matched, skimmed: Scores) -> Rereading:
    anchor = matched.anchor
    rows = np.argsort(-skimmed.evidence)[
        : READ_FOR_SEVERAL_PARTS if anchor.has_several_parts else READ
    ].tolist()
    rivals = np.argsort(-np.where(matched.by_named, -1, matched.match))[
        : RIVALS * bool(anchor.named)
    ].tolist()
    rows = list(dict.fromkeys(rows + rivals))
    return Rereading(matched, skimmed, rows, reader.read(to_query(anchor), to_passages(matched, rows)))


def to_logit(probability: Array) -> Array:
    probability = np.clip(probability, 1e-3, 1 - 1e-3)
    return np.log(probability / (1 - probability))
