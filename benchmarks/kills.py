"""kill -9 at random moments of capture, annotation, writing, erasure and import, with a check after each.

The processes, SQLite, Chroma and the commands are real. The models are scripted, and vectors are hashes.
The seed fixes the work and how far into it each kill is aimed; where it lands depends on the machine.
With --log, a run that was stopped carries on where it was.
"""

import argparse
import io
import json
import logging
import multiprocessing
import random
import re
import sqlite3
import string
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import asdict, dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from unittest.mock import patch

import numpy as np
from filelock import FileLock

from bot.cli import main as sayso
from memory.audience import Access, Channel
from memory.chat.plain import PlainMessage, store_plain
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import ACTS, Act, Annotation, Side
from memory.language.text import frequencies
from memory.store import Memory
from memory.types import Account, Incoming, Kind, Message, Vectors
from memory.writing.job import Action, Job, Operation, Written
from memory.writing.loop import write_all

PHASES = ("capture", "annotation", "writing", "erasure", "import")
FAULTS = ("lost", "duplicated", "returned", "damaged")
SPEAKERS = ("Ines", "Bram", "Kofi", "Noor")
MARK = re.compile("zq[a-z]{8}qz")  # Each text has a word of its own, by which it is found anywhere.
OWNS_INDEX_EVERY = 4  # The other victims run beside the index's owner, as commands do beside `serve`.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["bot.cli", "unittest.mock", "wordfreq"])


class HashEmbedder:
    name = "hash"

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=16) for text in texts])
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


class QuotingWriter:
    def write(self, job: Job) -> Written:
        said = [item.message for item in job.items]
        actions = [Action(Operation.ADD, one.id, one.person, Kind.PREFERENCE, one.text) for one in said]
        return Written("scripted", actions)


class SpeakerAnnotator:
    """Each message is a view that answers its speaker's last, so a speaker has one discussion a channel."""

    def annotate(self, window: Sequence[Message], known: Mapping[int, Annotation]) -> list[Annotation]:
        last: dict[str, Annotation] = {}
        acts, read = np.array([act is Act.VIEW for act in ACTS], np.float32), []
        for message in window:
            if (labels := known.get(message.seq)) is None:
                parent = last.get(message.account)
                place = (parent.discussion, parent.message.seq) if parent else (-message.seq, None)
                read.append(labels := Annotation(message, *place, acts, 0, 0, 0, np.zeros(4, np.float32)))
            last[message.account] = labels
        return read

    def recall(self, messages: Sequence[Message], earlier: Sequence[Annotation]) -> list[Annotation]:
        return list(earlier)

    def sides(self, views: Sequence[Annotation]) -> list[Side]:
        return []


@dataclass(frozen=True)
class Event:
    verb: str  # say, import, edit, delete, forget, annotate, write or scrub
    messages: tuple[PlainMessage, ...] = ()


