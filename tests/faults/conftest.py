import pytest

from tests.memory.team import Team


@pytest.fixture
def team(memory):
    return Team(memory)
