"""One name in two letter cases or Unicode forms."""

import unicodedata
from pathlib import Path

import pytest

from bot.cli.options import find_channel, find_person
from bot.importers.plain import import_file
from memory.audience import Access, Channel
from memory.chat.capture import Outcome
from memory.chat.spellings import join_spellings
from memory.types import Account, Incoming
from tests.bot.cli.chat import message, save
from tests.bot.importers.exports import column

CHAT = [
    message(1, "Zoë", "The raise is approved.", "Pay", private=True),
    message(2, "Mara", "It is four percent.", "pay."),
    message(3, "Kofi", "Morning."),
    message(4, "KOFI\u200b", "Anyone in?"),
    message(5, unicodedata.normalize("NFD", "zoë"), "Here."),
    message(6, "Zoe", "Also here."),
]


def store_as_the_release_did(memory):
    for row in CHAT:
        channel, account = f"import:{row['channel']}", f"import:{row['speaker']}"
        access, readers = (Access.PRIVATE, {account}) if row.get("private") else (Access.PUBLIC, set())
        memory.channels.save(Channel(channel, row["channel"], "import", access, frozenset(readers)))
        memory.roster.see(Account(account, row["speaker"]))
        ts = 1_772_442_000 + 60 * int(row["id"][1:])
        memory.capture.store(Incoming(row["id"], channel, account, ts, row["text"]))


def readers(memory, channel):
    return {
        one.name
        for one in memory.roster.everyone()
        if channel in memory.private_audience(one.accounts).channels
    }


@pytest.mark.parametrize("stored", ["at once", "one by one", "by the release"])
def test_spellings_are_one_channel_and_one_person(memory, stored):
    if stored == "by the release":
        store_as_the_release_did(memory)
        join_spellings(memory)
    else:
        for rows in [CHAT] if stored == "at once" else [[row] for row in CHAT]:
            import_file(memory, Path(save(rows)))
    assert memory.channels.all().keys() == {"import:Pay", "import:garden"}
    assert readers(memory, find_channel(memory, "#PAY").id) == {"Zoë", "Mara"}
    assert [one.name for one in memory.roster.everyone()] == ["Zoë", "Mara", "Kofi", "Zoe"]
    assert import_file(memory, Path(save(CHAT))) == {Outcome.DUPLICATE: 6}
    memory.erasure.person(find_person(memory, "Zoë"))
    assert column(memory, "id") == ["m2", "m3", "m4", "m6"]
    import_file(memory, Path(save([message(7, "ZOË", "From before.")])))
    assert column(memory, "id") == ["m2", "m3", "m4", "m6"]


def test_joining_loses_nothing_to_an_earlier_purge_and_undoes_no_admins_choice(memory):
    store_as_the_release_did(memory)
    memory.erasure.channel("import:pay.")
    join_spellings(memory)
    assert column(memory, "id") == ["m1", "m3", "m4", "m5", "m6"]
    assert readers(memory, "import:pay.") == {"Zoë"}
    memory.roster.unlink("import:Kofi")
    join_spellings(memory)
    assert len(memory.roster.named("kofi")) == 2
