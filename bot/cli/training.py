"""`sayso train`. It reads folders of labelled chats, and never opens a team's memory."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.extras import needing_extra
from bot.cli.options import JudgeModelOption, JudgeOption, judge_of
from bot.cli.terminal import note, say
from bot.config import Endpoint
from bot.evaluation.grading import judge_prompt, ruled_right
from bot.models import connect
from memory.chat.labelled import Group, Question, read_groups
from memory.errors import SaysoError
from writer.annotator.annotator import ENCODER, TrainedAnnotator
from writer.annotator.questions import QuestionReader
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.entailment import WEIGHTS as ENTAILMENT_WEIGHTS
from writer.encoders.entailment import Entailment
from writer.encoders.saliency import SaliencyFilter
from writer.notes.choosing import NOTE_SCORERS
from writer.notes.links import LINK_SCORER
from writer.notes.meaning import SURE
from writer.runtime.prompt import LanguageModel, run_to_end
from writer.training import checker, labelling, wordings
from writer.training.examples import CHATS, split, with_records
from writer.training.grpo.settings import Settings
from writer.training.noted import with_noted_records

app = typer.Typer(no_args_is_help=True, help="Train the Writer and the small models.")
Chats = Annotated[Path, typer.Option(help="A folder of labelled chats.", show_default="data/chats")]
MoreChats = Annotated[Path | None, typer.Option(help="A second folder of them.")]
Epochs = Annotated[int, typer.Option(min=1, help="Passes over the data.")]
Base = Annotated[
    str, typer.Option(help="A preset, a Hugging Face repository, a checkpoint folder or an earlier --out.")
]
Out = Annotated[Path, typer.Option(help="Where to write the result.")]
_needing_the_extra = partial(needing_extra, "train", "Training")


def _checked(folder: Path) -> list[Group]:
    if folder == CHATS and not folder.exists():
        raise SaysoError("Sayso's own chats are in its repository. Give --chats that checkout's data/chats.")
    groups = read_groups(folder)
    found = [f"{group.name}, {problem}" for group in groups for problem in checker.problems(group)]
    for problem in found[1:]:
        note(problem)
    if found:
        raise SaysoError(f"{folder}: {found[0]}. Mend the {len(found)} faults, and run `sayso train check`.")
    return groups


def _need_a_checkout() -> None:
    if not CHATS.exists():
        raise SaysoError("This learns from examples in Sayso's repository. Run it in a checkout.")


def _all_checked(*folders: Path | None) -> list[Group]:
    return [group for folder in folders if folder for group in _checked(folder)]


def _with_ideal_records(chats: Path, more_chats: Path | None) -> list[Group]:
    return with_records(list(map(with_noted_records, _all_checked(chats, more_chats))))


@app.command()
def check(chats: Chats = CHATS) -> None:
    """Check labelled chats, and count what they hold."""
    for side, groups in zip(("Training", "Validation"), split(_checked(chats)), strict=True):
        records = [record for group in groups for record in group.records]
        say(
            f"{side}: {len(groups)} teams, {sum(len(group.messages) for group in groups):,} messages, "
            f"{len(records):,} records ({sum(bool(record.supersedes) for record in records):,} updates), "
            f"{sum(len(group.questions) for group in groups):,} questions, "
            f"{sum(len(group.labels) for group in groups):,} labels, "
            f"{sum(len(group.matters) for group in groups):,} matters, "
            f"{sum(len(group.tasks or ()) for group in groups):,} tasks"
        )


@app.command()
def label(
    chats: Annotated[Path, typer.Argument(help="A folder with messages.jsonl, or a folder of such folders.")],
    out: Out,
    teacher: Annotated[str, typer.Option(help="An OpenAI-compatible URL. It is sent SAYSO_API_KEY.")],
    teacher_model: Annotated[str, typer.Option(help="The teacher's model.")],
) -> None:
    """Have a large model write the ideal records of more chats."""
    if not teacher.startswith(("http://", "https://")):
        raise SaysoError("--teacher must start with http:// or https://.")
    model = connect(Endpoint(url=teacher, model=teacher_model, timeout_seconds=600))
    for group in read_groups(chats):
        if (out / group.name / "records.jsonl").exists():
            say(f"{group.name}: already labelled")
            continue
        written = labelling.label(group, out / group.name, lambda prompts: run_to_end(model.steps(prompts)))
        say(f"{group.name}: {written:,} records")


@app.command()
def sft(
    base: Base,
    out: Out,
    chats: Chats = CHATS,
    more_chats: MoreChats = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Each is eight messages.", show_default="one pass")
    ] = None,
) -> None:
    """Fine-tune a Writer. Run it again to resume."""
    groups = _with_ideal_records(chats, more_chats)
    with _needing_the_extra():
        from writer.training.sft import fine_tune

        fine_tune(base, groups, out, steps)
    say(f"The adapter is in {out}. Next: sayso train export {out} --out writer.gguf")


@app.command()
def grpo(
    base: Base,
    out: Out,
    chats: Chats = CHATS,
    more_chats: MoreChats = None,
    steps: Annotated[int, typer.Option(min=1, help="Each is one history.")] = 30,
    rollouts: Annotated[int, typer.Option(min=2, help="Of each history.")] = Settings.rollouts,
    messages: Annotated[
        int | None, typer.Option(min=1, help="Keep only so many of each history.", show_default="all")
    ] = None,
    passes: Annotated[int, typer.Option(min=1, help="Over each step's rollouts.")] = Settings.passes,
    learning_rate: Annotated[float, typer.Option(help="AdamW's.")] = Settings.learning_rate,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Fixes every sample.")] = Settings.seed,
    salimory: Annotated[
        bool, typer.Option("--salimory", help="Add SaliMory's rewards and pairs, and train answers too.")
    ] = False,
    judge: JudgeOption = None,
    judge_model: JudgeModelOption = None,
) -> None:
    """Improve a Writer by reinforcement learning. Run it again to resume."""
    if not 0 < learning_rate < 1:
        raise SaysoError("--learning-rate must lie between 0 and 1.")
    endpoint = judge_of(judge, judge_model, timeout_seconds=600)
    groups = _with_ideal_records(chats, more_chats)
    settings = Settings(rollouts, passes, learning_rate, messages, salimory, seed)
    with _needing_the_extra(), ExitStack() as stack:
        from writer.training.grpo.progress import PLOT_FILE
        from writer.training.grpo.run import reinforce

        judging = partial(_judged, stack.enter_context(closing(connect(endpoint)))) if endpoint else None
        done = reinforce(base, groups, out, steps, settings, judging)
    if not any(step["passes"] for step in done):
        note("No step changed the adapter: its rollouts earned the same. Try more --rollouts or --messages.")
    say(
        f"The adapter is in {out}, and {PLOT_FILE} there plots its rewards. "
        f"Next: sayso train export {out} --out writer.gguf"
    )


def _judged(model: LanguageModel, answers: Sequence[tuple[Question, str]]) -> list[bool]:
    return [ruled_right(reply) for reply in run_to_end(model.steps([judge_prompt(*one) for one in answers]))]


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="The output of `train sft` or `train grpo`.")],
    out: Out,
    quantisation: Annotated[str, typer.Option(help="F16, Q8_0 or Q4_K_M.")] = "Q8_0",
    adapter_only: Annotated[
        bool, typer.Option("--adapter-only", help="Write the adapter without its base.")
    ] = False,
) -> None:
    """Turn a fine-tune into a GGUF file that --model serves."""
    with _needing_the_extra():
        from writer.training.export import export_adapter, export_model

        if adapter_only:
            export_adapter(folder, out)
            say(f"Wrote {out}.")
            return
        agreement = export_model(folder, out, quantisation.upper())
    say(
        f"Wrote {out}. Against the source model, its logits correlate at {agreement.correlation:.4f}, "
        f"and {agreement.same_choice:.0%} of its likeliest tokens are the same."
    )


@app.command("filter")
def filter_(
    out: Out,
    chats: Chats = CHATS,
    more_chats: MoreChats = None,
    epochs: Epochs = 5,
    links_only: Annotated[
        bool, typer.Option("--links-only", help="Only fit the scorers, to the filter that is at --out.")
    ] = False,
) -> None:
    """Train a saliency filter, for the writer.filter setting, and fit its scorers beside it."""
    groups, more = _checked(chats), _all_checked(more_chats)
    links, notes = out.with_name(LINK_SCORER.name), out.with_name(NOTE_SCORERS.name)
    with _needing_the_extra():
        from writer.training.links import train_links
        from writer.training.note_scorers import train_note_scorers

        if not links_only:
            from writer.training.saliency import train_filter

            score = train_filter(with_records(groups), out, epochs)
            say(f"Wrote {out}. Its record F1 on the validation teams is {score:.3f}.")
        readers = SaliencyFilter(out), TrainedAnnotator(), OnnxEmbedder()
        train_links(groups, *readers, links)
        train_note_scorers(groups + more, *readers, notes)
    say(f"Wrote {links} and {notes}.")


@app.command()
def annotator(
    out: Out,
    chats: Chats = CHATS,
    more_chats: MoreChats = None,
    links: Annotated[
        Path | None, typer.Option(help="Reply links to learn from, as gzipped JSON Lines.")
    ] = None,
    encoder: Annotated[str, typer.Option(help="A BERT sentence encoder's repository or folder.")] = ENCODER,
    epochs: Epochs = 2,
) -> None:
    """Train the annotator, which labels messages and builds discussions. Run it again to resume."""
    groups = _all_checked(chats, more_chats)
    with _needing_the_extra():
        from writer.training.annotator.lessons import read_linked
        from writer.training.annotator.run import ANNOTATOR_FILE, Material, own_singles, train_annotator

        material = Material(groups, read_linked(links) if links else (), own_singles(chats.parent))
        train_annotator(material, encoder, out, epochs)
    say(f"Wrote {out / ANNOTATOR_FILE}.")


@app.command()
def questions(out: Out, chats: Chats = CHATS, epochs: Epochs = 6) -> None:
    """Train the reader of questions, which tells their kind and topic, over the shipped annotator."""
    groups, encoder = _checked(chats), TrainedAnnotator()
    with _needing_the_extra():
        from writer.training.phrasings import labelled_questions
        from writer.training.questions import share_right, train_questions

        training, validation = labelled_questions(groups, chats.parent)
        train_questions(training, encoder.tokens, out, epochs)
    right = share_right(QuestionReader(encoder.tokens, out), validation)
    say(f"Wrote {out}. It tells the kind of {right:.1%} of {len(validation):,} validation questions.")


@app.command()
def screen(
    out: Out,
    chats: Chats = CHATS,
    more_chats: Annotated[Path | None, typer.Option(help="Chats in which nothing is sensitive.")] = None,
    epochs: Epochs = 2,
    keep_encoder: Annotated[
        bool, typer.Option("--keep-encoder", help="Refit only the heads, beside the shipped encoder.")
    ] = False,
) -> None:
    """Train the screen, which holds back sensitive remarks, beside the shipped annotator."""
    groups = _checked(chats)
    with _needing_the_extra():
        from writer.training.screen import train_screen

        figures = train_screen(
            groups, _all_checked(more_chats), chats.parent, out, 0 if keep_encoder else epochs
        )
    say("\n".join([f"Wrote {out}. On examples that were left out:", *figures]))


@app.command()
def tasks(out: Out, chats: Chats = CHATS) -> None:
    """Train the tracker, which finds and follows tasks, on the shipped annotator's labels."""
    groups = _checked(chats)
    with _needing_the_extra():
        from writer.training.tasks.run import train_tracker

        train_tracker(groups, TrainedAnnotator(), OnnxEmbedder(), out)
    say(f"Wrote {out}.")


