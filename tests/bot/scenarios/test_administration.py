"""Admins' commands, and who may use what."""

from bot.chat.commands.catalogue import COMMANDS
from bot.chat.commands.spec import Takes
from tests.bot.scenarios.chats import BUDGET, KOFI, discuss_wiki, tell_budget


async def test_every_admin_command_refuses_a_member(bot, team):
    await bot.start()
    for command in (one for one in COMMANDS.values() if one.admin):
        arguments = {one.name: "Zed" if one.takes is Takes.TEXT else team.mara for one in command.parameters}
        reply = await team.command(team.kofi, command.name, **arguments)
        assert "Only an admin" in reply and not reply.buttons
    assert not bot.admin_log()


async def test_the_roster_commands_are_applied_and_logged_by_id(bot, team):
    twin = team.person("Kofi Laptop")
    await bot.start()
    chat, ines = await discuss_wiki(team), team.ines
    await team.say(twin, team.general, "The kettle is broken")
    await team.command(ines, "roster add", name="Zed")
    await team.command(ines, "roster rename", person=team.kofi, name="Kofi Mensah")
    await team.command(ines, "roster alias", person=team.kofi, name="Captain")
    assert (await team.ask(ines, team.general, KOFI.replace("Kofi", "Captain"))).cites(chat.kofi)
    asked = await team.command(ines, "roster merge", person=team.kofi, other=twin)
    assert bot.memory.roster.person_of(team.id_of(twin)).name == "Kofi Laptop"
    await team.press(ines, asked, "Yes")
    assert bot.memory.roster.person_of(team.id_of(twin)).name == "Kofi Mensah"
    await team.command(ines, "roster unlink", account=twin)
    await team.command(ines, "roster leave", person="Mara")
    roster = await team.command(ines, "roster list")
    assert all(words in roster for words in ("Zed", "Kofi Mensah", "Captain", "Kofi Laptop", "has left"))
    assert "no longer" in await team.command(ines, "roster unalias", person=team.kofi, name="Captain")
    assert "Captain" not in await team.command(ines, "roster list")
    log = bot.admin_log()
    assert [action.split()[1] for _, action in log] == [
        "add",
        "rename",
        "alias",
        "merge",
        "unlink",
        "leave",
        "list",
        "unalias",
        "list",
    ]
    assert {account for account, _ in log} == {team.id_of(ines)}
    assert team.id_of(team.mara) in log[-4][1] and "Mara" not in str(log) and "Captain" not in str(log)


async def test_linking_asks_only_if_both_have_memory_and_then_moves_the_one_account(bot, team):
    spare = team.person("Kofi Laptop")
    await bot.start()
    await discuss_wiki(team)
    person_of, kofi = bot.memory.roster.person_of, team.id_of(team.kofi)
    assert "now has" in await team.command(team.ines, "roster link", person=team.kofi, other=spare)
    asked = await team.command(team.ines, "roster link", person="Mara", other=kofi)
    assert "erase both" in asked and person_of(kofi).name == "Kofi"
    await team.press(team.ines, asked, "Yes")
    assert set(person_of(kofi).accounts) == {kofi, team.id_of(team.mara)}


async def test_admins_come_from_the_config_or_another_admin_and_read_no_more(bot, team):
    named = team.person("Noor")
    team.channel("hall", [named])
    bot.settings.rights.admins.append(team.id_of(named))
    await bot.start()
    await tell_budget(team, team.leads)
    await team.command(named, "admin add", person=team.kofi)
    assert "Mara" in await team.command(team.kofi, "roster list")
    await team.command(team.kofi, "decisions")
    await team.command(team.kofi, "ask", question=BUDGET)
    assert "no such record" in await team.command(team.kofi, "remove", record=bot.record("budget").id)
    assert "48,213" not in team.sent_text
    await team.command(named, "admin remove", person=team.kofi)
    assert "Only an admin" in await team.command(team.kofi, "roster list")


async def test_rights_are_checked_again_on_a_press(bot, team):
    await bot.start()
    await discuss_wiki(team)
    forget = await team.command(team.ines, "forget", person=team.kofi)
    decisions = await team.command(team.ines, "decisions")
    with team.service.offline():
        await team.demote(team.ines)
    assert "Only an admin" in await team.press(team.ines, forget, "Yes")
    assert "Only an admin" in await team.press(team.ines, decisions, "Correct", text="on Mondays")
    assert len(bot.stored()) == len(bot.records()) == 3 and not bot.admin_log()


async def test_a_confirmation_keeps_to_the_people_that_it_named(bot, team):
    await bot.start()
    asked = await team.command(team.ines, "roster merge", person="Kofi", other="Mara")
    await team.command(team.ines, "roster rename", person=team.mara, name="Marianne")
    await team.command(team.ines, "roster rename", person=team.ines, name="Mara")
    await team.press(team.ines, asked, "Yes")
    assert set(bot.memory.roster.person_of(team.id_of(team.kofi)).accounts) == set(
        map(team.id_of, (team.kofi, team.mara))
    )


