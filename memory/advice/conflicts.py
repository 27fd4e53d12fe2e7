"""Whether a suggestion goes against a hard constraint. In doubt it does, and the profile stands alone."""

import re
from collections.abc import Sequence

from memory.advice import facets
from memory.advice.facets import WORDS, Facet, any_of
from memory.advice.lasting import weekday_of
from memory.query.answer import Force, Statement
from memory.speech import negates
from memory.text import stems

_EXCLUDES = (
    r"avoid\w*|without|no|not|never|nothing|skip\w*|except|other than|free (?:of|from)|instead of|away from"
)
# From a word that excludes, through its list, to where the sentence offers something again.
_EXCLUDED = re.compile(
    rf"\b(?:{_EXCLUDES})\b.*?(?=[.;:]|\b(?:with|but|so|then|like|such as"
    r"|try|choose|pick|book|order|use|go|meet"
    r"|for|at|in|instead)\b|,(?! \w+(?:,| and | or |\.|$))|$)|\b\w+[- ]free\b|\b(?:non|low)-\w+",
    re.IGNORECASE,
)
_RULES_OUT = (
    ("vegan|plant.based", f"{facets.MEAT}|{facets.SEAFOOD}|{facets.DAIRY}|eggs?|pizzas?|grill"),
    ("vegetarian|veggie|meat", f"{facets.MEAT}|{facets.SEAFOOD}|grill"),
    ("pesc[ae]tarian", facets.MEAT),
    ("halal|kosher|pork", "pork|bacon|ham|ribs|sausages?|shellfish|oysters?"),
    (
        "co?eliac|gluten|wheat",
        f"{facets.GLUTEN}|cakes?|sandwich\\w*|bakery|pastries|burgers?|dumplings|italian",
    ),
    (facets.DAIRY, f"{facets.DAIRY}|pizzas?|fondue"),
    (facets.SEAFOOD, facets.SEAFOOD),
    (facets.NUTS, f"{facets.NUTS}|thai"),
    ("spicy|spice|chill?i", "spicy|curry|thai|indian|mexican"),
    (f"drink|teetotal|{facets.ALCOHOL}", facets.ALCOHOL),
    (
        "wheelchair|stairs|step.free|crutches|walk|stand",
        r"stairs|upstairs|rooftop|basement|hik\w+|walk\w*|climb\w*",
    ),
    (
        "loud|noisy|noise|quiet|hear|hearing|crowds?",
        "loud|lively|busy|music|karaoke|club|concert|party|bars?",
    ),
    ("swim|water|seasick|boats?", r"swim\w*|boats?|kayak\w*|ferry|sail\w*|cruise|pool"),
    ("heights|vertigo", r"climb\w*|rooftop|ropes|balloon"),
    ("fly|flying|flights?|passport|visa", "fly|flights?|planes?|abroad"),
    ("drive|car|licen[cs]e", "drive|driving|cars?"),
    (r"afford|budget|cheap\w*|tight|skint|[£$€]\d+", "expensive|fancy|fine dining|luxury|upscale"),
)
# A diet or an aid names what to provide, even in a sentence with a "not" in it.
_PROVIDED = any_of(
    r"vegan|vegetarian|halal|kosher|co?eliac|wheelchair|quiet|cheap|captions?|ramp|lift|options?"
)
_AGAINST = any_of(
    r"allerg\w+|intoleran\w+|out|off|scared|afraid|terrif\w+|hate|avoid|sick|gives? me|makes? me"
)
_DAYS, _RANGE = any_of(facets.DAY), any_of(rf"({facets.DAY}) ?(?:-|–|to|through) ?({facets.DAY})")
_HOURS = any_of(facets.CLOCK, facets.PART_OF_DAY, r"early|late|lunch|time ?zone|utc|hours")
_DATES = any_of(facets.MONTH, r"\d\d?(?:st|nd|rd|th)|today|tomorrow|tonight|(?:this|next) (?:week|month)")


def breaks_a_constraint(suggestion: str, statements: Sequence[Statement], question: str = "") -> bool:
    offered = _EXCLUDED.sub(" ", suggestion)
    excluded = " ".join(match[0] for match in _EXCLUDED.finditer(suggestion))
    firm = [one.text for one in statements if one.force is not Force.SOFT]
    for text in firm:
        if any(any_of(need).search(text) and any_of(things).search(offered) for need, things in _RULES_OUT):
            return True
        if _breaks_timing(offered, excluded, text):
            return True
        subjects = stems(" ".join(match[0] for words in WORDS.values() for match in words.finditer(text)))
        provided = stems(" ".join(_PROVIDED.findall(text)))
        if negates(text) or _AGAINST.search(text):
            refused = (
                (stems(text) - stems(question) | subjects) - provided - stems("eat food place somewhere")
            )
            if refused & stems(offered):
                return True
        else:
            provided |= stems(_EXCLUDED.sub(" ", text)) & subjects
        if provided & stems(excluded):
            return True
    return False


def _breaks_timing(offered: str, excluded: str, constraint: str) -> bool:
    """Hours and dates are not worked out, so none may be offered beside a constraint on them."""
    if not WORDS[Facet.TIME].search(constraint):
        return False
    if _HOURS.search(offered) and _HOURS.search(constraint):
        return True
    if _DATES.search(offered) or (_DATES.search(constraint) and _DAYS.search(offered)):
        return True
    days, named = _weekdays(offered), _weekdays(constraint)
    if named and re.search(r"\bonly\b|\bI work\b", constraint, re.IGNORECASE) and not negates(constraint):
        return not days <= named or named <= _weekdays(excluded)
    return bool(days & named)


def _weekdays(text: str) -> set[int]:
    days = {weekday_of(day) for day in _DAYS.findall(text)}
    for first, last in _RANGE.findall(text):
        days.update(range(weekday_of(first), weekday_of(last)))
    return days | ({5, 6} if "weekend" in text.lower() else set())
