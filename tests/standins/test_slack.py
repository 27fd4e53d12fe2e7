"""The Slack stand-in, as the real SDK sees it."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from tests.standins import PATIENCE
from tests.standins.slack import PROXY_VARIABLES, NoAckError, SlackStandIn


@pytest.fixture
async def slack(monkeypatch):
    for name in PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    async with SlackStandIn(page_size=2) as slack:
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url)


@pytest.fixture
def ana(slack):
    return slack.add_user("ana", admin=True, groups=["leads"], tz="Asia/Tokyo")


@pytest.fixture
def general(slack, ana):
    return slack.add_channel("general", members=[ana])


@pytest.fixture
async def app(slack, client):
    app = AsyncApp(client=client)
    handler = AsyncSocketModeHandler(app, slack.app_token)
    await handler.connect_async()
    yield app
    await handler.close_async()


@pytest.fixture
def heard(app):
    events = []

    @app.use
    async def record(body, ack):
        events.append(body["event"])
        return await ack()

    return events


@asynccontextmanager
async def refused(error):
    with pytest.raises(SlackApiError) as caught:
        yield caught
    assert caught.value.response["error"] == error


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **options):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}


def buttons(*variants):
    button = {"type": "button", "text": plain("Go"), "action_id": "go"}
    return {"type": "actions", "elements": [button | variant for variant in variants]}


async def test_mention_is_answered_then_edited(slack, app, ana, general):
    slack.events = {"app_mention"}

    @app.event("app_mention")
    async def answer(event, say, client):
        post = await say("fast", thread_ts=event["ts"])
        await client.chat_update(channel=post["channel"], ts=post["ts"], text="worded")

    question = await slack.say(ana, general, f"{slack.bot.mention} hello")
    [reply] = await slack.until(lambda: slack.replies_to(question))
    await slack.until(lambda: reply.edits)
    assert (reply.edits[0].text, reply.text) == ("fast", "worded")


async def test_events(slack, client, heard, ana, general):
    parent = await slack.say(ana, general, slack.bot.mention)
    await slack.say(ana, slack.dm(ana), slack.bot.mention)
    reply = await slack.say(ana, general, "reply", thread=parent)
    for action in (slack.react, slack.unreact):
        await action(ana, reply)
    await slack.edit(reply, "edited")
    await slack.unfurl(reply)
    tombstone = await slack.delete(parent)
    await slack.delete(reply)
    await slack.leave(ana, general)
    await slack.invite_bot(slack.add_channel("new", bot_member=False), by=ana)
    await slack.rename_user(ana, "Ana B")
    await slack.deactivate(ana)
    await slack.make_private(general)
    await slack.rename_channel(general, "secret")
    for action in (slack.share, slack.change_channel_id, slack.delete_channel):
        await action(general)
    await slack.uninstall()

    assert tombstone.envelope["payload"]["event"]["message"]["subtype"] == "tombstone"
    assert " ".join(event.get("subtype", event["type"]) for event in heard) == (
        "message app_mention message message reaction_added reaction_removed message_changed "
        "message_changed message_changed message_deleted member_left_channel channel_leave "
        "member_joined_channel user_change user_change channel_convert_to_private group_rename "
        "channel_shared channel_id_changed group_deleted app_uninstalled"
    )
    async with refused("account_inactive"):
        await client.auth_test()


async def test_gaps_and_retries(slack, heard, ana, general):
    with slack.offline():
        await slack.say(ana, general, "missed")
    await slack.say(ana, slack.add_channel("elsewhere", bot_member=False), "unheard")
    await slack.ask_to_reconnect()
    message = await slack.say(ana, general, "twice")
    await slack.drop_socket()
    await slack.connected()
    assert (await slack.redeliver(message.acks[0])).envelope["retry_attempt"] == 1
    assert [event["text"] for event in heard] == ["twice", "twice"]


async def test_missing_ack_fails(slack, app, ana, general):
    slack.sockets.ack_timeout = 0.05
    with pytest.raises(NoAckError):
        await slack.say(ana, general, "nobody listens")


async def test_history_pages(slack, client, ana, general):
    said = [await slack.say(ana, general, text) for text in "abcd"]
    reply = await slack.say(ana, general, "reply", thread=said[0])
    pages = await client.conversations_history(channel=general.id, oldest=said[0].ts)
    assert [[m["text"] for m in page["messages"]] async for page in pages] == [["d", "c"], ["b"]]
    thread = await client.conversations_replies(channel=general.id, ts=said[0].ts)
    assert [m["text"] for m in thread["messages"]] == ["a", "reply"]
    link = await client.chat_getPermalink(channel=general.id, message_ts=reply.ts)
    assert link["permalink"].endswith(f"?thread_ts={said[0].ts}&cid={general.id}")


async def test_directory(slack, client, ana, general):
    slack.add_user("eve", outsider=True)
    slack.add_channel("hidden", private=True, members=[ana], bot_member=False)
    names = [user["name"] async for page in await client.users_list() for user in page["members"]]
    assert sorted(names) == ["ana", "sayso", "slackbot"]
    assert (await client.users_info(user=ana.id))["user"]["tz_offset"] == 9 * 3600
    assert (await client.usergroups_list(include_users=True))["usergroups"][0]["users"] == [ana.id]
    mine = await client.users_conversations(user=ana.id, types=["public_channel", "private_channel"])
    assert [channel["id"] for channel in mine["channels"]] == [general.id]
    assert (await client.conversations_open(users=ana.id))["channel"]["id"] == slack.dm(ana).id


async def test_access(slack, client, ana):
    public = slack.add_channel("public", bot_member=False)
    async with refused("invalid_auth"):
        await client.auth_test(token="xoxb-wrong")
    async with refused("channel_not_found"):
        await client.conversations_info(channel=slack.add_channel("x", private=True, bot_member=False).id)
    async with refused("not_in_channel"):
        await client.conversations_history(channel=public.id)
    await client.conversations_join(channel=public.id)
    async with refused("user_not_in_channel"):
        await client.chat_postEphemeral(channel=public.id, user=ana.id, text="hello")
    slack.scopes = {"chat:write"}
    assert (await client.auth_test()).headers["x-oauth-scopes"] == "chat:write"
    async with refused("missing_scope"):
        await client.conversations_history(channel=public.id)


@pytest.mark.parametrize(
    ("fits", "too_much", "error"),
    [
        ("x" * 4000, "x" * 4001, "msg_too_long"),
        ([section("x" * 3000)], [section("x" * 3001)], "invalid_blocks"),
        ([section("x")], [section("")], "invalid_blocks"),
        ([section("x")] * 50, [section("x")] * 51, "invalid_blocks"),
        ([section("x" * 3000)] * 4, [section("x" * 3000)] * 5, "msg_blocks_too_long"),
        ([buttons({"value": "x" * 2000})], [buttons({"value": "x" * 2001})], "invalid_blocks"),
        ([buttons({}, {"action_id": "stop"})], [buttons({}, {})], "invalid_blocks"),
    ],
    ids=["text", "section", "empty section", "block count", "all blocks", "value", "repeated action_id"],
)
async def test_limits(slack, client, general, fits, too_much, error):
    key = "text" if isinstance(fits, str) else "blocks"
    await client.chat_postMessage(channel=general.id, **{"text": "x", key: fits})
    async with refused(error):
        await client.chat_postMessage(channel=general.id, **{"text": "x", key: too_much})
    assert len(slack.posts) == 1


async def test_injected_faults(slack, client):
    slack.rate_limit("auth.test", retry_after=7)
    slack.fail("auth.test", "fatal_error", after=1)
    async with refused("ratelimited") as caught:
        await client.auth_test()
    assert (caught.value.response.status_code, caught.value.response.headers["Retry-After"]) == (429, "7")
    await client.auth_test()
    async with refused("fatal_error"):
        await client.auth_test()
    await client.auth_test()


async def test_each_method_has_its_own_rate_limit(slack, client):
    for _ in range(20):
        await client.users_list()
    slack.clock.advance(30)
    async with refused("ratelimited") as caught:
        await client.users_list()
    wait = int(caught.value.response.headers["Retry-After"])
    assert 0 < wait <= 30
    await client.usergroups_list()
    slack.clock.advance(wait)
    await client.users_list()


async def test_posts_are_limited_in_each_channel(slack, client, general):
    for _ in range(60):
        await client.chat_postMessage(channel=general.id, text="x")
    async with refused("ratelimited"):
        await client.chat_postMessage(channel=general.id, text="x")
    await client.chat_postMessage(channel=slack.add_channel("other").id, text="x")


async def test_pings_and_leaks(slack, client, general):
    blocks = [section("@here"), section("@channel &lt;@U1&gt;", verbatim=True), buttons({"value": "secret"})]
    await client.chat_postMessage(channel=general.id, text="<!everyone> a@b.example", blocks=blocks)
    assert slack.pings == ["<!everyone>", "@here"]
    assert "secret" in slack.sent_text


async def test_response_url_takes_five_posts(slack, app, ana, general):
    statuses = asyncio.get_running_loop().create_future()

    @app.command("/sayso")
    async def command(ack, respond):
        await ack("working")
        statuses.set_result([(await respond(str(n))).status_code for n in range(6)])

    ack = await slack.command(ana, general, "help")
    assert await asyncio.wait_for(statuses, PATIENCE) == [200] * 5 + [404]
    assert [reply.to for reply in ack.replies] == [ana] * 6


async def test_button_and_modal(slack, app, client, ana, general):
    field = {"type": "plain_text_input", "action_id": "text"}
    blocks = [{"type": "input", "block_id": "fix", "label": plain("Fix"), "element": field}]
    modal = {"type": "modal", "callback_id": "fix", "title": plain("Fix"), "submit": plain("Save")}
    modal["blocks"] = blocks

    @app.action("go")
    async def pressed(ack, body, respond):
        await ack()
        await respond("pressed", replace_original=True)
        await client.views_open(trigger_id=body["trigger_id"], view=modal)

    @app.view("fix")
    async def submitted(ack, view):
        await ack(response_action="errors", errors={"fix": view["state"]["values"]["fix"]["text"]["value"]})

    await client.chat_postEphemeral(channel=general.id, user=ana.id, text="menu", blocks=[buttons({})])
    [menu] = slack.ephemerals
    press = await slack.press(ana, menu, "Go")
    [view] = await slack.until(lambda: slack.views)
    assert menu.content == "pressed"
    async with refused("exchanged_trigger_id"):
        await client.views_open(trigger_id=press.envelope["payload"]["trigger_id"], view=modal)
    assert (await slack.submit(view, {"text": "no"})).payload["errors"] == {"fix": "no"}
    assert view.open
