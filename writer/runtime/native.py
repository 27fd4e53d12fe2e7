"""A thin, typed layer over llama.cpp's C API: one model, and one context of many sequences."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from writer.runtime.gpu import silence_llama
from writer.runtime.prompt import ModelError, NoRoomError

BATCH_TOKENS = 512
Logits = NDArray[np.float32]
_NO_DEVICES = (ctypes.c_void_p * 1)()  # A list that ends at once.


class Context:
    """Not thread-safe: only the model worker calls it."""

    vocabulary: llama_cpp.llama_vocab_p

    def __init__(self, path: Path, *, tokens: int, sequences: int, gpu_layers: int, threads: int) -> None:
        silence_llama()
        llama_cpp.llama_backend_init()
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx, settings.n_seq_max, settings.kv_unified = tokens, sequences, True
        settings.n_batch = settings.n_ubatch = BATCH_TOKENS
        settings.n_threads = settings.n_threads_batch = threads or _physical_cores()
        if not self._load(path, gpu_layers, settings):
            if gpu_layers:
                raise NoRoomError(f"Could not load {path} with {gpu_layers} layers on the GPU.")
            raise ModelError(
                f"Could not load {path}: it is damaged, not a GGUF model, or too large for memory. "
                "Delete it and run `sayso models pull`, or choose another model."
            )
        self.vocabulary = llama_cpp.llama_model_get_vocab(self.model)
        self.vocabulary_size = llama_cpp.llama_vocab_n_tokens(self.vocabulary)
        # A recurrent state cannot be cut back to a position, so only whole sequences can be copied.
        self.copies_prefixes = not (
            llama_cpp.llama_model_is_recurrent(self.model) or llama_cpp.llama_model_is_hybrid(self.model)
        )
        self._adapter: llama_cpp.llama_adapter_lora_p | None = None
        self._cache = llama_cpp.llama_get_memory(self._context)
        self._batch = llama_cpp.llama_batch_init(BATCH_TOKENS, 0, 1)

    def _load(self, path: Path, layers: int, settings: llama_cpp.llama_context_params) -> bool:
        parameters = llama_cpp.llama_model_default_params()
        parameters.n_gpu_layers = layers
        if not layers:  # Or llama.cpp would still send large batches to the GPU.
            parameters.devices = ctypes.addressof(_NO_DEVICES)
        # GCC 12 optimises away the set-up of Intel's AMX tiles, and the first batch then crashes.
        parameters.use_extra_bufts = b"AMX" not in llama_cpp.llama_print_system_info()
        model = llama_cpp.llama_model_load_from_file(os.fsencode(path), parameters)
        if not model:
            return False
        context = llama_cpp.llama_init_from_model(model, settings)
        if not context:
            llama_cpp.llama_model_free(model)
            return False
        self.model, self._context = model, context
        return True

    def load_adapter(self, path: Path) -> None:
        self._adapter = llama_cpp.llama_adapter_lora_init(self.model, os.fsencode(path))
        if not self._adapter:
            raise ModelError(f"Could not load the adapter {path}. Install Sayso again.")

    def use_adapter(self, used: bool) -> None:
        if self._adapter:
            adapters = (llama_cpp.llama_adapter_lora_p_ctypes * 1)(self._adapter)  # type: ignore[misc]
            llama_cpp.llama_set_adapters_lora(self._context, adapters, int(used), (ctypes.c_float * 1)(1))

    def evaluate(self, runs: Sequence[tuple[int, int, Sequence[int]]]) -> list[Logits]:
        """Feed (sequence, position, tokens) runs together, and return the logits after each."""
        rows = [
            (sequence, position + offset, token, offset == len(tokens) - 1)
            for sequence, position, tokens in runs
            for offset, token in enumerate(tokens)
        ]
        starts = range(0, len(rows), BATCH_TOKENS)
        return [logits for start in starts for logits in self._decode(rows[start : start + BATCH_TOKENS])]

    def _decode(self, rows: Sequence[tuple[int, int, int, bool]]) -> list[Logits]:
        batch = self._batch
        for at, (sequence, position, token, last) in enumerate(rows):
            batch.token[at], batch.pos[at], batch.logits[at] = token, position, last
            batch.n_seq_id[at], batch.seq_id[at][0] = 1, sequence
        batch.n_tokens = len(rows)
        if status := llama_cpp.llama_decode(self._context, batch):
            raise RuntimeError(f"llama.cpp could not evaluate a batch (status {status})")
        wanted = (llama_cpp.llama_get_logits_ith(self._context, at) for at, row in enumerate(rows) if row[3])
        return [np.ctypeslib.as_array(row, (self.vocabulary_size,)).copy() for row in wanted]

    def works_at_full_load(self) -> bool:
        """A GPU runs out of memory only once it has work. Metal says so at the batch after."""
        try:
            self.evaluate([(0, 0, [0] * BATCH_TOKENS)])
            self.evaluate([(0, BATCH_TOKENS, [0])])
        except RuntimeError:
            return False
        self.clear(0)
        return True

    def copy(self, source: int, target: int, length: int) -> None:
        llama_cpp.llama_memory_seq_cp(self._cache, source, target, 0, length)

    def clear(self, sequence: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._cache, sequence, -1, -1)

    def tokenize(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (llama_cpp.llama_token * (len(data) + 2))()
        count = llama_cpp.llama_tokenize(self.vocabulary, data, len(data), tokens, len(tokens), False, True)
        return list(tokens[:count])

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(512)
        length = llama_cpp.llama_token_to_piece(self.vocabulary, token, buffer, len(buffer), 0, True)
        return buffer.raw[:length]

    def ends_reply(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self.vocabulary, token))

    def is_special(self, token: int) -> bool:
        special = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
        return bool(llama_cpp.llama_vocab_get_attr(self.vocabulary, token) & special)

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._context)
        llama_cpp.llama_model_free(self.model)


class Grammar:
    """A GBNF grammar's state. It is asked about single tokens, since masking a whole vocabulary is slow."""

    def __init__(self, context: Context, rules: str) -> None:
        self._sampler = llama_cpp.llama_sampler_init_grammar(context.vocabulary, rules.encode(), b"root")
        if not self._sampler:
            raise ValueError("the grammar does not parse")

    def permits(self, token: int) -> bool:
        candidate = llama_cpp.llama_token_data(token, 0.0, 0.0)
        candidates = llama_cpp.llama_token_data_array(ctypes.pointer(candidate), 1, -1, False)
        llama_cpp.llama_sampler_apply(self._sampler, ctypes.byref(candidates))
        return bool(np.isfinite(candidate.logit))

    def accept(self, token: int) -> None:
        llama_cpp.llama_sampler_accept(self._sampler, token)

    def close(self) -> None:
        llama_cpp.llama_sampler_free(self._sampler)


def _physical_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Larger machines mostly count two threads a core, and llama.cpp slows down when it uses both.
    return usable if usable <= 4 else max(4, usable // 2)
