"""The real `sayso`, in a process of its own, on a bad day."""

import asyncio
import json
import os
import re
import resource
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bot.slack.setup import EVENTS, SCOPES
from memory.storage.database import Database
from tests.faults.processes import PATIENCE, environment, model_processes, state, until
from tests.serving import configure, rows, serving
from tests.standins.slack import NoAckError, SlackStandIn

SAYSO = (sys.executable, "-m", "bot", "--data", "data")
OPINION = "I think we should buy the gas kiln, because it fires faster."
CONFIG = """
models.threads = 1
models.trust = ["wording"]  # So that it is asked about every record.
writer.quiet_seconds = 0.1
answers.worded = false
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and prlimit")


def column(sql):
    return [row[0] for row in rows(sql)]


def start(*arguments, **variables):
    return subprocess.Popen(
        [*SAYSO, *arguments], env=environment(**variables), stderr=subprocess.PIPE, text=True
    )


def assert_stops_cleanly(process):
    process.terminate()
    log = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, log.splitlines()[-1][:8]) == (128 + signal.SIGTERM, "Stopped."), log
    assert "Traceback" not in log
    assert not Path("data/sayso.db-wal").exists()  # SQLite removes it on a proper close.
    assert column("PRAGMA integrity_check") == ["ok"]


def save_chat(length):
    row = {"channel": "kiln", "speaker": "Ana", "text": OPINION}
    lines = (row | {"id": f"m{number}", "ts": 1_700_000_000 + number} for number in range(length))
    Path("chat.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def test_sigterm_stops_an_import_and_keeps_what_it_stored():
    save_chat(20_000)
    Database(Path("data")).close()
    with start("import", "chat.jsonl") as importing:
        stored = until(lambda: column("SELECT id FROM messages"))
        assert_stops_cleanly(importing)
    assert set(stored) <= set(column("SELECT id FROM messages"))


@linux_only
def test_sigterm_stops_write_and_its_model(small_model, team):
    for _ in range(50):
        team.say("slack:ana", OPINION)
    team.memory.close()
    Path("sayso.toml").write_text(CONFIG)
    with start("write", SAYSO_MODEL=str(small_model.path)) as writing:
        [model] = until(lambda: model_processes(writing.pid))
        os.kill(model, signal.SIGSTOP)
        assert_stops_cleanly(writing)
    until(lambda: not state(model))
    assert column("SELECT count(*) FROM segments WHERE failures") == [0]


def test_a_database_from_a_newer_version_is_refused_and_left_alone():
    with closing(Database(Path("data"))) as db:
        db.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('sayso', 'm999_future')")
    before = Path("data/sayso.db").read_bytes()
    with start("reindex") as refused:
        [line] = refused.communicate(timeout=PATIENCE)[1].splitlines()
    assert refused.returncode == 1
    assert "newer Sayso. Upgrade" in line
    assert Path("data/sayso.db").read_bytes() == before


@pytest.fixture
async def bot(no_proxy, small_model):
    async with SlackStandIn(scopes=SCOPES, events=EVENTS, ack_timeout=PATIENCE) as slack:
        slack.add_channel("general", members=[slack.add_user("ana")])
        configure(slack, CONFIG)
        async with serving(slack, SAYSO_MODEL=str(small_model.path)) as running:
            yield running


@linux_only
async def test_serve_outlasts_a_hung_model_a_crash_a_rival_and_a_full_disk(bot):
    pid, slack = bot.process.pid, bot.slack
    [general] = slack.channels.values()
    [ana] = general.members - {slack.bot}

    async def say(text):
        return await slack.say(ana, general, text)

    async def assert_answers():
        asked = await say(f"{slack.bot.mention} which kiln should we buy?")
        [reply] = await bot.until(lambda: slack.replies_to(asked))
        assert "gas kiln" in reply.content

    await say(OPINION)
    await bot.until(lambda: column("SELECT count(*) FROM messages WHERE NOT waiting") == [1])
    [model] = model_processes(pid)

    os.kill(model, signal.SIGSTOP)
    await say("I am against the electric kiln, because it is too slow.")
    await assert_answers()
    assert column("SELECT count(*) FROM messages WHERE waiting") == [1]
    os.kill(model, signal.SIGKILL)
    await bot.until(lambda: column("SELECT count(*) FROM messages WHERE waiting") == [0])
    assert model_processes(pid) not in ([], [model])

    with start("serve", **bot.variables) as rival:
        log = (await asyncio.to_thread(rival.communicate, timeout=PATIENCE))[1]
    assert rival.returncode == 1
    assert re.fullmatch(r"Error: Another `sayso serve` is using .*\n", log)

    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    slack.sockets.ack_timeout = 1
    with pytest.raises(NoAckError) as unacknowledged:
        await say("no room for this")
    await bot.until(lambda: "Free some disk space" in bot.log)
    assert "no room for this" not in column("SELECT text FROM messages")
    resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    slack.sockets.ack_timeout = PATIENCE
    await slack.redeliver(unacknowledged.value.envelope)
    assert column("SELECT text FROM messages").count("no room for this") == 1
    await assert_answers()

    [model] = model_processes(pid)
    await bot.stop()
    assert not state(model)
    assert column("PRAGMA integrity_check") == ["ok"]
    assert not re.search("Traceback|Unexpected|kiln", bot.log)
