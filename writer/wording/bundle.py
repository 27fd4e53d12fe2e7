"""A trusted model's answer, from everything that was retrieved."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from memory.language.dates import iso
from memory.language.speech import instructs_a_model, own_words
from memory.language.text import shorten
from memory.query.answer import Answer, Span, Statement
from writer.runtime.prompt import Complete, Preamble, Prompt
from writer.runtime.trust import Skill, Trust
from writer.wording.checks import checked
from writer.wording.citations import cited_sentences
from writer.wording.evidence import UNKNOWN, UNTRUSTED, is_safe_to_show, says_unknown, teller

BUNDLE_TOKENS = 400
MOST_CHARACTERS = 10_000  # Of messages, which are taken best first.
LONGEST_SHOWN = 500
BUNDLE = Preamble(
    "You answer questions about a team's chat, briefly, in the question's language, from the numbered "
    "evidence alone. End every sentence with the numbers that it rests on, like [2]. Say who said what, and "
    f"call hearsay hearsay. If the evidence holds no answer, write {UNKNOWN}. {UNTRUSTED}"
)


def lead_from_bundle(answer: Answer, complete: Complete, trust: Trust) -> Answer:
    """Given a refusal, it overturns it if any sentence cites the evidence."""
    if not (bundle := bundle_of(answer)):
        return answer
    reply = complete([bundle_prompt(answer.anchor.question, bundle)])[0]
    if says_unknown(reply.text):
        return answer.refused()
    lead, verdict = [], ""
    for sentence, numbers in cited_sentences(reply.text)[: None if reply.finished else -1]:
        cited = [bundle[number - 1][1] for number in numbers if 0 < number <= len(bundle)]
        if cited:
            first = cited[0].message
            quote = Span(f"{first.speaker}: “{shorten(own_words(first.text), 200)}”", (first.id,))
            worded = Skill.WORDING in trust and checked(answer, verdict + sentence, cited, trusted=True)
            lead.append(worded or quote)
        # A bare "No." rests on the sentence after it.
        verdict = f"{sentence} " if not cited and re.fullmatch(r"(Yes|No)\.", sentence) else ""
    return replace(answer, lead=list(dict.fromkeys(lead)), notice="", nearest=[]) if lead else answer


def bundle_of(answer: Answer) -> list[tuple[str, Statement]]:
    """Each line of evidence, and what citing it means."""
    in_rows = {statement.message.id for statement in answer.statements()}
    sizes = accumulate(min(len(one.text), LONGEST_SHOWN) for one in answer.evidence)
    messages = [
        one
        for one, size in zip(answer.evidence, sizes, strict=True)
        # What someone says of their own private life is shown only where it answers the question.
        if size <= MOST_CHARACTERS
        and one.id not in answer.withheld
        and own_words(one.text)
        and not instructs_a_model(one.text)
        and (one.id in in_rows or not one.sensitive)
    ]
    bundle = [
        (
            f"{one.speaker} ({iso(one.ts)[:10]}): {shorten(one.text, LONGEST_SHOWN)}",
            Statement(own_words(one.text), one, (one.id,), quoted=True),
        )
        for one in sorted(messages, key=lambda one: one.order)
    ]
    for row in answer.rows:
        for statement in (one for one in row.statements if is_safe_to_show(answer, one)):
            state = " (since replaced)" if statement in row.replaced else ""
            bundle.append((f"Note, {teller(row, statement)}{state}: {statement.text}", statement))
    return bundle


def bundle_prompt(question: str, bundle: Sequence[tuple[str, Statement]]) -> Prompt:
    numbered = [f"[{number}] {line}" for number, (line, _) in enumerate(bundle, 1)]
    text = "\n".join([*numbered, f"Question: {question}"])
    return Prompt(BUNDLE, text, grammar=None, max_tokens=BUNDLE_TOKENS)
