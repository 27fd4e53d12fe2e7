"""Whether a question asks for a suggestion, and which facets of people's lives that calls for."""

from enum import StrEnum

from memory.advice.facets import CLOCK, DAY, PART_OF_DAY, Facet, any_of
from memory.query.phrasing import find_survey


class Plan(StrEnum):
    MEAL_OUT = "meal out"
    CATERING = "catering"
    DRINKS = "drinks"
    MEETING = "meeting"
    VENUE = "venue"
    TRIP = "trip"
    JOURNEY = "journey"
    STAY = "stay"
    OUTING = "outing"
    SEATING = "seating"
    TELLING = "telling"
    TOOL = "tool"
    TASK = "task"
    GIFT = "gift"
    OTHER = "other"


CALLS_FOR = {
    plan: frozenset(map(Facet, facets.split()))
    for plan, facets in {
        Plan.MEAL_OUT: "food drink access noise budget",
        Plan.CATERING: "food",
        Plan.DRINKS: "drink access noise budget",
        Plan.MEETING: "time",
        Plan.VENUE: "access noise travel surroundings",
        Plan.TRIP: "travel access lodging budget",
        Plan.JOURNEY: "travel access",
        Plan.STAY: "lodging access budget surroundings",
        Plan.OUTING: "activity access noise budget drink",
        Plan.SEATING: "surroundings noise access",
        Plan.TELLING: "format",
        Plan.TOOL: "tools",
        Plan.TASK: "work",
        Plan.GIFT: "gifts",
        Plan.OTHER: "",
    }.items()
}
# Facets that bear on a plan only for some of its forms. They count if the words are close to the question's.
MAY_CALL_FOR = {
    plan: frozenset(map(Facet, facets.split()))
    for plan, facets in {
        Plan.MEAL_OUT: "travel surroundings",
        Plan.CATERING: "drink budget",
        Plan.DRINKS: "travel surroundings",
        Plan.VENUE: "budget",
        Plan.TRIP: "activity surroundings noise",
        Plan.JOURNEY: "budget",
        Plan.STAY: "noise travel",
        Plan.OUTING: "travel surroundings",
        Plan.TELLING: "tools",
        Plan.TOOL: "format budget",
        Plan.GIFT: "food drink activity surroundings",
        Plan.OTHER: " ".join(set(Facet) - {Facet.TIME}),
    }.items()
}

