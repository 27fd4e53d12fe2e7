"""A BERT or RoBERTa encoder from its safetensors checkpoint, as an 8-bit ONNX graph. It needs no PyTorch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches NumPy to read bfloat16.
import numpy as np
from onnx import TensorProto, helper, numpy_helper, save_model
from safetensors import safe_open

from memory.errors import SaysoError
from memory.types import Vectors
from writer.encoders.graphs import WORD_TABLE
from writer.models.hub import CHECKPOINT, fetch_file

_FUSED = "com.microsoft"  # onnxruntime's own operators.
_PLACES = "embeddings.position_embeddings.weight"
_RENAMED = {
    "Norm.gamma": "Norm.weight",  # The oldest checkpoints' names.
    "Norm.beta": "Norm.bias",
    "classifier.dense": "pooler.dense",  # RoBERTa's classifier is BERT's pooler and a head.
    "classifier.out_proj": "head",
}


def load_bert(repository: str, leave_out: str = "") -> tuple[dict[str, Any], dict[str, Vectors]]:
    """The configuration and the weights."""
    config = json.loads(fetch_file(repository, "config.json").read_bytes())
    family, places = config.get("model_type"), config.get("position_embedding_type") or "absolute"
    if family not in ("bert", "roberta") or (config.get("hidden_act"), places) != ("gelu", "absolute"):
        raise SaysoError(f"{repository} is not a plain BERT model, and has no quantised ONNX weights.")
    with safe_open(fetch_file(repository, CHECKPOINT), "numpy") as file:
        stored = {name: file.get_tensor(name) for name in {*file.keys()} - {leave_out}}
    weights = {_usual_name(name): np.require(one, np.float32, "W") for name, one in stored.items()}
    if family == "roberta":  # It counts positions from after the padding token's id.
        weights[_PLACES] = weights[_PLACES][config["pad_token_id"] + 1 :]
    return config, weights


def _usual_name(name: str) -> str:
    for theirs, ours in _RENAMED.items():
        name = name.replace(theirs, ours)
    return name.removeprefix("bert.").removeprefix("roberta.")


def save_onnx(config: Mapping[str, Any], weights: Mapping[str, Vectors], path: Path) -> None:
    """A graph from one unpadded text's tokens to their states. With no `WORD_TABLE`, it takes their rows."""
    graph = _Graph(weights, config["layer_norm_eps"])
    states = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        states = graph.layer(f"encoder.layer.{layer}", states, config["num_attention_heads"])
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    if WORD_TABLE not in weights:
        inputs.append(helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", "width"]))
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    # In a file of their own, the weights are mapped into memory, and not parsed and copied.
    save_model(model, path, save_as_external_data=True, location="weights")


class _Graph:
    def __init__(self, weights: Mapping[str, Vectors], epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def embeddings(self) -> str:
        kinds, places = (
            self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("token_type", "position")
        )
        word = "words"
        if WORD_TABLE in self._weights:
            # A multilingual vocabulary is most of its model, so it is kept at half size.
            rows = self._add("Gather", self._weights[WORD_TABLE].astype(np.float16), "input_ids")
            word = self._add("Cast", rows, to=TensorProto.FLOAT)
        place = self._add("Slice", places, np.array([0]), self._add("Shape", "input_ids", start=1))
        kind = self._add("Gather", kinds, "token_type_ids")
        return self._normalised("embeddings", self._add("Add", word, place), kind)

    def layer(self, name: str, states: str, heads: int) -> str:
        parts = [self._linear(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value")]
        attended = self._add("MultiHeadAttention", *parts, domain=_FUSED, num_heads=heads)
        attended = self._linear(f"{name}.attention.output.dense", attended)
        states = self._normalised(f"{name}.attention.output", attended, states)
        wide = self._add("Gelu", self._linear(f"{name}.intermediate.dense", states), domain=_FUSED)
        return self._normalised(f"{name}.output", self._linear(f"{name}.output.dense", wide), states)

    def _linear(self, name: str, states: str) -> str:
        matrix = self._weights[f"{name}.weight"].T
        # Seven bits, since the 8-bit product overflows on processors without VNNI.
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / 63
        whole = np.round(matrix / scale).astype(np.int8)
        bias = self._weights[f"{name}.bias"]
        return self._add("DynamicQuantizeMatMul", states, whole, scale, "", bias, domain=_FUSED)

    def _normalised(self, name: str, states: str, skipped: str) -> str:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._add(
            "SkipLayerNormalization", states, skipped, scale, shift, domain=_FUSED, epsilon=self._epsilon
        )

    def _add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name
