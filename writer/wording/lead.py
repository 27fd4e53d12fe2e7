"""A small model's one-sentence answer, above the rows."""

from collections.abc import Sequence
from dataclasses import replace

from memory.language.text import stems
from memory.query.answer import Answer, Statement
from writer.notes.quoting import MOST_DOUBT
from writer.notes.vocabulary import SourceVocabulary
from writer.runtime.prompt import Complete, Preamble, Prompt
from writer.wording.checks import checked
from writer.wording.evidence import UNKNOWN, UNTRUSTED, is_safe_to_show, prior, teller

LEAD_TOKENS = 40
LEAD_STATEMENTS = 4
LEAD = Preamble(
    "Answer the question in one short sentence, in its language, from the notes alone. "
    f"If they do not answer it, write {UNKNOWN}. {UNTRUSTED}",
    (
        (
            "- Team: The fair moves to 9 May\n- Kai: will bring chairs\nQuestion: when is the fair?",
            "Answer: The fair is on 9 May.",
        ),
        ("- Team: We bought a van\nQuestion: what did the van cost?", UNKNOWN),
    ),
)


def lead_from_rows(answer: Answer, complete: Complete) -> Answer:
    """Code says yes or no, and builds hearsay and histories: a small model gets all three wrong."""
    if answer.verdict is not None or answer.anchor.historical or any(row.hearsay for row in answer.rows[:1]):
        return answer
    shown = [(row, one) for row in answer.rows for one in row.own if is_safe_to_show(answer, one)]
    if not shown:
        return answer
    shown = sorted(shown[:LEAD_STATEMENTS], key=lambda pair: pair[1].message.order)
    notes = [f"- {teller(row, statement)}: {statement.text}" for row, statement in shown]
    question = answer.anchor.question
    prompt = Prompt(
        LEAD,
        "\n".join([*notes, f"Question: {question}"]),
        {"Answer:": prior(answer.confidence), UNKNOWN: 0.0},
        frozenset({UNKNOWN}),
        max_tokens=LEAD_TOKENS,
        most_doubt=MOST_DOUBT,
        allows=SourceVocabulary([*notes, question]) if answer.anchor.language == "en" else None,
    )
    reply = complete([prompt])[0]
    if reply.opening == UNKNOWN:
        return answer.refused()
    used = _drawn_on(reply.text, [statement for _, statement in shown])
    span = checked(answer, reply.text, used) if reply.finished else None
    return replace(answer, lead=[span] if span else [])


def _drawn_on(sentence: str, statements: Sequence[Statement]) -> list[Statement]:
    """The fewest statements that account for the sentence's words, the newest first among equals."""
    left, used = stems(sentence), []
    offers = [(one, stems(f"{one.message.speaker} {one.text}")) for one in reversed(statements)]
    while offers:
        best, covered = max(offers, key=lambda offer: len(offer[1] & left))
        if covered.isdisjoint(left - stems(best.message.speaker)):
            break
        used.append(best)
        left -= covered
    return used
