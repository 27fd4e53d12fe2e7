"""Find what Slack would turn into a mention."""

import re

from .model import Json, nodes

_TOKEN = re.compile(r"<(?:@\w+|!(?:here|channel|everyone|subteam\^\w+))(?:\|[^>]*)?>")
_BARE = re.compile(r"(?<![\w</])@\w[\w.-]*")


def find_pings(body: Json) -> list[str]:
    """List the mentions in a message.

    A bare @name counts wherever Slack links names itself: in mrkdwn objects that are not verbatim,
    and in `text` under link_names or parse=full.
    """
    text = body.get("text") or ""
    found = _TOKEN.findall(text)
    if body.get("link_names") in (True, "1", "true") or body.get("parse") == "full":
        found += _BARE.findall(text)
    for node in nodes([body.get("blocks"), body.get("attachments")]):
        kind, text = node.get("type"), node.get("text")
        if kind in ("mrkdwn", "markdown", None) and isinstance(text, str):
            found += _TOKEN.findall(text)
            if kind == "mrkdwn" and not node.get("verbatim"):
                found += _BARE.findall(text)
        elif kind in ("user", "usergroup", "broadcast"):
            found.append(f"@{node.get(f'{kind}_id') or node.get('range')}")
    return found
