"""Putting calendar dates in the place of relative ones, so that a record stays true after its day."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from memory.language.dates.days import MONTHS, WEEKDAYS, long_date
from memory.language.dates.grammar import OWNERS, Form, When, find_dates, words_beside
from memory.language.dates.tense import HABIT, REACH, Tense, clause_around, tells_of_a_plan, tenses_in
from memory.language.text import words

SMALL_HOURS = 4  # Before this hour, "tomorrow" may mean after some sleep.
NEAR = 3  # Dates on either side of one that can bear on how it is written.
_DEADLINES = ("by", "until", "till", "til", "starting", "due", "from")
_PART_OF_DAY = re.compile(r" (morning|afternoon|evening|night)\b(?![-'’])", re.IGNORECASE)
_IN_FIGURES = re.compile(r"\b\d\d?(?:/\d\d?|\.\d\d?\.\d+)\b")
_RESTATES = re.compile(
    r"[ ,:(\[–—-]*(?:(?:on|is|was|which is|that['’]?s|i\.?e\.?),? )?(?:the )?", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_AND = re.compile(r",? (?:and|or|nor|&) ", re.IGNORECASE)
_NEXT_WORD = re.compile(r"(?: at \d[\d:.]*(?: ?[ap]m)?| [\d:.]+ ?[ap]m)? ([^\W\d][\w'’]*)", re.IGNORECASE)
_HELPER = (
    r"(?:is|are|was|were|has|have|had|does|do|did|will|would|can|could|should|may|might|must)(?:n['’]?t)?"
)
_VERB = re.compile(
    rf"{_HELPER}|won['’]?t|can['’]?t|(?!always|perhaps|thanks)\w{{3,}}[^\Wsui]s", re.IGNORECASE
)
_TAKES_A_NOUN = re.compile(
    rf"(?:^\W*(?:how |why )?{_HELPER}|\b(?:against|as|at|beyond|except|including|into|like|towards?"
    r"|versus|vs|with|without|(?<!you )(?<!them )(?<!us )(?<!it )all)) $",
    re.IGNORECASE,
)
_OPENS_A_CLAUSE = re.compile(
    r"\b(?:\w+ly|also|maybe|ok|okay|yes|yeah|well|think|thought|guess|hope|reckon|know|say|says|said) $", re.I
)
# What follows an opening adverb: a subject, or the rest of a clause that began earlier.
_AFTER_AN_ADVERB = re.compile(
    rf"(?:i|we|you|he|she|it|they|there|let|an|this|that|{'|'.join(OWNERS)}|(?:every|some|no)(?:one|body)"
    r"|and|but|or|so|if|when|as|because|after|before|at|in|on|for|from|to|with|please)(?:['’]\w+)?",
    re.IGNORECASE,
)


def pin_dates(text: str, said_at: datetime) -> str:
    """Rewrite the dates that have one reading. All others stay in the speaker's words."""
    if said_at.hour < SMALL_HOURS:
        return text
    today, is_habit, pinned, done = said_at.date(), bool(HABIT.search(text)), [], 0
    found = find_dates(text, today)
    range_ends = {one.span[0] for one in found if one.lead in ("to", "through")}
    previous: When | None = None
    for at, when in enumerate(found):
        start, end = _place(when)
        near = found[max(at - NEAR, 0) : at + NEAR + 1]
        if end + 1 in range_ends or not _stands_alone(text, when) or _is_spelt_out(text, when, near):
            continue
        if previous and previous.ahead == when.ahead and _RESTATES.fullmatch(text, done, start):
            continue  # "By Friday (tomorrow)"
        if written := _written(text, when, today, is_habit):
            if not when.unit and (part := _PART_OF_DAY.match(text, end)):
                written, end = f"the {part[1].lower()} of {written}", part.end()
            written = _preposition(text, when, end, near) + written
            if when.phrase[0].isupper() and not when.phrase.lower().startswith(WEEKDAYS):
                written = written[0].upper() + written[1:]
            pinned += [text[done:start], written]
            done, previous = end, when
    return "".join([*pinned, text[done:]])


def _place(when: When) -> tuple[int, int]:
    """Its span without its lead."""
    return when.span[1] - len(when.phrase), when.span[1]


def _is_spelt_out(text: str, when: When, near: Sequence[When]) -> bool:
    """The speaker gave the date too, as in "tomorrow, Nov 5". If the two differ, neither is certain."""
    start, end = _place(when)
    forms = {"year": (Form.YEAR,), "month": (Form.MONTH, Form.DATE)}.get(when.unit, (Form.DATE, Form.NTH))
    given = [(_place(one), one.ahead == when.ahead) for one in near if one is not when and one.form in forms]
    figures = _IN_FIGURES.finditer(text, max(start - REACH, 0), end + REACH)
    for (first, last), is_same in [*given, *((one.span(), False) for one in figures)]:
        between = text[min(end, last) : max(start, first)]
        if _RESTATES.fullmatch(between) or (is_same and not _SENTENCE_END.search(between)):
            return True
    return False


