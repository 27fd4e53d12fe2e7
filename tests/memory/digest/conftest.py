import pytest

from memory.store import Memory
from tests.keyword_screen import KeywordScreen
from tests.memory.team import HashEmbedder, Team
from tests.scripted_annotator import ScriptedAnnotator


@pytest.fixture
def memory(tmp_path):
    """A digest reads no vectors."""
    with Memory(
        tmp_path / "data", HashEmbedder(), screen=KeywordScreen("surgery", "asthma", "is sick", "am sick")
    ) as opened:
        yield opened


@pytest.fixture
def team(memory):
    team = Team(memory)
    team.annotator = ScriptedAnnotator()
    return team
