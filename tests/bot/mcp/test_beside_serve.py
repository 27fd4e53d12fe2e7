"""The real `sayso mcp` over stdio, beside a real `sayso serve` that starts after it."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import bot
from bot.slack.setup import EVENTS, SCOPES
from tests.bot.mcp.conftest import Agent
from tests.standins.slack import SlackStandIn

PATIENCE = 120
CONFIG = """
data = "data"
writer.quiet_seconds = 3600
answers.worded = false
slack.api_url = "{url}"
"""


async def test_an_agent_follows_the_live_chat(sdk, memory, no_proxy, tmp_path):
    environment = os.environ | {
        "PYTHONPATH": str(Path(bot.__file__).parents[1]),
        "PYTHONPROFILEIMPORTTIME": "1",
    }
    command = sdk.StdioServerParameters(command=sys.executable, args=["-m", "bot", "mcp"], env=environment)
    logs, stray = {name: tmp_path / f"{name}.log" for name in ("mcp", "serve")}, []

    async def on_message(message):  # A line of output that is not protocol comes as an exception.
        stray.append(message)

    async def until(predicate):
        await slack.until(lambda: serving.returncode is not None or predicate(), within=PATIENCE)
        assert serving.returncode is None, logs["serve"].read_text()

    def stored():
        return memory.messages.count_stored(memory.operator_audience())

    async def links(tool, **arguments):
        return {one["url"] for one in (await agent.json(tool, **arguments))["messages"].values()}

    async with SlackStandIn(scopes=SCOPES, events=EVENTS, ack_timeout=30) as slack:
        ana, bob = slack.add_user("ana"), slack.add_user("bob")
        general, studio = (slack.add_channel(name, members=[ana, bob]) for name in ("general", "studio"))
        leads = slack.add_channel("leads", members=[ana], private=True)
        earlier = await slack.say(
            ana, general, "I think we should buy the gas kiln, because it fires faster."
        )
        await slack.say(ana, leads, "I think the gas kiln is a bribe for the landlord.")
        (tmp_path / "sayso.toml").write_text(CONFIG.format(url=slack.api_url))
        tokens = {"SLACK_BOT_TOKEN": slack.bot_token, "SLACK_APP_TOKEN": slack.app_token}
        with logs["mcp"].open("w") as errors, logs["serve"].open("w") as output:
            client = sdk.Client(sdk.stdio_client(command, errors), message_handler=on_message)
            async with Agent(client) as agent:
                assert await links("search", query="kiln") == set()
                serving = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-m", "bot", "serve"), env=environment | tokens, stderr=output
                )
                try:
                    await until(lambda: stored() == 2)
                    await slack.say(bob, slack.dm(bob), "help")
                    live = await slack.say(bob, studio, "I am against the gas kiln. It is not safe.")
                    await until(lambda: stored() == 3)
                    both = {earlier.permalink, live.permalink}
                    assert await links("search", query="kiln help") == both
                    assert (
                        await links("ask", question="What does each person think about the gas kiln?") == both
                    )
                    assert stored() == 3

                    await slack.make_private(studio)
                    await until(lambda: not memory.channels.get(f"slack:{studio.id}").open_to_all)
                    assert await links("search", query="kiln") == {earlier.permalink}
                    await slack.delete(earlier)
                    await until(lambda: stored() == 2)
                    assert await links("ask", question="Who wants the gas kiln?") == set()

                    serving.send_signal(signal.SIGTERM)
                    assert await asyncio.wait_for(serving.wait(), PATIENCE) == 0
                finally:
                    if serving.returncode is None:
                        serving.kill()
                        await serving.wait()
    assert stray == []
    mcp_log, serve_log = (log.read_text() for log in logs.values())
    assert "kiln" not in mcp_log and "Traceback" not in mcp_log
    # Each log lists its imports: no other command pays for the SDK, and this one loads no language model.
    assert " mcp.server" in mcp_log and " mcp.server" not in serve_log and " llama_cpp" not in mcp_log
