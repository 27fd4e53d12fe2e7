"""Labelled questions: the chats' own, data/questions.jsonl, advice's requests, and data/phrasings."""

import random
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from memory.advice.judgement import ADVICE, ANYONE
from memory.chat.labelled import Group, Question, read_lines
from memory.language.text import WORD, fold, one_line, stem, stems
from memory.query.anchor import SIMPLE_QUESTION
from memory.query.kinds import Asks
from writer.annotator.questions import FLAGS
from writer.training.advice_texts import read_examples
from writer.training.annotator.texts import Phrasing, split_singles
from writer.training.examples import split

FOR_EACH_CHOICE, FEWEST_VARIANTS, MOST_VARIANTS = 2, 6, 22  # Of one line.
VALIDATION_EVERY = 10  # Lines.
_CHOICE, _MARKED = re.compile(r"\{([^}]*)\}"), re.compile(r"<([^>]*)>")
_BY_CATEGORY = {
    "every_member": Asks.SURVEY,
    "why_decided": Asks.REASONS,
    "tally": Asks.VOTE,
    **{kind.value: kind for kind in Asks},
}
Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Asked:
    text: str
    kinds: frozenset[Asks]  # More than one, where its label does not tell them apart.
    topic: Spans = ()
    wholly_marked: bool = True  # Or else the other words may be in the topic too.
    flags: Mapping[str, bool] = field(default_factory=dict)  # Unknowns are left out.


def labelled_questions(groups: Sequence[Group], folder: Path) -> tuple[list[Asked], list[Asked]]:
    """For training and for validation. They share no team and no line."""
    lines = _read_sections(folder / "phrasings")
    singles = split_singles(read_lines(folder / "questions.jsonl", Phrasing))
    requests = split_singles(list(_requests()))
    found = []
    for side, teams in enumerate(split(groups)):
        topics = {part for team in teams for one in team.questions for part in one.topic or ()}
        names = sorted({message.speaker for team in teams for message in team.messages})
        writing = _Writing(lines, sorted(topics), names)
        asked = [_of_chat(one, team) for team in teams for one in team.questions]
        asked += [_marked(one.question, {one.kind}, one.topic) for one in singles[side]]
        asked += requests[side]
        for header, section in lines.items():
            kind, *flags = header.split()
            for line in section if kind in tuple(Asks) else ():
                if (zlib.crc32(line.encode()) % VALIDATION_EVERY == 0) == side:
                    asked += writing.variants(line, Asks(kind), flags)
        found.append(list({one.text: one for one in asked}.values()))
    return found[0], found[1]


