"""The English that code has to be sure of: the first person, times and private words."""

import re

from memory.language.dates import DAY, names_a_date


def any_of(*patterns: str) -> re.Pattern[str]:
    """Whole words. Apostrophes in a pattern stand for either kind, or for none."""
    joined = "|".join(patterns).replace("'", "['’]?")
    return re.compile(rf"(?<![\w'’])(?:{joined})(?!\w)", re.IGNORECASE)


_HOUR = r"(?:\d\d?(?:[:.]\d\d)?|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
CLOCK = (
    r"(?:\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d|noon|midday|midnight|half (?:past )?" + _HOUR + r"|\w+ o'clock"
    rf"|(?:before|after|until|till|by|at|from|past|between) {_HOUR}(?:ish)?(?! ?(?:%"
    r"|min|hour|day|week|year)))"
)
PART_OF_DAY = r"(?:mornings?|afternoons?|evenings?|nights?|lunchtimes?|weeknights?|weekends?|weekdays?)"
_WHEN = any_of(
    *(DAY, CLOCK, PART_OF_DAY),
    r"time ?zones?|utc|gmt|bst|ces?t|[ep][sd]t|ist|aest|hours? (?:ahead|behind)|my (?:time|hours are)",
    r"part.time|days? (?:off|a week)|on (?:leave|holiday|vacation)|ooo|pto|out of (?:the )?office|away",
    r"early|earlies|lates|shifts?|sundown|sunset|availab\w+|hard stop|night owl|meetings?",
)
SELF = any_of(r"i|i'm|i've|i'd|i'll|me|my|mine|myself")
POINTS_BACK = any_of(r"^and|(?:it|them|those|these|one|the stuff)\W*$|allergic(?! to)")
SOFT = any_of(
    r"prefer\w*|rather|ideally|loves?|likes?|enjoy|adore|fan|favou?rite|keen|hate|dislike|can't stand|best",
    r"better|happiest|happy to|if possible|my thing|my scene|fancy|up for|partial|sucker|vote|craving|nice",
)
_OVERRIDES_SOFT = any_of(
    r"can't(?! stand)|cannot|allerg\w+|intoleran\w+|must|need|vegan|vegetarian|co?eliac|halal|kosher",
    r"wheelchair|don't (?:eat|drink|work|drive|fly)",
)
LIFELONG = any_of(
    r"allerg\w+|co?eliac|intoleran\w+|vegan|vegetarian|halal|kosher|wheelchair|teetotal|i don't"
)
# Advice blanks these in what people say of themselves, even where its judge would not.
PRIVATE_WORD = re.compile(
    # Health
    r"\b(allerg|epipen|ana?emi|asthma|cancer|chemo|diabet|diagnos(is|ed with)|disabilit|disabled person"
    r"|disease|illness|is ill\b|sick|surgery|hospitali[sz]|in hospital|medicat|therap(y|ist)|depress|anxiety"
    r"|adhd|autis|dyslex|bipolar|burn.?out|burn(t|ed).out|migraine|epilep|co?eliac|hiv\b|injur|rehab|sober"
    r"|addict|alcoholi|mental health|health (issue|problem|condition)|wheelchair|deaf\b|colou?r.?blind"
    r"|pregnan|ivf\b|miscarr"
    # Religion and sexuality
    r"|religio|muslim|islam|jewish|(a|is) christian\b|christianity|catholic|hindu|sikh|buddhis|atheist|church"
    r"|mosque|synagogue|pray|ramadan|shabbat|sabbath|kosher|halal|gay\b|lesbian|bisexual|transgender|queer"
    # Family
    r"|[mp]aternity|parental leave|divorc|married|engaged to|dating\b|affair\b|wife|husband|spouse|girlfriend"
    r"|boyfriend|fianc|childcare|kids?\b|sons?\b|daughter|bab(y|ies)\b|toddler|(grand)?(mother|father)s?\b"
    r"|(his|her|their|my) (child|family|parent|partner|sister|brother)|mum\b|mom\b|dad\b|funeral|bereave"
    r"|passed away"
    # Pay
    r"|salar(y|ies)|wages?\b|pay (rise|raise|cut)|(a|his|her|their|my) (raise|bonus|pay)\b|(under|over)paid"
    r"|(is|gets?|being) paid|earns?\b|in debt|bankrupt"
    # Origin, the law and politics
    r"|immigra|visa (status|renewal|application)|asylum|ethnicity|arrest|convicted|criminal record"
    r"|union member|votes? (for )?(labour|tory|republican|democrat))",
    re.IGNORECASE,
)


def tells_when(text: str) -> bool:
    return _WHEN.search(text) is not None or names_a_date(text)


def times_in(text: str) -> set[str]:
    return {match[0].lower() for match in any_of(DAY, CLOCK).finditer(text)}


def is_soft(text: str) -> bool:
    return SOFT.search(text) is not None and not _OVERRIDES_SOFT.search(text)
