"""One evaluation, from a plan to its report."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from bot.config import Settings
from bot.engine import Engine
from bot.evaluation.annotations import annotation_parts
from bot.evaluation.answering import Answerer, WatchedModels, from_sayso
from bot.evaluation.baselines import Retrieval, from_retrieved, from_whole_chat
from bot.evaluation.cache import Cache, key_of
from bot.evaluation.figures import (
    Figure,
    Parts,
    every_message,
    pool,
    question_parts,
    record_parts,
    speakers_of,
)
from bot.evaluation.grading import choice_prompt, correct_letter, judge_prompt, ruled_right
from bot.evaluation.plan import Plan, Stage
from bot.evaluation.reply import System, SystemReply
from bot.evaluation.stores import (
    Progress,
    annotate_messages,
    consolidate_records,
    copy_store,
    open_store,
    stored_annotations,
    write_records,
    written_records,
)
from bot.evaluation.tasks import task_parts
from bot.models import connect
from memory.chat.labelled import Group, Question
from writer.encoders.embedder import OnnxEmbedder
from writer.runtime.prompt import Complete, Prompt, Reply, run_to_end

EVERY_MESSAGE = "every message"
Table = dict[str, dict[str, Figure]]  # By system, then by figure.


@dataclass(frozen=True)
class Scored:
    group: str
    question: Question
    system: System
    reply: SystemReply
    parts: Parts

    def to_json(self) -> dict[str, Any]:
        return {
            "group": self.group,
            "system": self.system,
            **self.question.model_dump(include={"id", "category", "question"}),
            "reference": self.question.model_dump(exclude={"id", "category", "question"}, exclude_none=True),
            "reply": {key: value for key, value in self.reply.model_dump().items() if value is not None},
            "figures": {name: total / n for name, (total, n) in self.parts.items() if n},
        }


@dataclass(frozen=True)
class Report:
    folder: str
    validation: bool  # Only the folder's validation groups were scored.
    stage: Stage
    model: str | None  # The Writer's, or None if no record was written.
    answer_model: str | None  # None if no answer was worded.
    judge_model: str | None
    embedder: str
    seed: int
    groups: list[dict[str, Any]]
    annotator: Table
    records: Table
    systems: Table
    categories: dict[str, Table]
    full_context_skipped: int  # Questions whose chat did not fit the model.


@dataclass
class Evaluation:
    plan: Plan
    settings: Settings
    models: WatchedModels
    cache: Cache
    progress: Progress

    def run(self, on_scored: Callable[[Scored], None]) -> Report:
        plan, cache = self.plan, self.cache
        systems, groups = plan.systems(), plan.groups()
        records: dict[str, list[Parts]] = defaultdict(list)
        annotations: list[Parts] = []
        described = [self._prepare(group, annotations, records) for group in groups]
        asked = sum(len(group.questions) for group in groups)
        scored: list[Scored] = []
        if asked:
            with self.progress("Answering") as update:
                update(0, asked * len(systems))
                for done, one in enumerate((one for group in groups for one in self._answer(group)), 1):
                    if one:
                        scored.append(one)
                        on_scored(one)
                    update(done, asked * len(systems))
        return Report(
            folder=str(plan.folder),
            validation=plan.validation,
            stage=plan.stage,
            model=cache.writer_model[0] if Stage.WRITTEN in map(plan.stage_of, groups) else None,
            answer_model=cache.answer_model[0] if asked and not plan.fast else None,
            judge_model=plan.judge.model if plan.judge else None,
            embedder=self.settings.models.embedder,
            seed=plan.seed,
            groups=described,
            annotator={System.SAYSO: pool(annotations, plan.seed)} if annotations else {},
            records={name: pool(parts, plan.seed) for name, parts in records.items()},
            systems=self._table(scored),
            categories={
                category: self._table([one for one in scored if one.question.category == category])
                for category in sorted({one.question.category for one in scored})
            },
            full_context_skipped=asked * len(systems) - len(scored),
        )

    def _prepare(
        self, group: Group, annotations: list[Parts], records: dict[str, list[Parts]]
    ) -> dict[str, Any]:
        """Fill the group's store, add its figures to `annotations` and `records`, and describe it."""
        stage = self.plan.stage_of(group)
        folder, final = self.cache.store_folder(group, stage), self.cache.final_folder(group, stage)
        with open_store(folder, group, self.settings, self.models) as engine:
            if stage is not Stage.IMPORTED:
                annotate_messages(engine, group.name, self.progress)
            if group.labels:
                annotations.append(annotation_parts(stored_annotations(engine.memory), group.labels))
            if group.tasks is not None:
                found = list(engine.memory.tasks.find(engine.memory.operator_audience()))
                annotations.append(task_parts(found, group.tasks))
            if stage is Stage.WRITTEN:
                write_records(engine, group.name, self.progress)
            written = written_records(engine.memory)
            if final != folder:
                copy_store(engine.memory, final)
        if final != folder:
            with open_store(final, group, self.settings, self.models) as engine:
                consolidate_records(engine, group.name, self.progress)
                written = written_records(engine.memory)
        if group.records:
            records[System.SAYSO].append(record_parts(written, group))
            records[EVERY_MESSAGE].append(record_parts(every_message(group), group))
        return {
            "name": group.name,
            "store": str(final),
            "messages": len(group.messages),
            "records": len(written),
            "questions": len(group.questions),
        }

    def _answer(self, group: Group) -> Iterator[Scored | None]:
        if not group.questions:
            return
        speakers, retrieval = speakers_of(group), Retrieval(group.messages, OnnxEmbedder())
        for system in self.plan.systems():
            with ExitStack() as stack:
                answerer = self._answerer(system, group, retrieval, stack)
                for question in group.questions:
                    reply = (answerer.fast if self.plan.fast else answerer.worded)(question.question)
                    if reply is None:
                        yield None
                        continue
                    parts = question_parts(question, reply, speakers) | self._grades(question, reply)
                    yield Scored(group.name, question, system, reply, parts)

    def _answerer(self, system: System, group: Group, retrieval: Retrieval, stack: ExitStack) -> Answerer:
        models, cache, complete = self.models, self.cache, self.models.answering.complete
        stage = self.plan.stage if system in (System.SAYSO, System.SYSTEM2) else Stage.IMPORTED
        folder = cache.final_folder(group, stage)

        def engine() -> Engine:
            return stack.enter_context(open_store(folder, group, self.settings, models))

        if system in (System.SAYSO, System.SYSTEM1):
            key = key_of(folder.name, cache.answer_code)
            return Answerer(partial(from_sayso, engine(), models), key, models, cache)
        key = key_of(folder.name, cache.baseline_code, system)
        if system is System.FULL:
            return Answerer(partial(from_whole_chat, group.messages, complete), key, models, cache)
        if system is System.SYSTEM2:
            behind_records = partial(retrieval.behind_records, engine().memory)
            return Answerer(partial(from_retrieved, behind_records, complete), key, models, cache)
        retrieve = retrieval.bm25 if system is System.BM25 else retrieval.dense
        return Answerer(partial(from_retrieved, retrieve, complete), key, models, cache)

    def _grades(self, question: Question, reply: SystemReply) -> Parts:
        parts: Parts = {}
        if reply.answer is None:
            return parts
        if question.options and not self.plan.fast:
            prompt, model = choice_prompt(question, reply.answer), self.cache.answer_model
            chosen = None if reply.abstained else self._graded(prompt, model, self.models.answering.complete)
            parts["choice_accuracy"] = (chosen is not None and chosen.opening == correct_letter(question), 1)
        if question.answer and (judge := self.plan.judge):
            with closing(connect(judge)) as endpoint:
                verdict = self._graded(
                    judge_prompt(question, reply.answer),
                    (judge.model, judge.url),
                    lambda prompts: run_to_end(endpoint.steps(prompts)),
                )
            parts["judged_accuracy"] = (ruled_right(verdict), 1)
        return parts

    def _graded(self, prompt: Prompt, model: tuple[str, str], complete: Complete) -> Reply:
        key = key_of(model, prompt.preamble.turns(prompt.text))
        if kept := self.cache.get(key):
            return Reply(**kept)
        (reply,) = complete([prompt])
        self.cache.put(key, asdict(reply))
        return reply

    def _table(self, scored: list[Scored]) -> Table:
        parts = {system: [one.parts for one in scored if one.system is system] for system in System}
        return {system: pool(units, self.plan.seed) for system, units in parts.items() if units}
