"""The checks that every action passes before it is stored, whatever model proposed it."""

from dataclasses import dataclass

from memory.language.text import content_words, one_line, stems, words
from memory.records.grounding import REPORTING, term, terms, unsupported
from memory.types import Kind, Person
from memory.writing.job import Action, Item, Job, Passage

LONGEST_CONTENT = 460
MOST_CONTEXT = 3
OWN_KINDS = (Kind.STANCE, Kind.FACT, Kind.PREFERENCE, Kind.COMMITMENT)
GROUP_KINDS = (Kind.DECISION, Kind.FACT, Kind.NORM, Kind.RELATION)
BORROWED_WORDS = 2  # So many everyday words from one uncited text are no coincidence.
_SAYS_NOTHING = REPORTING | stems(
    "idea thing one option proposal point good bad fine great right yes sure okay ok"
)


class RefusedError(Exception):
    """Why an action was dropped. The reason never quotes a message, so it can be logged."""


@dataclass(frozen=True)
class Checked:
    item: Item
    action: Action
    content: str
    sources: tuple[Passage, ...]  # The claim first.


def check(job: Job, action: Action) -> Checked:
    passages = (item for item in job.items if item.message.id == action.message)
    item = max(passages, key=lambda one: len(stems(one.passage.said) & stems(action.content)), default=None)
    if item is None:
        raise RefusedError("its message is not in the segment")
    content = one_line(action.content)
    if len(content) > LONGEST_CONTENT:
        raise RefusedError("too long")
    if not stems(content) - _SAYS_NOTHING:
        raise RefusedError("too vague")
    _check_owner(job, item, action)
    _check_whose_words(item, action)
    return Checked(item, action, content, _find_sources(job, item, action, content))


def passage_terms(passage: Passage) -> set[str]:
    return terms([passage.said, passage.message.speaker])


def _check_owner(job: Job, item: Item, action: Action) -> None:
    if action.owner is None:
        kinds: tuple[Kind, ...] = GROUP_KINDS
        if action.kind is Kind.NORM and _is_sensitive(item):  # It would be said of every member.
            raise RefusedError("a sensitive norm")
    elif not job.person_records:
        raise RefusedError("person records are off")
    elif action.owner == item.message.person:
        kinds = OWN_KINDS
    elif action.kind is Kind.COMMITMENT and any(action.owner in one.owners for one in item.assignments):
        kinds = (Kind.COMMITMENT,)
    elif action.owner in (person.id for person in possible_subjects(item)):
        kinds = (Kind.OBSERVATION,)
        if _is_sensitive(item):
            raise RefusedError("sensitive hearsay")
    else:
        raise RefusedError("its owner is not named in the message")
    if action.kind not in kinds:
        raise RefusedError("its kind does not suit its owner")


def _is_sensitive(item: Item) -> bool:
    return item.message.sensitive or bool(item.labels and item.labels.sensitive)


def _check_whose_words(item: Item, action: Action) -> None:
    speaker, tasks = item.message.person, item.assignments
    speaks_for_us = action.owner == speaker or action.kind in (Kind.DECISION, Kind.NORM)
    if speaks_for_us and item.labels and item.labels.pasted:
        raise RefusedError("its words are pasted")
    for_others = action.owner == speaker and tasks and all(speaker not in one.owners for one in tasks)
    if for_others and stems(action.content).isdisjoint(item.stems_beside_assignments):
        raise RefusedError("it is someone else's task")


def possible_subjects(item: Item) -> tuple[Person, ...]:
    """Whom a message may give hearsay about."""
    return tuple(person for person in item.named if not person.opted_out and person.id not in item.addressed)


def _find_sources(job: Job, item: Item, action: Action, content: str) -> tuple[Passage, ...]:
    """Cite the context that the action names, and whatever else its words were taken from."""
    nearby = {one.message.id: one for one in (*reversed(item.parents), *reversed(item.previous))}
    if not set(action.context) <= set(nearby):
        raise RefusedError("it cites a message that it was not shown")
    sources = [item.passage, *(nearby[id_] for id_ in dict.fromkeys(action.context))]
    known = terms(person.name for person in item.named).union(*map(passage_terms, sources))
    names = {word for other in job.items for word in words(other.message.speaker)}
    missing = unsupported(content, known, names, job.language)
    uncited = set(map(term, content_words(content))) - known - REPORTING
    for passage in nearby.values():
        theirs = passage_terms(passage)
        if missing & theirs or len(uncited & theirs) >= BORROWED_WORDS:
            sources.append(passage)
            missing, uncited = missing - theirs, uncited - theirs
    elsewhere = [other.passage.said for other in job.items]
    elsewhere += [f"{head.record.content} {head.item.passage.said}" for head in job.heads]
    if len(uncited) >= BORROWED_WORDS and any(
        len(uncited & terms([text])) >= BORROWED_WORDS for text in elsewhere
    ):
        raise RefusedError("its words come from a message that it cannot cite")
    if missing or len(sources) > 1 + MOST_CONTEXT:
        raise RefusedError("its words are not in its messages")
    if stems(content).isdisjoint(known.union(*map(passage_terms, sources))):
        raise RefusedError("it shares no word with its messages")
    return tuple(sources)
