"""Finding and fetching models. The hub's client is replaced, so nothing is downloaded."""

import json
import logging
from pathlib import Path

import httpx
import pytest

from memory.errors import SaysoError
from writer.models import hub
from writer.models.files import ModelFile, first_available, on_disk, pull
from writer.models.presets import APACHE, DEFAULT_MODELS, PRESETS


class Hub:
    def __init__(self):
        self.offered, self.cached, self.asked = set(), set(), []
        self.refusal = 403

    def download(self, repository, name=None, **options):
        self.asked.append(name or repository)
        if name not in self.offered:
            raise OSError("refused") from httpx.HTTPStatusError(
                "", request=None, response=httpx.Response(self.refusal)
            )
        self.cached.add(name)
        return name


@pytest.fixture(autouse=True)
def remote(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "writer")
    fake = Hub()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fake.download)
    monkeypatch.setattr("huggingface_hub.snapshot_download", fake.download)
    monkeypatch.setattr(hub, "cached_file", lambda _, name: Path(name) if name in fake.cached else None)
    return fake


def test_a_model_that_cannot_be_fetched_is_passed_over_aloud(tmp_path, caplog):
    fallback = tmp_path / "smollm2-1.7b-q4_k_m.gguf"
    fallback.touch()
    assert first_available(DEFAULT_MODELS, tmp_path) == ModelFile("smollm2-1.7b", fallback)
    assert "Passing over qwen2.5-3b. Could not download" in caplog.text
    assert "HTTP 403" in caplog.text


def test_the_first_that_can_be_fetched_beats_a_later_one_on_disk(tmp_path, remote, caplog):
    (tmp_path / "smollm2-1.7b-q4_k_m.gguf").touch()
    remote.offered = set(PRESETS["qwen2.5-3b"].files)
    assert first_available(DEFAULT_MODELS, tmp_path).name == "qwen2.5-3b"
    assert "no commercial use" in caplog.text
    first_available(DEFAULT_MODELS, tmp_path)
    assert len(remote.asked) == 1


def test_when_none_can_be_had_the_last_failure_is_raised(tmp_path):
    with pytest.raises(SaysoError, match="Could not download HuggingFaceTB/SmolLM2-135M"):
        first_available(["absent.gguf", "smollm2-135m"], tmp_path)
    assert on_disk("smollm2-135m", tmp_path) is None


def test_a_split_model_needs_every_part_and_fetches_only_the_missing_one(tmp_path, remote):
    first, second = PRESETS["qwen2.5-7b"].files
    remote.cached, remote.offered = {first}, {second}
    assert on_disk("qwen2.5-7b", tmp_path) is None
    assert pull("qwen2.5-7b", tmp_path).path == Path(first)
    assert remote.asked == [second]


def test_a_checkpoint_is_fetched_by_name_from_a_mirror_that_cannot_list_it(remote):
    remote.refusal, remote.offered = 404, {"config.json", "tokenizer.json", "tokenizer_config.json"}
    with pytest.raises(SaysoError, match=r"owner/model/model\.safetensors \(HTTP 404\)"):
        hub.fetch_checkpoint("owner/model")
    remote.offered.add("model.safetensors")
    assert hub.fetch_checkpoint("owner/model") == Path()
    assert remote.cached == remote.offered


def test_such_a_mirror_gives_shards_by_their_index_and_a_template_in_its_own_file(remote):
    shards = {"a": "model-1.safetensors", "b": "model-2.safetensors", "c": "model-2.safetensors"}
    Path(hub.INDEX).write_text(json.dumps({"weight_map": shards}))
    remote.refusal, remote.offered = 404, {"config.json", "tokenizer.json", "tokenizer_config.json"}
    remote.offered |= {hub.INDEX, hub.TEMPLATE, *shards.values()}
    hub.fetch_checkpoint("owner/model")
    assert remote.cached == remote.offered


def test_any_gguf_path_works_and_a_typo_asks_nothing_of_the_hub(tmp_path, remote, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.gguf").touch()
    assert pull("~/mine.gguf", tmp_path) == ModelFile("mine.gguf", tmp_path / "mine.gguf")
    with pytest.raises(SaysoError, match="neither a file nor a preset"):
        pull("qwen2.5-3", tmp_path)
    assert not remote.asked


def test_only_the_default_is_research_only():
    assert [name for name, preset in PRESETS.items() if preset.licence != APACHE] == [DEFAULT_MODELS[0]]


def test_the_base_of_a_bundled_adapter_is_fetched_at_its_own_revision(monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda repository, revision, **options: revision or "main"
    )
    [tuned] = [preset for preset in PRESETS.values() if preset.base]
    assert len(hub.fetch_checkpoint(PRESETS[tuned.base].repository).name) == 40
