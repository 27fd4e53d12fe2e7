"""Replies claim no more than the messages bear out."""

from datetime import UTC

from bot.chat.digest_view import DigestWording
from bot.reports import plain_lines
from memory.digest.build import make_digest
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Act
from memory.language.dates import Period
from memory.query.anchor import Anchor, Asking
from memory.query.kinds import Asks
from memory.query.separate import Ranking
from memory.reports.ballots import Call
from memory.reports.changes import changes
from memory.reports.report import Report
from memory.tasks.tracking import track_all
from tests.keyword_tracker import KeywordTracker
from tests.memory.reports.conftest import DAY, ScriptedRanker
from tests.memory.team import ANA, BOB, CAI, DESIGN, START


def owed(team):
    sum(annotate_all(team.memory, team.annotator))
    sum(track_all(team.memory, KeywordTracker()))
    return team.reply(Asks.TASKS, "Bob")["answer"]


def test_a_task_is_called_done_only_if_its_last_message_reads_so(team):
    team.tell(BOB, "I'll oil the gate", Act.COMMITMENT)
    team.tell(BOB, "Finished the gate it is not", Act.FACT)
    team.tell(BOB, "I'll paint the fence", Act.COMMITMENT)
    team.tell(BOB, "Finished the fence", Act.DONE)
    unclear, closed = owed(team).split("Closed")
    assert "it is not" in unclear and "· done" not in unclear and "no open" not in unclear
    assert "fence" in closed and "· done" in closed


def test_half_of_a_promise_does_not_close_it(team):
    team.tell(BOB, "I'll oil the gate and prune both pear trees", Act.COMMITMENT)
    team.tell(BOB, "Finished the gate", Act.DONE)
    reply = owed(team)
    assert "“Finished the gate”" in reply and "· done" not in reply


def test_a_promise_on_a_condition_is_not_counted(team):
    team.tell(BOB, "If it snows I'll eat the compost today", Act.COMMITMENT)
    reply = owed(team)
    assert "no open tasks" in reply and "compost" in reply and "overdue" not in reply


def test_a_task_quotes_only_what_its_owner_was_asked(team):
    team.tell(ANA, "Cai, can you oil the gate? Bob, can you paint the fence?", Act.QUESTION)
    team.tell(BOB, "On it", Act.COMMITMENT)
    assert "paint the fence" in owed(team)


def test_a_digest_doubts_what_an_answer_does(team):
    team.tell(BOB, "If it snows I'll eat the compost today", Act.COMMITMENT)
    team.tell(BOB, "I'll prune the wisteria today", Act.COMMITMENT)
    pruned = team.tell(BOB, "The wisteria is pruned", Act.DONE)
    assert "overdue" not in owed(team)
    view = DigestWording(make_digest(team.memory, team.everything, team.annotator, 0), UTC).whole("")
    told = " ".join(plain_lines(view))
    assert pruned.id in view.cited and "overdue" not in told and "compost" not in told


def test_naming_a_channel_does_not_reopen_what_was_finished_in_another(team):
    team.tell(BOB, "I'll paint the fence today", Act.COMMITMENT)
    team.tell(BOB, "Finished the fence", Act.DONE, channel=DESIGN)
    owed(team)
    for kind, question in ((Asks.TASKS, "Bob in #general"), (Asks.CHANGES, "in #general")):
        reply = team.reply(kind, question)["answer"]
        assert "· done" in reply and "overdue" not in reply


def test_a_period_long_ago_is_not_said_to_have_no_news(team, monkeypatch):
    team.debate()
    decision = team.decide()
    team.tell(ANA, "Shall we buy a van?", Act.QUESTION, matter="van", ts=START + 30 * DAY)
    sum(annotate_all(team.memory, team.annotator))

    def news(start):
        anchor = Anchor("", "", period=Period(start, START + DAY, True, ""))
        ranking = Ranking(ScriptedRanker(team.annotator))
        return changes(Report(team.memory, team.everything, anchor, ranking, Asking()))

    assert decision.id in {one.id for one in news(None).evidence}
    monkeypatch.setattr("memory.reports.finding.MOST_DISCUSSIONS", 1)
    assert news(START) is None


def test_putting_a_matter_off_is_no_decision(team):
    team.debate()
    team.tell(CAI, "No decision until we have seen both", Act.DECISION)
    assert "Decided" not in team.reply(Asks.CHANGES)["answer"]
    team.decide()
    assert "Decided" in team.reply(Asks.CHANGES)["answer"]


def test_a_ballot_can_be_cut_short_or_changed():
    call = Call.of("Reply Thursday or Saturday below")
    assert call.choices == ("Thursday", "Saturday")
    assert call.ballot("Thurs") == call.ballot("sorry, switching my vote to Thursday") == "Thursday"
