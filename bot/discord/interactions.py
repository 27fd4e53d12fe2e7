"""Commands, autocomplete, buttons and forms. A button needs only its id, so it outlives a restart."""

import asyncio
from collections.abc import AsyncIterator

import discord
from discord import InteractionType as Kind

from bot.chat.assistant import Assistant
from bot.chat.commands.call import Invocation
from bot.chat.commands.catalogue import COMMANDS
from bot.chat.commands.suggestions import suggest
from bot.chat.feedback import is_rating
from bot.chat.menu import MENU
from bot.chat.platform import PlatformError
from bot.chat.view import View
from bot.discord.commands import Json, chosen
from bot.discord.connection import refusals
from bot.discord.directory import Directory
from bot.discord.ids import Location, to_id
from bot.discord.markup import as_account, to_text
from bot.discord.rendering import Renderer, to_action
from bot.discord.servers import Servers

NOT_HERE = View.of("I work only in the servers that I was set up for, and for their members.")
RATED = "Thank you. Only the count is kept."


class Interactions:
    def __init__(
        self,
        assistant: Assistant,
        servers: Servers,
        directory: Directory,
        renderer: Renderer,
        ready: asyncio.Event,
    ) -> None:
        self._assistant, self._servers, self._directory = assistant, servers, directory
        self._renderer, self._ready = renderer, ready

    async def handle(self, interaction: discord.Interaction) -> None:
        data: Json = interaction.data or {}
        with refusals():
            if interaction.type is Kind.autocomplete:
                await interaction.response.autocomplete(await self._choices(interaction, data))
                return
            if interaction.type is Kind.component and (form := self._renderer.to_form(data["custom_id"])):
                await interaction.response.send_modal(form)
                return
            if interaction.message and is_rating(rating := to_action(data.get("custom_id", ""))):
                self._assistant.feedback.rate(to_id(interaction.user.id), str(interaction.message.id), rating)
                await interaction.response.send_message(RATED, ephemeral=True)
                return
            # Only a message that is already private may be replaced.
            in_place = interaction.message is not None and interaction.message.flags.ephemeral
            await interaction.response.defer(ephemeral=True, thinking=not in_place)
        as_layout = bool(in_place and interaction.message and interaction.message.flags.components_v2)
        async for view in self._views(interaction, data):
            as_layout = as_layout or bool(view.line_buttons)
            with refusals():
                await interaction.edit_original_response(
                    **self._renderer.to_message(view, as_layout=as_layout)
                )

    async def _views(self, interaction: discord.Interaction, data: Json) -> AsyncIterator[View]:
        await self._ready.wait()
        if not self._is_welcome(interaction):
            yield NOT_HERE
            return
        server, account = self._servers.get(interaction.guild_id), to_id(interaction.user.id)
        try:
            at = await self._locate(server, interaction.channel_id or 0)
        except PlatformError as error:
            yield View.of(f"I cannot see this channel. {error}")
            return
        channel = to_id(at.channel)
        if entry := next((one for one in MENU if one.name == data.get("name")), None):
            thread = at.starter or to_id(at.lies_in, data["target_id"])
            views = self._assistant.command(account, channel, entry.on(thread))
        elif interaction.type is Kind.application_command:
            name, options = chosen(data)
            arguments = {option["name"]: _argument(option, server) for option in options}
            views = self._assistant.command(account, channel, Invocation(name, arguments))
        else:
            text = _form_text(data, server) if interaction.type is Kind.modal_submit else None
            views = self._assistant.press(account, channel, to_action(data["custom_id"]), text)
        async for view in views:
            yield view

    async def _locate(self, server: discord.Guild | None, lies_in: int) -> Location:
        await self._directory.settle()
        if server is None:
            return Location(lies_in, lies_in)
        at = await self._directory.locate(server, lies_in)
        await self._directory.track(server, at.channel)
        return at

    async def _choices(
        self, interaction: discord.Interaction, data: Json
    ) -> list[discord.app_commands.Choice[str]]:
        name, options = chosen(data)
        typing = next(option for option in options if option.get("focused"))
        takes = {one.name: one.takes for one in COMMANDS[name].parameters}[typing["name"]]
        if not (self._ready.is_set() and self._is_welcome(interaction)):
            return []
        await self._directory.settle()
        memory, account = self._assistant.memory, to_id(interaction.user.id)
        found = await asyncio.to_thread(suggest, memory, account, takes, typing["value"])
        return [discord.app_commands.Choice(name=label, value=value) for label, value in found]

    def _is_welcome(self, interaction: discord.Interaction) -> bool:
        if interaction.guild_id is None:
            return self._servers.member(interaction.user.id) is not None
        return self._servers.get(interaction.guild_id) is not None


def _argument(option: Json, server: discord.Guild | None) -> str:
    if option["type"] == discord.AppCommandOptionType.user.value:
        return as_account(int(option["value"]))
    return to_text(option["value"], server, as_account)


def _form_text(data: Json, server: discord.Guild | None) -> str:
    return to_text(data["components"][0]["component"]["value"], server, as_account)
