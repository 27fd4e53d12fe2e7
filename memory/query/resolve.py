"""Step 3, Resolve: what holds now, what it replaced, and what is only hearsay."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.audience import Audience
from memory.mentions import find_mentions, spoken_about
from memory.query.anchor import Anchor
from memory.query.answer import Row, Statement
from memory.query.features import relays, takes_a_side
from memory.query.separate import Candidate, Separated
from memory.records import Chain
from memory.speech import is_sensitive, negates, only_asks, own_words, sentences
from memory.store import Memory
from memory.text import shorten, stems
from memory.types import CORRECTION, GROUP, Kind, Message, Person, Record

VIEW_ABOVE = 0.45
QUOTED_VIEW_ABOVE = 0.55  # For a message that the Writer read and made no record of.
SECOND_VIEW_SHARE = 0.75  # Of the best view's odds.
STRAYED_BELOW = 0.1
FINDING_SHARE = 0.5
CLOSE_SHARE = 0.7
NEWER_SHARE = 0.95
RESPONDS_WITHIN = 2 * 86_400
MATCH_SHARE = 0.55
MOST_FINDINGS = 4
MOST_REPLACED = 4
LONGEST_QUOTE = 240
TOPICAL_ABOVE = 0.6  # Sure enough to show a decision or hearsay beside the views.


class Resolver:
    def __init__(self, memory: Memory, audience: Audience, anchor: Anchor, separated: Separated) -> None:
        self._memory, self._audience, self._anchor, self._found = memory, audience, anchor, separated
        self._rows: dict[int | None, Row] = {}
        self._strayed = {
            one.message.id for one in separated.candidates if max(one.view, one.topical) < STRAYED_BELOW
        }

    def rows(self) -> list[Row]:
        if self._anchor.everyone:
            self._add_survey()
        else:
            self._add_findings()
        for row in list(self._rows.values()):
            self._add_response(row)
        for row in self._rows.values():
            for statements in (row.replaced, row.hearsay):
                statements.sort(key=lambda statement: statement.message.order, reverse=True)
        return list(self._rows.values())

    def _add_survey(self) -> None:
        candidates = self._found.candidates
        topical = [one for one in candidates if one.topical >= TOPICAL_ABOVE]
        decided = [(record, chain) for one in topical for record, chain in one.claims if record.owner is None]
        if decided := [pair for pair in decided if pair[0].kind is Kind.DECISION]:
            chains = [self._on_topic(record, chain) for record, chain in decided]
            self._add_chain(max(chains, key=lambda chain: chain[-1].ts), 0)
        for person, theirs in self._found.by_person().items():
            floor = max(VIEW_ABOVE, SECOND_VIEW_SHARE * theirs[0].view)
            # What the Writer has yet to read must not lose to an older message for lack of a record.
            views = [
                one for one in theirs if (one.view >= floor or one.message.waiting) and _can_be_view(one)
            ]
            for candidate in _current_first(views):
                own = [
                    self._on_topic(record, chain)
                    for record, chain in candidate.claims
                    if record.owner == person
                ]
                self._add(candidate, own[:1], 1)
                if person in self._rows:
                    self._rows[person].confidence = theirs[0].view
        for candidate in topical:
            for record, chain in candidate.claims:
                if record.hearsay:
                    self._add_chain(self._on_topic(record, chain), 0)
        self._add_reactions([one.message for one in topical])
        self._add_silent(self._asked_about())

    def _add_findings(self) -> None:
        anchor, candidates = self._anchor, self._found.candidates
        named = {person.id for person in anchor.people}
        if named:
            candidates = [one for one in candidates if self._concerns(one, anchor.people)]
        if anchor.informant:
            candidates = [one for one in candidates if one.message.person == anchor.informant.id]
        # A question is never an answer, though it helps to find one.
        candidates = [one for one in candidates if one.claims or not only_asks(one.message.text)]
        chosen = [
            one
            for one in candidates[:MOST_FINDINGS]
            if one.relevance >= FINDING_SHARE * candidates[0].relevance
        ]
        # Neighbours help to find an answer, but are shown only if they bear on it themselves or reply to it.
        floor = MATCH_SHARE * max((one.match for one in chosen), default=0)
        fitting = {one.message.id for one in self._found.candidates if one.match >= floor}
        chosen = [
            one
            for one in chosen
            if fitting & {one.message.id, one.message.reply_to}
            or (one.claims and one.relevance >= CLOSE_SHARE * chosen[0].relevance)
        ]
        # Where the best hit asks something, its best reply is the answer.
        if chosen and "?" in chosen[0].message.text:
            chosen += [
                one
                for one in candidates
                if one.message.reply_to == chosen[0].message.id and one not in chosen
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
        for candidate in chosen:
            chains = [chain for record, chain in candidate.claims]
            self._add(candidate, chains, MOST_REPLACED if anchor.historical else 1)
        if len(named) > 1:
            self._add_silent(anchor.people)

    def _add_response(self, row: Row) -> None:
        """What someone answered to hearsay about them comes first, however little it says of the topic."""
        for hearsay in (statement.message for statement in row.hearsay[:1] if row.person):
            responses = [
                one
                for one in self._found.candidates
                if row.person and one.message.person == row.person.id and _responds(one.message, hearsay)
            ]
            for response in sorted(responses, key=_order)[:1]:
                if all(statement.message != response.message for statement in row.statements):
                    shown, row.own = row.own, []
                    self._add(
                        response,
                        [chain for record, chain in response.claims if not record.hearsay and record.owner],
                        0,
                    )
                    row.own = list(
                        dict.fromkeys(shown + row.own if self._anchor.everyone else row.own + shown)
                    )

    def _add(self, candidate: Candidate, chains: Sequence[Chain], replaced: int) -> None:
        for chain in chains:
            self._add_chain(chain, replaced, candidate.message)
        if not chains and (quote := self._quote(candidate.message)):
            speaker = candidate.message.person
            others = [one for one in self._named_in(candidate.message) if one.id != speaker]
            if others and is_sensitive(quote.text):
                return
            asked = [one for one in others if one in self._anchor.people]
            if asked and not self._anchor.everyone and all(one.id != speaker for one in self._anchor.people):
                self._row(asked[0].id).hearsay.append(quote)
            elif quote not in self._row(speaker).own:
                self._row(speaker).own.append(quote)

    def _add_chain(self, chain: Chain, replaced: int, hit: Message | None = None) -> None:
        """Show a chain's head. What it replaced always includes the record that matched the question."""
        head = self._statement(chain[-1])
        if head is None:
            return
        row = self._row(chain[-1].owner)
        current = row.hearsay if chain[-1].hearsay else row.own
        if head not in current:
            current.append(head)
        if chain[-1].hearsay or (chain[-1].model == CORRECTION and not self._anchor.historical):
            return
        earlier = chain[:-1][::-1]
        matched = [record for record in earlier if hit and record.from_ids[0] == hit.id]
        for record in list(dict.fromkeys(matched + earlier))[:replaced]:
            if (statement := self._statement(record)) and statement not in row.replaced:
                row.replaced.append(statement)

    def _statement(self, record: Record) -> Statement | None:
        if record.from_ids[0] not in self._found.messages:
            return None
        cited = tuple(id_ for id_ in record.from_ids if id_ in self._found.messages)
        if self._anchor.everyone and record.content.startswith("“") and record.model != CORRECTION:
            # Every row would repeat the message that they all answer.
            record = replace(record, content=re.sub("(?<=”), after .+$", "", record.content))
        return Statement(
            record.content, self._found.messages[cited[0]], cited, record, record.model == CORRECTION
        )

    def _quote(self, message: Message) -> Statement | None:
        said = own_words(message.text)
        if len(said) > LONGEST_QUOTE:
            parts, topic = sentences(said), stems(self._anchor.topic)
            start = max(range(len(parts)), key=lambda index: len(stems(parts[index]) & topic))
            said = ("…" if start else "") + shorten(" ".join(parts[start:]), LONGEST_QUOTE)
        parent = self._found.messages.get(message.reply_to or "")
        cited = (message.id, parent.id) if parent and len(stems(said)) < 4 else (message.id,)
        return Statement(said, message, cited, quoted=True) if said else None

    def _named_in(self, message: Message) -> list[Person]:
        said = own_words(message.text)
        mentions = spoken_about(said, find_mentions(self._memory.roster, self._audience, said))
        return [person for mention in mentions for person in mention.people]

    def _concerns(self, candidate: Candidate, people: Sequence[Person]) -> bool:
        return candidate.names_asked or any(candidate.message.person == person.id for person in people)

    def _on_topic(self, hit: Record, chain: Chain) -> Chain:
        """The chain without what a Writer linked by mistake: other matters, and mere acknowledgements."""
        chain = [chain[0], *(one for one in chain[1:] if not self._only_acknowledges(one, chain[0]))]
        hit = hit if hit in chain else chain[0]
        return [
            record
            for record in chain
            if record is hit or record.model == CORRECTION or record.from_ids[0] not in self._strayed
        ]

    def _only_acknowledges(self, record: Record, first: Record) -> bool:
        message = self._found.messages.get(record.from_ids[0])
        if message is None or record.model == CORRECTION or not record.content.startswith("“"):
            return False
        said = stems(message.text)
        return len(said) <= 2 and said.isdisjoint(stems(first.content)) and not takes_a_side(message.text)

    def _add_reactions(self, messages: Sequence[Message]) -> None:
        by_id = {message.id: message for message in messages}
        for message_id, person, emoji in self._memory.messages.reactions(self._audience, by_id):
            row = self._row(person)
            if not row.own and not row.reactions:
                row.reactions.append((emoji, by_id[message_id]))

    def _asked_about(self) -> list[Person]:
        """The members of the channel where it was asked, or else whoever has spoken."""
        roster, here = self._memory.roster, self._audience.here
        people = roster.members(here) if here else set()
        channels = self._anchor.channels or ({here} if here and people else self._audience.channels)
        return roster.brief(people | roster.speakers(channels))

    def _add_silent(self, people: Sequence[Person]) -> None:
        for person in people:
            if person.id not in self._rows and not person.left:
                self._rows[person.id] = Row(person.name, person)

    def _row(self, owner: int | None) -> Row:
        if owner not in self._rows:
            person = None if owner is None else self._memory.roster.get([owner])[0]
            self._rows[owner] = Row(person.name if person else GROUP, person)
        return self._rows[owner]


