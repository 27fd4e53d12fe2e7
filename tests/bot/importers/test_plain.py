import json
import tracemalloc
from datetime import UTC
from pathlib import Path

import pytest

from bot.importers.plain import PURGED, import_file, read_messages
from memory.backup.restoring import restore
from memory.chat.capture import Outcome
from memory.chat.labelled import read_groups
from memory.chat.plain import PlainMessage
from memory.errors import SaysoError
from memory.store import Memory
from memory.types import Incoming
from tests.bot.cli.chat import CHAT, message, save

HEADER = "id,channel,speaker,ts,text,reply_to\n"
ROWS = '1,kilns,Inès,2026-03-02T09:05:00Z,"Clay, or\n""glaze""",\n2,kilns,Kofi,2026-03-02T09:05:00Z,No,1\n'
EXPECTED = [
    PlainMessage("1", "kilns", "Inès", 1772442300, 'Clay, or\n"glaze"'),
    PlainMessage("2", "kilns", "Kofi", 1772442300, "No", "1"),
]


def read(text, encoding="utf-8"):
    Path("chat").write_bytes(text.encode(encoding))
    return [one for _, one in read_messages(Path("chat"), UTC)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        (HEADER + ROWS).replace("\n", "\r\n"),
        "sep=;\n" + (HEADER + ROWS).replace(",", ";").replace("; or", ", or"),
        (HEADER + ROWS).replace(",", "\t").replace("\t or", ", or"),
        'Studio chat, "March\n,,,\n\nID, Channel ,Speaker,TS,Text,Reply To\n\n' + ROWS + ",,,,,\n",
        HEADER + ROWS.replace('",\n', '",NULL\n' + HEADER),
        HEADER + ROWS.replace("No,1", "No,1.0"),
        HEADER + ROWS.replace("No,1", "No,\uff11"),
        json.dumps([vars(one) for one in EXPECTED], indent=2, ensure_ascii=False),
    ],
    ids=["clean", "crlf", "semicolons", "tabs", "titled", "joined", "data frame", "full-width", "array"],
)
def test_files_as_people_save_them_read_the_same(text, encoding):
    assert read(text, encoding) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER.replace("speaker", "who") + ROWS, "no column named 'speaker'"),
        (ROWS, "has no header"),
        (f"```json\n{json.dumps(CHAT[0])}\n```", "other lines before its JSON"),
        (HEADER + "3,kilns,Kofi,2026-03-02\n", "'text' is missing"),
        (HEADER.replace("reply_to", "Text") + ROWS, "two columns named 'text'"),
        (HEADER + ROWS + "3,kilns,Kofi,2026-03-02,One,two,three\n", "line 5: it has 7 cells"),
        (HEADER + '3,kilns,Kofi,2026-03-02,"Open\n4,kilns\n', "line 2: a quote is misplaced or never closed"),
        (HEADER + "1.23457E+17,kilns,Kofi,2026-03-02,Hi\n", "has rounded 'id'"),
        (HEADER + "3,kilns,Kofi,02/03/2026,Hi\n", "either way round"),
        (HEADER + "3,kilns,Kofi,Hello there,\n", "line 2: cannot read the time in 'ts'"),
        (HEADER.replace("\n", ",private\n") + "3,pay,Kofi,2026-03-02,Hi,true\n", "it has 6 cells"),
        (HEADER + "3,kilns,Kofi\n", "'ts' is missing"),
        (HEADER + '3,"' + ("x" * 99_999 + "\n") * 90, "line 2: it is longer than 8,000,000"),
        (json.dumps([CHAT[0], 7]), "entry 2: not a JSON object"),
        (json.dumps([CHAT[0], {}]), "entry 2: the field 'id' is missing"),
        (json.dumps(CHAT) * 2, "not valid JSON"),
        ('{"a": ' + "[" * 100 + "]" * 100 + "}", "over 100 levels"),
    ],
    ids=lambda value: value[-25:],
)
def test_what_is_broken_or_ambiguous_is_named(text, cause):
    with pytest.raises(SaysoError, match=cause):
        read(text)


def test_an_interrupted_import_resumes_and_embeds_nothing_twice(memory, monkeypatch):
    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    embedded, embed = [], memory.embedder.embed
    monkeypatch.setattr(memory.embedder, "embed", lambda texts: embedded.extend(texts) or embed(texts))
    monkeypatch.setattr("bot.importers.pipeline.BATCH", 2)
    with pytest.raises(KeyboardInterrupt):
        import_file(memory, Path(save(CHAT)), progress=interrupt)
    assert import_file(memory, Path(save(CHAT))) == {Outcome.DUPLICATE: 4, Outcome.STORED: 2}
    assert sorted(embedded) == sorted(row["text"] for row in CHAT)
    assert memory.index.indexed_until("message_vectors") == len(CHAT)


def test_a_message_that_was_edited_or_erased_since_is_skipped_and_another_chat_is_still_refused(memory):
    path = Path(save(CHAT))
    import_file(memory, path)
    ts = memory.db.value("SELECT ts FROM messages WHERE id = 'm1'")
    memory.capture.store(Incoming("m1", "import:garden", "import:Ines", ts, "I prefer oak.", revision=1))
    memory.erasure.messages(["m2"])
    assert import_file(memory, path) == {Outcome.ERASED: 2, Outcome.DUPLICATE: len(CHAT) - 2}
    assert memory.db.column("SELECT text FROM messages WHERE id IN ('m1', 'm2')") == ["I prefer oak."]
    for other in (message(1, "Una", "Hello."), CHAT[2] | {"text": "Never edited."}):
        with pytest.raises(SaysoError, match="--prefix"):
            import_file(memory, Path(save([other])))