def _preposition(text: str, when: When, end: int, near: Sequence[When]) -> str:
    """Only an adverb needs one. A bare day reads well enough anywhere, so in doubt it gets none."""
    if when.lead in ("in", "over"):  # These belong to the verb of "hand it in tomorrow".
        return "during " if when.unit else "on "
    if when.lead or _is_a_noun(text, when, end, near):
        return ""
    return "in " if when.unit else "on "


def _is_a_noun(text: str, when: When, end: int, near: Sequence[When]) -> bool:
    """As in "tomorrow is off", "does tomorrow work?" and "stuck with tomorrow"."""
    start = when.span[0]
    for first, last in map(_place, near):
        if _AND.fullmatch(text, end, first):
            end = last
        elif _AND.fullmatch(text, last, start) and not clause_around(text, start, end)[1].strip():
            return True  # It shares the preposition of the date before it.
    before = clause_around(text, start, end)[0]
    if _TAKES_A_NOUN.search(before):
        return True
    if not (after := _NEXT_WORD.match(text, end)):
        return False
    if not words(before):
        return not (_AFTER_AN_ADVERB.fullmatch(after[1]) or after[1].istitle())
    is_verb = bool(_VERB.fullmatch(after[1])) or tenses_in(after[1]) == {Tense.PAST}
    if _OPENS_A_CLAUSE.search(before):
        return is_verb
    # The subject may be the noun before it: "the demo tomorrow is off", "sales last year were flat".
    return is_verb and not when.unit and not any(word in OWNERS for word in words(before)[-3:])


def _stands_alone(text: str, when: When) -> bool:
    """It is no part of a name, a compound or a possessive, nor counted from, as in "two weeks today"."""
    start, end = _place(when)
    before, after = words_beside(text, start, end)
    capitalised = when.phrase[0].isupper()
    opens = not text[max(start - 3, 0) : start].rstrip().rstrip(".!?\n") or text[start - 2] in ".!?"
    is_weekday = when.phrase.lower().startswith(WEEKDAYS)
    return not (
        (capitalised and (after[:1].isupper() or not (opens or is_weekday)))
        or text.startswith(("'", "’", "-", "–"), end)
        or text.endswith("-", 0, start)
        or when.phrase.endswith("s")
        or (is_weekday and after in ("after", "week"))
        or (when.unit and after == "of")  # "Last week of term"
        or before.lower() in ("week", "weeks", "fortnight", "ago")
    )


def _written(text: str, when: When, today: date, is_habit: bool) -> str | None:
    day = when.ahead.first
    if when.form is Form.DAY:
        # The others name a part of their day, which a date would lose.
        return None if when.which or when.phrase.lower().startswith(("this", "last")) else long_date(day)
    if when.form is Form.CALENDAR and when.which in ("last", "next"):
        if when.unit == "week":  # At a weekend, people differ on which week they are in.
            return f"the week of {long_date(day)}" if today.weekday() < 5 or when.which == "next" else None
        return {"month": MONTHS[day.month - 1].title(), "year": str(day.year)}.get(when.unit)
    if when.form is Form.NTH:
        after = words_beside(text, *when.span)[1]
        is_a_day = when.phrase.lower().startswith("the") and after in (
            "",
            "at",
            "and",
            "so",
            "then",
            "onwards",
        )
        return long_date(day) if is_a_day and not is_habit and _is_a_deadline(text, when) else None
    if when.form is Form.WEEKDAY and (meant := _weekday_meant(text, when, today, is_habit)):
        return f"{WEEKDAYS[meant.weekday()].title()} {long_date(meant)}"
    return None


def _weekday_meant(text: str, when: When, today: date, is_habit: bool) -> date | None:
    back, ahead = when.back.first, when.ahead.first
    if not when.which:
        return ahead if ahead != today and not is_habit and _is_a_deadline(text, when) else None
    if when.which != "this":
        is_near = when.which in ("last", "next") and abs(ahead - today) <= timedelta(2)
        return ahead if when.back == when.ahead and not is_near else None
    before, after = clause_around(text, *when.span)
    tenses = tenses_in(f"{before} {when.lead} {after}")
    if ahead.weekday() > today.weekday():  # It is still to come this week.
        return ahead if Tense.PAST not in tenses or tells_of_a_plan(before, after) else None
    if tenses == {Tense.PAST} and when.lead in ("", "on", "since"):
        return None if tells_of_a_plan(before, after) else back
    # In "the outage this Monday will be reviewed", the verb is not what happens on the day.
    governed = not before.strip() or tenses_in(f"{before} {when.lead}")
    looks_back = when.lead in ("from", "of", "since", "about", "after", "than")
    return ahead if tenses == {Tense.AHEAD} and governed and not looks_back and ahead != today else None


def _is_a_deadline(text: str, when: When) -> bool:
    """ "It was due Monday" and "the notes from Monday" look back."""
    before, after = clause_around(text, *when.span)
    if when.lead not in _DEADLINES or tenses_in(f"{before} {after}") == {Tense.PAST}:
        return False
    owner, previous = ["", "", *words(before)][-2:]
    is_subject = previous and tenses_in(after) and not tenses_in(before)
    return when.lead != "from" or not (owner in OWNERS or previous.endswith("s") or is_subject)
