"""Real storage and the real embedder for every test. Only the language model is ever scripted."""

import gc
import os
from contextlib import suppress
from functools import cache

import hypothesis
import pytest
from hypothesis.internal.conjecture import providers

from bot.config_file import load_settings
from memory.errors import SaysoError
from memory.query.separate import Ranking
from memory.store import Memory
from tests.standins.slack import PROXY_VARIABLES
from writer.annotator.annotator import ENCODER as ANNOTATOR_ENCODER
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.screen import TrainedScreen
from writer.encoders import advice_judge as judge
from writer.encoders import multilingual, picker
from writer.encoders.embedder import DEFAULT_EMBEDDER, WEIGHTS, OnnxEmbedder
from writer.encoders.entailment import ENCODER as ENTAILMENT_ENCODER
from writer.encoders.entailment import Entailment
from writer.encoders.reader import ENCODER, CrossEncoder
from writer.encoders.saliency import SaliencyFilter
from writer.models.files import pull
from writer.models.hub import CHECKPOINT, fetch_file
from writer.ranking.ranker import TrainedRanker

OWN_VARIABLES = ("SAYSO_DATA", "SAYSO_MODEL", "SAYSO_CONFIG", "SAYSO_API_KEY", "SAYSO_REDIS_PASSWORD")
TOKENS = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "DISCORD_TOKEN")
TERMINAL_VARIABLES = ("COLUMNS", "FORCE_COLOR", "TTY_COMPATIBLE")
ENCODER_FILES = {
    DEFAULT_EMBEDDER: ("tokenizer.json", WEIGHTS, "onnx/model.onnx"),  # The last is the filter's.
    ENCODER: ("tokenizer.json", "config.json", CHECKPOINT),
    picker.ENCODER: ("tokenizer.json", "config.json", CHECKPOINT),
    multilingual.ENCODER: ("tokenizer.json", "config.json", CHECKPOINT),
    ANNOTATOR_ENCODER: ("tokenizer.json", "config.json", CHECKPOINT),
    ENTAILMENT_ENCODER: ("tokenizer.json", "config.json", CHECKPOINT),
    judge.ENCODER: ("tokenizer.json", "config.json", CHECKPOINT),
}

hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("repeatable")


def pytest_configure():
    for name in TERMINAL_VARIABLES:  # Rich reads them on import, which is before any fixture.
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def loaded_once(annotator, screen):
    """Loading an encoder takes longer than most tests, and none keeps any state."""
    gc.freeze()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bot.engine.CrossEncoder", cache(CrossEncoder))
        patch.setattr("bot.engine.Entailment", cache(Entailment))
        patch.setattr("bot.engine.TrainedAnnotator", lambda: annotator)
        patch.setattr("bot.engine.TrainedScreen", lambda annotator: screen)
        patch.setattr("bot.engine.AdviceJudge", cache(judge.AdviceJudge))
        patch.setattr("writer.notes.writer.SaliencyFilter", cache(SaliencyFilter))
        yield


@pytest.fixture(scope="session", autouse=True)
def downloaded_first():
    """Otherwise a download counts against some test's deadline, and its progress lands in its output."""
    with suppress(SaysoError):  # Tests that need no encoder still run offline.
        for repository, names in ENCODER_FILES.items():
            for name in names:
                fetch_file(repository, name)


@pytest.fixture(scope="session", autouse=True)
def same_examples_each_time():
    """Even when seeded, Hypothesis draws on the literals of whichever modules earlier tests imported."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
        yield


@pytest.fixture(scope="module", autouse=True)
def no_leftovers():
    """An object can log as it is collected, which must not happen in the middle of another file's test."""
    gc.collect()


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
def annotator():
    return TrainedAnnotator()


@pytest.fixture(scope="session")
def entailment():
    return Entailment()


@pytest.fixture(scope="session")
def screen(annotator):
    return TrainedScreen(annotator)


@pytest.fixture(scope="session")
def ranking(annotator):
    return Ranking(TrainedRanker(annotator, CrossEncoder(), entailment=Entailment()))


@pytest.fixture(scope="session")
def small_model():
    return pull("smollm2-135m", load_settings().models.folder)


@pytest.fixture
def memory(tmp_path, embedder):
    with Memory(tmp_path / "data", embedder) as opened:
        yield opened


@pytest.fixture
def screened(tmp_path, embedder, screen):
    """A memory that holds back sensitive remarks, as the product's does."""
    with Memory(tmp_path / "screened", embedder, screen=screen) as opened:
        yield opened
