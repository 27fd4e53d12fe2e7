"""The citation promise, for sentences that a model wrote."""

import re
from collections.abc import Sequence

from memory.language.speech import negates, own_words, sentences
from memory.language.text import content_words, names_any, stems, words
from memory.query.answer import Answer, Span, Statement
from memory.records.grounding import terms, unsupported
from memory.types import Kind
from writer.wording.evidence import sources_of

FROM_SOURCES = 0.5  # The least share of a sentence's words. The question may supply the rest.
_YES_OR_NO = re.compile(r"(yes|no)\b", re.IGNORECASE)
_MARKS_HEARSAY = re.compile(
    r"\b(says|said|according|heard|hearsay|reports|reportedly|claims)\b", re.IGNORECASE
)


def checked(
    answer: Answer, sentence: str, cited: Sequence[Statement], *, trusted: bool = False
) -> Span | None:
    """The sentence with its citations, if it rests on them and credits nobody with another's words.

    Only a model that is not `trusted` with wording must also keep each "not", and most of its sources' words.
    """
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
    if not trusted and _may_be_reversed(sentence, cited, names_someone=bool(named)):
        return None
    if not named and all(map(_is_only_a_voice, cited)):
        return None
    known = terms(
        text
        for one in cited
        for text in (one.text, *(part for pair in sources_of(answer, one) for part in pair))
    )
    # "Rafa will write the script" must not become whichever task the question named.
    claimed = terms(content_words(sentence)) - terms(everyone)
    if not trusted and answer.anchor.language == "en" and len(claimed & known) < FROM_SOURCES * len(claimed):
        return None
    known |= {term for term in terms(words(answer.anchor.topic)) if not unsupported(term, ())}
    names = {part for name in everyone for part in words(name)}
    if unsupported(sentence, known, names, answer.anchor.language):
        return None
    return Span(sentence, tuple(dict.fromkeys(id_ for one in cited for id_ in one.from_ids)))


def _may_be_reversed(sentence: str, cited: Sequence[Statement], *, names_someone: bool) -> bool:
    """The same words can say the opposite: "I did not say I want three" holds all of "wants three"."""
    said = [_nearest_sentence(cited[0].message.text, sentence)]
    if names_someone or _YES_OR_NO.match(sentence):
        said += [own_words(one.message.text) for one in cited]
    return any(negates(one) != negates(sentence) for one in said)


def _is_only_a_voice(statement: Statement) -> bool:
    """Hearsay or an opinion, which no sentence may state as the team's fact."""
    record = statement.record
    return record is not None and (record.hearsay or record.kind in (Kind.STANCE, Kind.PREFERENCE))


def _nearest_sentence(text: str, wording: str) -> str:
    return max(sentences(own_words(text)), key=lambda one: len(stems(one) & stems(wording)), default="")


def _speaks_for(statement: Statement, name: str) -> bool:
    """Their own words, or a team announcement that names them."""
    record = statement.record
    if record and record.owner is None and names_any(statement.text, [name, name.split()[0]]):
        return True
    return statement.message.speaker == name and not (record and record.hearsay)
