import pytest

from memory.chat.labelled import IdealRecord
from memory.records.scoring import (
    Matches,
    as_ideal,
    chain_score,
    match_records,
    similarity,
    speaker_levenshtein,
)
from tests.memory.team import ANA


def record(id_, owner, content, message="m", supersedes=None, source=None):
    return IdealRecord(
        id=id_,
        owner=owner,
        source=source or owner,
        layer="core",
        kind="fact",
        content=content,
        from_ids=[message],
        supersedes=supersedes,
    )


TEA, JAZZ = record("1", "Ana", "drinks tea", "m1"), record("2", "Bob", "plays jazz", "m2")
COFFEE = record("3", "Ana", "prefers black coffee", "m3", supersedes="1")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Drinks tea!", "drinks  TEA", 1),
        ("a b", "a c", 0.6 * 1 / 2 + 0.4 * 4 / 6),
        ("喝茶", "喝水", 0.6 * 1 / 2 + 0.4 * 4 / 6),
        ("", "", 0),
        ("?!", "tea", 0),
    ],
)
def test_similarity(first, second, expected):
    assert similarity(first, second) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("written", "ideal", "expected"),
    [
        ([], [], 1),
        ([], [TEA], 0),
        ([TEA, JAZZ], [JAZZ, TEA], 1),
        ([TEA], [TEA, JAZZ], 0.8 * 1 / 2),
        ([TEA, TEA], [TEA], 2 / 3),
        ([record("1", "Ana", "drinks tea", source="Bob")], [TEA], 0),
        ([record("1", "Ana", "owns a bicycle")], [TEA], 0),
    ],
)
def test_speaker_levenshtein(written, ideal, expected):
    assert speaker_levenshtein(written, ideal) == pytest.approx(expected)


def test_a_surplus_about_one_person_cannot_make_up_for_a_gap_about_another():
    misfiled = record("2", "Ana", JAZZ.content, "m2")
    assert speaker_levenshtein([TEA, misfiled], [TEA, JAZZ]) == pytest.approx(0.8 * (2 / 3 + 0) / 2)
    assert speaker_levenshtein([TEA, misfiled], [TEA, JAZZ]) < speaker_levenshtein([TEA], [TEA, JAZZ])
    assert match_records([TEA, misfiled], [TEA, JAZZ]).matched == 1


def test_links_count_only_when_both_ends_share_a_chain():
    apart = [TEA, COFFEE.model_copy(update={"supersedes": None})]
    assert [chain_score(one, [TEA, COFFEE]) for one in ([TEA, COFFEE], apart)] == [1, 0]
    assert match_records([TEA, COFFEE, TEA], [TEA, COFFEE]).matched == 2
    assert match_records(apart, [TEA, COFFEE]) == Matches(2, 2, 2, 1, 0, 0, 0)
    assert match_records([TEA, COFFEE], apart) == Matches(2, 2, 2, 0, 0, 1, 0)
    assert match_records([TEA, COFFEE], [TEA, COFFEE]) == Matches(2, 2, 2, 1, 1, 1, 1)


def test_stored_records_can_be_scored(team):
    team.note(ANA, "drinks tea")
    team.note(ANA, "prefers black coffee", updates="tea")
    written = list(map(as_ideal, team.chain("prefers black coffee")))
    assert (speaker_levenshtein(written, [TEA, COFFEE]), chain_score(written, [TEA, COFFEE])) == (1, 1)
