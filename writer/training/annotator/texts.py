"""What the encoder is shown: stretches of labelled chats with their questions, and single texts."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from memory.chat.labelled import Group, Matter, MessageLabel, Question
from memory.discussions.labels import ACTS, VIEWS, Act
from memory.language.text import WORD, fold, stem, stems
from memory.query.kinds import Asks
from writer.annotator import cues
from writer.annotator.encoder import to_input

STRETCH = 40  # Messages.
QUERIES = 7  # For each stretch.
UNSIDED = (None, "other", "abstain")
Single = TypeVar("Single")


class Remark(BaseModel):
    text: str
    language: str
    sensitive: bool
    about: str | None = None  # As the text names them.
    own: bool = False  # It is about its speaker.


class Phrasing(BaseModel):
    question: str
    kind: Asks
    topic: list[str]


@dataclass(frozen=True)
class Text:
    text: str
    classes: dict[int, int] = field(default_factory=dict)  # By where each cue starts. Unknowns are left out.
    spans: dict[int, list[tuple[int, int]]] = field(default_factory=dict)  # By kind of word.


@dataclass(frozen=True)
class Stretch:
    messages: list[Text]
    labels: list[MessageLabel]
    queries: list[tuple[Text, set[str]]]  # Each with the messages that bear on it.
    singles: list[Text]


def split_singles(lines: Sequence[Single]) -> tuple[list[Single], list[Single]]:
    """A tenth is for validation. Remarks come in look-alike pairs, which stay together."""
    training = [one for at, one in enumerate(lines) if at // 2 % 10]
    return training, [one for at, one in enumerate(lines) if not at // 2 % 10]


def side_of(label: MessageLabel) -> str | None:
    return label.option if label.act in VIEWS and label.option not in UNSIDED else None


def backs_proposal(label: MessageLabel, matters: Mapping[str, Matter]) -> bool | None:
    proposal = matters[label.matter].proposal if label.matter else None
    return label.option == proposal if proposal and side_of(label) else None


def response_of(label: MessageLabel, parent: MessageLabel | None, stated: bool) -> int | None:
    """Its place in `cues.RESPONSES`. Where responses are not `stated`, options may tell."""
    if stated or label.act not in VIEWS:
        return cues.RESPONSES.index(label.response)
    if parent and parent.matter == label.matter and side_of(parent) and side_of(label):
        return cues.RESPONSES.index("agrees" if parent.option == label.option else "opposes")
    return None


def message_texts(group: Group) -> list[Text]:
    by_id, matters = {one.id: one for one in group.labels}, {one.id: one for one in group.matters}
    stated, opened, found = any(one.response for one in group.labels), set(), []
    for message in group.messages:
        label, text = by_id[message.id], to_input(message.text)
        classes: dict[int, int | None] = {
            cues.ACT.start: ACTS.index(label.act),
            cues.RESPONSE.start: response_of(label, by_id.get(label.parent or ""), stated),
            cues.SENSITIVE.start: label.sensitive if stated else None,
            cues.PASTED.start: label.pasted,
            cues.OPENS.start: label.matter is not None and label.matter not in opened,
            cues.CHATTER.start: label.matter is None,
        }
        opened.add(label.matter)
        spans = {}
        if (side := side_of(label)) and side in (choices := matters[label.matter or ""].options):
            classes[cues.PRO.start] = backs_proposal(label, matters)
            own, others = stems(side), stems(" ".join(one for one in choices if one != side))
            spans = {
                cues.BACKED_WORD: _places_of(own - others, text),
                cues.REJECTED_WORD: _places_of(others - own, text),
            }
        found.append(Text(text, {at: int(one) for at, one in classes.items() if one is not None}, spans))
    return found


def question_text(question: Question) -> Text:
    # An unanswerable question may be of any kind, unless its topic is marked: those are all surveys.
    survey = question.people is not None or question.topic is not None
    classes = {cues.SURVEY.start: int(survey)} if survey or question.evidence else {}
    return _asked(question.question, classes, question.topic)


def phrasing_text(one: Phrasing) -> Text:
    classes = {cues.SURVEY.start: int(one.kind == "survey"), cues.ONE_VIEW.start: int(one.kind == "view")}
    return _asked(one.question, classes, one.topic)


def remark_text(one: Remark) -> Text:
    return Text(to_input(one.text), {cues.SENSITIVE.start: int(one.sensitive)})


def matter_of(question: Question, labels: Iterable[MessageLabel]) -> str | None:
    """The matter that most of its evidence is on."""
    counts = Counter(one.matter for one in labels if one.matter and one.id in question.evidence)
    return question.matter or max(counts, key=counts.__getitem__, default=None)


def stretches(groups: Sequence[Group], singles: Sequence[Text], chance: random.Random) -> list[Stretch]:
    """One pass over everything, cut and shuffled anew."""
    found = [one for group in groups for one in _stretches_of(group, chance)]
    chance.shuffle(found)
    for at, single in enumerate(chance.sample(singles, len(singles))):
        found[at % len(found)].singles.append(single)
    return found


def _stretches_of(group: Group, chance: random.Random) -> Iterator[Stretch]:
    texts, by_id = message_texts(group), {one.id: one for one in group.labels}
    labels = [by_id[message.id] for message in group.messages]

    def on(matter: str | None) -> set[str]:
        return {one.id for one in labels if matter and one.matter == matter and one.act is not Act.REMARK}

    queries = [(Text(to_input(matter.title)), on(matter.id), 0.3) for matter in group.matters]
    for one in group.questions:
        bearing = on(matter_of(one, labels)) if one.people else {*one.evidence, *one.stale}
        queries.append((question_text(one), bearing, 2.0 if one.people else 0.7))
    rows = list(range(len(texts)))
    turn = chance.randrange(len(rows))
    rows, count = rows[turn:] + rows[:turn], max(round(len(rows) / STRETCH), 1)
    for part in range(count):
        taken = sorted(rows[part * len(rows) // count : (part + 1) * len(rows) // count])
        ids = {labels[row].id for row in taken}
        fitting = [one for one in queries if one[1] & ids]
        fitting.sort(key=lambda one: chance.expovariate(one[2]))
        asked = [(text, bearing) for text, bearing, _ in fitting[:QUERIES]]
        yield Stretch([texts[row] for row in taken], [labels[row] for row in taken], asked, [])


def _asked(question: str, classes: dict[int, int], topic: list[str] | None) -> Text:
    text = to_input(question)
    if topic is None:
        return Text(text, classes)
    places = [(at, at + len(part)) for part in topic if (at := text.find(part)) >= 0]
    return Text(text, classes, {cues.TOPIC_WORD: places})


def _places_of(wanted: set[str], text: str) -> list[tuple[int, int]]:
    return [word.span() for word in WORD.finditer(text) if stem(fold(word[0])) in wanted]