def test_checking_a_longer_file_takes_no_more_memory(memory, monkeypatch):
    def peak(size):
        rows = [message(number, "Ines", "Hello.") for number in range(size)]
        path = Path(save([*rows, message(0, "Kofi", "Hello.")]))
        tracemalloc.start()
        try:
            with pytest.raises(SaysoError, match="'m0' on line 1"):
                import_file(memory, path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr("bot.importers.pipeline.BATCH", 50)
    short, long = peak(200), peak(3000)
    assert long - short < 30 * 2800  # An id alone takes 54 bytes.


def test_a_labelled_chat_trims_names_as_an_import_does():
    path = Path(save([message(1, " Ines ", "Hello.", " kilns")], "messages.jsonl"))
    assert read_groups(Path())[0].messages == [one for _, one in read_messages(path, UTC)]


def table(*tails, last="reply_to"):
    rows = (f"{number},kilns,Kofi,2026-03-02,{tail}\n" for number, tail in enumerate(tails, 1))
    return HEADER.replace("reply_to", last) + "".join(rows)


@pytest.mark.parametrize(
    "text",
    [
        table("Clay?", "Yes, but not at this price"),
        table("Clay?,", "Red,green,"),
        table("Clay?,", "Red,green"),
        table("Clay?", "It costs 1,200"),
        table("Clay?,", "Shelves 2,1,"),
        table("Clay?", "I take shelf two, 1"),
        table("Clay?", "Objections, none"),
        table("Clay?,", "Well, no", last="private"),
        table("Clay?", "Yes, if it is dry", last="notes"),
        table("Clay?", "Yes; if it is dry").replace(",", ";"),
        table("Clay?", "Yes,if it is dry").replace(",", ", "),
    ],
    ids=lambda text: text[-20:],
)
def test_a_text_that_an_unquoted_delimiter_cut_is_refused(text):
    with pytest.raises(SaysoError, match=r"line 3: an unquoted '.' seems to have moved part of the text"):
        read(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (table("Clay?", "Yes,1"), ("Yes", "1")),
        (table("Clay?,", "At 5,1"), ("At 5", "1")),
        (table("Clay?", '"At 5",1'), ("At 5", "1")),
        (table("Clay?", "Yes,907"), ("Yes", "907")),
        (table("Clay?", '"Yes",the first post'), ("Yes", "the first post")),
        (table("Clay?,", "Yes,1").replace(",", ", "), ("Yes", "1")),
        (table("Clay?", "Yes,sent by phone", last="notes"), ("Yes", None)),
    ],
)
def test_a_whole_row_is_not_taken_for_a_cut_one(text, expected):
    last = read(text)[-1]
    assert (last.text, last.reply_to) == expected


def erase(memory, how):
    if how == "purge":
        memory.erasure.channel("import:garden")
    elif how == "forget":
        memory.erasure.person(memory.roster.person_of("import:Ines"))
    else:
        memory.erasure.older_than(2e9)


@pytest.mark.parametrize("how", ["purge", "forget", "age"])
@pytest.mark.parametrize("change", [{"channel": "kitchen"}, {"speaker": "Noor"}, {"ts": "2026-03-03"}])
def test_another_chat_under_erased_ids_is_refused_and_the_same_chat_stays_erased(memory, how, change):
    import_file(memory, Path(save(CHAT[:1])))
    erase(memory, how)
    assert import_file(memory, Path(save([CHAT[0] | {"speaker": "INES"}]))) == {Outcome.ERASED: 1}
    with pytest.raises(SaysoError, match=r"line 2: .*--prefix"):
        import_file(memory, Path(save([CHAT[4], CHAT[0] | change])))
    assert memory.db.column("SELECT id FROM messages") == []


@pytest.mark.parametrize("how", ["purge", "forget"])
def test_ids_that_an_earlier_version_erased_are_told_apart_too(memory, how):
    import_file(memory, Path(save(CHAT[:1])))
    erase(memory, how)
    memory.db.execute("DELETE FROM erased_origins")
    assert import_file(memory, Path(save(CHAT[:1]))) == {Outcome.ERASED: 1}
    assert import_file(memory, Path(save(CHAT[:1])), "again-") == {PURGED: 1}
    other = Path(save([message(1, "Noor", "The oven is new.", "kitchen")]))
    with pytest.raises(SaysoError, match="--prefix"):
        import_file(memory, other)
    assert import_file(memory, other, "b-") == {Outcome.STORED: 1}


def test_a_ledger_alone_still_tells_an_erased_message_from_another(memory, embedder):
    import_file(memory, Path(save(CHAT[:1])))
    erase(memory, "age")
    memory.erasure.ledger.save()
    restore(Path("new"), memory.db.folder / "ledger.db", embedder, need_ledger=False)
    with Memory(Path("new"), embedder) as restored:
        assert import_file(restored, Path(save(CHAT[:1]))) == {Outcome.ERASED: 1}


def test_a_data_frames_gaps_and_floats_are_read():
    rows = [CHAT[0] | {"id": 1.0, "text": None}, CHAT[0] | {"id": 2.0, "reply_to": 1}]
    first, second = read(json.dumps(rows))
    assert (first.text, second.reply_to) == ("", first.id)