@app.command()
def ranker(
    out: Out,
    chats: Chats = CHATS,
    more_chats: MoreChats = None,
    epochs: Epochs = 2,
    keep_reader: Annotated[
        bool, typer.Option("--keep-reader", help="Fit the scorers to the shipped reader.")
    ] = False,
) -> None:
    """Train the reader and the scorers, which rank evidence and recognise views."""
    groups = _all_checked(chats, more_chats)
    with _needing_the_extra():
        from writer.training.ranker import READER_FILE, SCORERS_FILE, train_ranker

        train_ranker(groups, OnnxEmbedder(), out, epochs, keep_reader=keep_reader)
    say(f"Wrote {out / READER_FILE} and {out / SCORERS_FILE}.")


@app.command()
def picker(out: Out, chats: Chats = CHATS, more_chats: MoreChats = None, epochs: Epochs = 1) -> None:
    """Train the picker, which chooses among a question's likeliest messages, over the shipped scorers."""
    groups = _all_checked(chats, more_chats)
    with _needing_the_extra():
        from writer.training.picker import train_picker

        train_picker(groups, OnnxEmbedder(), out, epochs)
    say(f"Wrote {out}.")


@app.command()
def matters(out: Out, chats: Chats = CHATS) -> None:
    """Fit the models that join discussions into matters, tell which are open, and pick what to quote."""
    groups, _ = split(_checked(chats))
    with _needing_the_extra():
        from writer.training.matters import train_matters

        file = train_matters(groups, TrainedAnnotator(), OnnxEmbedder(), out)
    say(f"Wrote {file}.")


