"""What a question asks of a profile, and which needs bear on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.advice.classifier import ADVICE, ANYONE, DETAIL, NEEDS, Classifier, Odds
from memory.advice.cues import any_of
from memory.advice.currency import telling_words
from memory.advice.facets import Facet
from memory.advice.lasting import weekdays_in
from memory.advice.needs import SURE, Need
from memory.indexing import Indexing
from memory.mentions import Mention
from memory.text import stems
from memory.types import Vectors

ASKS = 0.4  # Odds of a kind of question.
CALLED_FOR = 0.3  # Odds of a facet in a question.
MATCH = 0.25  # Those odds, times the need's.
FAINT = 0.15  # Odds of a facet that are enough in words close to the question's.
# Cosines between a need and the question's topic.
RELATED = 0.12
RELATED_TO_A_SHIFT = 0.25
CLOSE = 0.35
SAME_MATTER = 0.45
IN_OTHER_WORDS = 0.65
# How near a skill must come to the closest one: as a share, and as a distance among people who were named.
SHARE_OF_BEST, BEHIND_BEST = 0.55, 0.4
_LOOKS_AHEAD = any_of(
    r"should\w*|shall|ought|can\w*|could|would|might|suggest\w*|recommend\w*|advi[cs]e|ideas?|tips",
    r"help (?:me|us)|good|best|better|suits?|works?",
    r"plan\w*|organi[sz]\w+|book\w*|find|pick|choose|order\w*|needs?|wants?",
)
Called = dict[Need, set[Facet]]  # Needs, with the facets under which they bear on the question.


@dataclass(frozen=True)
class Request:
    question: str
    kind: str
    odds: Odds
    topic: str
    vector: Vectors  # Of the topic.

    @property
    def facets(self) -> set[Facet]:
        return {facet for facet in Facet if self.odds[facet] >= CALLED_FOR}

    @property
    def may_be_recall(self) -> bool:
        """Without a word of planning, "when and where is the dinner?" may ask what was settled."""
        return _LOOKS_AHEAD.search(self.question) is None

    @property
    def searched(self) -> set[Facet]:
        return self.facets | ({Facet.TIME} if weekdays_in(self.question) else set())

    def closeness(self, need: Need) -> float:
        return float(need.vector @ self.vector)

    def calls_for(self, needs: Sequence[Need], *, by_name: bool) -> Called:
        called = {need: self._bearing(need) for need in needs}
        # Anyone has many skills, and few of them have to do with one job.
        skills = {
            need: max(self.closeness(need), float(need.said.vector @ self.vector))
            for need in needs
            if Facet.WORK in called[need] and self.kind == ADVICE
        }
        best = min(max(skills.values(), default=0.0), SAME_MATTER)
        if Facet.TIME in self.facets and best < RELATED_TO_A_SHIFT:  # A rota, which no skill has to do with.
            least = RELATED_TO_A_SHIFT
        else:
            least = best - BEHIND_BEST if by_name else max(RELATED, best * SHARE_OF_BEST)
        for need, close in skills.items():
            if close < least:
                called[need] -= {Facet.WORK}
        return {need: facets for need, facets in called.items() if facets}

    def _bearing(self, need: Need) -> set[Facet]:
        if self.kind == ADVICE:
            matched = {facet for facet in need.facets if self.odds[facet] * need.odds[facet] >= MATCH}
        else:
            matched = {facet for facet in need.facets & self.facets if need.odds[facet] >= SURE}
        close, same_day = self.closeness(need), weekdays_in(need.text) & weekdays_in(self.question)
        same_word = telling_words(need.text) & telling_words(self.topic)
        if self.kind == NEEDS:
            return matched
        if self.kind == DETAIL:
            if weekdays_in(self.question):
                return matched if same_day else set()
            says_it = same_word or (self.topic and stems(self.topic) <= stems(need.text))
            return matched if says_it or close >= IN_OTHER_WORDS else set()
        if need.facets and close >= CLOSE:
            matched |= {facet for facet in self.facets if need.odds[facet] >= FAINT}
        if self.facets == {Facet.TIME}:
            return matched
        if close >= SAME_MATTER or (same_word and close >= CLOSE):  # "Would a cat cafe do?"
            matched |= need.facets - {Facet.TIME}
        return matched | (need.facets & {Facet.TIME} if same_day else set())


def read_request(
    question: str, topic: str, mentions: Sequence[Mention], classifier: Classifier, indexing: Indexing
) -> Request | None:
    """None for a question that no profile can help with."""
    nameless = question
    for mention in reversed(mentions):
        nameless = nameless[: mention.start].removesuffix("@") + ANYONE + nameless[mention.end :]
    odds = classifier.request(nameless, indexing.embed([nameless])[0])
    kind = max((ADVICE, NEEDS, DETAIL), key=lambda kind: odds[kind])
    if odds[kind] < ASKS or all(odds[facet] < CALLED_FOR for facet in Facet):
        return None
    return Request(question, kind, odds, topic, indexing.embed([topic or nameless])[0])
