from datetime import date

import pytest

from memory.language.dates import pin_dates
from memory.language.speech import is_sensitive, only_asks, own_words

WEDNESDAY = date(2025, 12, 31)


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("> use Mongo\nno thanks", "no thanks"),
        ("look:\n>>> use Mongo\nand Redis", "look:"),
        ("it logs ```use Mongo``` twice", "it logs twice"),
        ("unclosed ```use Mongo", "unclosed"),
        ("[10:02] <bob> use Mongo\nhe is wrong", "he is wrong"),
        ("[10:02 AM] Bob Ito: use Mongo", ""),
        ("see below\nFwd: use Mongo\nand Redis", "see below"),
        ('Bob said "we should all use Mongo" today', "Bob said […] today"),
        ('I like the "boring" one', 'I like the "boring" one'),
        (">50 replicas is too many", ">50 replicas is too many"),
        ("10:30 works for me", "10:30 works for me"),
    ],
)
def test_own_words(text, own):
    assert own_words(text) == own


@pytest.mark.parametrize(
    "text",
    [
        "Bob was diagnosed with lupus",
        "she is pregnant",
        "he is a Christian",
        "her salary",
        "his mother visits",
    ],
)
def test_sensitive_text(text):
    assert is_sensitive(text)


@pytest.mark.parametrize(
    "text",
    [
        "Bob diagnosed the outage",
        "the motherboard died",
        "Christian prefers Postgres",
        "Ana will babysit the deploy",
        "that is illegal JSON",
        "updating the health check",
    ],
)
def test_everyday_text_is_not_sensitive(text):
    assert not is_sensitive(text)


@pytest.mark.parametrize(("text", "asks"), [("Why? Really?!", True), ("No. Why?", False), ("", False)])
def test_only_asks(text, asks):
    assert only_asks(text) is asks


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("I ship tomorrow", "I ship on 1 January"),
        ("broken since yesterday", "broken since 30 December"),
        ("done by Friday", "done by Friday 2 January"),
        ("off from Monday", "off from Monday 5 January"),
        ("it broke last Wednesday", "it broke on Wednesday 24 December"),
        ("we meet on this Friday", "we meet on Friday 2 January"),
        ("away next week", "away in the week of 5 January"),
        ("hiring next month", "hiring in January"),
        ("moving next year", "moving in 2026"),
        ("due the 3rd.", "due 3 January."),
    ],
)
def test_dates_with_one_reading_are_pinned(text, pinned):
    assert pin_dates(text, WEDNESDAY) == pinned


@pytest.mark.parametrize(
    "text",
    [
        "next Friday",
        "on Monday",
        "by Wednesday",
        "the day after tomorrow",
        "today's build",
        "always done by Friday",
        "by Friday 9 January",
        "by the 45th.",
        "the notes from Monday",
        "it was due Monday",
        "see example.com/today",
    ],
)
def test_other_dates_are_left_alone(text):
    assert pin_dates(text, WEDNESDAY) == text
