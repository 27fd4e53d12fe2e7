"""LoRA adapters between PEFT's layout and GGUF's, in which presets ship."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from writer.models.convert import ARCHITECTURES, finish, to_rotary_layout

Weights = Mapping[str, NDArray[Any]]  # Under PEFT's names.
_PREFIX = "base_model.model."


def write_adapter(weights: Weights, alpha: float, config: dict[str, Any], out: Path) -> None:
    names = _names(config)
    output = gguf.GGUFWriter(out, config["model_type"])
    output.add_type(gguf.GGUFType.ADAPTER)
    output.add_string(gguf.Keys.Adapter.TYPE, "lora")
    output.add_float32(gguf.Keys.Adapter.LORA_ALPHA, alpha)
    for name, matrix in weights.items():
        layer, _, side = name.removeprefix(_PREFIX).removesuffix(".weight").partition(".lora_")
        laid_out = to_rotary_layout(name, matrix, config) if side == "B" else matrix
        output.add_tensor(f"{names.get_name(layer)}.weight.lora_{side.lower()}", laid_out.astype(np.float16))
    finish(output)


def read_adapter(file: Path, config: dict[str, Any], layers: list[str]) -> tuple[Weights, float]:
    """The weights and their alpha. `layers` names the modules of the model that it tunes."""
    names, reader = _names(config), gguf.GGUFReader(file)
    by_gguf_name = {names.get_name(layer): layer for layer in layers}
    weights = {}
    for tensor in reader.tensors:
        layer, _, side = tensor.name.partition(".weight.lora_")
        name = f"{_PREFIX}{by_gguf_name[layer]}.lora_{side.upper()}.weight"
        matrix = np.array(tensor.data, dtype=np.float32)
        if side == "b":
            matrix = matrix[to_rotary_layout(name, np.arange(len(matrix)), config).argsort()]
        weights[name] = matrix
    return weights, float(reader.fields[gguf.Keys.Adapter.LORA_ALPHA].contents())


def _names(config: dict[str, Any]) -> gguf.TensorNameMap:
    return gguf.get_tensor_name_map(ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
