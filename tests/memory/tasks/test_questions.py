"""Questions about tasks."""

import pytest

from memory.discussions.annotating import annotate_all
from memory.query.anchor import Asking
from memory.query.ask import ask
from memory.query.compose import Composer
from memory.query.kinds import Asks
from memory.tasks.tracking import track_all
from tests.keyword_tracker import KeywordTracker
from tests.memory.team import ANA, BOB, CAI, START

THURSDAY = START + 2 * 86_400


@pytest.fixture
def asked(team, ranking, annotator):
    team.say(BOB, "I'll paint the fence today")
    team.say(BOB, "I'll send the invoice to Cai by Friday")
    team.say(BOB, "I'll oil the gate")
    team.say(ANA, "I'll book the plumber next week")
    team.say(BOB, "Finished the gate")
    team.memory.indexing.embed_batch()
    sum(annotate_all(team.memory, annotator))
    sum(track_all(team.memory, KeywordTracker()))

    def asked(question, account=None, kind=Asks.TASKS):
        asking = Asking(account and team.person(account), now=THURSDAY, kind=kind)
        answer = ask(team.memory, team.everything, question, ranking, asking)
        lines = Composer(answer.anchor.zone).lines(answer)
        assert {id_ for line in lines for id_ in line.from_ids} <= {one.id for one in answer.evidence}
        return [" ".join(filter(None, [one.label, *(span.text for span in one.spans)])) for one in lines]

    return asked


def test_a_question_is_narrowed_by_person_topic_and_day(asked):
    fence = "“I'll paint the fence today” · overdue, was due Tue 14 Nov"
    invoice = "“I'll send the invoice to Cai by Friday” · due Fri 17 Nov"
    assert asked("What did Bob promise?", kind=None) == [
        "I found 2 open tasks for Bob, 1 of them overdue.",
        *(fence, invoice, "Closed", "“I'll oil the gate” · done 14 Nov"),
    ]
    assert asked("what's overdue?", kind=None) == ["I found 1 overdue task.", f"Bob {fence}"]
    assert asked("what do I owe Cai?", BOB) == ["I found 1 open task for you.", invoice]
    assert asked("remind me what I owe Cai", BOB) == asked("what has Cai asked me to do?", BOB)
    assert asked("remind me what I owe Cai", BOB) == ["I found 1 open task for you.", invoice]
    assert asked("what do I owe Ana?", BOB)[0].startswith("None that I found involves Ana. I found 2")
    assert asked("what did Bob promise about my invoice?", CAI)[1:] == [invoice]
    assert asked("what does Bob owe me?", CAI) == ["I found 1 open task for Bob.", invoice]
    assert asked("what do I owe?", CAI) == ["I found no open tasks for you."]
    assert "who is asking" in asked("what do I owe?")[0]
    assert asked("what is due this week?")[1:] == [f"Bob {fence}", f"Bob {invoice}"]
    assert asked("which tasks are open on the plumber?")[1:] == [
        "Ana “I'll book the plumber next week” · due Fri 24 Nov"
    ]
    assert asked("what did Bob promise yesterday?") == ["I found no open tasks for Bob (yesterday)."]
