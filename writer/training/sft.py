"""Supervised fine-tuning of the Writer, as a LoRA adapter."""

import logging
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from memory.chat.labelled import Group
from memory.errors import SaysoError
from writer.training.checkpoints import begin_run, foundation_of, load_trainable, restore_state, save_state
from writer.training.examples import fingerprint, split
from writer.training.packing import Packer, Pair
from writer.training.tree import Tree, read_preamble

logger = logging.getLogger(__name__)

LEARNING_RATE = 5e-4
SAVE_EVERY = 10
REREAD_EVERY = 5  # Steps between readings of the preamble, each of which costs a third of a step.
VALIDATION_EXAMPLES = 2


def fine_tune(
    base: str,
    groups: Sequence[Group],
    out: Path,
    steps: int | None = None,
    seed: int = 0,
) -> None:
    """Train for `steps` steps, or else one pass. Run again, it resumes from its checkpoint."""
    torch.manual_seed(seed)
    model, tokenizer = load_trainable(base)
    packer = Packer(tokenizer)
    training, validation = split(groups)
    examples = packer.examples(training or validation, seed, steps)
    held_out = (
        packer.examples(validation, seed, VALIDATION_EXAMPLES)[:VALIDATION_EXAMPLES] if training else []
    )
    if not examples:
        raise SaysoError("The chats hold nothing to learn from. `sayso train check` shows what is wrong.")
    steps = steps or len(examples)
    run = {"base": base, "foundation": foundation_of(base), "steps": steps, "seed": seed}
    begin_run(out, run | {"chats": fingerprint(groups)})
    trained = [weights for weights in model.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(trained, LEARNING_RATE, weight_decay=0.01)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 20, steps)
    if state := restore_state(out, model, optimiser):
        schedule.load_state_dict(state["schedule"])
        logger.info("Resuming after step %d.", state["step"])
    preamble = None
    for step in range(state["step"] if state else 0, steps):
        epoch, at = divmod(step, len(examples))
        pairs = random.Random(seed + epoch).sample(examples, len(examples))[at]
        started = time.perf_counter()
        if preamble is None or step % REREAD_EVERY == 0:
            preamble = read_preamble(model, packer.preamble)
        loss = reply_loss(model, preamble, pairs)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        rate = sum(len(pair.prompt) + len(pair.reply) for pair in pairs) / (time.perf_counter() - started)
        logger.info("Step %d of %d: loss %.3f, %.0f tokens/s", step + 1, steps, loss.item(), rate)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            save_state(out, model, optimiser, step=step + 1, schedule=schedule.state_dict())
    if held_out:
        with torch.no_grad():
            preamble = read_preamble(model, packer.preamble)
            losses = [reply_loss(model, preamble, pairs).item() for pairs in held_out]
        logger.info("Validation loss: %.3f", sum(losses) / len(losses))


def reply_loss(model: Any, preamble: Any, pairs: Sequence[Pair]) -> Any:
    """The loss on the replies alone. Each pair sees the preamble and itself, exactly as when it is served."""
    paths = [pair.prompt + pair.reply[:length] for pair in pairs for length in range(len(pair.reply))]
    logits = Tree(model, preamble).logits(paths)
    wanted = torch.tensor([token for pair in pairs for token in pair.reply], device=logits.device)
    return torch.nn.functional.cross_entropy(logits, wanted)