_ACTOR = r"(?:we|i|us)"
_SUGGEST = any_of(
    r"(?:where|when|what|which|how|who)(?:'s)?\b[^?.]{0,60}\b(?:should|shall|ought)",
    rf"(?:where|when|what|which|how)\b[^?.]{{0,40}}\b(?:can"
    rf"|could)(?!'t)\b[^?.]{{0,50}}\b(?:{_ACTOR}|team|every\w+|all|both)",
    r"(?:where|when|what \w+|which \w+) (?:can|could) [^?.]{1,50}\b(?:meet"
    r"|sync|pair|talk|catch up|eat|go|get|have|grab)",
    r"(?:^|(?<=[,.:;?!] )|(?<=you )|(?<=please ))(?:suggest|recommend"
    r"|propose|pick|choose|find|plan|organi[sz]e"
    r"|arrange|schedule|book|set up|sort out|draft)(?! (?:for|is|was|of|out what))",
    r"suggestions?|recommendations?|(?<!the )ideas"
    r"|any (?:idea|tips|advice|thoughts) (?:for|on|where|when|what|how)",
    r"help (?:me |us )?(?:to )?(?:plan|pick|choose|find|organi[sz]e|schedule|book|decide|work out|sort)\w*",
    r"(?:do|would) you (?:suggest|recommend)|advise",
    r"(?:good|best|better|ideal|suitable|safe|right|sensible|decent|nice"
    r"|fair) (?:\w+ ){0,2}(?:time|day|date|slot"
    r"|place|spot|venue|restaurant|way|gift|present|option|choice|activity"
    r"|location|format|evening|idea|fit|person)s?",
    r"(?:would|will|might|that'd) (?:[^\s?]+ ){0,6}(?:work|suit)"
    r"|(?<!who )(?<!to )works? (?:best )?for|suits?",
    r"would be (?:good|best|nice|fun|ok|okay)|^some(?:thing|where)\b.{0,30}\bfor|^who (?:could|would be)",
    r"(?:keep|bear) in mind|take into account|plan around|work around|watch out for|be (?:aware|mindful) of",
    r"(?:need|have|ought) to (?:know|consider|avoid|allow|cater|account|think)"
    r"|(?:i|we) should|to (?:consider|avoid)",
    r"(?:where|what|when|how) to (?:go|eat|order|get|meet|hold|book|take"
    r"|buy|do|cook|bring|stay|schedule|run|serve)",
    rf"(?:where|what|when|how) do {_ACTOR} (?:go for|eat|order|meet|hold|buy|cook|schedule|make)",
    r"(?:i'm|we're|i am|we are|^) ?(?:planning|organi[sz]ing|booking"
    r"|ordering|cooking|baking|arranging|hosting"
    r"|looking for|thinking (?:of|about)|trying to (?:find|pick|book|plan))",
    r"(?:need|want|like) (?:to (?:find|book|plan|pick|order|schedule"
    r"|organi[sz]e)|somewhere|a (?:time|slot|place|venue))",
    r"(?:both|all|everyone) (?:be )?(?:free|available)|^where for"
    r"|(?:ok|okay|fine|safe) for (?:every\w+|the team|us)",
    rf"^(?:should|shall) {_ACTOR} (?:go|book|order|take|meet|get|hold|do|fly|hire|throw|use|move|have)",
)
_RECALL = any_of(
    r"did|didn't|was|were|decided|agreed|said|says?|told|mentioned"
    r"|suggested|recommended|proposed|chose|promised",
    r"supposed to|according to|policy|rule|thinks?|opinions?|views?"
    r"|stances?|reckons?|voted?|(?:has|have) \w+ed",
    r"suggests? (?:about|that)|infer\w*|impl(?:y|ies)|reveals?|why|whose"
    r"|how (?:many|much|far|late)|remind me|the plan",
    r"these days|differ\w*|what (?:does|has)|good (?:person|choice) to",
)
_NOT_RECALL = any_of(
    r"(?:do|would) you (?:think|say|reckon)|to think|i think|i was (?:thinking|wondering)|say,"
)
_ASKS_EACH = any_of(
    r"each (?:person|of us|member)|who(?:'s| is) (?:for|against)|who wants|stand on|feels? about"
)

