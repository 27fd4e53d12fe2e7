"""When consolidation runs, and what the real encoders join."""

import time
from contextlib import closing

import pytest

from bot.cli.writing import write_waiting
from bot.config import Settings
from bot.engine import Engine
from bot.service.writing import Writing
from memory.consolidation.loop import count_due
from memory.errors import SaysoError
from memory.types import GROUP
from tests.memory.team import ANA, BOB, Team

BOOKED = "The external audit is booked to start 17 March"
MOVED = "The external audit moves to 24 March"
OTHER = "The kitchen refit is booked to start 19 March"


@pytest.fixture
def team(tmp_path):
    # Any use of a language model would fail.
    with Engine(Settings(data=tmp_path / "data", models={"order": ["absent.gguf"]})) as engine:
        team = Team(engine.memory)
        team.engine = engine
        for days, account, text in ((2, BOB, MOVED), (9, ANA, BOOKED), (5, ANA, OTHER)):
            team.note(account, text, ts=time.time() - days * 86_400, owner=GROUP)
        yield team


def test_write_ends_by_consolidating_unless_it_is_off(team):
    team.engine.settings.writer.consolidate = False
    assert "Consolidation" not in write_waiting(team.engine)
    assert not Writing(team.engine).step()
    team.engine.settings.writer.consolidate = True
    assert "joined 1 " in write_waiting(team.engine)
    assert team.chains() == [[BOOKED, MOVED], [OTHER]]


def test_serve_writes_first_and_rests_consolidation_after_a_failure(team, monkeypatch, caplog):
    def fail(*arguments):
        raise SaysoError("No encoder.")

    team.engine.models.writer = team.writer
    team.say(ANA, "hello", ts=time.time() - 3600)
    with closing(Writing(team.engine)) as writing, monkeypatch.context() as patch:
        patch.setattr("writer.notes.duplicates.DuplicateJudge.same_matter", fail)
        assert writing.step()
        assert (team.waiting(), count_due(team.memory)) == (0, 4)
        assert not writing.step()
        assert not writing.step()
        assert caplog.text.count("No encoder.") == 1
    with closing(Writing(team.engine)) as writing:
        assert [writing.step(), writing.step()] == [True, False]
    assert count_due(team.memory) == 0
