"""Choosing what to show, for any question that is not a survey."""

import math
from collections.abc import Sequence

from memory.language.speech import only_asks
from memory.query.anchor import Anchor
from memory.query.rows import Rows
from memory.query.separate import Candidate, Separated

FINDING_SHARE = 0.4
CLOSE_SHARE = 0.7
MATCH_SHARE = 0.55
UNREAD_SHARE = 0.25
UNREAD_VIEW_ABOVE = 0.5
MOST_FINDINGS = 4
MOST_REPLACED = 4


def add_findings(rows: Rows, anchor: Anchor, found: Separated) -> None:
    candidates = found.candidates
    named = {person.id for person in anchor.people}
    if named:
        candidates = [one for one in candidates if one.names_asked or one.message.person in named]
    if anchor.informant:
        candidates = [one for one in candidates if one.message.person == anchor.informant.id]
    if anchor.view:
        candidates = [one for one in candidates if not (one.labels and one.labels.hides_a_paste)]
    # A question is never an answer, though it helps to find one.
    candidates = [one for one in candidates if one.claims or not only_asks(one.message.text)]
    chosen = [
        one for one in candidates[:MOST_FINDINGS] if one.relevance >= FINDING_SHARE * candidates[0].relevance
    ]
    # Unless the reader vouches for it, a neighbour is shown only if it bears on the topic or replies to it.
    floor = -math.inf if found.was_read else MATCH_SHARE * max((one.match for one in chosen), default=0)
    fitting = {one.message.id for one in found.candidates if one.match >= floor}
    chosen = [
        one
        for one in chosen
        if fitting & {one.message.id, one.message.reply_to}
        or (one.claims and one.relevance >= CLOSE_SHARE * chosen[0].relevance)
    ]
    # Where the best hit asks something, its best reply is the answer.
    if chosen and "?" in chosen[0].message.text:
        chosen += [
            one for one in candidates if one.message.reply_to == chosen[0].message.id and one not in chosen
        ][:1]
    for person in named - {one.message.person for one in chosen}:
        # Their own word on it stands beside what others say, and beside the louder of two people.
        theirs = [one for one in candidates if one.message.person == person][:1]
        least = FINDING_SHARE / 2 * candidates[0].relevance if theirs else 0
        chosen += [
            one
            for one in theirs
            if one.relevance >= least and (one.match >= floor or one.message.reply_to in fitting)
        ]
    for candidate in chosen if anchor.historical else _current_first(chosen, candidates):
        chains = [chain for record, chain in candidate.claims]
        rows.add(candidate, chains, MOST_REPLACED if anchor.historical else 1)
    if len(named) > 1:
        rows.add_silent(anchor.people)


def _current_first(chosen: Sequence[Candidate], candidates: Sequence[Candidate]) -> list[Candidate]:
    """Put before each finding what its speaker has said on the matter since, if there is anything."""
    ordered = []
    for finding in chosen:
        since = [
            one
            for one in candidates
            if one.message.person == finding.message.person
            and one.message.order > finding.message.order
            and _may_outdate(one, finding)
        ]
        ordered += [*sorted(since, key=lambda one: one.message.order)[-1:], finding]
    return list({one.message.id: one for one in ordered}.values())


def _may_outdate(later: Candidate, finding: Candidate) -> bool:
    share = later.relevance / (finding.relevance or 1)
    # What the Writer has yet to read must not lose to an older message for lack of a record.
    unread = bool(finding.claims) and later.message.waiting
    return share >= CLOSE_SHARE or (unread and (share >= UNREAD_SHARE or later.view >= UNREAD_VIEW_ABOVE))
