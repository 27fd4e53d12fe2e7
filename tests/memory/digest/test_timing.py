"""When a digest is due, and where its period starts."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from memory.audience import Channel
from memory.digest.schedules import Every, Schedules, last_due
from memory.errors import SaysoError
from memory.language.dates import parse_since
from tests.memory.team import ANA, GENERAL, START

BERLIN = ZoneInfo("Europe/Berlin")
DAY = 86_400


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp()


def test_it_is_due_at_nine_on_the_wall_across_daylight_saving():
    for every, now, due in (
        (Every.DAILY, "2026-03-29 06:59Z", "2026-03-28 08:00Z"),
        (Every.DAILY, "2026-03-29 07:00Z", "2026-03-29 07:00Z"),
        (Every.DAILY, "2026-10-25 07:59Z", "2026-10-24 07:00Z"),
        (Every.WEEKLY, "2026-03-30 06:59Z", "2026-03-23 08:00Z"),
        (Every.WEEKLY, "2026-04-05 21:00Z", "2026-03-30 07:00Z"),
    ):
        found = last_due(every, datetime.fromisoformat(now).timestamp(), BERLIN)
        assert found.timestamp() == datetime.fromisoformat(due).timestamp()


def test_since_takes_dates_and_phrases_in_the_askers_zone():
    now = at("2026-03-19 00:30")  # Still the 18th in UTC.
    for given, start in {
        "yesterday": "2026-03-18",
        "since Monday": "2026-03-16",
        "Last  week": "2026-03-09",
        "3 days": "2026-03-16",
        "two weeks ago": "2026-03-05",
        "12h": "2026-03-18 12:30",
        "5 March": "2026-03-05",
        "2026-02-01": "2026-02-01",
        "2026-02-01T10:00Z": "2026-02-01 11:00",
    }.items():
        assert parse_since(given, now, BERLIN) == at(start), given
    for given in (
        "",
        "soon",
        "2026-02-30",
        "3/4",
        "yesterday's party",
        "Monday to Friday",
        "-3 days",
        "0000-01-01",
    ):
        with pytest.raises(SaysoError, match="cannot read"):
            parse_since(given, now, BERLIN)
    with pytest.raises(SaysoError, match="in the future"):
        parse_since("2027-01-01", now, BERLIN)


def test_a_message_stays_news_for_as_long_as_the_writer_owes_it(team):
    schedules = Schedules(team.memory.db)
    schedules.start(GENERAL, Every.DAILY, START, BERLIN)
    owed = team.say(ANA, "We use Jira")
    assert schedules.claim(GENERAL, START + 99 * DAY) and not schedules.claim(GENERAL, START + 99 * DAY)
    schedules.finish(GENERAL, team.everything, [1])
    assert schedules.all()[GENERAL].since <= owed.ts and schedules.told(GENERAL) == {1}
    team.write()
    schedules.finish(GENERAL, team.everything, [])
    assert schedules.all()[GENERAL].since > owed.ts and not schedules.told(GENERAL)


@pytest.mark.parametrize("heard_first", [False, True])
def test_a_schedule_follows_its_channel_to_a_new_id(team, heard_first):
    schedules, new = Schedules(team.memory.db), "slack:moved"
    team.say(ANA, "We use Jira")
    schedules.start(GENERAL, Every.WEEKLY, START, BERLIN)
    schedules.finish(GENERAL, team.everything, [1])
    schedules.set_heading(GENERAL, f"{GENERAL}:7")
    if heard_first:
        team.memory.channels.save(Channel(new, "general", "slack:T"))
    team.memory.channels.change_id(GENERAL, new)
    [moved] = schedules.all().values()
    assert (moved.channel, moved.every, moved.heading) == (new, Every.WEEKLY, f"{new}:7")
    assert schedules.told(new) == {1}
