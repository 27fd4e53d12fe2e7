import gzip
import unicodedata
import zipfile
from pathlib import Path

import pytest

from bot.importers.exports import QUESTION, REREAD, Skipped
from memory.audience import Access, Channel
from memory.chat.capture import Outcome
from memory.errors import SaysoError
from memory.types import Account
from tests.bot.importers.exports import column, run, save_folder, save_zip, slack_export, slack_ts
from tests.bot.importers.exports import slack_message as said

HELLO = said(1, "U1", "I prefer stoneware.")
PAY = {"pay/2026-03-02.json": [said(2, "U2", "The raise is approved.")]}


@pytest.mark.parametrize("save", [save_zip, save_folder])
@pytest.mark.parametrize("top", ["", "Studio export/"])
def test_private_channels_stay_private_and_direct_messages_are_left_out(memory, save, top):
    files = slack_export(HELLO, said(3, "U1", "joined", subtype="channel_join")) | PAY
    files["groups.json"].append({"id": "G2", "name": "mpdm-ines--bram-1"})
    files |= {"dms.json": [{"id": "D1"}], "mpims.json": [{"id": "G3", "name": "three"}]}
    for folder in ("D1", "three", "mpdm-ines--bram-1", "stray"):
        files[f"{folder}/2026-03-02.json"] = [said(4, "U1", "Between us.")]
    files["kilns/canvas_in_the_conversation.json"] = {"not": "messages"}
    counts = run(memory, save({top + name: content for name, content in files.items()}))
    assert counts == {Outcome.STORED: 2, Skipped.NOTICE: 1, Skipped.DIRECT: 3, Skipped.UNLISTED: 1}
    assert column(memory, "text") == ["I prefer stoneware.", "The raise is approved."]
    assert memory.private_audience(["slack:U2"]).channels == {"slack:C1", "slack:G1"}
    assert memory.private_audience(["slack:U3"]).channels == {"slack:C1"}
    assert memory.channel_audience("slack:C1").channels == {"slack:C1"}
    assert memory.indexing.pending() == 0


@pytest.mark.parametrize("outsider", ["U4", "U404"])
def test_a_channel_with_a_guest_or_a_stranger_quotes_no_other(memory, outsider):
    files = slack_export(HELLO) | PAY
    files["groups.json"][0]["members"].append(outsider)
    run(memory, save_zip(files))
    assert memory.channel_audience("slack:G1").channels == {"slack:G1"}


def test_what_the_live_bot_knows_stands(memory):
    known = Channel("slack:C1", "firing", "slack:T1", Access.PRIVATE, frozenset({"slack:U1"}))
    memory.channels.save(known)
    memory.roster.see(guest := Account("slack:U2", "Kofi Mensah", guest=True))
    run(memory, save_zip(slack_export(said(1, "U2", "Ask <@U2>.")) | PAY))
    assert (memory.channels.get("slack:C1"), memory.roster.account("slack:U2")) == (known, guest)
    assert column(memory, "text")[0] == "Ask @Kofi Mensah."


def test_another_export_can_close_a_channel_but_not_open_it(memory):
    public, private = slack_export(HELLO), slack_export(HELLO)
    private["groups.json"], private["channels.json"] = [{"id": "C1", "name": "kilns", "members": ["U1"]}], []
    readable = []
    for files in (public, private, public):
        run(memory, save_zip(files))
        readable.append(bool(memory.private_audience(["slack:U3"]).channels))
    assert readable == [True, False, False]


def test_opt_outs_erasures_and_switches_are_honoured(memory):
    reaction = [{"name": "+1", "users": ["U2", "U3"], "count": 2}]
    messages = [HELLO, said(2, "U2", "Porcelain.")]
    run(memory, save_zip(slack_export(*messages) | PAY))
    memory.erasure.opt_out(memory.roster.person_of("slack:U2"), "slack:U2")
    memory.erasure.messages([f"slack:C1:{slack_ts(1)}"])
    memory.channels.switch("slack:G1", False)
    files = slack_export(*messages, said(3, "U1", "New.", reactions=reaction))
    counts = run(memory, save_zip(files | {"pay/2026-03-03.json": [said(9, "U1", "Unheard.")]}))
    assert counts == {Outcome.STORED: 1, Outcome.ERASED: 1, Outcome.NO_CONSENT: 1, Skipped.SWITCHED_OFF: 1}
    assert column(memory, "text") == ["New."]
    assert memory.db.rows("SELECT account, emoji FROM reactions") == [("slack:U3", "👍")]


