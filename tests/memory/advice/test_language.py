from datetime import date

import numpy as np
import pytest

from memory.advice.classifier import shipped_classifier
from memory.advice.clauses import joined, own_sentences
from memory.advice.facets import Facet
from memory.advice.lasting import days_meant
from memory.advice.requests import read_request


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("when can Ishita and I meet?", "advice"),
        ("cheap eats for us lot on thurs, any bright ideas", "advice"),
        ("who ought to redo the signage?", "advice"),
        ("anything Sam can't have for lunch?", "needs"),
        ("what did we decide about the dinner?", None),
        ("where is the offsite?", None),
        ("what does everyone think we should use?", None),
        ("where did Bo say we should eat?", None),
        ("which queue library should we adopt?", None),
    ],
)
def test_only_a_request_that_people_s_needs_bear_on_is_advice(embedder, question, kind):
    request = read_request(question, question, [], shipped_classifier(embedder.name), embedder)
    assert (request and request.kind) == kind


def test_with_another_embedder_the_words_alone_decide():
    texts = ["I can't eat gluten", "I merged the fix"]
    need, remark = shipped_classifier("another").statements(texts, np.zeros((2, 7)))
    assert need[Facet.FOOD] > 0.5 > max(remark.values())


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
