from datetime import date

import numpy as np
import pytest

from memory.advice.clauses import Clause, discreetly, own_clauses
from memory.advice.facets import Facet
from memory.advice.judgement import LABELS, Judgement
from memory.language.dates import days_meant
from writer.encoders.advice_judge import AdviceJudge


def test_with_another_embedder_the_words_alone_decide():
    texts = ["I can't eat gluten", "I merged the fix"]
    skimmer = AdviceJudge.skimmer("another")
    need, remark = skimmer.statements(texts, np.zeros((2, 7)))
    assert need[Facet.FOOD] > remark[Facet.FOOD] >= skimmer.worth_reading


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("I think Bo is vegan, so no cheese", []),
        ("Bo: I can't eat nuts", []),
        ("Bo is coeliac but I eat anything", ["but I eat anything"]),
        ("Bo says: I can't eat nuts", []),
        ("they can't eat nuts", []),
        ("if they're fried I can't have them", ["if they're fried I can't have them"]),
        ("no eggs, milk or nuts for me, thanks", ["no eggs, milk or nuts for me,", "thanks"]),
        ("Bo, I can't eat nuts", ["I can't eat nuts"]),
    ],
)
def test_only_what_is_said_of_oneself_is_read(text, own):
    assert [one.text for one in own_clauses(text, ["Bo"])] == own


@pytest.mark.parametrize(
    ("text", "probabilities", "shown"),
    [
        ("I'm at church on Sundays", 0, "I'm at … on Sundays"),
        ("my osteopath says no running", 0, "no running"),
        ("I'm not allergic since my operation", 1, "I'm not allergic …"),
    ],
)
def test_some_words_are_hidden_or_kept_whatever_the_judge_says(text, probabilities, shown):
    reading = Judgement({}, range(len(text)), np.full((len(text), len(LABELS["tokens"])), probabilities))
    assert discreetly([Clause(text, 0)], reading) == shown


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("I'm out next week", date(2026, 3, 15)),
        ("on leave 12-19 May", date(2026, 5, 19)),
        ("away from the 28th to 3 April", date(2026, 4, 3)),
        ("on crutches for six weeks", date(2026, 4, 13)),
        ("no mornings until the 20th", date(2026, 3, 20)),
        ("I never work Fridays", None),
        ("I've been vegan since January", None),
    ],
)
def test_how_long_a_statement_holds(text, last):
    days = days_meant(text, date(2026, 3, 2))
    assert (days and days.last) == last
