"""Storing a segment's records, exactly once and in one transaction."""

from collections import Counter
from dataclasses import dataclass, field, replace

from memory.audience import Audience
from memory.language.text import stems, storable, words
from memory.privacy.aboutness import Claim, is_about
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import CORRECTION, Vectors, platform_of
from memory.writing.checks import Checked, RefusedError, check
from memory.writing.job import Job, Operation, Written
from memory.writing.naming import store_names
from memory.writing.relabelling import store_verdicts, with_verdicts
from memory.writing.segments import Segment


@dataclass
class Tally:
    messages: int = 0
    added: int = 0
    updated: int = 0
    refused: Counter[str] = field(default_factory=Counter)


def apply(memory: Memory, segment: Segment, job: Job, written: Written) -> Tally:
    """Apply what passes the checks. A refused action costs only itself."""
    tally, passed, job = Tally(), [], with_verdicts(job, written.verdicts)
    tally.refused += Counter({"the reply was declined or could not be read": written.unanswered})
    for action in written.actions:
        try:
            if action.operation is not Operation.NOOP:
                passed.append(check(job, replace(action, content=storable(action.content))))
        except RefusedError as refusal:
            tally.refused[str(refusal)] += 1
    vectors = list(memory.indexing.embed([checked.content for checked in passed])) if passed else []
    db = memory.db
    with db.transaction():
        # Whatever was applied, edited or erased while the model worked is no longer in the segment.
        pending = set(db.column("SELECT seq FROM messages WHERE segment = ?", segment.id))
        applier = _Applier(memory, job, written.model, memory.channel_audience(segment.channel), tally)
        for checked, vector in zip(passed, vectors, strict=True):
            claim = checked.item.message.seq
            cited = [source.message.seq for source in checked.sources]
            if claim not in pending:
                continue
            if len(memory.messages.numbered(applier.audience, cited)) < len(cited):
                pending.discard(claim)  # Its context is gone, so it waits for another segment.
                continue
            try:
                applier.store(checked, vector)
            except RefusedError as refusal:
                tally.refused[str(refusal)] += 1
        store_verdicts(memory, (item for item in job.items if item.message.seq in pending), written.verdicts)
        store_names(memory, job.namings, written.names)
        db.execute(f"UPDATE messages SET waiting = 0 WHERE seq {AMONG}", pending)
        memory.segments.finish(segment, len(pending))
    tally.messages = len(pending)
    return tally


def is_about_someone_erased(memory: Memory, checked: Checked) -> bool:
    owner, message = checked.action.owner, checked.item.message
    barred = set(
        memory.db.column(
            "SELECT person FROM accounts WHERE opted_out_by IS NOT NULL OR erased_until >= ?", message.ts
        )
    ) - {message.person}
    claim = Claim(checked.content, owner, message.person, [one.message.text for one in checked.sources])
    return bool(barred) and is_about(memory.roster, claim, barred)


@dataclass
class _Applier:
    memory: Memory
    job: Job
    model: str
    audience: Audience
    tally: Tally
    # By message and owner: the chain, source and stems of each record. A long message can have several.
    chains: dict[tuple[str, int | None], list[tuple[str, int, set[str]]]] = field(default_factory=dict)

    def store(self, checked: Checked, vector: Vectors) -> None:
        action, message = checked.action, checked.item.message
        owner = self._owner_account(checked)
        for chain in self.memory.records.claimed_in(self.audience, [message.seq]):
            for record in chain:
                # A message that is written again keeps its other records, however they are worded this time.
                kept = (message.id, action.owner) not in self.chains and record.kind == action.kind
                same = kept or words(record.content) == words(checked.content)
                if same and (record.from_ids[0], record.owner) == (message.id, action.owner):
                    raise RefusedError("already recorded")
        continued = self._corrected_chain(message.id, owner) or self._updated_chain(checked)
        sources = [source.message for source in checked.sources]
        chain_id = self.memory.records.add(
            sources, owner, action.kind, checked.content, vector, model=self.model, chain=continued
        )
        stored = (chain_id, message.person, stems(checked.content))
        self.chains.setdefault((message.id, action.owner), []).insert(0, stored)
        if continued:
            self.tally.updated += 1
        else:
            self.tally.added += 1

    def _owner_account(self, checked: Checked) -> str | None:
        memory, owner, message = self.memory, checked.action.owner, checked.item.message
        withheld = memory.messages.withheld(source.message.id for source in checked.sources)
        if any(person == owner for _, person in withheld):
            raise RefusedError("a record of this was removed")
        if is_about_someone_erased(memory, checked):
            raise RefusedError("it is about someone who was erased")
        if owner is None or owner == message.person:
            return None if owner is None else message.account
        accounts = [account for person in memory.roster.get([owner]) for account in person.accounts]
        accounts = list(filter(memory.capture.consents, accounts))
        if not accounts:
            raise RefusedError("its owner has not consented")
        return next(
            (one for one in accounts if platform_of(one) == platform_of(message.account)), accounts[0]
        )

    def _corrected_chain(self, message_id: str, owner: str | None) -> str | None:
        chain: str | None = self.memory.db.value(
            "SELECT chain FROM corrected WHERE message = ? AND owner = ?", message_id, owner or ""
        )
        return chain

    def _updated_chain(self, checked: Checked) -> str | None:
        """The chain that an UPDATE continues. One whose target has gone meanwhile starts a new chain."""
        action, source = checked.action, checked.item.message.person
        if action.operation is not Operation.UPDATE or action.target is None:
            return None
        head = next((head.record for head in self.job.heads if head.record.id == action.target), None)
        if head is not None:
            if head.owner != action.owner or (head.owner is not None and head.source != source):
                raise RefusedError("it updates someone else's record")
            chain = self.memory.records.chain_of(self.audience, head.id)
            stands = chain and chain[-1].model != CORRECTION
            return self.memory.records.written_in(head.id) if stands else None
        if all(item.message.id != action.target for item in self.job.items):
            raise RefusedError("it updates a record that it was not shown")
        if not (earlier := self.chains.get((action.target, action.owner))):
            return None
        chain_id, earlier_source, _ = max(earlier, key=lambda one: len(one[2] & stems(checked.content)))
        if action.owner is not None and earlier_source != source:
            raise RefusedError("it updates someone else's record")
        sql = "SELECT 1 FROM records WHERE chain = ? AND model = ?"
        return None if self.memory.db.value(sql, chain_id, CORRECTION) else chain_id
