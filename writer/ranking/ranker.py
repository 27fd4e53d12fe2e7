"""The trained ranker: it reads a question, scores what was gathered, and has the best read closely."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from memory.errors import SaysoError
from memory.language.speech import own_words
from memory.query import cues
from memory.query.anchor import Anchor, Intent
from memory.query.pool import Pool
from memory.query.separate import ANSWERABLE_ABOVE, Candidate, Separated
from memory.types import Vectors
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.graph import Network
from writer.annotator.questions import QuestionReader
from writer.encoders.adapted import read_weights
from writer.encoders.entailment import Entailment
from writer.encoders.picker import Picker, shared_picker
from writer.encoders.reader import CrossEncoder
from writer.ranking.features import Matched
from writer.ranking.gathered import Gathered
from writer.ranking.picking import FEWEST_LINES, pick
from writer.ranking.rereading import reread
from writer.ranking.scorer import Scores, score

WEIGHTS = Path(__file__).parents[1] / "encoders/weights/scorers.npz"
SURVEY_ABOVE = 0.4
READ_ABOVE, PICKED_ABOVE = 0.5, 0.55  # With each further opinion, a refusal is less often a mistake.
LANGUAGE_SAMPLE = 12
YES_ABOVE, NO_ABOVE = 0.9, 0.85


class TrainedRanker:
    def __init__(
        self,
        annotator: TrainedAnnotator,
        reader: CrossEncoder | None,
        path: Path = WEIGHTS,
        entailment: Entailment | None = None,
        picker: Picker | None = None,
    ) -> None:
        """With no reader, it only skims."""
        self.annotator, self.reader, self._path, self._entailment = annotator, reader, path, entailment
        self._questions, self.picker = QuestionReader(annotator.tokens), picker or shared_picker()

    @cached_property
    def weights(self) -> Mapping[str, Vectors]:
        return read_weights(self._path)

    def understand(self, question: str) -> Intent:
        return self._questions.understand(question)

    def whether(self, claim: str, said: str) -> bool | None:
        if self._entailment:
            with suppress(SaysoError):  # It has said why it cannot load, and the quote still answers.
                [(entailed, contradicted)] = self._entailment.judge([(said, claim)])
                return True if entailed >= YES_ABOVE else False if contradicted >= NO_ABOVE else None
        return None

    def match(self, anchor: Anchor, pool: Pool, gathered: Gathered | None = None) -> Matched:
        """A survey goes by its topic alone, so that it is the same however it was asked."""
        [query] = self.annotator.encode(
            [anchor.topic if anchor.everyone and anchor.topic else anchor.question]
        )
        return Matched(anchor, pool, gathered or Gathered(pool, len(query.topic)), query.topic)

    def score(self, anchor: Anchor, pool: Pool) -> Separated:
        matched = self.match(anchor, pool)
        scores, was_read, least = score(self.weights, matched), False, ANSWERABLE_ABOVE
        if self.reader and _is_readable(matched, scores):
            # An encoder that cannot load has said why, and a skimmed answer is better than none.
            with suppress(SaysoError):
                rereading = reread(self.reader, matched, scores)
                scores, was_read, least = rereading.revised(Network(self.weights, "reread")), True, READ_ABOVE
                if len(matched.gathered.messages) >= FEWEST_LINES:
                    picking = pick(self.picker, rereading, scores)
                    picked = picking.revised(read_weights(self.picker.path))
                    if picked.answerable >= PICKED_ABOVE or not self._is_borne_out(matched, scores):
                        scores, least = picked, PICKED_ABOVE
        gathered = matched.gathered
        columns = (scores.evidence, scores.view, scores.topical, matched.match, matched.names_named)
        candidates = [
            Candidate(
                message,
                relevance,
                view,
                topical,
                match,
                names,
                tuple(gathered.claims.get(message.id, ())),
                pool.annotations.get(message.seq),
            )
            for message, relevance, view, topical, match, names in zip(
                gathered.messages, *(one.tolist() for one in columns), strict=True
            )
        ]
        least = SURVEY_ABOVE if anchor.everyone else least
        return Separated(candidates, pool.messages, scores.answerable, was_read, least)

    def _is_borne_out(self, matched: Matched, scores: Scores) -> bool:
        """The picker looks for news, and misses a yes in a message that only repeats the question's words."""
        asked = cues.TAKES_YES_OR_NO.match(matched.anchor.question)
        best = matched.gathered.messages[scores.evidence.argmax()]
        return bool(asked and self.whether(asked[2], f"{best.speaker}: {own_words(best.text)}"))


def _is_readable(matched: Matched, scores: Scores) -> bool:
    """The reader knows only English."""
    anchor, likeliest = matched.anchor, np.argsort(-scores.evidence)[:LANGUAGE_SAMPLE]
    english = anchor.language == "en" and matched.gathered.understood[likeliest].mean() >= 0.5
    return bool(english and anchor.topic and not anchor.everyone)
