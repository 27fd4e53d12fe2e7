import asyncio
import threading
from types import SimpleNamespace

from bot.config import Settings
from bot.engine import Engine
from bot.service.warming import Warming
from memory.errors import SaysoError


class StuckReader:
    """Its download hangs until it is let go, and then fails."""

    def __init__(self):
        self.reached, self.let_go = threading.Event(), threading.Event()

    def read(self, query, passages):
        self.reached.set()
        self.let_go.wait()
        raise SaysoError("Could not download the reader.")


async def test_the_reader_loads_unasked_and_holds_up_nothing(tmp_path, embedder, monkeypatch, caplog):
    async def connected():
        return True

    monkeypatch.setattr("bot.engine.OnnxEmbedder", lambda name: embedder)
    reader, understood = StuckReader(), []
    with Engine(Settings(data=tmp_path / "data", answers={"advice": False})) as engine:
        engine.ranker.reader = reader
        monkeypatch.setattr(engine.ranker, "understand", understood.append)
        warming = Warming(engine)
        await warming.start_once_connected([SimpleNamespace(connected=connected)])
        assert await asyncio.to_thread(reader.reached.wait, 60)
    assert warming.thread.is_alive() and warming.thread.daemon
    reader.let_go.set()
    warming.thread.join()
    assert understood and "Could not download the reader." in caplog.text
