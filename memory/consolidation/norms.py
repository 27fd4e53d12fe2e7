"""Writing a norm where several people, on separate days, show the same practice.

Its words are a quote, so no model can put words in the team's mouth.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory.audience import Audience
from memory.consolidation.evidence import Evidence
from memory.consolidation.joins import join, to_head
from memory.consolidation.practices import Practice, practice_in, terms_of
from memory.language.speech import own_words
from memory.records.chains import CONSOLIDATION, Chain
from memory.storage.database import AMONG
from memory.store import Memory
from memory.types import CORRECTION, Kind, Message, Record, Vectors
from memory.writing.apply import is_about_someone_erased
from memory.writing.checks import Checked, RefusedError, check
from memory.writing.job import Action, Job, Operation, Passage
from memory.writing.prepare import to_item

SEARCHED_PRACTICES = 300  # A channel's newest, so that the work for a message does not grow with the store.
NEAREST_RECORDS = 12
SURELY_OPPOSES = -0.7


def write_norms(memory: Memory, audience: Audience, messages: Sequence[Message]) -> int:
    """Look again at each practice that these messages of one channel touch, and count the records written."""
    written = 0
    for claim, practice in _touched(memory, audience, messages):
        with memory.db.snapshot():
            found = _next_record(Evidence(memory, claim, practice))
        if found is None:
            continue
        checked, norm = found
        vector = memory.indexing.embed([checked.content])[0]
        if norm is None and _is_recorded(memory, claim, practice, vector):
            continue
        with memory.db.transaction():
            # Again under the lock: anything may have been erased or removed meanwhile.
            if _next_record(Evidence(memory, claim, practice)) == found:
                written += _store(memory, checked, norm, vector)
    return written


def _touched(
    memory: Memory, audience: Audience, messages: Sequence[Message]
) -> list[tuple[Message, Practice]]:
    db = memory.db
    if new := [one.seq for one in messages if _quotable(one)]:
        db.execute(
            f"INSERT OR IGNORE INTO practices SELECT seq, channel FROM messages WHERE seq {AMONG}", new
        )
    newest = "SELECT message FROM practices WHERE channel = ? ORDER BY message DESC LIMIT ?"
    known = memory.messages.numbered(
        audience, [*db.column(newest, messages[0].channel, SEARCHED_PRACTICES), *new]
    )
    parents = [one.parent for one in memory.annotations.of(messages).values() if one.parent]
    answered = memory.messages.numbered(audience, parents)
    said = [terms_of(own_words(one.text)) for one in (*messages, *answered)]
    touched = [
        (one, practice) for one in known if (practice := _quotable(one)) and any(map(practice.is_near, said))
    ]
    return sorted(touched, key=lambda pair: (not pair[1].stated, pair[0].order))


def _quotable(message: Message) -> Practice | None:
    practice = practice_in(own_words(message.text))
    return practice if practice and practice.quote else None


def _next_record(evidence: Evidence) -> tuple[Checked, Record | None] | None:
    """A new norm. Or, if the claim already makes one, what ends it, and that norm."""
    memory, claim = evidence.memory, evidence.claim
    if not memory.messages.numbered(evidence.audience, [claim.seq]) or not evidence.may_cite(claim):
        return None
    if chain := _group_chain(memory, claim):
        head = chain[-1]
        stands = (head.model, head.kind, head.from_ids[0]) == (CONSOLIDATION, Kind.NORM, claim.id)
        return (
            next(((ending, head) for ending in _endings(evidence, head) if ending), None) if stands else None
        )
    if memory.db.value("SELECT 1 FROM norm_evidence WHERE message = ?", claim.id):
        return None
    support = evidence.support()
    if not support or any(_group_chain(memory, one) for one in support):
        return None
    checked = _checked(evidence, claim, Kind.NORM, f"“{evidence.practice.quote}”", support)
    return (checked, None) if checked else None


def _endings(evidence: Evidence, norm: Record) -> Iterator[Checked | None]:
    claim = evidence.claim
    cited = list(evidence.memory.messages.get(evidence.audience, norm.from_ids).values())
    latest = max(one.order for one in cited)
    for message in filter(evidence.tells, evidence.near):
        said, decides = own_words(message.text), evidence.decides(message)
        if message.order > latest and (ending := evidence.practice.ending_in(said, decides=decides)):
            yield _checked(evidence, message, Kind.FACT, f"“{ending}”", [claim])
    for reply in evidence.replies(cited):
        message = reply.message
        # An inferred reply can hold a norm back, but is too unsure to end one.
        stated = message.reply_to in norm.from_ids and message.id not in norm.from_ids
        if stated and message.order > claim.order and reply.agreement <= SURELY_OPPOSES:
            denial = f"“{own_words(message.text)}”, after {claim.speaker}'s {norm.content}"
            yield _checked(evidence, message, Kind.FACT, denial, [claim])


def _store(memory: Memory, checked: Checked, ended: Record | None, vector: Vectors) -> bool:
    if ended and (recorded := _group_chain(memory, checked.item.message)):
        join(memory, to_head(memory, ended), to_head(memory, recorded[0]))  # The Writer has noted its end.
        return False
    memory.records.add(
        [source.message for source in checked.sources],
        None,
        checked.action.kind,
        checked.content,
        vector,
        model=CONSOLIDATION,
        chain=memory.records.written_in(ended.id) if ended else None,
    )
    return True


def _is_recorded(memory: Memory, claim: Message, practice: Practice, vector: Vectors) -> bool:
    """Whether the channel can already read a rule or a decision on this matter, whichever way it went."""

    def covers_it(record: Record) -> bool:
        if record.model == CONSOLIDATION and (theirs := practice_in(record.content.strip("“”"))):
            return practice.is_same_as(theirs)
        binds = record.kind in (Kind.NORM, Kind.DECISION) or record.model == CORRECTION
        return record.owner is None and binds and practice.is_near(terms_of(record.content))

    audience = memory.channel_audience(claim.channel)
    near = memory.record_vectors.nearest(audience, vector, NEAREST_RECORDS)
    return any(covers_it(record) for chain in memory.records.numbered(audience, near) for record in chain)


def _group_chain(memory: Memory, message: Message) -> Chain:
    chains = memory.records.claimed_in(Audience(frozenset({message.channel})), [message.seq])
    return next((chain for chain in chains if chain[-1].owner is None), [])


def _checked(
    evidence: Evidence, claim: Message, kind: Kind, content: str, context: Sequence[Message]
) -> Checked | None:
    shown = tuple(Passage(one, own_words(one.text)) for one in context)
    item = replace(to_item(evidence.memory, evidence.audience, claim), parents=(), previous=shown)
    # What is said of someone is hearsay, and must not become the team's word.
    if any(person.id not in item.addressed for person in item.named) or not evidence.may_cite(claim):
        return None
    action = Action(Operation.ADD, claim.id, None, kind, content, tuple(one.id for one in context))
    try:
        checked = check(Job((item,)), action)
    except RefusedError:
        return None
    return None if is_about_someone_erased(evidence.memory, checked) else checked
