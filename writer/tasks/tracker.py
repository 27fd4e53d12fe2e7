"""The trained tracker. It runs no encoder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from memory.discussions.labels import Act
from memory.tasks.scene import Said, Scene, Trail
from memory.tasks.task import GIVING, Role, Step
from writer.annotator.graph import Array, Network, softmax
from writer.encoders.adapted import read_weights
from writer.tasks import features, network
from writer.tasks.features import padded, traits_of
from writer.tasks.network import FOLLOWINGS, OPENINGS, ROLES

WEIGHTS = Path(__file__).parents[1] / "encoders/weights/tracker.npz"
MAY_MATTER = 0.005  # The probability of any role, below which a message is not compared with tasks.
EAGER_TO_OPEN, EAGER_TO_FOLLOW = 1.3, 2.5  # Their probabilities are multiplied by these.
SURE_REQUEST = 0.4  # The wrong one would make a task say what nobody meant.
FROM_ELSEWHERE = (Role.REDATES, Role.PROGRESS, Role.DONE, Role.DROPS)  # What an owner can say in any channel.


class TrainedTracker:
    def __init__(self, path: Path = WEIGHTS) -> None:
        self._path = path

    @cached_property
    def networks(self) -> list[Network]:
        """Several, trained alike. Their logits are averaged."""
        weights = read_weights(self._path)
        return [Network(weights, name) for name in sorted({name.partition(".")[0] for name in weights})]

    def steps(self, scene: Scene) -> list[Step]:
        return _Reading(self.networks, scene).steps()


class _Reading:
    def __init__(self, networks: Sequence[Network], scene: Scene) -> None:
        self._networks, self._scene, self._message = networks, scene, scene.said.message
        own, parent = traits_of(scene.said), traits_of(scene.parent).terms if scene.parent else []
        inputs = (features.form_of(scene)[None], own.topic[None], padded([own.terms]), padded([parent]))
        self._states = [network.read(one, *inputs) for one in networks]

    def steps(self) -> list[Step]:
        said, seq = self._scene.said, self._message.seq
        if not said.assigned and softmax(self._mean(network.roles))[0, 0] > 1 - MAY_MATTER:
            return []
        by_channel = defaultdict(list)
        for one in self._scene.trails:
            by_channel[one.said[-1].message.channel].append(one)
        role, trail = self._choice(by_channel.pop(self._message.channel, []))
        if said.assigned and (trail is None or len(said.assigned) > 1):
            items = enumerate(said.assigned, 1)
            return [Step(seq, Role.ASSIGNS, seq, part, owner, sentence=at) for part, (owner, at) in items]
        if role:
            return self._following(role, trail) if trail else self._opening(role)
        elsewhere = map(self._choice, by_channel.values())
        return [
            step
            for role, trail in elsewhere
            if role and trail and role in FROM_ELSEWHERE
            for step in self._following(role, trail)
        ]

    def _choice(self, trails: Sequence[Trail]) -> tuple[Role | None, Trail | None]:
        logits = self._mean(network.openings)[0]
        if trails:
            logits = np.append(
                logits, self._mean(network.followings, features.trail_table(self._scene, trails))
            )
        shares = softmax(logits)
        opening, following = shares[1 : len(OPENINGS)], shares[len(OPENINGS) :].reshape(-1, len(FOLLOWINGS))
        nothing, new = shares[0], EAGER_TO_OPEN * opening.sum()
        old = (EAGER_TO_FOLLOW * following.sum(axis=1)).tolist()
        if old and max(old) > max(nothing, new):
            best = int(np.argmax(old))
            return FOLLOWINGS[following[best].argmax()], trails[best]
        return OPENINGS[1 + opening.argmax()] if new > nothing else None, None

    def _opening(self, role: Role) -> list[Step]:
        scene, seq = self._scene, self._message.seq
        owner = self._owner(None) if role is Role.ASSIGNS else self._message.person
        if owner is None:
            return []
        step = Step(seq, role, seq, owner=owner, sentence=self._sentence(scene.said, GIVING))
        if scene.earlier:
            terms = padded([traits_of(one).terms for one in scene.earlier])
            logits = self._mean(network.requests, features.request_table(scene), terms)
            if softmax(np.append(logits, 0))[:-1].max() > SURE_REQUEST:
                request = scene.earlier[logits.argmax()]
                sentence = self._sentence(request, (Role.ASKS, Role.ASSIGNS))
                if request.sentences and not request.labels.hides_a_paste:
                    step = step._replace(request=request.message.seq, request_sentence=sentence)
        return [step]

    def _following(self, role: Role, trail: Trail) -> list[Step]:
        holder, owner = trail.standing.given.owner, None
        is_another = role is Role.ACCEPTS and holder not in (None, self._message.person)
        if is_another and self._scene.said.labels.act is not Act.COMMITMENT:
            return []  # An onlooker's "fine by me" takes nothing on.
        if role in GIVING:
            owner = self._message.person if role is Role.ACCEPTS else self._owner(holder) or holder
        sentence = self._sentence(self._scene.said, (role,))
        return [Step(self._message.seq, role, *trail.steps[0].task, owner, sentence=sentence)]

    def _owner(self, holder: int | None) -> int | None:
        people, table, terms = features.owner_table(self._scene, holder)
        logits = self._mean(network.owners, table, padded(terms))
        return people[logits.argmax()] if logits.max() > 0 else None

    def _sentence(self, said: Said, roles: Sequence[Role]) -> int:
        """The one that is worded most like a message with such a role."""
        if len(said.sentences) < 2:
            return 0
        terms = padded(traits_of(said).by_sentence)
        shares = softmax(np.mean([network.roles_by_words(one, terms) for one in self._networks], axis=0))
        return int(shares[:, [ROLES.index(role) for role in roles]].sum(axis=1).argmax())

    def _mean(self, head: Callable[..., Array], *inputs: Array) -> Array:
        pairs = zip(self._networks, self._states, strict=True)
        return sum(head(one, states, *inputs) for one, states in pairs) / len(self._states)
