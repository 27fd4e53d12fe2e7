"""Every command, config key, secret and preset is documented, and every option has help."""

import re
import tomllib
from pathlib import Path

import pytest
import typer

from bot.cli import COMMANDS as MODULES
from bot.cli import to_app
from bot.config import Secrets, Settings, config_keys
from writer.models.presets import PRESETS

ROOT = Path(__file__).parents[1]
EXAMPLE = (ROOT / "config.example.toml").read_text(encoding="utf-8")
PAGES = {page.name: page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md")}


def commands(command, name="sayso"):
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


COMMANDS = dict(commands(typer.main.get_command(to_app())))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_documented_and_its_help_explains_its_options(name):
    assert COMMANDS[name].help
    assert any(re.search(rf"{name}(?![\w-])", text) for text in PAGES.values()), f"No page mentions `{name}`."
    assert [one.opts for one in COMMANDS[name].params if one.opts[0].startswith("--") and not one.help] == []


@pytest.mark.parametrize("module", MODULES)
def test_a_command_is_found_without_importing_the_others(module):
    found = typer.main.get_command(to_app(MODULES[module][0])).commands
    assert set(found) == set(MODULES[module])


def test_every_config_key_and_secret_is_documented():
    names = [*config_keys(), *map(str.upper, Secrets.model_fields)]
    assert [name for name in names if f"`{name}`" not in PAGES["configuration.md"]] == []


def test_every_preset_is_documented():
    assert [name for name in PRESETS if f"`{name}`" not in PAGES["models.md"]] == []


def test_the_example_config_gives_the_defaults():
    assert Settings.model_validate(tomllib.loads(EXAMPLE)) == Settings()


def test_the_example_config_has_every_key_and_is_valid_uncommented():
    values = tomllib.loads(re.sub(r"^# (\w+ = |\[[\w.]+\]$)", r"\1", EXAMPLE, flags=re.MULTILINE))
    Settings.model_validate(values)

    def has(key):
        table = values
        for part in key.split("."):
            if part not in table:
                return False
            table = table[part]
        return True

    assert [key for key in config_keys() if not has(key)] == []
