"""The Writer's prompts, shared by serving and training.

Each message has a prompt of its own, which holds no stored record. So a model cannot copy its earlier
output, and words cannot pass from one channel into another's records.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from memory.language.text import WORD, fold, shorten
from memory.writing.checks import possible_subjects
from memory.writing.job import Item, Passage
from writer.encoders.labels import OF_GROUP, OWN, Label
from writer.runtime.prompt import Preamble

LONGEST_MESSAGE = 600
LONGEST_CONTEXT = 200
SHORTEST_NICKNAME = 3

NOTE = Preamble(
    "You keep a team's notes. Write one short note on the new chat message, in its language, using its own "
    "words. Say only what its writer says, and name the topic so that the note stands alone. Start with a "
    "label. About the writer: stance, fact, preference, commitment. About someone else: hearsay. About the "
    "team: decision, event, norm, relation. For questions, jokes and small talk, write skip.",
    (
        (
            'Wendell: "could we swap the sign-in sheet for a tablet? I can\'t read the handwriting"\n'
            'Noor replies: "hard pass"',
            "stance: Noor opposes swapping the sign-in sheet for a tablet.",
        ),
        ('Kai writes: "anyone seen my mug lol"', "skip"),
        (
            'Bea writes: "right, settled. the shop opens at 8 from 16 June, I\'ll tell the others"',
            "decision: The shop opens at 8 from 16 June.",
        ),
        (
            'Noor: "new van: diesel or electric?"\n'
            'Kai replies: "electric all the way, we only drive in town"',
            "stance: Kai wants the new van to be electric, because the team only drives in town.",
        ),
        (
            'Wendell writes: "heard from Sam that Bea is moving to the Leeds branch??"',
            "hearsay: Bea is moving to the Leeds branch.",
        ),
        (
            'Kai: "I say we close on Sundays"\nBea replies: "same, +1"',
            "stance: Bea supports closing on Sundays.",
        ),
        (
            'Bea: "who can redo the price list?"\nNoor replies: "mine, you\'ll have it by 3 May"',
            "commitment: Noor will redo the price list by 3 May.",
        ),
        (
            'Wendell writes: "ok I was wrong about the tablet, it crashed twice. back to paper for me"',
            "stance: Wendell now wants paper instead of the tablet, because it crashed twice.",
        ),
        ('Kai writes: "btw I don\'t drive, never learned 😅"', "fact: Kai does not drive."),
    ),
    tuned=True,
)

SAME_MATTER = Preamble(
    "Does the new note move on, repeat or replace the old note's matter? Answer update if so, else add.",
    (
        ("Old: wants a diesel van\nNew: will paint the door", "add"),
        ("Old: The fair is on 2 May\nNew: The fair moves to 9 May", "update"),
        ("Old: opposes closing on Sundays\nNew: now supports Sunday closing", "update"),
        ("Old: The fair is on 2 May\nNew: Kai runs the till at the fair", "add"),
    ),
)


@dataclass(frozen=True)
class Choice:
    label: Label
    owner: int | None = None


def choices(item: Item, person_records: bool) -> dict[str, Choice]:
    """Every way that a note on this message may open, and what each means."""
    found = {str(Label.SKIP): Choice(Label.SKIP)} | {f"{label}:": Choice(label) for label in OF_GROUP}
    if person_records:
        found |= {f"{label}: {item.message.speaker}": Choice(label, item.message.person) for label in OWN}
        found |= {
            f"{Label.HEARSAY}: {one.name}": Choice(Label.HEARSAY, one.id) for one in possible_subjects(item)
        }
    return found


def spellings(item: Item, options: Mapping[str, Choice]) -> dict[str, str]:
    """The openings with the shorter names that a model may use, where those can mean only one person."""
    names = {one.person: {one.speaker} for one in item.shown}
    names |= {one.id: {one.name, *one.aliases} for one in item.named}
    written = WORD.findall(" ".join(one.text for one in item.shown))
    forms = {person: _short_forms(theirs, written) for person, theirs in names.items()}
    uses = Counter(form for theirs in forms.values() for form in theirs)
    return {
        f"{choice.label}: {form}": opening
        for opening, choice in options.items()
        if choice.owner is not None
        for form in forms[choice.owner]
        if uses[form] == 1
    }


def _short_forms(names: Set[str], written: Sequence[str]) -> set[str]:
    parts = {part.lower() for name in names for part in (name, *name.split(), *WORD.findall(name))}
    nicknames = (word.lower() for word in written if len(word) >= SHORTEST_NICKNAME and word[0].isupper())
    parts |= {one for one in nicknames if any(part.startswith(one) for part in parts)}
    return {form for part in parts for form in (part, fold(part))}


def context_of(item: Item) -> tuple[Passage, ...]:
    """What a message is taken to answer."""
    return tuple(passage for passage in item.parents or item.previous if passage.said)


def note_text(item: Item, context: tuple[Passage, ...]) -> str:
    lines = [f'{one.message.speaker}: "{shorten(one.said, LONGEST_CONTEXT)}"' for one in context]
    verb = "replies" if context else "writes"
    return "\n".join(
        [*lines, f'{item.message.speaker} {verb}: "{shorten(item.passage.said, LONGEST_MESSAGE)}"']
    )


def same_matter_text(old: str, new: str) -> str:
    return f"Old: {shorten(old, LONGEST_CONTEXT)}\nNew: {shorten(new, LONGEST_CONTEXT)}"
