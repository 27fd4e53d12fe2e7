"""A disk that fills and clears again while the bot runs."""

import resource
from contextlib import contextmanager, suppress

from tests.bot.scenarios.running import until
from tests.standins.slack import NoAckError


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


async def test_what_was_missed_is_read_without_a_restart(bot, team, caplog):
    await bot.start()
    regretted = await team.say(team.kofi, team.general, "I keep a quokka")
    await bot.digest()
    await until(lambda: bot.memory.index.indexed_until("message_vectors"))
    if team.name == "slack":
        team.service.sockets.ack_timeout = 0.3
    with full_disk():
        with suppress(NoAckError):
            await team.post(team.mara, team.leads, "The kettle is broken")
        with suppress(NoAckError):
            await team.delete(regretted)
        await bot.settle()
        await until(lambda: bot.memory.db.failed_writes >= 2)
        assert bot.stored() == ["I keep a quokka"]
    await until(lambda: bot.stored() == ["The kettle is broken"])
    await bot.stop()
    assert "Free some disk space" in caplog.text
    assert caplog.text.count("Unexpected") == 0
    caplog.clear()
