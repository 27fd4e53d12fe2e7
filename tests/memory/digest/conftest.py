import pytest

from memory.store import Memory
from tests.memory.team import HashEmbedder


@pytest.fixture
def memory(tmp_path):
    """A digest reads no vectors."""
    with Memory(tmp_path / "data", HashEmbedder()) as opened:
        yield opened