def _can_be_view(candidate: Candidate) -> bool:
    message = candidate.message
    if any(record.owner == message.person for record, _ in candidate.claims):
        return True
    said = own_words(message.text)
    is_hearsay = any(record.hearsay for record, _ in candidate.claims) or relays(said)
    return (
        candidate.view >= (VIEW_ABOVE if message.waiting else QUOTED_VIEW_ABOVE)
        and not is_hearsay
        and not only_asks(said)
    )


def _current_first(views: Sequence[Candidate]) -> list[Candidate]:
    """The likeliest view, and the latest, which leads unless it may be off topic."""
    if len(views) < 2:
        return list(views)
    best, latest = views[0], max(views[1:], key=_order)
    newer = _order(latest) > _order(best) and (
        latest.message.waiting or latest.view >= NEWER_SHARE * best.view
    )
    return [latest, best] if newer else [best, latest]


def _responds(message: Message, hearsay: Message) -> bool:
    if message.channel != hearsay.channel or not 0 < message.ts - hearsay.ts <= RESPONDS_WITHIN:
        return False
    beside_it = message.thread in (hearsay.thread, hearsay.id)
    return message.reply_to == hearsay.id or (beside_it and negates(message.text))


def _order(candidate: Candidate) -> tuple[float, int]:
    return candidate.message.order
