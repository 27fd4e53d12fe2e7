"""Real storage and the real embedder for every test. Only the language model is ever scripted."""

import gc
from functools import cache

import pytest

from bot.config_file import load_settings
from memory.store import Memory
from tests.standins.slack import PROXY_VARIABLES
from writer.embedder import OnnxEmbedder
from writer.models.files import pull
from writer.reader.reader import CrossEncoder
from writer.saliency.filter import SaliencyFilter

OWN_VARIABLES = ("SAYSO_DATA", "SAYSO_MODEL", "SAYSO_CONFIG", "SAYSO_API_KEY", "SAYSO_REDIS_PASSWORD")
TOKENS = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "DISCORD_TOKEN")


@pytest.fixture(scope="session", autouse=True)
def loaded_once():
    """Loading the reader and the filter takes longer than most tests, and neither keeps any state."""
    gc.freeze()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bot.engine.CrossEncoder", cache(CrossEncoder))
        patch.setattr("writer.writer.SaliencyFilter", cache(SaliencyFilter))
        yield


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's tokens, config or data."""
    for name in (*OWN_VARIABLES, *TOKENS):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_proxy(monkeypatch):
    for name in PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def embedder():
    embedder = OnnxEmbedder()
    embedder.embed(["ready?"])
    return embedder


@pytest.fixture(scope="session")
def small_model():
    return pull("smollm2-135m", load_settings().models.folder)


@pytest.fixture
def memory(tmp_path, embedder):
    with Memory(tmp_path / "data", embedder) as opened:
        yield opened
