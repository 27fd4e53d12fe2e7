"""A trusted model reads a discussion, and says where each person stands."""

import re
from collections.abc import Sequence

from memory.language.speech import own_words
from memory.language.text import name_key, shorten, words
from memory.query.second_reading import LONGEST_SHOWN, View
from memory.types import Message
from writer.runtime.prompt import Complete, Preamble, Prompt, Reply
from writer.wording.citations import citations
from writer.wording.evidence import UNTRUSTED

NOBODY, UNCLEAR = "Nobody", "unclear"
TOKENS_PER_PERSON = 24
POSITIONS = Preamble(
    "Read the numbered chat, in which several matters may be mixed. Write one line for each person who gave "
    "their own view on the question's matter: their name, their side, and the number of their own message "
    "that gives the view they hold now. If they changed sides, add `was` and the number of their earlier "
    f"view. Name a side by what it wants, in a few of the chat's words, the same for all who share it, or "
    f"write {UNCLEAR}. Leave out whoever only asks, jokes, states a fact or reports what others think. If "
    f"nobody gave a view on the matter, write {NOBODY}. {UNTRUSTED}",
    (
        (
            "[1] Noor: new van: diesel or electric?\n[2] Kai: diesel, it's cheaper\n"
            "[3] Wendell: I hate the new kettle\n[4] Bea (to 1): electric, we only drive in town\n"
            "[5] Noor: Wendell says he wants diesel\n[6] Kai (to 4): fair point, I'm with you\n"
            "[7] Sam: neither, let's not buy a van\nQuestion: what does everyone think about the van?",
            "Kai: electric [6], was [2]\nBea: electric [4]\nSam: no van [7]",
        ),
        ("[1] Kai: I love the new kettle\nQuestion: who wants to close on Sundays?", NOBODY),
    ),
)


def read_positions(complete: Complete, question: str, messages: Sequence[Message]) -> list[View] | None:
    return to_views(complete([positions_prompt(question, messages)])[0], messages)


def positions_prompt(question: str, messages: Sequence[Message]) -> Prompt:
    numbers = {one.id: number for number, one in enumerate(messages, 1)}
    lines = []
    for number, one in enumerate(messages, 1):
        parent = numbers.get(one.reply_to or one.thread or "", number)
        answers = f" (to {parent})" if parent != number else ""
        lines.append(f"[{number}] {one.speaker}{answers}: {shorten(own_words(one.text), LONGEST_SHOWN)}")
    tokens = TOKENS_PER_PERSON * len({one.person for one in messages})
    return Prompt(POSITIONS, "\n".join([*lines, f"Question: {question}"]), grammar=None, max_tokens=tokens)


def to_views(reply: Reply, messages: Sequence[Message]) -> list[View] | None:
    """None if the reply is cut off or formless, or gives anyone another's message: it cannot be relied on."""
    views = []
    for line in reply.text.splitlines():
        if cited := citations(line):
            if (view := _to_view(line, cited, messages)) is None:
                return None
            views.append(view)
    return views if reply.finished and (views or words(reply.text)[:1] == words(NOBODY)) else None


def _to_view(line: str, cited: Sequence[tuple[int, list[int]]], messages: Sequence[Message]) -> View | None:
    # A name can hold a number in brackets, which cites nothing.
    cited = [(at, numbers) for at, numbers in cited if re.search("[:：]", line[:at])]
    if not cited or not all(0 < number <= len(messages) for _, numbers in cited for number in numbers):
        return None
    name, side = re.split("[:：]", line[: cited[0][0]], maxsplit=1)
    now, *before = ([messages[number - 1] for number in sorted(numbers)] for _, numbers in cited)
    theirs = [one for one in now if f"{name_key(one.speaker)} ".startswith(f"{name_key(name)} ")]
    if len({one.person for one in theirs}) != 1:
        return None
    current, side = theirs[-1], side.strip(' *`"“”,.')
    left = [
        one for each in before for one in each if one.person == current.person and one.order < current.order
    ]
    changed = left and re.search(r"\bwas\b", line[cited[0][0] :], re.IGNORECASE)
    return View(current, "" if side.lower() == UNCLEAR else side, left[-1] if changed else None)
