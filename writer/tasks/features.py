"""A message, and how it stands to tasks, to earlier messages and to people, as numbers."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from memory.discussions.labels import Act
from memory.language.text import commonness, fold, stem, words
from memory.tasks.scene import NAME, Said, Scene, Trail
from memory.tasks.task import GIVING, Role, Status
from memory.types import Vectors
from writer.annotator import cues, state
from writer.annotator.graph import Array
from writer.annotator.pairs import COMMON

BUCKETS = 8192  # For words and pairs of words. The first is for padding.
MOST_TERMS = 64
RARE = 3.9  # A Zipf frequency. Rarer words name a task's subject, and say nothing of a message's role.
FORM = 35
_TOKEN = re.compile(r"[^\W_]+|[?!:,#✅👍]")


class Traits:
    """Of one message by itself."""

    def __init__(self, said: Said) -> None:
        self._sentences, labels = said.sentences, said.labels
        self.topic, text = labels.state[state.TOPIC], " ".join(said.sentences)
        self.words = words(text)
        self.form = np.array(
            [
                *np.log(labels.acts + 0.01) / 2 + 1,
                *np.tanh(labels.state[cues.OF_MESSAGES] / 4),
                *(labels.agreement, math.log1p(len(self.words)) / 2 - 1, "?" in text, any(said.deadlines)),
                *(bool(said.named), any(one.addressed for one in said.named), bool(said.assigned)),
                labels.message.thread is not None,
                text.startswith(NAME),
            ],
            np.float32,
        )

    @cached_property
    def by_sentence(self) -> list[list[int]]:
        return [_terms(["^", *_tokens(one), "$"]) for one in self._sentences]

    @cached_property
    def terms(self) -> list[int]:
        return list(dict.fromkeys(term for terms in self.by_sentence for term in terms))[:MOST_TERMS]

    @cached_property
    def telling(self) -> dict[str, float]:
        rarity = {word: min(COMMON + 0.5 - commonness(word), 3) for word in self.words if word != NAME}
        return {stem(word): weight for word, weight in rarity.items() if weight > 0.3}


_traits: WeakKeyDictionary[Said, Traits] = WeakKeyDictionary()


def traits_of(said: Said) -> Traits:
    return _traits.get(said) or _traits.setdefault(said, Traits(said))


def padded(rows: Sequence[Sequence[int]]) -> Array:
    table = np.zeros((len(rows), max(map(len, rows), default=0) or 1), np.int64)
    for at, row in enumerate(rows):
        table[at, : len(row)] = row
    return table


def form_of(scene: Scene) -> Vectors:
    """The message's own, its parent's, and how the two stand."""
    said, parent = scene.said, scene.parent
    own = traits_of(said)
    if parent is None:
        return np.concatenate([own.form, np.zeros(FORM + 6, np.float32)])
    between = [
        *(1, parent.message.person == said.message.person, _names(parent, said.message.person)),
        *(_names(said, parent.message.person), _elapsed(said, parent), own.topic @ traits_of(parent).topic),
    ]
    return np.array([*own.form, *traits_of(parent).form, *between], np.float32)


def trail_table(scene: Scene, trails: Sequence[Trail]) -> Vectors:
    """A row for each of one channel's tasks, the latest first."""
    said, parent, message = scene.said, scene.parent, scene.said.message
    own, recent = traits_of(said), [one.message.seq for one in scene.earlier]
    answered = traits_of(parent) if parent else None
    vocabularies = [{term for one in trail.said for term in traits_of(one).telling} for trail in trails]
    uses = Counter(term for vocabulary in vocabularies for term in vocabulary)
    # A report on a task tends to come out of the blue.
    fits_the_talk = max((own.topic @ traits_of(one).topic for one in scene.earlier[-4:]), default=0)
    pause = _elapsed(said, scene.earlier[-1]) if scene.earlier else 2
    goes_on = any(one.labels.discussion == said.labels.discussion for one in scene.earlier)
    setting, rows, open_before = (2 * fits_the_talk, pause, goes_on), [], 0
    for trail, vocabulary in zip(trails, vocabularies, strict=True):
        standing, last, seqs = trail.standing, trail.said[-1], {one.message.seq for one in trail.said}
        owner, is_open = standing.given.owner, standing.status is Status.OPEN
        owns = owner == message.person
        topics = np.array([traits_of(one).topic for one in trail.said])
        likeness, mean = topics @ own.topic, topics.sum(axis=0)
        shared = {term: weight for term, weight in own.telling.items() if term in vocabulary}
        days_left = (standing.due - said.day).days if standing.due else None
        back = len(recent) - recent.index(last.message.seq) if last.message.seq in recent else math.inf
        rows.append(
            [
                *(owns, owns and is_open, 2 * likeness.max(), math.log1p(sum(shared.values())) / 2),
                *(2 * likeness[0], 2 * likeness[-1], 2 * mean @ own.topic / (np.linalg.norm(mean) + 1e-6)),
                math.log1p(sum(weight / uses[term] for term, weight in shared.items())) / 2,
                sum(shared.values()) / (sum(own.telling.values()) + 1),
                any(term in vocabulary for term in map(stem, own.words[:2])),
                2 * (topics @ answered.topic).max() if answered else 0,
                math.log1p(_shared(answered, vocabulary)) / 2 if answered else 0,
                *(said.labels.parent in seqs, said.labels.parent == last.message.seq),
                bool(parent and parent.labels.parent in seqs),
                bool(parent and parent.message.person == owner),
                any(one.labels.parent == said.labels.parent for one in trail.said) and parent is not None,
                any(message.thread in (one.message.id, one.message.thread or "") for one in trail.said),
                any(one.labels.discussion == said.labels.discussion for one in trail.said),
                any(one.message.person == message.person for one in trail.said) and not owns,
                any(one.message.person == owner for one in trail.said),
                *(_names(said, owner), _names(last, message.person), last.message.channel != message.channel),
                *(
                    _elapsed(said, last),
                    min(_elapsed(said, last), 1),
                    _elapsed(said, trail.said[0]),
                    1 / back,
                ),
                *(is_open, owns and is_open and not open_before, owns * math.log1p(open_before)),
                *(standing.latest.role is role for role in (*GIVING, Role.REDATES, Role.PROGRESS)),
                *(days_left is not None, math.tanh((days_left or 0) / 3), days_left in (-1, 0)),
                standing.due is not None and standing.due in said.deadlines,
                any(one > (standing.due or said.day) for one in said.deadlines if one),
                *(last.labels.probability(act) for act in (Act.QUESTION, Act.COMMITMENT)),
                any(_names(said, one.message.person) for one in trail.said if one.message.person != owner),
                any(_names(one, each.person) for one in trail.said for each in said.named),
                any(one.labels.discussion == parent.labels.discussion for one in trail.said) if parent else 0,
                *(math.log1p(len(vocabulary)) / 2, 2 * (likeness.max() - fits_the_talk), *setting),
            ]
        )
        open_before += owns and is_open
    table = np.array(rows, np.float32)
    # How each compares with its rivals, in likeness and in shared words.
    rivals = [table[:, 2:4] - (table[:, 2:4] * among).max(axis=0) for among in (1, table[:, 1:2])]
    return np.column_stack([table, *rivals, np.full(len(rows), math.log1p(open_before))]).astype(np.float32)


