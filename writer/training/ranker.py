"""Training the query scorers on labelled chats."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from memory.query.anchor import Anchor, Asking, anchor
from memory.query.features import Features
from memory.query.pool import Pool
from memory.query.scorers import Scorers
from memory.query.separate import gather_features, question_features
from memory.reference import Group, Question
from memory.store import Memory
from memory.types import GROUP, Embedder, Kind, Message, Vectors
from memory.writing.job import Passage
from writer.quoting import quotation
from writer.training.examples import throwaway_store

# A small Writer's faults, so that the scorers trust records no more than they deserve.
MISSED = 0.15
SPURIOUS = 0.15
UNLABELLED = 0.45  # The share of messages given a record, in chats that have no ideal ones.
MISFILED = 0.1
UNLINKED = 0.3
QUOTED = 0.55
WITH_CONTEXT = 0.8
WRITTEN_SHARES = (1.0, 1.0, 0.6)  # The Writer is sometimes behind.
BORROWED = 5
NETWORKS = 3
HIDDEN = 24


@dataclass
class Case:
    group: Group
    question: Question
    anchor: Anchor
    pool: Pool
    features: Features
    table: Vectors


def train_ranker(groups: Sequence[Group], embedder: Embedder, out: Path, seed: int = 0) -> None:
    cases = [
        case
        for group in groups
        for case in cases_of(group, groups, embedder, random.Random(f"{seed}{group.name}"))
    ]
    with out.open("wb") as file:
        np.savez_compressed(file, **fit_scorers(cases, seed))


def cases_of(
    group: Group, others: Sequence[Group], embedder: Embedder, chance: random.Random
) -> Iterator[Case]:
    """Each question twice: before any record is written, and after."""
    questions = [*group.questions, *_unanswerable(group, others, chance)]
    with throwaway_store(group, embedder) as memory:
        memory.indexing.catch_up()
        audience = memory.operator_audience()
        for written in (False, True):
            if written:
                write_flawed_records(memory, group, chance, chance.choice(WRITTEN_SHARES))
            for question in questions:
                anchored = anchor(memory, audience, question.question, Asking())
                pool, features = gather_features(memory, audience, anchored)
                if features:
                    yield Case(group, question, anchored, pool, features, features.table())


def fit_scorers(cases: Sequence[Case], seed: int) -> dict[str, Any]:
    weights = _fit_messages("first", cases, seed)
    cases = [
        replace(one, table=one.features.refine(one.table, Scorers(weights).odds("first", one.table)))
        for one in cases
    ]
    for name in ("evidence", "view", "topic"):
        weights |= _fit_messages(name, cases, seed)
    scorers = Scorers(weights)
    signs = [
        question_features(one.anchor, one.pool, one.features, scorers.odds("evidence", one.table))
        for one in cases
    ]
    answerable = np.array([bool(one.question.evidence) for one in cases])
    return weights | _fit_networks("answerable", np.array(signs), answerable, seed)


def write_flawed_records(memory: Memory, group: Group, chance: random.Random, share: float = 1) -> None:
    messages = memory.messages.get(memory.operator_audience(), (message.id for message in group.messages))
    accounts = {message.speaker: message.account for message in messages.values()}
    ideal = {record.from_ids[0]: record for record in group.records}
    chains: dict[str, str | None] = {}
    with memory.db.transaction():
        for message in sorted(messages.values(), key=lambda one: one.order)[: int(share * len(messages))]:
            memory.db.execute("UPDATE messages SET waiting = 0 WHERE seq = ?", message.seq)
            record = ideal.get(message.id)
            owner, kind, content = (
                message.speaker,
                chance.choice([Kind.STANCE, Kind.FACT]),
                _quoted(message, messages, chance),
            )
            chain = None
            if record and chance.random() > MISFILED:
                owner, kind = record.owner, record.kind
                content = content if chance.random() < QUOTED else record.content
                chain = chains.get(record.supersedes or "") if chance.random() > UNLINKED else None
            if chance.random() < (1 - MISSED if record else SPURIOUS if ideal else UNLABELLED):
                vector = memory.indexing.embed([content])[0]
                account = None if owner == GROUP else accounts.get(owner, message.account)
                chain = memory.records.add(
                    [message], account, kind, content, vector, model="ideal", chain=chain
                )
            if record:
                chains[record.id] = chain


def _quoted(message: Message, messages: dict[str, Message], chance: random.Random) -> str:
    parent = messages.get(message.thread or "")
    context = [Passage(parent, parent.text)] if parent and chance.random() < WITH_CONTEXT else []
    return quotation(Passage(message, message.text), context, "") or message.text


def _unanswerable(group: Group, others: Sequence[Group], chance: random.Random) -> Iterator[Question]:
    """Other teams' questions, and this team's with the wrong person named."""
    foreign = [
        one
        for other in others
        if other is not group
        for one in other.questions
        if one.category != "unanswerable"
    ]
    for question in chance.sample(foreign, min(BORROWED, len(foreign))):
        yield Question(id="borrowed", question=question.question)
    speakers = sorted({message.speaker for message in group.messages})
    for question in group.questions:
        named = [name for name in speakers if name in question.question]
        if question.category == "person" and len(named) == 1 and len(speakers) > 1:
            wrong = chance.choice([name for name in speakers if name != named[0]])
            yield Question(id="misnamed", question=question.question.replace(named[0], wrong))


def _wanted(case: Case) -> dict[str, set[str]]:
    question = case.question
    if not question.evidence:
        return {}
    if question.people is None:
        return {"first": {*question.evidence, *question.stale}, "evidence": set(question.evidence)}
    current = {id_ for ids in question.people.values() for id_ in ids}
    views = current | set(question.stale)
    topics = [record.topic for record in case.group.records if record.from_ids[0] in views]
    topic = max(topics, key=topics.count, default=None)
    on_topic = {record.from_ids[0] for record in case.group.records if topic and record.topic == topic}
    return {"first": views | on_topic, "evidence": current, "view": views, "topic": views | on_topic}


def _fit_messages(name: str, cases: Sequence[Case], seed: int) -> dict[str, Any]:
    labelled = [(case, wanted) for case in cases if (wanted := _wanted(case).get(name))]
    labels = [message.id in wanted for case, wanted in labelled for message in case.features.messages]
    return _fit_networks(name, np.concatenate([case.table for case, _ in labelled]), np.array(labels), seed)


def _fit_networks(name: str, table: Vectors, labels: Any, seed: int) -> dict[str, Any]:
    """Average a linear model with a few small networks, folded into one hidden layer."""
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.05
    scaled = (table - mean) / spread
    linear = LogisticRegression(max_iter=300).fit(scaled, labels)
    epochs = max(4, 1_000_000 // len(table))
    networks = [
        MLPClassifier(
            (HIDDEN,),
            alpha=0.05,
            batch_size=min(512, len(table)),
            learning_rate_init=3e-3,
            random_state=seed + n,
        )
        for n in range(NETWORKS)
    ]
    for network in networks:
        for _ in range(min(epochs, 80)):
            network.partial_fit(scaled, labels, classes=[False, True])
    share = 1 / (NETWORKS + 1)
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    direct = share * linear.coef_[0] / spread
    biases = linear.intercept_[0] + sum(network.intercepts_[1][0] for network in networks)
    fitted = {
        "linear": direct,
        "bias": share * biases - mean @ direct,
        "hidden": hidden,
        "hidden_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        "out": share * np.hstack([network.coefs_[1][:, 0] for network in networks]),
    }
    return {f"{name}.{part}": np.asarray(values, dtype=np.float32) for part, values in fitted.items()}
