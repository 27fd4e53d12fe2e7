"""What the Writer can make of a message. Each label is also the first word of the model's reply."""

from enum import StrEnum

from memory.types import Kind


class Label(StrEnum):
    SKIP = "skip"
    STANCE = "stance"
    FACT = "fact"
    PREFERENCE = "preference"
    COMMITMENT = "commitment"
    HEARSAY = "hearsay"
    DECISION = "decision"
    EVENT = "event"
    NORM = "norm"
    RELATION = "relation"


OWN = {
    Label.STANCE: Kind.STANCE,
    Label.FACT: Kind.FACT,
    Label.PREFERENCE: Kind.PREFERENCE,
    Label.COMMITMENT: Kind.COMMITMENT,
}
OF_GROUP = {
    Label.DECISION: Kind.DECISION,
    Label.EVENT: Kind.FACT,
    Label.NORM: Kind.NORM,
    Label.RELATION: Kind.RELATION,
}
KINDS = OWN | OF_GROUP | {Label.HEARSAY: Kind.OBSERVATION}
BY_OWNER = ((Label.SKIP,), tuple(OWN), (Label.HEARSAY,), tuple(OF_GROUP))


def label_of(kind: Kind, *, of_group: bool, of_speaker: bool) -> Label:
    if not of_group and not of_speaker:
        return Label.HEARSAY
    labels = OF_GROUP if of_group else OWN
    return next((label for label in labels if labels[label] is kind), Label.EVENT if of_group else Label.FACT)