def plan(chance: random.Random, size: int) -> dict[str, list[Event]]:
    def text() -> str:
        return f"I prefer zq{''.join(chance.choices(string.ascii_lowercase, k=8))}qz for the fence"

    chat = [
        PlainMessage(f"m{n}", f"room{n % 2}", chance.choice(SPEAKERS), 1_700_000_000 + 60 * n, text())
        for n in range(size * 13)
    ]
    live, history = chat[:size], chat[size:]
    gone, *changed = chance.sample(live, size // 4)
    erasure = [
        chance.choice([Event("delete", (one,)), Event("edit", (replace(one, text=text()),))])
        for one in changed
        if one.speaker != gone.speaker
    ]
    for event in (Event("forget", (gone,)), Event("scrub"), Event("scrub"), Event("annotate")):
        erasure.insert(chance.randint(0, len(erasure)), event)
    # The history holds the live messages too, the erased ones among them.
    history = [*importable(live, erasure), *(one for one in history if one.speaker != gone.speaker)]
    return {
        "capture": [Event("say", (one,)) for one in live],
        "annotation": [Event("annotate")],
        "writing": [Event("write")],
        "erasure": erasure,
        "import": [Event("import", tuple(history))],
    }


def importable(messages: Sequence[PlainMessage], events: Sequence[Event]) -> tuple[PlainMessage, ...]:
    """The plain format has no revisions, so an import refuses a file with a message since edited."""
    edited = {event.messages[0].id for event in events if event.verb == "edit"}
    return tuple(one for one in messages if one.id not in edited)


def outcome(events: Sequence[Event]) -> tuple[dict[str, str], set[str]]:
    """What the events should leave: each message's text, and the texts that must be gone."""
    kept: dict[str, PlainMessage] = {}
    erased: set[str] = set()
    for event in events:
        if event.verb in ("edit", "delete"):
            erased.add(kept.pop(event.messages[0].id).text)
        elif event.verb == "forget":
            theirs = [id_ for id_, one in kept.items() if one.speaker == event.messages[0].speaker]
            erased.update(kept.pop(id_).text for id_ in theirs)
        if event.verb in ("say", "import", "edit"):
            kept |= {one.id: one for one in event.messages if one.text not in erased}
    return {id_: one.text for id_, one in kept.items()}, erased


def command(data: Path, *arguments: str) -> None:
    (config := data.with_name("sayso.toml")).touch()
    printed = io.StringIO()
    with (
        patch("sys.argv", ["sayso", "--config", str(config), "--data", str(data), *arguments]),
        patch("bot.engine.OnnxEmbedder", lambda name: HashEmbedder()),
        redirect_stdout(printed),
        redirect_stderr(printed),
    ):
        try:
            sayso()
        except SystemExit as end:
            if end.code:
                raise RuntimeError(printed.getvalue()) from None


def perform(memory: Memory, event: Event) -> None:
    data = memory.db.folder
    match event.verb, event.messages:
        case "say" | "edit", [one]:
            channel, account = f"import:{one.channel}", f"import:{one.speaker}"
            with memory.db.transaction():
                memory.channels.save(Channel(channel, one.channel, "import", Access.PUBLIC))
                memory.roster.see(Account(account, one.speaker))
                revision = int(event.verb == "edit")
                memory.capture.store(Incoming(one.id, channel, account, one.ts, one.text, revision=revision))
        case "delete", [one]:
            memory.erasure.messages([one.id])
        case "forget", [one]:
            command(data, "forget", one.speaker, "--yes")
        case "scrub", _:
            memory.erasure.scrub()
        case "annotate", _:
            with patch("memory.discussions.annotating.BATCH", 4):  # Many commits, for a kill to fall between.
                list(annotate_all(memory, SpeakerAnnotator()))
            for discussion in memory.annotations.discussions(everything := memory.operator_audience()):
                said = [one.message for one in memory.annotations.in_discussions(everything, [discussion])]
                # In the last message's words, so that a title that outlasts its source is found.
                memory.titles.put([one.seq for one in said], said[-1].text, of_option=False)
        case "write", _:
            memory.indexing.catch_up()
            list(write_all(memory, QuotingWriter()))
        case "import", messages:
            # A new name for new contents, or the import would rightly skip what it has read before.
            rows = "".join(json.dumps(asdict(one)) + "\n" for one in messages)
            file = data.with_name(f"{zlib.crc32(rows.encode())}.jsonl")
            if not file.exists():
                file.with_suffix(".part").write_text(rows)
                file.with_suffix(".part").replace(file)
            command(data, "import", str(file))


def victim(data: Path, events: Sequence[Event], owns_index: bool, report: Connection) -> None:
    """Reports once when ready, and once after each event."""
    if owns_index and any(event.verb in ("write", "forget", "import") for event in events):
        # Start Chroma's process first, so that kills land in the work itself.
        with (
            tempfile.TemporaryDirectory(dir=data.parent) as folder,
            Memory(Path(folder), HashEmbedder()) as spare,
        ):
            store_plain(spare, [PlainMessage("m", "room", "Ines", 1, "I prefer larch for the fence")])
            spare.indexing.catch_up()
    if any(event.verb == "write" for event in events):
        frequencies("en")
    with Memory(data, HashEmbedder()) as memory:
        report.send(None)
        for event in events:
            perform(memory, event)
            report.send(None)


@contextmanager
def reading(data: Path) -> Iterator[Callable[..., list]]:
    with closing(sqlite3.connect(data / "sayso.db", 60)) as db:
        yield lambda sql, *parameters: db.execute(sql, parameters).fetchall()


def committed(data: Path) -> set[tuple[str, str]]:
    with reading(data) as rows:
        return set(
            rows(
                """SELECT id, text FROM messages UNION ALL SELECT id, content FROM records
                UNION ALL SELECT id, 'annotated' FROM annotations JOIN messages ON seq = message"""
            )
        )


def check(data: Path, done: Sequence[Event], under_way: Sequence[Event] = ()) -> Counter[str]:
    """Count the faults in a store that has acknowledged `done`, and may have begun `under_way`."""
    (before, erased), (after, _) = outcome(done), outcome([*done, *under_way])
    with reading(data) as rows:
        messages = rows("SELECT id, text FROM messages")
        records = [content for (content,) in rows("SELECT content FROM records")]
        written = {text for (text,) in rows("SELECT text FROM messages WHERE NOT waiting")}
        texts = [text for _, text in messages]
        titles = {text for (text,) in rows("SELECT text FROM titles")}
        unread = rows(
            """SELECT seq FROM messages EXCEPT SELECT message FROM annotations
            EXCEPT SELECT message FROM unannotated"""
        )
        indexed = "SELECT 1 FROM message_words WHERE message_words MATCH ?"
        damage = [
            rows("PRAGMA integrity_check") != [("ok",)],
            rows("PRAGMA foreign_key_check"),
            set(rows("SELECT rowid FROM message_words")) != set(rows("SELECT seq FROM messages")),
            rows("SELECT total(messages) FROM speakers") != [(len(messages),)],
            set(rows("SELECT item FROM message_vectors"))
            != set(rows("SELECT seq FROM messages WHERE embedded")),
            set(rows("SELECT item FROM record_vectors")) != set(rows("SELECT seq FROM records")),
            set(messages) - before.items() - after.items(),
            set(records) - written,
            set(rows("SELECT id, channel FROM discussions"))
            != set(rows("SELECT discussion, channel FROM annotations JOIN messages ON seq = message")),
            # Only an import may stop half done.
            all(event.verb != "import" for event in under_way) and dict(messages) not in (before, after),
        ]
        return +Counter(
            lost=len((before.items() & after.items()) - set(messages))
            + len(written - set(records))
            + len(unread),
            duplicated=len(texts) - len(set(texts)) + len(records) - len(set(records)),
            returned=sum(
                text in {*texts, *records, *titles} or bool(rows(indexed, mark(text))) for text in erased
            ),
            damaged=sum(map(bool, damage)),
        )


def mark(text: str) -> str:
    return MARK.findall(text)[0]


def left_in_files(data: Path, events: Sequence[Event]) -> set[str]:
    """The marks of texts that the events erase, and that have left the store but not its files."""
    gone = outcome(events)[1] - {text for _, text in committed(data)}
    files = (file.read_bytes().decode("latin-1") for file in data.rglob("*") if file.is_file())
    return {word for held in files for word in MARK.findall(held)} & set(map(mark, gone))


def recover(data: Path, done: Sequence[Event], left: Sequence[Event]) -> Counter[str]:
    """Finish the work, deliver and import the live messages again, and check the store and its files."""
    events, stuck, surplus = [*done, *left], 0, 0
    live = [event for event in events if event.verb == "say"]
    again = importable([event.messages[0] for event in reversed(live)], events)
    Memory(data, HashEmbedder()).close()  # This alone must finish an erasure that was cut short.
    lingering = left_in_files(data, events)
    with Memory(data, HashEmbedder()) as memory:
        for event in (*left, *live, Event("import", again)):
            perform(memory, event)
        written = any(event.verb == "write" for event in events)
        if written and events[-1].verb != "import":  # Otherwise the messages are left waiting.
            perform(memory, Event("write"))
            stuck = memory.db.value("SELECT count(*) FROM messages WHERE waiting")
        if any(event.verb == "annotate" for event in events):
            list(annotate_all(memory, SpeakerAnnotator()))
            stuck += memory.db.value("SELECT count(*) FROM unannotated")
            surplus = memory.db.value("SELECT (SELECT count(*) FROM discussions) - count(*) FROM speakers")
        memory.indexing.catch_up()
        memory.erasure.scrub()
        vectors = set(memory.db.column("SELECT id FROM message_vectors"))
        ids, last = memory.index.query("message_vectors", HashEmbedder().embed([""])[0], 200) or ([], 0)
    return check(data, events) + Counter(
        lost=stuck,
        duplicated=abs(surplus),
        returned=len(lingering | left_in_files(data, events)),
        damaged=int(last < max(vectors) or not vectors.issuperset(ids)),
    )


def run_victim(
    data: Path, events: Sequence[Event], owns_index: bool, kill_after: float | None
) -> tuple[int, float, set[tuple[str, str]]]:
    """How many events it acknowledged, how long it worked, and the rows seen just before its end."""
    reports, report = FORKS.Pipe(duplex=False)
    with reports, ExitStack() as beside:
        if not owns_index:
            beside.enter_context(FileLock(data / "chroma.lock"))
        process = FORKS.Process(target=victim, args=(data, events, owns_index, report))
        with report:
            process.start()
        reports.recv()
        began, acknowledged = time.monotonic(), 0
        if kill_after is not None:
            time.sleep(kill_after)
            seen = committed(data)
            process.kill()
        try:
            while acknowledged < len(events):
                reports.recv()
                acknowledged += 1
        except EOFError:
            pass
        worked = time.monotonic() - began
        process.join()
    if process.exitcode not in (0, -9):
        raise RuntimeError(f"A victim failed by itself, with status {process.exitcode}.")
    return acknowledged, worked, committed(data) if kill_after is None else seen


def series(seed: str, size: int, owns_index: bool, seconds: dict[str, float] | None) -> dict[str, Counter]:
    """One new store, and a kill in each phase. Without `seconds`, the phases are timed and not killed."""
    chance, done, counts = random.Random(seed), [], {}
    with tempfile.TemporaryDirectory() as folder:
        (data := Path(folder, "data")).mkdir()
        for phase, events in plan(chance, size).items():
            kill_after = chance.uniform(0, seconds[phase]) if seconds else None
            earlier = committed(data) if done else set()
            acknowledged, worked, seen = run_victim(data, events, owns_index, kill_after)
            done, left, found = [*done, *events[:acknowledged]], events[acknowledged:], committed(data)
            counts[phase] = check(data, done, left[:1]) + recover(data, done, left)
            counts[phase].update(
                {
                    "kills": 1,
                    "mid-work": int(bool(left)),
                    "part stored": int(bool(left) and found != earlier),
                },
                lost=0 if phase == "erasure" else len(seen - found),
                seconds=worked,
            )
            done += left
    return counts


def measure(kills: int, seed: int, size: int, jobs: int, log: Path) -> dict[str, Counter]:
    """Each store's counts are a line of the log, and a store that is there already is not run again."""
    names = [f"{seed} {number}" for number in range(-(-kills // len(PHASES)))]
    log.touch()
    logged = map(json.loads, log.read_text().splitlines())
    done = {row["seed"]: row["counts"] for row in logged if row["size"] == size}
    owners = {name: at % OWNS_INDEX_EVERY == 0 for at, name in enumerate(names) if name not in done}
    with ProcessPoolExecutor(jobs, FORKS, logging.disable) as pool, log.open("a", buffering=1) as lines:
        timing = {owns: pool.submit(series, f"{seed}", size, owns, None) for owns in set(owners.values())}
        seconds = {
            owns: {phase: counts["seconds"] for phase, counts in timed.result().items()}
            for owns, timed in timing.items()
        }
        runs = {pool.submit(series, name, size, owns, seconds[owns]): name for name, owns in owners.items()}
        try:
            for run in as_completed(runs):
                done[runs[run]] = run.result()
                lines.write(json.dumps({"seed": runs[run], "size": size, "counts": run.result()}) + "\n")
        finally:
            pool.shutdown(cancel_futures=True)
    return {phase: sum((Counter(done[name][phase]) for name in names), Counter()) for phase in PHASES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="rounded up to a multiple of five")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--size", type=int, default=80, help="live messages a store; 12 times more are imported"
    )
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--log", type=Path, help="keeps each store's counts, to carry on from")
    options, began = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        log = options.log or Path(folder, "log")
        counts = measure(options.kills, options.seed, options.size, options.jobs, log)
    counts["all"] = sum(counts.values(), Counter())
    columns = ("kills", "mid-work", "part stored", *FAULTS)
    print(" " * 10, *(f"{name:>11}" for name in columns))
    for phase, row in counts.items():
        print(f"{phase:<10}", *(f"{row[name]:>11}" for name in columns))
    print(f"Seed {options.seed}, {time.monotonic() - began:.0f} s.")
    sys.exit(any(counts["all"][fault] for fault in FAULTS))


if __name__ == "__main__":
    main()
