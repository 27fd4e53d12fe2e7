"""The worded reply. Code has built the rows; a model judges and words them, and code checks what it wrote."""

from memory.query.answer import Answer
from writer.runtime.prompt import Complete
from writer.wording.bundle import lead_from_bundle
from writer.wording.keywords import keywords_wanted
from writer.wording.lead import lead_from_rows
from writer.wording.rows import word_rows
from writer.wording.suggestion import suggest


def word(answer: Answer, complete: Complete, *, large: bool = False, ask_round: bool = False) -> Answer:
    """A `large` model is given everything that was retrieved."""
    if answer.is_advice:
        return suggest(answer, complete, large=large)
    survey = answer.anchor.everyone
    # Missing members are no reason to search again: most of them have said nothing.
    if ask_round and answer.search_again and not survey and (keywords := keywords_wanted(answer, complete)):
        answer = answer.search_again(keywords)
    # A small model adds nothing to a row that is a quote, and can turn it round.
    if survey and not answer.abstained and (large or answer.anchor.language != "en"):
        answer = word_rows(answer, complete)
    if answer.abstained:
        return answer
    if large:
        return lead_from_bundle(answer, complete)
    return answer if survey or answer.anchor.view else lead_from_rows(answer, complete)
