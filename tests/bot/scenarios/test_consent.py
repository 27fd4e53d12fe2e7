"""Notices, opting out and in, and the privacy settings."""

import pickle
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from memory.storage.child import Child
from tests.bot.scenarios.chats import KOFI, discuss_wiki
from tests.bot.scenarios.running import PATIENCE, until


async def test_each_channel_and_each_speaker_is_told_once(bot, team):
    for _ in range(2):
        await bot.start()
        for channel in (team.general, team.leads):
            await team.say(team.mara, channel, "The kettle is mended")
        await team.command(team.mara, "status")
        await team.say(team.mara, team.service.dm(team.mara), "help")
        await bot.stop()
    for channel in (team.general, team.leads):
        [notice] = team.posts_in(channel)
        assert "/sayso optout" in team.text_of(notice)
    assert team.shown_privately(team.mara).text.count("/sayso optout erases") == 1
    assert not team.shown_privately(team.kofi).messages


async def test_opting_out_erases_and_stops_until_opting_in(bot, team):
    bot.writer.on("Kofi prefers", "prefers standing desks", owner="Kofi")
    await bot.start()
    await discuss_wiki(team)
    await team.say(team.mara, team.general, "Kofi prefers standing desks")
    posted = await team.ask(team.ines, team.general, KOFI)
    asked = await team.command(team.kofi, "optout")
    assert len(bot.records()) == 4
    await team.press(team.kofi, asked, "Yes")
    await team.say(team.kofi, team.general, "I keep a quokka")
    await team.say(team.mara, team.general, "Kofi prefers standing desks, as I said")
    assert "opted out" in await team.ask(team.ines, team.general, KOFI)
    assert "opted out" in await team.command(team.ines, "about", person=team.kofi)
    assert len(bot.records()) == 2 and "withdrawn" in posted
    await team.command(team.kofi, "optin")
    await bot.stop()
    await bot.start()
    await team.say(team.kofi, team.general, "The kettle is broken")
    assert "The kettle is broken" in bot.stored()
    await bot.stop()
    assert not bot.on_disk("quokka") and not bot.on_disk("search is better")


async def test_opting_out_or_deleting_a_direct_question_ends_its_follow_ups(bot, team):
    await bot.start()
    await discuss_wiki(team)
    asked = {
        user: await team.say(user, team.service.dm(user), KOFI) for user in (team.ines, team.kofi, team.mara)
    }
    await team.delete(asked[team.mara])
    await team.confirm(team.ines, "optout")
    held = [bot.assistant._direct_questions.of(team.id_of(user)) for user in asked]
    assert held == [[], [KOFI], []]


async def test_no_text_reaches_the_vector_index_or_its_files(bot, teams, monkeypatch):
    """Chroma writes uninitialised memory to disk, so its process must never hold any text."""
    sent, ask = [], Child._ask

    def watched(child, target, arguments, seconds):
        sent.append(pickle.dumps((target, arguments)))
        return ask(child, target, arguments, seconds)

    monkeypatch.setattr(Child, "_ask", watched)
    monkeypatch.setattr("memory.index.vectors.EXACT_UP_TO", 0)
    monkeypatch.setattr("memory.index.chroma.QUESTION_WAIT_SECONDS", PATIENCE)
    team = teams["slack"]()
    await bot.start()
    await discuss_wiki(team)
    await until(lambda: bot.memory.index.indexed_until("record_vectors"))
    await team.ask(team.ines, team.general, KOFI)
    await bot.stop()
    assert any(b"add" in one for one in sent) and any(b"query" in one for one in sent)
    files = {path.name: path for path in (bot.settings.data / "chroma").rglob("*") if path.is_file()}
    assert "data_level0.bin" in files
    for word in ("Notion", "newsletter", "Kofi"):
        assert "sayso.db" in bot.on_disk(word) and files.keys().isdisjoint(bot.on_disk(word))
        assert not any(word.encode() in one for one in sent)


async def test_in_opt_in_mode_only_volunteers_are_stored(bot, team):
    bot.settings.privacy.opt_in = True
    bot.writer.on("Mara prefers", "prefers standing desks", owner="Mara")
    await bot.start()
    await team.command(team.kofi, "optin")
    chat = await discuss_wiki(team)
    await team.say(team.kofi, team.general, "Mara prefers standing desks")
    assert (await team.ask(team.mara, team.general, KOFI)).cites(chat.kofi)
    assert len(bot.stored()) == 2 and [record.owner_name for record in bot.records()] == ["Kofi"]
    await team.command(team.mara, "status")
    assert "opt in with /sayso optin" in team.shown_privately(team.mara)


async def test_messages_go_when_the_retention_period_ends(bot, team, monkeypatch):
    bot.settings.privacy.retention_days = 30
    for days in (40, 20, 1):
        await team.post(
            team.kofi, team.general, f"Said {days} days ago", at=datetime.now(UTC) - timedelta(days)
        )
    await bot.start()
    assert bot.stored() == ["Said 20 days ago", "Said 1 days ago"]
    assert "30 days" in team.text_of(team.posts_in(team.general)[0])
    monkeypatch.setattr("bot.service.upkeep.time", SimpleNamespace(time=lambda: time.time() + 15 * 86_400))
    await until(lambda: bot.stored() == ["Said 1 days ago"])


async def test_with_person_records_off_only_the_team_has_records(bot, team):
    bot.settings.privacy.person_records = False
    await bot.start()
    chat = await discuss_wiki(team)
    assert "no records about people" in await team.command(team.mara, "about", person=team.kofi)
    assert [record.owner for record in bot.records()] == [None]
    assert (await team.command(team.mara, "decisions")).cites(chat.decision)
