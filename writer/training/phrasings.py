"""Labelled questions: the chats' own, data/questions.jsonl, advice's requests, and data/phrasings."""

import random
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from memory.advice.facets import Facet
from memory.advice.judgement import ADVICE, ANYONE
from memory.chat.labelled import Group, Question, read_lines
from memory.language.text import WORD, commonness, fold, one_line, stem, stems
from memory.query.anchor import SIMPLE_QUESTION
from memory.query.kinds import Asks, Trait
from writer.training.advice_texts import read_examples
from writer.training.annotator.texts import Phrasing, split_singles
from writer.training.examples import split

FOR_EACH_CHOICE, FEWEST_VARIANTS, MOST_VARIANTS = 2, 6, 22  # Of one line.
TELLING_BELOW = 5.3  # The Zipf frequency of a word that says what a request is about.
_CHOICE, _MARKED = re.compile(r"\{([^}]*)\}"), re.compile(r"<([^>]*)>")
_PLAIN_STATEMENT = re.compile(r"\w[\w ,'-]{25,120}\w")
_BY_CATEGORY = {
    "every_member": Asks.SURVEY,
    "why_decided": Asks.REASONS,
    "tally": Asks.VOTE,
    **{kind.value: kind for kind in Asks},
}
_OF_ADVICE = (Trait.JOINS, Trait.TEAM, Trait.COMPANY)
Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Asked:
    text: str
    kinds: frozenset[Asks]  # More than one, where its label does not tell them apart.
    topic: Spans = ()
    wholly_marked: bool = True  # Or else the other words may be in the topic too.
    traits: Mapping[str, bool] = field(default_factory=dict)  # Unknowns are left out.
    left_out: Spans = ()


def labelled_questions(groups: Sequence[Group], folder: Path) -> tuple[list[Asked], list[Asked]]:
    """For training and for validation. They share no team and no question."""
    lines = _read_sections(folder / "phrasings")
    singles = split_singles(read_lines(folder / "questions.jsonl", Phrasing))
    requests = split_singles(list(_requests()))
    found = []
    for side, teams in enumerate(split(groups)):
        asked = [_of_chat(one, team) for team in teams for one in team.questions]
        asked += [_marked(one.question, {one.kind}, one.topic) for one in singles[side]]
        asked += requests[side]
        asked += held_out(folder) if side else _written(teams, lines)
        found.append(list({one.text: one for one in asked}.values()))
    return found[0], found[1]


def held_out(folder: Path) -> list[Asked]:
    """Whole questions, written apart from the rest."""
    found = []
    for header, lines in _read_sections(folder / "phrasings/held_out").items():
        kind, *traits = header.split()
        known = dict.fromkeys(traits, True)
        found += [replace(_marked(line, {Asks(kind)}, None), traits=known) for line in lines]
    return found


def _written(teams: Sequence[Group], lines: Mapping[str, Sequence[str]]) -> Iterator[Asked]:
    topics = {part for team in teams for one in team.questions for part in one.topic or ()}
    names = {one.speaker for team in teams for one in team.messages}
    said = {one.text for team in teams for one in team.messages if _PLAIN_STATEMENT.fullmatch(one.text)}
    writing = _Writing(lines, sorted(topics), sorted(names), sorted(said))
    for header, section in lines.items():
        kind, *traits = header.split()
        for line in section if kind in tuple(Asks) else ():
            yield from writing.variants(line, Asks(kind), traits)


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
            # A gift is for those who are named, whoever gives it.
            is_a_gift = Facet.GIFTS in one.labels and ANYONE in one.text
            traits: dict[str, bool] = dict.fromkeys(_OF_ADVICE, False) if is_a_gift else {}
            yield Asked(one.text, frozenset(kinds), _telling_words(one.text), False, traits)


def _telling_words(text: str) -> list[tuple[int, int]]:
    return [one.span() for one in WORD.finditer(text) if commonness(fold(one[0])) < TELLING_BELOW]


def _marked(text: str, kinds: set[Asks], topic: Sequence[str] | None) -> Asked:
    places = [(at, at + len(part)) for part in topic or () if (at := text.find(part)) >= 0]
    return Asked(text, frozenset(kinds), places, topic is not None)


