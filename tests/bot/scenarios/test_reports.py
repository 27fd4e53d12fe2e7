"""Open matters and search, as commands."""

from tests.scripted_annotator import ScriptedAnnotator


async def test_open_lists_a_dispute_and_search_finds_one_side_of_it(bot, team, monkeypatch):
    script = ScriptedAnnotator().on("Notion for the wiki", side="Notion", matter="wiki")
    script.on("Keep the wiki as it is", side="keep", matter="wiki")
    await bot.start()
    script.stand_in_for(bot.engine.annotator, monkeypatch)
    kofi = await team.say(team.kofi, team.general, "Notion for the wiki")
    mara = await team.say(team.mara, team.general, "Keep the wiki as it is")
    listed = await team.command(team.ines, "open")
    assert "1 matter looks open" in listed and listed.cites(kofi) and listed.cites(mara)
    found = await team.command(team.ines, "search", query="wiki from:Mara")
    assert found.cites(mara) and not found.cites(kofi)
