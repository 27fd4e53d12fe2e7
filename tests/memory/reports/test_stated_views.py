"""What "That's not my view" takes out of reports and listings."""

from memory.query.kinds import Asks
from memory.query.listing import listed
from memory.records.corrections import correct_view
from tests.memory.reports.conftest import ELI
from tests.memory.team import BOB, GENERAL


def debate(team):
    ids = [one.id for one in team.debate()]
    return map(team.memory.messages.get(team.everything, ids).get, ids)


def test_someone_who_had_no_row_hides_nobody_elses_view(team):
    _, anas, *_ = debate(team)
    correct_view(team.memory, ELI, "I want oak", GENERAL, anas, None, [])
    summary = team.reply(Asks.SUMMARY, "beds")["answer"]
    assert "lasts twice as long" in summary and "I want oak" in summary


def test_a_disowned_view_without_a_record_leaves_the_listing(team):
    asked, _, bobs, _ = debate(team)
    team.answer(Asks.SUMMARY, "beds")

    def holders():
        [one] = listed(team.memory, team.everything, team.annotator)
        return {theirs[0].message.person for theirs in one.positions}

    before = holders()
    correct_view(team.memory, BOB, "I have no wish", GENERAL, asked, bobs, [])
    assert before - holders() == {bobs.person}
