"""The parts of a question that Anchor finds by their form. A model gives its kind and its topic."""

import re

from memory.language.text import AUXILIARY, WORD, commonness, fold


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)


ASKS_WHY = _any_of("why", "how come", "what (?:made|makes)")
QUESTION_WORD = _any_of("(whom?|whose)|(when|wh(?:at|ich) (?:day|date))|(why|how come)|(how m(?:any|uch))")
ASKS_OF_THE_PAST = re.compile(r"\b(?:did|was|were|had|said|told)\b|\bwho (?!need)\w+ed\b", re.IGNORECASE)
# Its second group is what would be so, in nearly the words of a statement. A choice takes no yes or no.
TAKES_YES_OR_NO = re.compile(
    rf"(?:(?:so|and|but|ok),? )?({AUXILIARY}) ((?:(?! or )[^?])+)\?*$", re.IGNORECASE
)
VIEW_OF = re.compile(
    r"(?:['’]s)? (?:\w+ )?(?:thinks?|thought|says?|said|feels?|felt|view|opinion|take) (?:of|about|on) @?",
    re.IGNORECASE,
)
HE_OR_SHE = _any_of("he|she|him|his|her")
THIS = _any_of(r"it|(?:this|that)(?: thread| discussion| conversation|(?! \w))|here|the above")
# The annotator knows only English. These are the commonest words in nine other languages.
EVERYONE_ELSEWHERE = re.compile(
    _any_of(
        r"cada (?:uno|una|persona|um|pessoa)|todos|chacun|chaque personne|tout le monde|jeder?|ognuno",
        "ciascuno|iedereen",
    ).pattern
    + "|每个人|每個人|大家|各自|みんな|それぞれ|全員|각자|모두",
    re.IGNORECASE,
)
_ASKING_ELSEWHERE = re.compile(
    _any_of(
        "denkt|denken|h[aä]lte?n?|meint|meinung|findet|alle|opinan?|piensan?|opini[oó]n|acham?|pensam?",
        "pensent|pense|avis|pensano|vindt",
    ).pattern
    + "|(?:について|を)?(?:は)?どう(?:思|考え).*|(?:みんな|全員)[はの]"
    + "|怎么(?:看|想)|有什么看法|的看法|对于?|어떻게 생각.*",
    re.IGNORECASE,
)
SMALL_WORD = 5.7  # Zipf frequency of articles, prepositions and asking words.


def topic_elsewhere(question: str, language: str) -> str:
    """A question in another language without its asking words. Small words inside the topic stay."""
    kept = WORD.findall(EVERYONE_ELSEWHERE.sub(" ", _ASKING_ELSEWHERE.sub(" ", question)))
    telling = [index for index, word in enumerate(kept) if commonness(fold(word), language) < SMALL_WORD]
    return " ".join(kept[telling[0] : telling[-1] + 1]) if telling else ""
