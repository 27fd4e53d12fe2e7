"""The real `sayso mcp` over stdio, beside a real `sayso serve` that starts after it."""

import sys

from bot.slack.setup import EVENTS, SCOPES
from tests.bot.mcp.conftest import Agent
from tests.faults.processes import environment
from tests.serving import configure, serving
from tests.standins.slack import SlackStandIn

CONFIG = """
writer.quiet_seconds = 3600
answers.worded = false
"""
LIST_IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


async def test_an_agent_follows_the_live_chat(sdk, memory, no_proxy, tmp_path):
    command = sdk.StdioServerParameters(
        command=sys.executable, args=["-m", "bot", "mcp"], env=environment(**LIST_IMPORTS)
    )
    log, stray = tmp_path / "mcp.log", []

    async def on_message(message):  # A line of output that is not protocol comes as an exception.
        stray.append(message)

    def holds(count):
        return memory.messages.count_stored(memory.operator_audience()) == count

    async def until_indexed(count):
        await bot.until(lambda: holds(count) and not memory.indexing.pending())

    async def links(tool, **arguments):
        return {one["url"] for one in (await agent.json(tool, **arguments))["messages"].values()}

    async with SlackStandIn(scopes=SCOPES, events=EVENTS) as slack:
        ana, bob = slack.add_user("ana"), slack.add_user("bob")
        general, studio = (slack.add_channel(name, members=[ana, bob]) for name in ("general", "studio"))
        leads = slack.add_channel("leads", members=[ana], private=True)
        earlier = await slack.say(
            ana, general, "I think we should buy the gas kiln, because it fires faster."
        )
        await slack.say(ana, leads, "I think the gas kiln is a bribe for the landlord.")
        configure(slack, CONFIG)

        with log.open("w") as errors:
            client = sdk.Client(sdk.stdio_client(command, errors), message_handler=on_message)
            async with Agent(client) as agent:
                assert await links("search", query="kiln") == set()
                async with serving(slack, **LIST_IMPORTS) as bot:
                    await until_indexed(2)
                    await slack.say(bob, slack.dm(bob), "help")
                    live = await slack.say(bob, studio, "I am against the gas kiln. It is not safe.")
                    await until_indexed(3)
                    both = {earlier.permalink, live.permalink}
                    assert await links("search", query="kiln help") == both
                    assert (
                        await links("ask", question="What does each person think about the gas kiln?") == both
                    )
                    assert holds(3)

                    await slack.make_private(studio)
                    await bot.until(lambda: not memory.channels.get(f"slack:{studio.id}").open_to_all)
                    assert await links("search", query="kiln") == {earlier.permalink}
                    await slack.delete(earlier)
                    await until_indexed(2)
                    assert await links("ask", question="Who wants the gas kiln?") == set()
                    await bot.stop()

    assert stray == []
    mcp_log = log.read_text()
    assert "kiln" not in mcp_log and "Traceback" not in mcp_log
    # Each log lists its imports: no other command pays for the SDK, and this one loads no language model.
    assert " mcp.server" in mcp_log and " mcp.server" not in bot.log and " llama_cpp" not in mcp_log
