"""Loading base models and adapters for training, and the folder that a run writes."""

import json
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from memory.errors import SaysoError
from writer.models import files
from writer.models.hub import fetch_checkpoint
from writer.models.presets import PRESETS
from writer.training.gguf_adapters import read_adapter
from writer.training.hardware import device, has_bfloat16

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

RUN_FILE = "run.json"
STATE_FILE = "state.pt"
ADAPTER_FILE = "adapter_model.safetensors"
RANK = 8
_ADAPTERS = Path(files.__file__).with_name("adapters")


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


def foundation_of(base: str) -> str:
    """The model beneath any adapter, named so that it is found from any working folder."""
    folder = Path(base).expanduser()
    if (folder / RUN_FILE).is_file():
        return str(read_run(folder)["foundation"])
    if folder.is_dir():
        return str(folder.resolve())
    return (PRESETS[base].base or base) if base in PRESETS else base


def load_trainable(base: str) -> tuple[Any, Any]:
    """The model with a LoRA adapter: that of an earlier run or a preset, or else one that changes nothing."""
    model, tokenizer = load(foundation_of(base), torch.bfloat16 if has_bfloat16() else torch.float32)
    folder = Path(base).expanduser()
    if (folder / RUN_FILE).is_file():
        model = with_saved_adapter(model, folder)
    elif not folder.is_dir() and base in PRESETS and PRESETS[base].base:
        model = with_gguf_adapter(model, _ADAPTERS / f"{base}.gguf")
    else:
        model = _with_new_adapter(model, RANK, 2 * RANK)
    return model.to(device()).eval(), tokenizer


def saved_adapter(folder: Path) -> Path:
    if not (folder / ADAPTER_FILE).is_file():
        raise SaysoError(f"{folder} holds no checkpoint yet. Run its `sayso train` command again.")
    return folder / ADAPTER_FILE


def with_saved_adapter(model: Any, folder: Path) -> Any:
    return peft.PeftModel.from_pretrained(model, saved_adapter(folder).parent, is_trainable=True)


def with_gguf_adapter(model: Any, file: Path) -> Any:
    weights, alpha = read_adapter(file, model.config.to_dict(), [name for name, _ in model.named_modules()])
    model = _with_new_adapter(model, min(next(iter(weights.values())).shape), alpha)
    peft.set_peft_model_state_dict(model, {name: torch.from_numpy(one) for name, one in weights.items()})
    return model


def read_run(folder: Path) -> dict[str, Any]:
    try:
        run = json.loads((folder / RUN_FILE).read_text())
        return {"foundation": run["base"]} | dict(run)
    except (OSError, ValueError, TypeError, KeyError):
        raise SaysoError(f"{folder} is not the output of `sayso train sft` or `sayso train grpo`.") from None


def begin_run(out: Path, run: dict[str, Any]) -> None:
    """Claim a folder, or check that its checkpoint is of this very run."""
    if (out / STATE_FILE).exists():
        earlier = read_run(out)
        if changed := next((name for name in run if earlier.get(name) != run[name]), None):
            raise SaysoError(
                f"{out} holds a run with {changed} = {earlier.get(changed)}, not {run[changed]}. "
                "Choose another --out."
            )
    elif out.resolve() == Path(run["base"]).expanduser().resolve():
        raise SaysoError(f"{out} is the base model. Choose another --out.")
    else:
        out.mkdir(parents=True, exist_ok=True)
        (out / RUN_FILE).write_text(json.dumps(run))


def save_state(out: Path, model: Any, optimiser: Any, **rest: Any) -> None:
    """The state is replaced last and at once, so a kill at any moment leaves a run that resumes."""
    model.save_pretrained(out, save_embedding_layers=False)
    adapter = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    torch.save({"adapter": adapter, "optimiser": optimiser.state_dict(), **rest}, out / "state.partial")
    (out / "state.partial").replace(out / STATE_FILE)


def restore_state(out: Path, model: Any, optimiser: Any) -> dict[str, Any] | None:
    """Return whatever else was saved, or None if there is no checkpoint."""
    if not (out / STATE_FILE).exists():
        return None
    try:
        state: dict[str, Any] = torch.load(out / STATE_FILE, map_location=device())
    except Exception as error:  # A damaged file raises whatever its bytes lead to.
        raise SaysoError(f"{out / STATE_FILE} is damaged. Delete it to start the run again.") from error
    peft.set_peft_model_state_dict(model, state.pop("adapter"))
    optimiser.load_state_dict(state.pop("optimiser"))
    return state


def _with_new_adapter(model: Any, rank: int, alpha: float) -> Any:
    adapter = peft.LoraConfig(
        r=rank, lora_alpha=round(alpha), target_modules="all-linear", task_type="CAUSAL_LM"
    )
    return peft.get_peft_model(model, adapter)
