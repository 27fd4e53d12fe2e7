from tests.bot.cli.chat import CHAT


def test_search_gives_messages_best_first_and_narrows(sayso, imported):
    found = sayso("search", "raised beds from:Ines", "--json").json
    assert found["from_ids"][0] == "m1" and found["messages"]["m1"]["text"] == CHAT[0]["text"]
    assert {one["speaker"] for one in found["messages"].values()} == {"Ines"}
    assert "Ines in #garden" in sayso("search", "cedar", "--in", "garden", "--limit", "3").out
    assert "must be a text" in sayso("search", " ").error
