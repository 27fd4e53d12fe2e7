"""The rewards' worked examples."""

import math

import pytest

from memory.chat.labelled import IdealRecord, Question
from memory.records.scoring import chain_score, speaker_levenshtein
from writer.training.grpo import rewards, salimory


def record(owner, content, message, supersedes=None):
    fields = {"layer": "core", "kind": "fact", "from_ids": [message], "supersedes": supersedes}
    return IdealRecord(id=message, owner=owner, source=owner, content=content, **fields)


TEA, JAZZ = record("Alice", "drinks tea", "m1"), record("Bob", "plays jazz", "m2")
COFFEE = record("Alice", "drinks black coffee", "m3", supersedes="m1")
CHESS = record("Alice", "teaches chess", "m4")


def match(written, ideal):
    return rewards.memory_match(speaker_levenshtein(written, ideal), chain_score(written, ideal))


@pytest.mark.parametrize(("stored", "refused", "expected"), [(3, 1, 0.75), (0, 2, 0), (0, 0, 1)])
def test_validity_is_the_share_of_actions_that_pass(stored, refused, expected):
    assert rewards.validity(stored, refused) == expected


def test_each_penalty_is_paid_once():
    assert [rewards.penalty(*counts) for counts in ((0, 0), (3, 0), (0, 2), (1, 1))] == [0, 0.15, 0.1, 0.25]


def test_the_chain_is_a_fifth_of_the_match():
    assert match([TEA, COFFEE], [TEA, COFFEE]) == pytest.approx(1)
    assert match([TEA, record("Alice", COFFEE.content, "m3")], [TEA, COFFEE]) == pytest.approx(0.8)


def test_a_surplus_fact_about_alice_cannot_make_up_for_a_missing_one_about_bob():
    ideal = [TEA, JAZZ]
    without_bob = match([TEA], ideal)
    assert without_bob == pytest.approx(0.8 * (0.8 * (1 + 0) / 2 + 0.2 * 0) + 0.2)
    for surplus in (CHESS, record("Alice", JAZZ.content, "m2")):  # Even in Bob's very words.
        assert match([TEA, surplus], ideal) == pytest.approx(0.8 * 0.8 * (2 / 3 + 0) / 2 + 0.2)
        assert match([TEA, surplus], ideal) < without_bob
    # Nor does a second true fact about her count for as much as his first.
    assert match([TEA, CHESS], [TEA, CHESS, JAZZ]) < match([TEA, JAZZ], [TEA, CHESS, JAZZ])


@pytest.mark.parametrize(
    ("cited", "evidence", "expected"),
    [(["m1", "m9"], ["m1", "m2"], 0.5), ([], ["m1"], 0), ([], [], 1), (["m1"], [], 0)],
)
def test_evidence_recall(cited, evidence, expected):
    assert rewards.evidence_recall(cited, evidence) == expected


def test_the_gain_is_over_system_1_and_can_be_a_loss():
    assert rewards.terminal_gain([1, 1, 1, 0], [1, 0, 1, 0]) == 0.25
    assert rewards.terminal_gain([0, 0], [1, 1]) == -1
    assert rewards.terminal_gain([], []) is None


@pytest.mark.parametrize(
    ("gain", "segments_left", "lost", "expected"),
    [
        (0.25, 0, 0, 0.2 + 0.225 + 0.0875),
        (0.25, 2, 0.15, 0.2 + 0.225 + 0.0875 * 0.9025 - 0.15),
        (0, 0, 0, 0.2 + 0.225),
        (None, 2, 0.1, 0.25 + 0.375 - 0.1),
    ],
)
def test_a_segments_reward(gain, segments_left, lost, expected):
    assert rewards.segment_reward(1, 0.5, gain, segments_left, lost) == pytest.approx(expected)


def test_advantages_are_standardised_clipped_and_skipped_where_rollouts_tie():
    assert rewards.advantages([0.2, 0.6], 0.02) == pytest.approx([-1, 1])
    assert rewards.advantages([0] * 16 + [1], 0.02) == pytest.approx([-0.25] * 16 + [3])
    assert rewards.advantages([0.50, 0.53], 0.02) is None
    assert rewards.advantages([0.5, 0.5], 0) is None


def test_four_questions_are_evenly_spaced_in_id_order():
    questions = [Question(id=f"q{number}", question="?") for number in reversed(range(10))]
    assert [one.id for one in rewards.evenly_spaced(questions)] == ["q0", "q3", "q6", "q9"]
    assert [one.id for one in rewards.evenly_spaced(questions[:2])] == ["q8", "q9"]


def test_correctness_gates_the_response_reward():
    assert salimory.response_reward(1, ["Ana"], ["Ana"]) == 1
    assert salimory.response_reward(1, ["Ana", "Bob"], ["Ana"]) == 0.75
    assert salimory.response_reward(0, ["Ana"], ["Ana"]) == 0


def test_omitting_an_item_beats_storing_it_vaguely_or_twice():
    stores = [TEA, JAZZ], [TEA], [TEA, record("Bob", "has a hobby", "m2")], [TEA, TEA], [CHESS], []
    assert [salimory.memory_reward(one, [TEA, JAZZ]) for one in stores] == [1, 0.5, 0.25, 0.25, -0.25, 0]


def test_the_profile_reward_and_what_the_three_add_up_to():
    filtered = salimory.filter_accuracy([TEA, CHESS], [TEA, JAZZ], ["m1", "m2", "m3", "m4"])
    assert salimory.profile_reward(["m1", "m9"], ["m1"], filtered) == pytest.approx(0.4 + 0.15 + 0.15)
    assert salimory.writer_bonus(0.5, 1, 0.7, segments_left=1) == pytest.approx(0.1 + 0.095 * 1.7)
    assert salimory.answer_reward(1, 0.7) == 0.85


def test_pairs_need_a_clear_gap_and_answer_pairs_need_like_stores():
    assert salimory.writer_pairs([0.1, 0.5, 0.52]) == [(1, 0), (2, 0)]
    reworded = [record("Alice", "likes tea", "m1"), JAZZ]
    assert salimory.answer_pairs([0.2, 0.6, 0.9], [[TEA, JAZZ], reworded, [TEA, CHESS]]) == [(1, 0)]


def test_pair_advantages_are_the_slope_of_the_pair_loss():
    def loss(better, worse):
        return salimory.PAIR_WEIGHT * math.log(1 + math.exp(-2 * (better - worse)))

    slope = (loss(0.3, -0.1) - loss(0.3 + 1e-6, -0.1)) / 1e-6
    assert salimory.pair_advantages([(1, 0)], [-0.1, 0.3]) == pytest.approx([-slope, slope], rel=1e-4)
    assert salimory.pair_advantages([(0, 1)], [0, 0]) == [0.5, -0.5]
