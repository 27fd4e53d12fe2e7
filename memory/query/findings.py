"""Choosing what to show, for any question that is not a survey."""

import math
from collections.abc import Sequence

from memory.discussions.labels import Act
from memory.discussions.outline import MAY_REVISE
from memory.language.speech import only_asks
from memory.query import cues
from memory.query.anchor import Anchor
from memory.query.answer import Statement
from memory.query.rows import Rows
from memory.query.separate import Candidate, Separated
from memory.records.chains import Chain
from memory.types import CORRECTION, Kind

FINDING_SHARE = 0.6
THEIR_SHARE = 0.2
CLOSE_SHARE = 0.7
MATCH_SHARE = 0.55
UNREAD_SHARE = 0.25
DECISION_SHARE = 0.3
DIRECT_ABOVE = 0.45
OVERTAKEN_ABOVE = 0.35
MAY_BE_OVERTAKEN = 0.05
SURELY_STANDS = 0.85
FAR_CLOSER = 0.4  # A match in meaning and words.
MAY_HAVE_ANSWERED = 0.1
MOST_FINDINGS = 4
MOST_REPLACED = 4


def add_findings(rows: Rows, anchor: Anchor, found: Separated) -> tuple[Statement | None, list[Statement]]:
    """Add the rows. Return the statement that answers directly, and any that it overtook unrecorded."""
    chosen, direct = _chosen(anchor, found), None
    if not chosen:
        return None, []
    if of_the_team := anchor.group and not anchor.people and not anchor.informant:
        chosen = _decision_first(chosen, found.candidates)
    earlier = [one for one in found.candidates if one.message.order < chosen[0].message.order]
    # A rumour never stood, so what answers it does not overtake it. It is shown as hearsay.
    rumours = [one for one in _overtaken(earlier, OVERTAKEN_ABOVE) if one.names_asked and _is_hearsay(one)]
    chosen += [one for one in rumours[-1:] if one not in chosen]
    earlier = [one for one in earlier if not _is_hearsay(one)]
    doubted = [] if anchor.historical else _overtaken(earlier, MAY_BE_OVERTAKEN)
    doubted = [one for one in doubted if one.relevance < max(SURELY_STANDS, chosen[0].relevance)]
    if len(anchor.people) > 1:  # One person's word does not overtake another's.
        doubted = [one for one in doubted if one.message.person == chosen[0].message.person]
    for candidate in (one for one in chosen if one not in doubted):
        chains = _asked_for(anchor, candidate, leading=candidate is chosen[0])
        if chains or candidate is chosen[0] or candidate.names_asked or not _is_hearsay(candidate):
            rows.add(candidate, chains, MOST_REPLACED if anchor.historical else 1)
        if candidate is chosen[0] and candidate.relevance >= DIRECT_ABOVE:
            direct = next((one for row in rows.by_owner.values() for one in (*row.own, *row.hearsay)), None)
    asked_after = _asked_after(chosen[0], found.candidates, of_the_team=of_the_team)
    for candidate in (one for one in asked_after if one not in earlier):
        rows.add(candidate, _asked_for(anchor, candidate, leading=False), 1)
    shown = {one.message.id for row in rows.by_owner.values() for one in row.statements}
    if len(anchor.people) > 1:
        rows.add_silent(anchor.people)
    if of_the_team and _is_a_wish(chosen[0]) and cues.TAKES_YES_OR_NO.match(anchor.question):
        direct = None  # It is no yes or no from the team.
    overtaken = _overtaken(doubted, OVERTAKEN_ABOVE) + [one for one in asked_after if one in earlier]
    unshown = [one for one in overtaken if one.message.id not in shown and not one.is_sensitive]
    # What was corrected was wrong, and no earlier state.
    unshown = [one for one in unshown if all(chain[-1].model != CORRECTION for _, chain in one.claims)]
    return direct, [quote for one in unshown[-1:] if shown and (quote := rows.quote(one))]


def _asked_after(lead: Candidate, candidates: Sequence[Candidate], *, of_the_team: bool) -> list[Candidate]:
    """The message, if any, that the question all but quotes. It is shown even if another now stands."""
    stated = [one for one in candidates if not _is_hearsay(one) and not (of_the_team and _is_a_wish(one))]
    closest = max(stated, key=lambda one: one.match, default=lead)
    is_quoted = closest.match >= lead.match + FAR_CLOSER and closest.view >= MAY_HAVE_ANSWERED
    return [closest] if is_quoted else []


