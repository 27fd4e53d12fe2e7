"""The screen, which tells a remark on someone's private life from an ordinary one, in any language.

It weighs a passage by its likeness to labelled examples. English is encoded by the annotator, which has
mostly done that already, and what speaks of a person or is in doubt is read again by an encoder of the
screen's own. The multilingual encoder loads only once a passage is in another language.
"""

import re
import textwrap
import zlib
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
from memory.language.text import UNSPACED_RUN, commonness, stems, words
from memory.types import Vectors
from writer.annotator import cues, remarks
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.encoder import to_input
from writer.encoders.adapted import OnDemand, read_weights
from writer.encoders.multilingual import LANGUAGES, MultilingualEncoder

WEIGHTS = Path(__file__).parents[1] / "encoders/weights/screen.npz"
ENGLISH, OTHER = "english", "other"
# From -1 to 1. If it is sensitive, the last two say that it is not the speaker's, nor the hearer's.
SENSITIVE, PRIVATE_TO_ANOTHER, ANOTHERS, A_THIRDS = range(4)
LEAST_LEVELS = (Sensitivity.OWN, Sensitivity.OF_HEARER, Sensitivity.OF_HEARER, Sensitivity.OF_OTHERS)
LIKELY, SURELY_OWN, WORTH_REREADING = -0.15, -0.2, -0.75
PASSAGE = 120  # Characters. In a longer one, the ordinary words would drown a private aside.
PLAIN_ENGLISH, EXPLAINS = 4.7, 2.8  # Mean Zipf frequencies of a passage's words.
GUESSES = 3
TELLS_ITS_LANGUAGE = 5  # Words.
CUE_WEIGHT, PERSON_WEIGHT, SECOND_WEIGHT = 0.4, 0.22, 0.65
BUCKETS = 2**15
STEPS = 127  # The examples' vectors are stored in bytes.
SAME_MATTER = 0.45  # A cosine.
_HEARER, _THIRD = any_of("you|your"), any_of("he|his|him|she|her")
_KIN = (
    "mum|mom|mummy|mother|dad|father|parents?|wife|husband|partner|son|daughter|kids?|child|children|baby"
    "|brother|sister|gran|grand[a-z]+|nan|aunt|uncle|niece|nephew|cousin"
)
_OWN_KIN = any_of(f"(?:my|our) (?:[a-z]+ )?(?:{_KIN})|mum|mom|dad")
# Who is spoken of is a matter of grammar, which a sentence's vector blurs.
_PERSONS = (re.compile(SOMEONE_ELSE), SELF, any_of("we|us|our"), _HEARER, _THIRD, _OWN_KIN)


@dataclass(frozen=True)
class Head:
    examples: Vectors
    weights: Vectors  # Of each example, for each score.
    lexicon: Vectors  # The same for each bucket of words.
    doubtful: float  # Below this, a passage is surely not about someone else's private life.

    def scores(self, vectors: Vectors, texts: Sequence[str]) -> Vectors:
        by_words = np.array([self.lexicon[buckets(one)].sum(axis=0) for one in texts])
        return np.asarray(likeness(vectors, self.examples) @ self.weights + by_words, np.float32)

    def level(self, passage: str, text: str, scores: Vectors) -> Sensitivity:
        """Among many passages, one is doubtful by chance, so there it must be likely or be about a member."""
        of_a_member = SOMEONE_ELSE in passage or bool(SOMEONE_ELSE in text and _THIRD.search(passage))
        is_suspect = len(text) <= PASSAGE or (of_a_member and not is_long(text))
        if scores[PRIVATE_TO_ANOTHER] >= (self.doubtful if is_suspect else LIKELY):
            if SOMEONE_ELSE in passage:
                return Sensitivity.OF_OTHERS
            only_of_hearer = _HEARER.search(passage) and not SELF.search(passage)
            if scores[ANOTHERS] >= SURELY_OWN or of_a_member or only_of_hearer:
                if scores[A_THIRDS] < SURELY_OWN and not of_a_member:
                    return Sensitivity.OF_HEARER
                return Sensitivity.OF_OTHERS if scores[ANOTHERS] > 0 else Sensitivity.UNCLEAR
        return Sensitivity.OWN if scores[SENSITIVE] >= LIKELY else Sensitivity.ORDINARY


def likeness(vectors: Vectors, examples: Vectors) -> Vectors:
    """A Gaussian kernel, plus a constant that stands in for a bias."""
    ours, theirs = (np.einsum("ij,ij->i", one, one) for one in (vectors, examples))
    return np.asarray(np.exp(vectors @ examples.T - (ours[:, None] + theirs) / 2) + 1, np.float32)


def buckets(text: str) -> list[int]:
    """A vector blurs the one word that gives a remark away."""
    return sorted({zlib.crc32(one.encode(errors="replace")) % BUCKETS for one in stems(text)})


