"""Whose matter a topic is. "How is your shop?" holds the topic's words, but is about the other person."""

import re
from collections import defaultdict

import numpy as np

from memory.language.speech import sentences
from memory.language.text import stem, words
from writer.ranking.features import Matched
from writer.ranking.gathered import Gathered

_OF_THE_HEARER = re.compile(r"\b(you|yours?|u|ur|congrats|congratulations)\b|\?", re.IGNORECASE)
_OF_THE_SPEAKER = re.compile(r"\b(i|me|my|mine|we|our)\b", re.IGNORECASE)


def rivals_lead_in_words(matched: Matched) -> float:
    """How much more of the topic is said of somebody else than of the person named, from -1 to 1."""
    said_of: dict[int, set[str]] = defaultdict(set)
    for row in np.flatnonzero(matched.coverage).tolist():
        for sentence in sentences(matched.gathered.messages[row].text):
            of_hearer = _OF_THE_HEARER.search(sentence) and not _OF_THE_SPEAKER.search(sentence)
            for about in _hearers(matched.gathered, row) if of_hearer else [row]:
                said_of[about].update(map(stem, words(sentence)))
    covered = np.zeros(len(matched.gathered.messages))
    covered[list(said_of)] = list(map(matched.share_of_topic, said_of.values()))
    theirs = matched.by_named | matched.names_named
    return float(covered[~theirs].max(initial=0) - covered[theirs].max(initial=0))


def _hearers(gathered: Gathered, row: int) -> list[int]:
    """The message that this one answers, and those just beside it, if others wrote them."""
    messages, own = gathered.messages, gathered.messages[row]
    return [
        at
        for at, one in enumerate(messages)
        if one.person != own.person
        and (one.seq == gathered.labels[row].parent or (abs(at - row) == 1 and one.channel == own.channel))
    ]
