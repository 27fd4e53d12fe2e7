"""Checking labelled chats before anything is trained on them."""

from collections import Counter
from collections.abc import Iterator, Mapping

from memory.chat.labelled import Group, IdealRecord, IdealTask, Matter, MessageLabel, Question
from memory.chat.plain import PlainMessage
from memory.types import GROUP, Kind, Layer
from memory.writing.checks import GROUP_KINDS, OWN_KINDS

ALWAYS_OPTIONS = ("abstain", "other")


def problems(group: Group) -> Iterator[str]:
    messages = {message.id: message for message in group.messages}
    for lines in (group.messages, group.records, group.questions, group.matters):
        yield from (
            f"{id_}: the id is used twice"
            for id_, uses in Counter(one.id for one in lines).items()
            if uses > 1
        )
    for message in group.messages:
        parent = messages.get(message.reply_to or message.id)
        if parent is None or parent.channel != message.channel or parent.ts > message.ts:
            yield f"{message.id}: it replies to no earlier message of its channel"
    earlier: dict[str, IdealRecord] = {}
    for record in group.records:
        if problem := record_problem(record, messages, earlier):
            yield f"{record.id}: {problem}"
        earlier[record.id] = record
    for question in group.questions:
        if problem := _question_problem(question, messages):
            yield f"{question.id}: {problem}"
        if question.matter and all(matter.id != question.matter for matter in group.matters):
            yield f"{question.id}: its matter is not in matters.jsonl"
    for number, task in enumerate(group.tasks or (), 1):
        if problem := _task_problem(task, messages):
            yield f"task {number}: {problem}"
    yield from label_problems(group)


def label_problems(group: Group) -> Iterator[str]:
    """A chat may have no labels at all."""
    if not group.labels:
        return
    order = {message.id: (message.ts, at) for at, message in enumerate(group.messages)}
    uses, matters = Counter(label.id for label in group.labels), {one.id: one for one in group.matters}
    yield from (f"{id_}: it needs one label, and has {uses[id_]}" for id_ in order if uses[id_] != 1)
    for label in group.labels:
        if problem := _label_problem(label, order, matters):
            yield f"{label.id}: {problem}"


def record_problem(
    record: IdealRecord, messages: dict[str, PlainMessage], earlier: dict[str, IdealRecord]
) -> str | None:
    if not record.from_ids or not set(record.from_ids) <= set(messages):
        return "its from_ids must be messages of the chat"
    claim = messages[record.from_ids[0]]
    if any(messages[id_].channel != claim.channel for id_ in record.from_ids):
        return "its from_ids lie in several channels"
    if record.source != claim.speaker:
        return "its source did not write its first message"
    if record.owner != GROUP and all(message.speaker != record.owner for message in messages.values()):
        return f"its owner must be {GROUP} or someone who speaks in the chat"
    layer, kinds = layer_and_kinds(record.owner, record.source, record.kind)
    if record.kind not in kinds or record.layer is not layer:
        return f"with this owner and source, its layer must be {layer} and its kind one of {', '.join(kinds)}"
    if not record.content.strip():
        return "it has no content"
    old = earlier.get(record.supersedes) if record.supersedes else record
    if old is None or old.owner != record.owner or (old.owner != GROUP and old.source != record.source):
        return "it must supersede an earlier record with the same owner and source"
    return None


def layer_and_kinds(owner: str, source: str, kind: Kind) -> tuple[Layer, tuple[Kind, ...]]:
    if owner == GROUP:
        return Layer.INSIGHT if kind is Kind.NORM else Layer.INTERACTION, GROUP_KINDS
    return (Layer.CORE, OWN_KINDS) if owner == source else (Layer.PROFILE, (Kind.OBSERVATION,))


def _label_problem(
    label: MessageLabel, order: Mapping[str, tuple[float, int]], matters: Mapping[str, Matter]
) -> str | None:
    if label.id not in order:
        return "it is labelled, but is not a message of the chat"
    if label.matter and label.matter not in matters:
        return "its matter is not in matters.jsonl"
    options = (*matters[label.matter].options, *ALWAYS_OPTIONS) if label.matter else ()
    if label.option and label.option not in options:
        return "its option is not one of its matter's"
    if label.parent and (label.parent not in order or order[label.parent] >= order[label.id]):
        return "its parent is not an earlier message"
    return None


def _question_problem(question: Question, messages: dict[str, PlainMessage]) -> str | None:
    views = [(name, id_) for name, ids in (question.people or {}).items() for id_ in ids]
    if not {*question.evidence, *question.stale, *(id_ for _, id_ in views)} <= set(messages):
        return "it cites a message that is not in the chat"
    if any(messages[id_].speaker != name for name, id_ in views):
        return "it gives someone a view from another person's message"
    return None


def _task_problem(task: IdealTask, messages: dict[str, PlainMessage]) -> str | None:
    if not task.from_ids or not set(task.from_ids) <= set(messages):
        return "its from_ids must be messages of the chat"
    if all(message.speaker != task.owner for message in messages.values()):
        return "its owner must be someone who speaks in the chat"
    if task.events and set(task.events) != set(task.from_ids):
        return "its events must give one role to each of its from_ids"
    return None
