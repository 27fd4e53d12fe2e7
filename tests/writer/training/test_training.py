"""Real training, for a few steps, on the smallest model."""

import importlib.util
import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

if not os.environ.get("CI") and not importlib.util.find_spec("peft"):
    pytest.skip("needs the train extra", allow_module_level=True)

import torch
import transformers
from safetensors.numpy import load_file, save_file

from memory.errors import SaysoError
from memory.plain import store_plain
from memory.query.ask import ask
from memory.query.scorers import Scorers
from memory.query.separate import Ranking
from memory.reference import read_groups
from tests.chats import chat
from writer.models.files import ModelFile
from writer.reader.reader import CrossEncoder
from writer.runtime.local import LocalModel
from writer.runtime.prompt import run_to_end
from writer.saliency.filter import SaliencyFilter
from writer.training import export, sft
from writer.training.checkpoints import checkpoint_of, load
from writer.training.examples import CHATS, examples_of, split
from writer.training.packing import Pair
from writer.training.ranker import READER_FILE, SCORERS_FILE, train_ranker
from writer.training.saliency import train_filter
from writer.writer import ModelWriter

BASE = "smollm2-135m"


def shortened(group, length):
    ids = {message.id for message in group.messages[:length]}
    return replace(
        group,
        messages=group.messages[:length],
        records=[one for one in group.records if one.from_ids[0] in ids],
    )


@pytest.fixture(scope="module")
def sides():
    return split(read_groups(CHATS))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, sides):
    out = tmp_path_factory.mktemp("sft")
    sft.fine_tune(BASE, [shortened(sides[0][0], 8)], out, steps=3)
    return out


def test_the_weights_move_and_the_export_serves(tuned, tmp_path, memory):
    adapter = load_file(tuned / "adapter_model.safetensors")
    assert all(np.abs(weights).max() > 0 for name, weights in adapter.items() if "lora_B" in name)

    agreement = export.export_model(tuned, tmp_path / "tuned.gguf", "Q8_0")
    assert agreement.correlation > 0.99

    model = LocalModel(ModelFile("tuned.gguf", tmp_path / "tuned.gguf"))
    writer = ModelWriter(lambda prompts: run_to_end(model.steps(prompts)), lambda: model.name)
    chat(memory, "1 Ada: Decided: the shop closes at 5 from 9 March", writer)
    model.close()
    assert [chain[0].model for chain in memory.records.all(memory.operator_audience())] == ["tuned.gguf"]


def test_the_adapter_alone_gives_the_base_the_fine_tunes_logits(tuned, tmp_path, small_model):
    # Three steps change the logits less than quantising does, so the adapter is made louder.
    louder = shutil.copytree(tuned, tmp_path / "louder")
    adapter = load_file(tuned / "adapter_model.safetensors")
    scaled = {name: 10 * weights if "lora_B" in name else weights for name, weights in adapter.items()}
    save_file(scaled, louder / "adapter_model.safetensors")
    export.export_adapter(louder, tmp_path / "adapter.gguf")
    source = export.merged(louder)
    adapted = export.compare(*source, replace(small_model, adapter=tmp_path / "adapter.gguf"))
    assert adapted.correlation > max(0.99, export.compare(*source, small_model).correlation)


def test_a_finished_run_resumes_without_training_and_another_run_is_refused(tuned, sides):
    groups, saved = [shortened(sides[0][0], 8)], (tuned / sft.STATE_FILE).stat().st_mtime_ns
    sft.fine_tune(BASE, groups, tuned, steps=3)
    assert (tuned / sft.STATE_FILE).stat().st_mtime_ns == saved
    with pytest.raises(SaysoError, match="another --out"):
        sft.fine_tune(BASE, groups, tuned, steps=4)


def test_packed_pairs_cannot_see_each_other():
    model, _ = load(BASE, torch.float32)
    preamble, pairs = [1, 500, 501], [Pair([600, 601], [700, 2]), Pair([800, 801, 802], [900, 2])]
    alone = []
    with torch.no_grad():
        for pair in pairs:
            tokens = torch.tensor([preamble + pair.prompt + pair.reply])
            labels = torch.tensor([[-100] * (len(preamble) + len(pair.prompt)) + pair.reply])
            alone.append(model(tokens, labels=labels).loss.item())
        assert sft.reply_loss(model, preamble, pairs).item() == pytest.approx(sum(alone) / 2, rel=0.02)


def test_a_qwen2_model_converts_with_the_same_logits(tmp_path):
    """A small random one, with grouped heads and attention biases, and the test model's tokenizer."""
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.Qwen2Config(
        **shape,
        vocab_size=49152,
        num_key_value_heads=2,
        initializer_range=0.2,
        bos_token_id=1,
        eos_token_id=2,
    )
    model = transformers.Qwen2ForCausalLM(config).eval()
    for name, weights in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(weights, std=0.5)
    model.save_pretrained(tmp_path / "qwen2")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(checkpoint_of(BASE) / name, tmp_path / "qwen2")
    assert json.loads((tmp_path / "qwen2/config.json").read_text())["model_type"] == "qwen2"
    export.convert(tmp_path / "qwen2", tmp_path / "qwen2.gguf", "F16")
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint_of(BASE))
    file = ModelFile("qwen2", tmp_path / "qwen2.gguf")
    assert export.compare(model, tokenizer, file).correlation > export.LEAST_CORRELATION["F16"]

    torch.nn.init.normal_(model.model.layers[0].self_attn.k_proj.weight, std=0.2)
    assert export.compare(model, tokenizer, file).correlation < export.LEAST_CORRELATION["Q4_K_M"]


def test_a_trained_filter_is_served_with_its_adapter(tmp_path, sides, embedder):
    groups = [shortened(sides[0][0], 60), sides[1][0]]
    train_filter(groups, tmp_path / "filter.npz", epochs=1)
    saliency = SaliencyFilter(tmp_path / "filter.npz")
    assert all(
        np.abs(weights).max() > 0 for name, weights in saliency.weights.items() if name.endswith(".up")
    )
    assert sum(saliency.read(examples_of(groups[0], embedder)[0].item).odds.values()) == pytest.approx(
        1, abs=1e-4
    )


def test_a_trained_ranker_finds_the_evidence_of_an_unseen_team(tmp_path, sides, embedder, memory):
    def with_few_questions(group):
        kept = [*group.questions[:2], *group.questions[-7:]]
        return replace(group, questions=kept)

    train_ranker([with_few_questions(side[0]) for side in sides], embedder, tmp_path, epochs=1)
    adapter = np.load(tmp_path / READER_FILE)
    assert all(np.abs(adapter[name]).max() > 0 for name in adapter if name.endswith(".up"))

    unseen = sides[1][1]
    store_plain(memory, unseen.messages)
    memory.indexing.catch_up()
    scorers = Scorers(dict(np.load(tmp_path / SCORERS_FILE)))
    ranking = Ranking(CrossEncoder(tmp_path / READER_FILE), scorers=scorers)
    found = []
    for question in (one for one in unseen.questions if one.evidence):
        best = ask(memory, memory.operator_audience(), question.question, ranking=ranking).evidence[:5]
        found.append(any(message.id in question.evidence for message in best))
    assert np.mean(found) > 0.6  # Five messages at random would find about one in ten.
