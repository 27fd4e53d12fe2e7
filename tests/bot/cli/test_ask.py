import json
from pathlib import Path

import pytest

from bot.config_file import load_settings
from bot.engine import Engine
from memory.types import Account
from tests.bot.cli.chat import CHAT, SECRET, message, save

EVERYONE = "What does each person think about the raised beds?"
PADLOCK = "What is the code for the shed padlock?"


def test_json_has_the_public_keys_and_each_row_cites_its_own_person(sayso, written):
    answer = sayso("ask", EVERYONE, "--fast", "--json").json
    assert answer.keys() >= {"answer", "abstained", "from_ids", "evidence", "people", "messages"}
    assert answer["abstained"] is False
    assert {"m2", "m3"} <= set(answer["from_ids"]) <= set(answer["evidence"]) <= set(answer["messages"])
    assert answer["messages"]["m3"] == {
        **{key: CHAT[2][key] for key in ("speaker", "channel", "ts", "text")},
        "url": None,
    }
    people = {person["name"]: person for person in answer["people"]}
    assert "larch" in people["Ines"]["text"]
    assert people["Bram"]["from_ids"] == ["m2"]
    for name, person in people.items():
        assert all(answer["messages"][id_]["speaker"] == name for id_ in person["from_ids"])


def test_a_plain_answer_lists_its_sources_and_explains_on_standard_error(sayso, written):
    result = sayso("ask", "When is the spring plant sale?", "--fast", "--explain")
    assert "[1] Kofi in #garden: Decided: the spring plant sale is on 9 May. (m4)" in result.out
    for step in ("Anchor:", "Separate:", "Resolve:", "Compose:"):
        assert step in result.err
        assert step not in result.out


def test_an_empty_memory_says_so_without_needing_a_model(sayso):
    with Engine(load_settings()):
        pass
    answer = sayso("ask", PADLOCK, "--json", "--model", "absent.gguf").json
    assert (answer["answer"], answer["abstained"], answer["from_ids"]) == (
        "I found nothing on that.",
        True,
        [],
    )


def test_who_asks_and_where_decides_what_is_seen(sayso, imported):
    def sees(*flags):
        return SECRET in json.dumps(sayso("ask", PADLOCK, "--fast", "--json", *flags).json)

    assert sees()
    assert sees("--as", "ines")
    assert sees("--in", "#committee")
    assert not sees("--as", "Bram")
    assert not sees("--in", "garden")
    assert not sees("--in", "garden", "--as", "Kofi")


def test_an_account_asks_with_its_own_channels_and_time_zone(sayso, imported):
    with Engine(load_settings()) as engine:
        engine.memory.roster.see(Account("import:Bram", "Bram", timezone="Pacific/Pago_Pago"))
    assert sayso("roster", "link", "Bram", "import:Kofi", "--yes").status == 0
    assert SECRET in sayso("ask", PADLOCK, "--fast", "--as", "Bram").out
    assert SECRET not in sayso("ask", PADLOCK, "--fast", "--json", "--as", "import:Bram").out
    assert "cannot read" in sayso("ask", PADLOCK, "--as", "import:Bram", "--in", "committee").error
    for account, day in (("import:Bram", "1 Mar"), ("import:Kofi", "2 Mar")):
        assert day in sayso("ask", "When is the spring plant sale?", "--fast", "--as", account).out


def test_an_unknown_asker_or_channel_never_falls_back_to_seeing_everything(sayso, imported):
    for flags, cause in (
        (("--as", "Nobody"), "nobody called Nobody"),
        (("--as", ""), "nobody called"),
        (("--in", "kitchen"), "no channel called kitchen"),
        (("--in", ""), "no channel called"),
        (("--in", "committee", "--as", "Bram"), "Bram cannot read committee"),
    ):
        assert cause in sayso("ask", PADLOCK, "--fast", *flags).error


def test_a_batch_gives_a_line_for_each_question_with_its_id(sayso, written):
    batch = save(
        [{"id": "a", "question": PADLOCK, "answer": "?"}, {"id": 0, "question": EVERYONE}], "q.jsonl"
    )
    first, second = map(json.loads, sayso("ask", "--batch", batch, "--fast").out.splitlines())
    assert (first["id"], second["id"]) == ("a", 0)
    assert "m5" in first["from_ids"]
    assert "m3" in second["from_ids"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no questions"),
        ('{"id": 1, "question": "Who?"}\n{"id": 2', "line 2: not valid JSON"),
        ('{"question": "Who?"}', "line 1: 'id' is missing"),
        ('{"id": 1, "question": 5}', "line 1: the question must be"),
        ('[{"id": 1, "question": "Who?"}]', "JSON array"),
        ("id;question\n1;Who?", "CSV"),
    ],
)
def test_a_bad_batch_answers_nothing(sayso, text, cause):
    Path("q.jsonl").write_text(text)
    assert cause in sayso("ask", "--batch", "q.jsonl").error


def test_search_syntax_in_a_question_is_only_text(sayso, imported):
    answer = sayso("ask", 'shed padlock" OR * NEAR( code; --', "--fast", "--json").json
    assert "m5" in answer["evidence"]


@pytest.mark.parametrize(
    "question", ["shed\xa0padlock\xa0code?", "shed\tpadlock\ncode?\0", "shed padlock code \ud83d"]
)
def test_odd_characters_in_a_question_do_not_change_its_answer(sayso, imported, question):
    batch = save([{"id": 1, "question": question}], "q.jsonl")
    assert sayso("ask", "--batch", batch, "--fast").json["evidence"][0] == "m5"


def test_chat_cannot_drive_the_terminal(sayso):
    text = "The compost arrives on Friday \x1b[2J\x1b]0;x\x07\x9b1m\u202e [/bold] :smile:"
    sayso("import", save([message(1, "[red]Una\x9b", text)]))
    question = ("ask", "When does the compost arrive?", "--fast")
    results = [sayso(*question, "--explain"), sayso(*question, "--json"), sayso("roster", "list")]
    for result in results:
        assert "[red]Una" in result.out
        assert set(result.out + result.err).isdisjoint("\x1b\x07\x9b\u202e")
    assert "[/bold] :smile:" in results[0].out
    assert results[1].json["messages"]["m1"]["text"] == text


def test_a_question_can_follow_an_earlier_one(sayso, written):
    answer = sayso("ask", "and Bram?", "--after", EVERYONE, "--fast", "--json").json
    assert [(one["name"], one["from_ids"]) for one in answer["people"]] == [("Bram", ["m2"])]


def test_only_a_named_asker_can_have_something_remembered(sayso, written):
    told, question = "Remember that the hose is kept behind the greenhouse", "Where is the hose kept?"
    assert "--as NAME" in sayso("ask", told, "--fast").out
    assert "greenhouse" not in sayso("ask", question, "--fast").out
    assert "Noted" in sayso("ask", told, "--as", "Bram", "--in", "garden").out
    assert "behind the greenhouse" in sayso("ask", question, "--fast", "--in", "garden").out
