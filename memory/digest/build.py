"""Making a digest from records and discussions, with no language model."""

from collections.abc import Callable, Collection, Iterator, Sequence
from math import inf

from memory.audience import Audience
from memory.chat.capture import SECONDS_A_DAY
from memory.chat.mentions import find_mentions
from memory.digest.discretion import Discretion
from memory.digest.disputes import denials, disputes
from memory.digest.items import Digest, Item, Role, Section
from memory.digest.minds import changes_of_mind
from memory.digest.notes import Chain, Note, Notebook
from memory.digest.reading import lately_discussed
from memory.discussions.labels import Annotator
from memory.discussions.outline import to_discussions
from memory.language.dates import Period
from memory.language.text import words
from memory.reports.doubts import checked
from memory.reports.task_lists import MOST_READ
from memory.storage.database import AMONG
from memory.store import Memory
from memory.tasks.task import Doubt, Task
from memory.types import Kind, Message, Person

DISPUTE_FADES = 14 * SECONDS_A_DAY  # After its last word. Then it is no longer "still" disputed.


def make_digest(
    memory: Memory,
    audience: Audience,
    annotator: Annotator,
    since: float,
    *,
    told: Collection[int] = (),
    reader: Person | None = None,
    own: Collection[str] = (),
) -> Digest:
    """What happened from `since` on, by message time, less the messages already `told`.

    A private digest has a `reader`, who is also shown hearsay about them, and their `own` sensitive records.
    """

    def is_fresh(message: Message) -> bool:
        return message.ts >= since and message.seq not in told

    start = since - DISPUTE_FADES
    with memory.db.snapshot():
        annotations = lately_discussed(memory, audience, annotator, start)
        discussions = to_discussions(annotations, annotator)
        notebook = Notebook(memory, audience, annotations, start, is_fresh, Discretion(memory, own).hides)
        waiting = count_waiting(memory, audience, since)
        spoken_of = memory.tasks.find(audience, during=Period(since, None, True, ""))
        moved = [one for one in spoken_of if any(map(is_fresh, one.messages))]
        tasks = checked(memory, audience, moved, MOST_READ)
    found = [*_decisions(notebook.chains), *_task_items(tasks, is_fresh)]
    if memory.policy.person_records:
        found += changes_of_mind(discussions, notebook)
        found += [
            *disputes(annotator.matters(annotations), notebook, annotator),
            *denials(discussions, notebook),
        ]
    items = [item for item in found if not any(note.hidden for note in item.grounds)]
    if reader:
        items += _hearsay_about(reader, notebook.chains, items)
    # A message with no record counts as told only once it is shown, since the Writer may still owe one.
    notes = [note for chain in notebook.chains for note in chain.notes]
    notes += [note for item in items for note in item.notes]
    fresh = [note.message for note in notes if note.fresh]
    if any(item.fresh for item in items):
        faded = max(message.ts for message in fresh) - DISPUTE_FADES
        items = [item for item in items if item.fresh or item.newest.ts >= faded]
    else:
        items = []  # An old dispute alone is not news.
    items.sort(
        key=lambda item: (
            list(Section).index(item.section),
            not item.fresh,
            item.newest.channel != audience.here,
            -item.newest.ts,
        )
    )
    return Digest(since, tuple(items), frozenset(message.seq for message in fresh), waiting)


def count_waiting(memory: Memory, audience: Audience, start: float, end: float = inf) -> int:
    sql = f"SELECT count(*) FROM messages WHERE channel {AMONG} AND ts >= ? AND ts < ? AND waiting"
    return int(memory.db.value(sql, audience.channels, start, end))


def still_holds(memory: Memory, audience: Audience, digest: Digest) -> bool:
    """Whether all that it rests on is still there, and still for this audience to see."""
    seqs = {message.seq for message in digest.sources}
    notes = [note for item in digest.items for note in item.grounds]
    with memory.db.snapshot():
        return (
            len(memory.messages.numbered(audience, seqs)) == len(seqs)
            and memory.records.still_stand(audience, (note.record.id for note in notes if note.record))
            and not memory.messages.withheld(note.message.id for note in notes if not note.record)
        )


def concerns(memory: Memory, audience: Audience, item: Item, person: Person) -> bool:
    """Whether it is by them, is about them, answers them or names them."""
    if any(one.person == person.id for one in item.sources):
        return True
    if any(note.owner == person.id for note in item.notes) or (item.task and item.task.owner.id == person.id):
        return True
    text = "\n".join(f"{note.gist}\n{note.message.text}" for note in item.notes)
    mentions = find_mentions(memory.roster, audience, text)
    return any(one.id == person.id for mention in mentions for one in mention.people)


def _decisions(chains: Sequence[Chain]) -> Iterator[Item]:
    for chain in chains:
        *earlier, head = chain.notes
        # Whatever follows a decision is news of it, though it be filed as a fact.
        is_decision = any(note.record and note.record.kind is Kind.DECISION for note in chain.notes)
        if head.owner is not None or not (head.fresh and is_decision):
            continue
        if earlier and not earlier[-1].fresh and words(earlier[-1].gist) == words(head.gist):
            continue
        differing = [note for note in earlier if words(note.gist) != words(head.gist)]
        # What it replaced, and what the team last heard if that is older still.
        replaced = dict.fromkeys([*differing[-1:], *[note for note in differing if not note.fresh][-1:]])
        before = [(Role.BEFORE, note) for note in replaced if not note.hidden]
        yield Item(Section.DECISION, ((Role.NOW, head), *before))


def _task_items(tasks: Sequence[Task], is_fresh: Callable[[Message], bool]) -> Iterator[Item]:
    """What a task may not quote is already left out of it."""
    for task in tasks:
        if task.doubt is not Doubt.MEANT:
            notes = (Note(one, None, None, (), is_fresh(one), lambda _: False) for one in task.sources)
            yield Item(Section.COMMITMENT, tuple((Role.NOW, note) for note in notes), task=task)


def _hearsay_about(reader: Person, chains: Sequence[Chain], items: Sequence[Item]) -> list[Item]:
    shown = {note for item in items for note in item.notes}
    theirs = (chain for chain in chains if chain.head.hearsay and chain.head.owner == reader.id)
    # What they are said to have promised is among the tasks.
    heard = (chain.notes[-1] for chain in theirs if chain.head.kind is not Kind.COMMITMENT)
    return [
        Item(Section.HEARSAY, ((Role.SIDE, note),))
        for note in heard
        if note.fresh and not note.hidden and note not in shown
    ]
