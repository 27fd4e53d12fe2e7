"""Rollouts: a whole history through the serving Writer into a throwaway store, and then its questions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from memory.chat.labelled import Group, IdealRecord, Question
from memory.discussions.annotating import annotate_all
from memory.query.answer import Answer
from memory.query.ask import ask
from memory.query.compose import Composer
from memory.query.separate import Ranking
from memory.records.scoring import as_ideal
from memory.store import Memory
from memory.types import Embedder
from memory.writing.apply import Tally, apply
from memory.writing.job import Job
from memory.writing.prepare import prepare
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.labels import Label
from writer.notes.writer import ModelWriter
from writer.ranking.ranker import TrainedRanker
from writer.runtime.prompt import Complete, Prompt, Reply
from writer.training.cached import CachedEmbedder, CachedReader, shipped_filter
from writer.training.examples import throwaway_store
from writer.training.grpo.rewards import evenly_spaced, evidence_recall
from writer.training.grpo.sampling import Sampling
from writer.wording import word

Judge = Callable[[Sequence[tuple[Question, str]]], list[bool]]  # Whether each answer is right.


class Player(Protocol):
    def __call__(self, prompts: Sequence[Prompt]) -> list[Reply]: ...

    def take(self) -> list[Sampling]: ...


@dataclass(frozen=True)
class History:
    """What all the rollouts of a chat have in common."""

    group: Group
    questions: list[Question]
    prompts: list[Prompt]  # For its notes, which do not depend on the store.
    system1: list[float]  # How right each answer is before any record is written.


@dataclass(frozen=True)
class Writing:
    samplings: list[Sampling]
    tally: Tally
    seen: frozenset[str]  # The messages so far.
    store: list[IdealRecord]  # Every record so far, superseded ones included.
    worded: int = 0  # The segment's records that kept the policy's wording.


@dataclass(frozen=True)
class Answering:
    samplings: list[Sampling]
    correct: float
    cited: frozenset[str]
    credited: frozenset[str]  # Those whose words it gives.


@dataclass(frozen=True)
class Rollout:
    segments: list[Writing]
    correct: list[float]  # Of each question's fast reply.
    worded: list[Answering]  # Empty unless the policy plays the answerer too.


class Environment:
    def __init__(self, embedder: Embedder, judge: Judge | None = None) -> None:
        self._embedder, self._judge = CachedEmbedder(embedder), judge
        self._saliency, self._annotator = shipped_filter(), TrainedAnnotator()
        self._ranking = Ranking(TrainedRanker(self._annotator, CachedReader()))
        self._verdicts: dict[tuple[str, str, str], bool] = {}
        self._histories: dict[str, History] = {}

    def history(self, group: Group) -> History:
        if group.name not in self._histories:
            prompts: list[Prompt] = []

            def skip(asked: Sequence[Prompt]) -> list[Reply]:
                prompts.extend(asked)
                return [Reply(Label.SKIP)] * len(asked)

            questions = evenly_spaced([one for one in group.questions if self._judge or one.evidence])
            with self._store(group) as memory:
                system1 = self._correct(memory, questions, self._ask(memory, questions))
                for _ in self._write(memory, skip):
                    pass
            self._histories[group.name] = History(group, questions, prompts, system1)
        return self._histories[group.name]

    def roll_out(self, history: History, player: Player, *, words_answers: bool = False) -> Rollout:
        segments, seen, questions = [], frozenset[str](), history.questions
        with self._store(history.group) as memory:
            for job, tally in self._write(memory, player):
                new = {item.message.id for item in job.items}
                seen |= new
                chains = memory.records.all(memory.operator_audience())
                store = [as_ideal(record) for chain in chains for record in chain]
                worded = sum(one.from_ids[0] in new and not one.content.startswith("“") for one in store)
                segments.append(Writing(player.take(), tally, seen, store, worded))
            answers = self._ask(memory, questions)
            correct = self._correct(memory, questions, answers)
            replies = self._word(memory, questions, answers, player) if words_answers else []
        return Rollout(segments, correct, replies)

    @contextmanager
    def _store(self, group: Group) -> Iterator[Memory]:
        with throwaway_store(group, self._embedder) as memory:
            while memory.indexing.embed_batch():  # Searches scan these, so Chroma need not start.
                pass
            sum(annotate_all(memory, self._annotator))
            yield memory

    def _write(self, memory: Memory, complete: Complete) -> Iterator[tuple[Job, Tally]]:
        writer = ModelWriter(complete, lambda: "policy", sparing=False)
        writer.saliency = self._saliency
        memory.segments.close_ready()
        while segment := memory.segments.next():
            job = prepare(memory, segment)
            yield job, apply(memory, segment, job, writer.write(job))

    def _ask(self, memory: Memory, questions: Sequence[Question]) -> list[Answer]:
        audience = memory.operator_audience()
        return [ask(memory, audience, one.question, ranking=self._ranking) for one in questions]

    def _word(
        self, memory: Memory, questions: Sequence[Question], answers: Sequence[Answer], player: Player
    ) -> list[Answering]:
        played = [(word(answer, player), player.take()) for answer in answers]
        correct = self._correct(memory, questions, [answer for answer, _ in played])
        return [
            Answering(
                samplings, right, _cited(answer), frozenset(s.message.speaker for s in answer.statements())
            )
            for (answer, samplings), right in zip(played, correct, strict=True)
        ]

    def _correct(
        self, memory: Memory, questions: Sequence[Question], answers: Sequence[Answer]
    ) -> list[float]:
        pairs = list(zip(questions, answers, strict=True))
        if self._judge is None:
            return [evidence_recall(_cited(answer), question.evidence) for question, answer in pairs]
        # One verdict for one answer, so that the judge's whims cannot pass for an advantage.
        keys = [(question.question, question.answer, _text(memory, answer)) for question, answer in pairs]
        if new := {
            key: (one, key[2]) for key, one in zip(keys, questions, strict=True) if key not in self._verdicts
        }:
            self._verdicts.update(zip(new, self._judge(list(new.values())), strict=True))
        return [float(self._verdicts[key]) for key in keys]


def _cited(answer: Answer) -> frozenset[str]:
    """The messages that make its claims. Their context is left out, or citing more would always pay."""
    return frozenset(statement.message.id for statement in answer.statements())


def _text(memory: Memory, answer: Answer) -> str:
    lines = Composer(memory.policy.timezone, answer.anchor.language).lines(answer)
    return "\n".join(
        f"{line.label}: " * bool(line.label) + " ".join(span.text for span in line.spans) for line in lines
    )
