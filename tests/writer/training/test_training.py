"""Real training, for a few steps, on small models."""

import importlib.util
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

if not os.environ.get("CI") and not importlib.util.find_spec("peft"):
    pytest.skip("needs the train extra", allow_module_level=True)

import torch
import transformers
from safetensors.numpy import load_file, save_file

from memory.chat.plain import store_plain
from memory.errors import SaysoError
from memory.query.ask import ask
from memory.query.separate import Ranking
from tests.chats import chat
from tests.writer.training.models import BASE, save_tiny_model
from writer.encoders.reader import CrossEncoder
from writer.encoders.saliency import SaliencyFilter
from writer.models.files import ModelFile
from writer.notes.writer import ModelWriter
from writer.ranking.ranker import TrainedRanker
from writer.runtime.local import LocalModel
from writer.runtime.prompt import run_to_end
from writer.training import checkpoints, export, sft
from writer.training.checkpoints import ADAPTER_FILE, STATE_FILE, checkpoint_of, load
from writer.training.examples import examples_of, shortened
from writer.training.packing import Pair
from writer.training.ranker import READER_FILE, SCORERS_FILE, train_ranker
from writer.training.saliency import train_filter
from writer.training.tree import read_preamble


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, sides, tiny):
    out = tmp_path_factory.mktemp("sft")
    sft.fine_tune(tiny, [shortened(sides[0][0], 8)], out, steps=3)
    return out


def test_the_weights_move_and_the_export_serves(tuned, tmp_path, memory):
    adapter = load_file(tuned / ADAPTER_FILE)
    assert all(np.abs(weights).max() > 0 for name, weights in adapter.items() if "lora_B" in name)

    agreement = export.export_model(tuned, tmp_path / "tuned.gguf", "Q8_0")
    assert agreement.correlation > 0.99

    model = LocalModel(ModelFile("tuned.gguf", tmp_path / "tuned.gguf"))
    writer = ModelWriter(lambda prompts: run_to_end(model.steps(prompts)), lambda: model.name)
    chat(memory, "1 Ada: Decided: the shop closes at 5 from 9 March", writer)
    model.close()
    assert [chain[0].model for chain in memory.records.all(memory.operator_audience())] == ["tuned.gguf"]


def test_the_adapter_alone_gives_the_fine_tunes_logits_and_reads_back(tuned, tmp_path, tiny):
    # Three steps change the logits too little to tell, so the adapter is made louder.
    louder, file = shutil.copytree(tuned, tmp_path / "louder"), tmp_path / "adapter.gguf"
    adapter = load_file(tuned / ADAPTER_FILE)
    scaled = {name: 30 * weights if "lora_B" in name else weights for name, weights in adapter.items()}
    save_file(scaled, louder / ADAPTER_FILE)
    export.export_adapter(louder, file)
    export.convert(Path(tiny), tmp_path / "base.gguf", "F16")
    source, base = export.merged(louder), ModelFile("base", tmp_path / "base.gguf")
    assert export.compare(*source, replace(base, adapter=file)).correlation > 0.999
    assert export.compare(*source, base).correlation < 0.99

    read_back = checkpoints.with_gguf_adapter(load(tiny, torch.float32)[0], file).merge_and_unload()
    torch.testing.assert_close(read_back.state_dict(), source[0].state_dict(), atol=1e-4, rtol=0)


def test_a_finished_run_resumes_without_training_and_another_run_is_refused(tuned, sides, tiny):
    groups, saved = [shortened(sides[0][0], 8)], (tuned / STATE_FILE).stat().st_mtime_ns
    sft.fine_tune(tiny, groups, tuned, steps=3)
    assert (tuned / STATE_FILE).stat().st_mtime_ns == saved
    with pytest.raises(SaysoError, match=r"steps = 3, not 4\. Choose another --out"):
        sft.fine_tune(tiny, groups, tuned, steps=4)


def test_a_later_run_starts_from_an_earlier_ones_adapter(tuned, tiny):
    model, _ = checkpoints.load_trainable(str(tuned))
    trained = {
        name.replace(".default", ""): one for name, one in model.named_parameters() if one.requires_grad
    }
    np.testing.assert_equal(
        {name: one.detach().cpu().numpy() for name, one in trained.items()}, load_file(tuned / ADAPTER_FILE)
    )
    assert checkpoints.foundation_of(str(tuned)) == tiny
    assert checkpoints.foundation_of("fast-cpu") == "smollm2-360m"


