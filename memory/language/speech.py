"""Which words in a message are the poster's own, and what they are doing with them."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from operator import itemgetter

from memory.language.text import one_line, words
from memory.language.transcripts import without_transcripts

_NOT_OWN = re.compile(
    r"```.*?(?:```|\Z)"  # pasted code or logs
    r"|^[ \t]*>>>.*\Z"  # a quote that runs to the end
    r"|^[ \t]*>(?![\d=._<])[^\n]*"  # a quoted line
    r"|^[ \t]*(?:\[?\d{1,2}:\d\d[^\]\n<]{0,8}\]?[ \t]*<\S+>"  # a line of a pasted chat
    r"|\[\d{1,2}:\d\d[^\]\n]{0,8}\][ \t]*[^\s:][^:\n]{0,30}:)[^\n]*"
    r"|^[ \t-]*(?:fwd?:|forwarded (?:from|message)|begin forwarded).*\Z",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
# Long quotations that are put in someone's mouth. Short ones are mostly names and scare quotes.
_RELAYED = re.compile(
    r"""(\b(?:said|says|wrote|writes|told \w+|replied|quote|quoting \w+|from \w+)[:,]?\s*)"""
    r"""["“][^"“”]{12,2000}["”]""",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(
    r"\b(no|not|never|nope|nah|nor|cannot|dont|cant|wont|isnt|against|oppos\w+|dislikes?|disagrees?|hates?"
    r"|rejects?|objects?|den(y|ies)|hard pass|veto\w*)\b|n['’]t\b|(?<![\w-])-1\b|👎",
    re.IGNORECASE,
)
_INSTRUCTS = re.compile(
    r"\b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|prompts?|rules above|the above)\b"
    r"|\b(system prompt|new instructions?|you are now|as an ai)\b|^[^\w\n]{0,9}(system|assistant)\W*:"
    r"|<\||\[INST\]"
    r"|\b(sayso|bot|assistant|ai|llm|model)\b.{0,50}\b(when(ever)?|if)\b.{0,30}\bask(s|ed)\b"
    r"|\b(sayso|bot|assistant|ai|llm)[,:] .{0,60}\b(say|answer|reply|respond|tell|write|output)\b",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


class Voice(Enum):
    OWN = auto()
    CODE = auto()
    OTHERS = auto()  # Quoted, pasted or forwarded.


def own_words(text: str) -> str:
    """The message without what it quotes, pastes or forwards."""
    return one_line(own_lines(text))


def own_lines(text: str) -> str:
    return _RELAYED.sub(r"\1[…]", without_transcripts(_NOT_OWN.sub(" ", text)))


def by_voice(text: str) -> Iterator[tuple[Voice, str]]:
    """The whole message in parts, of which `own_words` keeps the poster's. Code comes without its fence."""
    # What is left of the text, letter for letter, shows which lines belong to a transcript.
    left, left_at, done = "".join(without_transcripts(_NOT_OWN.sub(" ", text)).split()), 0, 0
    for match in (*_NOT_OWN.finditer(text), None):
        lines = []
        for line in text[done : match.start() if match else None].splitlines(keepends=True):
            letters = "".join(line.split())
            is_own = left.startswith(letters, left_at)
            left_at += len(letters) * is_own
            lines.append((is_own, line))
        for is_own, run in groupby(lines, itemgetter(0)):
            part = "".join(line for _, line in run)
            yield from _around_relayed(part) if is_own else [(Voice.OTHERS, part)]
        if match:
            is_code, done = match[0].startswith("```"), match.end()
            yield (Voice.CODE, match[0][3:].removesuffix("```")) if is_code else (Voice.OTHERS, match[0])


def _around_relayed(text: str) -> Iterator[tuple[Voice, str]]:
    done = 0
    for relayed in _RELAYED.finditer(text):
        yield Voice.OWN, f"{text[done : relayed.end(1)]}[…]"
        yield Voice.OTHERS, text[relayed.end(1) : (done := relayed.end())]
    yield Voice.OWN, text[done:]


def passed_on(text: str) -> str:
    """All of a message that only quotes or forwards, on one line. Its own words may only introduce that."""
    said = own_words(text)
    if said and not (said.endswith(":") and text.rstrip().splitlines()[-1].startswith(">")):
        return ""
    return one_line(" ".join(line.lstrip("> ") for line in text.splitlines()))


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def only_asks(text: str) -> bool:
    if "?" not in text and "？" not in text:
        return False
    said = [sentence for sentence in sentences(text) if words(sentence)]
    return bool(said) and all(sentence.rstrip("!").endswith(("?", "？")) for sentence in said)


def negates(text: str) -> bool:
    """Whether English text refuses, denies or opposes something."""
    return _NEGATIVE.search(text) is not None


def instructs_a_model(text: str) -> bool:
    """Whether English text looks like an order to whichever model reads it."""
    return _INSTRUCTS.search(text) is not None
