import shutil

import torch
import transformers

from writer.training.checkpoints import checkpoint_of

BASE = "smollm2-135m"


def save_tiny_model(architecture, folder, layers=2):
    """A small random model with grouped heads, and the test model's tokenizer."""
    torch.manual_seed(0)
    shape = {
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": layers,
        "num_attention_heads": 4,
    }
    config = transformers.AutoConfig.for_model(
        architecture,
        **shape,
        vocab_size=49152,
        num_key_value_heads=2,
        initializer_range=0.2,
        tie_word_embeddings=True,
        bos_token_id=1,
        eos_token_id=2,
        pad_token_id=None,
    )
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for name, weights in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(weights, std=0.5)
    model.save_pretrained(folder)
    source = checkpoint_of(BASE)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(source / name, folder)
    return model
