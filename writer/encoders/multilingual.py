"""A sentence encoder for some fifty languages. Its vocabulary, four fifths of its size, stays on disk."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from safetensors import safe_open

from memory.types import Vectors
from writer.encoders.embedder import each_alone, load_tokenizer
from writer.encoders.graphs import WORD_TABLE, load_graph
from writer.models.hub import CHECKPOINT, fetch_file

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_TOKENS = 128
LANGUAGES = frozenset(
    """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb
    nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh""".split()  # noqa: SIM905
)


class MultilingualEncoder:
    def __init__(self) -> None:
        self._session, _ = load_graph(ENCODER, leave_out=WORD_TABLE)
        self._tokenizer = load_tokenizer(ENCODER, MOST_TOKENS)
        self._file = safe_open(fetch_file(ENCODER, CHECKPOINT), "numpy")
        self._table = self._file.get_slice(WORD_TABLE)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array(each_alone(self._embed, [self._tokenizer.encode(text) for text in texts]))

    def _embed(self, encoding: Any) -> Vectors:
        ids = np.array([encoding.ids], np.int64)
        words = np.concatenate([self._table[id_ : id_ + 1] for id_ in encoding.ids])
        inputs = {"input_ids": ids, "token_type_ids": np.zeros_like(ids), "words": words[None]}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
