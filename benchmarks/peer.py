"""Sayso beside Mem0, on the same labelled chats, with the same model behind a loopback llama-server.

python3 -m venv mem0 && mem0/bin/pip install mem0ai==2.2.1 sentence-transformers
python -m benchmarks.peer CHATS --mem0 mem0/bin/python --work FOLDER [--model smollm3-3b] [--first 120]

Stop it at any time: the same command carries on, but a step that was cut short is timed only from there.
FOLDER/results.jsonl has every answer.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import httpx

from bot.config import Answers, Endpoint, Settings, WriterSettings
from bot.engine import Engine
from bot.evaluation.answering import WatchedModels, from_sayso
from bot.evaluation.figures import question_parts
from bot.evaluation.reply import SystemReply
from bot.evaluation.stores import annotate_messages, consolidate_records, open_store, write_records
from memory.chat.labelled import Group, Question, read_groups
from memory.errors import SaysoError
from memory.language.dates import iso
from writer.models import files, hub
from writer.runtime.trust import Skill

FAST, SAYSO, MEM0 = "Sayso, no model", "Sayso", "Mem0"
CONTEXT = 16_384  # Mem0's extraction prompt alone is about 8,000 tokens.
TURNS = 10  # Messages in one call to Mem0, which is as many as it looks back.
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"  # Sayso's too.
EMBEDDER_FILES = "config.json modules.json sentence_bert_config.json 1_Pooling/config.json tokenizer.json "
EMBEDDER_FILES += "tokenizer_config.json model.safetensors"
NO_VIEW = "no view given"
Entry = dict[str, Any]


class Journal:
    """Each finished step, with its time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        text = path.read_text() if path.exists() else ""
        if text and not text.endswith("\n"):  # A kill cut the last line short.
            path.write_text(text := text[: text.rfind("\n") + 1])
        self.done = {tuple(one["step"]): one for one in map(json.loads, text.splitlines())}

    def once(self, step: tuple[str, ...], work: Callable[[], Entry | None]) -> Entry:
        if step not in self.done:
            started = time.perf_counter()
            self.done[step] = (work() or {}) | {"step": step, "seconds": time.perf_counter() - started}
            with self._path.open("a") as file:
                print(json.dumps(self.done[step]), file=file)
            print(*step, f"{self.done[step]['seconds']:.1f} s", file=sys.stderr)
        return self.done[step]

    def under(self, *start: str) -> list[Entry]:
        return [entry for step, entry in self.done.items() if step[: len(start)] == start]


def cut(group: Group, first: int | None) -> Group:
    """Its first messages, and the questions with a lead or sides to score that rest on those alone."""
    messages = sorted(group.messages, key=lambda one: one.ts)[:first]
    ids = {one.id for one in messages}

    def can_be_scored(question: Question) -> bool:
        needed = {*question.evidence, *question.stale}.union(*(question.people or {}).values())
        return bool(question.has or (question.people and question.stances)) and set() < needed <= ids

    return replace(group, messages=messages, questions=list(filter(can_be_scored, group.questions)))


