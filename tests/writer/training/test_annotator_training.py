import gzip
import json
import random

import numpy as np
import pytest

from memory.chat.labelled import read_groups
from memory.errors import SaysoError
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.advice_judge import ENCODER
from writer.training.annotator.lessons import read_linked, to_lesson, with_variants
from writer.training.annotator.run import ANNOTATOR_FILE, ENCODER_FILE, Material, train_annotator
from writer.training.examples import CHATS


@pytest.fixture(scope="module")
def team(sides):
    return sides[0][0]


def test_mixing_a_chat_removes_its_threads_and_keeps_each_reply_after_its_parent(team):
    _, mixed = with_variants(to_lesson(team), random.Random(0))
    places = {one.id: at for at, one in enumerate(mixed.messages)}
    assert places.keys() == {one.id for one in team.messages} and list(places) != sorted(places)
    assert not any(one.reply_to or one.thread for one in mixed.messages) and len(mixed.channels) == 1
    assert np.mean([places[one.reply_to] < places[one.id] for one in team.messages if one.reply_to]) > 0.95


def test_training_moves_the_weights_and_what_it_writes_is_served(team, tmp_path):
    lines = [
        {"id": f"{n}", "log": "a", "speaker": "ab"[n % 2], "ts": n, "text": "hm", "parents": [f"{n - n % 2}"]}
        for n in range(6)
    ]
    (links := tmp_path / "links.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    train_annotator(Material([team], read_linked(links)), ENCODER, tmp_path, epochs=1)
    adapter = np.load(tmp_path / ENCODER_FILE)
    assert all(np.abs(adapter[name]).max() > 0 for name in adapter if name.endswith(".up"))

    channel = to_lesson(team).channels[0]
    read = TrainedAnnotator(tmp_path / ANNOTATOR_FILE).annotate(channel, {})
    assert [one.message for one in read] == channel
    assert all(one.acts.sum() == pytest.approx(1, abs=1e-3) for one in read)


def test_material_that_cannot_teach_is_refused(tmp_path):
    (tmp_path / "links.gz").write_text("not gzip")
    with pytest.raises(SaysoError, match="not gzipped JSON Lines"):
        read_linked(tmp_path / "links.gz")
    with pytest.raises(SaysoError, match=r"labels\.jsonl"):
        train_annotator(Material(read_groups(CHATS / "pair-cousins")), ENCODER, tmp_path, epochs=1)
