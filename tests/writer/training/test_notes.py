"""Learning from labels' notes."""

import json

import numpy as np
import pytest

from memory.chat.labelled import Group, IdealTask, Matter, MessageLabel, read_groups
from memory.chat.plain import PlainMessage
from memory.errors import SaysoError
from writer.notes.choosing import read_scorers
from writer.training.cached import shipped_filter
from writer.training.checker import problems
from writer.training.examples import CHATS, shortened
from writer.training.implied import implied_labels
from writer.training.note_scorers import train_note_scorers
from writer.training.noted import with_noted_records

LINES = [
    ("Ana", "proposal", "van", "wants a van", ("Ana", "stance", "wants a van")),
    ("Bo", "view", "bike", "vans are dear", ("Bo", "stance", "thinks vans are dear")),
    ("Bo", "remark", None, None, None),
    ("Bo", "view", "van", "now backs the van", ("Bo", "stance", "now backs the van")),
    ("Ana", "hearsay", None, "@Bo can drive", ("Bo", "observation", "can drive")),
    ("Ana", "fact", None, "@Zed sells vans", ("GROUP", "fact", "Zed sells vans")),
    ("Ana", "commitment", None, "will ring Zed", ("Ana", "commitment", "will ring Zed")),
    ("Ana", "decision", "van", "the team buys a van", ("GROUP", "decision", "the team buys a van")),
]


def test_notes_become_records_that_pass_the_checker():
    messages = [PlainMessage(str(at), "shop", line[0], at, "words") for at, line in enumerate(LINES)]
    labels = [
        MessageLabel(id=str(at), act=act, matter="m", option=option, note=note, parent="0" if at else None)
        for at, (_, act, option, note, _) in enumerate(LINES)
    ]
    matter = Matter(id="m", title="The van", options=["van", "bike"])
    group = with_noted_records(Group("shop", messages, [], [], labels, [matter]))
    assert [(one.owner, one.kind, one.content) for one in group.records] == [
        one[4] for one in LINES if one[4]
    ]
    assert {one.id: one.supersedes for one in group.records if one.supersedes} == {"3": "1"}
    assert group.records[1].from_ids == ["1", "0"] and not list(problems(group))


def test_an_act_implies_a_record_only_where_it_leaves_no_doubt():
    labels = [
        MessageLabel(id="side", act="view", option="van"),
        MessageLabel(id="aside", act="view"),
        MessageLabel(id="pasted", act="decision", pasted=True),
        MessageLabel(id="decided", act="decision"),
        MessageLabel(id="task", act="commitment"),
        MessageLabel(id="trifle", act="commitment"),
        MessageLabel(id="news", act="fact"),
        MessageLabel(id="joke", act="remark"),
    ]
    tasks = [IdealTask(owner="Ana", text="ring Zed", status="open", from_ids=["task"])]
    implied = implied_labels(Group("shop", [], [], [], labels, [], tasks))
    assert implied == {"side": "stance", "decided": "decision", "task": "commitment", "joke": "skip"}


def test_the_note_scorers_are_rebuilt_in_the_shape_that_ships(tmp_path, annotator, embedder):
    [team], out = read_groups(CHATS / "restaurant"), tmp_path / "scorers.json"
    train_note_scorers([team], shipped_filter(), annotator, embedder, out)
    assert {name: np.shape(rows) for name, rows in json.loads(out.read_text()).items()} == {
        name: rows.shape for name, rows in read_scorers().items()
    }
    with pytest.raises(SaysoError, match="needs more teams"):
        train_note_scorers([shortened(team, 2)], shipped_filter(), annotator, embedder, out)
