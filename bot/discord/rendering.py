"""A view as embeds, or as layout components where its rows have buttons.

A layout holds less text than embeds do, and a message that has been one must stay one.
"""

import string
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

import discord
from discord import ui

from bot.chat.feedback import to_rating
from bot.chat.view import Button, Markup, Paragraph, View
from bot.discord.markup import escape
from memory.query.answer import Style

LONGEST_TITLE, LONGEST_DESCRIPTION, LONGEST_MESSAGE, LONGEST_LAYOUT = 256, 4096, 6000, 4000
LONGEST_LABEL, LONGEST_FORM_TITLE, LONGEST_ADDRESS = 80, 45, 200
MOST_BUTTONS, SPARE_BUTTONS, BUTTONS_A_ROW, MOST_COMPONENTS = 25, 5, 5, 40  # The thumbs are buttons too.
DEFAULT_FORM_TITLE = "Your text"
BLANK = "\N{ZERO WIDTH SPACE}"
_TITLE = "### "
_MARKS = string.ascii_letters


def fits(view: View) -> bool:
    # A title can gain a page number after this.
    lines, buttons = _lines(view), len(view.buttons) + SPARE_BUTTONS
    size = LONGEST_TITLE + sum(_size(line) + 1 for line in lines)
    if view.line_buttons:
        rows = sum(2 + len(one.buttons) if one.buttons else 1 for one in view.paragraphs(_MARKDOWN))
        frame = 2 + buttons + -(-buttons // BUTTONS_A_ROW)  # The container, the title and the foot.
        return len(_TITLE) + size <= LONGEST_LAYOUT and frame + rows <= MOST_COMPONENTS
    return (
        buttons <= MOST_BUTTONS
        and all(_size(line) <= LONGEST_DESCRIPTION for line in lines)
        and size <= LONGEST_MESSAGE
    )


class Renderer:
    """A button's id is a letter that keeps it unique, the key of its form if any, a colon and its action."""

    def __init__(self) -> None:
        self._form_titles: dict[str, str] = {}

    def to_message(self, view: View, *, as_layout: bool) -> dict[str, Any]:
        """Arguments for any of the SDK's ways to send or edit. An edit needs the empty list of embeds."""
        marks = iter(_MARKS)

        def to_button(button: Button) -> ui.Button[Any]:
            return self._to_button(next(marks), button)

        foot = list(map(to_button, (*view.buttons, *_thumbs(view))[:MOST_BUTTONS]))
        components: ui.LayoutView | ui.View
        if as_layout:
            components = ui.LayoutView(timeout=None).add_item(ui.Container(*_laid_out(view, to_button)))
            for row in _rows(foot):
                components.add_item(row)
        else:
            components = ui.View(timeout=None)
            for button in foot:
                components.add_item(button)
        components.stop()  # Otherwise the SDK keeps it, to wait for presses that `Interactions` handles.
        return {
            "embeds": [] if as_layout else to_embeds(view),
            "view": components,
            "allowed_mentions": discord.AllowedMentions.none(),
        }

    def to_form(self, button_id: str) -> ui.Modal | None:
        """The form that a button opens, if any. Its id is the button's."""
        key = button_id[1:].partition(":")[0]
        if not key:
            return None
        title = self._form_titles.get(key, DEFAULT_FORM_TITLE)[:LONGEST_FORM_TITLE]
        form = ui.Modal(title=title, custom_id=button_id)
        box = ui.TextInput[Any](custom_id="text", style=discord.TextStyle.paragraph)
        form.add_item(ui.Label(text=title, component=box)).stop()
        return form

    def _to_button(self, mark: str, button: Button) -> ui.Button[Any]:
        key = ""
        if button.asks:
            key = f"{zlib.crc32(button.asks.encode()):08x}"
            self._form_titles[key] = button.asks
        return ui.Button(
            label=button.label[:LONGEST_LABEL],
            custom_id=f"{mark}{key}:{button.action}",
            style=discord.ButtonStyle.danger if button.danger else discord.ButtonStyle.secondary,
        )


def to_action(button_id: str) -> str:
    return button_id.partition(":")[2]


def to_embeds(view: View) -> list[discord.Embed]:
    descriptions: list[str] = []
    for line in _lines(view):
        if descriptions and _size(descriptions[-1]) + 1 + _size(line) <= LONGEST_DESCRIPTION:
            descriptions[-1] += f"\n{line}"
        else:
            descriptions.append(line)
    embeds = [discord.Embed(description=text.strip("\n")) for text in descriptions if text.strip()]
    embeds = embeds or [discord.Embed(description=BLANK)]
    embeds[0].title = _title(view) or None
    return embeds


def _laid_out(view: View, to_button: Callable[[Button], ui.Button[Any]]) -> Iterator[ui.Item[Any]]:
    """Discord has room for one button beside a text, so several go just under it."""
    if view.title or not view.lines:
        yield ui.TextDisplay(_TITLE + (_title(view) or BLANK))
    for paragraph in view.paragraphs(_MARKDOWN):
        text = ui.TextDisplay[Any]("\n".join(_styled(paragraph)).strip() or BLANK)
        buttons = list(map(to_button, paragraph.buttons))
        yield from [ui.Section(text, accessory=buttons[0])] if len(buttons) == 1 else [text, *_rows(buttons)]


def _rows(buttons: Sequence[ui.Button[Any]]) -> list[ui.ActionRow[Any]]:
    return [ui.ActionRow(*buttons[at : at + BUTTONS_A_ROW]) for at in range(0, len(buttons), BUTTONS_A_ROW)]


def _thumbs(view: View) -> list[Button]:
    if view.rated_as is None:
        return []
    return [Button(thumb, to_rating(view.rated_as, up=up)) for thumb, up in (("👍", True), ("👎", False))]


def _title(view: View) -> str:
    return (
        escape(view.title).encode("utf-16-le", "replace")[: 2 * LONGEST_TITLE].decode("utf-16-le", "ignore")
    )


def _lines(view: View) -> list[str]:
    """With an empty one between paragraphs, which also ends a list."""
    return [line for paragraph in view.paragraphs(_MARKDOWN) for line in ("", *_styled(paragraph))][1:]


def _styled(paragraph: Paragraph) -> list[str]:
    if paragraph.style is not Style.ASIDE:
        return paragraph.lines
    return [f"-# {line}" for line in paragraph.text.splitlines() if line.strip()]


def _link(number: int, url: str | None) -> str:
    address = quote(url or "", safe=":/?#&=%@+,;")
    if not address.startswith(("https://", "http://")) or len(address) > LONGEST_ADDRESS:
        return rf"\[{number}\]"
    return f"[[{number}]]({address})"


_MARKDOWN = Markup(escape, lambda text: f"**{text}**", _link, "- ")


def _size(text: str) -> int:
    """In UTF-16 units, the stricter of the ways in which a limit could be counted."""
    return len(text.encode("utf-16-le", "replace")) // 2
