import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.config_file import load_settings
from bot.discord.setup import invite_link
from bot.slack.setup import manifest

DISCORD = ("--application-id", "42", "--server", "7", "--server", "8, 9")


@pytest.fixture
def init(sayso):
    Path("sayso.toml").unlink()
    return lambda *flags, **options: sayso("init", *flags, **options)


def test_with_no_terminal_and_no_flags_it_sets_up_slack(init):
    result = init()
    assert load_settings().models.order == ["qwen2.5-3b", "smollm2-1.7b"]
    assert load_settings().privacy.person_records
    assert "no commercial use" in result.err
    assert json.loads(re.search(r"^\{$.*^\}$", result.out, re.M | re.S)[0]) == manifest()
    [link] = [line for line in result.out.splitlines() if line.startswith("https://")]
    assert json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0]) == manifest()


def test_discord_turns_person_records_off_and_says_why(init):
    result = init(*DISCORD)
    settings = load_settings()
    assert (settings.discord.servers, settings.privacy.person_records) == (["7", "8", "9"], False)
    assert "profile users" in result.err
    assert invite_link("42") in result.out.splitlines()
    assert "Slack" not in result.out
    init(*DISCORD, "--person-records", "--force")
    assert load_settings().privacy.person_records


def test_a_config_is_replaced_only_with_force(init):
    Path("sayso.toml").write_text("my own notes")
    assert "--force" in init().error
    assert Path("sayso.toml").read_text() == "my own notes"
    assert "qwen3-4b" in init("--force", "--commercial").out
    assert load_settings().models.order == ["qwen2.5-1.5b", "smollm2-1.7b"]


def test_paths_still_hold_from_the_configs_folder(init, tmp_path):
    Path("mine.gguf").touch()
    odd = 'the "é🌱" \\ data'
    result = init("--config", "my etc/team.toml", "--data", odd, "--model", "mine.gguf")
    settings = load_settings(Path("my etc/team.toml"))
    assert (settings.data, settings.models.order[0]) == (tmp_path / odd, str(tmp_path / "mine.gguf"))
    assert "sayso doctor --config 'my etc/team.toml'" in result.out


def test_on_a_terminal_it_asks_and_asks_again_after_a_slip(init):
    answers = ["teams", "Both", "Mars", "Asia/Tokyo", "42", "mine", "7 8", "y", "qwen2.5-3b", "qwen3-4b", "n"]
    result = init(typed="\n".join(answers) + "\n")
    assert result.status == 0, result.err
    settings = load_settings()
    assert (settings.timezone.key, settings.models.order[0]) == ("Asia/Tokyo", "qwen3-4b")
    assert (settings.discord.servers, settings.privacy.person_records) == (["7", "8"], True)
    assert "SLACK_APP_TOKEN" in result.out
    assert invite_link("42") in result.out


def test_leaving_half_way_writes_nothing(init):
    assert "Cancelled" in init(typed="slack\n").err
    assert not Path("sayso.toml").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--platform", "discord", "--server", "7"], "--application-id"),
        (["--application-id", "42"], "--server"),
        (["--application-id", "token.hidden", "--server", "7"], "--application-id"),
        (["--platform", "slack", "--server", "7"], "--platform discord"),
        (["--timezone", "Mars"], "Europe/Berlin"),
        (["--model", "gpt"], "neither a file nor a preset"),
        (["--model", "qwen2.5-3b", "--commercial"], "no commercial use"),
    ],
)
def test_bad_flags_write_nothing(init, flags, cause):
    error = init(*flags).error
    assert cause in error
    assert "hidden" not in error
    assert not Path("sayso.toml").exists()
