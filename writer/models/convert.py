"""Turn a Hugging Face checkpoint into a quantised GGUF file, without PyTorch."""

import ctypes
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16, which checkpoints are stored in.
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from memory.errors import SaysoError
from writer.runtime.gpu import silence_llama

ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
UNROTATED_EVERY = 4  # llama.cpp takes each fourth layer of SmolLM3 to have no rotary positions.
QUANTISATIONS = {
    "F16": llama_cpp.LLAMA_FTYPE_MOSTLY_F16,
    "Q8_0": llama_cpp.LLAMA_FTYPE_MOSTLY_Q8_0,
    "Q4_K_M": llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M,
}


def convert(checkpoint: Path, target: Path, quantisation: str) -> None:
    """Write `target`, which appears only once it is whole."""
    if quantisation not in QUANTISATIONS:
        raise SaysoError(f"Unknown quantisation {quantisation!r}. Choose from {', '.join(QUANTISATIONS)}.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        full, quantised = Path(scratch, "full.gguf"), Path(scratch, "quantised.gguf")
        try:
            _write_f16(checkpoint, full)
        except (FileNotFoundError, KeyError, json.JSONDecodeError, SafetensorError) as error:
            raise SaysoError(f"{checkpoint} is not a complete model checkpoint: {error}") from error
        if quantisation == "F16":
            full.replace(target)
        else:
            _quantise(full, quantised, quantisation)
            quantised.replace(target)


def read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text(encoding="utf-8")))


def to_rotary_layout(name: str, weights: NDArray[Any], config: dict[str, Any]) -> NDArray[Any]:
    """Interleave the two halves of each Llama or SmolLM3 query and key head, as llama.cpp expects."""
    if config["model_type"] == "qwen2" or not (".q_proj." in name or ".k_proj." in name):
        return weights
    heads = config["num_attention_heads" if ".q_proj." in name else "num_key_value_heads"]
    halves = weights.reshape(heads, 2, weights.shape[0] // heads // 2, *weights.shape[1:])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def finish(output: gguf.GGUFWriter) -> None:
    output.write_header_to_file()
    output.write_kv_data_to_file()
    output.write_tensors_to_file()
    output.close()


def _write_f16(checkpoint: Path, target: Path) -> None:
    config = read_json(checkpoint / "config.json")
    if config["model_type"] not in ARCHITECTURES:
        raise SaysoError(
            f"Cannot convert a {config['model_type']} model: only Llama, Qwen2 and SmolLM3 are supported."
        )
    shards = sorted(checkpoint.glob("model*.safetensors"))
    if not shards:
        raise FileNotFoundError("it has no model.safetensors")
    output = gguf.GGUFWriter(target, config["model_type"], use_temp_file=True)
    _add_shape(output, config)
    _add_tokenizer(output, checkpoint, config)
    names = gguf.get_tensor_name_map(ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    for shard in shards:
        with safe_open(shard, framework="np") as tensors:
            for name in tensors.keys():  # noqa: SIM118  Not a dict.
                renamed = names.get_name(name, try_suffixes=(".weight", ".bias"))
                if renamed is None:
                    raise SaysoError(f"Cannot convert {checkpoint}: llama.cpp has no tensor like {name}.")
                weights = to_rotary_layout(name, tensors.get_tensor(name), config)
                output.add_tensor(renamed, weights.astype(np.float16 if weights.ndim > 1 else np.float32))
    finish(output)


def _add_shape(output: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if rope.get("rope_type", "default") != "default":
        raise SaysoError(f"Cannot convert a model with {rope['rope_type']} rotary scaling. Use a ready GGUF.")
    rotated = enumerate(config.get("no_rope_layers", ()), 1)
    if any(bool(flag) != bool(layer % UNROTATED_EVERY) for layer, flag in rotated):
        raise SaysoError("Cannot convert a model with other no_rope_layers than SmolLM3-3B's.")
    output.add_vocab_size(config["vocab_size"])
    output.add_context_length(config["max_position_embeddings"])
    output.add_embedding_length(config["hidden_size"])
    output.add_feed_forward_length(config["intermediate_size"])
    output.add_block_count(config["num_hidden_layers"])
    output.add_head_count(config["num_attention_heads"])
    output.add_head_count_kv(config["num_key_value_heads"])
    output.add_layer_norm_rms_eps(config["rms_norm_eps"])
    output.add_rope_freq_base(rope.get("rope_theta") or config.get("rope_theta", 10_000))
    output.add_file_type(gguf.LlamaFileType.MOSTLY_F16)


def _add_tokenizer(output: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(checkpoint / "tokenizer.json")
    splitting = json.dumps(tokenizer["pre_tokenizer"])
    if "ByteLevel" not in splitting:
        raise SaysoError(f"Cannot convert {checkpoint}: only byte-level BPE tokenizers are supported.")
    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    output.add_tokenizer_model("gpt2")
    if "Split" not in splitting:
        output.add_tokenizer_pre("smollm")
    else:
        output.add_tokenizer_pre("llama-bpe" if "{1,3}" in splitting else "qwen2")
    output.add_token_list(tokens)
    output.add_token_types(kinds)
    special = gguf.SpecialVocab(checkpoint, load_merges=True)
    # Unless told, llama.cpp starts every llama-bpe prompt with a token that SmolLM3 never saw there.
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(output, quiet=True)


def _quantise(source: Path, target: Path, quantisation: str) -> None:
    silence_llama()
    parameters = llama_cpp.llama_model_quantize_default_params()
    parameters.ftype = QUANTISATIONS[quantisation]
    if llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(parameters)):
        raise SaysoError(f"Could not quantise into {target.parent.parent}. Check that its disk has room.")
