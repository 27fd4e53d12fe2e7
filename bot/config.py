"""Every setting, in one typed place. Secrets come from the environment alone."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from memory.storage.cache import cache_folder
from memory.types import Policy
from writer.encoders.embedder import DEFAULT_EMBEDDER
from writer.models.presets import DEFAULT_MODELS
from writer.runtime.trust import Skill

API_KEY = "SAYSO_API_KEY"


def _data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "sayso"


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):  # Pydantic would take `true` for one day, or for port 1.
        raise ValueError("give a number, not true or false")
    return value


def _not_blank(value: Any) -> Any:
    if isinstance(value, str) and not value.strip():  # As a path, it would mean the config file's folder.
        raise ValueError("it is empty. Give a value, or remove the line")
    return value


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


def _discord_id(given: str) -> str:
    if not re.fullmatch(r"[0-9]+", id_ := given.removeprefix("discord:")):
        raise ValueError("give each id, which is all digits, as an item of its own")
    return id_


def _key_variable(name: str) -> str:
    # Child processes are not given variables with these endings.
    if name and not re.fullmatch(r"[A-Z][A-Z0-9_]*_(KEY|TOKEN|PASSWORD)", name):
        raise ValueError("give the name of a variable, in capitals, that ends in _KEY, _TOKEN or _PASSWORD")
    if name != API_KEY and name.lower() in Secrets.model_fields:
        raise ValueError(f"{name} must not be sent to an endpoint")
    return name


Names = Annotated[list[str], BeforeValidator(_as_list)]
Accounts = Annotated[list[Annotated[str, AfterValidator(_account)]], BeforeValidator(_as_list)]
DiscordIds = Annotated[list[Annotated[str, AfterValidator(_discord_id)]], BeforeValidator(_as_list)]
Platforms = Annotated[list[Literal["slack", "discord", "import"]], BeforeValidator(_as_list)]
Skills = Annotated[list[Skill], BeforeValidator(_as_list)]
UserPath = Annotated[Path, BeforeValidator(_not_blank), AfterValidator(_expanded)]
Whole = Annotated[int, BeforeValidator(_not_a_switch), BeforeValidator(_not_blank)]
Seconds = Annotated[
    float, Field(gt=0, le=1_000_000), BeforeValidator(_not_a_switch), BeforeValidator(_not_blank)
]
# A file saved on Windows leaves a carriage return after each value.
Secret = Annotated[SecretStr, BeforeValidator(lambda text: text.strip() if isinstance(text, str) else text)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class Endpoint(Section):
    url: str = Field(pattern=r"^https?://")
    model: str
    timeout_seconds: Seconds = 60
    api_key_env: Annotated[str, AfterValidator(_key_variable)] = API_KEY  # Empty to send no key.
    trust: Skills | None = None  # In place of the exam.

    @property
    def api_key(self) -> str:
        return os.environ.get(self.api_key_env, "").strip()


class ModelSettings(Section):
    order: Names = Field(default=list(DEFAULT_MODELS), min_length=1)
    folder: UserPath = Field(default_factory=lambda: cache_folder() / "models")
    embedder: str = DEFAULT_EMBEDDER
    gpu_layers: Whole = Field(default=-1, ge=-1)
    threads: Whole = Field(default=0, ge=0, le=512)
    hang_seconds: Seconds = 300
    trust: Skills | None = None  # In place of the exam.


class WriterSettings(Section):
    quiet_seconds: Seconds = 120
    backlog_days: Whole = Field(default=90, ge=0)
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
    port: Whole | None = Field(default=None, ge=1, le=65535)
    host: str = "127.0.0.1"
    stall_seconds: Seconds = 1800


class Privacy(Section):
    opt_in: bool = False
    person_records: bool = True
    retention_days: Whole | None = Field(default=None, gt=0)
    shared_platforms: Platforms = []


class RightsSettings(Section):
    admins: Accounts = []
    commands: dict[str, Names] = {}  # A command, and the roles or user groups that may use it.


class Slack(Section):
    api_url: str = "https://slack.com/api/"
    bots: Names = []


class Discord(Section):
    servers: DiscordIds = []
    channels: DiscordIds = []
    bots: DiscordIds = []


class Settings(Section):
    data: UserPath = Field(default_factory=_data_folder)
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] = ZoneInfo("UTC")
    models: ModelSettings = Field(default_factory=ModelSettings)
    writer: WriterSettings = WriterSettings()
    answers: Answers = Answers()
    queue: Queue = Queue()
    monitoring: Monitoring = Monitoring()
    privacy: Privacy = Privacy()
    rights: RightsSettings = RightsSettings()
    slack: Slack = Slack()
    discord: Discord = Discord()

    @property
    def needs_a_local_model(self) -> bool:
        return self.writer.endpoint is None or (self.answers.endpoint is None and self.answers.worded)

    @property
    def policy(self) -> Policy:
        privacy = self.privacy
        shared = frozenset[str](privacy.shared_platforms)
        return Policy(self.timezone, privacy.opt_in, privacy.person_records, privacy.retention_days, shared)


class Secrets(BaseModel):
    slack_bot_token: Secret | None = None
    slack_app_token: Secret | None = None
    discord_token: Secret | None = None
    sayso_api_key: Secret | None = None
    sayso_redis_password: Secret | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_the_environment(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name.lower(): value for name, value in os.environ.items() if value} | given

    def hidden_in(self, text: str, *endpoints: Endpoint | None) -> str:
        """The text, with each secret and each endpoint's key replaced by the name of its variable."""
        values = {name.upper(): secret.get_secret_value() for name, secret in self if secret}
        values |= {one.api_key_env: one.api_key for one in endpoints if one and one.api_key}
        for name, value in values.items():
            text = text.replace(value, f"${name}")
        return text


def config_keys(section: type[BaseModel] = Settings, prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        kinds = getattr(field.annotation, "__args__", (field.annotation,))
        nested = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)
        keys += config_keys(nested, f"{prefix}{name}.") if nested else [prefix + name]
    return keys
