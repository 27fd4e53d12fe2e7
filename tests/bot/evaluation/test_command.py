import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli import to_app
from bot.config_file import load_settings
from bot.evaluation import cache
from bot.evaluation.baselines import ANSWER
from bot.evaluation.grading import CHOOSE
from bot.evaluation.plan import Plan, Stage
from memory.chat.labelled import read_groups
from memory.errors import SaysoError
from memory.store import Memory
from tests.bot.evaluation.conftest import CHAT, LABELS, QUESTIONS, make_group
from writer.training.examples import split


def values(figures):
    return {name: figure["value"] for name, figure in figures.items()}


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_fast_run_scores_what_ask_gives_and_spares_the_team(run, group, config, endpoint, tmp_path):
    config.write_text(config.read_text() + "[privacy]\nopt_in = true\nperson_records = false\n")
    report = run(group, "--fast", "--json", "--save-answers", "answers.jsonl")
    assert set(values(report["records"]["sayso"]).values()) == {1}
    assert report["records"]["every message"]["record_f1"]["value"] == 0.75
    assert list(report["systems"]) == ["sayso", "system1", "system2", "bm25", "dense"]
    assert report["systems"]["system2"]["silent"]["value"] == 1
    assert report["categories"]["every_member"]["dense"]["rows"]["value"] == 0.5
    assert report["model"] == "stub"
    assert not endpoint.asked
    assert not (tmp_path / "share").exists()

    config.unlink()
    command = ["--data", report["groups"][0]["store"], "ask", "--fast", "--json", QUESTIONS[0]["question"]]
    asked = json.loads(CliRunner().invoke(to_app("ask"), command).stdout)
    saved = read_lines(tmp_path / "answers.jsonl")[0]
    assert saved["reference"]["answer"] == "Ben wants red"
    for key in ("answer", "lead", "abstained", "from_ids", "evidence", "people", "tally"):
        assert saved["reply"][key] == asked[key]


def test_a_half_written_store_is_resumed_and_then_kept(run, group, writer, monkeypatch):
    write = writer.write

    def fail_third(job):
        if len(writer.jobs) == 2:
            raise SaysoError("The model is down.")
        return write(job)

    with monkeypatch.context() as patch:
        patch.setattr(writer, "write", fail_third)
        with pytest.raises(SaysoError, match="down"):
            run(group, "--no-questions")
    first = run(group, "--no-questions", "--json")
    assert first == run(group, "--no-questions", "--json")
    written = [item.message.id for job in writer.jobs for item in job.items]
    assert written == [id_ for id_, *_ in CHAT]
    assert (first["records"]["sayso"]["record_f1"]["value"], first["systems"]) == (1, {})


def test_keys_follow_the_chat_the_model_and_the_right_code(group, config, tmp_path, monkeypatch):
    for package in ("writer", "memory"):
        shutil.copytree(cache.ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("training"))
    monkeypatch.setattr(cache, "ROOT", tmp_path)
    settings = load_settings(config)

    def keys():
        kept = cache.Cache(tmp_path, settings)
        return kept.store_folder(read_groups(group)[0], Stage.WRITTEN), kept.answer_code

    store, answers = keys()
    Path("memory/query/anchor.py").write_text("")
    make_group(group, questions=[])
    assert keys()[0] == store
    assert keys()[1] != answers
    seen = {store}
    for change in (
        lambda: Path("writer/notes/prompts.py").write_text(""),
        lambda: Path("writer/notes/links.py").write_text(""),
        lambda: make_group(group, CHAT[:-1]),
        lambda: setattr(settings.writer.endpoint, "model", "other"),
        lambda: setattr(settings.writer, "filter", False),
        lambda: setattr(settings.models, "embedder", "other"),
    ):
        change()
        assert keys()[0] not in seen
        seen.add(keys()[0])


