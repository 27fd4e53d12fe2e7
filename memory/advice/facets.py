"""The facets of a plan that a person can have needs about, and the English words that point to each."""

import re
from enum import StrEnum


class Facet(StrEnum):
    FOOD = "food"
    DRINK = "drink"
    TIME = "time"
    TRAVEL = "travel"
    ACCESS = "access"
    NOISE = "noise"
    BUDGET = "budget"
    ACTIVITY = "activity"
    SURROUNDINGS = "surroundings"
    LODGING = "lodging"
    FORMAT = "format"  # How someone takes in information: captions, colours, writing, feedback.
    TOOLS = "tools"
    WORK = "work"
    GIFTS = "gifts"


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
MEAT = r"meat\w*|pork|beef|lamb|chicken|bacon|ham|steak\w*|burgers?|bbq|barbecue|ribs|sausages?"
SEAFOOD = r"fish|seafood|shellfish|prawns?|shrimps?|crabs?|lobsters?|oysters?|mussels|crustaceans?|sushi"
DAIRY = r"dairy|lactose|milk|cheese|cream|butter"
GLUTEN = r"gluten|wheat|bread|pasta|pizzas?|noodles|ramen"
NUTS = r"(?:pea|wal|hazel|tree )?nuts?|almonds?|cashews?|pistachios?|satay"
ALCOHOL = r"alcohol|booze|boozy|beers?|wines?|pints?|cocktails?|whiske?y|pubs?|bars?|brewery|prosecco"

