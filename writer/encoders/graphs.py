"""Running ONNX graphs. One that is built from a checkpoint is built once, and kept in the cache folder."""

from pathlib import Path
from typing import Any

import numpy as np

from memory.storage.cache import cached, stamp
from memory.types import Vectors
from writer.models.hub import CHECKPOINT, fetch_file

WORD_TABLE = "embeddings.word_embeddings.weight"
_GRAPH, _HEADS = "graph.onnx", "heads.npz"
_BUILDERS = (Path(__file__), Path(__file__).with_name("bert.py"))


def onnx_session(model: str | bytes, threads: int = 1) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    # Idle threads that spin would take the cores from the language model.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _read_numbers(path: Path) -> dict[str, Vectors]:
    with np.load(path) as stored:
        return {name: one.astype(np.float32) for name, one in stored.items() if one.dtype.kind != "U"}


def load_graph(
    repository: str, adapter: Path | None = None, leave_out: str = ""
) -> tuple[Any, dict[str, Vectors]]:
    """A session for a BERT checkpoint with the adapter merged in, and the weights of its heads."""

    def write(folder: Path) -> None:
        from writer.encoders.bert import load_bert, save_onnx  # A later start is spared onnx.

        config, weights = load_bert(repository, leave_out)
        trained = _read_numbers(adapter) if adapter else {}
        for layer in (name.removesuffix(".up") for name in trained if name.endswith(".up")):
            weights[f"{layer}.weight"] += trained[f"{layer}.up"] @ trained[f"{layer}.down"]
        save_onnx(config, weights, folder / _GRAPH)
        heads: dict[str, Any] = {
            name: one for name, one in (weights | trained).items() if name.startswith(("pooler", "head"))
        }
        np.savez(folder / _HEADS, **heads)

    def read(folder: Path) -> tuple[Any, dict[str, Vectors]]:
        heads = _read_numbers(folder / _HEADS)
        return onnx_session(str(folder / _GRAPH)), heads

    small = [fetch_file(repository, "config.json"), *_BUILDERS, *filter(None, [adapter])]
    checkpoint = stamp(fetch_file(repository, CHECKPOINT))
    return cached("encoders", [checkpoint, leave_out, *map(Path.read_bytes, small)], write, read)
