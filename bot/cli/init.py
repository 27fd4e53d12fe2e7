"""`sayso init`. On a terminal it asks for what the flags leave open; elsewhere it takes the defaults."""

import json
import shlex
import sys
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any, TypeVar

import typer

from bot.cli.options import Common
from bot.cli.terminal import note, print_table, say
from bot.config_file import DEFAULT_FILE, checked_settings
from memory.errors import SaysoError
from writer.models.files import own_file
from writer.models.presets import APACHE, DEFAULT_MODELS, PRESETS

COMMERCIAL_DEFAULT = "qwen2.5-1.5b"
WHY_NO_PERSON_RECORDS = (
    "Discord's developer policy forbids using its data to profile users, and states no exception for "
    "consent. Records of what each person thinks risk breaching it. With person records off, on every "
    "platform, Sayso still stores messages, quotes them and records the group's decisions."
)
T = TypeVar("T")

app = typer.Typer()


class Platform(StrEnum):
    SLACK = "slack"
    DISCORD = "discord"


@app.command()
def init(
    context: typer.Context,
    platforms: Annotated[
        list[Platform] | None, typer.Option("--platform", help="Repeat it for both. Default: slack.")
    ] = None,
    commercial: Annotated[
        bool | None, typer.Option("--commercial/--research", help="Commercial use takes an Apache-2.0 model.")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/Berlin. Default: UTC.")] = None,
    application_id: Annotated[str | None, typer.Option(help="The Discord application's id.")] = None,
    servers: Annotated[
        list[str] | None,
        typer.Option("--server", help="The id of a Discord server to hear. Repeatable."),
    ] = None,
    person_records: Annotated[
        bool | None,
        typer.Option("--person-records/--no-person-records", help="Default: on, but off with Discord."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing config file.")] = False,
    only_manifest: Annotated[
        bool, typer.Option("--manifest", help="Only print the Slack manifest, to update an app with.")
    ] = False,
) -> None:
    """Write a config file, and show how to create the Slack or Discord app."""
    if only_manifest:
        from bot.slack.setup import manifest  # The SDKs are slow to import.

        say(json.dumps(manifest(), indent=2))
        return
    common: Common = context.obj
    file = common.config or DEFAULT_FILE
    if file.exists() and not force:
        raise SaysoError(f"{file} already exists. Edit it, or add --force to replace it.")
    usual = Platform.DISCORD if servers or application_id else Platform.SLACK
    platforms = platforms or _ask("Platform (slack, discord or both)", usual.value, _platforms)
    config: dict[str, Any] = {
        "timezone": _timezone(timezone) if timezone else _ask("Time zone", "UTC", _timezone),
    }
    if common.data:
        config["data"] = str(checked_settings({"data": common.data}).data.absolute())
    if Platform.DISCORD in platforms:
        application_id = _application(application_id)
        config["discord"] = {"servers": _servers(servers)}
    elif servers or application_id:
        raise SaysoError("--server and --application-id are for Discord. Add --platform discord.")
    config["models"] = {"order": _model_order(common.model, commercial)}
    if Platform.DISCORD in platforms and person_records is None:
        note(WHY_NO_PERSON_RECORDS)
        person_records = not _agrees("Turn person records off?", default=True)
    config["privacy"] = {"person_records": person_records is not False}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(_to_toml(config), encoding="utf-8")
    say(f"Wrote {file}. Person records are {'off' if person_records is False else 'on'}.")
    if Platform.SLACK in platforms:
        _show_slack_steps()
    if application_id:
        _show_discord_steps(application_id)
    option = f" --config {shlex.quote(str(file))}" if common.config else ""
    say("\nThen", "bold")
    for command in ("models pull", "doctor", "serve"):
        say(f"  sayso {command}{option}")


def _ask(question: str, default: str | None, parse: Callable[[str], T]) -> T:
    """Ask until `parse` accepts the answer."""
    if not sys.stdin.isatty():
        return parse(default or "")
    while True:
        try:
            return parse(typer.prompt(question, default, err=True).strip())
        except SaysoError as error:
            note(str(error))


def _agrees(question: str, *, default: bool) -> bool:
    return typer.confirm(question, default, err=True) if sys.stdin.isatty() else default


def _platforms(answer: str) -> list[Platform]:
    if chosen := [platform for platform in Platform if answer.lower() in (platform, "both")]:
        return chosen
    raise SaysoError("Answer slack, discord or both.")


def _timezone(name: str) -> str:
    return checked_settings({"timezone": name}).timezone.key


def _model_order(model: str | None, commercial: bool | None) -> list[str]:
    if model is None:
        model = DEFAULT_MODELS[0]
        if commercial is None:
            note(f"The default model, {model}, is under the {PRESETS[model].licence}.")
            commercial = _agrees("Will you use Sayso commercially?", default=False)
            if not sys.stdin.isatty():
                note("For an Apache-2.0 model instead, add --commercial.")
        if commercial:
            free = [preset for preset in PRESETS.values() if preset.licence == APACHE]
            print_table([f"{APACHE} preset", "Size"], [[one.name, f"{one.gigabytes:g} GB"] for one in free])
            model = _ask("Model", COMMERCIAL_DEFAULT, lambda name: _model(name, commercial=True))
    return list(dict.fromkeys([_model(model, commercial=bool(commercial)), DEFAULT_MODELS[-1]]))


def _model(name: str, *, commercial: bool) -> str:
    if preset := PRESETS.get(name):
        if commercial and preset.licence != APACHE:
            raise SaysoError(f"{name} is under the {preset.licence}. Choose an {APACHE} preset.")
        return name
    return str(own_file(name).path.absolute())


def _application(given: str | None) -> str:
    def parse(text: str) -> str:
        return _discord_id(text, "--application-id", "It is on the application's General Information page.")

    if given is None and sys.stdin.isatty():
        note("Create an application at https://discord.com/developers/applications.")
    return _ask("Its application id", None, parse) if given is None else parse(given)


def _servers(given: list[str] | None) -> list[str]:
    def parse(text: str) -> list[str]:
        where = "With Developer Mode on, right-click the server and choose Copy Server ID."
        return [_discord_id(one, "--server", where) for one in text.replace(",", " ").split() or [""]]

    return parse(" ".join(given)) if given else _ask("Ids of the servers to listen in", None, parse)


def _discord_id(text: str, flag: str, where: str) -> str:
    # The value is not quoted back, since it may be a token pasted in the wrong place.
    if not (text.isascii() and text.isdecimal() and len(text) <= 20):
        raise SaysoError(f"Discord needs an id of digits for {flag}. {where}")
    return text


def _to_toml(config: dict[str, Any]) -> str:
    def assignments(table: dict[str, Any]) -> list[str]:
        # TOML writes strings, booleans and their lists as JSON does.
        plain = {key: value for key, value in table.items() if not isinstance(value, dict)}
        return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in plain.items()]

    lines = ["# config.example.toml lists every key. Tokens belong in the environment.", *assignments(config)]
    for name, table in config.items():
        if isinstance(table, dict):
            lines += ["", f"[{name}]", *assignments(table)]
    return "\n".join(lines) + "\n"


def _show_slack_steps() -> None:
    from bot.slack.setup import creation_link, manifest  # The SDKs are slow to import.

    say("\nSlack app manifest", "bold")
    say(json.dumps(manifest(), indent=2))
    say("\nSlack", "bold")
    say(f"1. Create the app from that manifest:\n{creation_link()}")
    say("2. Under Basic Information, make an app-level token with connections:write: SLACK_APP_TOKEN.")
    say("3. Install the app to your workspace. Its Bot User OAuth Token is SLACK_BOT_TOKEN.")
    say("4. Set both variables in the environment.")
    say("5. Invite the bot to each channel that it should remember.")


def _show_discord_steps(application_id: str) -> None:
    from bot.discord.setup import invite_link

    say("\nDiscord", "bold")
    say("1. On the application's Bot page, turn on the Server Members and Message Content intents.")
    say("2. Set DISCORD_TOKEN to the bot's token. If you have none yet, press Reset Token there.")
    say(f"3. Add the bot to each server:\n{invite_link(application_id)}")
    say("4. Once it runs, use /sayso channel on in each channel that it should remember.")
