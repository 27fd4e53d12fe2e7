"""A short discussion that many scenarios start from."""

from types import SimpleNamespace

from memory.types import GROUP

EVERYONE = "what does each person think about moving the wiki to Notion?"
KOFI = "what does Kofi think about moving the wiki to Notion?"
BUDGET = "what is the budget for the office renovation?"


async def discuss_wiki(team):
    team.bot.writer.on("I support moving", "supports moving the wiki to Notion")
    team.bot.writer.on("I am against moving", "is against moving the wiki to Notion")
    team.bot.writer.on("We decided", "the newsletter goes out on Fridays", owner=GROUP)
    say, here = team.say, team.general
    return SimpleNamespace(
        kofi=await say(team.kofi, here, "I support moving the wiki to Notion, its search is better"),
        mara=await say(team.mara, here, "I am against moving the wiki to Notion, it is too slow"),
        decision=await say(team.ines, here, "We decided that the newsletter goes out on Fridays"),
    )


async def tell_budget(team, channel):
    """The amount has a comma, since bare digits now and then turn up in an id or a time."""
    team.bot.writer.on("The budget", "the budget for the office renovation is 48,213 euros", owner=GROUP)
    return await team.say(team.mara, channel, "The budget for the office renovation is 48,213 euros")