@contextmanager
def llama_server(model: Path, port: int, log: Path) -> Iterator[str]:
    if not (program := shutil.which("llama-server")):
        raise SaysoError("llama-server is not on PATH.")
    command = [program, "--model", str(model), "--host", "127.0.0.1", "--port", str(port), "--offline"]
    command += ["--parallel", "1", "--ctx-size", str(CONTEXT), "--reasoning", "off"]
    command += ["--flash-attn", "off"]  # On a CPU it is slower, with a prompt as long as that.
    # SmolLM2 was trained on 8,192 tokens. It is let past that, and Mem0 is then at a disadvantage.
    command += ["--override-kv", f"llama.context_length=int:{CONTEXT}"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while "server is listening" not in log.read_text(errors="replace"):
                if server.poll() is not None:
                    raise SaysoError(f"llama-server stopped. See {log}.")
                with suppress(subprocess.TimeoutExpired):
                    server.wait(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def run_sayso(groups: list[Group], endpoint: Endpoint, work: Path, journal: Journal) -> None:
    answers = Answers(endpoint=endpoint, deadline_seconds=endpoint.timeout_seconds)
    settings = Settings(writer=WriterSettings(endpoint=endpoint), answers=answers)
    with closing(WatchedModels(settings)) as models:
        for group in groups:
            with ExitStack() as stack:
                started = time.perf_counter()
                engine = stack.enter_context(open_store(work / group.name, group, settings, models))
                _run_sayso_on(group, engine, models, time.perf_counter() - started, journal)


def _run_sayso_on(
    group: Group, engine: Engine, models: WatchedModels, stored: float, journal: Journal
) -> None:
    def ingest(system: str, step: Callable[..., None]) -> None:
        work = partial(step, engine, group.name, lambda title: nullcontext(lambda done, total: None))
        journal.once((system, "ingest", group.name, step.__name__), work)

    def ask(question: Question, fast: bool) -> Entry:
        reply = from_sayso(engine, models, question.question, fast)
        return reply.model_dump(include={"answer", "lead", "wording_failed"})

    journal.once((FAST, "ingest", group.name, "store"), lambda: {"earlier_seconds": stored})
    ingest(FAST, annotate_messages)
    ask(group.questions[0], True)  # Loading is no part of an answer's time.
    for question in group.questions:
        journal.once((FAST, "answer", group.name, question.id), partial(ask, question, True))
    journal.once((SAYSO, "exam"), lambda: {"trust": sorted(models.writing_exam.earned())})
    ingest(SAYSO, write_records)
    ingest(SAYSO, consolidate_records)
    for question in group.questions:
        journal.once((SAYSO, "answer", group.name, question.id), partial(ask, question, False))


def run_mem0(groups: list[Group], endpoint: Endpoint, options: argparse.Namespace, journal: Journal) -> None:
    embedder = [hub.fetch_file(EMBEDDER, name) for name in EMBEDDER_FILES.split()][0].parent  # noqa: RUF015
    setup = {"folder": str(options.work / "mem0"), "url": endpoint.url, "model": endpoint.model}
    setup |= {"embedder": str(embedder), "max_tokens": options.max_tokens}
    command = [options.mem0, "-P", Path(__file__).with_name("peer_mem0.py"), json.dumps(setup)]
    # With a provider's key or a proxy in its environment, Mem0 would send the chat there.
    kept = ("PATH", "HOME", "OMP_NUM_THREADS", "PYTHONPYCACHEPREFIX")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:

        def call(name: str, **arguments: Any) -> Entry:
            print(json.dumps([name, arguments]), file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise SaysoError("Mem0 stopped, as shown above.")
            return json.loads(line)

        described = call("describe")
        journal.once((MEM0, "about"), lambda: described)
        for group in groups:
            for day, theirs in groupby(group.messages, lambda one: iso(one.ts)[:10]):
                said = [[one.speaker, one.text] for one in theirs]
                for at in range(0, len(said), TURNS):
                    add = partial(call, "add", chat=group.name, day=day, said=said[at : at + TURNS])
                    journal.once((MEM0, "ingest", group.name, day, str(at)), add)
        for group in groups:  # Last, so that the server reads the extraction prompt once.
            for question in group.questions:
                ask = partial(call, "answer", chat=group.name, question=question.question)
                journal.once((MEM0, "answer", group.name, question.id), ask)


def read_sides(judge: Endpoint, question: Question, answer: str) -> Entry:
    """Which side an answer gives to each person. No system sees the sides, and one model reads them all."""
    sides, people = [*sorted(set(question.stances.values())), NO_VIEW], list(question.people)
    schema = {"type": "object", "properties": {name: {"enum": sides} for name in people}, "required": people}
    text = (
        f"Question: {question.question}\n\nAnswer:\n{answer}\n\nGoing by this answer alone, which side is "
        f"each of these on now: {', '.join(people)}? Reply in JSON, with one of {json.dumps(sides)} for each."
    )
    shape = {"name": "sides", "schema": schema | {"additionalProperties": False}}
    body = {"model": judge.model, "messages": [{"role": "user", "content": text}], "temperature": 0}
    body |= {"response_format": {"type": "json_schema", "json_schema": shape}}
    reply = httpx.post(f"{judge.url}/chat/completions", json=body, timeout=None, trust_env=False)
    return {"sides": json.loads(reply.raise_for_status().json()["choices"][0]["message"]["content"])}


def view_parts(question: Question, given: dict[str, str]) -> dict[str, tuple[int, int]]:
    """A view is misattributed if it is given to someone who holds another, or who gave none."""
    truth = {name: question.stances.get(name) if ids else NO_VIEW for name, ids in question.people.items()}
    known = {name: side for name, side in truth.items() if side}
    right = [given[name] == side for name, side in known.items() if side != NO_VIEW]
    wrong = [given[name] not in (side, NO_VIEW) for name, side in known.items()]
    return {"views_right": (sum(right), len(right)), "misattributed": (sum(wrong), len(wrong))}


def figures(system: str, groups: list[Group], judge: Endpoint, journal: Journal) -> list[str]:
    parts, seconds, ingesting = [], [], []
    for group in groups:
        for one in (FAST, SAYSO) if system == SAYSO else (system,):
            ingesting += journal.under(one, "ingest", group.name)
        for question in group.questions:
            reply = journal.done[system, "answer", group.name, question.id]
            seconds.append(reply["seconds"])
            parts.append(question_parts(question, SystemReply(lead=reply["lead"]), {}))
            if question.people and question.stances:
                step = (system, "sides", judge.model, group.name, question.id)
                read = journal.once(step, partial(read_sides, judge, question, reply["answer"]))
                parts.append(view_parts(question, read["sides"]))

    def share(name: str) -> str:
        theirs = [one[name] for one in parts if name in one]
        return f"{sum(total for total, _ in theirs)} of {sum(n for _, n in theirs)}"

    ingest = sum(one["seconds"] + one.get("earlier_seconds", 0) for one in ingesting)
    shares = map(share, ("leads_right", "leads_wrong", "views_right", "misattributed"))
    return [system, f"{ingest:.1f}", f"{sum(seconds) / len(seconds):.2f}", *shares]


def report(groups: list[Group], judge: Endpoint, journal: Journal) -> None:
    headings = "System,Ingest (s),An answer (s),Leads right,Leads wrong,Views right,Misattributed".split(",")  # noqa: SIM905
    rows = [figures(system, groups, judge, journal) for system in (FAST, SAYSO, MEM0)]
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(row), "|")
    about, exam, adds = (
        journal.done[MEM0, "about"],
        journal.done[SAYSO, "exam"],
        journal.under(MEM0, "ingest"),
    )
    print(f"\n{sum(len(one.messages) for one in groups):,} messages. {judge.model} read the views.")
    print(f"Sayso trusted the model with: {', '.join(exam['trust']) or 'nothing'}. Its exam is not counted.")
    if failed := sum(bool(one.get("wording_failed")) for one in journal.under(SAYSO, "answer")):
        print(f"The model failed on {failed} of Sayso's answers, which are its fast replies.")
    print(
        f"Mem0 {about['version']}, without: {', '.join(about['without']) or 'nothing'}. "
        f"It kept {sum(one['memories'] for one in adds):,} memories, and none from "
        f"{sum(not one['memories'] for one in adds)} of {len(adds)} calls."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("chats", type=Path, nargs="+", help="Labelled chats, or folders of them.")
    parser.add_argument("--mem0", required=True, help="The Python of an environment that has mem0ai.")
    parser.add_argument("--work", type=lambda path: Path(path).absolute(), required=True)
    parser.add_argument("--model", default="smollm3-3b", help="A preset or a GGUF file.")
    parser.add_argument("--first", type=int, help="Take only so many messages of each chat.")
    parser.add_argument("--questions", type=int, help="Ask at most so many of each chat, surveys first.")
    parser.add_argument("--max-tokens", type=int, default=2000, help="Of a reply to Mem0. Its default.")
    parser.add_argument("--trust", type=Skill, nargs="*", help="Sayso's trust, in place of the exam.")
    parser.add_argument(
        "--judge", nargs=2, metavar=("URL", "MODEL"), help="Reads the views. Default: --model."
    )
    parser.add_argument("--port", type=int, default=8931, help="The exam's result is kept for this port.")
    options = parser.parse_args()
    groups = []
    for group in (cut(one, options.first) for folder in options.chats for one in read_groups(folder)):
        if asked := sorted(group.questions, key=lambda one: not one.stances)[: options.questions]:
            groups.append(replace(group, questions=asked))
    if not groups:
        raise SaysoError("No question with a lead or sides rests on those messages. Raise --first.")
    options.work.mkdir(parents=True, exist_ok=True)
    journal = Journal(options.work / "results.jsonl")
    fixed = {name: getattr(options, name) for name in ("model", "first", "max_tokens", "trust")}
    if (earlier := journal.once(("options",), lambda: {"fixed": fixed})["fixed"]) != fixed:
        raise SaysoError(f"{options.work} holds a run with {earlier}. Choose another --work.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that llama-server is stopped too.
    model = files.pull(options.model, Settings().models.folder)
    with llama_server(model.path, options.port, options.work / "llama-server.log") as url:
        endpoint = Endpoint(
            url=url, model=model.name, timeout_seconds=3600, api_key_env="", trust=options.trust
        )
        run_sayso(groups, endpoint, options.work / "sayso", journal)
        run_mem0(groups, endpoint, options, journal)
        report(
            groups,
            Endpoint(url=options.judge[0], model=options.judge[1]) if options.judge else endpoint,
            journal,
        )


if __name__ == "__main__":
    try:
        main()
    except SaysoError as error:
        sys.exit(str(error))
