"""Wordings that are labelled faithful or not, for teaching and measuring the entailment check."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel

from memory.chat.labelled import Group, read_lines
from memory.language.dates import pin_dates
from memory.language.speech import own_words
from memory.records.grounding import terms, unsupported
from memory.types import GROUP
from writer.encoders.entailment import Entailment
from writer.notes.meaning import Claim, record_sentence
from writer.training.examples import DATA

TRAINING, VALIDATION = DATA / "wordings/training.jsonl", DATA / "wordings/validation.jsonl"
_OPPOSITE = {"supports": "opposes", "opposes": "supports", "backs": "rejects", "wants": "does not want"}
_SIDE = re.compile(rf"\b({'|'.join(_OPPOSITE)})\b")


class Fault(StrEnum):
    REVERSED = "reversed"
    SARCASM = "sarcasm"  # Taken literally.
    PERSON = "person"
    HEARSAY = "hearsay"  # As fact.
    PROPOSAL = "proposal"  # As a decision.
    QUESTION = "question"  # As a statement.
    CONDITION = "condition"  # Dropped, or taken as met.
    RIVAL = "rival"  # A reason made into one.
    NUMBER = "number"  # Or a date.
    TENSE = "tense"
    INVENTED = "invented"
    MUDDLED = "muddled"
    NO = "no"  # The wording is a question, and this is its answer.
    OPEN = "open"  # The wording is a question that the messages do not settle.


@dataclass(frozen=True)
class Wording:
    claim: Claim
    fault: Fault | None = None


class _Line(BaseModel):
    messages: list[tuple[str, str]]
    faithful: list[str]
    unfaithful: list[tuple[Fault, str]]


def written(path: Path) -> list[Wording]:
    return [
        Wording(Claim(line.messages, text), fault)
        for line in read_lines(path, _Line)
        for fault, text in (*((None, text) for text in line.faithful), *line.unfaithful)
    ]


def ideal(groups: Sequence[Group]) -> Iterator[Wording]:
    """The ideal records that the attribution checks would let through."""
    for group in groups:
        for record in group.records:
            sources = _sources(group, record.from_ids)
            owner = "" if record.owner == GROUP else record.owner
            if not unsupported(record.content, terms(text for source in sources for text in source)):
                yield Wording(Claim(sources, record_sentence(record.content, record.source, owner)))


def yes_or_no(groups: Sequence[Group]) -> Iterator[Wording]:
    for group in groups:
        for one in group.questions:
            if one.category == "yes_no" and one.evidence and (said := re.match(r"(Yes|No)\b", one.answer)):
                claim = Claim(_sources(group, one.evidence), one.question.rstrip("?") + "?")
                yield Wording(claim, Fault.NO if said[0] == "No" else None)


def spoiled(faithful: Sequence[Wording], chance: random.Random) -> Iterator[Wording]:
    """Faulty copies of ideal records, or their style alone would mark a wording as faithful."""
    claims = [one.claim for one in faithful]
    reasons = [reason for claim in claims if (reason := claim.wording.partition(" because ")[2])]
    for claim in claims:
        text, first, last = claim.wording, claim.sources[0][0], claim.sources[-1][0]
        copies = []
        if side := _SIDE.search(text):
            copies.append((Fault.REVERSED, text.replace(side[0], _OPPOSITE[side[0]], 1)))
        elif first != last and text.startswith(last):  # Two people can share a side, but little else.
            copies.append((Fault.PERSON, first + text.removeprefix(last)))
        if reasons and not copies:
            copies.append(
                (Fault.INVENTED, f"{text.partition(' because ')[0]} because {chance.choice(reasons)}")
            )
        yield from (Wording(replace(claim, wording=copy), fault) for fault, copy in copies)


def pass_rates(entailment: Entailment, wordings: Sequence[Wording], sure: float) -> tuple[float, float]:
    """The shares of the faithful wordings that pass, and of the unfaithful ones."""
    passed = entailment.judge([one.claim.to_pair() for one in wordings])[:, 0] >= sure
    faulty = [one.fault is not None for one in wordings]
    return float(passed[[not one for one in faulty]].mean()), float(passed[faulty].mean())


def _sources(group: Group, ids: Sequence[str]) -> list[tuple[str, str]]:
    cited = sorted((one for one in group.messages if one.id in ids), key=lambda one: one.ts)
    return [
        (one.speaker, pin_dates(own_words(one.text), datetime.fromtimestamp(one.ts, UTC))) for one in cited
    ]
