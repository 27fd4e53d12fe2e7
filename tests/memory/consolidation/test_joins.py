from types import SimpleNamespace

import pytest

from memory.consolidation.loop import consolidate_next, count_due
from memory.discussions.annotating import annotate_all
from memory.errors import SaysoError
from memory.records import corrections
from memory.types import GROUP
from tests.memory.consolidation.conftest import SharedWord
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, LEADS, START

GREEN, RED, BLUE = "I want a green shed", "I want a red shed", "I want a blue shed"


def stored(team):
    return team.memory.db.rows("SELECT * FROM records")


def test_history_written_late_is_joined_once_and_no_record_changes(team):
    for day, text in ((9, BLUE), (1, GREEN), (5, RED), (6, "I cycle to work")):
        team.recorded(day, ANA, text)
    before = stored(team)
    assert sum(done.joins for done in team.consolidate()) == 2
    assert team.chains() == [[GREEN, RED, BLUE], ["I cycle to work"]]
    green, red, blue = team.chain(BLUE)
    assert (blue.supersedes, blue.chain) == (red.id, green.id)
    assert team.memory.records.chain_of(team.everything, red.id) == [green, red, blue]
    assert team.consolidate() == []
    team.memory.db.execute("UPDATE written_messages SET due = 1")  # As after a kill.
    assert [done.joins for done in team.consolidate()] == [0]
    assert stored(team) == before


def test_owners_sources_and_channels_stay_apart(team):
    team.recorded(1, ANA, GREEN)
    team.recorded(2, BOB, RED)
    team.recorded(3, ANA, BLUE, DESIGN)
    team.recorded(4, BOB, "Ana hates the shed", owner="Ana")
    team.recorded(5, CAI, "Ana loves the shed", owner="Ana")
    team.recorded(6, BOB, "the shed is due in May", owner=GROUP)
    team.recorded(7, CAI, "the shed is due in June", owner=GROUP)
    team.consolidate()
    assert [len(chain) for chain in team.chains()] == [1, 1, 1, 1, 1, 2]


def test_a_private_join_does_not_show_through(team):
    team.recorded(1, ANA, GREEN, LEADS)
    team.recorded(2, ANA, RED, LEADS)
    team.consolidate()
    for day, text, earlier in ((3, "first public word", GREEN), (4, "second public word", RED)):
        team.recorded(day, ANA, text)
        sql = "UPDATE records SET chain = (SELECT chain FROM records WHERE content = ?) WHERE content = ?"
        team.memory.db.execute(sql, earlier, text)
    assert len(team.chains()) == 1
    assert len(team.chains(team.memory.channel_audience(GENERAL))) == 2


def test_a_join_ends_with_its_grounds_and_updates_stay_with_what_they_updated(team):
    team.recorded(1, ANA, GREEN)
    question = team.say(BOB, "what about the other one?", ts=START + 2 * 86_400 - 60)
    team.writer.on(RED)
    team.on_day(2, ANA, RED, reply_to=question.id)
    team.consolidate()
    team.recorded(3, ANA, BLUE, updates=RED)
    assert team.chains() == [[GREEN, RED, BLUE]]
    team.edit(question, "what about the first one?")
    assert team.chains() == [[GREEN], [RED, BLUE]]
    team.consolidate()
    assert team.chains() == [[GREEN, RED, BLUE]]


def test_an_erasure_while_the_judge_reads_leaves_no_join(team):
    team.recorded(1, ANA, GREEN)
    question = team.say(BOB, "what about the other one?", ts=START + 2 * 86_400 - 60)
    team.writer.on(RED)
    team.on_day(2, ANA, RED, reply_to=question.id)

    def erase_and_agree(pairs):
        team.memory.erasure.messages([question.id])
        return [1 if any(head.item.parents for head in pair) else -1 for pair in pairs]

    team.consolidate(SimpleNamespace(same_matter=erase_and_agree))
    assert team.chains() == [[GREEN], [RED]]


def test_a_correction_covers_the_whole_and_outlasts_the_join_and_a_restore(team):
    team.recorded(1, ANA, GREEN)
    red = team.recorded(2, ANA, RED)
    team.back_up()
    team.consolidate()
    corrections.correct(team.memory, team.chain(RED), ANA, "I want no shed")
    team.restore()
    assert team.chains() == [[GREEN, RED, "I want no shed"]]
    team.memory.erasure.messages([red.id])
    team.recorded(4, ANA, BLUE)
    team.consolidate()
    assert team.chains() == [[GREEN, "I want no shed"], [BLUE]]


def test_a_removal_takes_every_part(team):
    messages = [team.recorded(1, ANA, GREEN), team.recorded(2, ANA, RED)]
    team.consolidate()
    corrections.remove(team.memory, team.chain(RED))
    assert team.chains() == []
    assert len(team.memory.messages.withheld(one.id for one in messages)) == 2


def test_the_same_words_are_joined_in_any_language_unless_they_are_few(team):
    for day, text in enumerate(["ich will das Dach grün streichen", "will paint Friday"] * 2):
        team.writer.rules.clear()
        team.recorded(day, ANA, text)
    team.consolidate()
    assert [len(chain) for chain in team.chains()] == [2, 1, 1]


@pytest.mark.parametrize(("error", "due"), [(SaysoError("No encoder."), 2), (ValueError(RED), 0)])
def test_a_missing_model_loses_nothing_and_an_odd_record_blocks_nothing(team, caplog, error, due):
    team.recorded(1, ANA, GREEN)
    team.recorded(2, ANA, RED)

    list(annotate_all(team.memory, team.annotator))

    def fail(pairs):
        raise error

    try:
        consolidate_next(team.memory, SimpleNamespace(same_matter=fail))
    except SaysoError:
        assert due
    assert count_due(team.memory) == due
    assert RED not in caplog.text
    caplog.clear()
    team.consolidate(SharedWord())
    assert len(team.chains()) == (1 if due else 2)
