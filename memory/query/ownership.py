"""Whose matter a topic is. "How is your shop?" holds the topic's words, but is about the other person."""

import re
from collections import defaultdict

import numpy as np

from memory.language.speech import sentences
from memory.language.text import stem, words
from memory.query.features import Features
from memory.query.layout import NONE

_OF_THE_HEARER = re.compile(r"\b(you|yours?|u|ur|congrats|congratulations)\b|\?", re.IGNORECASE)
_OF_THE_SPEAKER = re.compile(r"\b(i|me|my|mine|we|our)\b", re.IGNORECASE)


def rivals_lead_in_words(features: Features) -> float:
    """How much more of the topic is said of somebody else than of the person named, from -1 to 1."""
    said_of: dict[int, set[str]] = defaultdict(set)
    for row in np.flatnonzero(features.coverage).tolist():
        for sentence in sentences(features.messages[row].text):
            of_hearer = _OF_THE_HEARER.search(sentence) and not _OF_THE_SPEAKER.search(sentence)
            for about in _hearers(features, row) if of_hearer else [row]:
                said_of[about].update(map(stem, words(sentence)))
    covered = np.zeros(len(features.messages))
    covered[list(said_of)] = list(map(features.share_of_topic, said_of.values()))
    theirs = features.by_named | features.names_named
    return float(covered[~theirs].max(initial=0) - covered[theirs].max(initial=0))


def _hearers(features: Features, row: int) -> list[int]:
    """The message that this one answers, and the one that follows it, if others wrote them."""
    layout, messages = features.layout, features.messages
    answered = layout.previous[row] if layout.parent[row] == NONE else layout.parent[row]
    beside = [int(answered), *np.flatnonzero(layout.previous == row).tolist()]
    return [one for one in beside if one != NONE and messages[one].person != messages[row].person]
