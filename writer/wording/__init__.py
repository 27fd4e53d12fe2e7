"""The worded reply. Code has built the rows; a model judges and words them, and code checks what it wrote."""

from functools import partial

from memory.query.answer import Answer
from memory.query.second_reading import SurveyReader
from writer.runtime.prompt import Complete
from writer.runtime.trust import NO_TRUST, Skill, Trust
from writer.wording.bundle import lead_from_bundle
from writer.wording.evidence import is_safe_to_show
from writer.wording.keywords import keywords_wanted
from writer.wording.lead import lead_from_rows
from writer.wording.positions import read_positions
from writer.wording.rows import word_rows
from writer.wording.suggestion import suggest


def may_improve(answer: Answer, trust: Trust) -> bool:
    """A refusal can be overturned only if something was retrieved, and never if Sayso declined to search."""
    if not answer.abstained:
        return not answer.report  # A report is quotes and counts, which a model could only spoil.
    can_read = Skill.READING in trust or not (answer.anchor.everyone or answer.anchor.view)
    return Skill.OVERRULING in trust and can_read and bool(answer.evidence) and not answer.is_advice


def word(answer: Answer, complete: Complete, trust: Trust = NO_TRUST, *, ask_round: bool = False) -> Answer:
    if not may_improve(answer, trust):
        return answer
    if answer.is_advice:
        return suggest(answer, complete, trusted=Skill.WORDING in trust)
    survey, of_views = answer.anchor.everyone, answer.anchor.everyone or answer.anchor.view
    overrules = Skill.OVERRULING in trust
    # Missing members are no reason to search again: most of them have said nothing.
    if ask_round and answer.search_again and not survey and (keywords := keywords_wanted(answer, complete)):
        answer = answer.search_again(keywords)
    if of_views and Skill.READING in trust and answer.read_with:
        answer = answer.read_with(SurveyReader(partial(read_positions, complete), overrules))
    if survey and not answer.abstained:
        answer = word_rows(answer, complete, trust)
    if answer.abstained:
        return lead_from_bundle(answer, complete, trust) if overrules and not of_views else answer
    if answer.direct and not of_views and not is_safe_to_show(answer, answer.direct):
        return answer  # A model would judge the reply without what answers it.
    if Skill.WORDING in trust:
        worded = lead_from_bundle(answer, complete, trust)
        return answer if of_views and worded.abstained else worded
    return answer if of_views else lead_from_rows(answer, complete)
