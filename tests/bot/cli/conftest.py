"""Runs `sayso` through its real entry point, in this process, with no terminal unless `typed` is given."""

import io
import json
import sys
from dataclasses import dataclass

import pytest

from bot.cli import main
from bot.config_file import load_settings
from bot.engine import Engine
from memory.types import GROUP
from memory.writing.loop import write_all
from tests.bot.cli.chat import CHAT, configure, save
from tests.scripted import ScriptedWriter


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that a refusal consists of."""
        assert self.status != 0
        assert self.out == ""
        [line] = self.err.splitlines()
        assert line.startswith("Error: ")
        return line


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def sayso(monkeypatch, capfd, embedder):
    configure()
    monkeypatch.setattr("bot.engine.OnnxEmbedder", _reusing(embedder))

    def run(*arguments, typed=None):
        monkeypatch.setattr(sys, "argv", ["sayso", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO() if typed is None else Terminal(typed))
        capfd.readouterr()
        with pytest.raises(SystemExit) as end:
            main()
        return Result(end.value.code or 0, *capfd.readouterr())

    return run


def _reusing(embedder):
    return lambda name: embedder if name == embedder.name else type(embedder)(name)


@pytest.fixture
def imported(sayso):
    assert sayso("import", save(CHAT)).status == 0


@pytest.fixture
def written(imported):
    writer = (
        ScriptedWriter()
        .on("I prefer cedar", "prefers cedar for the raised beds")
        .on("against cedar", "is against cedar for the raised beds")
        .on("prefer larch", "prefers larch for the raised beds", updates="prefers cedar")
        .on("plant sale", "the spring plant sale is on 9 May", owner=GROUP)
    )
    with Engine(load_settings()) as engine:
        assert sum(tally.added + tally.updated for tally in write_all(engine.memory, writer)) == 4
