"""How English marks a need, a preference, a change, and what is nobody else's business."""

from memory.advice.facets import DAY, any_of
from memory.speech import is_sensitive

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
STATE = any_of(
    r"i'm|i am|i (?:have|use|get|live|work|keep|rely|do|take|start|finish"
    r"|leave|run|struggle|find|walk|speak|know)",
    r"i've (?:been|got|gone)|(?:gives?|makes?|for|to|on|beyond) me"
    r"|me (?:out|off|up)|my \w+(?: \w+)? (?:is|are)|here",
    r"i (?:want|collect|teach|burn|snore|lip.?read|eat|drink|wear|react|panic|log|step|freeze|learn)"
    r"|\w+s (?:me|my)",
)
TAKES_BACK = any_of(
    r"any ?more|no longer|again|scratch that|ignore (?:what|my|that)"
    r"|correction|update|after all|back (?:to|on)",
    r"g[ai]ve(?:n)? up|healed|recovered|all.clear|cleared|(?:is|came) off|off the|is over|no more|passed my",
)
CHANGE = any_of(
    r"any ?more|no longer|again|now|nowadays|these days|update|changed?|changes|changing|moved?|moves|moving",
    r"switch\w+|swapped|instead|scratch that|ignore (?:what|my|that)|correction|turns out|after all|used to",
    r"back (?:to|on|in|from)|i'm back|g[ai]ve(?:n)? up|stopped|quit|finished|ended|is over|cancel\w+|healed",
    r"recovered|all.clear|cleared|(?:is|are|came|comes|am|i'm) off (?:the|my)|(?:is|came) off|finally|new",
    r"going forward|as of|passed my|sold|outgrown|grown out|lapsed|dropped|fell through|called off|sorted",
    r"(?:i've|i have|i) (?:gone|went|started|become|bought)|no more|done with|lifted|officially|got my",
)
PAST = any_of(r"was|were|had|did|went|ate|used to|ago|yesterday|last (?:night|week|year|time)|when i was")
PROMISE = any_of(r"i'll|will|going to|gonna|let me|just|done")
TEAM = any_of(r"we|we're|we'll|our|us|let's|it's|the")
JOKE = any_of(r"lol|lmao|haha\w*|jk|kidding|joking|if i were|wish i|imagine|pretend|hypothetically")
# Reasons that `is_sensitive` lets pass, since they are harmless in other company.
_PRIVATE = any_of(
    r"doctors?|dr|gp|dentist|clinic|hospital|hospice|appointments?|appts?|physio\w*|counsel+\w+|psych\w+",
    r"dialysis|infusions?|treatments?|scans?|meds|pills|tablets|insulin|operation|op|condition|chronic|pain",
    r"\w+(?:itis|osis|emia|algia|pathy|plasty|ectomy|phobia|phobic|somnia|pnoea|pnea)"
    r"|(?-i:AA|NA|MS|ME|IBS|PTSD)",
    r"crohn's|lupus|gout|covid|tumou?r|stroke|heart|kidneys?|liver|blood|seizures?|panic|trauma|stoma|ulcer",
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
