"""A sentence encoder with a small trained adapter, which reads each message in its context."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from memory.chat.mentions import mentions_of
from memory.errors import SaysoError
from memory.language.text import LINK, shorten
from memory.types import Vectors
from memory.writing.job import Item
from writer.encoders.embedder import THREADS, load_tokenizer, token_states
from writer.encoders.graphs import onnx_session
from writer.encoders.labels import Label
from writer.models.hub import fetch_file

WEIGHTS = Path(__file__).parent / "weights/saliency.npz"
MOST_TOKENS = 112
_SOMEONE = "john"  # Every colleague's name reads the same, so the filter learns nothing about any one name.


@dataclass(frozen=True)
class Saliency:
    probabilities: dict[Label, float]
    needs_context: float  # How likely it is that a record must take words from an earlier message.
    matter: Vectors  # Near for messages on the same matter, however terse.


def to_pair(item: Item) -> tuple[str, str]:
    """The message and its context, as the encoder sees them in training and in serving."""
    said = LINK.sub("link", item.passage.said)
    for person in item.named:
        for mention in reversed(mentions_of(person, said)):
            said = said[: mention.start] + _SOMEONE + said[mention.end :]
    earlier = item.parents[::-1] or item.previous[::-1]
    context = " ".join(
        ("me: " if one.message.person == item.message.person else "they: ")
        + shorten(LINK.sub("link", one.said), length)
        for one, length in zip(earlier, (170 if item.parents else 110, 80), strict=False)
    )
    return shorten(said, 320), f"{'reply' if item.parents else 'after'} {context}"


class SaliencyFilter:
    def __init__(self, path: Path = WEIGHTS) -> None:
        try:
            with np.load(path) as stored:
                self._about = json.loads(str(stored["about"]))
                self.weights = {name: stored[name].astype(np.float32) for name in stored if name != "about"}
        except (OSError, ValueError, KeyError) as error:
            raise SaysoError(f"{path} is not a filter made by `sayso train filter`.") from error
        self.languages: list[str] = self._about["languages"]
        # Always the encoder that it was trained on, whichever embedder the search uses.
        self._tokenizer = load_tokenizer(self._about["encoder"], MOST_TOKENS)
        self._session = onnx_session(_adapted_encoder(self._about["encoder"], self.weights), THREADS)

    def read(self, item: Item) -> Saliency:
        encoding = self._tokenizer.encode(*to_pair(item))
        states = token_states(self._session, encoding)
        own = states[np.array(encoding.type_ids) == 0].mean(axis=0)
        logits = self.weights["head.weight"] @ own + self.weights["head.bias"]
        probabilities = np.exp(logits[:-1] - np.logaddexp.reduce(logits[:-1]))
        matter = states.mean(axis=0)
        return Saliency(
            dict(zip(Label, probabilities.tolist(), strict=True)),
            sigmoid(logits[-1]),
            matter / np.linalg.norm(matter),
        )


def sigmoid(logit: Any) -> float:
    return float(1 / (1 + np.exp(-logit)))


def _adapted_encoder(repository: str, weights: Mapping[str, Vectors]) -> bytes:
    """The published encoder, with the adapter's low-rank changes added to its matrices."""
    import onnx

    model = onnx.load(fetch_file(repository, "onnx/model.onnx"))
    matrices = {matrix.name: matrix for matrix in model.graph.initializer}
    unused = {name.removesuffix(".down") for name in weights if name.endswith(".down")}
    for node in model.graph.node:
        layer = node.name.strip("/").removesuffix("/MatMul").replace("/", ".")
        if node.op_type == "MatMul" and layer in unused:
            matrix = matrices[node.input[1]]
            change = weights[f"{layer}.up"] @ weights[f"{layer}.down"]
            matrix.raw_data = (onnx.numpy_helper.to_array(matrix) + change.T).tobytes()
            unused.remove(layer)
    if unused:
        raise SaysoError(f"The filter does not fit this copy of {repository}. Run `sayso train filter`.")
    return bytes(model.SerializeToString())
