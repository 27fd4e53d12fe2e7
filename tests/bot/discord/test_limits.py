"""Restarts, reconnections and bursts, within Discord's rate limits."""

import asyncio

from tests.standins.discord.rates import MEMBER_LISTS


def spend_member_list(team, monkeypatch, seconds):
    """As a restart finds it, with this long to wait whatever the machine."""
    wait = team.discord.rates.wait
    waits = [seconds]

    def spent(key, limit):
        return waits.pop() if limit is MEMBER_LISTS and waits else wait(key, limit)

    monkeypatch.setattr(team.discord.rates, "wait", spent)
    return waits


async def test_after_a_quick_restart_it_waits_for_the_member_list_and_misses_nothing(team, monkeypatch):
    discord, waits = team.discord, spend_member_list(team, monkeypatch, 0.3)

    async def meanwhile():
        await discord.until(lambda: not waits)
        discord.say(team.kofi, team.general, "Said meanwhile")
        return await team.platform.connected()

    connected = asyncio.create_task(meanwhile())
    async with team.running():
        discord.say(team.kofi, team.general, "Said after")
        await team.settle()
        assert not await connected and team.readable_by(team.ines)
        assert team.stored() == ["Said meanwhile", "Said after"]


async def test_a_session_that_ends_during_that_wait_seals_nothing(team, monkeypatch):
    discord, seals = team.discord, []
    async with team.running():
        monkeypatch.setattr(team.memory.channels, "seal", seals.append)
        waits = spend_member_list(team, monkeypatch, 600)
        await discord.reidentify()
        await discord.until(lambda: not waits)
        await discord.reidentify()
        await discord.until(team.platform.ready.is_set)
        discord.say(team.kofi, team.general, "Said after")
        await team.settle()
        assert team.stored() == ["Said after"] and not seals


async def test_a_resumed_connection_costs_no_call_and_counts_as_connected(team, monkeypatch):
    discord, gateway, held = team.discord, team.discord.gateway, []
    async with team.running():
        discord.calls.clear()
        resume = gateway._resume
        monkeypatch.setattr(gateway, "_resume", lambda *request: held.append(request))
        gateway.detach(resumable=True)
        discord.say(team.kofi, team.general, "Replayed")
        await discord.until(lambda: held and not team.platform.ready.is_set())
        assert await team.platform.connected()
        with monkeypatch.context() as later:
            later.setattr(team.platform._events, "_resumes_by", 0)
            assert not await team.platform.connected()
        resume(*held[0])
        await team.settle()
        assert team.stored() == ["Replayed"] and not discord.calls


async def test_a_burst_of_requests_stays_within_the_global_limit(team, monkeypatch):
    channels = [team.discord.add_channel(team.guild, f"room{number}") for number in range(55)]
    team.discord.rates.speed = 1
    monkeypatch.setattr("bot.discord.limits.WINDOW_SECONDS", 1)
    async with team.running():
        await asyncio.gather(*(team.platform._client.fetch_channel(one.id) for one in channels))
        assert not team.discord.rates.refused
