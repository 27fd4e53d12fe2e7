import json
import shutil

import ml_dtypes
import numpy as np
import pytest
from httpx import HTTPStatusError, Response
from safetensors.numpy import load_file, save_file

from memory.errors import SaysoError
from writer.encoders.embedder import DEFAULT_EMBEDDER, WEIGHTS, OnnxEmbedder
from writer.models import hub

BERT = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ("config.json", "tokenizer.json", hub.CHECKPOINT)
TEXTS = [
    "+1",
    "I prefer cedar for the raised beds.",
    "Größe? 予算は足りない 🌱",
    "who waters the beans " * 99,
]


@pytest.fixture(scope="module")
def downloaded():
    return [hub.fetch_file(BERT, name) for name in FILES][-1].parent


@pytest.fixture(scope="module")
def vectors(downloaded):
    return OnnxEmbedder(BERT).embed(TEXTS)


@pytest.fixture
def folder(downloaded, tmp_path):
    (tmp_path / "own").mkdir()
    for name in FILES:
        shutil.copyfile(downloaded / name, tmp_path / "own" / name)
    return tmp_path / "own"


@pytest.fixture
def no_requests(downloaded, embedder, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda *names, revision: pytest.fail(f"Asked the hub for {names}.")
    )


def reconfigure(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def refusal(name):
    with pytest.raises(SaysoError) as raised:
        OnnxEmbedder(str(name)).embed(["ready?"])
    [line] = str(raised.value).splitlines()
    return line


def test_a_converted_checkpoint_agrees_with_pytorch(downloaded, vectors):
    import torch
    from tokenizers import Tokenizer
    from transformers import BertModel

    model, tokenizer = BertModel.from_pretrained(downloaded), Tokenizer.from_file(str(downloaded / FILES[1]))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    for text, vector in zip(TEXTS, vectors, strict=True):
        with torch.no_grad():
            expected = model(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state[0].mean(0).numpy()
        assert vector @ expected / np.linalg.norm(expected) > 0.98, text


@pytest.mark.parametrize("name", [DEFAULT_EMBEDDER, BERT])
def test_a_downloaded_embedder_needs_no_request_and_a_vector_ignores_its_batch(no_requests, name):
    embedder = OnnxEmbedder(name)
    together = embedder.embed(TEXTS)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    assert together[1] == pytest.approx(embedder.embed(TEXTS[1:2])[0], abs=1e-6)


def test_a_folder_may_hold_an_old_short_or_16_bit_checkpoint(no_requests, folder, vectors, monkeypatch):
    weights = load_file(folder / hub.CHECKPOINT)
    places = "embeddings.position_embeddings.weight"
    weights[places] = weights[places][:64]
    old = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): one
        for name, one in weights.items()
    }
    save_file({name: one.astype(ml_dtypes.bfloat16) for name, one in old.items()}, folder / hub.CHECKPOINT)
    reconfigure(folder, max_position_embeddings=64)
    monkeypatch.setenv("HOME", str(folder.parent))
    assert OnnxEmbedder("~/own").embed(TEXTS)[1] @ vectors[1] > 0.98


@pytest.mark.parametrize(
    "name", ["", "./absent", "/absent/folder", "~nobody-at-all/x", "a/b/c", "a b", "a/b--c"]
)
def test_a_name_that_is_no_folder_and_no_repository_asks_nothing_of_the_hub(no_requests, name):
    assert "neither a folder nor a repository" in refusal(name)


@pytest.mark.parametrize(("status", "cause"), [(404, "Check models.embedder"), (401, "HTTP 401")])
def test_a_repository_that_the_hub_lacks(monkeypatch, status, cause):
    def download(repository, name, revision):
        raise HTTPStatusError("", request=None, response=Response(status))

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    line = refusal("allotment/absent")
    assert "allotment/absent" in line
    assert cause in line


@pytest.mark.parametrize("name", FILES)
def test_a_folder_with_a_file_damaged_or_missing(no_requests, folder, name):
    (folder / name).write_text("{")
    assert f"{folder} is damaged" in refusal(folder)
    (folder / name).unlink()
    assert name in refusal(folder)


@pytest.mark.parametrize("change", [{"model_type": "mpnet"}, {"position_embedding_type": "relative_key"}])
def test_another_architecture_is_refused(no_requests, folder, change):
    reconfigure(folder, **change)
    assert "not a plain BERT" in refusal(folder)


def test_a_damaged_download_names_all_that_must_be_deleted(no_requests, tmp_path, monkeypatch):
    download = tmp_path / "models--allotment--seeds"
    snapshot = download / "snapshots" / "abc"
    (snapshot / "onnx").mkdir(parents=True)
    for name in ("tokenizer.json", WEIGHTS):
        (snapshot / name).write_text("{")
    (download / "refs").mkdir()
    (download / "refs/main").write_text("abc")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert f"{download} is damaged. Delete it" in refusal("allotment/seeds")