def test_packed_pairs_cannot_see_each_other(tiny):
    model, _ = load(tiny, torch.float32)
    preamble = [1, 500, 501]
    pairs = [Pair((600, 601), (700, 2)), Pair((800, 801, 802), (900, 2)), Pair((600, 602), (700, 2))]
    alone = []
    with torch.no_grad():
        for pair in pairs:
            tokens = torch.tensor([[*preamble, *pair.prompt, *pair.reply]])
            labels = torch.tensor([[-100] * (len(preamble) + len(pair.prompt)) + list(pair.reply)])
            alone.append(model(tokens, labels=labels).loss.item())
        packed = sft.reply_loss(model, read_preamble(model, preamble), pairs).item()
        assert packed == pytest.approx(np.mean(alone), rel=0.005)


@pytest.mark.parametrize(("architecture", "layers"), [("qwen2", 2), ("smollm3", 4)])
def test_other_architectures_convert_with_the_same_logits(tmp_path, architecture, layers):
    """Qwen2 has attention biases and another rotary layout. SmolLM3's fourth layer has no positions."""
    model = save_tiny_model(architecture, tmp_path / "tiny", layers)
    assert json.loads((tmp_path / "tiny/config.json").read_text())["model_type"] == architecture
    export.convert(tmp_path / "tiny", tmp_path / "tiny.gguf", "F16")
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint_of(BASE))
    file = ModelFile("tiny", tmp_path / "tiny.gguf")
    assert export.compare(model, tokenizer, file).correlation > export.LEAST_CORRELATION["F16"]

    torch.nn.init.normal_(model.model.layers[0].self_attn.k_proj.weight, std=0.2)
    assert export.compare(model, tokenizer, file).correlation < export.LEAST_CORRELATION["Q4_K_M"]


def test_a_trained_filter_is_served_with_its_adapter(tmp_path, sides, embedder):
    groups = [shortened(sides[0][0], 16), shortened(sides[1][0], 50)]
    train_filter(groups, tmp_path / "filter.npz", epochs=1)
    saliency = SaliencyFilter(tmp_path / "filter.npz")
    assert all(
        np.abs(weights).max() > 0 for name, weights in saliency.weights.items() if name.endswith(".up")
    )
    assert sum(
        saliency.read(examples_of(groups[0], embedder)[0].item).probabilities.values()
    ) == pytest.approx(1, abs=1e-4)


def test_a_trained_ranker_finds_the_evidence_of_an_unseen_team(tmp_path, sides, embedder, annotator, memory):
    def with_few_questions(group):
        survey = next(one for one in group.questions if one.people)
        plain = [one for one in group.questions if one.evidence and not one.people][:2]
        cited = {id_ for one in (survey, *plain) for id_ in (*one.evidence, *one.stale)}
        kept = [one for at, one in enumerate(group.messages) if one.id in cited or at % 10 == 0]
        return replace(
            group,
            messages=kept,
            labels=[one for one in group.labels if one.id in {each.id for each in kept}],
            questions=[survey, *plain],
            tasks=[one for one in group.tasks or () if {*one.from_ids} <= {each.id for each in kept}],
        )

    train_ranker([with_few_questions(side[0]) for side in sides], embedder, tmp_path, epochs=1)
    adapter = np.load(tmp_path / READER_FILE)
    assert all(np.abs(adapter[name]).max() > 0 for name in adapter if name.endswith(".up"))

    unseen = sides[1][1]
    store_plain(memory, unseen.messages)
    while memory.indexing.embed_batch():
        pass
    ranking = Ranking(TrainedRanker(annotator, CrossEncoder(tmp_path / READER_FILE), tmp_path / SCORERS_FILE))
    found = []
    for question in [one for one in unseen.questions if one.evidence][::3]:
        best = ask(memory, memory.operator_audience(), question.question, ranking=ranking).evidence[:5]
        found.append(any(message.id in question.evidence for message in best))
    assert np.mean(found) > 0.6  # Five messages at random would find about one in ten.
