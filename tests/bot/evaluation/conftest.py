import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from bot.cli import to_app
from tests.scripted import ScriptedWriter

CHAT = [
    ("m1", "Ada", "Shall we paint the shed green?"),
    ("m2", "Ben", "I want the shed painted green"),
    ("m3", "Cy", "Green is awful for the shed, I want it left bare"),
    ("m4", "Dee", "The bus is late again"),
    ("m5", "Ben", "Changed my mind, I want the shed painted red"),
]
RECORDS = [
    ("r1", "Ben", "m2", "wants the shed painted green", None),
    ("r2", "Cy", "m3", "wants the shed left bare", None),
    ("r3", "Ben", "m5", "wants the shed painted red", "r1"),
]
QUESTIONS = [
    {
        "id": "q1",
        "category": "every_member",
        "question": "what does each person think about painting the shed?",
        "answer": "Ben wants red",
        "evidence": ["m3", "m5"],
        "people": {"Ada": [], "Ben": ["m5"], "Cy": ["m3"], "Dee": []},
        "options": {"A": "Cy", "B": "Ben"},
        "correct_option": "B",
    },
    {"id": "q2", "category": "unanswerable", "question": "what did the kiln cost?", "answer": "Not known."},
]

LABELS = [
    {"id": "m1", "act": "proposal", "matter": "shed", "option": "green"},
    {"id": "m2", "act": "view", "matter": "shed", "option": "green", "parent": "m1"},
    {"id": "m3", "act": "view", "matter": "shed", "option": "other", "parent": "m1"},
    {"id": "m4", "act": "remark"},
    {"id": "m5", "act": "view", "matter": "shed", "option": "red", "parent": "m2"},
]
MATTERS = [{"id": "shed", "title": "Painting the shed", "options": ["green", "red"]}]


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def make_group(folder, chat=CHAT, questions=QUESTIONS, records=RECORDS, labels=()):
    """The messages lie a week apart, so that each is a segment of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(
        folder / "messages.jsonl",
        (
            {"id": id_, "channel": "yard", "speaker": speaker, "ts": 1.7e9 + 604_800 * week, "text": text}
            for week, (id_, speaker, text) in enumerate(chat)
        ),
    )
    write_lines(folder / "questions.jsonl", questions)
    write_lines(folder / "labels.jsonl", labels)
    write_lines(folder / "matters.jsonl", MATTERS)
    write_lines(
        folder / "records.jsonl",
        (
            {"id": id_, "owner": who, "source": who, "layer": "core", "kind": "stance", "content": content}
            | {"from_ids": [message], "supersedes": earlier}
            for id_, who, message, content, earlier in records
        ),
    )
    return folder


@pytest.fixture
def group(tmp_path):
    return make_group(tmp_path / "groups" / "shed")


@pytest.fixture
def writer(monkeypatch):
    scripted = (
        ScriptedWriter()
        .on("I want the shed painted green", "wants the shed painted green")
        .on("left bare", "wants the shed left bare")
        .on("painted red", "wants the shed painted red", updates="painted green")
    )
    monkeypatch.setattr("bot.models.ModelWriter", lambda *given, **named: scripted)
    return scripted


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append(body)
        text = self.server.reply(body["messages"][0]["content"], body["messages"][-1]["content"])
        self.send_response(400 if text is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint():
    """A model on loopback. Its `reply` maps instructions and a prompt to a text, or to None for HTTP 400."""
    with HTTPServer(("127.0.0.1", 0), Completions) as server:
        server.asked, server.reply = [], lambda instructions, text: "Unknown"
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def config(tmp_path, endpoint):
    file = tmp_path / "sayso.toml"
    file.write_text(
        "".join(
            f'[{role}.endpoint]\nurl = "{endpoint.url}"\nmodel = "stub"\ntrust = ["wording"]\n'
            for role in ("writer", "answers")
        )
    )
    return file


@pytest.fixture
def run(tmp_path, config, writer):
    def run(*arguments):
        command = ["eval", "--cache", tmp_path / "cache", *arguments]
        result = CliRunner().invoke(to_app("eval"), list(map(str, command)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run
