"""Judging and wording each person's row."""

from dataclasses import replace

from memory.language.passages import LONG
from memory.language.speech import own_words
from memory.language.text import shorten, words
from memory.query.answer import Answer, Row
from memory.records.grounding import terms, unsupported
from memory.types import Purpose
from writer.notes.meaning import Claim, borne_out
from writer.notes.quoting import MOST_DOUBT, borrows_a_view
from writer.runtime.prompt import Complete, Preamble, Prompt, Reply
from writer.runtime.trust import Skill, Trust
from writer.wording.evidence import UNTRUSTED, is_safe_to_show, premise_of, prior, sources_of

KEEP_LEANING = 3.0  # Rows that reach the model were already judged worth showing.
MOST_ROWS = 12
ROW_TOKENS = 28
OFF_TOPIC = "off topic"
ROW = Preamble(
    "Say in a few words, in the topic's language, what the person thinks about the topic. If their message "
    f"gives no view on it, write {OFF_TOPIC}. {UNTRUSTED}",
    (
        (
            'Topic: a new van\nBea: "shall we get a van?"\nKai: "no way, too dear"',
            "Kai opposes a new van as too dear.",
        ),
        ('Topic: a new van\nNoor: "I love the new kettle"', OFF_TOPIC),
        (
            'Topic: closing on Sundays\nKai: "let\'s close on Sundays"\nBea: "+1"',
            "Bea supports closing on Sundays.",
        ),
    ),
)


def word_rows(answer: Answer, complete: Complete, trust: Trust) -> Answer:
    """An untrusted model adds nothing to a quote, and can turn it round."""
    # Having read the whole discussion, it has judged the rows already.
    judges = not answer.was_read and (Skill.OVERRULING in trust or answer.anchor.language != "en")
    doubtful = [
        row
        for row in answer.rows
        if row.person
        and row.own
        and row.own[0].message.purpose is not Purpose.CORRECTION
        and is_safe_to_show(answer, row.own[0])
        and (judges or _rewords(answer, row, trust))
    ]
    doubtful = sorted(doubtful, key=lambda row: row.confidence)[:MOST_ROWS]
    if not doubtful:
        return answer
    replies = complete([row_prompt(answer, row, trust, judges=judges) for row in doubtful])
    worded = {
        id(row): _worded_row(answer, row, reply, trust) for row, reply in zip(doubtful, replies, strict=True)
    }
    rows = [worded.get(id(row), row) for row in answer.rows]
    if not answer.reactions and all(row.is_empty for row in rows):
        return answer.refused()
    return replace(answer, rows=rows)


def row_prompt(answer: Answer, row: Row, trust: Trust, *, judges: bool) -> Prompt:
    sources = sources_of(answer, row.own[0])
    chat = [f'{speaker}: "{shorten(said, LONG)}"' for speaker, said in sources]
    keep = 0.0 if Skill.OVERRULING in trust else prior(row.confidence) + KEEP_LEANING
    prompt = Prompt(
        ROW,
        "\n".join([f"Topic: {answer.anchor.topic}", *chat]),
        {row.name: keep, OFF_TOPIC: 0.0} if judges else {row.name: keep},
        frozenset({OFF_TOPIC} if _rewords(answer, row, trust) else {OFF_TOPIC, row.name}),
        max_tokens=ROW_TOKENS,
        most_doubt=MOST_DOUBT,
        spellings={row.name.split()[0]: row.name},
    )
    return prompt.unguarded() if Skill.WORDING in trust else prompt


def _rewords(answer: Answer, row: Row, trust: Trust) -> bool:
    return Skill.WORDING in trust and (answer.anchor.language != "en" or row.own[0].record is None)


def _worded_row(answer: Answer, row: Row, reply: Reply, trust: Trust) -> Row:
    if reply.opening == OFF_TOPIC:
        # The model saw only the first statement.
        chains = {one.record.chain for one in row.own[1:] if one.record}
        replaced = [old for old in row.replaced if old.record and old.record.chain in chains]
        return replace(row, own=row.own[1:], replaced=replaced, stance=None)
    text, statement = reply.text.removesuffix(".").lstrip(":, "), row.own[0]
    known = terms(text for source in sources_of(answer, statement) for text in source)
    if not reply.finished or not words(text) or unsupported(text, known, language=answer.anchor.language):
        return row
    said = own_words(statement.message.text)
    people = (one.person for one in answer.rows if one.person)
    if borrows_a_view(said, (name for one in people for name in (one.name, *one.aliases))):
        return row
    claim = Claim(premise_of(answer, [statement]), f"{row.name} {text}", answer.anchor.language)
    if not borne_out(claim, trusted=Skill.WORDING in trust):
        return row
    return replace(row, own=[replace(statement, text=text, quoted=False), *row.own[1:]])
