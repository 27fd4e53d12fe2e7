"""Telling whether two chains are about one matter, with the encoders alone and no language model."""

from collections.abc import Callable, Sequence
from math import inf

from memory.language.text import language_of
from memory.types import Embedder
from memory.writing.job import Head
from writer.encoders.embedder import DEFAULT_EMBEDDER, OnnxEmbedder
from writer.encoders.labels import Label
from writer.encoders.saliency import SaliencyFilter
from writer.notes.links import Claim, link_log_odds

# The link scorer reads the messages, and the embedder the records. Each must agree, and one be sure.
LEAST_LOG_ODDS = 1.0
LEAST_COSINE = 0.4
COSINE_WEIGHT = 10.0
ENOUGH = 7.5
MOST_SKIP = 0.15  # A record that may be mere chatter must not take the place of a real one.


class DuplicateJudge:
    def __init__(self, saliency: Callable[[], SaliencyFilter | None], embedder: Embedder) -> None:
        self._saliency = saliency  # Loaded when a pair first needs it.
        # The thresholds hold for one embedder, whichever the search uses.
        self._embedder = embedder if embedder.name == DEFAULT_EMBEDDER else OnnxEmbedder()

    def same_matter(self, pairs: Sequence[tuple[Head, Head]]) -> list[float]:
        if not pairs or (saliency := self._saliency()) is None:
            return [-inf] * len(pairs)
        contents = {head.record.id: head.record.content for pair in pairs for head in pair}
        vectors = dict(zip(contents, self._embedder.embed(list(contents.values())), strict=True))
        claims: dict[str, Claim] = {}

        def claim(head: Head) -> Claim:
            record = head.record
            if record.id not in claims:
                claims[record.id] = Claim(
                    head.item, saliency.read(head.item), record.kind, record.owner is None
                )
            return claims[record.id]

        def margin(earlier: Head, later: Head) -> float:
            cosine = float(vectors[earlier.record.id] @ vectors[later.record.id])
            said = f"{earlier.item.passage.said} {later.item.passage.said}"
            if cosine < LEAST_COSINE or language_of(said) not in saliency.languages:
                return -inf
            if claim(later).reading.probabilities[Label.SKIP] > MOST_SKIP:
                return -inf
            log_odds = link_log_odds(claim(earlier), claim(later))
            return log_odds + COSINE_WEIGHT * cosine - ENOUGH if log_odds > LEAST_LOG_ODDS else -inf

        return [margin(*pair) for pair in pairs]
