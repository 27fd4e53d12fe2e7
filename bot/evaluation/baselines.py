"""What Sayso is compared with: plain retrieval, and one free call to the same model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import bm25s
import numpy as np
import Stemmer

from bot.evaluation.reply import PersonRow, SystemReply
from memory.chat.plain import PlainMessage
from memory.language.dates import iso
from memory.language.text import one_line
from memory.store import Memory
from memory.types import Embedder, Vectors
from writer.runtime.prompt import Complete, ModelError, Preamble, Prompt, Reply

TOP = 20
ANSWER_TOKENS = 128
UNKNOWN = "Unknown"
ANSWER = Preamble(
    "Answer the question briefly, from the chat messages alone, and say who said what. "
    f"If the messages do not answer it, write {UNKNOWN}."
)

Retrieve = Callable[[str], list[PlainMessage]]


class Retrieval:
    """Top 20 of `speaker: text`, best first."""

    def __init__(self, messages: Sequence[PlainMessage], embedder: Embedder) -> None:
        self._messages, self._embedder = messages, embedder
        self._texts = [f"{message.speaker}: {message.text}" for message in messages]

    def bm25(self, question: str) -> list[PlainMessage]:
        (tokens,) = _stemmed([question])
        return self._best(self._words.get_scores(tokens)) if tokens and self._words else []

    def dense(self, question: str) -> list[PlainMessage]:
        return self._best(self._vectors @ self._embedder.embed([question])[0])

    def behind_records(self, memory: Memory, question: str) -> list[PlainMessage]:
        audience = memory.operator_audience()
        nearest = memory.record_vectors.nearest(audience, memory.indexing.embed([question])[0], 2 * TOP)
        records = {one.seq: one for chain in memory.records.numbered(audience, nearest) for one in chain}
        by_id = {message.id: message for message in self._messages}
        ids = dict.fromkeys(id_ for seq in nearest if seq in records for id_ in records[seq].from_ids)
        return [by_id[id_] for id_ in ids][:TOP]

    def _best(self, scores: Vectors) -> list[PlainMessage]:
        return [self._messages[index] for index in np.argsort(-scores, kind="stable")[:TOP]]

    @cached_property
    def _words(self) -> Any:
        if not any(corpus := _stemmed(self._texts)):
            return None
        index = bm25s.BM25()
        index.index(corpus, show_progress=False)
        return index

    @cached_property
    def _vectors(self) -> Vectors:
        return self._embedder.embed(self._texts)


def from_retrieved(retrieve: Retrieve, complete: Complete, question: str, fast: bool) -> SystemReply:
    """A person's row is their messages among those retrieved."""
    found = retrieve(question)
    reply = SystemReply() if fast else _to_reply(complete([_prompt(found, question)])[0])
    reply.evidence = [message.id for message in found]
    reply.people = [
        PersonRow(name=name, from_ids=[message.id for message in found if message.speaker == name])
        for name in dict.fromkeys(message.speaker for message in found)
    ]
    return reply


def from_whole_chat(
    messages: Sequence[PlainMessage], complete: Complete, question: str, fast: bool
) -> SystemReply | None:
    """None if the chat does not fit the model."""
    if fast:
        return None
    try:
        (reply,) = complete([_prompt(messages, question)])
    except ModelError:
        # An endpoint rejects an over-long prompt. If it takes a short one, length was the trouble.
        complete([_prompt([], question)])
        return None
    return _to_reply(reply) if reply.text or reply.finished else None


def _stemmed(texts: list[str]) -> list[list[str]]:
    stemmer = Stemmer.Stemmer("english")
    return list(bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False))


def _prompt(messages: Sequence[PlainMessage], question: str) -> Prompt:
    lines, today = [], ""
    for message in sorted(messages, key=lambda message: message.ts):
        if (day := iso(message.ts)[:10]) != today:
            today = day
            lines.append(f"[{day}]")
        lines.append(f"{message.speaker}: {one_line(message.text)}")
    text = "\n".join([*lines, "", f"Question: {question}"])
    return Prompt(ANSWER, text, grammar=None, max_tokens=ANSWER_TOKENS)


def _to_reply(reply: Reply) -> SystemReply:
    return SystemReply(answer=reply.text, abstained=reply.text.lower().startswith(UNKNOWN.lower()))
