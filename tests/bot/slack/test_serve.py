"""The real `sayso serve`, with a real model."""

import asyncio
import os
import re
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import bot
from tests.bot.slack.conftest import id_of

PATIENCE = 120
CONFIG = """
data = "data"
models.threads = 1
writer.quiet_seconds = 0.5
answers.deadline_seconds = {patience}
slack.api_url = "{url}"
"""


def links(message):
    return set(re.findall(r"<(https:[^|]+)\|\[\d\]>", message.content))


async def test_a_message_becomes_memory_and_a_mention_gets_a_cited_answer(
    slack, ana, bob, general, small_model, tmp_path
):
    def rows(sql):
        with closing(sqlite3.connect(tmp_path / "data" / "sayso.db")) as db:
            return db.execute(sql).fetchall()

    async def until(predicate):
        found = await slack.until(lambda: serving.returncode is not None or predicate(), within=PATIENCE)
        assert serving.returncode is None, log.read_text()
        return found

    log = tmp_path / "serve.log"
    (tmp_path / "sayso.toml").write_text(CONFIG.format(patience=PATIENCE, url=slack.api_url))
    environment = {
        "SLACK_BOT_TOKEN": slack.bot_token,
        "SLACK_APP_TOKEN": slack.app_token,
        "SAYSO_MODEL": str(small_model.path),
        "PYTHONPATH": str(Path(bot.__file__).parents[1]),
    }
    earlier = await slack.say(ana, general, "I think we should buy the gas kiln, because it fires faster.")
    with log.open("w") as output:
        serving = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "bot", "serve", env=os.environ | environment, stdout=output, stderr=output
        )
    try:
        await until(lambda: slack.posts)
        live = await slack.say(
            bob, general, "I am against the gas kiln. I prefer an electric one, it is safer."
        )
        await until(lambda: rows("SELECT count(*), sum(waiting) FROM messages") == [(2, 0)])
        assert rows("SELECT id, account, text FROM messages ORDER BY ts") == [
            (id_of(one), id_of(one.user), one.text) for one in (earlier, live)
        ]
        sources = rows("SELECT m.id, m.account, r.owner FROM records r JOIN messages m ON m.seq = r.message")
        assert sources and set(sources) <= {(id_of(one), *[id_of(one.user)] * 2) for one in (earlier, live)}

        question = f"{slack.bot.mention} what does each person think about the gas kiln?"
        asked = await slack.say(ana, general, question)
        [reply] = await until(lambda: slack.replies_to(asked))
        assert links(reply.edits[0] if reply.edits else reply) == {earlier.permalink, live.permalink}

        fact = await slack.say(ana, general, "The spring fair is on Saturday in the town hall.")
        await until(
            lambda: rows("SELECT count(*), sum(waiting) FROM messages WHERE purpose = 'chat'") == [(3, 0)]
        )
        # A wording that fails its checks leaves the fast reply standing, so the model gets several tries.
        tries = [
            await slack.say(bob, general, f"{slack.bot.mention} {question}")
            for question in ("when is the spring fair?", "where is the spring fair?", "what is on Saturday?")
        ]
        [worded, *_] = await until(
            lambda: [one for tried in tries for one in slack.replies_to(tried) if one.edits and links(one)]
        )
        assert worded.blocks != worded.edits[0].blocks
        assert fact.permalink in links(worded) <= links(worded.edits[0])

        await slack.delete(live)
        await until(lambda: "withdrawn" in reply.content)
        assert not slack.pings and not slack.refused

        serving.send_signal(signal.SIGTERM)
        assert await asyncio.wait_for(serving.wait(), PATIENCE) == 0
    finally:
        if serving.returncode is None:
            serving.kill()
            await serving.wait()
    assert not re.search(r"Traceback|Unexpected|Unclosed|kiln|xoxb|xapp", log.read_text())
