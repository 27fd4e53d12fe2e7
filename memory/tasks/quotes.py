"""The words of a message that say what is to be done."""

from memory.language.speech import own_lines, sentences
from memory.language.text import one_line, shorten
from memory.writing.assignments import without_marker

LONGEST_READ = 4000  # Characters.
LONGEST_QUOTE = 130


def own_sentences(text: str) -> list[str]:
    return [one_line(one) for one in sentences(own_lines(text[:LONGEST_READ]))]


def quote_around(text: str, sentence: int, *, alone: bool = False) -> str:
    """A sentence, with as many of its neighbours as fit. "It" is usually explained by an earlier one."""
    found = own_sentences(text)
    first, end = sentence, sentence + 1
    while not alone and first and len(" ".join(found[first - 1 : end])) <= LONGEST_QUOTE:
        first -= 1
    while not alone and end < len(found) and len(" ".join(found[first : end + 1])) <= LONGEST_QUOTE:
        end += 1
    return shorten(without_marker(" ".join(found[first:end])), 2 * LONGEST_QUOTE)
