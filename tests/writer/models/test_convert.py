"""Conversion of a tiny checkpoint. The runtime's tests show that a converted SmolLM2 talks sense."""

import json
from contextlib import closing

import gguf
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from memory.errors import SaysoError
from writer.models.convert import convert
from writer.models.files import ModelFile
from writer.runtime.local import LocalModel
from writer.runtime.prompt import ModelError, Preamble

WIDTH, VOCABULARY = 32, 264
CONFIG = {
    "model_type": "llama",
    "vocab_size": VOCABULARY,
    "max_position_embeddings": 128,
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
    "rms_norm_eps": 1e-5,
}


@pytest.fixture
def checkpoint(tmp_path):
    folder = tmp_path / "checkpoint"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ab"]
    tokenizer = Tokenizer(models.BPE({piece: at for at, piece in enumerate(pieces)}, [("a", "b")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    tokenizer.add_special_tokens(["<|end|>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    numbered_rows = np.arange(WIDTH).repeat(WIDTH).reshape(WIDTH, WIDTH)
    layer = {f"self_attn.{part}_proj": numbered_rows for part in "qkvo"}
    layer |= {f"mlp.{part}_proj": numbered_rows for part in ("gate", "up", "down")}
    layer |= {f"{part}_layernorm": np.ones(WIDTH) for part in ("input", "post_attention")}
    tensors = {f"layers.0.{name}": weights for name, weights in layer.items()}
    tensors |= {"embed_tokens": np.ones((VOCABULARY, WIDTH)), "norm": np.ones(WIDTH)}
    stored = {f"model.{name}.weight": one.astype(ml_dtypes.bfloat16) for name, one in tensors.items()}
    save_file(stored, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize("quantisation", ["F16", "Q8_0"])
def test_queries_and_keys_are_interleaved_and_values_are_not(checkpoint, tmp_path, quantisation):
    convert(checkpoint, tmp_path / "out" / "tiny.gguf", quantisation)
    [file] = (tmp_path / "out").iterdir()
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(file).tensors}

    def first_head(part):
        tensor = tensors[f"blk.0.attn_{part}.weight"]
        assert tensor.tensor_type.name == quantisation
        return gguf.dequantize(tensor.data, tensor.tensor_type)[:8, 0].round().tolist()

    assert first_head("q") == first_head("k") == [0, 4, 1, 5, 2, 6, 3, 7]
    assert first_head("v") == list(range(8))


def test_a_template_in_its_own_file_is_kept_and_no_start_token_is_added(checkpoint, tmp_path):
    (checkpoint / "tokenizer_config.json").write_text('{"bos_token": null, "eos_token": "<|end|>"}')
    (checkpoint / "chat_template.jinja").write_text("{{ enable_thinking }}")
    convert(checkpoint, tmp_path / "tiny.gguf", "F16")
    assert gguf.GGUFReader(tmp_path / "tiny.gguf").fields["tokenizer.ggml.add_bos_token"].contents() is False
    with closing(LocalModel(ModelFile("tiny", tmp_path / "tiny.gguf"), threads=1)) as model:
        assert b"".join(map(model.context.piece, model.template.tokens(Preamble(""), "hi"))) == b"False"


def test_llama_cpp_loads_the_result_and_a_base_model_is_refused(checkpoint, tmp_path):
    convert(checkpoint, tmp_path / "tiny.gguf", "Q8_0")
    with pytest.raises(ModelError, match="no chat template"):
        LocalModel(ModelFile("tiny", tmp_path / "tiny.gguf"), gpu_layers=0, threads=1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", "{", "not a complete model checkpoint"),
        ("config.json", json.dumps(CONFIG | {"model_type": "mamba"}), "only Llama, Qwen2 and"),
        ("config.json", json.dumps(CONFIG | {"no_rope_layers": [0]}), "no_rope_layers"),
        ("config.json", json.dumps(CONFIG | {"rope_scaling": {"rope_type": "yarn"}}), "yarn rotary scaling"),
        ("tokenizer.json", '{"pre_tokenizer": null}', "byte-level BPE"),
        ("model.safetensors", "cut short", "not a complete model checkpoint"),
    ],
    ids=[
        "broken config",
        "architecture",
        "unrotated layers",
        "rotary scaling",
        "tokenizer",
        "broken weights",
    ],
)
def test_a_bad_checkpoint_leaves_no_file(checkpoint, tmp_path, name, content, cause):
    (checkpoint / name).write_text(content)
    with pytest.raises(SaysoError, match=cause):
        convert(checkpoint, tmp_path / "out" / "tiny.gguf", "Q8_0")
    assert not list((tmp_path / "out").iterdir())