_WHEN = any_of(
    r"when(?=(?:'s| is| are| can| could| should| shall| would| do| to| works| suits| and| might))"
    r"|and when|when\W*$",
    r"(?:what|which|a|good|best|better|some|meeting) (?:\w+ )?(?:times?|days?"
    r"|dates?|slots?|evenings?|week|weekend|night)"
    r"(?! (?:out|trip|away))",
    r"(?:re)?schedul\w+|availability|(?<!-)free(?! \w)|available|rota|shifts?",
    rf"^(?:would|does|is|will) (?:next |this )?(?:{DAY}|{CLOCK}|{PART_OF_DAY})",
)
_GATHERING = any_of(
    r"meet\w*|call|sync|1:1|1-1|1on1|one.(?:on|to).one|catch.?up|stand.?up"
    r"|retro\w*|review|session|workshop|demo",
    r"pair\w*|chat|talk|kick.?off|check.in|all.hands|rehears\w+|practi[cs]e"
    r"|training|planning|interview|together",
    r"free|available|every(?:one|body)|team|both|all|rota|shifts?|handover|club|slot",
)
_NOT_ONLY_WHEN = any_of(r"where|venue|place|plan|organi[sz]e")
_WHOLE_PLAN = any_of(r"plan|planning|organi[sz]\w+|arrang\w+")
_MEAL = r"dinner|lunch|brunch|breakfast|supper|meal|eat|food"
_GOES_OUT = any_of(r"where|somewhere|restaurants?|place|spot|venue|out|book\w*|go|take|taking")
_BRINGS_IN = any_of(
    r"order\w*|cater\w*|cook\w*|bak\w+|snacks?|cakes?|menu|pizzas?"
    r"|takeaway|takeout|potluck|picnic|bbq|barbecue",
    r"sandwich\w*|treats|desserts?|serve|deliver\w*|dish\w*|biscuits"
    r"|cookies|pastries|buffet|cuisine|dietary|feed",
)
_PLANS = {  # The first that fits is taken.
    Plan.GIFT: any_of(
        r"gifts?|(?:a|birthday|leaving|what) present|secret santa|swag|merch"
        r"|(?:buy|get) \w+ (?:for|as) (?:h\w+|their|a)",
        r"(?:celebrate|mark|do for)\b.{0,30}\b(?:birthday|anniversary|last day)",
    ),
    Plan.TASK: any_of(
        r"who (?:should|could|can|would|shall|ought)(?! (?:i|we) (?:invite|ask about))"
        r"|who's (?:the )?best|assign\w*|delegate"
    ),
    Plan.TOOL: any_of(r"tools?|apps?|software|platform|messenger|group chat"),
    Plan.STAY: any_of(
        r"hotels?|accommodation|stay|airbnb|lodging|hostel|bedrooms?|(?:the|allocate|share) rooms|sleep\w*"
    ),
    Plan.JOURNEY: any_of(
        r"transport|travel|get (?:\w+ ){0,3}(?:to|there)|getting (?:to|there)|carpool|flights?|drive"
    ),
    Plan.SEATING: any_of(r"desks?|(?<!-)sit|seat\w*|office layout"),
    Plan.MEAL_OUT: any_of(_MEAL, r"restaurants?|caf[eé]|coffee|steakhouse|curry|sushi|bite"),
    Plan.DRINKS: any_of(r"drinks?|pubs?|bars?|happy hour|pints?|beers?"),
    Plan.TELLING: any_of(
        r"feedback|slides?|deck|charts?|present(?:ing|ation)?|format|brief"
        r"|explain|communicat\w+|handouts?|dashboard",
        r"(?:how|way)\b.{0,30}\b(?:tell|share|send|reach|contact|run|approach|announce|show|onboard|update)",
        r"make\b.{0,40}\b(?:accessible|inclusive|readable|work for)",
    ),
    Plan.OUTING: any_of(
        r"activit\w+|team.?building|socials?|outing|(?:day|night) out|fun|celebrat\w+|party|(?:we|us) do"
    ),
    Plan.TRIP: any_of(r"off.?site|retreat|trip|away.?day|getaway|weekend away"),
    Plan.VENUE: any_of(r"venues?|rooms?|location|where\b.{0,40}\b(?:meet|hold|host)"),
}


def asks_for_advice(question: str) -> bool:
    """Only the last sentence is tested for recall: "Ana was promoted. Where should we eat?" is advice."""
    if not _SUGGEST.search(question) or _ASKS_EACH.search(question):
        return False
    asked = question[question.rstrip("?!. ").rfind(". ") + 1 :]
    if _RECALL.search(_NOT_RECALL.sub("", asked)):
        return False
    survey = find_survey(asked)
    return survey is None or not any_of(r"who|people|prefers?|wants?|take|keen").search(survey[0])


def plans_named(question: str, names_someone: bool) -> set[Plan]:
    """The plans that the question's words point to. Empty if its meaning must decide."""
    plan = next((plan for plan, pattern in _PLANS.items() if pattern.search(question)), None)
    if _BRINGS_IN.search(question) and plan not in (Plan.GIFT, Plan.TASK, Plan.TOOL, Plan.STAY):
        drinks_only = plan is Plan.DRINKS and not any_of(r"snacks?|food").search(question)
        eats_out = any_of(r"restaurants?|(?:go|going|eat) out|where\b.{0,30}\b(?:go|eat|take)").search(
            question
        )
        plan = Plan.DRINKS if drinks_only else Plan.MEAL_OUT if eats_out else Plan.CATERING
    elif plan is Plan.MEAL_OUT and not _GOES_OUT.search(question) and not _WHOLE_PLAN.search(question):
        plan = Plan.CATERING
    plans = {plan} if plan else set()
    if _WHEN.search(question):
        if not (plan or names_someone or _GATHERING.search(question)):
            return {Plan.OTHER}  # "When should we deploy?" is not about anyone's diary.
        both = plan is Plan.TASK or (_NOT_ONLY_WHEN.search(question) and any_of("and|where").search(question))
        return (
            {Plan.MEETING, *(plans or [Plan.VENUE] * ("where" in question.lower()))}
            if both
            else {Plan.MEETING}
        )
    return plans
