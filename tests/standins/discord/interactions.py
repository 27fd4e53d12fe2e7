"""Driving commands, autocomplete, buttons and modals."""

import time
from dataclasses import dataclass, field

from tests.standins import PATIENCE

from . import payloads, permissions
from .chat import Chat
from .commands import command_data, menu_data
from .polls import Polls
from .state import Channel, Message, User, flatten

COMMAND, COMPONENT, AUTOCOMPLETE, MODAL_SUBMIT = 2, 3, 4, 5


@dataclass(eq=False)
class Interaction:
    """One interaction and the bot's answers to it.

    response  the first: "message", "defer", "defer_update", "update", "choices" or "modal"
    messages  every message that it created or edited, in order
    original  the message that its token calls @original
    source    the message whose button was pressed
    choices   autocomplete suggestions, as {"name": ..., "value": ...}
    modal     the payload of the modal that was opened
    expired   set this to act as if the token's 15 minutes had passed
    """

    world: Chat = field(repr=False)
    id: int
    type: int
    user: User
    channel: Channel
    deadline: float = field(repr=False)
    source: Message | None = None
    response: str | None = None
    original: Message | None = field(default=None, repr=False)
    messages: list[Message] = field(default_factory=list)
    choices: list[dict] | None = None
    modal: dict | None = None
    expired: bool = False

    async def reply(self, within=PATIENCE):
        """Return the first message that this created or edited, waiting out a deferral."""
        ready = await self.world.until(lambda: [item for item in self.messages if not item.loading], within)
        return ready[0]


class Interactions(Polls):
    """What people do with the bot's commands and components.

    Each method returns once the bot has first responded, and fails if that takes over `response_limit`
    seconds. Anything that Discord's own client would not let a person do fails an assertion.
    """

    response_limit = PATIENCE

    async def command(self, user, channel, line, /, **options):
        """Run a synced command: `command(alice, general, "sayso roster add", person=bob)`."""
        return await self._interact(COMMAND, user, channel, command_data(self, user, channel, line, options))

    async def menu(self, user, message, name):
        """Choose one of the bot's entries in a message's menu."""
        return await self._interact(COMMAND, user, message.channel, menu_data(self, user, message, name))

    async def autocomplete(self, user, channel, line, /, **options):
        """Type into the last of `options`; the result's `choices` holds the suggestions."""
        data = command_data(self, user, channel, line, options, focused=list(options)[-1])
        return await self._interact(AUTOCOMPLETE, user, channel, data)

    async def press(self, user, message, button):
        """Press a button, named by label or custom id. Use `message.history` to press a stale one."""
        by_id = {item.get("custom_id"): item for item in flatten(message.components) if item["type"] == 2}
        item = message.buttons.get(button) or by_id.get(button)
        assert item, f"No button {button!r} among {list(message.buttons)}"
        return await self._use(user, message, item, {})

    async def select(self, user, message, *values):
        """Choose `values` in the message's first string menu that offers them."""
        for item in flatten(message.components):
            if item["type"] == 3 and set(values) <= {option["value"] for option in item["options"]}:
                return await self._use(user, message, item, {"values": list(values)})
        raise AssertionError(f"No menu offers {values}")

    async def submit(self, opened, values):
        """Submit the modal that the interaction `opened` showed, with text keyed by label or custom id."""
        assert opened.modal, f"The response was {opened.response}, not a modal"
        left, rows = dict(values), []
        for row in opened.modal["components"]:
            if row["type"] not in (1, 18):
                continue
            item = row.get("component") or row["components"][0]
            label = row.get("label") or item["label"]
            text = left.pop(label, left.pop(item["custom_id"], item.get("value") or ""))
            least = item.get("min_length") or 1 if text or item.get("required", True) else 0
            assert least <= len(text) <= (item.get("max_length") or 4000), f"{label} refuses {text!r}"
            answer = {"type": 4, "custom_id": item["custom_id"], "value": text}
            inner = {"components": [answer]} if row["type"] == 1 else {"component": answer}
            rows.append({"type": row["type"]} | inner)
        assert not left, f"The modal has no {list(left)}"
        data = {"custom_id": opened.modal["custom_id"], "components": rows}
        return await self._interact(MODAL_SUBMIT, opened.user, opened.channel, data, opened.source)

    async def _use(self, user, message, item, extra):
        message = next(sent for sent in self.sent if sent.id == message.id)  # It may be an old version.
        assert "custom_id" in item and not item.get("disabled"), "That is a link, or disabled"
        assert not message.deleted and message.viewer in (None, user), f"{user.name} cannot see the message"
        data = {"custom_id": item["custom_id"], "component_type": item["type"]} | extra
        return await self._interact(COMPONENT, user, message.channel, data, message)

    async def _interact(self, kind, user, channel, data, source=None):
        assert self.can(user, channel), f"{user.name} cannot see {channel.name}"
        assert not channel.guild or self.bot.id in channel.guild.members, "The bot is not in this guild"
        # No person is fast enough to click before the SDK has registered the view that it just sent.
        await self.delivered()
        deadline = time.monotonic() + self.response_limit
        interaction = Interaction(self, self.new_id(), kind, user, channel, deadline, source)
        token = f"token-{interaction.id}"
        self.interactions[token] = interaction
        self.emit("INTERACTION_CREATE", self._payload(interaction) | {"token": token, "data": data})
        await self.until(lambda: interaction.response or time.monotonic() > deadline, self.response_limit + 1)
        assert interaction.response, f"No response in {self.response_limit} s. Last calls: {self.calls[-3:]}"
        return interaction

    def _payload(self, interaction):
        user, channel, guild = interaction.user, interaction.channel, interaction.channel.guild
        data = payloads.location(channel) | {
            "id": str(interaction.id),
            "application_id": str(self.bot.id),
            "type": interaction.type,
            "version": 1,
            "channel": payloads.channel(channel, self.bot),
            "app_permissions": str(permissions.in_channel(self.bot, channel)),
            "locale": "en-US",
            "entitlements": [],
            "authorizing_integration_owners": {"0": str(guild.id if guild else 0)},
            "context": 0 if guild else 1,
            "attachment_size_limit": 10 * 2**20,
        }
        if interaction.source:
            data["message"] = payloads.message(interaction.source, self)
        if not guild:
            return data | {"user": payloads.user(user)}
        held = str(permissions.in_channel(user, channel))
        return data | {
            "member": payloads.member(guild.members[user.id]) | {"permissions": held},
            "guild": {"id": str(guild.id), "locale": "en-US", "features": []},
            "guild_locale": "en-US",
        }
