"""The figures. Each question or group gives a part of a ratio, and the parts are pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bot.evaluation.baselines import TOP
from bot.evaluation.reply import SystemReply
from memory.chat.labelled import Group, IdealRecord, Question
from memory.records.scoring import chain_score, match_records, speaker_levenshtein
from memory.types import Kind, Layer

RESAMPLES = 2000
FROM_IDS_READ = 2
TITLES = {
    "recall_at_20": "recall@20",
    "rows": "rows",
    "voiced": "voiced",
    "silent": "silent",
    "whole": "whole",
    "refused": "refused",
    "wrongly_refused": "wrongly refused",
    "token_f1": "token-F1",
    "choice_accuracy": "choice accuracy",
    "judged_accuracy": "judged accuracy",
    "citation_faults": "citation faults",
    "wording_failed": "wording failed",
    "seconds": "seconds per answer",
    "record_f1": "record F1",
    "record_precision": "record precision",
    "record_recall": "record recall",
    "updates": "updates",
    "links_right": "links right",
    "sources_right": "sources right",
    "speaker_levenshtein": "SpeakerLevenshtein",
    "chain_score": "chain score",
}
COUNTED = ("citation_faults", "wording_failed")  # One is too many, so these are shown as counts.

Parts = dict[str, tuple[float, float]]  # A figure's numerator and denominator.


@dataclass(frozen=True)
class Figure:
    value: float  # `total` over `n`
    low: float | None  # The 95% interval, which a single question or group does not give.
    high: float | None
    total: float
    n: int


def question_parts(question: Question, reply: SystemReply, speakers: Mapping[str, str]) -> Parts:
    """`speakers` gives each message's author. A question without evidence is unanswerable."""
    parts: Parts = {"seconds": (reply.seconds, 1)}
    if (wanted := set(question.evidence)) and reply.evidence is not None:
        found = wanted.intersection(list(dict.fromkeys(reply.evidence))[:TOP])
        parts["recall_at_20"] = (len(found) / len(wanted), 1)
    if question.people and reply.people is not None:
        parts |= _row_parts(question.people, {row.name: row.from_ids for row in reply.people}, speakers)
    if reply.abstained is not None:
        parts["wrongly_refused" if wanted else "refused"] = (reply.abstained, 1)
    if wanted and question.answer and reply.answer is not None:
        parts["token_f1"] = (token_f1(reply.answer, question.answer), 1)
    if reply.from_ids is not None:
        parts["citation_faults"] = (_citation_faults(reply, speakers), 1)
    if reply.wording_failed is not None:
        parts["wording_failed"] = (reply.wording_failed, 1)
    return parts


def record_parts(written: Sequence[IdealRecord], group: Group) -> Parts:
    counts, speakers = match_records(written, group.records), speakers_of(group)
    return {
        "record_f1": (2 * counts.matched, counts.written + counts.ideal),
        "record_precision": (counts.matched, counts.written),
        "record_recall": (counts.matched, counts.ideal),
        "updates": (counts.links_found, counts.ideal_links),
        "links_right": (counts.links_right, counts.written_links),
        "sources_right": (sum(one.source == speakers.get(one.from_ids[0]) for one in written), len(written)),
        "speaker_levenshtein": (speaker_levenshtein(written, group.records), 1),
        "chain_score": (chain_score(written, group.records), 1),
    }


def every_message(group: Group) -> list[IdealRecord]:
    """The baseline for records: each message, under its speaker."""
    return [
        IdealRecord(
            id=message.id,
            owner=message.speaker,
            source=message.speaker,
            layer=Layer.CORE,
            kind=Kind.FACT,
            content=message.text,
            from_ids=[message.id],
        )
        for message in group.messages
    ]


def speakers_of(group: Group) -> dict[str, str]:
    return {message.id: message.speaker for message in group.messages}


def token_f1(answer: str, reference: str) -> float:
    given, wanted = set(answer.lower().split()), set(reference.lower().split())
    return 2 * len(given & wanted) / (len(given) + len(wanted)) if given else 0.0


def pool(units: Sequence[Parts], seed: int) -> dict[str, Figure]:
    """Add up each figure. Intervals resample whole units, since a question's rows are not independent."""
    figures = {}
    for name in TITLES:
        parts = np.array([unit[name] for unit in units if name in unit and unit[name][1]], dtype=float)
        if not len(parts):
            continue
        low = high = None
        if len(parts) > 1:
            random = np.random.default_rng(seed)
            sums = random.multinomial(len(parts), np.full(len(parts), 1 / len(parts)), RESAMPLES) @ parts
            low, high = np.percentile(sums[:, 0] / sums[:, 1], [2.5, 97.5]).tolist()
        total, n = parts.sum(axis=0).tolist()
        figures[name] = Figure(total / n, low, high, total, int(n))
    return figures


def _row_parts(
    views: Mapping[str, list[str]], rows: Mapping[str, list[str]], speakers: Mapping[str, str]
) -> Parts:
    voiced = [
        any(id_ in listed for id_ in rows.get(name, [])[:FROM_IDS_READ])
        for name, listed in views.items()
        if listed
    ]
    silent = [
        all(speakers.get(id_) != name for id_ in rows.get(name, []))
        for name, listed in views.items()
        if not listed
    ]
    return {
        "rows": (sum(voiced + silent), len(views)),
        "voiced": (sum(voiced), len(voiced)),
        "silent": (sum(silent), len(silent)),
        "whole": (all(voiced + silent), 1),
    }


def _citation_faults(reply: SystemReply, speakers: Mapping[str, str]) -> int:
    in_rows = [(row.name, id_) for row in reply.people or () for id_ in row.from_ids]
    cited = {*(reply.from_ids or ()), *(id_ for _, id_ in in_rows)}
    return len(cited.difference(reply.evidence or ())) + sum(
        speakers.get(id_) != name for name, id_ in in_rows
    )
