"""The English that code has to be sure of: the first person, times, and what is nobody else's business."""

import re

from memory.speech import is_sensitive


def any_of(*patterns: str) -> re.Pattern[str]:
    """Whole words. Apostrophes in a pattern stand for either kind, or for none."""
    joined = "|".join(patterns).replace("'", "['’]?")
    return re.compile(rf"(?<![\w'’])(?:{joined})(?!\w)", re.IGNORECASE)


DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu(?:rs?)?|fri)"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?<=\d )may|may(?= \d)|(?-i:May)|june?|july?"
    r"|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_HOUR = r"(?:\d\d?(?:[:.]\d\d)?|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
CLOCK = (
    r"(?:\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d|noon|midday|midnight|half (?:past )?" + _HOUR + r"|\w+ o'clock"
    rf"|(?:before|after|until|till|by|at|from|past|between) {_HOUR}(?:ish)?(?! ?(?:%"
    r"|min|hour|day|week|year)))"
)
PART_OF_DAY = r"(?:mornings?|afternoons?|evenings?|nights?|lunchtimes?|weeknights?|weekends?|weekdays?)"
WHEN = any_of(
    *(DAY, CLOCK, PART_OF_DAY, rf"\d\d?(?:st|nd|rd|th)|{MONTH}|(?:this|next|all|that) (?:week|month)"),
    r"time ?zones?|utc|gmt|bst|ces?t|[ep][sd]t|ist|aest|hours? (?:ahead|behind)|my (?:time|hours are)",
    r"part.time|days? (?:off|a week)|on (?:leave|holiday|vacation)|ooo|pto|out of (?:the )?office|away",
    r"early|earlies|lates|shifts?|sundown|sunset|availab\w+|hard stop|tomorrow|night owl|meetings?",
)
SELF = any_of(r"i|i'm|i've|i'd|i'll|me|my|mine|myself")
FIRM = any_of(
    r"can't|cannot|can not|unable|won't|never|must|needs?|have to|has to|only|no|not|don't|nothing|without",
    r"allerg\w+|intoleran\w+|out|off.limits|no.go|max|maximum|limit|strict\w*|impossible|avoid|blocked",
)
SOFT = any_of(
    r"prefer\w*|rather|ideally|loves?|likes?|enjoy|adore|fan|favou?rite|keen|hate|dislike|can't stand|best",
    r"better|happiest|happy to|if possible|my thing|my scene|fancy|up for|partial|sucker|vote|craving|nice",
)
_OVERRIDES_SOFT = any_of(
    r"can't(?! stand)|cannot|allerg\w+|intoleran\w+|must|need|vegan|vegetarian|co?eliac|halal|kosher",
    r"wheelchair|don't (?:eat|drink|work|drive|fly)",
)
HABIT = any_of(
    rf"always|never|every|each|usually|generally|ever|in general|as a rule|daily|weekly|(?=\w+days){DAY}",
    r"mornings|afternoons|evenings|nights|weekends|weekdays|from now on|going forward|permanent\w*|for good",
    r"these days|any ?more|no longer|as of|starting|onwards?",
)
LIFELONG = any_of(
    r"allerg\w+|co?eliac|intoleran\w+|vegan|vegetarian|halal|kosher|wheelchair|teetotal|i don't"
)
# Reasons that `is_sensitive` lets pass, since they are harmless in other company.
_PRIVATE = any_of(
    r"doctors?|dr|gp|dentist|clinic|hospital|hospice|appointments?|appts?|physio\w*|counsel+\w+|psych\w+",
    r"dialysis|infusions?|treatments?|scans?|meds|pills|tablets|insulin|operation|op|condition|chronic|pain",
    r"\w+(?:itis|osis|emia|algia|pathy|plasty|ectomy|phobia|phobic|somnia|pnoea|pnea)"
    r"|(?-i:AA|NA|MS|ME|IBS|PTSD)",
    r"crohn's|lupus|gout|covid|tumou?r|stroke|heart|kidneys?|liver|blood|seizures?|panic|trauma|stoma|ulcer",
    r"stammer\w*|stutter\w*|vertigo|hernia|discs?|fatigue|cpap|(?-i:OCD|POTS|CFS|RSI)|restraining|stalk\w+",
    r"recovery|recovering|sobriety|relapse\w*|sponsor|support group|disorder|fertility|expecting|trimester",
    r"breastfeed\w*|pumping|menopaus\w+|custody|ex|separat(?:ed|ion)|break.?up|split up|mediation|court",
    r"lawyers?|solicitors?|probation|parole|prison|dui|banned|ban|accident|crash|assault\w*|drowned|died",
    r"grie\w+|school|nursery|daycare|creche|child\w*|twins|little ones?|carer|caring|care home|dementia",
    r"partner|parents?|sister|brother|grand\w+|nan|gran|in.laws?|debts?|loans?|mortgage|rent|overdraft",
    r"redundan\w+|laid off|evict\w+|lost (?:my|his|her) job|bills|interview\w*|temple|mass|worship|faith",
    r"jumm?u?'ah|shul|shabbos|gurdwara|bible|lent|residency"
    r"|my (?:knees?|hips?|back|spine|health|stomach|gut)",
)
# Sensitive, and also the very thing that a plan has to allow for.
_IS_THE_NEED = any_of(
    r"allerg\w+|co?eliac|kosher|halal|wheelchair|deaf|colou?r.?blind\w*"
    r"|(?:sea|car|air|travel|motion).?sick\w*",
    r"claustrophob\w+|(?<=non.)alcoholic",
)


def is_private(text: str) -> bool:
    text = _IS_THE_NEED.sub("", text)
    return is_sensitive(text) or _PRIVATE.search(text) is not None


def is_soft(text: str) -> bool:
    return SOFT.search(text) is not None and not _OVERRIDES_SOFT.search(text)