def _of_chat(question: Question, team: Group) -> Asked:
    category, text = question.category, question.question
    speakers = {one.speaker for one in team.messages}
    if zlib.crc32(text.encode()) % 4:  # The rest stand for names that the roster does not know.
        for name in sorted(speakers | {one.split()[0] for one in speakers}, key=lambda one: (-len(one), one)):
            text = re.sub(rf"\b{re.escape(name)}\b", ANYONE, text)
    kinds = {_BY_CATEGORY.get(category, Asks.FACT)}
    # "History" also holds single events, as in "when did Ana move?", which tell of no change.
    is_a_story = category == "history" and len(question.evidence) > 1
    if category == "unanswerable" and question.topic is not None:
        kinds |= {Asks.SURVEY, Asks.VIEW}
    elif category == "tasks":
        kinds.add(Asks.OVERDUE)
    elif Asks.FACT in kinds and len(text.split()) <= SIMPLE_QUESTION:
        kinds |= {
            "person": {Asks.VIEW, Asks.ADVICE},
            "history": {Asks.VIEW, Asks.REASONS, Asks.SUMMARY if is_a_story else Asks.FACT},
            "decision": {Asks.REASONS},
            "unanswerable": {Asks.VIEW, Asks.SURVEY, Asks.REASONS},
        }.get(category, {Asks.VIEW} if ANYONE in text else set())
    asked = _marked(text, kinds, question.topic)
    if question.topic is None:  # The words that would find its evidence are in the topic.
        said = stems(" ".join(one.text for one in team.messages if one.id in question.evidence))
        asked = replace(
            asked, topic=[one.span() for one in WORD.finditer(text) if stem(fold(one[0])) in said]
        )
    traits = {"follows": False, "repeats": False}
    # Between two friends, several messages often tell of one event, and a decision is one person's.
    is_a_team = len(speakers) > 2
    if category not in ("unanswerable", "person") and (is_a_team or not is_a_story):
        traits["history"] = is_a_story
    if category in ("person", "hearsay", "who"):
        traits["group"] = False
    elif category in ("decision", "why_decided") and is_a_team:
        traits["group"] = True
    if category not in ("tasks", "unanswerable"):
        traits["mine"] = False
    return replace(asked, traits=traits)


@dataclass(frozen=True)
class _Writing:
    """Turns a line of data/phrasings into questions, as different people would type them."""

    lines: Mapping[str, Sequence[str]]
    topics: Sequence[str]
    names: Sequence[str]
    statements: Sequence[str]

    def variants(self, line: str, kind: Asks, traits: Sequence[str]) -> Iterator[Asked]:
        chance = random.Random(line)
        parts = [part.split("/") if at % 2 else [part] for at, part in enumerate(_CHOICE.split(line))]
        count = max(FOR_EACH_CHOICE * max(map(len, parts)), FEWEST_VARIANTS)
        for turn in range(max(min(count, MOST_VARIANTS), *map(len, parts))):
            if turn % max(map(len, parts)) == 0:
                parts = [chance.sample(one, len(one)) for one in parts]
            text = self._typed("".join(one[turn % len(one)] for one in parts), kind, chance)
            pieces, at = _MARKED.split(one_line(text)), 0
            topic, left_out = list[tuple[int, int]](), list[tuple[int, int]]()
            for index, piece in enumerate(pieces):
                end = at + len(piece.removeprefix("~"))
                (left_out if piece.startswith("~") else topic).extend([(at, end)] * (index % 2))
                at = end
            text, is_advice = "".join(pieces).replace("~", ""), kind is Asks.ADVICE
            known = {one.value: one in traits for one in Trait if is_advice or one not in _OF_ADVICE}
            topic += _telling_words(text) if is_advice else []
            yield Asked(text, frozenset({kind}), topic, not is_advice, known, left_out)

    def _typed(self, text: str, kind: Asks, chance: random.Random) -> str:
        if chance.random() < 0.15:
            text = _with_a_typo(text, chance)
        text = re.sub("<>", lambda _: f"<{self._topic(chance)}>", text)
        if "<%>" in text:
            said = chance.choice((self._one_of("statements", chance), chance.choice(self.statements)))
            text = text.replace("<%>", f"<{said}>")
        text = text.replace(f"~{ANYONE}", f"<~{ANYONE}>")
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
        topic = chance.choice(self.topics).translate(str.maketrans("", "", "<>~"))
        return topic.split()[-1] if chance.random() < 0.15 else topic

    def _one_of(self, section: str, chance: random.Random) -> str:
        return _CHOICE.sub(lambda one: chance.choice(one[1].split("/")), chance.choice(self.lines[section]))


def _with_a_typo(text: str, chance: random.Random) -> str:
    if not (places := [one.start() for one in re.finditer(r"(?<=[a-z])[a-z](?=[a-z])", text)]):
        return text
    at = chance.choice(places)
    letter, after = text[at], text[at + 1]
    return text[:at] + chance.choice((after + letter, after, 2 * letter + after)) + text[at + 2 :]
