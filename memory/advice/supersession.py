"""Whether a need still holds, or its author has since said otherwise."""

from collections.abc import Sequence

from memory.advice.cues import any_of
from memory.advice.facets import Facet
from memory.advice.judgement import CHANGE
from memory.advice.needs import FAINT, Need
from memory.language.dates import weekdays_in
from memory.language.text import commonness, content_words, stem
from memory.types import CORRECTION

CHANGED = 0.3  # A probability.
ALIKE = 0.3  # Cosines.
VERY_ALIKE = 0.45
LOOSELY_ALIKE = 0.15
TELLING = 5.0  # Zipf frequency, below which a shared word shows a shared subject.
# Someone has many of each of these, and they add up. Of the other facets they have about one state.
_LEAST_LIKENESS = dict.fromkeys((Facet.FOOD, Facet.TIME), ALIKE) | dict.fromkeys(
    (Facet.WORK, Facet.GIFTS, Facet.ACTIVITY, Facet.SURROUNDINGS), VERY_ALIKE
)
_ADDS = any_of(r"also|as well|on top of|reminder|in addition")
_TAKES_BACK = any_of(r"any ?more|no longer")
_MOVES = any_of(r"instead|(?:mov|chang|swap|switch|flip)\w+")
_ALLERGY = any_of(r"allerg\w+|intoleran\w+|epipen|anaphyla\w+|(co?eliac)")


def replaced_in_records(need: Need, later: Sequence[Need]) -> bool:
    """A person's correction always counts. The Writer's link needs a second sign, as it can be wrong."""
    for chain in need.said.chains:
        head = chain[-1]
        if head.owner == need.message.person and head.from_ids[0] != need.message.id:
            newer = [one for one in later if one.message.id == head.from_ids[0]]
            if head.model == CORRECTION or any(_likeness(one, need) >= ALIKE for one in newer):
                return True
    return False


def replaces(new: Need, old: Need, others: Sequence[Need]) -> bool:
    """A change replaces what it names, and else the one earlier need of its author's that is most like it."""
    if new.probabilities[CHANGE] < CHANGED and not _TAKES_BACK.search(new.text):
        return False
    likeness = _likeness(new, old)
    rivals = [one for one in others if one.message.order < new.message.order and one.message != old.message]
    if likeness < 1 and any(_likeness(new, one) > likeness for one in rivals):
        return False
    return likeness >= max((_LEAST_LIKENESS.get(facet, LOOSELY_ALIKE) for facet in old.facets), default=1)


def _likeness(new: Need, old: Need) -> float:
    """Their cosine, and 1 more if they name the same thing. Zero if one cannot replace the other."""
    shared = telling_words(_ALLERGY.sub(lambda match: "coeliac gluten" if match[1] else "", old.text))
    shared &= telling_words(new.passage)
    alike = max(float(new.vector @ old.vector), float(new.said.vector @ old.said.vector))
    if _ADDS.search(new.text) or (_ALLERGY.search(old.text) and not shared):
        return 0.0  # Going vegan cures no allergy.
    if all(new.probabilities[facet] < FAINT for facet in old.facets) and not (shared and alike >= ALIKE):
        return 0.0
    days, new_days = weekdays_in(old.text), weekdays_in(new.text)
    moved = new_days and _MOVES.search(new.message.text)
    if old.is_about_time and days and not (days & new_days or shared or moved):
        return 0.0  # New hours, or a second busy day, leave a weekly engagement as it was.
    return alike + bool(shared or days & new_days)


def telling_words(text: str) -> set[str]:
    return {stem(word) for word in content_words(text) if commonness(word) < TELLING and word.isalpha()}