async def test_the_config_limits_commands_to_roles(bot, team):
    analyst = team.person("Noor", roles=["analysts"])
    hall = team.channel("hall", [analyst, team.kofi])
    bot.settings.rights.commands.update({"about": ["analysts"], "ask": ["analysts", "admin"]})
    await bot.start()
    chat = await discuss_wiki(team)
    assert (await team.command(analyst, "about", where=hall, person=team.kofi)).cites(chat.kofi)
    assert (await team.ask(team.ines, team.general, KOFI)).cites(chat.kofi)
    assert "limited to" in await team.command(team.ines, "about", person=team.kofi)
    assert "limited to" in await team.ask(team.mara, team.general, KOFI)
    assert "/sayso about" not in await team.command(team.mara, "help")


async def test_only_admins_change_a_group_record(bot, team):
    await bot.start()
    await discuss_wiki(team)
    await bot.digest()
    record = bot.record("newsletter").id
    assert "Only an admin" in await team.command(team.kofi, "correct", record=record, text="never")
    await team.command(team.ines, "correct", record=record, text="the newsletter goes out on Mondays")
    assert "Mondays" in await team.command(team.kofi, "decisions")
    await team.confirm(team.ines, "remove", record=record)
    assert "newsletter" not in await team.command(team.kofi, "decisions")
    assert [action.split()[0] for _, action in bot.admin_log()] == ["correct", "remove"]
    assert "newsletter" not in str(bot.admin_log())


async def test_a_channel_is_switched_off_on_and_purged(bot, team):
    await bot.start()
    await tell_budget(team, team.leads)
    await team.command(team.ines, "channel off")
    await team.say(team.kofi, team.general, "The kettle is broken")
    assert len(bot.stored()) == 1
    await team.command(team.ines, "channel on")
    asked = await team.command(team.ines, "channel purge")
    assert "#general" in asked and len(bot.stored()) == 2
    await team.press(team.ines, asked, "Yes")
    await team.command(team.ines, "channel on")
    assert len(bot.stored()) == 1 and "budget" in bot.stored()[0]
    assert bot.admin_log()[2][1] == f"channel purge {team.id_of(team.general)}"


async def test_forget_erases_someone_for_good(bot, team):
    await bot.start()
    await discuss_wiki(team)
    await team.confirm(team.ines, "forget", person=team.kofi)
    await bot.stop()
    assert not bot.on_disk("search is better")
    await bot.start()
    assert len(bot.stored()) == 2 and "Kofi" not in [record.owner_name for record in bot.records()]
    assert bot.admin_log()[0][1].startswith("forget")


async def test_linking_oneself_to_someone_gives_no_say_over_their_records(bot, team):
    bot.writer.on("for my asthma", "works from home for asthma")
    await bot.start()
    await discuss_wiki(team)
    await team.say(team.kofi, team.general, "I work from home for my asthma")
    await team.confirm(team.ines, "roster link", person=team.kofi, other=team.ines)
    mine = await team.command(team.ines, "me")
    assert "asthma" not in mine and not mine.buttons
    await team.command(team.ines, "correct", record=bot.record("supports").id, text="hates Notion")
    mine = await team.command(team.kofi, "me")
    assert "asthma" in mine and "hates" not in mine


async def test_the_roster_hides_the_guests_of_channels_that_an_admin_cannot_read(bot, teams):
    team = teams["slack"]()
    lawyer = team.service.add_user("Perpetua", guest=True)
    team.channel("lawsuit", [team.mara, lawyer], private=True)
    bot.settings.rights.admins.append(team.id_of(team.mara))
    await bot.start()
    assert "Perpetua" not in await team.command(team.ines, "roster list")
    for user in (team.ines, team.kofi):
        assert "nobody called" in await team.command(user, "about", person="Perpetua")
    assert "Perpetua" in await team.command(team.mara, "roster list")


async def test_a_mention_names_no_hidden_guest_but_still_finds_members(bot, teams):
    team = teams["slack"]()
    lawyer, loner = team.service.add_user("Perpetua", guest=True), team.person("Noor")
    lawsuit = team.channel("lawsuit", [team.mara, lawyer], private=True)
    await bot.start()
    await team.say(lawyer, lawsuit, "The hearing is on Monday")
    typed, before = f"<{team.id_of(lawyer)}>", len(team.sent_text)
    assert "nobody called @someone" in await team.command(team.kofi, "about", person=typed)
    await team.command(team.kofi, "ask", question=f"what does {typed} think about the hearing?")
    await team.command(team.ines, "roster alias", person=team.kofi, name=typed)
    await team.confirm(team.ines, "forget", person=lawyer)
    assert "Perpetua" not in team.sent_text[before:] and not bot.stored()
    assert "Perpetua" in await team.command(team.mara, "about", person=lawyer)
    assert "Noor" in await team.command(team.kofi, "about", person=loner)
