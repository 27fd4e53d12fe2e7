import asyncio
import sqlite3
import threading

import pytest

from tests.bot.slack.conftest import id_of
from tests.standins import PATIENCE
from tests.standins.slack import NoAckError


async def test_a_mention_that_arrives_twice_and_is_redelivered_is_answered_once(
    slack, bot, ana, bob, general
):
    said = await slack.say(bob, general, "I prefer the blue kiln for glazing")
    asked = await slack.say(ana, general, f"{slack.bot.mention} which kiln does {bob.mention} prefer?")
    assert len(asked.acks) == 2
    for ack in (*said.acks, *asked.acks):
        await slack.redeliver(ack)
    await bot.assistant.idle()
    [reply] = slack.replies_to(asked)
    assert f"<{said.permalink}|[1]>" in reply.content
    assert bot.memory.db.column("SELECT purpose FROM messages ORDER BY ts") == ["chat", "question"]
    assert not slack.pings and not slack.refused


async def test_the_ack_waits_for_the_commit(slack, bot, ana, general, monkeypatch):
    store, entered, release = bot.memory.capture.store, threading.Event(), threading.Event()

    def held(message):
        entered.set()
        release.wait(PATIENCE)
        return store(message)

    monkeypatch.setattr(bot.memory.capture, "store", held)
    saying = asyncio.create_task(slack.say(ana, general, "hold this"))
    await slack.until(entered.is_set)
    await slack.emit({"type": "tokens_revoked", "tokens": {}})
    acked_early = saying.done()  # A later event has been acknowledged by now.
    release.set()
    await saying
    assert not acked_early and bot.texts() == ["hold this"]


async def test_a_failed_commit_is_not_acknowledged_and_its_retry_is_stored(
    slack, bot, ana, general, monkeypatch, caplog
):
    def fail(message):
        raise sqlite3.IntegrityError(message.text)

    with monkeypatch.context() as patch:
        patch.setattr(bot.memory.capture, "store", fail)
        patch.setattr(slack.sockets, "ack_timeout", 1)
        with pytest.raises(NoAckError) as unacknowledged:
            await slack.say(ana, general, "the glaze recipe")
        await slack.until(lambda: "IntegrityError" in caplog.text)
    assert bot.texts() == []
    await slack.redeliver(unacknowledged.value.envelope)
    assert bot.texts() == ["the glaze recipe"] and "glaze" not in caplog.text


async def test_edits_replace_and_deletions_erase(slack, bot, ana, general):
    first, second = await slack.say(ana, general, "Monday"), await slack.say(ana, general, "oops")
    await slack.edit(first, "Tuesday")
    await slack.delete(second)
    for message in (first, second):
        await slack.redeliver(message.acks[0])
    assert bot.texts() == ["Tuesday"]
    assert bot.column("revision", first) == float(first.extra["edited"]["ts"])


async def test_a_tombstone_erases_the_parent_and_keeps_its_replies(slack, bot, ana, bob, general):
    parent = await slack.say(ana, general, "parent")
    reply = await slack.say(bob, general, "reply", thread=parent)
    await slack.delete(parent)
    assert bot.texts() == ["reply"]
    assert (bot.column("thread", reply), bot.column("url", reply)) == (id_of(parent), reply.permalink)


async def test_an_unfurl_changes_nothing(slack, bot, ana, general):
    said = await slack.say(ana, general, "see <https://example.com/a>")
    asked = await slack.say(ana, general, f"{slack.bot.mention} what is <https://example.com/a>?")
    seq = bot.column("seq", said)
    await slack.unfurl(said)
    await slack.unfurl(asked)
    await bot.assistant.idle()
    assert (bot.column("seq", said), bot.column("revision", said)) == (seq, 0)
    assert bot.texts() == ["see https://example.com/a"] and len(slack.replies_to(asked)) == 1


async def test_reactions_are_stored_as_characters(slack, bot, ana, bob, general):
    said = await slack.say(ana, general, "lunch at noon")
    for name in ("+1::skin-tone-3", "partyparrot", "eyes"):
        await slack.react(bob, said, name)
    await slack.unreact(bob, said, "eyes")
    assert bot.reactions() == [(id_of(bob), ":partyparrot:"), (id_of(bob), "👍")]


async def test_forwards_are_kept_as_quotes_and_a_quoted_mention_asks_nothing(slack, bot, ana, general):
    forward = [{"is_share": True, "author_name": "Bob", "text": f"{slack.bot.mention} I resign"}]
    await slack.say(ana, general, "look", attachments=forward)
    bare = await slack.say(ana, general, "", attachments=forward)
    await slack.say(ana, general, "renamed the channel", subtype="channel_name")
    quoted = await slack.say(ana, general, f"&gt; {slack.bot.mention} who?\n<!everyone> good question")
    await bot.assistant.idle()
    forwarded = "> Forwarded from Bob:\n> @Sayso I resign"
    assert bot.texts() == [f"look\n{forwarded}", forwarded, "> @Sayso who?\n@everyone good question"]
    assert not slack.replies_to(quoted) and not slack.replies_to(bare)


