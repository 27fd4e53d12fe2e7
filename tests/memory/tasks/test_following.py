"""How steps make a task, in whatever order its messages arrive."""

import random
import time
from datetime import date

import pytest

from memory.language.dates import deadline_in
from memory.store import Memory
from memory.tasks.marks import Mark
from memory.tasks.quotes import quote_around
from memory.tasks.task import Status
from tests.keyword_tracker import KeywordTracker
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, START, HashEmbedder, Team

DAY = 86_400  # START is on Tuesday 14 November 2023.


def listed(team, audience=None, **options):
    found = team.memory.tasks.find(audience or team.everything, **options)
    return [(one.owner.name, one.text, one.due and one.due.day, one.status) for one in found]


def read(team, audience=None, **options):
    KeywordTracker().read(team.memory)
    return listed(team, audience, **options)


def mark(team, marked):
    [task] = team.memory.tasks.in_messages(team.everything, range(99), disowned=True)
    team.memory.tasks.marks.put(task, marked)


def test_a_task_follows_its_dates_owners_and_states(team):
    team.say(ANA, "Could someone paint the fence by Friday?")
    team.say(BOB, "On it, by Thursday")
    text = "Ana: “Could someone paint the fence by Friday?” → {}“On it, by Thursday”"
    for account, said, owner, due, status in [
        (ANA, "thanks", "Bob", 16, "open"),
        (BOB, "Moving the fence. Not Thursday. Monday", "Bob", 20, "open"),
        (CAI, "Taking over the fence", "Cai", 20, "open"),
        (CAI, "Moving the fence back a bit", "Cai", None, "open"),
        (CAI, "Finished the fence", "Cai", None, "done"),
        (ANA, "Reopening the fence", "Cai", None, "open"),
        (ANA, "Dropping the fence", "Cai", None, "dropped"),
    ]:
        team.say(account, said)
        assert read(team) == [(owner, text.format("Bob: " * (owner != "Bob")), due, status)], said


def test_a_listing_is_narrowed_and_paged_without_loss(team, monkeypatch):
    monkeypatch.setattr("memory.tasks.tasks.PAGE", 2)
    for number, (account, due) in enumerate([(ANA, "today"), (BOB, "Friday"), (BOB, "today"), (CAI, "soon")]):
        team.say(account, f"I'll fix the door{number} {due}", ts=START)
    team.say(CAI, "Taking over the door2")
    team.say(ANA, "Finished the door0")

    def owners(**options):
        return [owner for owner, *_ in read(team, **options)]

    assert owners()[:2] == ["Ana", "Cai"] and sorted(owners()) == ["Ana", "Bob", "Cai", "Cai"]
    assert owners(owners=[team.person(BOB)]) == ["Bob"]
    assert owners(status=Status.OPEN, due_by=date(2023, 11, 16)) == ["Cai"]


@pytest.mark.parametrize("seed", range(3))
def test_the_order_in_which_history_arrives_changes_nothing(tmp_path, seed):
    def found(name, shuffled):
        with Memory(tmp_path / name, HashEmbedder()) as memory:
            team = Team(memory)
            drafts = [
                team.draft(ANA, "I'll paint the fence by Friday"),
                team.draft(ANA, "Bob, sell the van please"),
                *(team.draft(CAI, f"chatter {number}") for number in range(3)),
                team.draft(CAI, "Taking over the van"),
                team.draft(ANA, "Finished the fence", DESIGN, START + DAY),
                team.draft(CAI, "Dropping the van", GENERAL, START + 9 * DAY),
            ]
            for draft in random.Random(seed).sample(drafts, len(drafts)) if shuffled else drafts:
                memory.capture.store(draft)
                read(team)
            return listed(team)

    in_order = found("in order", False)
    assert [(owner, status) for owner, *_, status in in_order] == [("Cai", "dropped"), ("Ana", "done")]
    assert found("shuffled", True) == in_order


def test_an_edit_keeps_the_later_steps_and_the_owners_mark(team):
    promise = team.say(ANA, "I'll paint the fence by Friday")
    team.say(ANA, "Moving the fence to Monday")
    read(team)
    mark(team, Mark.DONE)
    team.edit(promise, "I'll stain the fence by Friday")
    assert read(team) == [("Ana", "“I'll stain the fence by Friday”", 20, "done")]
    team.memory.annotations.read_again([*range(9)])
    assert read(team)[0][-1] == "done"


def test_the_chat_can_move_on_after_a_button_but_gives_back_nothing_disowned(team):
    def later(account, text):
        team.say(account, text, ts=time.time())
        return [(owner, status) for owner, *_, status in read(team)]

    assert later(ANA, "Bob, sell the van please") == [("Bob", "open")]
    mark(team, Mark.DONE)
    assert later(ANA, "lovely") == [("Bob", "done")]
    assert later(ANA, "Reopening the van") == [("Bob", "open")]
    mark(team, Mark.NOT_MINE)
    assert later(ANA, "Reopening the van") == []
    assert later(CAI, "Taking over the van") == [("Cai", "open")]


def test_a_message_that_is_erased_while_it_is_read_leaves_no_step(team):
    promise, tracker = team.say(ANA, "I'll paint the fence"), KeywordTracker()
    tracker.meanwhile = lambda message: team.memory.erasure.messages([promise.id])
    tracker.read(team.memory)
    assert not team.memory.db.rows("SELECT 1 FROM task_steps UNION SELECT 1 FROM untracked")


@pytest.mark.parametrize(
    ("sentence", "day"),
    [
        ("I'll send it by Thrusday", (11, 16)),
        ("Tuesday, then", (11, 21)),
        ("you'll have it eod", (11, 14)),
        ("Friday, end of day", (11, 17)),
        ("next week", (11, 24)),
        ("by the end of the month", (11, 30)),
        ("in two weeks", (11, 28)),
        ("by tomorrow, since the demo is on the 20th", (11, 15)),
        ("monday, not tomorrow", (11, 20)),
        ("I'll write up Friday's outage", None),
        ("I'll fix what broke yesterday", None),
        ("it has been slow for two weeks", None),
    ],
)
def test_deadlines(sentence, day):
    assert deadline_in(sentence, date(2023, 11, 14)) == (day and date(2023, *day))


def test_a_quote_has_what_explains_it_and_nothing_that_was_pasted():
    text = f"{'Lots of news. ' * 20}\n> I'll pay you\nThe export is broken. I'll fix it."
    assert quote_around(text, 21).endswith("Lots of news. The export is broken. I'll fix it.")
    assert quote_around(text, 21, alone=True) == "I'll fix it."


def test_the_start_of_a_name_addresses_its_bearer(team):
    team.join("slack:pri", "Priyamvada")
    team.say("slack:pri", "hello")
    team.say(ANA, "Priyam sell the van please")
    assert [owner for owner, *_ in read(team)] == ["Priyamvada"]
