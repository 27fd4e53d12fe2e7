"""The real `sayso serve`, with a real model and with an endpoint."""

import re

import aiohttp

from tests.bot.slack.conftest import id_of
from tests.faults.processes import PATIENCE
from tests.ports import free_port
from tests.serving import configure, rows, serving
from tests.writer.runtime.server import completion, endpoint_server

WITH_MODEL = """
models.threads = 1
writer.quiet_seconds = 0.5
answers.deadline_seconds = {patience}
monitoring.port = {port}
"""
WITH_ENDPOINT = """
models.order = ["absent.gguf"]
writer.quiet_seconds = 3600
answers.deadline_seconds = {patience}
answers.endpoint = {{ url = "{url}", model = "big", trust = ["wording"] }}
"""


def links(message):
    return set(re.findall(r"<(https:[^|]+)\|\[\d\]>", message.content))


async def test_a_message_becomes_memory_and_a_mention_gets_a_cited_answer(
    slack, ana, bob, general, small_model
):
    async def has_worded():
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/metrics") as response:
            return "sayso_worded_reply_seconds_count 1.0" in await response.text() or "stands" in bot.log

    configure(slack, WITH_MODEL.format(patience=PATIENCE, port=(port := free_port())))
    earlier = await slack.say(ana, general, "I think we should buy the gas kiln, because it fires faster.")
    async with serving(slack, SAYSO_MODEL=str(small_model.path)) as bot:
        live = await slack.say(
            bob, general, "I am against the gas kiln. I prefer an electric one, it is safer."
        )
        await bot.until(
            lambda: rows("SELECT count(*), sum(waiting), min(embedded) FROM messages") == [(2, 0, 1)]
        )
        assert rows("SELECT id, account, text FROM messages ORDER BY ts") == [
            (id_of(one), id_of(one.user), one.text) for one in (earlier, live)
        ]
        sources = rows("SELECT m.id, m.account, r.owner FROM records r JOIN messages m ON m.seq = r.message")
        assert sources and set(sources) <= {(id_of(one), *[id_of(one.user)] * 2) for one in (earlier, live)}

        question = f"{slack.bot.mention} what does each person think about the gas kiln?"
        asked = await slack.say(ana, general, question)
        [reply] = await bot.until(lambda: slack.replies_to(asked))
        # The model's words differ between processors, and so does whether they pass their checks.
        await bot.until(has_worded)
        await bot.stop()

    fast, *later = *reply.edits, reply
    assert links(fast) == {earlier.permalink, live.permalink}
    assert all(links(one) <= links(fast) for one in later)
    assert not slack.pings and not slack.refused
    assert not re.search(r"Traceback|Unexpected|Unclosed|fast reply stands|kiln|xoxb|xapp", bot.log)


async def test_a_reply_is_edited_into_its_wording_and_withdrawn_with_its_source(slack, ana, bob, general):
    worded = "The spring fair is on Saturday."
    fact = await slack.say(ana, general, "Decided: our spring fair is on Saturday in the town hall.")
    with endpoint_server() as server:
        server.responses = [completion(f"{worded} [1]")]
        configure(slack, WITH_ENDPOINT.format(patience=PATIENCE, url=server.url))
        async with serving(slack) as bot:
            await bot.until(lambda: rows("SELECT embedded FROM messages") == [(1,)])
            asked = await slack.say(bob, general, f"{slack.bot.mention} when is the spring fair?")
            [reply] = await bot.until(lambda: slack.replies_to(asked))
            await bot.until(lambda: reply.edits or "stands" in bot.log)
            assert worded in reply.content and worded not in reply.edits[0].content
            assert links(reply) == links(reply.edits[0]) == {fact.permalink}

            await slack.delete(fact)
            await bot.until(lambda: "withdrawn" in reply.content)
            await bot.stop()

    assert not slack.pings and not slack.refused
    assert not re.search(r"Traceback|Unexpected|Unclosed|Saturday|xoxb|xapp", bot.log)
