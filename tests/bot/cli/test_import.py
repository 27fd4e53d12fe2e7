import gzip
import json
import os
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from bot.importers.plain import read_messages
from memory.language.dates import iso
from tests.bot.cli.chat import CHAT, SECRET, message, save
from tests.bot.importers.exports import save_zip, slack_export, slack_message

GOOD = json.dumps(CHAT[0])


def stored(sayso):
    return sayso("status", "--json").json["messages"]


def test_import_stores_every_message_and_leaves_them_waiting(sayso):
    assert sayso("import", save(CHAT)).out == "Stored 6 messages.\n"
    status = sayso("status", "--json").json
    assert [status[key] for key in ("messages", "records", "people", "waiting")] == [6, 0, 3, 6]


def test_the_same_chat_again_is_skipped_even_when_gzipped(sayso, imported):
    Path("chat.gz").write_bytes(gzip.compress(Path("chat.jsonl").read_bytes()))
    assert sayso("import", "chat.gz").out == "Stored 0 messages.\nSkipped 6: already stored.\n"
    assert stored(sayso) == 6


def test_a_taken_id_stores_nothing_however_late_and_a_prefix_mends_it(sayso, imported, monkeypatch):
    monkeypatch.setattr("bot.importers.pipeline.BATCH", 1)
    other = save([message(9, "Una", "Hello."), message(1, "Una", "I keep bees.", reply_to="m9")], "b.jsonl")
    error = sayso("import", other).error
    assert all(part in error for part in ("b.jsonl, line 2", "'m1'", "--prefix"))
    assert stored(sayso) == 6
    assert sayso("import", other, "--prefix", "b-").out == "Stored 2 messages.\n"
    assert "b-m1" in sayso("ask", "Who keeps bees?", "--fast", "--json").json["evidence"]
    assert [one.reply_to for _, one in read_messages(Path(other), ZoneInfo("UTC"), "b-")] == [None, "b-m9"]


def test_a_channel_is_private_from_its_first_message(sayso, monkeypatch):
    monkeypatch.setattr("bot.importers.pipeline.BATCH", 1)
    sayso("import", save(CHAT))
    question = ("ask", "What is the code for the shed padlock?", "--fast", "--json")
    assert SECRET in sayso(*question, "--as", "Kofi").out
    outsider = sayso(*question, "--as", "Bram")
    assert outsider.status == 0
    assert SECRET not in outsider.out


def test_an_export_ends_with_what_was_stored_and_skipped_and_why(sayso):
    chat = [slack_message(1, "U1", "I prefer stoneware."), slack_message(2, "U2", "<@UB> who prefers what?")]
    direct = {"dms.json": [{"id": "D1"}], "D1/2026-03-02.json": chat}
    path = save_zip(slack_export(*chat) | direct)
    assert "Leave out --prefix" in sayso("import", path, "--prefix", "b-").error
    assert sayso("import", path).out.splitlines() == [
        "Stored 1 message.",
        "Set aside 1: questions to the bot, which are never evidence.",
        "Skipped 2: direct messages, which never become team memory.",
    ]


def test_several_files_are_imported_in_turn_with_the_given_order_of_dates(sayso):
    files = [save([message(number, "Una", "Hello.", ts="06/04/26")], f"{number}.jsonl") for number in (1, 2)]
    assert "--dates dmy or mdy or ymd" in sayso("import", *files).error
    lines = sayso("import", *files, "--dates", "dmy").out.splitlines()
    assert lines == ["1.jsonl", "Stored 1 message.", "2.jsonl", "Stored 1 message."]


def changed(**fields):
    return json.dumps(CHAT[1] | fields)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (GOOD[:-9], "not valid JSON"),
        (GOOD + GOOD, "not valid JSON"),
        ("[1, 2]", "not a JSON object"),
        ('{"id": ' + "[" * 5000, "too deeply nested"),
        (changed(speaker=None), "'speaker' is missing"),
        (changed(speaker=" "), "'speaker' must be"),
        (changed(id={"a": 1}), "'id' must be"),
        (changed(text=["hi"]), "'text' must be a string"),
        (changed(text="x" * 200_001), "longer than"),
        (changed(ts="last week"), "cannot read the time"),
        (changed(ts="09:05"), "cannot read the time"),
        (changed(ts="2 March 2026 09:05 CST"), "cannot read the time"),
        (changed(ts="02/03/2026 09:05"), "either way round"),
        (changed(private="maybe"), "true or false"),
        (changed(isPrivate=True), "to 'private'"),
        (changed(id="m1"), "'m1' on line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named_and_stores_nothing(sayso, line, cause):
    Path("bad.jsonl").write_text(f"{GOOD}\n\n{line}\n")
    error = sayso("import", "bad.jsonl").error
    assert "bad.jsonl, line 3" in error
    assert cause in error
    assert stored(sayso) == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no messages"),
        (b"[]", "holds no messages"),
        (json.dumps(CHAT[0], indent=1).encode(), "over several lines"),
        (b"Dear diary", "has no header"),
        (b"PK\x03\x04\x14\x00\xff\xfe", "zip archive"),
        (gzip.compress(GOOD.encode())[:-12], "incomplete gzip"),
        (GOOD.replace("Ines", "Inès").encode("cp1252"), "Save it as UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_called_what_it_is(sayso, content, cause):
    Path("export").write_bytes(content)
    error = sayso("import", "export").error
    assert error.startswith("Error: export ")
    assert cause in error


def test_a_path_that_is_no_file(sayso):
    os.mkfifo("pipe")
    Path("folder").mkdir()
    assert "No such file" in sayso("import", "absent.jsonl").error
    assert "holds neither a Slack export" in sayso("import", "folder").error
    assert "is a pipe" in sayso("import", "pipe").error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_saved_on_windows_read_the_same(encoding):
    row = {"ID": 7, " Channel": "#garden", "Speaker": "Inès ", "ts": 1772442300, "Text": "£5", "replyTo": 6}
    Path("chat").write_bytes(f"{json.dumps(row, ensure_ascii=False)}\r\n\r\n".encode(encoding))
    [(_, one)] = read_messages(Path("chat"), ZoneInfo("UTC"))
    assert (one.id, one.channel, one.speaker, one.text, one.reply_to) == ("7", "garden", "Inès", "£5", "6")


@pytest.mark.parametrize(
    "ts",
    [
        "2026-03-14T09:05:00Z",
        "2026-03-14 10:05",
        "14/03/2026 10:05",
        "Sat, 14 Mar 2026 04:05:00 -0500",
        "Sat Mar 14 2026 11:05:00 GMT+0200 (Eastern European Standard Time)",
        "14 March 2026 09:05 UTC",
        1773479100,
        "1773479100.000000",
        1773479100000,
    ],
)
def test_times_without_an_offset_are_in_the_teams_zone(ts):
    [(_, one)] = read_messages(Path(save([CHAT[0] | {"ts": ts}])), ZoneInfo("Europe/Berlin"))
    assert iso(one.ts) == "2026-03-14T09:05:00Z"