def test_a_later_export_edits_and_deletes_and_an_earlier_one_undoes_nothing(memory):
    reply = said(3, "U2", "Agreed.", thread_ts=slack_ts(2))
    earlier = save_zip(slack_export(said(1, "U1", "Tarragon."), said(2, "U1", "Marjoram."), reply), "a.zip")
    edited = said(1, "U1", "Basil.", edited={"user": "U1", "ts": slack_ts(60)})
    later = save_zip(slack_export(edited, said(2, "USLACKBOT", "Deleted.", subtype="tombstone"), reply))
    run(memory, earlier)
    assert run(memory, later) == {Outcome.EDITED: 1, Skipped.DELETED: 1, Outcome.DUPLICATE: 1}
    assert run(memory, earlier) == {Outcome.DUPLICATE: 2, Outcome.ERASED: 1}
    assert column(memory, "text") == ["Basil.", "Agreed."]
    on_disk = b"".join(file.read_bytes() for file in memory.db.folder.glob("sayso.db*")).lower()
    assert b"tarragon" not in on_disk and b"marjoram" not in on_disk


def test_an_export_from_before_a_change_of_id_joins_the_channel_and_undoes_no_erasure(memory):
    messages = [HELLO, said(2, "U2", "Tarragon.")]
    run(memory, save_zip(slack_export(*messages)))
    memory.channels.change_id("slack:C1", "slack:C2")
    memory.erasure.messages([f"slack:C2:{slack_ts(2)}"])
    reply = said(3, "U2", "Here in <#C1|>.", thread_ts=slack_ts(1))
    counts = run(memory, save_zip(slack_export(*messages, reply)))
    assert counts == {Outcome.DUPLICATE: 1, Outcome.ERASED: 1, Outcome.STORED: 1}
    assert column(memory, "text") == ["I prefer stoneware.", "Here in #kilns."]
    assert column(memory, "thread")[1] == f"slack:C2:{slack_ts(1)}"
    assert list(memory.channels.all()) == ["slack:C2"]


def test_a_change_of_id_counts_even_if_the_channel_was_not_stored_yet(memory):
    memory.channels.change_id("slack:G1", "slack:C2")
    memory.erasure.messages([f"slack:C2:{slack_ts(2)}"])
    assert run(memory, save_zip(slack_export() | PAY)) == {Outcome.ERASED: 1}


def test_a_reaction_that_was_taken_back_does_not_return(memory):
    path = save_zip(slack_export(HELLO | {"reactions": [{"name": "+1", "users": ["U2"], "count": 1}]}))
    run(memory, path)
    memory.capture.unreact(f"slack:C1:{slack_ts(1)}")
    run(memory, path)
    assert memory.db.rows("SELECT * FROM reactions") == []


def test_questions_and_replies_of_the_bot_are_no_evidence_and_other_bots_need_listing(memory):
    bridged = {"subtype": "bot_message", "bot_id": "B2"}
    path = save_zip(
        slack_export(
            said(1, "U1", "<@UB> is Kofi leaving?"),
            said(2, "UB", "Nothing found.", bot_id="B1", thread_ts=slack_ts(1)),
            said(3, "U1", "And Bram?", thread_ts=slack_ts(1)),
            said(4, "U1", "Type `<@UB> help`."),
            said(5, None, "Hello from IRC.", username="una", **bridged),
            said(6, None, "Me too.", username="tom", **bridged),
        )
    )
    assert run(memory, path) == {QUESTION: 2, Skipped.OWN: 1, Outcome.STORED: 1, Skipped.BOT: 2}
    run(memory, path, slack={"bots": ["B1", "B2"]})
    assert column(memory, "account") == ["slack:U1", "slack:B2:una", "slack:B2:tom"]


def test_gaps_in_an_export_are_filled_without_giving_anything_away(memory):
    files = slack_export(
        said(1, "U9", "Ask <@U8> in <#C1|>, <#G1|> or <#C7>."),
        said(2, "U7", "Cut short \ud83d, \ude00 and whole 😀 \\ud83d", user_profile={"real_name": "Una"}),
        {"type": "message", "ts": slack_ts(3), "user": "U1", "subtype": "file_share", "file": {"id": "F1"}},
        {"type": "message", "ts": slack_ts(4), "text": "Nobody's."},
    )
    assert run(memory, save_zip(files)) == {Outcome.STORED: 2, Outcome.EMPTY: 1, Skipped.NO_AUTHOR: 1}
    assert column(memory, "text") == [
        "Ask @U8 in #kilns, #private-channel or #private-channel.",
        "Cut short \ufffd, \ufffd and whole 😀 \\ud83d",
    ]
    assert memory.roster.account("slack:U9") == Account("slack:U9", "U9", guest=True)
    assert memory.roster.account("slack:U7").name == "Una"


