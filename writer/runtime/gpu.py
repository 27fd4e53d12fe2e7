"""How many layers to put on a GPU. Only the model's own process imports this."""

import ctypes
import logging
import os
from pathlib import Path

import llama_cpp
from llama_cpp._ggml import libggml

SPARE_BYTES = 2**30  # CUDA allocates more as it works, and aborts if it cannot. llama.cpp leaves as much.
GPU_TYPES = (1, 2)  # Of ggml_backend_dev_type: with memory of its own, and integrated.


def silence_llama() -> None:
    # Its log can quote prompts, and our own errors name the cause.
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)


def gpu_available() -> bool:
    silence_llama()
    return bool(llama_cpp.llama_supports_gpu_offload())


def layer_counts(path: Path, wanted: int) -> list[int]:
    """The GPU layer counts to try in turn. A negative `wanted` means as many as fit."""
    if wanted == 0 or not gpu_available():
        return [0]
    if wanted > 0:
        return [wanted]
    total = _layers_of(path)
    return sorted({total * eighths // 8 for eighths in range(9)}, reverse=True)


def free_bytes() -> list[int]:
    """For each GPU."""
    libggml.ggml_backend_dev_count.restype = ctypes.c_size_t
    libggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    found = []
    for index in range(libggml.ggml_backend_dev_count()):
        device = ctypes.c_void_p(libggml.ggml_backend_dev_get(ctypes.c_size_t(index)))
        if libggml.ggml_backend_dev_type(device) in GPU_TYPES:
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            libggml.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
            found.append(free.value)
    return found


def leaves_room(before: list[int]) -> bool:
    """Whether each GPU that was drawn on since `before` has enough to spare."""
    return all(now >= min(then, SPARE_BYTES) for then, now in zip(before, free_bytes(), strict=True))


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
