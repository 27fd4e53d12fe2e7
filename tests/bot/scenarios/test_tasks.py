"""Tasks in chat: the list, its owner's buttons, and reminders."""

from datetime import datetime, timedelta

import pytest

from bot.chat.reminders import Reminders
from tests.bot.scenarios.driver import Shown
from tests.keyword_tracker import KeywordTracker


@pytest.fixture(autouse=True)
def tracker(monkeypatch):
    monkeypatch.setattr("bot.engine.TrainedTracker", KeywordTracker)


async def test_only_the_owner_can_mark_a_task_and_only_they_are_reminded(bot, team):
    await bot.start()
    chairs = await team.say(team.kofi, team.general, "I'll order the chairs tomorrow")
    lease = await team.say(team.mara, team.leads, "I'll sign the lease tomorrow")
    theirs = await team.command(team.ines, "tasks", person=team.mara)
    assert theirs.cites(lease) and not theirs.button("Done")
    assert "no open tasks for Mara" in await team.command(team.kofi, "tasks", person=team.mara)
    public = await team.ask(team.kofi, team.general, "what do I owe?")
    assert public.cites(chairs) and not public.button("Done")
    assert (await team.ask_directly(team.kofi, "what do I owe?")).button("Not mine")

    own = await team.command(team.kofi, "tasks")
    assert own.cites(chairs)
    [task] = bot.memory.tasks.find(bot.memory.private_audience([team.id_of(team.kofi)]))
    action = '["tasks mark",{"task":"%d.%d","as":"done"},0,0]' % task.key  # noqa: UP031
    [refusal] = [
        view async for view in bot.assistant.press(team.id_of(team.ines), team.id_of(team.general), action)
    ]
    assert "not yours" in refusal.lines[0].spans[0].text
    for label in ("Done", "Not mine"):
        marked = await team.press(team.kofi, own, label)
        assert "no open tasks for you" in marked
        own = await team.press(team.kofi, marked, "Undo")
        assert "1 open task for you" in own

    assert "09:00" in await team.press(team.kofi, await team.command(team.kofi, "tasks"), "Remind me")
    direct = team.service.dm(team.kofi)
    before, zone = len(team.posts_in(direct)), bot.memory.zone_of(team.id_of(team.kofi))
    midnight = datetime.combine(task.due, datetime.min.time(), zone)
    for hours, count in ((8, 0), (10, 1), (11, 1), (34, 1)):
        await Reminders(bot.assistant).send_due((midnight + timedelta(hours=hours)).timestamp())
        assert len(team.posts_in(direct)) == before + count
    reminder = Shown(team, team.posts_in(direct)[-1:])
    assert reminder.cites(chairs) and not team.posts_in(team.service.dm(team.mara))
    assert "no reminders" in await team.press(team.kofi, reminder, "Stop reminders")
    await team.delete(chairs)
    await bot.digest()
    assert "chairs" not in Shown(team, team.posts_in(direct))

    await team.say(team.kofi, team.general, "I'll oil the gate and prune both pear trees")
    half = await team.say(team.kofi, team.general, "Finished the gate")
    await bot.digest()
    unclear = await team.command(team.kofi, "tasks")
    assert "can't tell for sure how 1 task stands" in unclear and unclear.cites(half)
    assert "no open tasks for you" in await team.press(team.kofi, unclear, "Done")
