"""The Writer's speed, as ratios from one run: against another release, or else against a free JSON call.

python -m benchmarks.writer_speed FOLDER --release CHECKOUT [--model smollm2-1.7b] [--chats 1]
python -m benchmarks.writer_speed FOLDER [--segments 3]

The model sits no exam, and is trusted with nothing.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bot.config_file import load_settings
from bot.models import Models
from memory.chat.labelled import Group, read_groups
from memory.chat.plain import store_plain
from memory.discussions.annotating import annotate_all
from memory.language.dates import iso
from memory.store import Memory
from memory.types import GROUP
from memory.writing.loop import write_all
from memory.writing.segments import SEGMENT_SIZE
from writer.annotator.annotator import TrainedAnnotator
from writer.encoders.embedder import OnnxEmbedder
from writer.notes.meaning import shared_entailment
from writer.notes.naming import OPTION, TITLE
from writer.notes.prompts import NOTE
from writer.runtime.prompt import Preamble, Prompt
from writer.training.examples import CHATS, throwaway_store

FREE_JSON = Preamble(
    "You keep a team's memory. For the chat below, reply with one JSON object: "
    '{"actions": [{"action": "ADD", "owner": "who it is about, or GROUP", "source": "who said it", '
    '"layer": "core, profile, interaction or insight", "type": "fact, stance, observation or decision", '
    '"content": "one claim", "from_ids": ["message id"]}]}. '
    "Write one action for each fact, view, commitment or decision in the chat, and skip small talk."
)
JSON_GRAMMAR = r"""
root ::= "{" ws "\"actions\":" ws "[" ws (action (ws "," ws action)*)? ws "]" ws "}"
action ::= "{" ws pair (ws "," ws pair)* ws "}"
pair ::= string ":" ws (string | "[" ws (string (ws "," ws string)*)? ws "]")
string ::= "\"" ([^"\\\n] | "\\" ["\\nt])* "\""
ws ::= [ \n]{0,12}
"""
JSON_TOKENS = 2048  # The paper's limit.
STORED = (100, 10_000)  # Records.


def sample(folder: Path, segments: int) -> Group:
    """Full segments: the start of each group's busiest channel."""
    messages = []
    for group in read_groups(folder)[:segments]:
        channels = [message.channel for message in group.messages]
        busiest = max(sorted(set(channels)), key=channels.count)
        for message in [one for one in group.messages if one.channel == busiest][:SEGMENT_SIZE]:
            id_, parent = (
                f"{group.name}-{message.id}",
                message.reply_to and f"{group.name}-{message.reply_to}",
            )
            messages.append(replace(message, id=id_, reply_to=parent, channel=group.name))
    return Group("sample", messages, [], [])


@contextmanager
def store_with_records(chat: Group, count: int, embedder: OnnxEmbedder) -> Iterator[Memory]:
    """The chat waiting, after `count` older records by the same speakers. The bundled records are reused."""
    ideal = [
        (record, next(one for one in group.messages if one.id == record.from_ids[0]))
        for group in read_groups(CHATS)
        for record in group.records
    ][:count]
    vectors = embedder.embed([record.content for record, _ in ideal])
    speakers, chance = sorted({one.speaker for one in chat.messages}), random.Random(0)
    start = min(one.ts for one in chat.messages)
    older = [
        replace(
            ideal[n % len(ideal)][1],
            id=f"old{n}",
            channel="old",
            speaker=chance.choice(speakers),
            ts=start - 600 * (n + 1),
            reply_to=None,
            private=False,  # Or the Writer would not search their records.
        )
        for n in range(count)
    ]
    with throwaway_store(Group("older", older, [], []), embedder) as memory:
        stored = memory.messages.get(memory.operator_audience(), (one.id for one in older))
        with memory.db.transaction():
            for n, plain in enumerate(older):
                record, message = ideal[n % len(ideal)][0], stored[plain.id]
                owner = None if record.owner == GROUP else message.account
                memory.records.add(
                    [message], owner, record.kind, record.content, vectors[n % len(ideal)], model="ideal"
                )
            memory.db.execute("UPDATE messages SET waiting = 0")
            memory.db.execute("DELETE FROM unannotated")
        memory.indexing.update_index()
        store_plain(memory, chat.messages)
        yield memory


