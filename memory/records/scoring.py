"""Scoring written records against ideal ones. Every function is pure."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from statistics import fmean
from typing import TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment

from memory.chat.labelled import IdealRecord
from memory.types import Record

ELIGIBLE = 0.5
Records = Sequence[IdealRecord]
Link = tuple[IdealRecord, IdealRecord]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Matches:
    """Counts, which add up over groups."""

    written: int
    ideal: int
    matched: int
    ideal_links: int
    links_found: int  # Ideal links whose two ends were written, in one chain.
    written_links: int  # Those whose two ends are both matched.
    links_right: int


def as_ideal(record: Record) -> IdealRecord:
    return IdealRecord(
        id=record.id,
        owner=record.owner_name,
        source=record.source_name,
        layer=record.layer,
        kind=record.kind,
        content=record.content,
        from_ids=list(record.from_ids),
        supersedes=record.supersedes,
    )


def match_records(written: Records, ideal: Records) -> Matches:
    """Match one to one on the owner and the first `from_id`."""
    unmatched: dict[tuple[str, str], list[str]] = {}
    for record in ideal:
        unmatched.setdefault((record.owner, record.from_ids[0]), []).append(record.id)
    to_ideal = {
        record.id: same.pop(0)
        for record in written
        if (same := unmatched.get((record.owner, record.from_ids[0])))
    }
    to_written = {ideal_id: written_id for written_id, ideal_id in to_ideal.items()}
    right = _in_one_chain(written, to_ideal, ideal)
    found = _in_one_chain(ideal, to_written, written)
    return Matches(
        len(written), len(ideal), len(to_ideal), len(_links(ideal)), sum(found), len(right), sum(right)
    )


@lru_cache(100_000)  # A growing store is scored again after each segment.
def similarity(first: str, second: str) -> float:
    """0.6 of the token sets' F1, and 0.4 of the Ratcliff–Obershelp ratio."""
    a, b = _tokens(first), _tokens(second)
    if not a or not b:
        return 0.0
    f1 = 2 * len(set(a) & set(b)) / (len(set(a)) + len(set(b)))
    return 0.6 * f1 + 0.4 * SequenceMatcher(None, " ".join(a), " ".join(b)).ratio()


def speaker_levenshtein(written: Records, ideal: Records) -> float:
    """Soft F1 for each owner, as 0.8 of the mean and 0.2 of the worst: nobody makes up for another."""

    def weight(a: IdealRecord, b: IdealRecord) -> float:
        return similarity(a.content, b.content) if (a.source, a.layer) == (b.source, b.layer) else 0.0

    scores = [
        _soft_f1(
            [one for one in written if one.owner == owner],
            [one for one in ideal if one.owner == owner],
            weight,
        )
        for owner in {record.owner for record in (*written, *ideal)}
    ]
    return 0.8 * fmean(scores) + 0.2 * min(scores) if scores else 1.0


def chain_score(written: Records, ideal: Records) -> float:
    """Soft F1 over the links from each record to its successor."""

    def weight(a: Link, b: Link) -> float:
        if (a[1].owner, a[1].layer) != (b[1].owner, b[1].layer):
            return 0.0
        return (similarity(a[0].content, b[0].content) + similarity(a[1].content, b[1].content)) / 2

    return _soft_f1(_links(written), _links(ideal), weight)


def _tokens(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower()) + re.findall(r"[\u4e00-\u9fff]", text)


def _soft_f1(written: Sequence[Item], ideal: Sequence[Item], weight: Callable[[Item, Item], float]) -> float:
    if not written or not ideal:
        return float(not written and not ideal)
    weights = np.array([[weight(a, b) for b in ideal] for a in written])
    weights[weights < ELIGIBLE] = 0
    return float(
        2 * weights[linear_sum_assignment(weights, maximize=True)].sum() / (len(written) + len(ideal))
    )


def _links(records: Records) -> list[Link]:
    by_id = {record.id: record for record in records}
    return [(by_id[record.supersedes], record) for record in records if record.supersedes in by_id]


def _in_one_chain(records: Records, matched: dict[str, str], others: Records) -> list[bool]:
    """For each link whose two ends are matched, whether their matches share a chain."""
    chains = {record.id: {record.id} for record in others}
    for old, new in _links(others):
        joined = chains[old.id] | chains[new.id]
        chains.update(dict.fromkeys(joined, joined))
    return [
        matched[old.id] in chains[matched[new.id]]
        for old, new in _links(records)
        if old.id in matched and new.id in matched
    ]
