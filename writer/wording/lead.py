"""A small model's one-sentence answer, above the rows."""

from dataclasses import replace

from memory.query.answer import Answer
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
    # It picks worse than the picker does, so it words only what was picked.
    shown = [(row, one) for row, one in shown if one == answer.direct] or shown
    shown = sorted(shown[:LEAD_STATEMENTS], key=lambda pair: pair[1].message.order)
    notes = [f"- {teller(row, statement)}: {statement.text}" for row, statement in shown]
    question = answer.anchor.question
    prompt = Prompt(
        LEAD,
        "\n".join([*notes, f"Question: {question}"]),
        {"Answer:": prior(answer.confidence), UNKNOWN: 0.0},
        frozenset({UNKNOWN} if answer.direct else {UNKNOWN, "Answer:"}),  # Only what was picked is worded.
        max_tokens=LEAD_TOKENS,
        most_doubt=MOST_DOUBT,
        allows=SourceVocabulary([*notes, question]) if answer.anchor.language == "en" else None,
    )
    reply = complete([prompt])[0]
    if reply.opening == UNKNOWN:
        return answer.refused()
    direct = [one for _, one in shown if one == answer.direct]
    span = checked(answer, reply.text, direct) if reply.finished else None
    return replace(answer, lead=[span] if span else [])
