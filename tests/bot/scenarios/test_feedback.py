"""What people can say of a reply: that a row is not their view, and whether it helped."""

import pytest

from bot.chat.feedback import RATINGS
from tests.bot.scenarios.chats import EVERYONE, KOFI, discuss_wiki

NOT_MINE = "That's not my view"
UNSURE = "I only want a trial first"


@pytest.mark.parametrize(("team", "records"), [("slack", True), ("discord", False)], indirect=["team"])
async def test_each_person_puts_only_their_own_row_right(bot, team, records):
    bot.settings.privacy.person_records = records
    await bot.start()
    chat = await discuss_wiki(team)
    survey = await team.ask(team.ines, team.general, EVERYONE)
    assert "#general" in await team.press(team.kofi, survey, NOT_MINE, text=UNSURE)
    for reply in (survey, await team.ask(team.ines, team.general, KOFI)):
        [row] = [line for line in reply.text.splitlines() if "*Kofi*" in line]
        assert UNSURE in row and "corrected by Kofi" in row and "support" not in row
    assert survey.cites(chat.mara) and (UNSURE in await team.command(team.kofi, "me")) is records

    done = await team.press(team.ines, survey, NOT_MINE, text="Either suits me")  # She had no row.
    later = await team.ask(team.mara, team.general, EVERYONE)
    assert UNSURE in later and "Either suits me" in later and later.cites(chat.mara)
    await team.press(team.ines, done, "Undo")
    await team.confirm(team.kofi, "optout")
    await bot.digest()
    assert "withdrawn" in later and "withdrawn" in survey
    await bot.stop()
    assert not bot.on_disk("suits") and not bot.on_disk("trial")


@pytest.mark.parametrize("team", ["slack"], indirect=True)
async def test_after_a_restart_the_button_works_and_the_wrong_survey_is_withdrawn(bot, team):
    await bot.start()
    await discuss_wiki(team)
    survey = await team.ask(team.ines, team.general, EVERYONE)
    await bot.stop()
    await bot.start()
    await team.press(team.kofi, survey, NOT_MINE, text=UNSURE)
    assert UNSURE in await team.ask(team.ines, team.general, EVERYONE) and "withdrawn" in survey


async def test_a_view_stays_as_private_as_the_place_where_it_was_typed(bot, team):
    await bot.start()
    chat = await discuss_wiki(team)
    public = await team.ask(team.ines, team.general, EVERYONE)
    private = await team.ask(team.ines, team.leads, EVERYONE)
    assert "#leads" in await team.press(team.mara, private, NOT_MINE, text=UNSURE)
    assert UNSURE in private and not private.cites(chat.mara)
    own = await team.command(team.mara, "me")
    assert UNSURE in own and "against" not in own

    direct = await team.ask_directly(team.kofi, EVERYONE)
    assert "Private replies to you" in await team.press(team.kofi, direct, NOT_MINE, text="Either suits me")
    assert "Either suits me" in direct and UNSURE not in direct
    for reply in (public, await team.ask(team.ines, team.general, EVERYONE)):
        assert reply.cites(chat.mara) and reply.cites(chat.kofi)
        assert UNSURE not in reply and "suits" not in reply


async def test_a_thumb_is_counted_once_for_each_person_and_changes_nothing(bot, team):
    def counts():
        samples = (one for one in RATINGS.collect()[0].samples if one.name == "sayso_ratings_total")
        return {one.labels["thumb"]: one.value for one in samples}

    RATINGS.clear()
    await bot.start()
    await discuss_wiki(team)
    survey = await team.ask(team.ines, team.general, EVERYONE)
    before = survey.text
    for user, up in ((team.kofi, True), (team.kofi, True), (team.mara, True), (team.ines, False)):
        await team.rate(user, survey.messages[0], up=up)
    await bot.settle()
    assert counts() == {"up": 2, "down": 1} and survey.text == before
