"""Whether a suggestion goes against a hard constraint. In doubt it does, and the profile stands alone."""

import re
from collections.abc import Sequence

from memory.advice import cues
from memory.advice.cues import any_of
from memory.language.dates import names_a_date, weekdays_in
from memory.language.speech import negates
from memory.language.text import stems
from memory.query.answer import Force, Statement

MEAT = r"meat\w*|pork|beef|lamb|chicken|bacon|ham|steak\w*|burgers?|bbq|barbecue|ribs|sausages?"
SEAFOOD = r"fish|seafood|shellfish|prawns?|shrimps?|crabs?|lobsters?|oysters?|mussels|crustaceans?|sushi"
DAIRY = r"dairy|lactose|milk|cheese|cream|butter"
GLUTEN = r"gluten|wheat|bread|pasta|pizzas?|noodles|ramen"
NUTS = r"(?:pea|wal|hazel|tree )?nuts?|almonds?|cashews?|pistachios?|satay"
ALCOHOL = r"alcohol|booze|boozy|beers?|wines?|pints?|cocktails?|whiske?y|pubs?|bars?|brewery|prosecco"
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
    ("vegan|plant.based", f"{MEAT}|{SEAFOOD}|{DAIRY}|eggs?|pizzas?|grill"),
    ("vegetarian|veggie|meat", f"{MEAT}|{SEAFOOD}|grill"),
    ("pesc[ae]tarian", MEAT),
    ("halal|kosher|pork", "pork|bacon|ham|ribs|sausages?|shellfish|oysters?"),
    (
        "co?eliac|gluten|wheat",
        f"{GLUTEN}|cakes?|sandwich\\w*|bakery|pastries|burgers?|dumplings|italian",
    ),
    (DAIRY, f"{DAIRY}|pizzas?|fondue"),
    (SEAFOOD, SEAFOOD),
    (NUTS, f"{NUTS}|thai"),
    ("spicy|spice|chill?i", "spicy|curry|thai|indian|mexican"),
    (f"drink|teetotal|{ALCOHOL}", ALCOHOL),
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
_SUBJECTS = any_of(*(words for rule in _RULES_OUT for words in rule))
_AGAINST = any_of(
    r"allerg\w+|intoleran\w+|out|off|scared|afraid|terrif\w+|hate|avoid|sick|gives? me|makes? me"
)
_HOURS = any_of(cues.CLOCK, cues.PART_OF_DAY, r"early|late|lunch|time ?zone|utc|hours")


def breaks_a_constraint(suggestion: str, statements: Sequence[Statement], question: str = "") -> bool:
    offered = _EXCLUDED.sub(" ", suggestion)
    excluded = " ".join(match[0] for match in _EXCLUDED.finditer(suggestion))
    firm = [one.text for one in statements if one.force is not Force.SOFT]
    for text in firm:
        if any(any_of(need).search(text) and any_of(things).search(offered) for need, things in _RULES_OUT):
            return True
        if _breaks_timing(offered, excluded, text):
            return True
        subjects = stems(" ".join(match[0] for match in _SUBJECTS.finditer(text)))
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
    if not cues.tells_when(constraint):
        return False
    if _HOURS.search(offered) and _HOURS.search(constraint):
        return True
    if names_a_date(offered) or (names_a_date(constraint) and weekdays_in(offered)):
        return True
    days, named = weekdays_in(offered), weekdays_in(constraint)
    if named and re.search(r"\bonly\b|\bI work\b", constraint, re.IGNORECASE) and not negates(constraint):
        return not days <= named or named <= weekdays_in(excluded)
    return bool(days & named)
