"""A thin, typed layer over llama.cpp's C API: one model, and one context of many sequences."""

import ctypes
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from writer.runtime.prompt import ModelError

logger = logging.getLogger(__name__)

BATCH_TOKENS = 512
Logits = NDArray[np.float32]


def silence_llama() -> None:
    # Its log can quote prompts, and our own errors name the cause.
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)


def gpu_available() -> bool:
    silence_llama()
    return bool(llama_cpp.llama_supports_gpu_offload())


def layer_counts(wanted: int, total: int) -> list[int]:
    """The GPU layer counts to try in turn. A negative `wanted` means as many as fit."""
    if wanted >= 0:
        return [wanted]
    return sorted({total * eighths // 8 for eighths in range(9)}, reverse=True)


class Context:
    """Not thread-safe: only the model worker calls it."""

    def __init__(self, path: Path, *, tokens: int, sequences: int, gpu_layers: int, threads: int) -> None:
        silence_llama()
        llama_cpp.llama_backend_init()
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx, settings.n_seq_max, settings.kv_unified = tokens, sequences, True
        settings.n_batch = settings.n_ubatch = BATCH_TOKENS
        settings.n_threads = settings.n_threads_batch = threads or _physical_cores()
        for layers in layer_counts(gpu_layers, _layers_of(path)) if gpu_available() else [0]:
            if self._load(path, layers, settings):
                self.gpu_layers = layers
                break
        else:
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

    vocabulary: llama_cpp.llama_vocab_p

    def _load(self, path: Path, layers: int, settings: llama_cpp.llama_context_params) -> bool:
        parameters = llama_cpp.llama_model_default_params()
        parameters.n_gpu_layers = layers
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
        """Feed (sequence, position, tokens) runs in one batch, and return the logits after each."""
        batch, size, last_rows = self._batch, 0, []
        for sequence, position, tokens in runs:
            for offset, token in enumerate(tokens):
                if size == BATCH_TOKENS:
                    raise ValueError("too many tokens for one batch")
                batch.token[size], batch.pos[size], batch.logits[size] = token, position + offset, False
                batch.n_seq_id[size], batch.seq_id[size][0] = 1, sequence
                size += 1
            batch.logits[size - 1] = True
            last_rows.append(size - 1)
        batch.n_tokens = size
        if status := llama_cpp.llama_decode(self._context, batch):
            raise RuntimeError(f"llama.cpp could not evaluate a batch (status {status})")
        rows = (llama_cpp.llama_get_logits_ith(self._context, row) for row in last_rows)
        return [np.ctypeslib.as_array(row, (self.vocabulary_size,)).copy() for row in rows]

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


def _layers_of(path: Path) -> int:
    parameters = llama_cpp.llama_model_default_params()
    parameters.vocab_only = True
    model = llama_cpp.llama_model_load_from_file(os.fsencode(path), parameters)
    if not model:
        return 0  # Loading fails next, with the error that users should see.
    architecture, blocks = ctypes.create_string_buffer(64), ctypes.create_string_buffer(64)
    llama_cpp.llama_model_meta_val_str(model, b"general.architecture", architecture, 64)
    llama_cpp.llama_model_meta_val_str(model, architecture.value + b".block_count", blocks, 64)
    llama_cpp.llama_model_free(model)
    return int(blocks.value or 0) + 1  # llama.cpp counts the output layer too.


def _physical_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Larger machines mostly count two threads a core, and llama.cpp slows down when it uses both.
    return usable if usable <= 4 else max(4, usable // 2)
