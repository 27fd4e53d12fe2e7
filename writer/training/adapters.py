"""LoRA adapters on the small BERT encoders, in the form that serving merges into their weights."""

from typing import Any

import peft
import torch

RANK = 16


def with_adapter(encoder: Any) -> Any:
    for module in encoder.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0  # On a CPU, drawing the masks costs as much as the layers.
    adapter = peft.LoraConfig(r=RANK, lora_alpha=RANK, target_modules=["query", "key", "value", "dense"])
    return peft.inject_adapter_in_model(adapter, encoder)


def trained_arrays(network: torch.nn.Module) -> dict[str, Any]:
    """What training changed. Each adapted layer gains `up @ down`."""
    return {
        name.removeprefix("encoder.")
        .replace(".lora_A.default.weight", ".down")
        .replace(".lora_B.default.weight", ".up"): weights.detach().cpu().half().numpy()
        for name, weights in network.named_parameters()
        if weights.requires_grad
    }
