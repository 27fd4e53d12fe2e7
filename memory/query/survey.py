"""Choosing each person's view, for a question about everyone."""

from collections.abc import Sequence

from memory.audience import Audience
from memory.language.speech import is_sensitive, only_asks, own_words
from memory.query.anchor import Anchor
from memory.query.features import relays, takes_a_side
from memory.query.rows import Rows, only_acknowledges
from memory.query.separate import Candidate, Separated
from memory.store import Memory
from memory.types import Person

VIEW_ABOVE = 0.5
SECOND_VIEW_SHARE = 0.5  # Of the best view's odds.
NEWER_SHARE = 0.6
SENSITIVE_VIEW_ABOVE = 0.8  # A stray row is worse when it tells of someone's health or faith.
TOPICAL_ABOVE = 0.6  # Sure enough to show hearsay or a reaction beside the views.
TOPICAL_DECISION_ABOVE = 0.7
DECISION_ABOVE = 0.4
UNRECORDED_DECISION_ABOVE = 0.5
REVISION_ABOVE = 0.3  # As a decision, and as topical.


def add_survey(rows: Rows, found: Separated) -> None:
    topical = [one for one in found.candidates if one.topical >= TOPICAL_ABOVE]
    claims = [claim for one in topical for claim in one.claims]
    if decided := _standing_decision(found.candidates):
        rows.add_decision(decided)
    for person, theirs in found.by_person().items():
        for candidate in _current_first([one for one in theirs if _can_be_view(one)]):
            own = [
                rows.on_topic(record, chain) for record, chain in candidate.claims if record.owner == person
            ]
            rows.add(candidate, own[:1], 1)
            if person in rows.by_owner:
                rows.by_owner[person].confidence = theirs[0].view
    for record, chain in claims:
        if record.hearsay:
            rows.add_chain(rows.on_topic(record, chain), 0)
    rows.add_reactions([one.message for one in topical])


def asked_about(memory: Memory, audience: Audience, anchor: Anchor) -> list[Person]:
    """The members of the channel where it was asked, or else whoever has spoken."""
    roster, here = memory.roster, audience.here
    people = roster.members(here) if here else set()
    channels = anchor.channels or ({here} if here and people else audience.channels)
    return roster.brief(people | roster.speakers(channels))


def _standing_decision(candidates: Sequence[Candidate]) -> Candidate | None:
    """The latest clear decision. None, if a less clear one may have revised it since."""
    latest = max(filter(_announces_a_decision, candidates), key=_order, default=None)
    if latest is None:
        return None
    followed = {record.from_ids[0] for claim, chain in latest.claims if not claim.owner for record in chain}
    since = (one for one in candidates if _order(one) > _order(latest) and one.message.id not in followed)
    return None if any(min(one.decision, one.topical) >= REVISION_ABOVE for one in since) else latest


def _announces_a_decision(candidate: Candidate) -> bool:
    recorded = any(record.owner is None for record, _ in candidate.claims)
    least = DECISION_ABOVE if recorded else UNRECORDED_DECISION_ABOVE
    return candidate.decision >= least and candidate.topical >= TOPICAL_DECISION_ABOVE


def _can_be_view(candidate: Candidate) -> bool:
    if candidate.view < SECOND_VIEW_SHARE * VIEW_ABOVE:
        return False
    message = candidate.message
    if (
        candidate.view < SENSITIVE_VIEW_ABOVE
        and is_sensitive(message.text)
        and not takes_a_side(message.text)
    ):
        return False
    if any(record.owner == message.person for record, _ in candidate.claims):
        return True
    said = own_words(message.text)
    is_hearsay = any(record.hearsay for record, _ in candidate.claims) or relays(said)
    return bool(said) and not is_hearsay and not only_asks(said)


def _current_first(views: Sequence[Candidate]) -> list[Candidate]:
    """Of someone's views, likeliest first, the two that may hold now. The later leads, unless doubtful."""
    if not views or views[0].view < VIEW_ABOVE:
        return []
    # "Glad to hear it" never replaces a view, though alone it may be one.
    stated = [one for one in views if not only_acknowledges(one.message.text)]
    views = stated if stated and stated[0].view >= VIEW_ABOVE else views
    # What the Writer has yet to read must not lose to an older message for lack of a record.
    unread = [
        one
        for one in views
        if one.message.waiting and one.view >= VIEW_ABOVE and not views[0].message.waiting
    ]
    likely = [one for one in views if one.view >= max(SECOND_VIEW_SHARE * views[0].view, VIEW_ABOVE)]
    likely.sort(key=lambda one: -one.relevance)
    chosen = [*sorted(unread, key=_order)[-1:], *(one for one in likely if one not in unread)][:2]
    chosen.sort(key=_order, reverse=True)
    if chosen[0] not in unread and chosen[0].view < NEWER_SHARE * chosen[-1].view:
        chosen.reverse()
    return chosen


def _order(candidate: Candidate) -> tuple[float, int]:
    return candidate.message.order
