"""Which words in a message are the poster's own, and what they are doing with them."""

import re

from memory.text import one_line, words

_NOT_OWN = re.compile(
    r"```.*?(?:```|\Z)"  # pasted code or logs
    r"|^[ \t]*>>>.*\Z"  # a quote that runs to the end
    r"|^[ \t]*>(?![\d=._<])[^\n]*"  # a quoted line
    r"|^[ \t]*(?:\[?\d{1,2}:\d\d[^\]\n<]{0,8}\]?[ \t]*<\S+>|\[\d{1,2}:\d\d[^\]\n]{0,8}\][ \t]*[^\s:][^:\n]{0,30}:)[^\n]*"
    r"|^[ \t-]*(?:fwd?:|forwarded (?:from|message)|begin forwarded).*\Z",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
# Long quotations that are put in someone's mouth. Short ones are mostly names and scare quotes.
_RELAYED = re.compile(
    r"""(\b(?:said|says|wrote|writes|told \w+|replied|quote|quoting \w+|from \w+)[:,]?\s*)["“][^"“”]{12,2000}["”]""",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_SENSITIVE = re.compile(
    r"\b(allerg|epipen|an(a)?emi|asthma|cancer|chemo|diabet|diagnos(ed|is)|disabilit|disabled person|disease|illness"
    r"|is ill|sick|surgery|hospitali[sz]|in hospital|medicat|therap(y|ist)|depress|anxiety|adhd|autis|dyslex"
    r"|bipolar|burn.?out|burn(t|ed).out|migraine|epilep|c(o)?eliac|hiv\b|injur|rehab|sober|addict|alcoholi"
    r"|mental health|health (issue|problem|condition)|wheelchair|deaf\b|colou?r.?blind|pregnan|ivf\b|miscarr"
    r"|[mp]aternity|parental leave|religio|muslim|islam|jewish|christian\b|catholic|hindu|sikh|buddhis|atheist"
    r"|church|mosque|synagogue|pray|ramadan|shabbat|sabbath|kosher|halal|gay\b|lesbian|bisexual|transgender"
    r"|queer|divorc|married|engaged to|dating\b|affair\b|wife|husband|spouse|girlfriend|boyfriend|fianc"
    r"|childcare|kids?\b|sons?\b|daughter|baby|toddler|(his|her|their|my) (child|family|parent|partner|sister|brother)"
    r"|mother|father|mum\b|mom\b|dad\b|funeral|bereave|passed away|salar(y|ies)|wages?\b|pay (rise|raise|cut)"
    r"|(a|his|her|their|my) (raise|bonus|pay)\b|(under|over)paid|(is|gets?|being) paid|earns?\b|in debt|bankrupt"
    r"|immigra|visa (status|renewal|application)|asylum|ethnicity|arrest|convict(ed)|criminal record"
    r"|union member|votes? (for )?(labour|tory|republican|democrat))",
    re.IGNORECASE,
)


def own_words(text: str) -> str:
    """The message without what it quotes, pastes or forwards."""
    return one_line(_RELAYED.sub(r"\1[…]", _NOT_OWN.sub(" ", text)))


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def only_asks(text: str) -> bool:
    said = [sentence for sentence in sentences(text) if words(sentence)]
    return bool(said) and all(sentence.rstrip("!").endswith(("?", "？")) for sentence in said)


def is_sensitive(text: str) -> bool:
    """Whether English text touches health, religion, family, pay or the like."""
    return _SENSITIVE.search(text) is not None
