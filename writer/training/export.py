"""Exporting a fine-tune as GGUF, checked against the logits of the model that it came from."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file

from memory.errors import SaysoError
from writer.models.convert import convert, read_json
from writer.models.files import ModelFile
from writer.notes.prompts import NOTE
from writer.runtime.local import LocalModel
from writer.training.checkpoints import checkpoint_of, load, read_run, saved_adapter, with_saved_adapter
from writer.training.gguf_adapters import write_adapter

PROBE = 'Lena writes: "we move the launch to 12 March, the printer is late (again)"'
PROBED_POSITIONS = 16
# Quantising alone blurs the logits this much. A misplaced tensor leaves them far below.
LEAST_CORRELATION = {"F16": 0.999, "Q8_0": 0.99, "Q4_K_M": 0.9}


@dataclass(frozen=True)
class Agreement:
    correlation: float  # Of the logits, averaged over the probed positions.
    same_choice: float  # The share of positions with the same likeliest token.


def export_model(folder: Path, out: Path, quantisation: str) -> Agreement:
    """Merge the adapter into its base. `out` appears only if it agrees with the merged model."""
    model, tokenizer = merged(folder)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        checkpoint, candidate = Path(scratch, "checkpoint"), Path(scratch, out.name)
        model.save_pretrained(checkpoint)
        tokenizer.save_pretrained(checkpoint)
        convert(checkpoint, candidate, quantisation)
        agreement = compare(model, tokenizer, ModelFile(out.name, candidate))
        if not agreement.correlation >= LEAST_CORRELATION[quantisation]:
            raise SaysoError(
                f"The export's logits differ from the model's (correlation {agreement.correlation:.3f}), "
                "so it was not kept. Try a finer --quantisation."
            )
        candidate.replace(out)
    return agreement


def export_adapter(folder: Path, out: Path) -> None:
    """Write the adapter alone, which a preset applies to its base model."""
    foundation, adapter = read_run(folder)["foundation"], saved_adapter(folder)
    config = read_json(checkpoint_of(foundation) / "config.json")
    alpha = read_json(folder / "adapter_config.json")["lora_alpha"]
    out.parent.mkdir(parents=True, exist_ok=True)
    write_adapter(load_file(adapter), alpha, config, out)


def compare(model: Any, tokenizer: Any, file: ModelFile) -> Agreement:
    """Feed the Writer's own prompt to both."""
    served = LocalModel(file, gpu_layers=0)
    try:
        tokens = served.template.tokens(NOTE, PROBE)
        rendered = tokenizer.apply_chat_template(
            NOTE.turns(PROBE), add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        if tokens != tokenizer.encode(rendered, add_special_tokens=False):
            raise SaysoError("The export tokenises prompts differently from the model, so it was not kept.")
        tail = tokens[-4 * PROBED_POSITIONS :]
        served.context.use_adapter(True)
        runs = [(0, start, tail[start : start + 4]) for start in range(0, len(tail), 4)]
        found = np.array(served.context.evaluate(runs))
    finally:
        served.close()
    with torch.no_grad():
        wanted = model(torch.tensor([tail])).logits[0, 3::4].float().numpy()
    correlations = [np.corrcoef(ours, theirs)[0, 1] for ours, theirs in zip(found, wanted, strict=True)]
    return Agreement(float(np.mean(correlations)), float(np.mean(found.argmax(1) == wanted.argmax(1))))


def merged(folder: Path) -> tuple[Any, Any]:
    model, tokenizer = load(read_run(folder)["foundation"], torch.float32)
    return with_saved_adapter(model, folder).merge_and_unload(), tokenizer
