"""Turning chosen messages and chains into rows: own words, what they replaced, and hearsay."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.audience import Audience
from memory.chat.excerpts import LONGEST_QUOTE, to_quote
from memory.chat.mentions import find_mentions, spoken_about
from memory.discussions.labels import LIKELY, Act
from memory.discussions.outline import MAY_REVISE
from memory.language.passages import has_block
from memory.language.speech import own_words, passed_on
from memory.language.text import shorten, stems
from memory.query.anchor import Anchor
from memory.query.answer import Row, Statement
from memory.query.separate import Candidate, Separated
from memory.records.chains import Chain
from memory.store import Memory
from memory.types import CORRECTION, GROUP, Message, Person, Record

STRAYED_BELOW = 0.15
NO_VIEW_BELOW = 0.25
TERSE = 4  # Words that say something.


class Rows:
    def __init__(self, memory: Memory, audience: Audience, anchor: Anchor, found: Separated) -> None:
        self._memory, self._audience, self._anchor, self._found = memory, audience, anchor, found
        self.by_owner: dict[int | None, Row] = {}
        # A change of mind may name no topic, and must not be cut from its chain for that.
        kept_to = [one for one in found.candidates if not (one.labels and one.labels.reversal >= LIKELY)]
        self._strayed = {one.message.id for one in kept_to if max(one.view, one.topical) < STRAYED_BELOW}
        self._viewless = {one.message.id for one in kept_to if anchor.everyone and one.view < NO_VIEW_BELOW}
        self._undeciding = {
            one.message.id
            for one in found.candidates
            if one.labels and one.labels.understood and one.labels.probability(Act.DECISION) < MAY_REVISE
        }

    def add(self, candidate: Candidate, chains: Sequence[Chain], replaced: int) -> None:
        for chain in chains:
            self.add_chain(chain, replaced, candidate.message)
        if not chains and (quote := self.quote(candidate)):
            speaker = candidate.message.person
            people = () if self._anchor.everyone else self._anchor.people
            is_another = people and all(one.id != speaker for one in people)
            if is_another and (asked := [one for one in self._named_in(candidate.message) if one in people]):
                self._row(asked[0].id).hearsay.append(quote)
            elif quote not in self._row(speaker).own:
                self._row(speaker).own.append(quote)

    def add_decision(self, candidate: Candidate) -> None:
        """The team's row. The Writer may have missed the decision, or filed it as its speaker's view."""
        claims = [(record, chain) for record, chain in candidate.claims if record.owner is None]
        if claims:
            self.add_chain(self.on_topic(*claims[0]), 0)
        elif (quote := self.quote(candidate)) and not candidate.is_sensitive:
            self._row(None).own.append(quote)

    def add_chain(self, chain: Chain, replaced: int, hit: Message | None = None) -> None:
        """Show a chain's head. What it replaced always includes the record that matched the question."""
        head = self._statement(chain[-1])
        if head is None:
            return
        row = self._row(chain[-1].owner)
        head, current = (head, row.hearsay) if chain[-1].hearsay else (self._with_its_block(head), row.own)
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
        message, corrects = self._found.messages[cited[0]], record.model == CORRECTION
        return Statement(
            record.content, message, cited, record, corrects, may_decide=message.id not in self._undeciding
        )

    def quote(self, candidate: Candidate) -> Statement | None:
        message = candidate.message
        if message.id in self._found.withheld:
            return None
        said = self._said(candidate)
        may_pass_on = not (self._anchor.everyone or self._anchor.view or self._anchor.named)
        if may_pass_on and (not said or said.endswith(":")) and (theirs := passed_on(message.text)):
            theirs = shorten(theirs, LONGEST_QUOTE)
            return Statement(theirs, message, (message.id,), quoted=True, passed_on=True)
        parent = self._found.messages.get(message.reply_to or "")
        # A survey's rows all answer its opener, which is shown once.
        terse = len(stems(said)) < TERSE and not self._anchor.everyone
        cited = (message.id, parent.id) if parent and terse else (message.id,)
        return Statement(said, message, cited, quoted=True) if said else None

    def _said(self, candidate: Candidate) -> str:
        """Code can be an answer, but is nobody's view."""
        with_code = not (self._anchor.everyone or self._anchor.view or candidate.is_sensitive)
        return to_quote(candidate.message, stems(self._anchor.topic), with_code=with_code)

    def _with_its_block(self, head: Statement) -> Statement:
        """A record only sums up a list, a table or code, so its message is quoted if it has no other."""
        message = head.message
        if self._anchor.everyone or head.quoted or not has_block(message.text):
            return head
        for one in self._found.candidates:
            is_alone = [record for record, _ in one.claims] == [head.record]
            if is_alone and not one.is_sensitive and message.id not in self._found.withheld:
                return replace(head, text=self._said(one) or head.text, quoted=True)
        return head

    def _named_in(self, message: Message) -> list[Person]:
        said = own_words(message.text)
        mentions = spoken_about(said, find_mentions(self._memory.roster, self._audience, said))
        return [person for mention in mentions for person in mention.people]

    def on_topic(self, hit: Record, chain: Chain) -> Chain:
        """The chain without what a Writer linked by mistake: other matters, and what is no view."""
        is_view = hit.owner is not None and not hit.hearsay
        strayed = self._strayed | self._viewless if is_view else self._strayed
        return [
            record
            for record in chain
            if record is hit or record.model == CORRECTION or record.from_ids[0] not in strayed
        ]

    def add_earlier(self, candidate: Candidate) -> None:
        """A view that its speaker has since left."""
        row = self._row(candidate.message.person)
        if (quote := self.quote(candidate)) and all(one.message != quote.message for one in row.statements):
            row.replaced.append(quote)

    def add_hearsay(self, candidate: Candidate, about: int) -> None:
        """Hearsay that the Writer has not recorded."""
        if (quote := self.quote(candidate)) and not candidate.is_sensitive:
            self._row(about).hearsay.append(quote)

    def add_silent(self, people: Sequence[Person]) -> None:
        for person in people:
            if person.id not in self.by_owner and not person.left:
                self.by_owner[person.id] = Row(person.name, person)

    def _row(self, owner: int | None) -> Row:
        if owner not in self.by_owner:
            person = None if owner is None else self._memory.roster.get([owner])[0]
            self.by_owner[owner] = Row(person.name if person else GROUP, person)
        return self.by_owner[owner]
