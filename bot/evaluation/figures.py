"""The figures. Each question or group gives a part of a ratio, and the parts are pooled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bot.evaluation.baselines import TOP
from bot.evaluation.reply import PersonRow, SystemReply
from memory.chat.labelled import Group, IdealRecord, Question
from memory.records.scoring import chain_score, match_records, speaker_levenshtein
from memory.types import Kind, Layer

RESAMPLES = 2000
FROM_IDS_READ = 2
REPORTS = ("summary", "open", "tasks", "expert", "tally")  # Categories.
SCREEN_LINES, SCREEN_CHARACTERS = 20, 2500
TITLES = {
    "recall_at_20": "recall@20",
    "evidence_cited": "evidence cited",
    "one_screen": "fits one screen",
    "rows": "rows",
    "voiced": "voiced",
    "silent": "silent",
    "whole": "whole",
    "sided": "sided",
    "pairs_right": "pairs right",
    "leads_right": "leads right",
    "leads_wrong": "leads wrong",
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
    "acts_right": "acts right",
    "view_f1": "view F1",
    "replies_right": "inferred replies right",
    "b_cubed_f1": "B-cubed F1",
    "b_cubed_precision": "B-cubed precision",
    "b_cubed_recall": "B-cubed recall",
    "task_f1": "task F1",
    "task_precision": "task precision",
    "task_recall": "task recall",
    "states_right": "states right",
    "dues_right": "due dates right",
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
    if wanted and question.category in REPORTS and reply.from_ids is not None:
        parts["evidence_cited"] = (len(wanted.intersection(reply.from_ids)) / len(wanted), 1)
        text = reply.answer or ""
        parts["one_screen"] = (len(text.splitlines()) <= SCREEN_LINES and len(text) <= SCREEN_CHARACTERS, 1)
    if question.people and reply.people is not None:
        parts |= _row_parts(question.people, {row.name: row.from_ids for row in reply.people}, speakers)
        if reply.tally is not None:
            parts |= _side_parts(question.people, question.stances or {}, reply.people)
    if question.has and reply.lead is not None:
        parts |= _lead_parts(reply.lead, question.has, question.has_not or ())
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


def _side_parts(
    views: Mapping[str, list[str]], stances: Mapping[str, str], rows: Sequence[PersonRow]
) -> Parts:
    """Sides are compared by who shares one, so their names do not matter."""
    given = {row.name: row.stance for row in rows if row.stance and views.get(row.name)}
    pairs = [
        (given[one] == given[other]) == (stances[one] == stances[other])
        for one, other in combinations(given.keys() & stances.keys(), 2)
    ]
    return {"sided": (len(given), sum(map(bool, views.values()))), "pairs_right": (sum(pairs), len(pairs))}


def _lead_parts(lead: str, has: Sequence[str], has_not: Sequence[str]) -> Parts:
    def matches(pattern: str) -> bool:
        return re.search(pattern, lead, re.IGNORECASE) is not None

    passes = all(map(matches, has)) and not any(map(matches, has_not))
    return {"leads_right": (bool(lead) and passes, 1), "leads_wrong": (bool(lead) and not passes, 1)}


def _citation_faults(reply: SystemReply, speakers: Mapping[str, str]) -> int:
    in_rows = [(row.name, id_) for row in reply.people or () for id_ in row.from_ids]
    cited = {*(reply.from_ids or ()), *(id_ for _, id_ in in_rows)}
    return len(cited.difference(reply.evidence or ())) + sum(
        speakers.get(id_) != name for name, id_ in in_rows
    )