@app.command()
def advice(
    out: Out,
    touch_up: Annotated[
        bool, typer.Option("--touch-up", help="Go on from the shipped judge, mostly on the hard examples.")
    ] = False,
) -> None:
    """Train advice's skimmer and judge, on the examples in data/advice."""
    _need_a_checkout()
    with _needing_the_extra():
        from writer.training.advice import train_advice

        train_advice(out, OnnxEmbedder(), touch_up=touch_up)
    say(f"Wrote advice_skimmer.npz and advice_judge.npz in {out}.")


@app.command()
def entailment(
    out: Out,
    chats: Chats = CHATS,
    epochs: Epochs = 2,
    touch_up: Annotated[bool, typer.Option("--touch-up", help="Go on from the shipped adapter.")] = False,
) -> None:
    """Train the check that a wording follows from its messages, on data/wordings and the ideal records."""
    _need_a_checkout()
    groups, _ = split(_checked(chats))
    out.mkdir(parents=True, exist_ok=True)
    file = out / ENTAILMENT_WEIGHTS.name
    with _needing_the_extra():
        from writer.training.entailment import train_entailment

        start = ENTAILMENT_WEIGHTS if touch_up else None
        train_entailment(wordings.written(wordings.TRAINING), groups, file, epochs, start)
    faithful, unfaithful = wordings.pass_rates(Entailment(file), wordings.written(wordings.VALIDATION), SURE)
    say(
        f"Wrote {file}. Of the validation wordings, it passes {faithful:.0%} of the faithful "
        f"and {unfaithful:.1%} of the unfaithful."
    )