def request_table(scene: Scene) -> Vectors:
    """A row for each earlier message, which may say what this one takes on."""
    said, message, own = scene.said, scene.said.message, traits_of(scene.said)
    taken = {one.message.seq for trail in scene.trails for one in trail.said}
    rows = [
        [
            *(one.message.seq == said.labels.parent, one.message.id == message.reply_to, 1 / back),
            bool(scene.parent and scene.parent.labels.parent == one.message.seq),
            *(one.labels.discussion == said.labels.discussion, one.message.person == message.person),
            *(_names(one, message.person), _names(said, one.message.person), _elapsed(said, one)),
            *(2 * own.topic @ traits_of(one).topic, math.log1p(_shared(own, traits_of(one).telling))),
            *(math.log1p(sum(traits_of(each).telling.values())) / 2 for each in (one, said)),
            *(one.message.seq in taken, one.labels.probability(Act.QUESTION)),
            *traits_of(one).form,
        ]
        for back, one in zip(range(len(scene.earlier), 0, -1), scene.earlier, strict=True)
    ]
    return np.array(rows, np.float32)


def owner_table(scene: Scene, holder: int | None) -> tuple[list[int], Vectors, list[list[int]]]:
    """Those to whom a message may give a task, with a row and the words around the name for each."""
    said, speaker = scene.said, scene.said.message.person
    answered = scene.parent.message.person if scene.parent else None
    others = [one.message.person for one in reversed(scene.earlier) if one.message.person != speaker]
    named = list(dict.fromkeys(one.person for one in said.named))
    people = list(dict.fromkeys(filter(None, (speaker, holder, answered, *others[:1], *named[:6]))))
    rows, terms = [], []
    for person in people:
        namings = [one for one in said.named if one.person == person]
        rows.append(
            [
                *(person == speaker, person == holder, person == answered, person in others[:1]),
                *(bool(namings), [person] == named, person in named[:1], person in named[-1:]),
                *(any(one.addressed for one in namings), person in dict(said.assigned), bool(named)),
                *(holder is None, holder == speaker, bool(scene.parent and _names(scene.parent, person))),
            ]
        )
        around = [
            [*["^", *_tokens(one.before)][-2:], "@", *[*_tokens(one.after), "$"][:2]] for one in namings
        ]
        terms.append([term for tokens in around[:3] for term in _terms(tokens)])
    return people, np.array(rows, np.float32), terms


def _tokens(text: str) -> list[str]:
    found = _TOKEN.findall(fold(text).replace("'", ""))
    return [_shape(one) if one.isalnum() and one != NAME else one for one in found]


def _shape(word: str) -> str:
    """Only the ending of a rare word tells anything: "deployed", "deploying"."""
    if any(map(str.isdigit, word)):
        return "0"
    if commonness(word) >= RARE or commonness(f"{word[:-2]}'{word[-2:]}") >= RARE:
        return word
    return next((f"-{ending}" for ending in ("ed", "ing") if word.endswith(ending)), "-")


def _terms(tokens: Sequence[str]) -> list[int]:
    endings = [
        f"-{ending}" if word.endswith(ending) else word for word in tokens[1:2] for ending in ("ed", "ing")
    ]
    found = (*tokens, *map(" ".join, pairwise(tokens)), *(f"^^{one}" for one in endings if one[0] == "-"))
    return [1 + zlib.crc32(one.encode()) % (BUCKETS - 1) for one in found]


def _names(said: Said, person: int | None) -> bool:
    return any(one.person == person for one in said.named)


def _elapsed(later: Said, earlier: Said) -> float:
    return math.log1p(max(later.message.ts - earlier.message.ts, 0) / 60) / 4


def _shared(traits: Traits, vocabulary: Iterable[str]) -> float:
    return sum(traits.telling.get(term, 0) for term in vocabulary)
