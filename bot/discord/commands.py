"""`/sayso` as an application command, generated from the platform-free commands."""

from collections.abc import Mapping
from typing import Any

from discord import AppCommandOptionType as Option
from discord import AppCommandType

from bot.chat.commands.catalogue import COMMANDS
from bot.chat.commands.spec import Parameter, Takes
from bot.chat.menu import MENU

LONGEST_DESCRIPTION = 100
IN_SERVERS, IN_SERVERS_AND_DIRECT_MESSAGES = [0], [0, 1]

Json = Mapping[str, Any]


def application_command() -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {}
    for command in COMMANDS.values():
        group, _, name = command.name.rpartition(" ")
        leaf = _node(name, command.summary, Option.subcommand, options=[*map(_option, command.parameters)])
        if group:
            branch = _node(group, f"The {group} commands", Option.subcommand_group, options=[])
            options.setdefault(group, branch)["options"].append(leaf)
        else:
            options[name] = leaf
    return {
        "name": "sayso",
        "description": "Who said what about whom, with sources",
        "contexts": IN_SERVERS_AND_DIRECT_MESSAGES,
        "options": list(options.values()),
    }


def menu_commands() -> list[dict[str, Any]]:
    return [
        {"name": entry.name, "type": AppCommandType.message.value, "contexts": IN_SERVERS} for entry in MENU
    ]


def chosen(data: Json) -> tuple[str, list[Json]]:
    """The name of the command that an interaction ran, and the options given to it."""
    words, options = [], data.get("options", [])
    while options and options[0]["type"] in (Option.subcommand.value, Option.subcommand_group.value):
        words.append(options[0]["name"])
        options = options[0].get("options", [])
    return " ".join(words), options


def _option(parameter: Parameter) -> dict[str, Any]:
    kind = Option.user if parameter.takes is Takes.PERSON else Option.string
    suggests = {"autocomplete": True} if parameter.takes in (Takes.NAME, Takes.RECORD) else {}
    return _node(parameter.name, parameter.description, kind, required=parameter.required, **suggests)


def _node(name: str, description: str, kind: Option, **rest: Any) -> dict[str, Any]:
    return {"name": name, "description": description[:LONGEST_DESCRIPTION], "type": kind.value, **rest}
