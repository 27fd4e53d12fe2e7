"""The real `sayso serve`, in a process of its own, on the Slack stand-in."""

import asyncio
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

from tests.faults.processes import PATIENCE, environment


class Serving:
    def __init__(self, slack, variables):
        self.slack, self._lines = slack, []
        self.variables = {"SLACK_BOT_TOKEN": slack.bot_token, "SLACK_APP_TOKEN": slack.app_token} | variables
        self.process = subprocess.Popen(
            [sys.executable, "-m", "bot", "serve"],
            env=environment(**self.variables),
            # Through a pipe, since a limit on file sizes would reach a log file too.
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.reading = asyncio.create_task(asyncio.to_thread(self._lines.extend, self.process.stdout))

    @property
    def log(self):
        return "".join(self._lines)

    async def until(self, predicate):
        """Wait for a true result of `predicate`, which may be async. Fail at once if `serve` ends."""
        ended = self.process.poll
        found = await self.slack.until(lambda: ended() is not None or predicate(), within=PATIENCE)
        assert self.process.poll() is None, self.log
        return found

    async def stop(self):
        """As a service manager does. It must end well."""
        self.process.terminate()
        await asyncio.wait_for(asyncio.shield(self.reading), PATIENCE)
        assert self.process.wait(PATIENCE) == 0, self.log


def configure(slack, more):
    Path("sayso.toml").write_text(f'data = "data"\nslack.api_url = "{slack.api_url}"\n{more}')


def rows(sql):
    with closing(sqlite3.connect("data/sayso.db", PATIENCE)) as db:
        return db.execute(sql).fetchall()


@asynccontextmanager
async def serving(slack, **variables):
    """Start it on the config that `configure` wrote, and wait for its notice in a channel."""
    running = Serving(slack, variables)
    with running.process:
        try:
            await running.until(lambda: slack.posts)
            yield running
        finally:
            running.process.kill()
            await running.reading
