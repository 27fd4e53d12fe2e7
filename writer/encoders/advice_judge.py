"""A small encoder with a trained adapter, which says what a question calls for and where a need is stated."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from memory.advice.judgement import LABELS, Judgement, Probabilities, to_probabilities
from memory.advice.skimmer import Skimmer
from writer.encoders.adapted import OnDemand, load_adapted
from writer.encoders.embedder import THREADS, token_states

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WEIGHTS = Path(__file__).parent / "weights/advice_judge.npz"
SKIMMER_WEIGHTS = WEIGHTS.with_name("advice_skimmer.npz")
MOST_TOKENS = 128


class AdviceJudge:
    def __init__(self, path: Path = WEIGHTS) -> None:
        self._encoder = OnDemand(
            lambda: load_adapted(ENCODER, path, MOST_TOKENS), "Requests for advice get the ordinary answer."
        )

    @staticmethod
    @cache
    def skimmer(embedder: str) -> Skimmer:
        with np.load(SKIMMER_WEIGHTS) as stored:
            weights = {
                name: one.astype(np.float32) if one.dtype == np.float16 else one
                for name, one in stored.items()
            }
        return Skimmer(weights, embedder)

    def request(self, question: str) -> Probabilities:
        return self._read("requests", question).probabilities

    def statements(self, texts: Sequence[str]) -> list[Judgement]:
        with ThreadPoolExecutor(THREADS) as threads:
            return list(threads.map(lambda text: self._read("statements", text), texts))

    def _read(self, head: str, text: str) -> Judgement:
        encoder = self._encoder.get()
        encoding = encoder.tokenizer.encode(text)
        states = token_states(encoder.session, encoding)
        mean = states.mean(axis=0)
        whole = to_probabilities(encoder.head(f"heads.{head}", mean / np.linalg.norm(mean)))
        return Judgement(
            dict(zip(LABELS[head], whole.tolist(), strict=True)),
            [start for start, _ in encoding.offsets[1:-1]],
            to_probabilities(encoder.head("heads.tokens", states[1:-1])),
        )
