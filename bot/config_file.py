"""Reading the config file, and saying in one line what is wrong with it."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.config import Settings, config_keys
from bot.importers.textfiles import open_text
from memory.errors import SaysoError
from writer.models.presets import PRESETS

DEFAULT_FILE = Path("sayso.toml")


def load_settings(file: Path | None = None, data: Path | None = None, model: str | None = None) -> Settings:
    """Read the file, or `sayso.toml` if it is there. `data` and `model` override it."""
    file = file or (DEFAULT_FILE if DEFAULT_FILE.is_file() else None)
    settings = _read(file) if file else Settings()
    if data:
        settings.data = checked_settings({"data": data}).data
    if model:
        settings.models.order = [model]
        settings.writer.endpoint = None
    return settings


def checked_settings(values: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes the right one go missing, and the misspelling is the cause.
        problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
        raise SaysoError(_explain(problem)) from None


def _read(file: Path) -> Settings:
    with open_text(file) as opened:
        text = opened.read().replace("\ufeff", "").rstrip("\x1a")
    try:
        settings = checked_settings(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise SaysoError(f"{file} is not valid TOML: {error}. {_toml_hint(text, error)}") from None
    except SaysoError as error:
        raise SaysoError(f"{file}: {error}") from None
    # A service starts in any folder, so relative paths follow the file.
    home, models = file.parent, settings.models
    settings.data, models.folder = home / settings.data, home / models.folder
    models.order = [name if name in PRESETS or name[:1] == "~" else str(home / name) for name in models.order]
    if (home / models.embedder).is_dir():
        models.embedder = str((home / models.embedder).absolute())
    if isinstance(settings.writer.filter, Path):
        settings.writer.filter = home / settings.writer.filter
    return settings


def _toml_hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    if line.startswith("```"):
        return "Remove the lines of backticks, which were copied with it."
    if "\\" in line:
        return "Put a path with backslashes in 'single quotes'."
    if re.search("[“”‘’\xa0]", line):
        return "Retype the line with straight quotes and plain spaces."
    return "Compare it with config.example.toml."


def _explain(problem: Any) -> str:
    key, known = ".".join(part for part in problem["loc"] if isinstance(part, str)), config_keys()
    if problem["type"] == "model_type":
        return f"{key} is a section. Write [{key}] on a line of its own, with its keys below."
    if problem["type"] != "extra_forbidden":
        if key.startswith("writer.filter."):  # Pydantic appends the kind of value that it tried.
            return "writer.filter: give true, false or the path of a trained filter."
        return f"{key}: {problem['msg'].removeprefix('Value error, ')}."
    if re.search("token|api_key", key, re.IGNORECASE):
        return f"unknown key {key}. Secrets belong in the environment, as config.example.toml shows."
    # A stray `model` is a slip for `models` far more often than an endpoint's key.
    if homes := [one for one in known if one.split(".")[-1] == key.split(".")[-1] != "model"]:
        section = homes[0].rpartition(".")[0]
        place = f"under [{section}]" if section else "at the top, before any [section]"
        return f"unknown key {key}. It belongs {place}."
    sections = {one.rpartition(".")[0] for one in known} - {""}
    close = difflib.get_close_matches(key.lower(), [*known, *sections], 1)
    return f"unknown key {key}. " + (f"Did you mean {close[0]}?" if close else "See config.example.toml.")
