"""A view as embeds and buttons."""

import string
import zlib
from typing import Any
from urllib.parse import quote

import discord

from bot.chat.view import View
from bot.discord.markup import escape

LONGEST_TITLE, LONGEST_DESCRIPTION, LONGEST_MESSAGE = 256, 4096, 6000
LONGEST_LABEL, LONGEST_FORM_TITLE, LONGEST_ADDRESS = 80, 45, 200
MOST_BUTTONS, SPARE_BUTTONS = 25, 3
DEFAULT_FORM_TITLE = "Your text"


def fits(view: View) -> bool:
    lines = _lines(view)
    return (
        len(view.buttons) + SPARE_BUTTONS <= MOST_BUTTONS
        and all(_size(line) <= LONGEST_DESCRIPTION for line in lines)
        # A title can gain a page number after this.
        and sum(_size(line) + 1 for line in lines) <= LONGEST_MESSAGE - LONGEST_TITLE
    )


class Renderer:
    """A button's id is a letter that keeps it unique, the key of its form if any, a colon and its action."""

    def __init__(self) -> None:
        self._form_titles: dict[str, str] = {}

    def to_message(self, view: View) -> dict[str, Any]:
        """Arguments for any of the SDK's ways to send or edit."""
        return {
            "embeds": to_embeds(view),
            "view": self._to_buttons(view),
            "allowed_mentions": discord.AllowedMentions.none(),
        }

    def to_form(self, button_id: str) -> discord.ui.Modal | None:
        """The form that a button opens, if any. Its id is the button's."""
        key = button_id[1:].partition(":")[0]
        if not key:
            return None
        title = self._form_titles.get(key, DEFAULT_FORM_TITLE)[:LONGEST_FORM_TITLE]
        form = discord.ui.Modal(title=title, custom_id=button_id)
        box = discord.ui.TextInput[Any](custom_id="text", style=discord.TextStyle.paragraph)
        form.add_item(discord.ui.Label(text=title, component=box)).stop()
        return form

    def _to_buttons(self, view: View) -> discord.ui.View:
        buttons = discord.ui.View(timeout=None)
        for letter, button in zip(string.ascii_lowercase[:MOST_BUTTONS], view.buttons, strict=False):
            key = ""
            if button.asks:
                key = f"{zlib.crc32(button.asks.encode()):08x}"
                self._form_titles[key] = button.asks
            buttons.add_item(
                discord.ui.Button(
                    label=button.label[:LONGEST_LABEL],
                    custom_id=f"{letter}{key}:{button.action}",
                    style=discord.ButtonStyle.danger if button.danger else discord.ButtonStyle.secondary,
                )
            )
        buttons.stop()  # Otherwise the SDK keeps it, to wait for presses that `Interactions` handles.
        return buttons


def to_action(button_id: str) -> str:
    return button_id.partition(":")[2]


def to_embeds(view: View) -> list[discord.Embed]:
    descriptions: list[str] = []
    for line in _lines(view):
        if descriptions and _size(descriptions[-1]) + 1 + _size(line) <= LONGEST_DESCRIPTION:
            descriptions[-1] += f"\n{line}"
        else:
            descriptions.append(line)
    embeds = [discord.Embed(description=text) for text in descriptions if text.strip()]
    embeds = embeds or [discord.Embed(description="\N{ZERO WIDTH SPACE}")]
    title = escape(view.title).encode("utf-16-le", "replace")[: 2 * LONGEST_TITLE]
    embeds[0].title = title.decode("utf-16-le", "ignore") or None
    return embeds


def _lines(view: View) -> list[str]:
    return view.render(escape, lambda text: f"**{text}**", _link)


def _link(number: int, url: str | None) -> str:
    address = quote(url or "", safe=":/?#&=%@+,;")
    if not address.startswith(("https://", "http://")) or len(address) > LONGEST_ADDRESS:
        return rf"\[{number}\]"
    return f"[[{number}]]({address})"


def _size(text: str) -> int:
    """In UTF-16 units, the stricter of the ways in which a limit could be counted."""
    return len(text.encode("utf-16-le", "replace")) // 2
