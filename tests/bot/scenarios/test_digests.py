"""Scheduled digests, and catching up."""

import asyncio
import time

import pytest

from bot.chat.digest_posts import DigestPosts
from bot.chat.platform import PlatformError
from memory.digest.schedules import last_due
from memory.types import GROUP
from tests.bot.scenarios.chats import discuss_wiki, tell_budget
from tests.bot.scenarios.driver import Shown
from tests.bot.scenarios.running import until
from tests.scripted_annotator import ScriptedAnnotator


class Calendar:
    """Moves the day that digests are due by, and no other clock. A real nine o'clock goes unnoticed."""

    def __init__(self, monkeypatch):
        self.days = self.rounds = 0
        post_due, began = DigestPosts.post_due, time.time()

        async def counted(posts):
            await post_due(posts)
            self.rounds += 1

        monkeypatch.setattr("bot.service.upkeep.DIGEST_TICKS", 1)
        monkeypatch.setattr(DigestPosts, "post_due", counted)
        monkeypatch.setattr(
            "bot.chat.digest_posts.last_due",
            lambda every, now, zone: last_due(every, began, zone) + every.step * self.days,
        )
        monkeypatch.setattr(
            "memory.digest.schedules.last_due", lambda every, now, zone: last_due(every, began, zone)
        )

    async def skip(self, days=1):
        self.days += days
        enough = self.rounds + 3
        await until(lambda: self.rounds >= enough)


@pytest.fixture
def calendar(monkeypatch):
    return Calendar(monkeypatch)


@pytest.fixture(autouse=True)
def scripted(annotator, monkeypatch):
    script = ScriptedAnnotator().stand_in_for(annotator, monkeypatch)
    script.on("I support moving the wiki to Notion, its search is better", side="for", matter="wiki")
    script.on("I am against moving the wiki to Notion, it is too slow", side="against", matter="wiki")


def digests(team):
    posts = [Shown(team, [post]) for post in team.posts_in(team.general)]
    return [post for post in posts if "I store" not in post]


async def decide(team, what):
    team.bot.writer.on(what, owner=GROUP)
    message = await team.say(team.ines, team.general, f"Decided: {what}")
    await team.bot.digest()
    return message


async def test_a_digest_is_posted_once_with_news_only_and_is_redacted(bot, team, calendar):
    await bot.start()
    assert "every day at 09:00 (UTC)" in await team.command(team.ines, "digest daily")
    assert bot.admin_log() == [(team.id_of(team.ines), f"digest daily {team.id_of(team.general)}")]
    chat, _ = await discuss_wiki(team), await tell_budget(team, team.leads)
    await decide(team, "@everyone <!channel> meets on the roof")
    assert not digests(team)
    await bot.stop()
    calendar.days += 3
    await bot.start()
    await calendar.skip(0)
    [first] = digests(team)
    assert all(map(first.cites, vars(chat).values())) and "Still disputed" in first and "48,213" not in first
    await calendar.skip()
    assert len(digests(team)) == 1  # The dispute stands, but nothing has happened.

    late = await decide(team, "the offsite is in Ghent")  # Sent long before the last digest was due.
    await calendar.skip()
    _, second = digests(team)
    assert second.cites(late) and second.cites(chat.kofi) and not second.cites(chat.decision)
    await team.delete(late)
    await bot.digest()
    assert "withdrawn" in second and "Ghent" not in second and first.cites(chat.decision)

    await decide(team, "the retro moves to Tuesday")
    await team.command(team.ines, "channel off")
    await calendar.skip()
    assert "not listening" in await team.command(team.ines, "digest weekly")
    await team.command(team.ines, "channel on")
    assert "no more digests" in await team.command(team.ines, "digest off")
    await calendar.skip()
    assert len(digests(team)) == 2


async def test_a_kill_around_posting_neither_repeats_nor_loses_news(bot, team, calendar, monkeypatch):
    await bot.start()
    await team.command(team.ines, "digest weekly")
    news = await decide(team, "the offsite is in Ghent")

    async def killed_after(method):
        platform, stuck = bot.assistant.platforms[team.name], asyncio.Event()
        real = getattr(platform, method)

        async def hang(*arguments):
            await real(*arguments)
            stuck.set()
            await asyncio.Future()

        monkeypatch.setattr(platform, method, hang)
        calendar.days += 1
        await until(stuck.is_set)
        await bot.stop()
        await bot.start()
        await calendar.skip(0)

    await killed_after("post")
    [bare] = digests(team)
    assert "Ghent" not in bare
    await killed_after("edit")
    await calendar.skip()
    _, filled = digests(team)
    assert filled.cites(news)
    await team.delete(news)
    await bot.digest()
    assert "Ghent" not in filled


async def test_sources_are_checked_last_and_a_long_digest_fits(bot, team, calendar, monkeypatch):
    news, lounge = (team.channel(name, [team.ines, team.kofi, team.mara]) for name in ("news", "lounge"))
    bot.settings.writer.consolidate = False  # It could join the rules, which are all worded alike.
    bot.writer.on("Rule", "the rule " + "about parking " * 30, owner=GROUP)
    await bot.start()
    await team.command(team.ines, "digest daily")
    for number in range(22):
        await team.post(team.ines, team.general, f"Rule {number} about parking")
    await bot.digest()
    chairs = await team.say(team.kofi, team.general, "I'll order chairs by 9 May")
    await tell_budget(team, news)
    await bot.digest()
    platform = bot.assistant.platforms[team.name]
    post, edit, failures = platform.post, platform.edit, [PlatformError("Unreachable.", lasting=False)]

    async def hide_meanwhile(place, view):
        await team.hide(news, [team.mara])
        await bot.settle()
        return await post(place, view)

    async def fail_once(reference, view):
        if failures:
            raise failures.pop()
        await edit(reference, view)

    monkeypatch.setattr(platform, "post", hide_meanwhile)
    monkeypatch.setattr(platform, "edit", fail_once)
    await calendar.skip()
    [digest] = digests(team)
    assert digest.cites(chairs) and "more did not fit" in digest and "48,213" not in team.sent_text

    attempts = []
    monkeypatch.setattr(
        platform, "post", lambda place, view: attempts.append(view.title) or post(place, view)
    )
    await team.command(team.ines, "channel on")
    await team.delete_channel(team.general)
    await tell_budget(team, lounge)
    await bot.digest()
    await calendar.skip()
    assert "Daily digest" not in attempts


async def test_catchup_is_private_and_starts_with_what_concerns_the_asker(bot, team):
    bot.writer.on("Kofi prefers", "prefers standing desks", owner="Kofi")
    await bot.start()
    assert "I found no decision" in await team.command(team.kofi, "catchup")
    chairs = await team.say(team.kofi, team.general, "I'll order chairs by 9 May")
    hearsay = await team.say(team.mara, team.general, "Kofi prefers standing desks")
    news, budget = await decide(team, "the offsite is in Ghent"), await tell_budget(team, team.leads)
    kofis = await team.command(team.kofi, "catchup", since="yesterday")
    places = [kofis.text.index(team.link_to(one)) for one in (chairs, hearsay, news)]
    assert places == sorted(places) and "Hearsay about Kofi: Mara says" in kofis and not kofis.cites(budget)
    maras = await team.command(team.mara, "catchup")
    assert maras.text.index("48,213") < maras.text.index("Ghent") and not maras.cites(hearsay)
    assert "cannot read “the flood”" in await team.command(team.kofi, "catchup", since="the flood")
