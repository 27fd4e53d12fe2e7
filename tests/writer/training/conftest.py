import pytest

from memory.chat.labelled import read_groups
from writer.training.examples import CHATS, split, with_records


@pytest.fixture(scope="session")
def sides():
    return split(with_records(read_groups(CHATS)))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tests.writer.training.models import save_tiny_model  # It needs the train extra.

    folder = tmp_path_factory.mktemp("tiny")
    save_tiny_model("llama", folder)
    return str(folder)
