"""The citation promise, for sentences that a model wrote."""

import re
from collections.abc import Iterator, Sequence

from memory.language.text import names_any, words
from memory.query.answer import Answer, Span, Statement
from memory.records.grounding import terms, unsupported
from memory.types import Kind
from writer.notes.meaning import Claim, borne_out
from writer.wording.evidence import premise_of, sources_of

_YES_OR_NO = re.compile(r"(yes|no)\s*(?:[,.!:;–—]|- |$)\s*", re.IGNORECASE)
_MARKS_HEARSAY = re.compile(
    r"\b(says|said|according|heard|hearsay|reports|reportedly|claims)\b", re.IGNORECASE
)


def checked(
    answer: Answer, sentence: str, cited: Sequence[Statement], *, trusted: bool = False
) -> Span | None:
    """The sentence with its citations, if it follows from them and credits nobody with another's words."""
    if not cited or not words(sentence):
        return None
    everyone = {message.speaker for message in answer.evidence} | {
        row.name for row in answer.rows if row.person
    }
    named = {name for name in everyone if names_any(sentence, [name, name.split()[0]])}
    if len(named) == 1 and (theirs := [one for one in cited if _speaks_for(one, *named)]):
        cited = theirs
    for name in named:
        relayed = _MARKS_HEARSAY.search(sentence) and any(one.message.speaker in named for one in cited)
        if not relayed and not any(_speaks_for(one, name) for one in cited):
            return None
    if not named and all(map(_is_only_a_voice, cited)):
        return None
    known = terms(
        text
        for one in cited
        for text in (one.text, *(part for pair in sources_of(answer, one) for part in pair))
    )
    known |= {term for term in terms(words(answer.anchor.topic)) if not unsupported(term, ())}
    names = {part for name in everyone for part in words(name)}
    if unsupported(sentence, known, names, answer.anchor.language):
        return None
    if not all(borne_out(claim, trusted=trusted) for claim in _claims(answer, sentence, cited)):
        return None
    return Span(sentence, tuple(dict.fromkeys(id_ for one in cited for id_ in one.from_ids)))


def _claims(answer: Answer, sentence: str, cited: Sequence[Statement]) -> Iterator[Claim]:
    """An opening yes or no is a claim of its own, about the question."""
    sources, language = premise_of(answer, cited), answer.anchor.language
    if opening := _YES_OR_NO.match(sentence):
        question = answer.anchor.question.rstrip("?") + "?"
        yield Claim(sources, question, language, denied=opening[1].lower() == "no")
        sentence = sentence[opening.end() :]
    if sentence:
        yield Claim(sources, sentence, language)


def _is_only_a_voice(statement: Statement) -> bool:
    """Hearsay or an opinion, which no sentence may state as the team's fact."""
    record = statement.record
    return record is not None and (record.hearsay or record.kind in (Kind.STANCE, Kind.PREFERENCE))


def _speaks_for(statement: Statement, name: str) -> bool:
    """Their own words, or a team announcement that names them."""
    record = statement.record
    if record and record.owner is None and names_any(statement.text, [name, name.split()[0]]):
        return True
    return statement.message.speaker == name and not (record and record.hearsay)
