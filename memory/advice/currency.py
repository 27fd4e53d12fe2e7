"""Whether a need still holds, or its author has since said otherwise."""

from collections.abc import Sequence

from memory.advice import cues
from memory.advice.classifier import FACETS
from memory.advice.facets import (
    ALCOHOL,
    CLOCK,
    DAIRY,
    DAY,
    GLUTEN,
    MEAT,
    NUTS,
    SEAFOOD,
    Facet,
    any_of,
    facets_named,
)
from memory.advice.lasting import weekday_of
from memory.advice.needs import Need
from memory.text import commonness, content_words, stem
from memory.types import CORRECTION

SAME_FACET = 0.15  # Odds of the older need's facet.
ALIKE = 0.45  # Cosines.
LOOSELY_ALIKE = 0.25
TELLING = 5.0  # Zipf frequency, below which a shared word shows a shared subject.
# Someone has one state of each of these. Their allergies and their days off are many, and add up.
_ONE_STATE = (Facet.DRINK, Facet.BUDGET, Facet.ACCESS, Facet.LODGING)
_MATTERS = (
    any_of(
        MEAT, r"vegan|vegetarian|veggie|pesc[ae]tarian|plant.based|fish|omnivore|eat (?:anything|everything)"
    ),
    any_of(DAIRY, "vegan"),
    any_of(GLUTEN, "co?eliac|carbs?|keto"),
    *map(any_of, (NUTS, SEAFOOD, ALCOHOL)),
    any_of(r"drive|driving|cars?|licen[cs]e|bus|public transport"),
    any_of(r"fly|flying|flights?|planes?"),
    any_of(r"passport|visa|abroad|the country"),
    any_of(r"linux|windows|mac(?:os|book)?|chromebook|ubuntu"),
    any_of(r"time ?zone|utc|gmt|hours (?:ahead|behind)|based in|moved to|relocated|(?-i:[A-Z]\w+) time"),
    any_of(r"days? off|don't work|non.working|part.time|full.time|four days|five days"),
    any_of(r"mornings?|early|start|before \d+|\d+ ?am"),
    any_of(r"leave (?:by|at)|finish|hard stop|log off|pick.?up|after \d+|afternoons"),
    any_of(r"swamped|slammed|capacity|my plate|take on|bandwidth"),
)
_DAYS, _CLOCK = any_of(DAY), any_of(CLOCK)
_ADDS = any_of(r"also|as well|too|on top of|still|reminder|in addition|plus")
_ALLERGY = any_of(r"allerg\w+|co?eliac|intoleran\w+|epipen|anaphyla\w+")


def replaced_in_records(need: Need, later: Sequence[Need]) -> bool:
    """A person's correction always counts. The Writer's link needs a second sign, as it can be wrong."""
    for chain in need.said.chains:
        head = chain[-1]
        if head.owner == need.message.person and head.from_ids[0] != need.message.id:
            newer = [
                one for one in later if one.message.id == head.from_ids[0] and not _ADDS.search(one.text)
            ]
            if head.model == CORRECTION or any(_shares_a_matter(need, one) for one in newer):
                return True
    return False


def replaces(new: Need, old: Need) -> bool:
    """Whether a later sentence of the same person's takes the place of a need."""
    whole = new.message.text
    if not cues.CHANGE.search(whole) or _ADDS.search(new.text):
        return False
    odds = max(new.odds[FACETS.index(facet)] for facet in old.facets)
    alike = float(new.vector @ old.vector)
    own, plainly = cues.SELF.search(whole), cues.TAKES_BACK.search(whole)
    # "I finally tried the new burger place" ends nobody's diet, and "the review has moved" nobody's hours.
    if not (new.is_a_need and odds >= SAME_FACET) and not (plainly and (own or odds >= SAME_FACET)):
        return False
    if _shares_a_matter(old, new):
        return bool(
            odds >= SAME_FACET or alike >= ALIKE or (Facet.TIME not in old.facets and alike >= LOOSELY_ALIKE)
        )
    if _ALLERGY.search(old.text) or Facet.TIME in old.facets:
        return False
    named = old.facets & facets_named(new.text)
    single = any(facet in _ONE_STATE for facet in old.facets)
    return bool(odds >= SAME_FACET and single and (named or alike >= LOOSELY_ALIKE))


def _shares_a_matter(old: Need, new: Need) -> bool:
    before, after = old.text, new.text
    if _ALLERGY.search(before):  # Going vegan cures no allergy, so only its own allergen counts.
        return bool(telling_words(_ALLERGY.sub("", before)) & telling_words(after)) or bool(
            "liac" in before and any_of("gluten|co?eliac").search(after)
        )
    days, new_days = ({weekday_of(day) for day in _DAYS.findall(text)} for text in (before, after))
    if days & new_days:
        return True
    if any(matter.search(before) and matter.search(after) for matter in _MATTERS):
        return True
    if _CLOCK.search(before) and _CLOCK.search(after) and not days and not new_days:
        return float(old.vector @ new.vector) >= ALIKE
    return bool(telling_words(old.message.text) & telling_words(after))


def telling_words(text: str) -> set[str]:
    return {stem(word) for word in content_words(text) if commonness(word) < TELLING and word.isalpha()}
