"""Fitting the tracker's networks to lessons."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import torch
from torch.nn import functional

from memory.errors import SaysoError
from memory.tasks.scene import Scene
from memory.tasks.task import GIVING, Role
from writer.annotator.graph import Network
from writer.tasks import features, network
from writer.tasks.features import padded, traits_of
from writer.tasks.network import FOLLOWINGS, OPENINGS, ROLES
from writer.training.graphs import fit_network, tensor
from writer.training.tasks.lessons import Lesson

NETWORKS, EPOCHS = 4, 3
BATCH = 96
LABELS = 26  # The first numbers of a message's form, which are the annotator's.
NOISE = 0.3  # On those, which are too sure of the chats that it learned from.
LABELS_DROPOUT, WORD_DROPOUT, DROPOUT = 0.25, 0.3, 0.2
TOPIC_NOISE, PAIR_NOISE = 0.04, 0.1
TASK_MISSED = 0.15  # The share of later steps that are shown again without their task.


@dataclass
class Choices:
    """Candidates, each in the row of its message, and which of them are right."""

    rows: list[int] = field(default_factory=list)
    tables: list[Any] = field(default_factory=list)
    terms: list[Sequence[int]] = field(default_factory=list)
    right: list[Any] = field(default_factory=list)

    def add(self, row: int, table: Any, right: Sequence[Any], terms: Sequence[Sequence[int]] = ()) -> None:
        self.rows += [row] * len(table)
        self.tables += list(table)
        self.terms += terms
        self.right += right

    def tensors(self) -> tuple[Any, ...]:
        terms = torch.as_tensor(padded(self.terms))
        return torch.as_tensor(self.rows), tensor(np.array(self.tables)), terms, tensor(np.array(self.right))


class Batch:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        tasks, requests, owners = Choices(), Choices(), Choices()
        openings = []
        for row, lesson in enumerate(lessons):
            scene, by_task = cast(Scene, lesson), {one.task: one for one in lesson.steps}
            followed = [(by_task[key], one) for one in lesson.trails if (key := one.steps[0].task) in by_task]
            opened = [one for one in lesson.steps if one.message == one.opener]
            roles = {Role.ASSIGNS if one.role is Role.ASSIGNS else Role.PROMISES for one in opened}
            openings.append([role in roles if role else not (roles or followed) for role in OPENINGS])
            for channel in dict.fromkeys(one.said[-1].message.channel for one in lesson.trails):
                trails = [one for one in lesson.trails if one.said[-1].message.channel == channel]
                steps = [by_task.get(one.steps[0].task) for one in trails]
                right = [[bool(step and step.role is role) for role in FOLLOWINGS] for step in steps]
                tasks.add(row, features.trail_table(scene, trails), right)
            if opened and lesson.earlier:
                right = [[one.message.seq == opened[0].request] for one in lesson.earlier]
                terms = [traits_of(one).terms for one in lesson.earlier]
                requests.add(row, features.request_table(scene), right, terms)
            given = [(one, None) for one in opened] + [
                (one, its.standing.given.owner) for one, its in followed
            ]
            if given := [one for one in given if one[0].role in (Role.ASSIGNS, Role.HANDS_OVER)]:
                people, table, terms = features.owner_table(scene, given[0][1])
                owners.add(row, table, [[any(one.owner == who for one, _ in given)] for who in people], terms)
        self.form = tensor(np.array([features.form_of(cast(Scene, one)) for one in lessons]))
        self.topic = tensor(np.array([traits_of(one.said).topic for one in lessons]))
        self.terms = torch.as_tensor(padded([traits_of(one.said).terms for one in lessons]))
        self.parent_terms = torch.as_tensor(
            padded([traits_of(one.parent).terms if one.parent else [] for one in lessons])
        )
        self.roles = torch.as_tensor([ROLES.index(one.role) for one in lessons])
        self.openings = tensor(openings)
        self.tasks, self.requests, self.owners = (one.tensors() for one in (tasks, requests, owners))

    @property
    def is_complete(self) -> bool:
        return all(len(rows) for rows, *_ in (self.tasks, self.requests, self.owners))


def to_batches(lessons: Sequence[Lesson], seed: int = 0) -> list[Batch]:
    chance = random.Random(seed)
    mixed = [*lessons, *_without_their_tasks(lessons, chance)]
    chance.shuffle(mixed)
    batches = [Batch(mixed[start : start + BATCH]) for start in range(0, len(mixed), BATCH)]
    # The first must use every layer, as that is when they are made.
    batches.sort(key=lambda one: not one.is_complete)
    if not batches[0].is_complete:
        raise SaysoError(
            "The chats have too few tasks. Training needs promises, assignments and later steps."
        )
    return batches


def fit_tracker(batches: Sequence[Batch], seed: int = 0) -> dict[str, Any]:
    weights: dict[str, Any] = {}
    for number in range(NETWORKS):
        weights |= fit_network(f"tracker{number}", batches, _loss, EPOCHS, seed + number)
    return {name: one.astype(np.float16) for name, one in weights.items()}


def _without_their_tasks(lessons: Sequence[Lesson], chance: random.Random) -> Iterator[Lesson]:
    """A task's start can be missed, erased or older than the bot. Then taking it on or redating opens it."""
    for lesson in lessons:
        step, speaker = next(iter(lesson.steps), None), lesson.said.message.person
        if step and step.message != step.opener and chance.random() < TASK_MISSED:
            trails = [one for one in lesson.trails if one.steps[0].task != step.task]
            lost = [one.standing.given.owner for one in lesson.trails if one not in trails]
            takes = step.role in GIVING and step.owner == speaker and step.role is not Role.HANDS_OVER
            opens = takes or (step.role is Role.REDATES and lost == [speaker])
            anew = step._replace(role=Role.PROMISES, opener=step.message, request=lesson.said.labels.parent)
            yield replace(lesson, trails=trails, steps=[anew] * opens)


