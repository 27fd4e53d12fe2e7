"""`sayso tasks`, with the trained tracker."""

from tests.bot.cli.chat import message, save
from tests.keyword_tracker import KeywordTracker

MINUTES = "Action items:\n- Bram to renew the insurance\n- Noor to send the agenda"


def test_tasks_exist_after_a_fast_write_and_keep_to_their_audience(sayso):
    chat = [
        message(0, "Noor", "Morning all"),
        message(1, "Ines", "Can someone fix the padlock on the shed?"),
        message(2, "Kofi", "on it", reply_to="m1"),
        message(3, "Ines", MINUTES),
        message(4, "Bram", "Insurance is renewed, all done"),
        message(5, "Kofi", "I'll draft the budget tomorrow", "committee", private=True),
    ]
    assert sayso("import", save(chat)).status == 0
    assert "sayso write --fast" in sayso("tasks").err
    assert sayso("write", "--fast").status == 0
    found = sayso("tasks", "--all", "--json").json
    assert [(one["owner"], one["status"], one["from_ids"], bool(one["due"])) for one in found] == [
        ("Bram", "done", ["m3", "m4"], False),
        ("Kofi", "open", ["m5"], True),
        ("Kofi", "open", ["m1", "m2"], False),
        ("Noor", "open", ["m3"], False),
    ]
    assert "padlock" in found[2]["text"] and found[3]["text"] == "Ines: “Noor to send the agenda”"
    assert sayso("tasks", "--json").json == found[1:]
    for narrower in (("--in", "garden"), ("--as", "Noor")):
        assert sayso("tasks", "Kofi", "--json", *narrower).json == found[2:3]
    assert "budget" in sayso("tasks", "kofi").out and "Zed" in sayso("tasks", "Zed").error


def test_a_task_in_doubt_is_listed_apart_and_is_marked_in_the_json(sayso, monkeypatch):
    monkeypatch.setattr("bot.engine.TrainedTracker", KeywordTracker)
    chat = [
        message(0, "Kofi", "If it snows I'll grit the path today"),
        message(1, "Noor", "I'll oil the gate"),
        message(2, "Ines", "I'll paint the fence and sweep the yard"),
        message(3, "Ines", "Finished painting the fence"),
    ]
    sayso("import", save(chat))
    sayso("write", "--fast")
    sure, unclear = sayso("tasks").out.split("Unclear")
    assert "gate" in sure and "Kofi: “If it snows" in unclear and "due" not in unclear
    assert "fence" in unclear
    found = sayso("tasks", "--json").json
    assert [(one["owner"], one["status"], one["doubt"], one["due"], one["from_ids"]) for one in found] == [
        ("Ines", "open", "status", None, ["m2", "m3"]),
        ("Kofi", "open", "meant", None, ["m0"]),
        ("Noor", "open", None, None, ["m1"]),
    ]
    assert sayso("tasks", "--all", "--json").json == found
