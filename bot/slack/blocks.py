"""Views as Block Kit, in which no text can ping, link or unfurl."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bot.chat.feedback import to_rating
from bot.chat.view import Button, Markup, Paragraph, View
from bot.slack.api import Json
from memory.query.answer import Style

LONGEST_SECTION = 3000
LONGEST_MESSAGE = 10_000  # Slack refuses at about 13,000, which leaves room for the buttons.
LONGEST_PREVIEW = 150
LONGEST_LABEL = 75
LONGEST_FORM_TITLE = 24
LONGEST_FORM_TEXT = 2000
MOST_BUTTONS = 25
SPARE_BUTTONS = 3
LONGEST_HEADER = 150
MOST_BLOCKS = 50
SPARE_BLOCKS = 4  # For a page's number, its buttons, the thumbs and the note of work going on.
MOST_HOME_BLOCKS = 100
THUMBS = "thumbs"
FORM = "form"  # The modal's callback, and its one block and input.

_OPENS_EMPHASIS = re.compile(r"(?<!\w)[*_~](?=\S)|`")
_UNBREAKABLE = re.compile(r"<[^>]*>|&\w+;|[^\s<&]{1,100}|.", re.DOTALL)


def fits(view: View) -> bool:
    blocks = _blocks(view)
    size = len(view.title) + sum(len(line) + 1 for line in view.render(_MRKDWN))
    return (
        size <= LONGEST_MESSAGE
        and len(blocks) + SPARE_BLOCKS <= MOST_BLOCKS
        and len(view.buttons) + SPARE_BUTTONS <= MOST_BUTTONS
    )


def to_message(view: View) -> Json:
    plain = " ".join(filter(None, [view.title, *view.render(_PREVIEW)[:1]]))
    return {
        "text": html.escape(plain[:LONGEST_PREVIEW], quote=False) or "Sayso",  # Shown in notifications.
        "blocks": [*_blocks(view), *_thumbs(view)],
        "attachments": [],  # An edit would otherwise keep Slack's previews of the messages that were cited.
        "mrkdwn": False,
        "parse": "none",
        "unfurl_links": False,
        "unfurl_media": False,
    }


def to_dialog(view: View, title: str, metadata: str) -> Json:
    """A modal that only shows something. Slack has thumbs for messages alone."""
    return {
        "type": "modal",
        "private_metadata": metadata,
        "title": _plain(title, LONGEST_FORM_TITLE),
        "close": _plain("Close"),
        "blocks": _blocks(view),
    }


def to_home(view: View) -> Json:
    return {"type": "home", "blocks": _blocks(view, large_headings=True)[:MOST_HOME_BLOCKS]}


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


def _blocks(view: View, *, large_headings: bool = False) -> list[Json]:
    blocks = [_header(view.title)] if view.title else []
    headings = (line.label for line in view.lines if line.style is Style.HEADING)
    for paragraph in view.paragraphs(_MRKDWN):
        if large_headings and paragraph.style is Style.HEADING:
            blocks += [{"type": "divider"}, _header(next(headings))]
            paragraph = replace(paragraph, lines=paragraph.lines[1:])
        blocks += _paragraph(paragraph)
    return blocks + _actions(view.buttons)


def _paragraph(paragraph: Paragraph) -> list[Json]:
    """Slack has room for one button beside a text, so several go just under it."""
    texts = [
        {"type": "mrkdwn", "text": text, "verbatim": True}
        for text in _sections(paragraph.lines)
        if text.strip()
    ]
    if paragraph.style is Style.ASIDE and not paragraph.buttons:
        return [{"type": "context", "elements": [text]} for text in texts]
    sections: list[Json] = [{"type": "section", "text": text, "expand": True} for text in texts]
    if sections and len(paragraph.buttons) == 1:
        return [sections[0] | {"accessory": _button(0, paragraph.buttons[0])}, *sections[1:]]
    return sections + _actions(paragraph.buttons)


def _header(text: str) -> Json:
    return {"type": "header", "text": _plain(text, LONGEST_HEADER)}


def _actions(buttons: Sequence[Button]) -> list[Json]:
    return [{"type": "actions", "elements": [_button(*one) for one in enumerate(buttons)]}] if buttons else []


def _thumbs(view: View) -> list[Json]:
    if view.rated_as is None:
        return []
    thumbs = {
        "type": "feedback_buttons",
        "action_id": THUMBS,
        "positive_button": {"text": _plain("Helpful"), "value": to_rating(view.rated_as, up=True)},
        "negative_button": {"text": _plain("Not helpful"), "value": to_rating(view.rated_as, up=False)},
    }
    return [{"type": "context_actions", "elements": [thumbs]}]


def _escape(text: str) -> str:
    # mrkdwn has no escape for emphasis, so its marks are fenced with zero-width spaces.
    return _OPENS_EMPHASIS.sub("\u200b\\g<0>\u200b", html.escape(text, quote=False))


def _bold(text: str) -> str:
    return f"*{text}*"


def _link(number: int, url: str | None) -> str:
    if not url or not url.startswith(("https://", "http://")):
        return f"[{number}]"
    return f"<{html.escape(url, quote=False).replace('|', '%7C')}|[{number}]>"


_MRKDWN = Markup(_escape, _bold, _link, "•  ")
_PREVIEW = Markup(str, str, lambda number, url: "", "")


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
