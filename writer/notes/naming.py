"""Titling discussions and naming options, in a few of their own words."""

from collections.abc import Sequence

from memory.language.speech import own_words
from memory.language.text import language_of, shorten
from memory.writing.job import Name, Naming
from writer.notes.vocabulary import SourceVocabulary
from writer.runtime.prompt import Complete, Preamble, Prompt

LONGEST_SOURCE = 200
NAME_TOKENS = 10
MOST_DOUBT = 6.0  # Nats.

TITLE = Preamble(
    "Give the topic of a discussion that starts like this, in two to five of its own words.",
    (
        ("could we swap the sign-in sheet for a tablet? I can't read the handwriting", "sign-in sheet"),
        ("morning all. new van: diesel or electric? need to tell the dealer by noon", "new van"),
        ("quick one\nthe price list is out of date again, who can redo it?", "price list"),
        ("I say we stop opening on Sundays, it's dead after lunch", "opening on Sundays"),
    ),
)
OPTION = Preamble(
    "Name the option that this message is for, in one to four of its own words.",
    (
        ("electric all the way, we only drive in town", "electric"),
        ("not the tablet please. I'd keep the paper sheet", "paper sheet"),
        ("how about closing at 4 instead of all day?", "closing at 4"),
        ("Leeds is cheaper than York, so Leeds for me", "Leeds"),
    ),
)


def name(namings: Sequence[Naming], complete: Complete) -> list[Name]:
    replies = complete([_prompt(one) for one in namings]) if namings else []
    return [
        Name(one.sources[0].id, one.of_option, reply.text.strip(' .?!"“”') if reply.finished else "")
        for one, reply in zip(namings, replies, strict=True)
    ]


def _prompt(naming: Naming) -> Prompt:
    said = [shorten(own_words(source.text), LONGEST_SOURCE) for source in naming.sources]
    english = language_of(" ".join(said)) == "en"
    return Prompt(
        OPTION if naming.of_option else TITLE,
        "\n".join(said),
        max_tokens=NAME_TOKENS if english else 2 * NAME_TOKENS,
        most_doubt=MOST_DOUBT,
        allows=SourceVocabulary(said) if english else None,
    )
