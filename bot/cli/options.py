"""Options that commands share. Each takes `--config`, `--data` and `--model`, before or after its name."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from bot.chat.people import accounts_meant, one_person
from bot.config import Endpoint, Settings
from bot.config_file import load_settings
from memory.audience import Audience, Channel
from memory.errors import SaysoError
from memory.language.spelling import spelling_key
from memory.storage.folder import DATABASE, LEDGER
from memory.store import Memory
from memory.types import Person

_PANEL = "Common options"
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        envvar="SAYSO_CONFIG",
        help="The config file. Default: sayso.toml, if it is here.",
        rich_help_panel=_PANEL,
    ),
]
DataOption = Annotated[
    Path | None,
    typer.Option("--data", envvar="SAYSO_DATA", help="The team's data folder.", rich_help_panel=_PANEL),
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model", envvar="SAYSO_MODEL", help="A preset's name or a GGUF file.", rich_help_panel=_PANEL
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
InOption = Annotated[str | None, typer.Option("--in", help="Use what a visible reply in this channel may.")]
AsOption = Annotated[
    str | None, typer.Option("--as", help="Look as this person or account; privately, without --in.")
]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
JudgeOption = Annotated[
    str | None, typer.Option(help="An OpenAI-compatible URL that judges answers. It is sent SAYSO_API_KEY.")
]
JudgeModelOption = Annotated[str | None, typer.Option(help="The judge's model.")]
_COMMON = ("--config", "--data", "--model")


@dataclass(frozen=True)
class Common:
    config: Path | None
    data: Path | None
    model: str | None


def settings_of(context: typer.Context) -> Settings:
    common: Common = context.obj
    return load_settings(common.config, common.data, common.model)


def settings_with_data(context: typer.Context) -> Settings:
    """A mistyped folder must not pass for an empty team."""
    settings = settings_of(context)
    if not any((settings.data / name).exists() for name in (DATABASE, LEDGER)):
        raise SaysoError(
            f"There is no data in {settings.data}. Check --data and --config, "
            "or start with `sayso import FILE` or `sayso serve`."
        )
    return settings


def judge_of(url: str | None, model: str | None, timeout_seconds: float = 60) -> Endpoint | None:
    if url is None and model is None:
        return None
    if not (url and model and url.startswith(("http://", "https://"))):
        raise SaysoError("A judge takes both --judge http(s)://HOST/v1 and --judge-model NAME.")
    return Endpoint(url=url, model=model, timeout_seconds=timeout_seconds)


def split_common(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The common options, which Typer reads only in front of the command's name, and the rest."""
    common, rest, remaining = [], [], iter(arguments)
    for argument in remaining:
        if argument == "--":
            rest += [argument, *remaining]
        elif argument in _COMMON and (value := next(remaining, None)) is not None:
            common += [argument, value]
        elif argument.partition("=")[0] in _COMMON and "=" in argument:
            common.append(argument)
        else:
            rest.append(argument)
    return common, rest


def find_person(memory: Memory, name: str) -> Person:
    return one_person(memory.roster.named(name), name)


def find_asker(memory: Memory, name: str | None) -> tuple[Person | None, Sequence[str]]:
    """Whom `--as` names, and which of their accounts."""
    if name is None:
        return None, ()
    person = find_person(memory, name)
    return person, accounts_meant(person, name)


def find_channel(memory: Memory, name: str) -> Channel:
    stored = memory.channels.all().values()
    found = [one for one in stored if name.removeprefix("#") in (one.id, one.name)]
    found = found or [one for one in stored if spelling_key(name) in map(spelling_key, (one.id, one.name))]
    if not found:
        raise SaysoError(f"There is no channel called {name}. Check its spelling.")
    if len(found) > 1:
        ids = ", ".join(one.id for one in found)
        raise SaysoError(f"Several channels are called {name}. Give one of: {ids}.")
    return found[0]


def find_audience(
    memory: Memory, channel: str | None, person: Person | None, accounts: Sequence[str]
) -> Audience:
    """What `--in` and `--as` may see."""
    if channel is None:
        return memory.private_audience(accounts) if person else memory.operator_audience()
    found = find_channel(memory, channel).id
    if person and found not in memory.private_audience(accounts).channels:
        raise SaysoError(f"{person.name} cannot read {channel}, and so cannot ask there.")
    return memory.channel_audience(found)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise SaysoError(f"{question} Add --yes to confirm.")
    typer.confirm(question, abort=True, err=True)
