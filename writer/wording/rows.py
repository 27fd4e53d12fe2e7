"""Judging and wording each person's row."""

from dataclasses import replace

from memory.language.speech import own_words
from memory.language.text import language_of, shorten, words
from memory.query.answer import Answer, Row, Statement
from memory.records.grounding import terms, unsupported
from writer.notes.quoting import MOST_DOUBT, borrows_a_view, may_mislead
from writer.notes.vocabulary import SourceVocabulary
from writer.runtime.prompt import Complete, Preamble, Prompt, Reply
from writer.wording.evidence import UNTRUSTED, is_safe_to_show, prior, sources_of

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


def word_rows(answer: Answer, complete: Complete) -> Answer:
    translate = answer.anchor.language != "en"
    doubtful = [row for row in answer.rows if row.person and row.own and is_safe_to_show(answer, row.own[0])]
    doubtful = sorted(doubtful, key=lambda row: row.confidence)[:MOST_ROWS]
    prompts = [_row_prompt(answer, row, translate) for row in doubtful]
    replies = dict(zip(map(id, doubtful), complete(prompts), strict=True)) if prompts else {}
    rows = [_worded_row(answer, row, replies[id(row)]) if id(row) in replies else row for row in answer.rows]
    if all(row.is_empty for row in rows):
        return answer.refused()
    return replace(answer, rows=rows)


def _is_raw(statement: Statement) -> bool:
    return statement.record is None


def _row_prompt(answer: Answer, row: Row, translate: bool) -> Prompt:
    sources = sources_of(answer, row.own[0])
    chat = [f'{speaker}: "{shorten(said, 200)}"' for speaker, said in sources]
    keep = prior(row.confidence) + KEEP_LEANING
    rewords = translate or _is_raw(row.own[0])
    return Prompt(
        ROW,
        "\n".join([f"Topic: {answer.anchor.topic}", *chat]),
        {row.name: keep, OFF_TOPIC: 0.0},
        frozenset({OFF_TOPIC} if rewords else {OFF_TOPIC, row.name}),
        max_tokens=ROW_TOKENS,
        most_doubt=MOST_DOUBT,
        allows=None if translate else SourceVocabulary([text for source in sources for text in source]),
    )


def _worded_row(answer: Answer, row: Row, reply: Reply) -> Row:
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
    if language_of(f"{said} {text}") == "en" and may_mislead(text, said):
        return row
    people = (one.person for one in answer.rows if one.person)
    if borrows_a_view(said, (name for one in people for name in (one.name, *one.aliases))):
        return row
    return replace(row, own=[replace(statement, text=text, quoted=False), *row.own[1:]])