@pytest.mark.parametrize(
    ("file", "stores_kept"),
    [
        ("memory/language/passages.py", 0),
        ("writer/encoders/weights/annotator.npz", 1),
        ("writer/encoders/weights/screen.npz", 1),
        ("memory/discussions/annotating.py", 1),
        ("memory/writing/prepare.py", 2),
        ("writer/models/adapters/fast-cpu.gguf", 2),
        ("writer/encoders/weights/entailment.npz", 2),
        ("memory/reports/summary.py", 3),
        ("writer/encoders/weights/scorers.npz", 3),
    ],
)
def test_a_changed_file_outdates_the_answers_and_each_store_that_it_bore_on(
    group, config, tmp_path, monkeypatch, file, stores_kept
):
    assert (cache.ROOT / file).exists()
    monkeypatch.setattr(cache, "ROOT", tmp_path)
    Path(file).parent.mkdir(parents=True)

    def keys(content):
        Path(file).write_text(content)
        kept = cache.Cache(tmp_path, load_settings(config))
        return [kept.answer_code, *(kept.store_folder(read_groups(group)[0], stage) for stage in Stage)]

    before, after = keys("old"), keys("new")
    assert len(set(before)) == 4
    assert [old == new for old, new in zip(before, after, strict=True)] == [False] + [
        at < stores_kept for at in range(len(Stage))
    ]


def test_each_stage_takes_its_own_store_that_far(run, group, writer, embedder, monkeypatch):
    make_group(group, labels=LABELS)

    def waiting(store):
        with Memory(Path(store), embedder) as memory:
            return memory.annotations.count_waiting(memory.operator_audience())

    labelled = run(group, "--labels-only", "--fast", "--json")
    assert list(labelled["systems"]) == ["sayso", "system1", "bm25", "dense"]
    assert ("sided" in labelled["systems"]["sayso"], "sided" in labelled["systems"]["dense"]) == (True, False)
    counts = {name: figure["n"] for name, figure in labelled["annotator"]["sayso"].items()}
    assert {"acts_right": 5, "replies_right": 3, "b_cubed_f1": 4}.items() <= counts.items()
    assert (waiting(labelled["groups"][0]["store"]), labelled["records"], labelled["model"]) == (0, {}, None)

    imported = run(group, "--no-write", "--fast", "--json", "--system", "sayso")
    assert (waiting(imported["groups"][0]["store"]), imported["annotator"]) == (len(CHAT), {})
    assert not writer.jobs

    written = run(group, "--no-questions", "--json")
    assert (waiting(written["groups"][0]["store"]), written["annotator"]) == (0, labelled["annotator"])
    assert writer.jobs


def test_labels_alone_are_scored_with_no_writer(run, group, writer):
    table = run(make_group(group, records=[], labels=LABELS), "--no-questions")
    assert "Writer: none" in table and "Annotator" in table and "B-cubed F1" in table
    assert not writer.jobs


def test_validation_keeps_the_groups_that_training_holds_out(tmp_path):
    for number in range(12):
        make_group(tmp_path / f"team{number}")
    training, held_out = split(read_groups(tmp_path))
    assert training and Plan(tmp_path, validation=True).groups() == held_out
    sampled = Plan(tmp_path, stage=Stage.IMPORTED, sample=2, validation=True).groups()
    assert sum(len(group.questions) for group in sampled) == 2
    with pytest.raises(SaysoError, match="no validation group"):
        Plan(tmp_path / training[0].name, validation=True).groups()


def test_worded_answers_are_graded_alike_and_cached(run, group, endpoint):
    def reply(instructions, text):
        if instructions == CHOOSE.instructions:
            return "B"
        return "Unknown." if "kiln" in text else "Ben wants red"

    endpoint.reply = reply
    arguments = (group, "--no-write", "--json", "--system", "dense", "--system", "full")
    report = run(*arguments)
    assert list(report["systems"]) == ["sayso", "dense", "full"]
    for system in ("dense", "full"):
        expected = {"refused": 1, "wrongly_refused": 0, "token_f1": 1, "choice_accuracy": 1}
        assert expected.items() <= values(report["systems"][system]).items()
    assert "choice_accuracy" in report["systems"]["sayso"]
    endpoint.asked.clear()
    assert run(*arguments) == report
    assert not endpoint.asked


