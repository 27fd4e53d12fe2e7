"""A long history is read newest first, and ends as if it had been read in order."""

from math import inf

import pytest

from memory.audience import Audience
from memory.discussions import annotating, history
from memory.discussions.annotating import annotate_next
from memory.query.listing import listed
from tests.keyword_annotator import KeywordAnnotator
from tests.memory.team import ANA, DESIGN, START


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(history, "FIRST_STRETCH", 6)
    for name in ("BATCH", "CONTEXT", "FOLLOWERS"):
        monkeypatch.setattr(annotating, name, 2)


def say(team, numbers, matter=lambda number: f"m{number // 5}"):
    for number in numbers:
        team.say(ANA, f"{number} on the {matter(number)}", ts=START + 60 * number)


def first_readings(reader):
    return list(dict.fromkeys(int(text.split()[0]) for batch in reader.batches for text in batch))


def test_the_newest_stretch_is_read_first_and_each_in_order(team):
    say(team, range(60))
    reader, reached = KeywordAnnotator(), []
    while annotate_next(team.memory, reader) is not None:
        reached.append(team.memory.annotations.newest_unread(team.everything, inf))
        assert team.memory.annotations.newest_unread(Audience(frozenset({DESIGN})), inf) is None
    assert first_readings(reader) == [*range(53, 60), *range(45, 53), *range(29, 45), *range(29)]
    assert list(dict.fromkeys(reached)) == [*(START + 60 * number for number in (59, 52, 44, 28)), None]
    assert team.memory.db.setting("stretch") is None


def test_a_short_history_is_read_in_order(team):
    say(team, range(12))
    reader = KeywordAnnotator()
    assert reader.read(team.memory) == 12
    assert first_readings(reader) == list(range(12))


def test_a_matter_that_comes_back_in_a_later_stretch_rejoins_its_discussion(team):
    say(team, range(40), lambda number: "fence" if number % 13 == 0 else f"m{number // 5}")
    KeywordAnnotator().read(team.memory)
    found = [
        {message.text.split()[-1] for message in one.messages}
        for one in listed(team.memory, team.everything, KeywordAnnotator())
    ]
    assert sorted(map(sorted, found)) == [["fence"], *([f"m{number}"] for number in range(8))]


def test_an_import_that_outruns_the_annotator_does_not_hold_it_in_the_past(team):
    reader = KeywordAnnotator()
    say(team, range(20))
    annotate_next(team.memory, reader)
    say(team, range(20, 60))
    annotate_next(team.memory, reader)
    assert first_readings(reader) == [13, 14, 53, 54]
