"""How people phrase questions: the cues that Anchor listens for."""

import re

from memory.language.text import STOP_WORDS, WORD, commonness, fold


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)


_CROWD = (
    r"(?:every(?:one|body)|people|ppl|folks|peeps|members?|team(?:mates)?|crew|staff|group|room|others"
    r"|colleagues|guys|y'?all|company|department|office|family|club|community|maintainers|devs|mods)"
)
_WE = r"(?:we|us|any(?:one|body))"
_OPINION = (
    r"(?:thinks?|thoughts?|feels?|felt|feelings?|(?<!the )(?<!\ba )stands?|standing|stances?|views?"
    r"|opinions?|positions?|mood"
    r"|takes?(?= on|\W*$)|picks?|prefers?|preferences?|vot(?:e|es|ed|ing)|reckons?|lean(?:s|ing)?|keen"
    r"|react(?:s|ed|ions?)?"
    r"|sentiment|verdicts?|on board|in favou?r|against|(?:happy|ok|okay|fine|cool) (?:with|about)|sold on"
    r"|make of|comes? down|split (?:on|over)|divided|united|land on|up for|at on|objects?|convinced)"
)
_TAKES_A_SIDE = (
    r"(?:wants?|wanted|supports?|supported|opposes?|opposed|prefers?|preferred|backs?|backed|favou?rs?|likes?"
    r"|liked|objects?|objected|agrees?|disagrees?|disagreed|hates?|thinks?|stands?|voted|leans?)"
)
_SURVEY = _any_of(
    r"(?:each|every|by|all the|all) (?:single )?(?:person|people|members?|teammate|colleague)",
    rf"^per person|{_OPINION}\b.*\bper (?:person|member)",
    r"(?:each|every one|all|which) of (?:us|you|them)|each of the|(?:we|you|they|us) (?:all|each)",
    r"(?:is|would|does|did|where(?:['’]s| is| are)|what(?:['’]s| is| are)) every(?:one|body)",
    rf"where(?:['’]s| is| are) (?:the )?{_CROWD} (?:at|on)|how much support|what do the \w+ (?:reckon|want)",
    r"(?:is|are) the \w+ (?:keen|on board|in favou?r|up for|behind)",
    r"one by one|name by name|individually|a?round the (?:room|table|team|group)|roll ?call|show of hands",
    r"straw poll|poll (?:the|on)|(?:temperature|pulse|vibe) check|tally",
    r"head ?count\?|y[ae][ay]s? (?:and|or) nays?",
    rf"(?:{_CROWD}|{_WE}|each)(?:['’]s?)?\b.{{0,25}}\b{_OPINION}",
    rf"{_OPINION}\b.*\b(?:every(?:one|body)|(?:across|in|from|of|among) the {_CROWD})",
    rf"{_CROWD} (?:\w+ )?(?:wants?|likes?|supports?|minds?|says?|said|behind|agree|agreed)",
    rf"(?:does|do) any(?:one|body) (?:\w+ ){{0,4}}{_TAKES_A_SIDE}",
    rf"popular with|according to the {_CROWD}",
    r"how (?:do|does|did|is|are) (?:the|our) [\w -]{1,30} (?:feel|feeling|split|divided|leaning)",
    r"(?:what|where) (?:do|does|did) (?:the|our) [\w -]{1,30} (?:think|stand|make of)",
    r"is the [\w -]{1,30} (?:split|divided|united)|the split (?:on|over)",
    r"is there (?:any )?(?:support|appetite)",
    r"who(?:['’]?s| is| are| was| were) (?:still |now |actually )?(?:for|pro|anti|on (?:which|what|team))",
    rf"who(?:['’]?s| is| are| was| were| would)?(?: \w+)? (?:{_OPINION}|{_TAKES_A_SIDE})",
    r"who \w+ (?:what|which)|which (?:members|people|side|camp)|for (?:and|or|vs) against|consensus",
    r"(?:the|any) (?:camps|sides|objections)|opinions|stances|(?:views|thoughts|takes|positions) on",
    # The commonest ways to say it in Spanish, Portuguese, French, German, Italian and Dutch.
    r"cada (?:uno|una|persona|um|pessoa)|todos|chacun|chaque personne|tout le monde|jeder?|ognuno|ciascuno",
    "iedereen",
)
_SURVEY_UNSPACED = re.compile("每个人|每個人|大家|各自|みんな|それぞれ|全員|각자|모두")
INCLUDES_EVERYONE = _any_of(r"every(?:one|body)|each (?:person|member|of us)|the others|the rest")
ABOUT_GROUP = _any_of(r"decid\w+|decisions?|agreed?|settled?|outcome|rules?|policy|norms?|plan|we|our")
ABOUT_VIEW = _any_of(_OPINION, _TAKES_A_SIDE, "minds?")
ABOUT_HISTORY = _any_of(
    r"always|originally|initially|at first|used to|before|previous\w*|earlier|history|over time|timeline",
    r"how many times|chang\w+|switch\w*|shift\w*|slip\w*|moved|evolv\w+|revers\w+|still|any ?more",
)
ABOUT_ASKER = _any_of(
    r"(?:did|have|had|was) I|(?:do|would) I (?:think|want|prefer|owe|like|stand)|(?:about|of) me",
    r"am I (?:for|against|supposed)|my (?:own )?(?:view|stance|take|opinion|position|tasks?|commitments?)",
)
VIEW_OF = re.compile(
    r"(?:['’]s)? (?:\w+ )?(?:thinks?|thought|says?|said|feels?|felt|view|opinion|take) (?:of|about|on) @?$",
    re.IGNORECASE,
)
FOLLOWS_UP = re.compile(r"\s*(?:and|what about|how about|same for|also)\b", re.IGNORECASE)
POINTS_BACK = _any_of("it|that|this|he|she|they|him|her|them|his|their")
# Words that shape a question and say nothing of its topic.
_SCAFFOLD = frozenset(
    """everyone everybody person people ppl folks member members teammate teammates think thinks thought
    thoughts feel feels felt feeling feelings stand stands stance stances view views opinion opinions take
    takes position positions personally individually say says said tell give go let's lets please pls list
    summarise summarize rundown breakdown regarding re vs versus currently actually honestly pro anti ok
    against favour favor side sides camp camps keen reckon whether whats wheres whos hows y'all anybody
    idea question true rumour rumor nowadays sayso poll verdict reveal reveals suggest suggests mention
    mentioned message messages conversation consensus imply implies attitude behaviour prompted
    behavior remark remarks comment comments exchange apparently seem seems likely what where how who each
    does did""".split()  # noqa: SIM905
)
_SCAFFOLD_PHRASES = _any_of(
    "one by one|name by name|a?round the (?:room|table)|roll ?call|show of hands|on board|comes? down",
    r"(?:the|our) (?:whole )?(?:team|group|crew)(?:['’]s)?|^team|(?:temperature|pulse|vibe) check",
    "make of|right now|these days|in the end|end(?:ed)? up|(?:happy|okay|fine) with",
    r"(?:do|does|did|would|is) (?:each|every) (?!of\b)\w+(?: of (?:the )?\w+)?"
    r"(?: (?:wants?|prefers?|pick|land))?",
    r"(?:each|all|any|which|one) of (?:us|you|them)(?: (?:personally|actually))?"
    r"(?: (?:wants?|prefers?|pick))?",
    r"(?:do|does|did) the \w+ (?=think|feel|reckon|stand|make of)",
    r"(?:prefers?|wants?|pick)(?=\W*$)|whole team",
    r"who(?:['’]s| is)? (?:wants?|supports?|opposes?|prefers?|likes?|backs?|objects?)",
)
_OTHER_SCAFFOLD = re.compile(
    _any_of(
        "denkt|denken|h[aä]lte?n?|meint|meinung|findet|jeder?|alle|opinan?|piensan?|opini[oó]n|cada|persona",
        "todos|pessoa|acham?|pensam?|pensent|pense|avis|chacun|chaque|personne|tout le monde|ognuno|ciascuno",
        "pensano|vindt|iedereen",
    ).pattern
    + "|(?:について|を)?(?:は)?どう(?:思|考え).*|(?:みんな|全員)[はの]"
    + "|怎么(?:看|想)|有什么看法|的看法|对于?|어떻게 생각.*",
    re.IGNORECASE,
)
SMALL_WORD = 5.7  # Zipf frequency of articles, prepositions and asking words.


def find_survey(question: str) -> re.Match[str] | None:
    """Where the question asks for each person's view, if it does."""
    return _SURVEY.search(question) or _SURVEY_UNSPACED.search(question)


def topic_of(question: str, language: str = "en") -> str:
    """The question without its asking words. Small words inside the topic stay, for the embedder."""
    text = _SCAFFOLD_PHRASES.sub(" ", question)
    if language != "en":
        text = _SURVEY_UNSPACED.sub(" ", _OTHER_SCAFFOLD.sub(" ", text))
    kept = [word for word in WORD.findall(text) if fold(word).removesuffix("'s") not in _SCAFFOLD]
    telling = [index for index, word in enumerate(kept) if not _is_small(fold(word), language)]
    return " ".join(kept[telling[0] : telling[-1] + 1]) if telling else ""


def _is_small(word: str, language: str) -> bool:
    if language == "en":
        return word.removesuffix("'s") in STOP_WORDS
    return commonness(word, language) >= SMALL_WORD