def _chosen(anchor: Anchor, found: Separated) -> list[Candidate]:
    """The one to lead with comes first."""
    candidates = found.candidates
    named = {person.id for person in anchor.people}
    if named:  # "Who covers for Ana?" may be answered without her name.
        sure = DIRECT_ABOVE if found.was_read and not anchor.view else math.inf
        candidates = [
            one
            for one in candidates
            if one.names_asked or one.message.person in named or one.relevance >= sure
        ]
    if anchor.informant:
        candidates = [one for one in candidates if one.message.person == anchor.informant.id]
    if anchor.view:
        candidates = [one for one in candidates if not (one.labels and one.labels.hides_a_paste)]
    # A question is never an answer, though it helps to find one.
    candidates = [one for one in candidates if one.claims or not only_asks(one.message.text)]
    chosen = [
        one for one in candidates[:MOST_FINDINGS] if one.relevance >= FINDING_SHARE * candidates[0].relevance
    ]
    if found.was_read and chosen and chosen[0].relevance >= DIRECT_ABOVE and not anchor.has_several_parts:
        chosen = [one for one in chosen if one.relevance >= DIRECT_ABOVE or anchor.historical]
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
        least = THEIR_SHARE * candidates[0].relevance if theirs else 0
        chosen += [
            one
            for one in theirs
            if one.relevance >= least and (one.match >= floor or one.message.reply_to in fitting)
        ]
    if anchor.historical:
        return chosen + [one for one in _overtaken(candidates, OVERTAKEN_ABOVE) if one not in chosen]
    return _current_first(chosen, [one for one in candidates if not _is_hearsay(one)])


def _asked_for(anchor: Anchor, candidate: Candidate, *, leading: bool) -> list[Chain]:
    """Its records. Hearsay is among them only if it is the answer, or is about someone asked about."""
    asked = {person.id for person in anchor.people}
    kept = [chain for record, chain in candidate.claims if not record.hearsay or record.owner in asked]
    return kept or [chain for _, chain in candidate.claims if leading]


def _is_hearsay(candidate: Candidate) -> bool:
    if candidate.claims:
        return all(record.hearsay for record, _ in candidate.claims)
    return candidate.labels is not None and candidate.labels.act is Act.HEARSAY


def _overtaken(candidates: Sequence[Candidate], least: float) -> list[Candidate]:
    """Those that answered the question once and do no longer, at this probability or more. Oldest first."""
    found = [one for one in candidates if one.view - one.relevance >= least]
    return sorted(found, key=lambda one: one.message.order)


def _current_first(chosen: Sequence[Candidate], candidates: Sequence[Candidate]) -> list[Candidate]:
    """Put before each finding what has been said on the matter since, if that may have replaced it."""
    ordered = []
    for finding in chosen:
        since = [
            one
            for one in candidates
            if one.message.order > finding.message.order and _may_outdate(one, finding)
        ]
        ordered += [*sorted(since, key=lambda one: one.message.order)[-1:], finding]
    return list({one.message.id: one for one in ordered}.values())


def _decision_first(chosen: list[Candidate], candidates: Sequence[Candidate]) -> list[Candidate]:
    """What one person wants does not overtake what the team decided, however much later it is said."""
    decided = max(filter(_is_decided, candidates), key=lambda one: one.view, default=None)
    if decided is None or not _is_a_wish(chosen[0]) or decided.view < DECISION_SHARE * chosen[0].view:
        return chosen
    since = [one for one in chosen if one.message.order > decided.message.order and not _is_a_wish(one)]
    return list({one.message.id: one for one in (*since, decided, *chosen)}.values())


def _is_decided(candidate: Candidate) -> bool:
    return any(record.kind is Kind.DECISION for record, _ in candidate.claims)


def _is_a_wish(candidate: Candidate) -> bool:
    labels = candidate.labels
    if labels is None or labels.probability(Act.DECISION) >= MAY_REVISE:
        return False
    kinds = {record.kind for record, _ in candidate.claims}
    return kinds <= {Kind.STANCE, Kind.PREFERENCE} if kinds else labels.is_view


def _may_outdate(later: Candidate, finding: Candidate) -> bool:
    share = later.relevance / (finding.relevance or 1)
    # What the Writer has yet to read must not lose to an older message for lack of a record.
    unread = bool(finding.claims) and later.message.waiting and later.message.person == finding.message.person
    return share >= (UNREAD_SHARE if unread else CLOSE_SHARE)
