from pathlib import Path

import pytest

from bot.importers.exports import QUESTION, Skipped
from memory.audience import EVERYONE, Access, Channel
from memory.chat.capture import Outcome
from memory.errors import SaysoError
from tests.bot.importers.exports import (
    KILNS,
    SERVER,
    column,
    discord_export,
    discord_user,
    run,
    save_folder,
    save_zip,
)
from tests.bot.importers.exports import discord_message as said

INES, FAN, SAYSO = discord_user(1, "Ines"), discord_user(2, "Sayso Fan"), discord_user(3, "Sayso", bot=True)
HELLO = said(1, INES, "I prefer stoneware.")
HERE = f"discord:{KILNS}"


def thread(id_, kind, *messages):
    return discord_export(
        *messages, id=str(id_), type=kind, categoryId=str(KILNS), category="kilns", name="t"
    )


def reply_to(message):
    return {"type": "Reply", "reference": {"messageId": message["id"], "channelId": str(KILNS)}}


@pytest.mark.parametrize("save", [save_zip, save_folder])
def test_each_channel_is_visible_only_in_itself_and_direct_messages_are_left_out(memory, save, caplog):
    files = {
        "kilns.json": discord_export(HELLO, said(2, INES, "Pinned a message.", type="ChannelPinnedMessage")),
        "more/glazes.json": discord_export(said(3, INES, "Celadon."), said(4, INES, "?", type="46"), id="8"),
        "dm.json": discord_export(said(5, INES, "Between us."), server=0, type="DirectTextChat", id="9"),
        "kilns.json_Files/upload.json": discord_export(said(6, INES, "Forged.")),
        "notes.json": {"to": "do"},
    }
    assert run(memory, save(files)) == {Outcome.STORED: 2, Skipped.NOTICE: 2, Skipped.DIRECT: 1}
    assert memory.channel_audience(HERE).channels == {HERE}
    assert memory.private_audience(["discord:1"]).channels == set()
    assert memory.channels.all().keys() == {HERE, "discord:8"}
    assert "notes.json" in caplog.text


def test_mentions_written_as_names_still_mark_a_question_across_parts(memory):
    asked = said(1, INES, "@Sayso is @Sayso Fan leaving?", mentions=[SAYSO, FAN])
    answer = said(2, SAYSO, "Nothing found.", **reply_to(asked))
    later = [
        said(3, INES, "Since when?", **reply_to(answer)),
        said(4, INES, "@sayso who picked its role?"),
        said(5, INES, "@Sayso Fan, write to help@sayso.example, @everyone", mentions=[FAN]),
    ]
    files = {"k [part 10].json": discord_export(*later), "k [part 9].json": discord_export(asked, answer)}
    counts = run(memory, save_folder(files), discord={"bots": ["3"]})
    assert counts == {QUESTION: 3, Skipped.OWN: 1, Outcome.STORED: 1}
    assert column(memory, "text", "question") == [
        "is <discord:2> leaving?",
        "Since when?",
        "who picked its role?",
    ]
    assert column(memory, "reply_to", "question")[1] == f"{HERE}:{asked['id']}"
    assert column(memory, "text") == [later[2]["content"]]


def test_speakers_on_one_webhook_stay_apart(memory):
    posts = [
        said(at, discord_user(5, name, True, discriminator="0000"), "Hi.") for at, name in enumerate("AB")
    ]
    path = save_folder({"k.json": discord_export(*posts)}) + "/k.json"
    assert run(memory, path) == {Skipped.BOT: 2}
    run(memory, path, discord={"bots": ["5"]})
    assert len(set(column(memory, "account"))) == 2


def test_a_first_message_repeated_in_its_thread_is_stored_once(memory):
    inside = thread(HELLO["id"], "GuildPublicThread", HELLO, said(2, INES, "Why?"))
    run(memory, save_folder({"a.json": inside, "b.json": discord_export(HELLO)}))
    assert column(memory, "thread") == [None, f"{HERE}:{HELLO['id']}"]


@pytest.mark.parametrize("outcome", [Outcome.ERASED, Skipped.SWITCHED_OFF])
def test_a_private_thread_follows_its_parents_purge_and_switch(memory, outcome):
    known = Channel(HERE, "kilns", f"discord:{SERVER}", Access.ROLES, frozenset({"discord:1"}))
    memory.channels.save(known)
    memory.erasure.channel(HERE) if outcome is Outcome.ERASED else memory.channels.switch(HERE, False)
    assert run(memory, save_folder({"t.json": thread(8, "GuildPrivateThread", HELLO)})) == {outcome: 1}
    assert memory.channels.get(HERE) == known


def test_a_broken_file_is_named_and_stores_nothing(memory):
    folder = save_folder({"a.json": discord_export(HELLO), "b.json": discord_export(HELLO, HELLO, id="8")})
    whole = Path(folder, "b.json").read_text()
    for broken, cause in {
        whole[:-120]: "b.json, entry 2: the file ends too soon",
        whole + whole: "b.json: not valid JSON",
        whole.replace(f'"{HELLO["id"]}"', "1.3e18"): "entry 1: cannot read id",
        whole.replace('"messages"', '"posts"'): "no list of messages",
    }.items():
        Path(folder, "b.json").write_text(broken)
        with pytest.raises(SaysoError, match=cause):
            run(memory, folder)
    assert column(memory, "id") == []


def test_an_export_whose_keys_were_reordered_is_read(memory):
    export = dict(reversed(discord_export(HELLO, said(2, INES, "And porcelain.")).items()))
    assert run(memory, save_folder({"k.json": export}) + "/k.json") == {Outcome.STORED: 2}


def test_a_mention_written_as_a_name_gives_no_hidden_channel_away(memory):
    memory.channels.save(
        Channel("discord:9", "news", f"discord:{SERVER}", Access.ROLES, frozenset({EVERYONE}))
    )
    files = {
        "k.json": discord_export(said(1, INES, "See #lay-offs, #news and #42.")),
        "l.json": discord_export(id="8", name="lay-offs"),
    }
    run(memory, save_folder(files))
    assert column(memory, "text") == ["See #channel, #news and #42."]
