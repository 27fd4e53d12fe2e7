"""The running bot reads chat in the background, and a survey follows its discussions."""

import re
import threading

from bot.chat.intake import Intake
from memory.errors import SaysoError
from tests.bot.scenarios.running import PATIENCE, until
from tests.keyword_annotator import KeywordAnnotator
from tests.keyword_tracker import KeywordTracker


async def test_an_unthreaded_interleaved_chat_gets_a_survey_with_sides(bot, team):
    ines, kofi, mara = team.ines, team.kofi, team.mara
    noor, omar = team.person("Noor"), team.person("Omar")
    room = team.channel("room", [ines, kofi, mara, noor, omar])
    await bot.start()
    said = [
        await team.say(user, room, text)
        for user, text in (
            (ines, "Should we hold the summer offsite in Lisbon or in Berlin?"),
            (omar, "The office printer is jammed again, does anyone know how to open it?"),
            (kofi, "I prefer Lisbon for the offsite, the weather is much better"),
            (ines, "Omar, the printer opens with the green lever at the back"),
            (mara, "I vote for Berlin, the offsite would be cheaper there"),
            (omar, "thanks, the printer works now"),
            (noor, "Lisbon gets my vote too"),
        )
    ]
    reply = await team.ask(ines, room, "what does each person think about where to hold the offsite?")
    assert [reply.cites(said[at]) for at in range(1, 7)] == [False, True, False, True, False, True]
    rows, _, silent = reply.text.partition("Nothing found")
    assert "Omar" in silent
    assert re.search(r"Lisbon\W+2|2\W+(for )?Lisbon", rows) and re.search(
        r"Berlin\W+1|1\W+(for )?Berlin", rows
    )


async def test_capture_goes_on_while_the_annotator_is_down_or_slow_and_it_catches_up(
    bot, team, monkeypatch, caplog
):
    def down(batch):
        raise SaysoError("The annotator cannot be downloaded.")

    reader, held, free = KeywordAnnotator(), threading.Event(), threading.Event()
    monkeypatch.setattr("bot.engine.TrainedAnnotator", lambda: reader)
    monkeypatch.setattr("bot.engine.TrainedTracker", KeywordTracker)
    await bot.start()
    annotations, everything = bot.memory.annotations, bot.memory.operator_audience
    reader.meanwhile = down
    await team.say(team.kofi, team.general, "paint the fence")
    await until(lambda: "cannot be downloaded" in caplog.text)
    assert annotations.count_waiting(everything()) == 1
    reader.meanwhile = lambda batch: held.set() or free.wait(PATIENCE)
    try:
        await until(held.is_set)
        await team.say(team.mara, team.general, "mend the fence")
        assert (len(bot.stored()), annotations.count_waiting(everything())) == (2, 2)
    finally:
        free.set()
    await bot.digest()
    assert len(annotations.discussions(everything())) == 1


async def test_the_annotator_leaves_the_cores_to_a_burst(bot, teams, monkeypatch):
    reader, team = KeywordAnnotator(), teams["slack"]()
    monkeypatch.setattr("bot.engine.TrainedAnnotator", lambda: reader)
    monkeypatch.setattr("bot.engine.TrainedTracker", KeywordTracker)
    with monkeypatch.context() as burst:
        burst.setattr(Intake, "in_burst", True)
        await bot.start()
        await team.say(team.kofi, team.general, "paint the fence")
        await until(lambda: bot.writer.jobs)
        assert bot.memory.annotations.count_waiting(bot.memory.operator_audience()) == 1
    await until(lambda: bot.memory.annotations.discussions(bot.memory.operator_audience()))
