"""Views as Block Kit, in which no text can ping, link or unfurl."""

import html
import re
from collections.abc import Iterable, Iterator

from bot.chat.view import Button, View
from bot.slack.api import Json

LONGEST_SECTION = 3000
LONGEST_MESSAGE = 10_000  # Slack refuses at about 13,000, which leaves room for the buttons.
LONGEST_PREVIEW = 150
LONGEST_LABEL = 75
LONGEST_FORM_TITLE = 24
LONGEST_FORM_TEXT = 2000
MOST_BUTTONS = 25
SPARE_BUTTONS = 3
FORM = "form"  # The modal's callback, and its one block and input.

_OPENS_EMPHASIS = re.compile(r"(?<!\w)[*_~](?=\S)|`")
_UNBREAKABLE = re.compile(r"<[^>]*>|&\w+;|[^\s<&]{1,100}|.", re.DOTALL)


def fits(view: View) -> bool:
    size = sum(len(line) + 1 for line in _lines(view))
    return size <= LONGEST_MESSAGE and len(view.buttons) + SPARE_BUTTONS <= MOST_BUTTONS


def to_message(view: View) -> Json:
    blocks: list[Json] = [
        {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
        for text in _sections(_lines(view))
        if text.strip()
    ]
    if view.buttons:
        blocks.append({"type": "actions", "elements": [_button(*one) for one in enumerate(view.buttons)]})
    plain = " ".join(filter(None, [view.title, *view.render(str, str, lambda number, url: "")[:1]]))
    return {
        "text": html.escape(plain[:LONGEST_PREVIEW], quote=False) or "Sayso",  # Shown in notifications.
        "blocks": blocks,
        "attachments": [],  # An edit would otherwise keep Slack's previews of the messages that were cited.
        "mrkdwn": False,
        "parse": "none",
        "unfurl_links": False,
        "unfurl_media": False,
    }


def to_form(title: str, metadata: str) -> Json:
    field = {
        "type": "plain_text_input",
        "action_id": FORM,
        "multiline": True,
        "max_length": LONGEST_FORM_TEXT,
    }
    return {
        "type": "modal",
        "callback_id": FORM,
        "private_metadata": metadata,
        "title": _plain(title, LONGEST_FORM_TITLE),
        "submit": _plain("Send"),
        "close": _plain("Cancel"),
        "blocks": [{"type": "input", "block_id": FORM, "label": _plain(title), "element": field}],
    }


def form_title(action_id: str) -> str:
    """The title of the form that a pressed button asks for, if any."""
    return action_id.partition(":")[2]


def _lines(view: View) -> list[str]:
    title = [_bold(_escape(view.title))] if view.title else []
    return title + view.render(_escape, _bold, _link)


def _escape(text: str) -> str:
    # mrkdwn has no escape for emphasis, so its marks are fenced with zero-width spaces.
    return _OPENS_EMPHASIS.sub("\u200b\\g<0>\u200b", html.escape(text, quote=False))


def _bold(text: str) -> str:
    return f"*{text}*"


def _link(number: int, url: str | None) -> str:
    if not url or not url.startswith(("https://", "http://")):
        return f"[{number}]"
    return f"<{html.escape(url, quote=False).replace('|', '%7C')}|[{number}]>"


def _sections(lines: Iterable[str]) -> Iterator[str]:
    section = ""
    for line in lines:
        text = f"\n{line}"
        for piece in [text] if len(text) <= LONGEST_SECTION else _UNBREAKABLE.findall(text):
            if len(section) + len(piece) > LONGEST_SECTION:
                yield section.strip("\n")
                section = ""
            section += piece
    yield section.strip("\n")


def _button(number: int, button: Button) -> Json:
    return {
        "type": "button",
        "text": _plain(button.label),
        "action_id": f"{number}:{(button.asks or '')[:LONGEST_LABEL]}",
        "value": button.action,
    } | ({"style": "danger"} if button.danger else {})


def _plain(text: str, longest: int = LONGEST_LABEL) -> Json:
    shown = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return {"type": "plain_text", "text": shown, "emoji": False}