WORDS = {
    Facet.FOOD: any_of(
        *(MEAT, SEAFOOD, DAIRY, GLUTEN, NUTS),
        r"vegan|vegetarian|veggie|pesc[ae]tarian|plant.based|halal|kosher|jain|co?eliac|gf|keto|carbs?|sugar",
        r"eat|eats|eating|diet|dietary|foods?|cuisine|intoleran\w+|fodmap|eggs?|sesame|soya?|mustard|celery",
        r"onions?|garlic|mushrooms?|coriander|cilantro|tomato(?:es)?|strawberr\w+|kiwis?|fruit|gelatine?",
        r"spicy|spice|chill?i(?:es)?|curry|thai|indian|italian|mexican|chinese|korean|japanese|vietnamese",
        r"lebanese|ethiopian|tapas|tacos?|dumplings|caffeine|decaf|chocolate|cakes?|fasting|animal products",
    ),
    Facet.DRINK: any_of(
        ALCOHOL, r"drink|drinks|drinker|drinking|teetotal\w*|sober|mocktails?|alcoholic|dry \w+ary|wagon"
    ),
    Facet.TIME: any_of(
        *(DAY, CLOCK, PART_OF_DAY, rf"\d\d?(?:st|nd|rd|th)|{MONTH}|(?:this|next|all|that) (?:week|month)"),
        r"time ?zones?|utc|gmt|bst|ces?t|[ep][sd]t|ist|aest|hours? (?:ahead|behind)|my (?:time|hours are)",
        r"part.time|days? (?:off|a week)|on (?:leave|holiday|vacation)|ooo|pto|out of (?:the )?office|away",
        r"early|earlies|lates|shifts?|sundown|sunset|availab\w+|hard stop|tomorrow|night owl|meetings?",
    ),
    Facet.TRAVEL: any_of(
        r"drive|driving|drives|cars?|licen[cs]e|fly|flying|flights?|planes?|trains?|bus|buses|coach(?:es)?",
        r"tube|metro|subway|tram|station|public transport|transit|ferry"
        r"|ferries|boats?|(?:sea|car|air) ?sick\w*",
        r"(?:travel|motion).sick\w*|passport|visa|abroad|the country|travel\w*|commute|lift home|a lift",
        r"parking|cycle|bike|walking distance|i live|moved to|near the|close to|too far|central",
    ),
    Facet.ACCESS: any_of(
        r"wheelchair|stairs?|steps|step.free|ramps?|lifts?|elevators?|crutch(?:es)?|cane|walking stick",
        r"mobility|accessib\w+|ground.floor|level access|walk|walks|walking|stand|standing|seat|seating",
        r"sit down|on my feet|cobbles?|hills|uneven|(?:guide|assistance|service) dog|scooter|stools?",
    ),
    Facet.NOISE: any_of(
        r"loud|noisy|noise|quiet\w*|crowds?|crowded|packed|hear|hearing|lip.?read\w*|strob\w+|flashing",
        r"live music|background music|sensory|echoe?y|big groups|shout\w*",
    ),
    Facet.BUDGET: any_of(
        r"budget|afford\w*|cheap\w*|expensive|pricey|price|skint|broke|money|spend\w*|saving|costs?|cash",
        r"[£$€]\d+|\d+ ?(?:quid|euros?|dollars|bucks|pounds)|a head|per person|out of pocket|the bill|tenner",
    ),
    Facet.ACTIVITY: any_of(
        r"swim\w*|heights|climb\w*|hik\w+|karaoke|bowling|escape rooms?|claustrophob\w+|sports?|sporty",
        r"danc\w+|(?:board )?games?|quiz\w*|paintball|kart\w*|kayak\w*|water|outdoors?y?|camping|ski\w*ng",
        r"competitive|horror|museums?|pottery|crafts?|strenuous|physical|running|gambl\w+|icebreakers?",
        r"(?:enclosed|confined|small|tight) spaces|vertigo|improv|cinema|theatre",
    ),
    Facet.SURROUNDINGS: any_of(
        r"dogs?|cats?|pets?|horses?|animals|pollen|hay ?fever|dust|smoke"
        r"|smoking|perfumes?|scent\w*|fragrance",
        r"sun|sunlight|shade|heat|cold|draughts?|drafty|air ?con\w*|window|daylight|fluorescent|glare|desk",
        r"latex|wasps?|bees?|stings?|mould|lighting",
    ),
    Facet.LODGING: any_of(
        r"(?:own|single|private|shared|twin|separate) (?:bed)?rooms?|shar\w+ (?:a )?(?:bed)?rooms?|hotels?",
        r"hostels?|dorms?|bunks?|tents?|camp\w*|overnights?|sleep\w*|snor\w+|en.?suite|beds?|stay over",
    ),
    Facet.FORMAT: any_of(
        r"captions?|subtitles|transcripts?|screen.?reader|alt text"
        r"|colou?r.?blind|red (?:and|from) green|fonts?",
        r"large print|contrast|in writing|written|write it|bullet\w*|agendas?|async|voice (?:notes?|memos?)",
        r"feedback|criticism|blunt|in private|privately|camera|on the spot"
        r"|dms?|e-?mails?|phone calls?|slides",
        r"diagrams?|pdfs?|in advance|beforehand|interpreter|sign language|walls? of text|english|notice",
    ),
    Facet.TOOLS: any_of(
        r"linux|windows|mac(?:os|book)?|android|iphone|ipad|chromebook|smartphone|laptop|whatsapp|facebook",
        r"google|zoom|signal|telegram|microsoft|account|install\w*|apps?|browser|firefox|open.source|vpn",
        r"bandwidth|internet|connection|wi-?fi|offline|webcam|keyboard|terminal|excel|notion|jira|console",
    ),
    Facet.WORK: any_of(
        r"learn|experience|never (?:used|done|written|touched)|fluent|certified|qualified|trained|good at",
        r"swamped|slammed|capacity|my plate|take on|on.?call|public speaking|present\w*|mentor\w*|rusty",
    ),
    Facet.GIFTS: any_of(
        r"gifts?|presents?|surprises?|fuss|birthdays?|flowers|vouchers?|gift cards?|collect|hobby|obsessed",
        r"cent(?:re|er) of attention|speech(?:es)?|donat\w+|charity|t-?shirts?|hoodies?|size|wool|leather",
    ),
}
_FOODS = rf"(?:{MEAT}|{SEAFOOD}|{DAIRY}|{GLUTEN}|{NUTS}|eggs?|sesame|soya?|mushrooms?|spicy|onions?|garlic)"
_I_AM = r"(?:i'm|i am|i've (?:gone|been)|i have|i've got|i (?:use|keep|only eat))(?: (?!not\b)\w+){0,3}"
_WONT = r"(?:^|i )(?:\w+ly |also |just |still )?(?:can't|cannot|don't|do not|never|won't)"
# Ways of saying it that leave no doubt, whatever the classifier makes of the rest of the sentence.
UNMISTAKABLE = {
    Facet.FOOD: any_of(
        rf"{_I_AM} (?:vegan|vegetarian|veggie|pesc[ae]tarian|co?eliac"
        r"|halal|kosher|\w+.intolerant|gluten.free)",
        rf"(?:allergic to|intolerant to|{_WONT} (?:eat|have|do|touch"
        rf"|stand)) (?:\w+ )?{_FOODS}",
        rf"{_FOODS} (?:allergy|intolerance)|{_WONT} eat",
    ),
    Facet.DRINK: any_of(rf"{_WONT} drink(?! (?:coffee|tea|milk))|teetotal"),
    Facet.TIME: any_of(
        rf"{_WONT} (?:do|work|make|start|meet|stay|take|be)(?: \w+){{0,3}} (?:{DAY}|{CLOCK}|{PART_OF_DAY})",
        rf"(?:^|i'm |i'll be )(?:on (?:\w+ )?(?:leave|holiday|vacation)|ooo|out|off|away)(?: \S+){{0,4}} "
        rf"(?:{DAY}|{MONTH}|week|\d\d?(?:st|nd|rd|th))",
    ),
    Facet.TRAVEL: any_of(rf"{_WONT} (?:drive|fly|have a car)"),
    Facet.ACCESS: any_of(rf"{_I_AM} (?:wheelchair|crutches)|{_WONT} (?:do|manage|climb) (?:stairs|steps)"),
    Facet.ACTIVITY: any_of(rf"{_WONT} swim|{_I_AM} of heights"),
    Facet.FORMAT: any_of(rf"{_I_AM} (?:colou?r.?blind|screen.?reader)|i need (?:captions|subtitles)"),
}
# What the word index is asked for, since a need may be buried in a long message about something else.
SEARCHED = {
    Facet.FOOD: "allergic allergy intolerant vegan vegetarian pescatarian coeliac celiac gluten halal kosher",
    Facet.DRINK: "alcohol teetotal sober booze",
    Facet.TIME: "mornings afternoons evenings timezone unavailable",
    Facet.TRAVEL: "passport seasick flying licence license",
    Facet.ACCESS: "wheelchair stairs crutches mobility ramp",
    Facet.NOISE: "loud noisy crowded strobe",
    Facet.BUDGET: "afford skint pricey",
    Facet.ACTIVITY: "swim heights claustrophobic",
    Facet.SURROUNDINGS: "allergic allergy perfume pollen",
    Facet.LODGING: "hostel snore ensuite",
    Facet.FORMAT: "captions colourblind colorblind transcript",
}


def facets_named(text: str) -> set[Facet]:
    return {facet for facet, pattern in WORDS.items() if pattern.search(text)}