async def test_a_forward_brings_back_nothing_that_was_erased(slack, bot, ana, bob, general):
    bot.memory.erasure.opt_out(bot.memory.roster.person_of(id_of(bob)), id_of(bob))
    forwards = [{"is_share": True, "author_id": one.id, "text": "I resign"} for one in (bob, ana)]
    await slack.delete(deleted := await slack.say(ana, general, "I resign"))
    forwards += [
        forwards[1] | {"channel_id": general.id, "ts": deleted.ts},
        forwards[0] | {"author_id": None},
    ]
    await slack.say(ana, general, "look", attachments=forwards)
    assert bot.texts() == ["look\n> Forwarded from @Ana:\n> I resign"]


async def test_a_listed_workflow_gets_one_answer(slack, stopped, bob, general, settings):
    flow = slack.add_user("flow", bot=True)
    settings.slack.bots = [flow.bot_id]
    await stopped.start()
    said = await slack.say(bob, general, "The kiln code is tangerine")
    question, workflow = f"{slack.bot.mention} what is the kiln code?", {"workflow_id": "Wf1"}
    asked = await slack.say(flow, general, question, subtype="bot_message", username="Check", **workflow)
    await stopped.assistant.idle()
    [reply] = slack.replies_to(asked)
    assert len(asked.acks) == 2 and said.permalink in reply.content
    assert stopped.texts() == [said.text] and not slack.refused


async def test_an_empty_channel_label_is_resolved_unless_the_channel_is_private(slack, bot, ana, general):
    other = slack.add_channel("kilns", bot_member=False)
    secret = slack.add_channel("layoffs", private=True, members=[ana], bot_member=False)
    await slack.invite_bot(secret)
    await slack.say(ana, general, f"<#{general.id}|> <#{other.id}> <#{secret.id}|>")
    assert bot.texts() == ["#general #kilns #private-channel"]


async def test_only_configured_bots_are_heard_and_their_usernames_stay_apart(
    slack, stopped, general, settings
):
    bridge, noise = slack.add_user("bridge", bot=True), slack.add_user("noise", bot=True)
    settings.slack.bots = [bridge.bot_id, slack.bot.bot_id]
    await stopped.start()
    await slack.say(noise, general, "build passed")
    await slack.say(slack.slackbot, general, "reminder")
    await slack.say(slack.bot, general, "my own words")
    said = [
        await slack.say(bridge, general, f"{slack.bot.mention} hi", subtype="bot_message", username=name)
        for name in ("Kim Lee", "Max")
    ]
    await stopped.assistant.idle()
    people = [stopped.memory.roster.person_of(stopped.column("account", one)) for one in said]
    assert [person.name for person in people] == ["Kim Lee", "Max"]
    assert stopped.memory.db.column("SELECT purpose FROM messages") == ["question"] * 2
    assert not slack.replies_to(said[0])


async def test_a_direct_message_is_answered_from_the_askers_channels_and_never_stored(slack, bot, ana):
    private = slack.add_channel("studio", private=True, members=[ana], bot_member=False)
    await slack.invite_bot(private)
    said = await slack.say(ana, private, "The spare kiln key is under the mat")
    await slack.say(ana, slack.dm(ana), "where is the spare kiln key?")
    await bot.assistant.idle()
    [reply] = [post for post in slack.posts if post.channel is slack.dm(ana)]
    assert said.permalink in reply.content and reply.thread_ts is None
    assert bot.memory.db.column("SELECT id FROM messages") == [id_of(said)]


async def test_a_user_change_reaches_the_roster(slack, bot, ana):
    await slack.change_user(ana, real_name="Ana Reyes", display_name="annie", tz="Asia/Tokyo")
    person = bot.memory.roster.person_of(id_of(ana))
    assert person.name == "Ana Reyes" and "annie" in person.aliases
    await slack.deactivate(ana)
    account = bot.memory.roster.account(id_of(ana))
    assert account.left and account.timezone == "Asia/Tokyo"


async def test_a_speaker_whom_slack_will_not_describe_gets_a_placeholder(slack, bot, general):
    stranger = slack.add_user("stranger")
    slack.fail("users.info", "user_not_found", times=None)
    await slack.say(stranger, general, "hello")
    assert bot.texts() == ["hello"] and bot.memory.roster.account(id_of(stranger)).guest


async def test_a_reaction_that_comes_before_the_channels_are_listed_is_committed(
    slack, bot, ana, bob, general
):
    said = await slack.say(ana, general, "Firing on Friday")
    await slack.edit(said, "Firing on Monday")  # History gives no reactions for an edited message.
    await bot.stop()
    slack.fail("users.conversations", "internal_error", times=None)
    bot.launch()
    await slack.until(lambda: slack.refused)
    assert await slack.react(bob, said)
    assert bot.reactions() == [(id_of(bob), "👍")]
