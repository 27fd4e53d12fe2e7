"""What a question asks of a profile."""

from dataclasses import dataclass

from memory.advice.cues import any_of
from memory.advice.facets import Facet
from memory.advice.judgement import ADVICE, ANYONE, KINDS, Judge, Probabilities
from memory.audience import Audience
from memory.chat.mentions import find_mentions
from memory.errors import SaysoError
from memory.language.dates import weekdays_in
from memory.language.text import one_line
from memory.store import Memory
from memory.types import Vectors

MAY_ASK = 0.08  # The skimmer's probability, below which the judge is not troubled.
ASKS = 0.4  # The judge's probability of a kind of question.
CALLED_FOR = 0.25  # Probability of a facet in a question.
HINTED = 0.1  # Enough for its likeliest facet.
# The judge hears the word, and not that it is ruled out.
_NO_MEAL = any_of(
    r"(?:no|not|non|without|isn't|(?:rather|other) than|instead of|(?:doesn't|not) involv\w+)[ -]"
    r"(?:an? |another |any |just |the usual )?(?:food|meals?|dinner|lunch|eating|restaurants?)(?! allerg)"
)
_RECALLS = any_of(r"remind (?:me|us),? (?:when|where|who|what|which|how)(?!.*\bshould\b)")


@dataclass(frozen=True)
class Request:
    question: str
    kind: str
    sureness: float  # The mean of both models' probabilities. They are seldom wrong together.
    probabilities: Probabilities
    topic: str
    vector: Vectors  # Of the topic.

    @property
    def facets(self) -> set[Facet]:
        return {facet for facet in Facet if self.probabilities[facet] >= CALLED_FOR}

    @property
    def searched(self) -> set[Facet]:
        return self.facets | ({Facet.TIME} if weekdays_in(self.question) else set())


def read_request(
    memory: Memory, audience: Audience, question: str, topic: str, judge: Judge
) -> Request | None:
    """None for a question that no profile can help with."""
    question = nameless = one_line(question)
    for mention in reversed(find_mentions(memory.roster, audience, question)):
        nameless = nameless[: mention.start].removesuffix("@") + ANYONE + nameless[mention.end :]
    [vector] = memory.indexing.embed([nameless])
    skimmed = judge.skimmer(memory.embedder.name).asks(nameless, vector)
    if skimmed is not None and skimmed < MAY_ASK:
        return None
    try:
        probabilities = judge.request(nameless)
    except SaysoError:  # It has logged why it cannot be loaded.
        return None
    kind = max(KINDS, key=lambda kind: probabilities[kind])
    likeliest = max(probabilities[facet] for facet in Facet)
    if kind == ADVICE and _RECALLS.search(question):
        return None
    if probabilities[kind] < ASKS or likeliest < (HINTED if kind == ADVICE else CALLED_FOR):
        return None
    # What is surely a request calls for something, however its probabilities are spread.
    scale = max(probabilities[kind] / likeliest, 1) if kind == ADVICE else 1
    probabilities = {**probabilities, **{facet: scale * probabilities[facet] for facet in Facet}}
    if probabilities[Facet.ACTIVITY] >= CALLED_FOR and _NO_MEAL.search(question):
        probabilities = {**probabilities, Facet.FOOD: 0.0}
    sureness = probabilities[kind] if skimmed is None else (probabilities[kind] + skimmed) / 2
    vector = memory.indexing.embed([topic])[0] if topic else vector
    return Request(question, kind, sureness, probabilities, topic, vector)
