"""Fitting the small models that join discussions into matters, and weigh those."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from memory.chat.labelled import Group
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import VIEWS, Act, Annotation, Backing, Part
from memory.errors import SaysoError
from memory.language.text import stems
from memory.types import Embedder, Vectors
from writer.annotator import joining
from writer.annotator.annotator import MATTER_WEIGHTS, TrainedAnnotator
from writer.annotator.appraisal import matter_row, message_table
from writer.annotator.backing import backing_table
from writer.annotator.described import Described, predict
from writer.annotator.graph import Array, Network
from writer.annotator.sides import compared
from writer.training.annotator.texts import UNSIDED
from writer.training.examples import throwaway_store
from writer.training.saving import save_weights

ASKED_BY = {Part.KEY: ("summary", "open"), Part.REASON: ("why_decided",), Part.KNOWLEDGE: ("expert",)}
LOOSENESS = {Part.KEY: 0.3, Part.DECISION: 1.0, Part.REASON: 0.3, Part.KNOWLEDGE: 0.3}
OPEN_LOOSENESS = 0.1
HIDDEN, PASSES = 24, 15
Examples = Iterable[tuple[Array, Sequence[bool]]]


class Read:
    """A labelled chat, with what the annotator made of it."""

    def __init__(self, group: Group, annotations: Sequence[Annotation]) -> None:
        self.group, self.annotations = group, sorted(annotations, key=lambda one: one.message.order)
        self.labels = {one.id: one for one in group.labels}
        self.states = {one.id: one.state for one in group.matters}

    @cached_property
    def matters(self) -> dict[str, list[Annotation]]:
        found = defaultdict(list)
        for one in self.annotations:
            if matter := self.labels[one.message.id].matter:
                found[matter].append(one)
        return dict(found)

    @cached_property
    def decisions(self) -> dict[str, Annotation]:
        """The one that stands, for each matter that has one."""
        return {
            matter: one
            for matter, theirs in self.matters.items()
            for one in theirs
            if self.labels[one.message.id].act is Act.DECISION and self.states[matter] != "open"
        }

    def matter_of(self, part: Sequence[Annotation]) -> str | None:
        return Counter(self.labels[one.message.id].matter for one in part).most_common(1)[0][0]

    def option_of(self, one: Annotation | None) -> str | None:
        return self.labels[one.message.id].option if one else None


def train_matters(
    groups: Sequence[Group], annotator: TrainedAnnotator, embedder: Embedder, out: Path
) -> Path:
    chats = [read(one, annotator, embedder) for one in groups if has_states(one)]
    save_weights(file := out / MATTER_WEIGHTS.name, fit_matters(chats, Network(annotator.weights, "sides")))
    return file


def has_states(group: Group) -> bool:
    return bool(group.labels and group.matters) and all(one.state for one in group.matters)


def read(group: Group, annotator: TrainedAnnotator, embedder: Embedder) -> Read:
    with throwaway_store(group, embedder) as memory:
        sum(annotate_all(memory, annotator))
        stored, audience = memory.annotations, memory.operator_audience()
        return Read(group, stored.in_discussions(audience, stored.discussions(audience)))


def fit_matters(chats: Sequence[Read], sides: Network, seed: int = 0) -> dict[str, Vectors]:
    weights = fit_joining(chats, seed)
    joined = [(chat, *one) for chat in chats for one in joining.join(weights, chat.annotations)]
    weights |= fit_appraisal(chats, joined, weights)
    return weights | fit_backing(chats, sides, seed)


def fit_backing(chats: Sequence[Read], sides: Network, seed: int) -> dict[str, Vectors]:
    examples = [one for chat in chats for one in _backers(chat, sides)]
    weights: dict[str, Vectors] = {}
    for at, name in enumerate(Backing._fields):
        weights |= _fit_network(name, ((table, wanted[at]) for table, wanted in examples), seed)
    return weights


def fit_joining(chats: Sequence[Read], seed: int) -> dict[str, Vectors]:
    first = [(chat, joining.to_parts(chat.annotations)) for chat in chats]
    examples = [_pairs(*one) for one in first]
    weights = _fit_network("join", examples, seed)
    second = [(chat, joining.merged(parts, joining.kinship(weights, parts))) for chat, parts in first]
    return _fit_network("join", examples + [_pairs(*one) for one in second], seed)


def fit_appraisal(
    chats: Sequence[Read],
    joined: Sequence[tuple[Read, list[Annotation], float]],
    weights: Mapping[str, Vectors],
) -> dict[str, Vectors]:
    """It learns from the matters as labelled, and as they are found."""
    matters = [*joined, *((chat, one, 0.0) for chat in chats for one in chat.matters.values())]
    described = [Described(part) for _, part, _ in matters]
    tables = list(map(message_table, described))
    fitted: dict[str, Vectors] = {}
    for part, looseness in LOOSENESS.items():
        wanted = (_playing(part, chat, messages) for chat, messages, _ in matters)
        fitted |= _fit_linear(part, (one for one in zip(tables, wanted, strict=True) if one[1]), looseness)
    rows = [
        (
            matter_row(each, predict(fitted, Part.DECISION, table), elsewhere)[None],
            [chat.states.get(chat.matter_of(messages) or "") == "open"],
        )
        for (chat, messages, elsewhere), each, table in zip(matters, described, tables, strict=True)
    ]
    return fitted | _fit_linear("open", rows, OPEN_LOOSENESS)


def _pairs(chat: Read, parts: Sequence[list[Annotation]]) -> tuple[Array, list[bool]]:
    matters, (later, earlier) = list(map(chat.matter_of, parts)), np.tril_indices(len(parts), -1)
    wanted = [
        matters[a] is not None and matters[a] == matters[b] for a, b in zip(later, earlier, strict=True)
    ]
    return joining.pair_table(parts)[later, earlier], wanted


def _playing(part: Part, chat: Read, messages: Sequence[Annotation]) -> list[bool]:
    """Whether each message plays that part. Empty, where no label says."""
    if part is Part.DECISION:
        return [one in chat.decisions.values() for one in messages]
    if part is Part.KEY and not any(chat.labels[one.message.id].matter for one in messages):
        return [False] * len(messages)  # Chatter.
    cited = {id_ for one in chat.group.questions if one.category in ASKED_BY[part] for id_ in one.evidence}
    wanted = [one.message.id in cited for one in messages]
    if part is Part.REASON:  # A good reply also cites the decision, and those against it.
        decision = chat.decisions.get(chat.matter_of(messages) or "")
        reasons = (
            one is not decision and chat.option_of(one) in (None, chat.option_of(decision))
            for one in messages
        )
        wanted = [is_cited and is_reason for is_cited, is_reason in zip(wanted, reasons, strict=True)]
    return wanted if any(wanted) else []


def _backers(chat: Read, sides: Network) -> Iterator[tuple[Array, tuple[list[bool], list[bool]]]]:
    """Each matter is asked after by each option that it names, by its own names, and by no name."""
    for matter in chat.group.matters:
        messages, decision = chat.matters.get(matter.id, []), chat.decisions.get(matter.id)
        views = [one for one in messages if chat.labels[one.message.id].act in VIEWS or one.is_view]
        if len(views) < 2:
            continue
        decided, alike = chat.option_of(decision), compared(sides, views)
        asked = [(name, matter.proposal or decided) for name in (matter.title, *matter.topics[:1])]
        said = stems(" ".join(one.message.text for one in messages))
        asked += [
            ("", decided or matter.proposal),
            *((one, one) for one in matter.options if stems(one) & said),
        ]
        theirs = list(map(chat.option_of, views))
        for topic, option in (one for one in asked if one[1] not in UNSIDED):
            backs, opposes = (
                [one == option for one in theirs],
                [one not in (option, *UNSIDED) for one in theirs],
            )
            yield backing_table(views, alike, topic, decision), (backs, opposes)


def _joined(name: str, examples: Examples) -> tuple[Array, list[bool]]:
    examples = list(examples)
    wanted = [one for _, labels in examples for one in labels]
    if len(set(wanted)) < 2:
        raise SaysoError(f"These chats cannot teach the {name} model. docs/training.md lists what it needs.")
    return np.concatenate([table for table, _ in examples]), wanted


def _fit_linear(name: str, examples: Examples, looseness: float) -> dict[str, Vectors]:
    fitted = LogisticRegression(C=looseness, max_iter=300).fit(*_joined(name, examples))
    return {
        f"{name}.out": fitted.coef_[0].astype(np.float32),
        f"{name}.bias": np.float32(fitted.intercept_[0]),
    }


def _fit_network(name: str, examples: Examples, seed: int) -> dict[str, Vectors]:
    network = MLPClassifier(
        (HIDDEN,), alpha=0.1, batch_size=256, learning_rate_init=0.004, max_iter=PASSES, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(*_joined(name, examples))
    layers = {
        "hidden": network.coefs_[0],
        "hidden_bias": network.intercepts_[0],
        "out": network.coefs_[1][:, 0],
        "bias": network.intercepts_[1][0],
    }
    return {f"{name}.{layer}": np.asarray(one, np.float32) for layer, one in layers.items()}
