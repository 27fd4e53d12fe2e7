"""An annotator that goes by set phrases, for tests of everything around the model."""

import re
import zlib
from collections import defaultdict

import numpy as np

from memory.discussions.annotating import annotate_all
from memory.discussions.labels import ACTS, Act, Annotation, Side
from tests.scripted_annotator import ScriptedAnnotator

PHRASES = {"told me": Act.HEARSAY, "Decided": Act.DECISION, "prefer": Act.VIEW, " the ": Act.FACT}


def state_of(text):
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=16).astype(np.float32)


def matter_of(message):
    return next(iter(re.findall(r"\bthe (\w+)", message.text)), None)


class KeywordAnnotator:
    """A matter is the word after "the", and an option the word after "prefer".

    A message answers the last one on its matter. If it names none, it answers the one before it.
    """

    tokens = None  # It reads no questions.

    def __init__(self):
        self.batches, self.meanwhile = [], lambda batch: None

    def read(self, memory):
        return sum(annotate_all(memory, self))

    def annotate(self, window, known):
        batch = [one for one in window if one.seq not in known]
        self.batches.append([one.text for one in batch])
        self.meanwhile(batch)
        seen = []
        for message in window:
            seen.append(known.get(message.seq) or self._label(message, seen))
        return [one for one in seen if one.message.seq not in known]

    def recall(self, messages, earlier):
        matters = set(map(matter_of, messages)) - {None}
        return [one for one in earlier if matter_of(one.message) in matters]

    def sides(self, views):
        backers = defaultdict(list)
        for view in views:
            backers[re.search(r"prefers? (\w+)", view.message.text)[1]].append(view)
        return [Side(tuple(theirs), name) for name, theirs in backers.items()] if len(backers) > 1 else []

    def matters(self, annotations):
        return ScriptedAnnotator().matters(annotations)

    def _label(self, message, earlier):
        stated = [one for one in earlier if one.message.id == (message.reply_to or message.thread)]
        kin = [one for one in earlier if matter_of(message) in (None, matter_of(one.message))]
        parent = next(reversed(stated or kin), None)
        act = next((act for phrase, act in PHRASES.items() if phrase in message.text), Act.REMARK)
        return Annotation(
            message,
            parent.discussion if parent else -message.seq,
            parent.message.seq if parent else None,
            np.array([one is act for one in ACTS], np.float32),
            *(0.0, 0.0, 0.0),
            state_of(message.text),
        )
