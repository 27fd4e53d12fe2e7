"""Loading base models and adapters for training."""

from pathlib import Path
from typing import Any

import torch
import transformers

from memory.errors import SaysoError
from writer.models.hub import fetch_checkpoint
from writer.models.presets import PRESETS

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def checkpoint_of(base: str) -> Path:
    """A preset's name, a Hugging Face repository or a folder, as a folder."""
    if Path(base).expanduser().is_dir():
        return Path(base).expanduser().resolve()
    preset = PRESETS.get(base)
    if base.endswith(".gguf") or not (preset or "/" in base):
        raise SaysoError(
            f"Cannot train from {base!r}. Give a preset, a Hugging Face repository or a checkpoint folder."
        )
    return fetch_checkpoint(preset.repository.removesuffix("-GGUF") if preset else base)


def load(base: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    folder = checkpoint_of(base)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
    except (OSError, ValueError) as error:
        raise SaysoError(f"{base} is not a complete model checkpoint ({type(error).__name__}).") from error
    if not tokenizer.chat_template:
        raise SaysoError(f"{base} has no chat template. Choose an instruct model.")
    return model, tokenizer