def _loss(net: Network, batch: Batch) -> Any:
    def thinned(terms: Any) -> Any:
        return terms * (torch.rand(terms.shape) > WORD_DROPOUT)

    form, terms = batch.form.clone(), thinned(batch.terms)
    form[:, :LABELS] += NOISE * torch.randn(len(form), LABELS)
    form[:, :LABELS] *= torch.rand(len(form), 1) > LABELS_DROPOUT
    topic = batch.topic + TOPIC_NOISE * torch.randn_like(batch.topic)
    states = functional.dropout(network.read(net, form, topic, terms, thinned(batch.parent_terms)), DROPOUT)
    loss = functional.cross_entropy(network.roles(net, states), batch.roles, reduction="sum") / 2
    loss += functional.cross_entropy(network.roles_by_words(net, terms), batch.roles, reduction="sum") / 2
    opening = network.openings(net, states).exp()
    every, right = opening.sum(1), (opening * batch.openings).sum(1)
    rows, table, _, wanted = batch.tasks
    if len(rows):
        following = (
            network.followings(net, states[rows], table + PAIR_NOISE * torch.randn_like(table))
            .clip(max=30)
            .exp()
        )
        every = every.index_add(0, rows, following.sum(1))
        right = right.index_add(0, rows, (following * wanted).sum(1))
    loss += (every.log() - (right + 1e-9).log()).sum()
    for head, (rows, table, terms, wanted) in (
        (network.requests, batch.requests),
        (network.owners, batch.owners),
    ):
        if len(rows):
            raised, none = head(net, states[rows], table, thinned(terms)).exp(), torch.zeros(len(states))
            has_none = none.index_add(0, rows, wanted[:, 0]) == 0
            right = none.index_add(0, rows, raised * wanted[:, 0]) + has_none
            loss += ((1 + none.index_add(0, rows, raised)).log() - (right + 1e-9).log()).sum()
    return loss / BATCH