@pytest.mark.parametrize("spelling", ["flagged", "unflagged", "decomposed"])
def test_folders_with_accents_are_found(memory, spelling):
    folder = {"flagged": "émail", "unflagged": "XXmail", "decomposed": unicodedata.normalize("NFD", "émail")}
    files = slack_export() | {f"{folder[spelling]}/2026-03-02.json": [HELLO]}
    files["channels.json"].append({"id": "C2", "name": "émail"})
    path = Path(save_zip(files))
    path.write_bytes(path.read_bytes().replace(b"XXmail", "émail".encode()))
    run(memory, path)
    assert column(memory, "channel") == ["slack:C2"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"pay/2026-03-02.json": '[{"text": "tarragon'},
            "pay/2026-03-02.json, entry 1: the file ends too soon",
        ),
        ({"pay/2026-03-02.json": '[{"text": tarragon}]'}, "not valid JSON"),
        ({"pay/2026-03-02.json": [HELLO, HELLO | {"ts": "tarragon"}]}, "entry 2: cannot read ts"),
        ({"pay/2026-03-02.json": [HELLO | {"text": "tarragon " * 30_000}]}, "at most 200000"),
        ({"pay/2026-03-02.json": '[{"a":' + "[" * 1_000_000}, "too deeply nested"),
        ({"pay/2026-03-02.json": '[{"a":"' + "x" * 9_000_000}, "longer than 8,000,000"),
        ({"pay/2026-03-02.json": " " * 21_000_000}, "200 times its size"),
        ({"pay/2026-03-02.json": b'["\xe9"]'}, "Save it as UTF-8"),
        ({"groups.json": [{"id": "G1", "name": "kilns"}]}, "two conversations named 'kilns'"),
        ({"users.json": []}, "no users.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_export_names_its_cause_and_stores_nothing(memory, change, cause):
    with pytest.raises(SaysoError, match=cause) as refusal:
        run(memory, save_zip(slack_export(HELLO) | change))
    assert "tarragon" not in str(refusal.value)
    assert (column(memory, "id"), memory.channels.all()) == ([], {})


def test_other_archives_are_called_what_they_are(memory):
    Path("cut.zip").write_bytes(Path(save_zip(slack_export(HELLO))).read_bytes()[:-30])
    Path("bomb.gz").write_bytes(gzip.compress((b" " * 99_999 + b"\n") * 300))
    with zipfile.ZipFile("bzip.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("channels.json", "[]")
    for path, cause in {
        "cut.zip": "incomplete zip",
        "bomb.gz": "200 times its size",
        "bzip.zip": "unusual compression",
        save_zip({"[Content_Types].xml": ""}, "chat.xlsx"): "Save it as CSV",
        save_zip({"a/channels.json": [], "b/channels.json": []}, "two.zip"): "2 Slack exports",
        save_folder(slack_export(HELLO)) + "/kilns/2026-03-02.json": "one day of a Slack export",
    }.items():
        with pytest.raises(SaysoError, match=cause):
            run(memory, path)


def test_another_workspace_is_refused(memory):
    memory.channels.save(Channel("slack:C9", "general", "slack:T2"))
    with pytest.raises(SaysoError, match="another Slack workspace than T2"):
        run(memory, save_zip(slack_export(HELLO)))


@pytest.mark.parametrize("lists", [{"channels.json": "null", "dms.json": "null"}, {}])
def test_an_export_of_private_channels_alone_needs_no_other_list(memory, lists):
    files = {name: slack_export()[name] for name in ("users.json", "groups.json")}
    assert run(memory, save_zip(files | lists | PAY | {"pay/2026-03-03.json": "null"})) == {Outcome.STORED: 1}


def test_importing_again_mends_a_dropped_attachment_and_a_post_that_went_to_an_app(memory):
    through_app = said(2, "U2", "I will fire it.", bot_id="B2")
    by_app = through_app | {"user": None, "bot_profile": {"name": "Dictation"}}
    run(memory, save_zip(slack_export(HELLO, by_app)), slack={"bots": ["B2"]})
    whole = HELLO | {"attachments": [{"is_share": True, "author_name": "Una", "text": "Porcelain cracks."}]}
    assert run(memory, save_zip(slack_export(whole, through_app))) == {REREAD: 2}
    assert column(memory, "account") == ["slack:U1", "slack:U2"]
    assert column(memory, "text")[0] == "I prefer stoneware.\n> Forwarded from Una:\n> Porcelain cracks."


def test_a_later_export_shows_a_logged_deletion_and_a_new_guest(memory):
    run(memory, save_zip(slack_export(HELLO) | PAY))
    files = slack_export(said(9, "U1", "", subtype="message_deleted", original_ts=HELLO["ts"])) | PAY
    files["groups.json"][0]["members"].append("U4")
    assert run(memory, save_zip(files)) == {Skipped.DELETED: 1, Outcome.DUPLICATE: 1}
    assert column(memory, "text") == ["The raise is approved."]
    assert memory.channel_audience("slack:G1").channels == {"slack:G1"}
