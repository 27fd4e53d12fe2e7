"""Supervised fine-tuning of the Writer, as a LoRA adapter."""

import json
import logging
import random
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from memory.errors import SaysoError
from memory.reference import Group
from writer.training.checkpoints import load
from writer.training.examples import split
from writer.training.hardware import device, has_bfloat16, mixed_precision
from writer.training.packing import Packer, Pair

logger = logging.getLogger(__name__)

RUN_FILE = "run.json"
STATE_FILE = "state.pt"
RANK = 8
LEARNING_RATE = 5e-4
SAVE_EVERY = 10
VALIDATION_EXAMPLES = 4


@dataclass(frozen=True)
class Run:
    base: str
    steps: int  # Each is one packed segment.
    seed: int = 0


def fine_tune(
    base: str,
    groups: Sequence[Group],
    out: Path,
    steps: int | None = None,
    seed: int = 0,
) -> None:
    """Train for `steps`, or else one pass. Run again, it resumes from its checkpoint."""
    torch.manual_seed(seed)
    model, tokenizer = load(base, torch.bfloat16 if has_bfloat16() else torch.float32)
    packer = Packer(tokenizer)
    training, validation = split(groups)
    examples = packer.examples(training or validation, seed)
    held_out = packer.examples(validation[:1], seed)[:VALIDATION_EXAMPLES] if training else []
    if not examples:
        raise SaysoError("The chats hold nothing to learn from. `sayso train check` shows what is wrong.")
    run = Run(base, steps or len(examples), seed)
    adapter = peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear", task_type="CAUSAL_LM")
    model = peft.get_peft_model(model, adapter).to(device())
    trained = [weights for weights in model.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(trained, LEARNING_RATE, weight_decay=0.01)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, run.steps // 20, run.steps)
    done = _resume(out, run, model, optimiser, schedule)
    for step in range(done, run.steps):
        epoch, at = divmod(step, len(examples))
        pairs = random.Random(seed + epoch).sample(examples, len(examples))[at]
        started = time.perf_counter()
        loss = reply_loss(model, packer.preamble, pairs)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        rate = sum(len(pair.prompt) + len(pair.reply) for pair in pairs) / (time.perf_counter() - started)
        logger.info("Step %d of %d: loss %.3f, %.0f tokens/s", step + 1, run.steps, loss.item(), rate)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == run.steps:
            _save(out, step + 1, model, optimiser, schedule)
    if held_out:
        with torch.no_grad():
            losses = [reply_loss(model, packer.preamble, pairs).item() for pairs in held_out]
        logger.info("Validation loss: %.3f", sum(losses) / len(losses))


def reply_loss(model: Any, preamble: list[int], pairs: Sequence[Pair]) -> Any:
    """The loss on the replies alone. Each pair sees the preamble and itself, exactly as when it is served."""
    tokens, positions, owners, predicting, wanted = [], [], [], [], []  # type: ignore[var-annotated]
    for number, pair in enumerate(pairs):
        fed = pair.prompt + pair.reply[:-1]
        predicting += range(len(tokens) + len(pair.prompt) - 1, len(tokens) + len(fed))
        tokens += fed
        positions += range(len(preamble), len(preamble) + len(fed))
        owners += [number] * len(fed)
        wanted += pair.reply

    def tensor(values: list[int]) -> torch.Tensor:
        return torch.tensor(values, device=device())

    own = (tensor(owners)[:, None] == tensor(owners)[None]).tril()
    visible = torch.cat([own.new_ones(len(tokens), len(preamble)), own], dim=1)
    cache = transformers.DynamicCache(config=model.config)
    with torch.no_grad(), mixed_precision():  # No gradient through the preamble, which would double a step.
        model(tensor(preamble)[None], cache=cache, use_cache=True, logits_to_keep=tensor([0]))
    with mixed_precision():
        logits = model(
            tensor(tokens)[None],
            attention_mask=visible[None, None],
            position_ids=tensor(positions)[None],
            cache=cache,
            logits_to_keep=tensor(predicting),
        ).logits[0]
    return torch.nn.functional.cross_entropy(logits.float(), tensor(wanted))


def read_run(folder: Path) -> Run:
    try:
        return Run(**json.loads((folder / RUN_FILE).read_text()))
    except (OSError, ValueError, TypeError):
        raise SaysoError(f"{folder} is not the output of `sayso train sft`.") from None


def _resume(out: Path, run: Run, model: Any, optimiser: Any, schedule: Any) -> int:
    if not (out / STATE_FILE).exists():
        out.mkdir(parents=True, exist_ok=True)
        (out / RUN_FILE).write_text(json.dumps(asdict(run)))
        return 0
    if (earlier := read_run(out)) != run:
        raise SaysoError(
            f"{out} holds a run of {earlier.steps} steps from {earlier.base}. Choose another --out."
        )
    state = torch.load(out / STATE_FILE, map_location=device())
    peft.set_peft_model_state_dict(model, state["adapter"])
    optimiser.load_state_dict(state["optimiser"])
    schedule.load_state_dict(state["schedule"])
    logger.info("Resuming after step %d.", state["step"])
    return int(state["step"])


def _save(out: Path, step: int, model: Any, optimiser: Any, schedule: Any) -> None:
    model.save_pretrained(out, save_embedding_layers=False)
    adapter = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    state = {
        "step": step,
        "adapter": adapter,
        "optimiser": optimiser.state_dict(),
        "schedule": schedule.state_dict(),
    }
    torch.save(state, out / "state.partial")
    (out / "state.partial").replace(out / STATE_FILE)