class TrainedScreen:
    def __init__(self, annotator: TrainedAnnotator, folder: Path = WEIGHTS.parent) -> None:
        self._annotator, self._path = annotator, folder / WEIGHTS.name
        self._remarks = OnDemand(
            lambda: remarks.RemarkEncoder(folder / remarks.WEIGHTS.name), "New messages wait unread."
        )
        self.multilingual = OnDemand(MultilingualEncoder, "Messages that are not in English wait unread.")

    @cached_property
    def heads(self) -> Mapping[str, Head]:
        stored = read_weights(self._path)
        return {
            name: Head(
                stored[f"{name}.examples"] * stored[f"{name}.scale"] / STEPS,
                *(stored[f"{name}.weights"], stored[f"{name}.lexicon"], float(stored[f"{name}.doubtful"])),
            )
            for name in (ENGLISH, OTHER)
        }

    def read(self, texts: Sequence[str]) -> list[Sensitivity]:
        return [max(levels.values()) for levels in self._by_passage(texts)]

    def repeats(self, text: str, told: str) -> bool:
        ours, theirs = (
            [passage for passage, level in levels.items() if level >= least]
            for levels, least in zip(
                self._by_passage([text, told]), (Sensitivity.OF_HEARER, Sensitivity.OWN), strict=True
            )
        )
        if not (ours and theirs):
            return not ours
        english = all(language_in(one) == "en" for one in (*ours, *theirs))
        topics = self._encoded(ENGLISH if english else OTHER, [*ours, *theirs])[0]
        return bool((topics[: len(ours)] @ topics[len(ours) :].T).max(axis=1).min() >= SAME_MATTER)

    def features(self, head: str, parts: Sequence[tuple[str, str]]) -> Vectors:
        """For each passage, given with the text that it is from."""
        topics, signs = self._encoded(head, [passage for passage, _ in parts])
        persons = np.array([_persons(passage, text) for passage, text in parts])
        return np.hstack([topics, CUE_WEIGHT * signs, PERSON_WEIGHT * persons], dtype=np.float32)

    def reread(self, head: str, texts: Sequence[str], scores: Vectors) -> Vectors:
        """A blend of both opinions, for each passage that deserves a second."""
        rows = [
            row
            for row, text in enumerate(texts if head == ENGLISH else ())
            if scores[row, :ANOTHERS].max() >= WORTH_REREADING or _speaks_of_another(text)
        ]
        revised = scores.copy()
        if rows:
            second = self._remarks.get().scores([texts[row] for row in rows])
            revised[rows] += SECOND_WEIGHT * (second - scores[rows])
        return revised

    def _by_passage(self, texts: Sequence[str]) -> list[dict[str, Sensitivity]]:
        parts = {text: passages(text) for text in texts}
        languages = {one: language_in(one) for theirs in parts.values() for one in theirs}
        levels: dict[str, dict[str, Sensitivity]] = {text: {} for text in texts}
        for name, head in self.heads.items():
            ours = [
                (one, text)
                for text, theirs in parts.items()
                for one in theirs
                if (languages[one] == "en") == (name == ENGLISH)
            ]
            said = [one for one, _ in ours]
            scored = self.reread(name, said, head.scores(self.features(name, ours), said)) if ours else ()
            for (passage, text), scores in zip(ours, scored, strict=True):
                unknown = languages[passage] not in LANGUAGES and len(words(passage)) >= TELLS_ITS_LANGUAGE
                levels[text][passage] = (
                    Sensitivity.OF_OTHERS  # Nothing is sure in a language that no encoder knows.
                    if unknown and SOMEONE_ELSE in passage
                    else head.level(passage, text, scores)
                )
        return [levels[text] for text in texts]

    def _encoded(self, head: str, texts: Sequence[str]) -> tuple[Vectors, Vectors]:
        """Unit vectors, and the annotator's own opinion of each text."""
        named = [text.replace(SOMEONE_ELSE, ANY_NAME) for text in texts]
        if head == OTHER:
            no_signs = np.zeros((len(named), 0), np.float32)
            return self.multilingual.get().embed(list(map(to_input, named))), no_signs
        encoded = self._annotator.encode(named)
        signs = np.array([one.cues[cues.SENSITIVE] for one in encoded])
        return np.array([one.topic for one in encoded]), np.tanh(signs / 4)


def _persons(passage: str, text: str) -> list[bool]:
    """Who appears in it, who does so first, and whether "she" may be the speaker's kin."""
    found = [one.search(passage) for one in _PERSONS]
    first = min((one.start() for one in found if one), default=0)
    follows_kin = _THIRD.search(passage) and _OWN_KIN.search(text.partition(passage[:20])[0])
    return [
        *map(bool, found),
        *(bool(one and one.start() == first) for one in found),
        *2 * [bool(follows_kin)],
    ]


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


def _speaks_of_another(passage: str) -> bool:
    return bool(SOMEONE_ELSE in passage or _THIRD.search(passage) or _HEARER.search(passage))


def _is_personal(sentence: str) -> bool:
    if SOMEONE_ELSE in sentence:
        return len(words(sentence)) > 1
    return len(words(sentence)) > 2 and any(one.search(sentence) for one in (SELF, _HEARER, _THIRD))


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