def time_write(checkout: Path, chat: Path, model: str, threads: int) -> tuple[float, float]:
    """The seconds and CPU seconds of one `sayso write`, from its start. Today's includes annotating."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "sayso.toml")
        has_exam = (checkout / "writer/exam").is_dir()  # It is sat only once, so it is left out.
        config.write_text(f'data = "data"\n[models]\nthreads = {threads}\n' + "trust = []\n" * has_exam)
        sayso = [sys.executable, "-m", "bot", "--config", str(config), "--model", model]
        run = partial(
            subprocess.run, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}, check=True
        )
        run([*sayso, "import", str(chat)], stdout=subprocess.DEVNULL)
        before = os.times()
        run([*sayso, "write"])
        after = os.times()
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def beside_release(folder: Path, release: Path, chats: int | None, model: str, threads: int) -> None:
    files = sorted(folder.resolve().glob("**/messages.jsonl"))[:chats]
    count = sum(len(group.messages) for file in files for group in read_groups(file.parent))
    checkouts = {"The release": release.resolve(), "Today": Path(__file__).resolve().parents[1]}
    # They take turns, so that a busy spell falls on both.
    times = np.sum(
        [[time_write(one, file, model, threads) for one in checkouts.values()] for file in files], 0
    )
    for name, (seconds, cpu) in zip(checkouts, times, strict=True):
        print(f"{name}: {count / seconds:.2f} messages/s, {cpu / count:.2f} CPU s a message")
    by_clock, by_cpu = times[0] / times[1]
    print(
        f"{model}, {count} messages. Today over the release: {by_clock:.2f}x, and {by_cpu:.2f}x by CPU time"
    )


def writers_rate(models: Models, chat: Group, stored: int, embedder: OnnxEmbedder) -> float:
    annotator = TrainedAnnotator()  # One that had read the chat before would remember its encodings.
    annotator.encode(["ready?"])
    annotator.sides([])  # Reads the remaining weights.
    with store_with_records(chat, stored, embedder) as memory:
        started = time.perf_counter()
        sum(annotate_all(memory, annotator))
        written = sum(tally.added + tally.updated for tally in write_all(memory, models.writer, annotator))
        rate = len(chat.messages) / (time.perf_counter() - started)
    print(f"Writer, {stored:,} stored records: {rate:.2f} messages/s, {written} records", flush=True)
    return rate


def free_json_rate(models: Models, chat: Group) -> float:
    started, actions = time.perf_counter(), 0
    for channel in dict.fromkeys(one.channel for one in chat.messages):
        lines = [
            f"{one.id} {iso(one.ts)[:16]} {one.speaker}: {one.text}"
            for one in chat.messages
            if one.channel == channel
        ]
        prompt = Prompt(FREE_JSON, "\n".join(lines), grammar=JSON_GRAMMAR, max_tokens=JSON_TOKENS)
        if not (text := models.writing.complete([prompt])[0].text):
            sys.exit(f"The segment of {channel} is too long for one prompt. Choose other chats.")
        actions += text.count('"content"')
    rate = len(chat.messages) / (time.perf_counter() - started)
    print(f"One free JSON call per segment: {rate:.2f} messages/s, {actions} actions")
    return rate


def beside_free_json(models: Models, chat: Group) -> None:
    """Both sides are timed with their models loaded and their preambles evaluated."""
    embedder = OnnxEmbedder()
    with throwaway_store(replace(chat, messages=chat.messages[:6]), embedder) as memory:
        list(write_all(memory, models.writer))
    shared_entailment().judge([("ready?", "yes")])
    models.writing.complete([Prompt(one, "", max_tokens=1) for one in (NOTE, TITLE, OPTION, FREE_JSON)])
    few, many = (writers_rate(models, chat, stored, embedder) for stored in STORED)
    free = free_json_rate(models, chat)
    print(f"{models.writing.model_name()}, {len(chat.messages)} messages")
    print(f"Writer over free JSON: {few / free:.2f}x")
    print(f"{STORED[1]:,} records over {STORED[0]}: {many / few:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--segments", type=int, default=3)
    parser.add_argument("--release", type=Path, help="A checkout of the release to compare with.")
    parser.add_argument("--chats", type=int, help="With --release, take the first so many. Default: all.")
    parser.add_argument("--threads", type=int, default=0, help="Default: every core.")
    options = parser.parse_args()
    if options.release:
        beside_release(options.folder, options.release, options.chats, options.model, options.threads)
        return
    settings = load_settings(model=options.model)
    settings.models.trust, settings.models.threads = [], options.threads
    with closing(Models(settings)) as models:
        beside_free_json(models, sample(options.folder, options.segments))


if __name__ == "__main__":
    main()
