from datetime import date

import pytest

from memory.advice.clauses import discreetly, joined, own_sentences
from memory.advice.facets import Facet
from memory.advice.lasting import days_meant
from memory.advice.requests import asks_for_advice


@pytest.mark.parametrize(
    ("question", "is_advice"),
    [
        ("when can Ishita and I meet?", True),
        ("Ana was promoted. Where should we eat?", True),
        ("would a steakhouse work for the team?", True),
        ("what did we decide about the dinner?", False),
        ("where is the offsite?", False),
        ("what does everyone think we should use?", False),
        ("where did Bo say we should eat?", False),
    ],
)
def test_only_a_request_for_a_suggestion_is_advice(question, is_advice):
    assert asks_for_advice(question) is is_advice


@pytest.mark.parametrize(
    ("text", "facet", "shown"),
    [
        ("can't do Tuesdays because of my bankruptcy hearing", Facet.TIME, "can't do Tuesdays"),
        ("I have dialysis on Mondays at 4", Facet.TIME, "I have … on Mondays at 4"),
        ("I'm pregnant so no sushi for me", Facet.FOOD, "no sushi for me"),
        ("I love cheese, but I can't have it", Facet.FOOD, "I love cheese, but I can't have it"),
        ("I don't drink (three years sober)", Facet.DRINK, "I don't drink"),
    ],
)
def test_a_need_is_shown_without_its_reason(text, facet, shown):
    [clauses] = own_sentences(text, [])
    assert discreetly(clauses, {facet}) == shown


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("I think Bo is vegan, so no cheese", []),
        ("Bo: I can't eat nuts", []),
        ("my wife is coeliac but I eat anything", ["but I eat anything"]),
        ("Bo, I can't eat nuts", ["I can't eat nuts"]),
        ("is anyone vegan?", []),
    ],
)
def test_only_what_is_said_of_oneself_is_read(text, own):
    assert list(map(joined, own_sentences(text, ["Bo"]))) == own


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("I'm out next week", date(2026, 3, 15)),
        ("on leave 12-19 May", date(2026, 5, 19)),
        ("on crutches for six weeks", date(2026, 4, 13)),
        ("no mornings until the 20th", date(2026, 3, 20)),
        ("I never work Fridays", None),
        ("I've been vegan since January", None),
    ],
)
def test_how_long_a_statement_holds(text, last):
    days = days_meant(text, date(2026, 3, 2))
    assert (days and days.last) == last
