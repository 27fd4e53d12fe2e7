"""Which of people's needs bear on a request."""

from collections.abc import Mapping, Sequence

from memory.advice import cues
from memory.advice.facets import Facet
from memory.advice.judgement import ADVICE, NEED, NEEDS
from memory.advice.needs import FAINT, LIKELY, Need
from memory.advice.requests import Request
from memory.advice.supersession import telling_words
from memory.language.dates import weekdays_in
from memory.language.text import stems

MATCH = 0.3  # The probability of a facet in the question, times the need's.
SURE = 0.7
# Cosines between a need and the question's topic.
RELATED = 0.12
RELATED_TO_A_SHIFT = 0.25
CLOSE = 0.35
SAME_MATTER = 0.45
IN_OTHER_WORDS = 0.65
SHARE_OF_BEST = 0.55  # How near a skill must come to the closest one.


def called_for(
    request: Request, needs: Sequence[Need], follows: Mapping[int, int | None], *, by_name: bool
) -> list[Need]:
    """`follows` gives the message before each, by `seq`."""
    if request.kind != ADVICE:
        return [need for need in needs if _answers(request, need)]
    called = {need for need in needs if _bears(request, need)}
    if Facet.WORK in request.facets:
        called |= _skills(request, needs, follows, by_name=by_name)
    return [need for need in needs if need in called]


def closeness(request: Request, need: Need) -> float:
    return max(float(need.vector @ request.vector), float(need.said.vector @ request.vector))


def _answers(request: Request, need: Need) -> bool:
    """Whether it may stand in for a refusal."""
    if all(need.probabilities[facet] < SURE for facet in request.facets):
        return False
    if request.kind == NEEDS:
        return True
    if days := weekdays_in(request.question):
        return bool(days & weekdays_in(need.text))
    return bool(
        telling_words(need.text) & telling_words(request.topic)
        or (request.topic and stems(request.topic) <= stems(need.text))
        or closeness(request, need) >= IN_OTHER_WORDS
    )


def _bears(request: Request, need: Need) -> bool:
    asked = request.facets - {Facet.WORK}
    if any(
        request.probabilities[facet] * need.probabilities[facet] >= MATCH for facet in asked & need.facets
    ):
        return True
    if need.is_about_time:
        return bool(need.facets and weekdays_in(need.text) & weekdays_in(request.question))
    if asked <= {Facet.TIME} or not need.facets:
        return False
    # "Would a cat cafe do?"
    same_word = telling_words(need.text) & telling_words(request.topic)
    return closeness(request, need) >= (CLOSE if same_word else SAME_MATTER)


def _skills(
    request: Request, needs: Sequence[Need], follows: Mapping[int, int | None], *, by_name: bool
) -> set[Need]:
    """Anyone has many skills, and few have to do with one job. A need of another facet may rule it out."""
    close = {need: closeness(request, need) for need in needs if not _is_beside_any_job(need)}
    skills = {need for need in close if Facet.WORK in need.facets}
    best = min(max((close[need] for need in skills), default=0.0), SAME_MATTER)
    is_a_rota = Facet.TIME in request.facets
    least = max(RELATED_TO_A_SHIFT if is_a_rota else RELATED, best * SHARE_OF_BEST)
    found = {need for need in skills if close[need] >= least}
    found |= {
        need
        for need in close
        if close[need] >= (CLOSE if need.probabilities[NEED] >= LIKELY else SAME_MATTER)
    }
    if is_a_rota or not by_name:
        return found
    # "Rather you than me, I'm hopeless at it" takes its subject from the message before.
    answered = {need.message.seq: need.message.person for need in found}
    found |= {
        need
        for need in close
        if answered.get(follows.get(need.message.seq) or 0, need.message.person) != need.message.person
        and cues.SELF.search(need.message.text)
        and (need in skills or max(need.probabilities[facet] for facet in Facet) < SURE)
    }
    # Each of the candidates is heard, if they have said anything of work.
    for person in {need.message.person for need in skills} - {need.message.person for need in found}:
        found.add(max((one for one in skills if one.message.person == person), key=close.__getitem__))
    return found


def _is_beside_any_job(need: Need) -> bool:
    """Hours count only where the question is about them, and a taste is no skill."""
    return need.is_about_time or (
        need.probabilities[Facet.GIFTS] >= SURE and need.probabilities[Facet.WORK] < FAINT
    )
