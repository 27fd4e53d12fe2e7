"""Every setting, in one typed place. Secrets come from the environment alone."""

import difflib
import os
import re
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
from writer.models.presets import DEFAULT_MODELS, PRESETS

DEFAULT_FILE = Path("sayso.toml")


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "sayso"


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} is nobody's home folder. Write ~/ for your own") from None


def _zone(name: Any) -> Any:
    try:
        return ZoneInfo(name.strip()) if isinstance(name, str) else name
    except (KeyError, ValueError, OSError):
        raise ValueError(f"there is no time zone {name!r}. Use a name such as Europe/Berlin") from None


def _account(account: str) -> str:
    if not re.fullmatch(r"[a-z]+:\S.*", account):
        raise ValueError("write an account with its platform, like slack:U123 or discord:456")
    return account


def _server(server: str) -> str:
    if not server.isdecimal():
        raise ValueError("give each server's id, which is all digits, as an item of its own")
    return server


Names = Annotated[list[str], BeforeValidator(_as_list)]
Accounts = Annotated[list[Annotated[str, AfterValidator(_account)]], BeforeValidator(_as_list)]
Servers = Annotated[list[Annotated[str, AfterValidator(_server)]], BeforeValidator(_as_list)]
Platforms = Annotated[list[Literal["slack", "discord", "import"]], BeforeValidator(_as_list)]
UserPath = Annotated[Path, AfterValidator(_expanded)]
Seconds = Annotated[float, Field(gt=0, le=1_000_000)]
# A file saved on Windows leaves a carriage return after each value.
Secret = Annotated[SecretStr, BeforeValidator(lambda text: text.strip() if isinstance(text, str) else text)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class Endpoint(Section):
    url: str = Field(pattern=r"^https?://")
    model: str
    timeout_seconds: Seconds = 60


class Models(Section):
    order: Names = Field(default=list(DEFAULT_MODELS), min_length=1)
    folder: UserPath = Field(default_factory=lambda: _user_folder("XDG_CACHE_HOME", ".cache") / "models")
    embedder: str = DEFAULT_EMBEDDER
    gpu_layers: int = Field(default=-1, ge=-1)
    threads: int = Field(default=0, ge=0, le=512)
    hang_seconds: Seconds = 300


class WriterSettings(Section):
    quiet_seconds: Seconds = 120
    backlog_days: int = Field(default=90, ge=0, strict=True)
    filter: bool | UserPath = True
    consolidate: bool = True
    endpoint: Endpoint | None = None


class Answers(Section):
    worded: bool = True
    advice: bool = True
    deadline_seconds: Seconds = 90
    second_hop: bool = False
    ask_round: bool = False
    endpoint: Endpoint | None = None


class Queue(Section):
    redis_url: str | None = Field(default=None, pattern=r"^(rediss?|unix)://")
    reclaim_seconds: Seconds = 60


class Monitoring(Section):
    port: int | None = Field(default=None, ge=1, le=65535)
    host: str = "127.0.0.1"
    stall_seconds: Seconds = 1800


class Privacy(Section):
    opt_in: bool = False
    person_records: bool = True
    retention_days: int | None = Field(default=None, gt=0, strict=True)  # `true` is not one day.
    shared_platforms: Platforms = []


class Rights(Section):
    admins: Accounts = []
    commands: dict[str, Names] = {}  # A command, and the roles or user groups that may use it.


class Slack(Section):
    api_url: str = "https://slack.com/api/"
    bots: Names = []


class Discord(Section):
    servers: Servers = []
    channels: Names = []
    bots: Names = []


class Settings(Section):
    data: UserPath = Field(default_factory=lambda: _user_folder("XDG_DATA_HOME", ".local/share"))
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] = ZoneInfo("UTC")
    models: Models = Field(default_factory=Models)
    writer: WriterSettings = WriterSettings()
    answers: Answers = Answers()
    queue: Queue = Queue()
    monitoring: Monitoring = Monitoring()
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

    slack_bot_token: Secret | None = None
    slack_app_token: Secret | None = None
    discord_token: Secret | None = None
    sayso_api_key: Secret | None = None
    sayso_redis_password: Secret | None = None

    def hidden_in(self, text: str) -> str:
        """The text, with each secret replaced by the name of its variable."""
        for name, secret in self:
            if secret:
                text = text.replace(secret.get_secret_value(), f"${name.upper()}")
        return text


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
    if "\\" in line:
        return "Put a path with backslashes in 'single quotes'."
    if re.search("[“”‘’\xa0]", line):
        return "Retype the line with straight quotes and plain spaces."
    return "Compare it with config.example.toml."


def config_keys(section: type[BaseModel] = Settings, prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        kinds = getattr(field.annotation, "__args__", (field.annotation,))
        nested = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)
        keys += config_keys(nested, f"{prefix}{name}.") if nested else [prefix + name]
    return keys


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
