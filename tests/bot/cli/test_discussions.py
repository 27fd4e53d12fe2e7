"""`sayso write --fast` and `sayso discussions`."""

import pytest

from tests.bot.cli.chat import CHAT, SECRET, configure, message, save
from tests.keyword_annotator import KeywordAnnotator
from tests.keyword_tracker import KeywordTracker

TWO_MATTERS = [
    message(1, "Ines", "I prefer cedar for the beds"),
    message(2, "Kofi", "Who has the van on Friday?"),
    message(3, "Bram", "I prefer larch for the beds \x1b[2J"),
    message(4, "Noor", "me", reply_to="m2"),
    message(5, "Noor", "I prefer cedar for the beds, it lasts"),
    message(6, "Ines", "On reflection I prefer larch for the beds"),
    message(7, "Kofi", "Decided: larch for the beds"),
    message(8, "Kofi", f"I prefer {SECRET} for the beds", "committee", private=True),
]


@pytest.fixture
def reader(sayso, monkeypatch):
    reader = KeywordAnnotator()
    monkeypatch.setattr("bot.engine.TrainedAnnotator", lambda: reader)
    monkeypatch.setattr("bot.engine.TrainedTracker", KeywordTracker)
    assert sayso("import", save(TWO_MATTERS)).status == 0
    return reader


def test_write_fast_needs_no_language_model_and_a_topic_finds_its_discussion(sayso, imported):
    configure(order=["absent.gguf"])
    before = sayso("discussions", "--json")
    assert before.json == [] and "6 messages wait" in before.err
    assert sayso("status", "--json").json["unannotated"] == 6
    assert sayso("status", "--json").json["annotated_since"] and "back to" in sayso("status").out
    assert sayso("write", "--fast").out.startswith("Annotated 6 messages")
    assert sayso("status", "--json").json["annotated_since"] is None and "all history" in sayso("status").out
    assert sayso("status", "--json").json.items() >= {"unannotated": 0, "waiting": 6, "records": 0}.items()
    found = sayso("discussions", "--json").json
    assert sorted(id_ for one in found for id_ in one["message_ids"]) == [row["id"] for row in CHAT]
    assert [one["replies"]["m2"] for one in found if "m2" in one["message_ids"]] == ["m1"]
    best, *others = sayso("discussions", "cedar for the raised beds", "--json").json
    assert "m1" in best["message_ids"] and {one["channel"] for one in others} <= {"garden"}
    assert "m5" in sayso("discussions", "the shed padlock", "--json").json[0]["message_ids"]
    assert SECRET not in sayso("discussions", "the shed padlock", "--in", "garden").out


def test_a_discussion_gives_its_replies_options_positions_and_decision(sayso, reader):
    sayso("write", "--fast")
    _, beds, van = sayso("discussions", "--json").json
    assert beds == {
        "id": beds["id"],
        "channel": "garden",
        "title": "“I prefer cedar for the beds”",
        "state": "settled",
        "message_ids": ["m1", "m3", "m5", "m6", "m7"],
        "replies": {"m3": "m1", "m5": "m3", "m6": "m5", "m7": "m6"},
        "options": ["cedar", "larch"],
        "tally": {"cedar": 1, "larch": 2},
        "positions": [
            {
                "name": "Ines",
                "message_id": "m6",
                "option": "larch",
                "earlier": [{"message_id": "m1", "option": "cedar"}],
            },
            {"name": "Bram", "message_id": "m3", "option": "larch", "earlier": []},
            {"name": "Noor", "message_id": "m5", "option": "cedar", "earlier": []},
        ],
        "decision": "m7",
    }
    assert (van["state"], van["replies"], van["decision"]) == ("open", {"m4": "m2"}, None)
    shown = sayso("discussions").out
    assert "Decided: Kofi" in shown and "larch: 2\n    Ines “On reflection" in shown and "\x1b" not in shown


def test_discussions_follow_the_audience(sayso, reader):
    sayso("write", "--fast")
    assert SECRET in sayso("discussions", "--as", "Kofi").out
    for audience in (("--as", "Bram"), ("--in", "garden"), ("--in", "garden", "--as", "Kofi")):
        shown = sayso("discussions", *audience).out
        assert "larch" in shown and SECRET not in shown
    assert "cannot read" in sayso("discussions", "--in", "committee", "--as", "Bram").error
    assert "no channel" in sayso("discussions", "--in", "nowhere").error
    assert "topic" in sayso("discussions", " ").error


def test_a_message_that_keeps_failing_fails_the_command_until_it_is_retried(sayso, reader):
    def counts():
        status = sayso("status", "--json").json
        return status["unannotated"], status["failed_messages"]

    reader.meanwhile = lambda batch: [int(one.text) for one in batch if SECRET in one.text]
    failed = sayso("write", "--fast")
    assert failed.status == 1 and "--retry" in failed.err.splitlines()[-1] and SECRET not in failed.err
    assert counts() == (0, 1)
    reader.meanwhile = lambda batch: None
    assert sayso("write", "--fast", "--retry").out.startswith("Annotated 1 ")
    assert counts() == (0, 0)
