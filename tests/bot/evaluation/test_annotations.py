import numpy as np
import pytest

from bot.evaluation.annotations import annotation_parts
from memory.chat.labelled import MessageLabel
from memory.discussions.labels import ACTS, Annotation
from memory.types import Message


def read(seq, act="fact", discussion=1, parent=None, channel="yard", reply_to=None):
    message = Message(seq, f"m{seq}", channel, channel, "ada", 1, "Ada", seq, "text", reply_to)
    acts = np.array([one == act for one in ACTS], np.float32)
    return Annotation(message, discussion, parent, acts, 0, 0, 0, np.zeros(1))


def labels(*fields):
    return [MessageLabel(**{"id": f"m{seq}", "act": "fact"} | one) for seq, one in enumerate(fields, 1)]


def test_a_proposal_taken_for_a_view_is_a_wrong_act_but_a_found_view():
    given = [read(1, "view"), read(2, "view"), read(3, "fact"), read(4, "fact"), read(5, "fact")]
    wanted = labels({"act": "proposal"}, {}, {"act": "view"}, {}, {"act": "view", "pasted": True})
    found = annotation_parts(given, wanted)
    assert (found["acts_right"], found["view_f1"]) == ((1, 5), (2, 4))
    assert "b_cubed_f1" not in found


def test_a_reply_that_the_platform_states_is_not_inferred():
    given = [read(1), read(2, parent=1, reply_to="m1"), read(3, parent=1), read(4, parent=3), read(5)]
    assert annotation_parts(given, labels({}, *[{"parent": "m1"}] * 4))["replies_right"] == (1, 3)


def test_b_cubed_leaves_out_chatter_and_keeps_channels_apart():
    given = [
        read(1),
        read(2),
        read(3),
        read(4),
        read(5, discussion=2),
        read(6, discussion=3, channel="other"),
    ]
    wanted = labels(*({"matter": matter} for matter in ("shed", "shed", "van", None, "shed", "shed")))
    found = annotation_parts(given, wanted)
    precision, recall = 2 / 3 + 2 / 3 + 1 / 3 + 1 + 1, 2 / 3 + 2 / 3 + 1 + 1 / 3 + 1
    assert found["b_cubed_precision"] == pytest.approx((precision, 5))
    assert found["b_cubed_recall"] == pytest.approx((recall, 5))


def test_one_discussion_for_everything_has_full_recall_and_poor_precision():
    found = annotation_parts([read(seq) for seq in range(1, 5)], labels(*({"matter": one} for one in "aabb")))
    assert (found["b_cubed_precision"], found["b_cubed_recall"]) == ((2, 4), (4, 4))
    assert found["b_cubed_f1"] == pytest.approx((4 * 2 / 3, 4))
