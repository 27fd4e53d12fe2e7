import pytest

from bot.discord.authors import DELETED_USER
from bot.discord.ids import time_of
from bot.importers.exports import REREAD, Skipped
from memory.audience import Channel
from memory.chat.capture import Outcome
from memory.language.speech import own_words
from memory.store import Memory
from memory.types import Account, Incoming, Policy
from tests.bot.importers.exports import KILNS, column, discord_export, discord_user, run, save_folder
from tests.bot.importers.exports import discord_message as said

INES, KOFI, GONE = (
    discord_user(1, "Ines"),
    discord_user(2, "Kofi"),
    discord_user(DELETED_USER, "Deleted User"),
)
HERE, FEE = f"discord:{KILNS}", said(1, KOFI, "A firing costs 40 euros.")


def store(memory, *messages, bots=(), **files):
    return run(
        memory, save_folder({"k.json": discord_export(*messages)} | files), discord={"bots": list(bots)}
    )


def pointing_at(message, **more):
    return {"reference": {"messageId": message["id"], "channelId": str(KILNS)}} | more


FORWARD = said(2, INES, "", **pointing_at(FEE, forwardedMessage={"content": FEE["content"], "embeds": []}))


def test_a_forward_is_marked_and_is_not_the_forwarders_own(memory):
    store(memory, FORWARD)
    [text] = column(memory, "text")
    assert (text, own_words(text)) == ("> Forwarded:\n> A firing costs 40 euros.", "")
    assert column(memory, "reply_to") == [None]


@pytest.mark.parametrize("how", ["erased", "opted out"])
def test_a_forward_brings_back_nothing_erased_or_said_without_consent(memory, how):
    memory.roster.see(Account("discord:2", "Kofi"))
    if how == "erased":
        memory.erasure.messages([f"{HERE}:{FEE['id']}"])
    else:
        memory.erasure.opt_out(memory.roster.person_of("discord:2"), "discord:2")
    store(memory, FEE, FORWARD | {"content": "Steep."})
    assert column(memory, "text") == ["Steep."]


def test_cards_are_stored_and_what_a_proxy_repeats_is_not_its_speakers(memory):
    bot, proxy = discord_user(4, "Rota", True), discord_user(5, "Una", True, discriminator="0000")
    card = {
        "title": "Kiln",
        "url": None,
        "fields": [{"name": "Free", "value": "Friday"}],
        "footer": {"text": "Hall"},
    }
    repeated = {"author": {"name": "Kofi ↩️"}, "description": "I want gas."}
    messages = [
        said(1, bot, "", embeds=[card], type="20"),
        said(2, bot, "", components=[{"type": 17, "components": [{"type": 10, "content": "Shut in May."}]}]),
        said(3, proxy, "I do not.", embeds=[repeated]),
        said(4, INES, "https://a.example", embeds=[{"title": "Somebody's page"}]),
    ]
    store(memory, *messages, bots=["4", "5"])
    texts = column(memory, "text")
    assert list(map(own_words, texts)) == [
        "Kiln Free: Friday Hall",
        "Shut in May.",
        "I do not.",
        "https://a.example",
    ]
    assert "> I want gas." in texts[2]


@pytest.mark.parametrize(
    "poll",
    [
        {"question": "Which day?", "answers": [{"text": "Sat", "users": [KOFI]}, {"text": "Sun"}]},
        {
            "question": {"text": "Which day?"},
            "answers": [
                {"poll_media": {"text": "Sat"}, "voters": [KOFI, GONE]},
                {"poll_media": {"text": "Sun"}},
            ],
        },
        None,
    ],
)
def test_a_poll_is_stored_with_its_votes_or_else_from_the_notice_of_its_end(memory, poll):
    result = {"poll_question_text": "Which day?", "victor_answer_text": "Sat"}
    fields = [
        {"name": a, "value": b} for a, b in (result | {"victor_answer_votes": 2, "total_votes": 3}).items()
    ]
    asked = said(1, INES, "", poll=poll)
    store(memory, asked, said(2, INES, "", **pointing_at(asked, type="46", embeds=[{"fields": fields}])))
    ending = "Sat / Sun" if poll else "> The poll chose Sat, with 2 of 3 votes"
    assert column(memory, "text") == [f"Which day?\n{ending}"]
    assert memory.db.rows("SELECT account, emoji FROM reactions") == ([("discord:2", "Sat")] if poll else [])


def test_a_notice_is_stored_only_for_the_words_that_someone_typed(memory):
    started = said(1, INES, "Started a thread.", type="ThreadCreated")
    started["reference"] = {"channelId": started["id"]}
    renamed = said(2, KOFI, "Changed the channel name: Gas kiln", type="ChannelNameChange")
    thread = discord_export(
        renamed, id=started["id"], type="GuildPublicThread", categoryId=str(KILNS), name="Kiln"
    )
    unknown = said(3, INES, "Started a thread.", type="ThreadCreated", reference={"channelId": "9"})
    assert store(memory, started, unknown, **{"t.json": thread}) == {Outcome.STORED: 2, Skipped.NOTICE: 1}
    assert column(memory, "text") == ["Started a thread: Kiln", "Changed the title to: Gas kiln"]


def test_a_statement_in_reply_to_the_bot_is_chat(memory):
    asked = said(1, INES, "@Sayso when is the firing?")
    answer = said(2, discord_user(3, "Sayso", True), "Monday.", **pointing_at(asked, type="Reply"))
    store(memory, asked, answer, said(3, KOFI, "It moved to Friday.", **pointing_at(answer, type="Reply")))
    assert column(memory, "text") == ["It moved to Friday."]


def test_deleted_accounts_are_not_one_person_and_cannot_have_opted_in(memory, embedder, tmp_path):
    messages = said(1, GONE, "I want gas."), said(2, GONE, "I am against gas.", mentions=[GONE])
    store(memory, *messages)
    assert len({memory.roster.person_of(one).id for one in column(memory, "account")}) == 2
    assert memory.roster.account(f"discord:{DELETED_USER}") is None
    with Memory(tmp_path / "opt-in", embedder, Policy(opt_in=True)) as other:
        assert store(other, *messages) == {Outcome.NO_CONSENT: 2}


def test_importing_again_mends_what_the_release_stored(memory):
    messages = [said(1, GONE, "I want gas."), FORWARD | {"content": "Steep."}, said(3, INES, "Whole.")]
    memory.channels.save(Channel(HERE, "kilns", "discord:7"))
    for one in messages:
        memory.roster.see(account := Account(f"discord:{one['author']['id']}", one["author"]["nickname"]))
        ts = time_of(int(one["id"]))
        memory.capture.store(Incoming(f"{HERE}:{one['id']}", HERE, account.id, ts, one["content"]))
    assert store(memory, *messages) == {REREAD: 2, Outcome.DUPLICATE: 1}
    assert column(memory, "account")[0] == f"discord:{DELETED_USER}-{messages[0]['id']}"
    assert column(memory, "text")[1] == "Steep.\n> Forwarded:\n> A firing costs 40 euros."
    assert store(memory, *messages) == {Outcome.DUPLICATE: 3}
