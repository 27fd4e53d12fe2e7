from tests.bot.cli.chat import save


def test_advice_is_an_ordinary_answer_that_a_person_can_be_taken_out_of(sayso):
    said = {
        "id": "m1",
        "channel": "general",
        "speaker": "Ada",
        "ts": "2026-03-02T09:00:00Z",
        "text": "I'm coeliac",
    }
    assert sayso("import", save([said])).status == 0
    question = ("ask", "where should we go for dinner?", "--fast", "--json")
    reply = sayso(*question).json
    assert reply["advice"] and reply["people"][0]["from_ids"] == ["m1"]
    assert "on or off" in sayso("roster", "advice", "Ada", "maybe").error
    assert sayso("roster", "advice", "Ada", "off").status == 0
    assert sayso(*question).json["from_ids"] == []
