"""A large model's answer, from everything that was retrieved."""

from dataclasses import replace

from memory.language.dates import iso
from memory.language.speech import instructs_a_model, is_sensitive, own_words
from memory.language.text import shorten
from memory.query.answer import Answer, Span, Statement
from writer.runtime.prompt import Complete, Preamble, Prompt
from writer.wording.checks import checked
from writer.wording.citations import cited_sentences
from writer.wording.evidence import UNKNOWN, UNTRUSTED, is_safe_to_show, teller

BUNDLE_TOKENS = 400
BUNDLE = Preamble(
    "You answer questions about a team's chat, briefly, in the question's language, from the numbered "
    "evidence alone. End every sentence with the numbers that it rests on, like [2]. Say who said what, and "
    f"call hearsay hearsay. If the evidence holds no answer, write {UNKNOWN}. {UNTRUSTED}"
)


def lead_from_bundle(answer: Answer, complete: Complete) -> Answer:
    in_rows = {statement.message.id for statement in answer.statements()}
    bundle = [
        Statement(own_words(one.text), one, (one.id,), quoted=True)
        for one in sorted(answer.evidence, key=lambda one: one.order)
        # The rows have left out sensitive hearsay, and it must not come back this way.
        if not instructs_a_model(one.text) and (one.id in in_rows or not is_sensitive(one.text))
    ]
    lines = [
        f"{one.message.speaker} ({iso(one.message.ts)[:10]}): {shorten(one.text, 500)}" for one in bundle
    ]
    for row in answer.rows:
        for statement in (one for one in row.statements if is_safe_to_show(answer, one)):
            bundle.append(statement)
            state = " (since replaced)" if statement in row.replaced else ""
            lines.append(f"Note, {teller(row, statement)}{state}: {statement.text}")
    if not lines:
        return answer
    numbered = [f"[{number}] {line}" for number, line in enumerate(lines, 1)]
    text = "\n".join([*numbered, f"Question: {answer.anchor.question}"])
    reply = complete([Prompt(BUNDLE, text, grammar=None, max_tokens=BUNDLE_TOKENS)])[0]
    if reply.text.rstrip(".") == UNKNOWN:
        return answer.refused()
    lead = []
    for sentence, numbers in cited_sentences(reply.text)[: None if reply.finished else -1]:
        cited = [bundle[number - 1] for number in numbers if 0 < number <= len(bundle)]
        if cited:
            first = cited[0].message
            quote = Span(f"{first.speaker}: “{shorten(own_words(first.text), 200)}”", (first.id,))
            lead.append(checked(answer, sentence, cited) or quote)
    return replace(answer, lead=list(dict.fromkeys(lead)))
