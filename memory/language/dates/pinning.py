"""Putting calendar dates in the place of relative ones, so that a record stays true after its day."""

from datetime import date, datetime, timedelta

from memory.language.dates.days import MONTHS, WEEKDAYS, long_date
from memory.language.dates.grammar import OWNERS, Form, When, find_dates, words_beside
from memory.language.dates.tense import HABIT, Tense, clause_around, tells_of_a_plan, tenses_in
from memory.language.text import words

SMALL_HOURS = 4  # Before this hour, "tomorrow" may mean after some sleep.
_DEADLINES = ("by", "until", "till", "til", "starting", "due", "from")


def pin_dates(text: str, said_at: datetime) -> str:
    """Rewrite the dates that have one reading. All others stay in the speaker's words."""
    if said_at.hour < SMALL_HOURS:
        return text
    today, is_habit, pinned, done = said_at.date(), bool(HABIT.search(text)), [], 0
    found = find_dates(text, today)
    range_ends = {one.span[0] for one in found if one.lead in ("to", "through")}
    for when in found:
        start, end = when.span[1] - len(when.phrase), when.span[1]
        alone = end + 1 not in range_ends and _stands_alone(text, when)
        if alone and (written := _written(text, when, today, is_habit)):
            has_preposition = when.lead not in ("", "in", "over")  # "Hand it in tomorrow" has none.
            pinned += [text[done:start], "" if has_preposition else "in " if when.unit else "on ", written]
            done = end
    return "".join([*pinned, text[done:]])


def _stands_alone(text: str, when: When) -> bool:
    """It is no part of a name, a compound or a possessive."""
    start, end = when.span[1] - len(when.phrase), when.span[1]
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
        or before.lower() == "week"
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
