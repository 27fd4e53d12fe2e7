import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot.config_file import load_settings
from tests.bot.cli.chat import message, save


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["imprt"], "imprt"),
        (["import"], "`sayso import --help`"),
        (["status", "--jsno"], "--jsno"),
        (["status", "--data"], "--data"),
        (["import", "chat.jsonl", "--data", "sayso.toml"], "as the data folder"),
        (["status", "--data", "~no-such-user/data"], "home folder"),
        (["status", "--config", "absent.toml"], "absent.toml"),
        (["roster", "rename", "Ines"], "`sayso roster rename --help`"),
        (["init", "--platform", "teams"], "teams"),
        (["ask"], "either a question or --batch"),
        (["ask", "who", "is", "it"], "extra argument"),
        (["ask", " "], "1 to 2,000 characters"),
        (["ask", "why " * 501], "1 to 2,000 characters"),
        (["train", "grpo", "--base", "b", "--out", "o", "--judge-model", "big"], "both --judge"),
        (["eval", "chats", "--judge", "localhost", "--judge-model", "big"], "both --judge"),
        (["serve"], "SLACK_BOT_TOKEN"),
    ],
)
def test_bad_usage_gets_one_line(sayso, arguments, cause):
    assert cause in sayso(*arguments).error


def test_an_argument_that_is_not_text_gets_one_line(sayso, imported):
    assert "not valid text" in sayso("roster", "leave", "\udcff").error


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "write",
        "write --fast",
        "discussions",
        "roster list",
        "roster advice Ines off",
        "roster log",
        "mcp",
        "records",
        "forget Ines --yes",
        "purge import --yes",
        "reindex",
        "digest --in garden",
        "ask who?",
        "backup one.db",
        "export --out all",
    ],
)
def test_a_mistyped_data_folder_is_named_and_not_made(sayso, command):
    error = sayso(*command.split(), "--data", "typo").error
    assert "no data in typo" in error and "sayso import" in error
    assert not Path("typo").exists()


@pytest.mark.parametrize("arguments", [[], ["--help"], ["roster"]])
def test_a_bare_command_shows_its_help(sayso, arguments):
    result = sayso(*arguments)
    assert "Usage:" in result.out
    assert result.err == ""


@pytest.mark.parametrize("command", [["write"], ["ask", "When is the spring plant sale?"]])
def test_a_missing_or_damaged_model_is_named_and_nothing_is_lost(sayso, imported, small_model, command):
    Path("corrupt.gguf").write_text("<html>Sign in</html>")
    with small_model.path.open("rb") as whole:
        Path("truncated.gguf").write_bytes(whole.read(5_000_000))
    for name in ("missing.gguf", "corrupt.gguf", "truncated.gguf", "~no-such-user/a.gguf"):
        error = sayso(*command, "--model", name).error
        assert name in error
        assert "sayso models" in error
    status = sayso("status", "--json").json
    assert (status["messages"], status["waiting"], status["failed_segments"]) == (6, 6, 0)


def test_a_damaged_database_is_named_and_left_alone(sayso):
    database = load_settings().data / "sayso.db"
    database.parent.mkdir(parents=True)
    database.write_text("not a database " * 100)
    assert str(database) in sayso("status").error
    assert database.read_text() == "not a database " * 100


def test_a_real_process_survives_an_ascii_terminal_and_fails_in_one_line(sayso):
    def run(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONPATH": str(Path(__file__).parents[3])}
        command = [sys.executable, "-m", "bot", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    sayso("import", save([message(1, "Inès", "Hello")]))
    assert "In?s" in run("roster", "list").stdout
    failed = run("import", "absent.jsonl")
    assert failed.returncode == 1
    assert failed.stderr == "Error: absent.jsonl: No such file or directory.\n"
