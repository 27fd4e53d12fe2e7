"""One reading of dates, as records, questions, digests and advice each use it."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given, strategies

from memory.language.dates import (
    days_asked_about,
    days_meant,
    deadline_in,
    find_period,
    parse_since,
    pin_dates,
    weekdays_in,
)
from tests.memory.team import ANA, Writes

THURSDAY = datetime(2026, 12, 17, 12, tzinfo=UTC)
NOW = THURSDAY.timestamp()


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("I ship tomorrow", "I ship on 18 December"),
        ("Done. Tomorrow I ship", "Done. On 18 December I ship"),
        ("I fly to the USA today", "I fly to the USA on 17 December"),
        ("hand it in tomorrow", "hand it in on 18 December"),
        ("it opens the day after tomorrow", "it opens on 19 December"),
        ("broken since yesterday", "broken since 16 December"),
        ("I'll have it sorted by Monday", "I'll have it sorted by Monday 21 December"),
        ("off from Monday", "off from Monday 21 December"),
        ("it broke last Thursday", "it broke on Thursday 10 December"),
        ("Ana starts next Monday", "Ana starts on Monday 21 December"),
        ("we met on Tuesday last week", "we met on 8 December"),
        ("away next week", "away in the week of 21 December"),
        ("hiring next month", "hiring in January"),
        ("off sugar since last year.", "off sugar since 2025."),
        ("due the 3rd.", "due 3 January."),
        ("we meet this Friday", "we meet on Friday 18 December"),
        ("The fire this Monday was put out", "The fire on Monday 14 December was put out"),
        ("We chose this Tuesday to sell up", "We chose on Tuesday 15 December to sell up"),
        ("This Monday, we signed the lease", "On Monday 14 December, we signed the lease"),
        ("The demo is this Monday", "The demo is Monday 21 December"),
        ("I was ill, but I'll ship this Monday", "I was ill, but I'll ship on Monday 21 December"),
        ("We agreed to ship this Friday", "We agreed to ship on Friday 18 December"),
        ("tomorrow is OFF", "18 December is OFF"),
        ("tuesday next week is OFF", "22 December is OFF"),
        ("ok, tomorrow works", "ok, 18 December works"),
        ("tomorrow at 9:30 suits me", "18 December at 9:30 suits me"),
        ("I think next Monday isn't free", "I think Monday 21 December isn't free"),
        ("Next week looks busy", "The week of 21 December looks busy"),
        ("honestly last year was hard", "honestly 2025 was hard"),
        ("does tomorrow work?", "does 18 December work?"),
        ("let's go with tomorrow", "let's go with 18 December"),
        ("off all next month", "off all January"),
        ("today and tomorrow are full", "17 December and 18 December are full"),
        ("booked for today or tomorrow", "booked for 17 December or 18 December"),
        ("the demo tomorrow is off", "the demo on 18 December is off"),
        ("sales last year were flat", "sales in 2025 were flat"),
        ("see you all next year", "see you all in 2027"),
        ("11 last year, 4 were ours", "11 in 2025, 4 were ours"),
        ("yesterday the build broke", "on 16 December the build broke"),
        ("I'll fix that tomorrow after lunch", "I'll fix that on 18 December after lunch"),
        ("I'm in next month", "I'm in during January"),
        ("I ship tomorrow morning", "I ship on the morning of 18 December"),
        ("Tomorrow night is out", "The night of 18 December is out"),
        ("by Friday (tomorrow)", "by Friday 18 December (tomorrow)"),
        ("I ship tomorrow and leave on Jan 5", "I ship on 18 December and leave on Jan 5"),
        ("The fair is Dec 18. I ship tomorrow", "The fair is Dec 18. I ship on 18 December"),
    ],
)
def test_dates_with_one_reading_are_pinned(text, pinned):
    assert pin_dates(text, THURSDAY) == pinned


@pytest.mark.parametrize(
    "text",
    [
        "I will write the piece for USA Today.",
        "I WRITE FOR USA TODAY",
        "an advert in Psychology Today",
        "we were on the Today programme",
        "Tomorrow Labs signed",
        "she writes for Last Week Tonight",
        "sponsored by Friday Harbor Ales",
        "we migrate from Monday.com",
        "call `today` or today()",
        "see example.com/today",
        "next Friday",
        "it broke last Monday",
        "on Monday",
        "by Thursday",
        "demo this Monday",
        "We agreed to ship this Monday",
        "The talk this Monday was cancelled",
        "We moved the launch to this Monday",
        "The fire this Monday will be looked into",
        "I'll send the notes from this Monday",
        "we met this Friday",
        "today's build",
        "it is my last week here",
        "the last Friday of the month",
        "always done by Friday",
        "by Friday 8 January",
        "out next Wed to Fri",
        "by the 45th.",
        "by the 3rd attempt",
        "the notes from Monday",
        "footage from Monday is up",
        "it was due Monday",
        "tuesday is OFF",
        "last week of term",
        "we ship tomorrow, dec 18",
        "we ship tomorrow, dec 19",
        "we ship 18 Dec (tomorrow)",
        "we ship tomorrow the 18th",
        "we ship tomorrow (12/18)",
        "we meet this Friday, Dec 18",
        "we meet tomorrow in the hall, Dec 18",
        "today is 17 December",
        "away next week, 21-25 Dec",
        "hiring next month (January)",
        "it opens three weeks today",
        "we met a year ago today",
    ],
)
def test_names_and_uncertain_dates_keep_the_speakers_words(text):
    assert pin_dates(text, THURSDAY) == text


def test_tomorrow_is_the_speakers_own_and_in_doubt_in_the_small_hours(team):
    team.join("slack:kiri", "Kiri", timezone="Pacific/Auckland")
    evening = THURSDAY.replace(hour=20).timestamp()
    team.say(ANA, "I ship tomorrow", ts=evening)
    team.say("slack:kiri", "I ship tomorrow", ts=evening + 1)
    team.say(ANA, "I ship tomorrow", ts=evening + 5 * 3600)
    said = []
    team.write(Writes(lambda job: said.extend(item.passage.said for item in job.items) or []))
    assert said == ["I ship on 18 December", "I ship on 19 December", "I ship tomorrow"]


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("in the last seven days", "12-10", "12-18"),
        ("in the last 7 days", "12-10", "12-18"),
        ("in the past two weeks", "12-03", "12-18"),
        ("over the previous Twenty-One days", "11-26", "12-18"),
        ("in the last couple of weeks", "12-03", "12-18"),
        ("these past few days", "12-14", "12-18"),
        ("in the last fortnight", "12-03", "12-18"),
        ("in the past month", "11-17", "12-18"),
        ("in the last week", "12-10", "12-18"),
        ("last week", "12-07", "12-14"),
        ("LAST WEEK", "12-07", "12-14"),
        ("last weekend", "12-12", "12-14"),
        ("last quarter", "07-01", "10-01"),
        ("last March", "03-01", "04-01"),
        ("this Monday", "12-14", "12-15"),
        ("this morning", "12-17", "12-18"),
        ("on Tuesday last week", "12-08", "12-09"),
        ("the day before yesterday", "12-15", "12-16"),
        ("three days ago", "12-14", "12-15"),
        ("two weeks ago", "11-30", "12-07"),
        ("between 3 and 5 May", "05-03", "05-06"),
        ("from Monday to Wednesday", "12-14", "12-17"),
    ],
)
def test_the_period_of_a_question(phrase, start, end):
    period = find_period(f"What did we decide {phrase}?", NOW, UTC)
    days = [f"{datetime.fromtimestamp(ts, UTC):%Y-%m-%d %H}" for ts in (period.start, period.end)]
    assert days == [f"2026-{day} 00" for day in (start, end)]
    assert period.strict and period.phrase.endswith(phrase)


def test_a_stretch_up_to_now_needs_no_verb_and_can_be_hours():
    period = find_period("any decisions in the last twelve hours?", NOW, UTC)
    assert period.strict and period.start == NOW - 12 * 3600


@pytest.mark.parametrize(
    "question",
    [
        "What did Mara write for USA Today?",
        "who was on the Today programme?",
        "what did we plan for next week?",
        "what did we plan for the next two weeks?",
        "who has the pager this week?",
        "what happened on the last day of the fair?",
        "what did Bo do in her last week?",
        "did we agree on a trial for two weeks?",
        "did we say that we may go?",
    ],
)
def test_names_and_dates_of_the_topic_are_no_period(question):
    assert find_period(question, NOW, UTC) is None


@pytest.mark.parametrize("given", ["fourteen days", "the last two weeks", "a fortnight ago", "2w"])
def test_a_digest_takes_the_same_phrases(given):
    assert parse_since(given, NOW, UTC) == datetime(2026, 12, 3, tzinfo=UTC).timestamp()


def test_advice_takes_the_same_phrases():
    today = THURSDAY.date()
    assert days_meant("on crutches for the next fourteen days", today).last == date(2026, 12, 31)
    assert days_meant("I do mornings at USA Today", today) is None
    assert days_meant("I start late at USA Today", today) is None
    assert days_asked_about("when can we meet in the next two weeks?", today).last == date(2026, 12, 31)
    assert weekdays_in("Fri-Mon") == {4, 5, 6, 0}


PIECES = (
    "the last next this past in by from to of ago a one twenty 0 29 31st 99999999999 2026-02-30 9999-12-31 "
    "0001-01-01 Feb may Monday today hours week years sprint did İ frİday ſep laſt ٣ , -"
)


def test_a_turkish_keyboard_names_the_same_days():
    assert deadline_in("done by TONİGHT, or thıs sprınt", THURSDAY.date()) == THURSDAY.date()
    assert weekdays_in("never on frıdays") == {4}


@given(strategies.lists(strategies.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_text_can_be_read(text):
    period, days = find_period(text, NOW, UTC), days_meant(text, THURSDAY.date())
    assert period is None or period.phrase in text
    assert days is None or isinstance(days.last, date)
    assert bool(pin_dates(text, THURSDAY)) == bool(text)