def test_a_failed_wording_is_counted_and_not_cached(run, group, endpoint):
    make_group(group, questions=[QUESTIONS[0] | {"options": None}])
    arguments = (group, "--no-write", "--json", "--system", "sayso")
    endpoint.reply = lambda instructions, text: None
    assert run(*arguments)["systems"]["sayso"]["wording_failed"]["total"] == 1
    endpoint.reply = lambda instructions, text: "Unknown"
    assert run(*arguments)["systems"]["sayso"]["wording_failed"]["total"] == 0


def test_full_context_is_left_out_where_it_does_not_fit(run, group, endpoint):
    endpoint.reply = lambda told, text: None if told == ANSWER.instructions and "bus" in text else "Unknown"
    report = run(group, "--no-write", "--json", "--system", "full")
    assert (list(report["systems"]), report["full_context_skipped"]) == (["sayso"], 2)


def test_judge_table_and_plot(run, group, endpoint, writer, tmp_path):
    endpoint.reply = lambda instructions, text: "no idea" if "kiln" in text else "It agrees.\nVerdict: right"
    judge = ("--judge", endpoint.url, "--judge-model", "big")
    table = run(group, "--no-write", "--fast", *judge, "--plot", "figures.png")
    judged = next(line for line in table.splitlines() if line.startswith("judged accuracy"))
    assert judged.split()[2:4] == ["2", "0.50"]
    assert [body["model"] for body in endpoint.asked] == ["big", "big"]
    assert "Reference: Ben wants red" in endpoint.asked[0]["messages"][-1]["content"]
    assert (tmp_path / "figures.png").read_bytes().startswith(b"\x89PNG")
    assert not writer.jobs


def test_a_sample_spans_groups_and_follows_its_seed(tmp_path):
    for name in "ab":
        make_group(tmp_path / name, questions=[{"id": number, "question": "why?"} for number in range(20)])

    def sample(size, seed):
        groups = Plan(tmp_path, sample=size, seed=seed).groups()
        return {(group.name, question.id) for group in groups for question in group.questions}

    assert (len(sample(10, 1)), len(sample(99, 1))) == (10, 40)
    assert sample(10, 1) == sample(10, 1) != sample(10, 2)
    assert {name for name, _ in sample(10, 1)} == {"a", "b"}


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, ["--no-write", "--no-questions"], "Nothing to score"),
        ({}, ["--fast", "--system", "full"], "does not go with --fast"),
        ({}, ["--no-write", "--system", "system2"], "does not go with --no-write"),
        ({}, ["--labels-only", "--system", "system2"], "does not go with --labels-only"),
        ({}, ["--labels-only", "--no-write"], "does not go with --no-write"),
        ({"labels": LABELS[1:]}, [], "m1: it needs one label"),
        ({"questions": [QUESTIONS[0] | {"has": ["(red"]}]}, [], "is not a pattern"),
        ({}, ["--judge-model", "big"], "both --judge"),
        ({}, ["--plot", "missing/figures.png"], "folder that exists"),
        ({"chat": []}, [], "no messages"),
        ({"chat": CHAT + CHAT[:1]}, [], "2 messages with the id m1"),
        ({"questions": [QUESTIONS[0] | {"correct_option": "Z"}]}, [], "not one of its options"),
    ],
)
def test_bad_input_is_named_before_any_work(run, group, tmp_path, files, arguments, cause):
    with pytest.raises(SaysoError, match=cause):
        run(make_group(group, **files), *arguments)
    assert not (tmp_path / "cache").exists()
