"""Ideal records from the notes of a chat's labels, which give a wording and leave the rest to be derived."""

import re
from dataclasses import replace

from memory.chat.labelled import Group, IdealRecord, MessageLabel
from memory.discussions.labels import VIEWS, Act
from memory.types import GROUP, Kind
from writer.training.checker import layer_and_kinds

# A note on its speaker leaves out its subject: "wants a van", but not "vans are dear".
_PREDICATE = re.compile(
    r"((also|now|still|only|[a-z]+ly) )?(is|was|has|had|does|did|can|cannot|could|will|would|may|might"
    r"|(?!this\b|its\b)[a-z]+(?<!s)(s|ed)(?! (is|are|was|were|has|have|should|will|can|of|and)\b))\b"
)


def with_noted_records(group: Group) -> Group:
    """A chat that has records of its own keeps them."""
    if group.records:
        return group
    speakers = {message.id: message.speaker for message in group.messages}
    titles = {matter.id: matter.title for matter in group.matters}
    records, heads = [], dict[tuple[str, str, Kind], str]()
    for label in (one for one in group.labels if one.note):
        source = speakers[label.id]
        owner, kind, content = _claim(label, source, set(speakers.values()))
        supersedes = None
        if label.matter and (kind is Kind.DECISION or (kind is Kind.STANCE and label.option)):
            supersedes = heads.get((owner, label.matter, kind))
            heads[owner, label.matter, kind] = label.id
        records.append(
            IdealRecord(
                id=label.id,
                owner=owner,
                source=source,
                layer=layer_and_kinds(owner, source, kind)[0],
                kind=kind,
                content=content,
                from_ids=[label.id, *filter(None, [label.parent])],
                supersedes=supersedes,
                topic=titles.get(label.matter or ""),
            )
        )
    return replace(group, records=records)


def _claim(label: MessageLabel, speaker: str, people: set[str]) -> tuple[str, Kind, str]:
    """The owner, the kind and the wording."""
    note = label.note or ""
    if note.startswith("@"):
        name = max((one for one in people - {speaker} if note.startswith(f"@{one} ")), key=len, default=None)
        if name is None:
            return GROUP, Kind.FACT, note[1:]
        return name, Kind.OBSERVATION, note.removeprefix(f"@{name} ")
    is_own = _PREDICATE.match(note) is not None
    if label.act in VIEWS:
        return speaker, Kind.STANCE, note if is_own else f"thinks {note}"
    if is_own:
        return speaker, Kind.COMMITMENT if label.act is Act.COMMITMENT else Kind.FACT, note
    return GROUP, Kind.DECISION if label.act is Act.DECISION else Kind.FACT, note
