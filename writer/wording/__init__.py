"""The worded reply. Code has built the rows; a model judges and words them, and code checks what it wrote."""

from functools import partial

from memory.query.answer import Answer
from writer.runtime.prompt import Complete
from writer.wording.bundle import lead_from_bundle
from writer.wording.discussion import topic_likelihoods
from writer.wording.keywords import keywords_wanted
from writer.wording.lead import lead_from_rows
from writer.wording.rows import word_rows
from writer.wording.suggestion import suggest


def word(answer: Answer, complete: Complete, *, large: bool = False, ask_round: bool = False) -> Answer:
    """A `large` model is given everything that was retrieved."""
    if answer.is_advice:
        return suggest(answer, complete, large=large)
    survey = answer.anchor.everyone
    if answer.reconsider and not answer.abstained:
        # Missing members are no reason to search again: most of them have said nothing.
        keywords = keywords_wanted(answer, complete) if ask_round and not survey else ""
        # An endpoint does not say how likely it finds a text.
        arbiter = None if large else partial(topic_likelihoods, complete, answer.anchor.topic)
        answer = answer.reconsider(keywords, arbiter) if survey or keywords else answer
    if survey and not answer.abstained:
        answer = word_rows(answer, complete, judge_all=large)
    if answer.abstained:
        return answer
    if large:
        return lead_from_bundle(answer, complete)
    return answer if survey else lead_from_rows(answer, complete)
