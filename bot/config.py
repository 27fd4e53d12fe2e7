"""Every setting, in one typed place. Secrets come from the environment alone."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.textfiles import open_text
from memory.errors import SaysoError
from memory.types import Policy
from writer.embedder import DEFAULT_EMBEDDER
from writer.models.presets import DEFAULT_MODELS

DEFAULT_FILE = Path("sayso.toml")


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "sayso"


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


Names = Annotated[list[str], BeforeValidator(_as_list)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Endpoint(Section):
    url: str = Field(pattern=r"^https?://")
    model: str
    timeout_seconds: float = Field(60, gt=0)


class Models(Section):
    order: Names = Field(list(DEFAULT_MODELS), min_length=1)
    folder: UserPath = Field(default_factory=lambda: _user_folder("XDG_CACHE_HOME", ".cache") / "models")
    embedder: str = DEFAULT_EMBEDDER
    gpu_layers: int = Field(-1, ge=-1)
    threads: int = Field(0, ge=0)


class WriterSettings(Section):
    quiet_seconds: float = Field(120, gt=0)
    filter: bool | UserPath = True
    endpoint: Endpoint | None = None


class Answers(Section):
    worded: bool = True
    deadline_seconds: float = Field(90, gt=0)
    endpoint: Endpoint | None = None


class Privacy(Section):
    opt_in: bool = False
    person_records: bool = True
    retention_days: int | None = Field(None, gt=0)
    shared_platforms: list[Literal["slack", "discord", "import"]] = []


class Rights(Section):
    admins: Names = []  # Accounts, such as `slack:U123`.
    commands: dict[str, Names] = {}  # A command, and the roles or user groups that may use it.


class Slack(Section):
    api_url: str = "https://slack.com/api/"
    bots: Names = []


class Discord(Section):
    servers: Names = []
    channels: Names = []
    bots: Names = []


class Settings(Section):
    data: UserPath = Field(default_factory=lambda: _user_folder("XDG_DATA_HOME", ".local/share"))
    timezone: ZoneInfo = ZoneInfo("UTC")
    models: Models = Field(default_factory=Models)
    writer: WriterSettings = WriterSettings()
    answers: Answers = Answers()
    privacy: Privacy = Privacy()
    rights: Rights = Rights()
    slack: Slack = Slack()
    discord: Discord = Discord()

    @property
    def policy(self) -> Policy:
        privacy = self.privacy
        shared = frozenset[str](privacy.shared_platforms)
        return Policy(self.timezone, privacy.opt_in, privacy.person_records, privacy.retention_days, shared)


class Secrets(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True)

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    discord_token: SecretStr | None = None
    sayso_api_key: SecretStr | None = None


def load_settings(file: Path | None = None, data: Path | None = None, model: str | None = None) -> Settings:
    """Read the file, or `sayso.toml` if it is there. `data` and `model` override it."""
    file = file or (DEFAULT_FILE if DEFAULT_FILE.is_file() else None)
    settings = _read(file) if file else Settings()
    if data:
        settings.data = data.expanduser()
    if model:
        settings.models.order = [model]
        settings.writer.endpoint = None
    return settings


def _read(file: Path) -> Settings:
    try:
        with open_text(file) as text:
            settings = Settings.model_validate(tomllib.loads(text.read()))
    except tomllib.TOMLDecodeError as error:
        raise SaysoError(f"{file} is not valid TOML: {error}. Compare it with config.example.toml.") from None
    except ValidationError as error:
        raise SaysoError(f"{file}: {_explain(error.errors()[0])}") from None
    # A service starts in any folder, so relative paths follow the file.
    settings.data, settings.models.folder = file.parent / settings.data, file.parent / settings.models.folder
    return settings


def config_keys(section: type[BaseModel] = Settings, prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        kinds = getattr(field.annotation, "__args__", (field.annotation,))
        nested = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)
        keys += config_keys(nested, f"{prefix}{name}.") if nested else [prefix + name]
    return keys


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "zoneinfo_str":
        return f"{key}: {problem['msg']}. Use a name such as Europe/Berlin."
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg']}."
    if "token" in key or "api_key" in key:
        return f"unknown key {key}. Secrets belong in the environment, as config.example.toml shows."
    close = difflib.get_close_matches(key, config_keys(), 1)
    return f"unknown key {key}. " + (f"Did you mean {close[0]}?" if close else "See config.example.toml.")
