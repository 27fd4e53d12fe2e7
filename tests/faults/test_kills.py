"""A handful of the benchmark's kills, and proof that its checks can fail."""

import json
import random
import shutil

import pytest

from benchmarks import kills
from memory.store import Memory

SIZE = 32
COPY = """INSERT INTO records (id, owner, message, kind, content, chain, model)
    SELECT 'copy', owner, message, kind, content, chain, model FROM records LIMIT 1"""


def test_kills_in_every_phase_lose_nothing():
    counts = kills.series("1", SIZE, False, dict.fromkeys(kills.PHASES, 0.1))
    assert list(counts) == list(kills.PHASES)
    assert any(row["mid-work"] for row in counts.values())
    assert not [(phase, fault) for phase, row in counts.items() for fault in kills.FAULTS if row[fault]]


def test_a_run_carries_on_from_its_log(tmp_path):
    counts = {phase: {"kills": 1, "lost": 2} for phase in kills.PHASES}
    rows = ({"seed": f"7 {number}", "size": SIZE, "counts": counts} for number in range(3))
    (log := tmp_path / "log").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert kills.measure(10, 7, SIZE, 1, log)["import"] == {"kills": 2, "lost": 4}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    data, phases = tmp_path_factory.mktemp("kills") / "data", kills.plan(random.Random(1), SIZE)
    events = [*phases["capture"], *phases["annotation"], *phases["writing"], *phases["erasure"]]
    assert not kills.recover(data, [], events)
    return data, events


@pytest.mark.parametrize(
    ("planted", "fault"),
    [
        ("DELETE FROM records WHERE seq = (SELECT min(seq) FROM records)", "lost"),
        ("UPDATE messages SET id = 'other' WHERE seq = (SELECT min(seq) FROM messages)", "lost"),
        ("DELETE FROM annotations WHERE message = (SELECT max(message) FROM annotations)", "lost"),
        (COPY, "duplicated"),
        ("INSERT INTO discussions (channel, latest) SELECT min(id), 0 FROM channels", "damaged"),
        ("INSERT INTO message_words (message_words) VALUES ('delete-all')", "damaged"),
    ],
)
def test_a_planted_fault_is_caught(sound, tmp_path, planted, fault):
    with Memory(shutil.copytree(sound[0], tmp_path / "data"), kills.HashEmbedder()) as memory:
        memory.db.execute(planted)
    assert kills.check(tmp_path / "data", sound[1])[fault]


def test_a_ledger_that_forgets_is_caught_by_the_replay(sound, tmp_path):
    with Memory(shutil.copytree(sound[0], tmp_path / "data"), kills.HashEmbedder()) as memory:
        memory.db.execute("DELETE FROM erased WHERE kept_from IS NULL")
        memory.db.execute("UPDATE accounts SET erased_until = NULL")
    assert not kills.check(tmp_path / "data", sound[1])
    assert kills.recover(tmp_path / "data", sound[1], [])["returned"]


def test_a_title_with_erased_words_and_a_split_discussion_are_caught(sound, tmp_path):
    with Memory(shutil.copytree(sound[0], tmp_path / "data"), kills.HashEmbedder()) as memory:
        last = memory.db.value("SELECT max(message) FROM annotations WHERE parent IS NOT NULL")
        sql = (
            "INSERT INTO discussions SELECT NULL, channel, ts, NULL FROM messages WHERE seq = ? RETURNING id"
        )
        memory.db.execute(
            "UPDATE annotations SET discussion = ? WHERE message = ?", memory.db.value(sql, last), last
        )
        memory.titles.put([last], min(kills.outcome(sound[1])[1]), of_option=True)
    assert kills.check(tmp_path / "data", sound[1]) == {"returned": 1}
    assert kills.recover(tmp_path / "data", sound[1], [])["duplicated"]


def test_erased_text_left_in_a_file_is_caught(sound, tmp_path):
    data = shutil.copytree(sound[0], tmp_path / "data")
    (data / "leftover").write_text(min(kills.outcome(sound[1])[1]))
    assert kills.recover(data, sound[1], []) == {"returned": 1}
