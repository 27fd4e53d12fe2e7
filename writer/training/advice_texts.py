"""The texts that advice's models learn from: the written examples, and what is made by combining them."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memory.advice.cues import PRIVATE_WORD
from memory.advice.facets import Facet
from memory.advice.judgement import ADVICE, ANYONE, CHANGE, NEED, PRIVATE
from memory.language.speech import own_words
from memory.language.text import words
from writer.training.examples import CHATS, DATA

JOBS = 3
LONGEST_TALK = 140
_CHOICE = re.compile(r"\{([^}]*)\}")
_MARKED = re.compile(r"(<(?!job>)[^>]*>|\*[^*]*\*)")
_SEVERAL_CLAUSES = re.compile(r"[,.;:?!(] ?\w| (?:so|because|since|but|as|and I) ")
_JOB = re.compile(r"will (.{8,50}?)(?: (?:by|on|before|today|tomorrow|this|next)\b|$)")
# The chats do not say which of their questions about a person ask for advice, so these are passed over.
_MAY_BE_ADVICE = re.compile(
    r"^(?:can|could|would|is|does|any\w*)\b|\b(?:should|shouldn't|best way|can|can't|suits?)\b", re.IGNORECASE
)
_THIRD_PERSON = {"I'm": "{}'s", "I am": "{} is", "I don't": "{} doesn't", "I have": "{} has", "I've": "{}'s"}
_THIRD_PERSON |= {f"I {verb}": f"{{}} {verb}" for verb in ("can't", "can", "won't", "was", "used", "did")}
_THIRD_PERSON |= {f"I {verb}": f"{{}} {verb}s" for verb in ("need", "love", "hate", "get", "work", "use")}
_OTHERS = (ANYONE,) * 6 + ("my wife", "my son", "my friend", "the client", "he", "she", "our guest")
_HEARD = ("", "", "I think ", "I heard ", "pretty sure ", "apparently ", "fyi ", "I'm told ", "I believe ")


@dataclass(frozen=True)
class Piece:
    """A stretch of text, with its tokens' labels. None is unknown."""

    text: str
    facets: frozenset[str] | None = frozenset()
    private: bool | None = False

    def target(self, label: str) -> bool | None:
        if label == PRIVATE:
            return self.private
        return None if self.facets is None else _has(self.facets, label)


@dataclass(frozen=True)
class Example:
    pieces: tuple[Piece, ...]
    labels: frozenset[str] = frozenset()

    @classmethod
    def of(cls, text: str, labels: frozenset[str] = frozenset()) -> "Example":
        return cls((Piece(text),), labels)

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def has(self, label: str) -> bool:
        return _has(self.labels, label)

    def then(self, joint: str, other: "Example") -> "Example":
        return Example((*self.pieces, Piece(joint), *other.pieces), self.labels | other.labels)


def _has(labels: frozenset[str], label: str) -> bool:
    return bool(labels) if label == NEED else label in labels


