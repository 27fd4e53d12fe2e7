"""Where a message names someone whom the question names, and whether it only greets them."""

import re
from collections.abc import Iterator

from memory.chat.mentions import Mention, mentions_of, spoken_about
from memory.types import Person

_ONE_WORD_IN = re.compile(r"(?:^|[.!?]\s+)\w+,? @?$")
_PAUSE = re.compile(r"\s*[,!.?–—-]")


def namings(text: str, person: Person) -> Iterator[tuple[Mention, bool]]:
    """Each use of their name, last first, and whether it speaks of them rather than to them."""
    mentions = mentions_of(person, text)
    about = spoken_about(text, mentions) if mentions else []
    for mention in reversed(mentions):
        # "Wow Ana!" and "That's great, Ana - well done".
        set_off = _ONE_WORD_IN.search(text, 0, mention.start) or text[: mention.start].endswith(", ")
        yield mention, mention in about and not (set_off and _PAUSE.match(text, mention.end))
