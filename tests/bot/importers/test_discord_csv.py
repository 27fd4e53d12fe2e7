from datetime import UTC, datetime
from pathlib import Path

import pytest

from bot.discord.ids import time_of
from bot.importers.exports import QUESTION, Skipped
from memory.chat.capture import Outcome
from memory.errors import SaysoError
from tests.bot.importers.exports import KILNS, SERVER, column, discord_export, discord_user, run, save_folder
from tests.bot.importers.exports import discord_message as said

NAME, HERE = f"Studio - Text - kilns [{KILNS}] [part 2].csv", f"discord:{KILNS}"
EXACT, TO_THE_MINUTE = "%Y-%m-%dT%H:%M:%S.%f0+00:00", "%d-%b-%y %I:%M %p"
INES, KOFI = discord_user(1, "Ines"), discord_user(2, "Kofi")
CHAT = [said(1, INES, "Clay,\nor glaze?"), said(2, INES, "Well?"), said(90_000, KOFI, "Glaze.")]


def save_csv(messages, name=NAME, layout=EXACT):
    rows = ["AuthorID,Author,Date,Content,Attachments,Reactions"]
    for one in messages:
        author, date = one["author"], datetime.fromtimestamp(time_of(int(one["id"])), UTC)
        number = "" if author["discriminator"] == "0000" else f"#{author['discriminator']}"
        rows.append(f'"{author["id"]}","{author["name"]}{number}","{date:{layout}}","{one["content"]}","",""')
    Path("csv").mkdir(exist_ok=True)
    Path("csv", name).write_text("\r\n".join(rows), encoding="utf-8-sig")
    return Path("csv", name)


def test_csv_is_stored_under_discords_accounts_and_channel(memory):
    others = [
        said(90_001, KOFI, "Pinned a message."),
        said(90_002, KOFI, "@Sayso who glazes?"),
        said(90_003, discord_user(3, "Sayso", bot=True), "Nothing found."),
        said(90_004, discord_user(4, "Builds", bot=True), "Green."),
        *(said(90_005, discord_user(5, name), "From IRC.") for name in ("Una", "Tom")),
    ]
    save_csv(CHAT + others)
    save_csv(CHAT[:1], "Direct Messages - Private - kofi [9].csv")
    skipped = {Skipped.NOTICE: 1, Skipped.OWN: 1, Skipped.BOT: 3, Skipped.DIRECT: 1}
    assert run(memory, "csv") == {Outcome.STORED: 3, QUESTION: 1} | skipped
    assert column(memory, "text") == ["Clay,\nor glaze?", "Well?", "Glaze."]
    assert column(memory, "account") == ["discord:1", "discord:1", "discord:2"]
    assert column(memory, "ts") == [time_of(int(one["id"])) for one in CHAT]
    assert [(one.id, one.name, one.open_to_all) for one in memory.channels.all().values()] == [
        (HERE, "kilns", False)
    ]
    assert run(memory, "csv")[Outcome.DUPLICATE] == 4


@pytest.mark.parametrize("layout", [EXACT, TO_THE_MINUTE])
@pytest.mark.parametrize("csv_first", [True, False])
def test_csv_and_json_of_one_channel_store_each_message_once(memory, layout, csv_first):
    paths = [save_csv(CHAT, layout=layout), save_folder({"k.json": discord_export(*CHAT)})]
    assert run(memory, paths[not csv_first]) == {Outcome.STORED: 3}
    run(memory, paths[csv_first])
    assert column(memory, "id") == [f"{HERE}:{one['id']}" for one in CHAT]
    assert memory.channels.get(HERE).space == f"discord:{SERVER}"
    memory.erasure.messages(column(memory, "id")[2:])
    assert run(memory, paths[0]) == {Outcome.DUPLICATE: 2, Outcome.ERASED: 1}


def test_csv_that_has_lost_an_id_is_refused(memory):
    with pytest.raises(SaysoError, match=r"lacks the channel's id.*again as JSON"):
        run(memory, save_csv(CHAT, "kilns.csv"))
    with pytest.raises(SaysoError, match="line 2: a spreadsheet has rounded 'authorid'"):
        run(memory, save_csv([said(1, discord_user("9E+17", "Ines"), "Hi.")]))
