"""What is built once and kept: that it is reused, and that the cache can never change a result."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from memory.storage.cache import KEPT_OF_A_KIND, cache_folder, cached
from writer.encoders import reader

PAIR = ("when is the sale?", ["The plant sale is on 9 May.", "I prefer cedar."])


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return cache_folder() / "built"


@pytest.fixture
def builds(own_cache):
    return []


@pytest.fixture
def square(builds):
    def of(number):
        def write(folder):
            builds.append(number)
            (folder / "value").write_text(str(number**2))

        return cached("squares", [str(number)], write, lambda folder: int((folder / "value").read_text()))

    return of


def test_it_is_built_once_for_each_source_and_again_if_damaged(square, builds, own_cache):
    assert [square(3), square(3), square(4)] == [9, 9, 16]
    for file in own_cache.glob("*/*/value"):
        file.write_text("{")
    assert [square(3), square(3)] == [9, 9]
    assert builds == [3, 4, 3]


def test_a_cache_that_cannot_be_written_costs_only_time(square, tmp_path):
    (tmp_path / "cache").touch()
    assert square(3) == 9


def test_a_failed_build_leaves_nothing(own_cache):
    def write(folder):
        (folder / "value").write_text("1")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("squares", [], write, lambda folder: (folder / "value").read_text())
    assert not list(own_cache.glob("*/*"))


def test_those_used_last_are_kept(square, builds, own_cache):
    for number in range(KEPT_OF_A_KIND):
        square(number)
    for folder in own_cache.glob("*/*"):
        os.utime(folder, (0, 0))
    for number in (0, 100, 101, 0):
        square(number)
    assert builds.count(0) == 1
    assert len(list(own_cache.glob("*/*"))) == KEPT_OF_A_KIND


def test_a_kept_graph_reads_alike_and_follows_its_adapter(own_cache, tmp_path, monkeypatch):
    adapter = shutil.copyfile(reader.WEIGHTS, tmp_path / "reader.npz")
    built = reader.CrossEncoder(adapter).read(*PAIR)
    with monkeypatch.context() as patch:
        patch.setattr("writer.encoders.bert.load_bert", lambda *_: pytest.fail("It was built again."))
        assert np.array_equal(reader.CrossEncoder(adapter).read(*PAIR), built)
    [weights] = own_cache.glob("encoders/*/weights")
    weights.write_bytes(weights.read_bytes()[:1000])
    assert np.array_equal(reader.CrossEncoder(adapter).read(*PAIR), built)
    with np.load(adapter) as stored:
        changed = {name: 0 * one if name.endswith(".up") else one for name, one in stored.items()}
    np.savez(adapter, **changed)
    assert not np.allclose(reader.CrossEncoder(adapter).read(*PAIR), built, atol=0.01)


def test_a_second_fast_answer_imports_no_builder_and_no_client(tmp_path):
    (tmp_path / "chat.csv").write_text(
        "id,channel,ts,speaker,text\n1,plot,2026-04-01,Ada,The sale is on 9 May."
    )
    script = """
import sys
from bot.cli import main
try:
    main()
finally:
    print(*sys.modules)
"""

    def imported(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-c", script, *arguments]
        return set(subprocess.check_output(command, text=True, env=environment).split())

    imported("import", "chat.csv")
    imported("ask", "--fast", "When is the sale?")
    slow = "aiohttp chromadb faker httpx huggingface_hub.file_download llama_cpp onnx redis scipy wordfreq"
    assert imported("ask", "--fast", "When is the sale?") & set(slow.split()) == set()
