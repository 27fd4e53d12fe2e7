"""What a manager asks of tasks, dates and decisions."""

from datetime import UTC

import pytest

from memory.discussions.labels import Act
from memory.query.kinds import Asks
from memory.query.moved import has_moved
from memory.tasks.tracking import track_all
from tests.keyword_tracker import KeywordTracker
from tests.memory.reports.conftest import DAY, DEE, ELI
from tests.memory.team import ANA, BOB, CAI, LEADS, START


def track(team):
    team.answer(Asks.OPEN)
    sum(track_all(team.memory, KeywordTracker()))


def test_a_list_begins_no_earlier_than_the_chat_that_its_readers_can_see(team):
    team.tell(ELI, "The shed roof leaks", matter="shed", channel=LEADS, ts=START - 30 * DAY)
    team.debate()
    assert team.reply(Asks.OPEN)["lead"].startswith("Since 14 Nov")


def test_disagreement_on_no_topic_is_the_open_matters(team):
    team.debate()
    assert team.reply(Asks.DISSENT)["answer"] == team.reply(Asks.OPEN)["answer"]


def test_an_open_matter_is_headed_by_its_proposal_and_a_side_is_never_a_bare_name(team):
    team.tell(CAI, "The old beds have rotted through")
    team.tell(ANA, "We should rebuild them in cedar", Act.PROPOSAL, "cedar")
    team.tell(BOB, "larch, because it is much cheaper", side="larch")
    team.tell(DEE, "larch would do just as well", side="larch")
    _, heading, *sides = team.reply(Asks.OPEN)["answer"].split("\n")
    assert "rebuild them in cedar" in heading
    assert any("Ana" in line and "quoted here already" in line for line in sides)


def test_a_summary_leaves_out_what_means_nothing_alone_and_says_decided_once(team):
    team.debate()
    team.tell(ELI, "three weeks")
    team.tell(CAI, "Decided: cedar", Act.DECISION, "cedar")
    answer = team.reply(Asks.SUMMARY, "beds")["answer"]
    assert answer.startswith("Decided: “cedar”") and "three weeks" not in answer


def test_a_task_cites_its_earlier_dates(team):
    said = [
        team.tell(BOB, "I'll order the timber today", Act.COMMITMENT),
        team.tell(BOB, "Moving the timber to Thursday"),
        team.tell(BOB, "Moving the timber to Friday"),
    ]
    track(team)
    assert set(team.reply(Asks.TASKS, "Bob")["from_ids"]) == {one.id for one in said}


def test_a_promise_that_the_tracker_missed_is_offered_as_doubtful(team):
    team.tell(BOB, "I'll order the timber for us", Act.COMMITMENT)
    team.tell(BOB, "Leave the gate hinges to me", Act.COMMITMENT)
    team.tell(BOB, "Leave the SECRET budget to me", Act.COMMITMENT, channel=LEADS)
    team.tell(ANA, "Leave the shed roof to me", Act.COMMITMENT)
    track(team)
    sure, perhaps = team.reply(Asks.TASKS, "Bob")["answer"].split("Perhaps promised")
    assert "timber" in sure and "hinges" in perhaps and perhaps.count("•") == 1


@pytest.mark.parametrize(
    ("claim", "latest", "moved"),
    [
        ("it ships on Tuesday", "it slips to Thursday 7 December", True),
        ("it ships on 21 November", "it slips to Friday", True),
        ("it ships on Tuesday", "it slips to Tuesday 28 November", False),
        ("it ships on Monday", "it slips to Friday", False),
        ("it ships on Tuesday", "the notes are written", False),
        ("it ships", "it slips to Friday", False),
    ],
)
def test_a_day_has_moved_only_if_it_was_named_and_another_is_now(team, claim, latest, moved):
    before = team.say(ANA, "it ships on Tuesday 21 November")
    assert has_moved(claim, [before], team.say(ANA, latest), UTC) is moved
