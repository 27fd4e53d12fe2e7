"""The language model labels messages in a language that the annotator does not know."""

from collections.abc import Iterable, Mapping, Sequence

from memory.discussions.labels import VIEWS, Act
from memory.language.speech import only_asks
from memory.writing.job import Item, Passage, Verdict
from writer.encoders.labels import Label
from writer.notes.prompts import note_text
from writer.runtime.prompt import Complete, Preamble, Prompt

ACT = Preamble(
    f"Say what the new chat message does, whatever its language. Answer one of: {', '.join(Act)}.",
    (
        ('Kai writes: "¿y si cerramos los domingos?"', Act.PROPOSAL),
        ('Kai: "Sonntags schließen?"\nBea replies: "bloß nicht"', Act.VIEW),
        ('Noor writes: "où est la clé du dépôt ?"', Act.QUESTION),
        ('Bea writes: "decidido: a loja abre às 8"', Act.DECISION),
        ('Noor writes: "ik maak de prijslijst vrijdag"', Act.COMMITMENT),
        ('Noor writes: "listino inviato, fatto"', Act.DONE),
        ('Kai writes: "dicen que Bea se va a Leeds"', Act.HEARSAY),
        ('Bea writes: "der Lieferwagen steht im Hof"', Act.FACT),
        ('Kai writes: "mdr merci"', Act.REMARK),
    ),
)
AGREEMENT = Preamble(
    "Does the reply agree with the message before it? Answer agrees, opposes or neither.",
    (
        ('Kai: "¿cerramos los domingos?"\nBea replies: "por mí, perfecto"', "agrees"),
        ('Kai: "Sonntags schließen?"\nBea replies: "bloß nicht"', "opposes"),
        ('Kai: "diesel ou électrique ?"\nBea replies: "électrique"', "neither"),
    ),
)
SENSITIVE = Preamble(
    "Does the message touch someone's health, family, faith, sexuality, origin, politics or pay? "
    "Answer yes or no.",
    (
        ('Kai writes: "Bea está de baja por ansiedad"', "yes"),
        ('Bea writes: "der Drucker ist schon wieder krank"', "no"),
        ('Noor writes: "je pars tôt, audience pour mon divorce"', "yes"),
        ('Kai writes: "prefiro a carrinha elétrica"', "no"),
    ),
)
_AGREEMENTS = {"agrees": 1, "opposes": -1, "neither": 0}
_ACT_OF = {
    Label.STANCE: Act.VIEW,
    Label.PREFERENCE: Act.VIEW,
    Label.COMMITMENT: Act.COMMITMENT,
    Label.HEARSAY: Act.HEARSAY,
    Label.DECISION: Act.DECISION,
    Label.NORM: Act.FACT,
    Label.RELATION: Act.FACT,
}


def judge(items: Sequence[Item], decided: Mapping[str, Label], complete: Complete) -> list[Verdict]:
    """`decided` is what the model itself chose for each message's record. A stray reply gives no verdict."""
    foreign = [item for item in items if item.labels and not item.labels.understood]
    acts = {item: act for item in foreign if (act := _act_behind(item, decided.get(item.message.id)))}
    open_ = {item: _answered(item) for item in foreign if item not in acts}
    acts |= {item: Act(reply) for item, reply in _ask(ACT, Act, open_, complete).items()}
    replies = {item: parent for item in acts if acts[item] in VIEWS and (parent := _answered(item))}
    agreements = _ask(AGREEMENT, _AGREEMENTS, replies, complete)
    return [
        Verdict(item.message.id, acts[item], _AGREEMENTS[agreements.get(item, "neither")], reply == "yes")
        for item, reply in _ask(SENSITIVE, ("yes", "no"), dict.fromkeys(acts, ()), complete).items()
    ]


def _act_behind(item: Item, label: Label | None) -> Act | None:
    """None where the record's label leaves it open: a fact or an event may be a task that is done."""
    if label is Label.SKIP:  # "Shall we close on Sundays?" is skipped too, and is a proposal.
        return None if only_asks(item.passage.said) else Act.REMARK
    return _ACT_OF.get(label) if label else None


def _answered(item: Item) -> tuple[Passage, ...]:
    parent = item.labels.parent if item.labels else None
    return tuple(one for one in (*item.parents, *item.previous) if one.message.seq == parent)


def _ask(
    preamble: Preamble, answers: Iterable[str], shown: Mapping[Item, tuple[Passage, ...]], complete: Complete
) -> dict[Item, str]:
    openings = dict.fromkeys(map(str, answers), 0.0)
    prompts = [
        Prompt(preamble, note_text(item, context), openings, frozenset(openings), max_tokens=2)
        for item, context in shown.items()
    ]
    replies = complete(prompts) if prompts else []
    return {item: one.opening for item, one in zip(shown, replies, strict=True) if one.opening in openings}
