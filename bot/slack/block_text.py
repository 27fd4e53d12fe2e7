"""The words in Block Kit's blocks, as Slack's own markup. Buttons, menus and pictures have none."""

import html
from collections.abc import Iterable
from typing import Any

# Where blocks of any other type keep what they show, in reading order.
_PARTS = (
    *("title", "rich_text_title", "subtitle", "caption", "text", "body", "description", "subtext"),
    *("fields", "elements", "child_blocks", "tasks", "details", "output", "rows", "items", "block"),
)
_CONTROLS = ("actions", "context_actions", "input", "button", "icon_button", "workflow_button")


def to_markup(node: Any) -> str:
    """Takes any JSON: an export's blocks are unchecked, and Slack keeps adding types."""
    match node:
        case str():
            return escape(node)
        case list():
            return join_lines(map(to_markup, node))
        case {"type": "mrkdwn", "text": str(text)}:
            return text
        case {"type": "markdown", "text": str(text)}:
            return escape(text)
        case {"type": "rich_text_section", "elements": list(elements)}:
            return "".join(map(_inline, elements)).strip("\n")
        case {"type": "rich_text_quote", "elements": list(elements)}:
            return quote("".join(map(_inline, elements)))
        case {"type": "rich_text_preformatted", "elements": list(elements)}:
            return f"```{''.join(map(_inline, elements))}```"
        case {"type": "rich_text_list", "elements": list(items)}:
            listed = join_lines(_list_item(node, number, item) for number, item in enumerate(items, 1))
            return quote(listed) if node.get("border") else listed
        case {"type": "table" | "data_table", "rows": list(rows)}:
            return join_lines([to_markup(node.get("caption")), *map(_row, rows)])
        case dict() if node.get("type") not in _CONTROLS:
            return to_markup([node.get(part) for part in _PARTS])
    return ""


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def quote(text: str) -> str:
    return "\n".join(f"&gt; {line}" for line in text.splitlines() if line.strip())


def join_lines(parts: Iterable[str]) -> str:
    return "\n".join(part for part in parts if part.strip())


def _inline(element: Any) -> str:
    match element:
        case {"type": "user", "user_id": str(user)}:
            return f"<@{escape(user)}>"
        case {"type": "channel", "channel_id": str(channel)}:
            return f"<#{escape(channel)}>"
        case {"type": "usergroup"}:
            return "<!subteam>"
        case {"type": "broadcast", "range": str(everyone)}:
            return f"@{escape(everyone)}"
        case {"type": "emoji", "name": str(name)}:
            return f":{escape(name)}:"
        case {"type": "link", "url": str(url)} if url:
            return f"<{escape(url).replace('|', '%7C')}|{to_markup(element.get('text'))}>"
        case {"text": str(text), "style": {"strike": True}}:
            return f"~{escape(text)}~"
        case {"text": str(text), "style": {"code": True}}:
            return f"`{escape(text)}`"
        case {"text": str(text)} | {"fallback": str(text)} | {"value": str(text)} | {"url": str(text)}:
            return escape(text)
    return ""


def _list_item(whole: dict[str, Any], number: int, item: Any) -> str:
    offset = whole["offset"] if isinstance(whole.get("offset"), int) else 0
    return f"{f'{offset + number}.' if whole.get('style') == 'ordered' else '•'} {to_markup(item)}"


def _row(cells: Any) -> str:
    """A row ends as a sentence does, so that an answer can quote it alone."""
    texts = [" ".join(to_markup(cell).split()) for cell in cells] if isinstance(cells, list) else []
    return f"{' | '.join(texts).removesuffix('.')}." if any(texts) else ""