def read_examples(*names: str) -> list[Example]:
    examples: list[Example] = []
    labels: frozenset[str] = frozenset()
    for name in names:
        for line in (DATA / "advice/examples" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                labels = frozenset(line.strip("[]").split()) - {"none"}
            elif line and not line.startswith("#"):
                examples += [Example(_pieces(text, labels), labels) for text in _variants(line)]
    return examples


def _variants(line: str) -> list[str]:
    """Enough of them for every choice to be made once."""
    parts = [part.split("/") if index % 2 else [part] for index, part in enumerate(_CHOICE.split(line))]
    for choices in parts:
        random.Random(line + choices[0]).shuffle(choices)
    texts = ("".join(one[turn % len(one)] for one in parts) for turn in range(max(map(len, parts))))
    return [re.sub(r" (?=[,?])", "", text).strip() for text in texts]


def _pieces(text: str, labels: frozenset[str]) -> tuple[Piece, ...]:
    facets = labels.intersection(Facet)
    if _MARKED.search(text):
        return tuple(
            Piece(part.strip("<>*"), facets if part[0] == "<" else frozenset(), part[0] == "*")
            for part in filter(None, _MARKED.split(text))
        )
    if _SEVERAL_CLAUSES.search(text) and facets:
        return (Piece(text, None, None),)
    # Without marks, only a bare need is known to hold no reason. One about time often does.
    bare = labels & {"before", "after"} or (
        facets and Facet.TIME not in facets and not PRIVATE_WORD.search(text)
    )
    return (Piece(text, facets, False if bare else None),)


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def work_talk() -> list[Example]:
    """Messages of the bundled chats that say nothing lasting of any person."""
    found = []
    for path in sorted(CHATS.glob("*/records.jsonl")):
        records = _lines(path)
        personal = {one["from_ids"][0] for one in records if one["kind"] in ("fact", "preference")}
        found += [
            own_words(one["text"])
            for one in _lines(path.with_name("messages.jsonl"))
            if one["id"] not in personal
        ]
    return [
        Example((Piece(text, private=None if PRIVATE_WORD.search(text) else False),))
        for text in found
        if words(text) and len(text) <= LONGEST_TALK
    ]


def first_names() -> list[str]:
    paths = CHATS.glob("*/messages.jsonl")
    return sorted({one["speaker"].split()[0] for path in paths for one in _lines(path)})


def ordinary_questions(*, held_out: bool = False) -> list[Example]:
    """Every fourth chat is kept back, to count how many of its questions are taken for advice."""
    found = []
    for index, path in enumerate(sorted(CHATS.glob("*/questions.jsonl"))):
        speakers = {one["speaker"] for one in _lines(path.with_name("messages.jsonl"))}
        names = sorted(speakers | {name.split()[0] for name in speakers}, key=lambda name: (-len(name), name))
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b", re.IGNORECASE)
        found += [
            Example.of(pattern.sub(ANYONE, one["question"]))
            for one in _lines(path)
            if (index % 4 == 3) == held_out
            and (one["category"] != "person" or not _MAY_BE_ADVICE.search(one["question"]))
        ]
    return found


def requests(written: Sequence[Example], chance: random.Random) -> list[Example]:
    """Some have a lead-in or an afterthought. "<job>" is what someone in the chats promised to do."""
    records = [one for path in sorted(CHATS.glob("*/records.jsonl")) for one in _lines(path)]
    jobs = [match[1] for one in records if (match := _JOB.match(one["content"]))]
    asides = read_examples("requests")
    openers, closers = ([one for one in asides if kind in one.labels] for kind in ("opener", "closer"))
    found = []
    for one in (one for one in written if not one.labels & {"opener", "closer"}):
        for job in chance.sample(jobs, JOBS if "<job>" in one.text else 1):
            text, labels = one.text.replace("<job>", job), one.labels
            if chance.random() < 0.25:
                text = f"{chance.choice(openers).text} {text}"
            if ADVICE in labels and chance.random() < 0.2:
                closer = chance.choice(closers)
                text, labels = f"{text.rstrip('?.')}, {closer.text}", labels | closer.labels - {"closer"}
            found.append(Example.of(text.rstrip("?") if chance.random() < 0.2 else text, labels))
    return found


def statements(
    written: Sequence[Example], talk: Sequence[Example], names: Sequence[str], chance: random.Random
) -> list[Example]:
    """People state a need in passing: with its reason, beside another, or amid something else."""
    fillers = read_examples("fillers")
    reasons, before, after = (
        [Example(one.pieces) for one in fillers if kind in one.labels]
        for kind in ("reason", "before", "after")
    )
    remarks = [one for one in (*written, *talk) if not one.labels and len(one.text) < 60]
    needs = [one for one in written if one.labels and CHANGE not in one.labels and len(one.text) < 60]
    pick, found = chance.choice, []
    for one in written:
        if one.labels and (heard := _as_hearsay(one.text, chance)) and chance.random() < 0.25:
            found.append(heard.then(". ", pick(needs)) if chance.random() < 0.2 else heard)
        lot = chance.random() if len(one.text) < 80 else 1
        if lot < 0.12 and one.labels:
            one = one.then(pick((", ", ". ", " because ", " - ", " as ", " since ", " ")), pick(reasons))
        elif lot < 0.2 and one.labels:
            one = pick(reasons).then(pick((" so ", ", so ", ". ", ", which means ")), one)
        elif lot < 0.26 and one.labels:
            one = one.then(pick((". ", " and ", ", also ", ". Also ")), pick(needs))
        elif 0.26 <= lot < 0.36:
            one = pick(remarks).then(pick((". ", ", ", ". Also ", ". btw ")), one)
        elif 0.36 <= lot < 0.44:
            one = one.then(pick((". ", ", ")), pick(remarks))
        if chance.random() < 0.08:
            one = pick(before).then(pick((", ", " ", ": ", ". ")), one)
        found.append(one.then(pick((", ", ". ")), pick(after)) if chance.random() < 0.08 else one)
    found += chance.sample(reasons, len(reasons) // 3)
    return [
        replace(one, pieces=tuple(replace(p, text=p.text.replace(ANYONE, pick(names))) for p in one.pieces))
        for one in found
    ]


def _as_hearsay(text: str, chance: random.Random) -> Example | None:
    start = next((one for one in _THIRD_PERSON if text.startswith(f"{one} ")), None)
    if start is None or re.search(r"\bI\b", rest := text.removeprefix(start)):
        return None
    rest = re.sub(r"\b(?:me|my|myself)\b", "her", rest)
    said = chance.choice(_HEARD) + _THIRD_PERSON[start].format(chance.choice(_OTHERS)) + rest
    return Example((Piece(said, private=None),))
