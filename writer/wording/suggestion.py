"""A model's short suggestion, above the profile. The profile stands whatever the model writes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.advice.conflicts import breaks_a_constraint
from memory.language.text import names_any, words
from memory.query.answer import Answer, Force, Span, Statement
from memory.records.grounding import terms, unsupported
from writer.notes.vocabulary import SourceVocabulary
from writer.runtime.prompt import Complete, Preamble, Prompt
from writer.wording.evidence import UNKNOWN, UNTRUSTED

MOST_NOTES = 12  # For a small model, whose prompt costs seconds for each hundred tokens.
SUGGESTION_TOKENS = 48
LEAST_WORDS = 4
OPENING, SAFE, BREAKS = "Suggestion:", "respects", "breaks"
PLANNING_WORDS = """try choose pick book order look find offer include avoid skip use send keep meet
somewhere place venue restaurant cafe menu option dish food meal snack drink soft quiet cheap affordable
accessible access step free friendly suitable nearby slot morning afternoon call activity gift written vegan
vegetarian without"""
SUGGEST = Preamble(
    "Suggest a plan in one short sentence that respects every constraint in the notes, and the "
    f"preferences if it can. Name no person or business. If the notes are no help, write {UNKNOWN}. "
    f"{UNTRUSTED}",
    (
        (
            "- Constraint: I can't eat eggs\n- Constraint: I need a ramp\nQuestion: where for brunch?",
            f"{OPENING} Book a place with a ramp and options without eggs.",
        ),
        (
            "- Constraint: I don't work Mondays\n- Preference: I like afternoons\nQuestion: when to talk?",
            f"{OPENING} Try an afternoon, and avoid Mondays.",
        ),
    ),
)
REVIEW = Preamble(
    f"If the suggestion could go against any constraint in the notes, write {BREAKS}. If not, write {SAFE}. "
    f"{UNTRUSTED}"
)


def suggest(answer: Answer, complete: Complete, *, trusted: bool) -> Answer:
    """The model is given no names, so it cannot give one person's need to another."""
    statements = sorted(answer.statements(), key=lambda one: one.force is Force.SOFT)
    if not trusted and sum(one.force is not Force.SOFT for one in statements) > MOST_NOTES:
        return answer
    statements = statements if trusted else statements[:MOST_NOTES]
    notes, question = [f"- {one.force}: {one.text}" for one in statements], answer.anchor.question
    said = [one.text for one in statements]
    prompt = Prompt(
        SUGGEST,
        "\n".join([*notes, f"Question: {question}"]),
        {OPENING: 0.0, UNKNOWN: 0.0},
        frozenset({UNKNOWN}),
        max_tokens=SUGGESTION_TOKENS * (1 + trusted),
        allows=None if trusted else SourceVocabulary([*said, question, PLANNING_WORDS]),
    )
    reply = complete([prompt])[0]
    text = reply.text.strip()
    if reply.opening != OPENING or not reply.finished or not _is_sound(answer, text, statements):
        return answer
    if trusted:
        shown = "\n".join([*notes, f"{OPENING} {text}"])
        review = Prompt(REVIEW, shown, {SAFE: 0.0, BREAKS: 0.0}, frozenset({SAFE, BREAKS}))
        if complete([review])[0].opening != SAFE:
            return answer
    return replace(answer, lead=[Span(f"{OPENING} {text}", tuple(one.message.id for one in statements))])


def _is_sound(answer: Answer, text: str, statements: Sequence[Statement]) -> bool:
    names = {part for row in answer.rows for part in (row.name, row.name.split()[0])}
    known = terms([*(one.text for one in statements), answer.anchor.question, PLANNING_WORDS])
    return (
        len(words(text)) >= LEAST_WORDS
        and not names_any(text, names)
        and not re.search(r"\b(I|my|me)\b|\?", text)  # It has only copied a note or the question.
        and not unsupported(text, known)
        and not breaks_a_constraint(text, statements, answer.anchor.question)
    )
