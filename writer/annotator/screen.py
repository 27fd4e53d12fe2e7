"""The screen, which tells a remark on someone's private life from an ordinary one, in any language.

It weighs a passage by its likeness to labelled examples. English is encoded by the annotator, which has
mostly done that already. The multilingual encoder loads only once a passage is in another language.
"""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np

from memory.advice.cues import SELF, any_of
from memory.chat.screening import ANY_NAME, SOMEONE_ELSE, Sensitivity
from memory.language.passages import is_long
from memory.language.speech import sentences
from memory.language.text import UNSPACED_RUN, commonness, words
from memory.types import Vectors
from writer.annotator import cues
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.encoder import to_input
from writer.encoders.adapted import OnDemand, read_weights
from writer.encoders.multilingual import LANGUAGES, MultilingualEncoder

WEIGHTS = Path(__file__).parents[1] / "encoders/weights/screen.npz"
ENGLISH, OTHER = "english", "other"
PASSAGE = 120  # Characters. In a longer one, the ordinary words would drown a private aside.
CUE_WEIGHT = 0.4
SURELY_OWN = -0.25  # On a scale from -1, the speaker's own matter, to 1, someone else's.
PLAIN_ENGLISH, EXPLAINS = 4.7, 2.8  # Mean Zipf frequencies of a passage's words.
GUESSES = 3
TELLS_ITS_LANGUAGE = 5  # Words.
STEPS = 127  # The examples' vectors are stored in bytes.
_OTHERS = any_of("you|your|he|his|him|she|her")


@dataclass(frozen=True)
class Head:
    examples: Vectors
    weights: Vectors  # Of each example: towards sensitive, and towards being about someone else.
    limits: Vectors  # Below the first, a passage is surely ordinary. Above the second, it is likely not.

    def scores(self, vectors: Vectors) -> Vectors:
        return likeness(vectors, self.examples) @ self.weights

    def level(self, passage: str, scores: Vectors, *, one_of_many: bool = False) -> Sensitivity:
        """Among many passages, one is doubtful by chance, so there it must be likely."""
        (sensitive, of_another), (doubtful, likely) = scores, self.limits
        if sensitive >= (likely if one_of_many else doubtful) and (SOMEONE_ELSE in passage or of_another > 0):
            return Sensitivity.OF_OTHERS
        if sensitive < likely:
            return Sensitivity.ORDINARY
        only_others = _OTHERS.search(passage) and not SELF.search(passage)
        return Sensitivity.OWN if of_another < SURELY_OWN and not only_others else Sensitivity.UNCLEAR


def likeness(vectors: Vectors, examples: Vectors) -> Vectors:
    """A Gaussian kernel, plus a constant that stands in for a bias."""
    lengths = (vectors**2).sum(axis=1)[:, None] + (examples**2).sum(axis=1)
    return np.asarray(np.exp(vectors @ examples.T - lengths / 2) + 1, np.float32)


class TrainedScreen:
    def __init__(self, annotator: TrainedAnnotator, path: Path = WEIGHTS) -> None:
        self._annotator, self._path = annotator, path
        self.multilingual = OnDemand(MultilingualEncoder, "Messages that are not in English wait unread.")

    @cached_property
    def heads(self) -> Mapping[str, Head]:
        stored = read_weights(self._path)
        return {
            name: Head(
                stored[f"{name}.examples"] * stored[f"{name}.scale"] / STEPS,
                *(stored[f"{name}.{part}"] for part in ("weights", "limits")),
            )
            for name in (ENGLISH, OTHER)
        }

    def read(self, texts: Sequence[str]) -> list[Sensitivity]:
        parts = [passages(text) for text in texts]
        languages = {one: language_in(one) for theirs in parts for one in theirs}
        scored: dict[str, tuple[Head, Vectors]] = {}
        for name, head in self.heads.items():
            if theirs := [one for one in languages if (languages[one] == "en") == (name == ENGLISH)]:
                rows = head.scores(self.vectors(name, theirs))
                scored |= {one: (head, row) for one, row in zip(theirs, rows, strict=True)}

        def level(passage: str, text: str) -> Sensitivity:
            head, scores = scored[passage]
            unknown = languages[passage] not in LANGUAGES and len(words(passage)) >= TELLS_ITS_LANGUAGE
            if unknown and SOMEONE_ELSE in passage:  # Nothing is sure in a language that no encoder knows.
                return Sensitivity.OF_OTHERS
            return head.level(passage, scores, one_of_many=is_long(text))

        return [max(level(one, text) for one in theirs) for text, theirs in zip(texts, parts, strict=True)]

    def vectors(self, head: str, texts: Sequence[str]) -> Vectors:
        named = [text.replace(SOMEONE_ELSE, ANY_NAME) for text in texts]
        if head == OTHER:
            return self.multilingual.get().embed(list(map(to_input, named)))
        encoded = self._annotator.encode(named)
        return np.array(
            [[*one.topic, *CUE_WEIGHT * np.tanh(one.cues[cues.SENSITIVE] / 4)] for one in encoded]
        )


def passages(text: str) -> list[str]:
    """The whole text in runs of sentences, and by itself each sentence that speaks of a person."""
    parts = [part for one in sentences(text) for part in textwrap.wrap(one, 2 * PASSAGE)]
    runs: list[str] = []
    for part in parts:
        if runs and len(runs[-1]) + len(part) < PASSAGE:
            runs[-1] += f" {part}"
        else:
            runs.append(part)
    whole = runs if len(runs) > 1 else [text]
    return list(dict.fromkeys([*whole, *filter(_is_personal, parts)]))


def _is_personal(sentence: str) -> bool:
    if SOMEONE_ELSE in sentence:
        return len(words(sentence)) > 1
    return len(words(sentence)) > 2 and bool(_OTHERS.search(sentence) or SELF.search(sentence))


def language_in(passage: str) -> str:
    """Unlike `language_of`, it does not take a few words for English: "hat Krebs" says enough."""
    import py3langid

    text = to_input(passage).replace(SOMEONE_ELSE, " ").replace(ANY_NAME, " ")
    said = [word for word in words(text) if word.isalpha() or not word.isascii()]

    def fit(language: str) -> float:
        return fmean(commonness(word, language) for word in said)

    names_someone, is_latin = SOMEONE_ELSE in passage, all(map(str.isascii, said))
    if not said or fit("en") >= PLAIN_ENGLISH or (is_latin and len(said) < 3 and not names_someone):
        return "en"
    # On so little the first guess is often wrong, so the words' frequencies choose among the first few.
    guesses = [str(language) for language, _ in py3langid.rank(text)[:GUESSES]]
    known = [one for one in guesses if one in LANGUAGES]
    if guesses[0] == "en" and is_latin:
        return "en"
    if fit(best := max(["en", *known], key=fit)) >= EXPLAINS:
        return best
    if not is_latin:
        return known[0] if known and UNSPACED_RUN.search(text) else guesses[0]
    return guesses[0] if names_someone or len(said) >= TELLS_ITS_LANGUAGE else "en"