def _read_sections(folder: Path) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for path in sorted(folder.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                section = sections.setdefault(line.strip("[]"), [])
            elif line and not line.startswith("#"):
                section.append(line)
    return sections


def _requests() -> Iterator[Asked]:
    for one in read_examples("requests", "hard_requests"):
        if "<" not in one.text and not one.labels & {"opener", "closer"}:
            kinds = {Asks.ADVICE} if ADVICE in one.labels else set(Asks) - {Asks.ADVICE}
            yield _marked(one.text, kinds, None)


def _marked(text: str, kinds: set[Asks], topic: Sequence[str] | None) -> Asked:
    places = [(at, at + len(part)) for part in topic or () if (at := text.find(part)) >= 0]
    return Asked(text, frozenset(kinds), places, topic is not None)


def _of_chat(question: Question, team: Group) -> Asked:
    category, text = question.category, question.question
    if zlib.crc32(text.encode()) % 4:  # The rest stand for names that the roster does not know.
        speakers = {one.speaker for one in team.messages}
        for name in sorted(speakers | {one.split()[0] for one in speakers}, key=lambda one: (-len(one), one)):
            text = re.sub(rf"\b{re.escape(name)}\b", ANYONE, text)
    kinds = {_BY_CATEGORY.get(category, Asks.FACT)}
    if category == "unanswerable" and question.topic is not None:
        kinds = {Asks.SURVEY}
    elif category == "tasks":
        kinds.add(Asks.OVERDUE)
    elif Asks.FACT in kinds and len(text.split()) <= SIMPLE_QUESTION:
        kinds |= {
            "person": {Asks.VIEW, Asks.ADVICE},
            "history": {Asks.VIEW, Asks.REASONS},
            "decision": {Asks.REASONS},
            "unanswerable": {Asks.VIEW, Asks.SURVEY, Asks.REASONS},
        }.get(category, set())
    asked = _marked(text, kinds, question.topic)
    if question.topic is None:  # The words that would find its evidence are in the topic.
        said = stems(" ".join(one.text for one in team.messages if one.id in question.evidence))
        asked = replace(
            asked, topic=[one.span() for one in WORD.finditer(text) if stem(fold(one[0])) in said]
        )
    flags = {"follows": False, "repeats": False}
    if category not in ("history", "unanswerable", "person") or (question.stale and category == "history"):
        flags["history"] = category == "history"
    if category in ("decision", "why_decided", "person", "hearsay", "who"):
        flags["group"] = category in ("decision", "why_decided")
    if category not in ("tasks", "unanswerable"):
        flags["mine"] = False
    return replace(asked, flags=flags)


@dataclass(frozen=True)
class _Writing:
    """Turns a line of data/phrasings into questions, as different people would type them."""

    lines: Mapping[str, Sequence[str]]
    topics: Sequence[str]
    names: Sequence[str]

    def variants(self, line: str, kind: Asks, flags: Sequence[str]) -> Iterator[Asked]:
        chance = random.Random(line)
        parts = [part.split("/") if at % 2 else [part] for at, part in enumerate(_CHOICE.split(line))]
        count = max(FOR_EACH_CHOICE * max(map(len, parts)), FEWEST_VARIANTS)
        for turn in range(max(min(count, MOST_VARIANTS), *map(len, parts))):
            if turn % max(map(len, parts)) == 0:
                parts = [chance.sample(one, len(one)) for one in parts]
            text = self._typed("".join(one[turn % len(one)] for one in parts), kind, chance)
            pieces, at, topic = _MARKED.split(one_line(text)), 0, []
            for index, piece in enumerate(pieces):
                topic += [(at, at + len(piece))] * (index % 2)
                at += len(piece)
            yield Asked("".join(pieces), frozenset({kind}), topic, flags={one: one in flags for one in FLAGS})

    def _typed(self, text: str, kind: Asks, chance: random.Random) -> str:
        if chance.random() < 0.15:
            text = _with_a_typo(text, chance)
        text = re.sub("<>", lambda _: f"<{self._topic(chance)}>", text)
        text = text.replace("<%>", f"<{self._one_of('statements', chance)}>")
        if chance.random() < 0.2:
            text = text.replace(ANYONE, chance.choice(self.names), 1)
        if chance.random() < 0.4:
            text = text.rstrip("?")
        if chance.random() < 0.2:
            text = text.replace("'", "")
        if kind not in (Asks.GREETING, Asks.THANKS):
            if chance.random() < 0.17:
                text = f"{self._one_of('openers', chance)} {text}"
            if chance.random() < 0.1:
                text = f"{text} {self._one_of('closers', chance)}"
        return text

    def _topic(self, chance: random.Random) -> str:
        topic = chance.choice(self.topics).replace("<", "").replace(">", "")
        return topic.split()[-1] if chance.random() < 0.15 else topic

    def _one_of(self, section: str, chance: random.Random) -> str:
        return _CHOICE.sub(lambda one: chance.choice(one[1].split("/")), chance.choice(self.lines[section]))


def _with_a_typo(text: str, chance: random.Random) -> str:
    if not (places := [one.start() for one in re.finditer(r"(?<=[a-z])[a-z](?=[a-z])", text)]):
        return text
    at = chance.choice(places)
    letter, after = text[at], text[at + 1]
    return text[:at] + chance.choice((after + letter, after, 2 * letter + after)) + text[at + 2 :]
