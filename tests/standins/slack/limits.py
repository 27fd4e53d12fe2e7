"""Slack's limits on messages, blocks, modals, the Home tab and the manifest."""

from typing import Any

from .model import ApiError, Json, nodes, visible_text

# chat.update refuses more. chat.postMessage would split it silently, which a test should notice too.
MAX_TEXT = 4_000
MAX_MARKDOWN = 12_000
MAX_BLOCK_TEXT = 13_000  # Reported, not documented.


def check_message(body: Json) -> None:
    """Raise the error that Slack gives for this `text` and `blocks`, if any."""
    text, blocks = body.get("text") or "", body.get("blocks") or []
    if not (text or blocks or body.get("attachments")):
        raise ApiError("no_text")
    if len(text) > MAX_TEXT:
        raise ApiError("msg_too_long")
    _check_blocks(blocks, 50)
    if sum(map(len, visible_text(blocks))) > MAX_BLOCK_TEXT:
        raise ApiError("msg_blocks_too_long")


def check_view(view: Any) -> None:
    """Raise the error that Slack gives for this modal, if any."""
    try:
        _require(isinstance(view, dict) and view.get("type") == "modal", "view must be a modal")
        _text(view.get("title"), 24, "title", plain=True)
        for key in ("submit", "close"):
            if key in view:
                _text(view[key], 24, key, plain=True)
        _require(len(view.get("private_metadata", "")) <= 3000, "private_metadata is over 3000 characters")
        _require(len(view.get("callback_id", "")) <= 255, "callback_id is over 255 characters")
        _check_view_blocks(view.get("blocks"))
        has_input = any(block["type"] == "input" for block in view["blocks"])
        _require("submit" in view or not has_input, "a modal with inputs needs submit")
    except ApiError as error:
        raise ApiError("invalid_arguments", **error.extra) from None


def check_home(view: Any) -> None:
    """Raise the error that Slack gives for this Home tab, if any."""
    try:
        _require(isinstance(view, dict) and view.get("type") == "home", "view must be of type home")
        _require(view.keys().isdisjoint(("title", "submit", "close")), "a Home tab has no title or submit")
        _check_view_blocks(view.get("blocks"))
    except ApiError as error:
        raise ApiError("invalid_arguments", **error.extra) from None


def check_prompts(prompts: Any) -> None:
    for prompt in _items(prompts, 1, 4, "suggested prompts"):
        _require(bool(prompt.get("title") and prompt.get("message")), "a prompt needs a title and a message")


def check_manifest(manifest: Json) -> None:
    """Raise an error if Slack would not create an app from it, or if one of its features could not work."""
    features, scopes = manifest["features"], manifest["oauth_config"]["scopes"]["bot"]
    events = manifest["settings"]["event_subscriptions"]["bot_events"]
    _require("assistant_view" not in features, "assistant_view is being retired")
    if agent := features.get("agent_view"):
        _string(agent.get("agent_description"), 300, "agent_description")
        check_prompts(agent.get("suggested_prompts"))
        _require("assistant:write" in scopes and "message.im" in events, "an agent needs its scope and event")
    if features.get("app_home", {}).get("home_tab_enabled"):
        _require("app_home_opened" in events, "the Home tab needs app_home_opened")
    for shortcut in features.get("shortcuts", []):
        for key, most in (("name", 24), ("description", 150), ("callback_id", 255)):
            _string(shortcut.get(key), most, f"a shortcut's {key}")
        _require(shortcut.get("type") in ("message", "global"), "a shortcut is of type message or global")
        _require("commands" in scopes, "shortcuts need the commands scope")


def _check_view_blocks(blocks: Any) -> None:
    _check_blocks(blocks, 100)
    only_in_messages = {"context_actions", "markdown"} & {block["type"] for block in blocks}
    _require(not only_in_messages, f"{only_in_messages} is for messages only")


def _check_blocks(blocks: Any, most: int) -> None:
    _items(blocks, 0, most, "blocks")
    for block in blocks:
        _check_block(block)
        _unique([node["action_id"] for node in nodes(block) if "action_id" in node], "action_id")
    _unique([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    markdown = sum(len(block["text"]) for block in blocks if block["type"] == "markdown")
    _require(markdown <= MAX_MARKDOWN, f"markdown blocks total over {MAX_MARKDOWN} characters")
    for node in nodes(blocks):
        if node.get("type") == "button":
            _check_button(node)


def _check_block(block: Json) -> None:
    match block.get("type"):
        case "section":
            _require("text" in block or "fields" in block, "a section needs text or fields")
            if "text" in block:
                _text(block["text"], 3000, "section text")
            _require(isinstance(block.get("accessory", {}), dict), "a section has one accessory")
            if "fields" in block:
                for item in _items(block["fields"], 1, 10, "fields"):
                    _text(item, 2000, "field")
        case "header":
            _text(block.get("text"), 150, "header", plain=True)
        case "markdown":
            _string(block.get("text"), MAX_MARKDOWN, "markdown")
        case "context":
            for item in _items(block.get("elements"), 1, 10, "context elements"):
                if item.get("type") != "image":
                    _text(item, 3000, "context text")
        case "actions":
            _items(block.get("elements"), 1, 25, "actions elements")
        case "context_actions":
            for item in _items(block.get("elements"), 1, 5, "context_actions elements"):
                _require(item.get("type") == "feedback_buttons", "unsupported element in context_actions")
                for key in ("positive_button", "negative_button"):
                    _text(item.get(key, {}).get("text"), 75, f"{key} text", plain=True)
                    _string(item[key].get("value"), 2000, f"{key} value")
        case "input":
            _text(block.get("label"), 2000, "label", plain=True)
            _require(isinstance(block.get("element"), dict), "an input needs an element")
        case other:
            _require(other in ("divider", "image", "rich_text"), f"unsupported block type {other}")


def _check_button(button: Json) -> None:
    _text(button.get("text"), 75, "button text", plain=True)
    for key, most in (("value", 2000), ("url", 3000)):
        if key in button:
            _string(button[key], most, f"button {key}")
    _require(button.get("style", "primary") in ("primary", "danger"), "style must be primary or danger")
    if "confirm" in button:
        for key, most in (("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)):
            _text(button["confirm"].get(key), most, f"confirm {key}", plain=key != "text")


def _text(value: Any, most: int, name: str, *, plain: bool = False) -> None:
    kinds = ("plain_text",) if plain else ("plain_text", "mrkdwn")
    _require(isinstance(value, dict) and value.get("type") in kinds, f"{name} must be {' or '.join(kinds)}")
    _require(value["type"] == "mrkdwn" or "verbatim" not in value, f"{name}: verbatim is for mrkdwn only")
    _string(value.get("text"), most, name)


def _string(value: Any, most: int, name: str) -> None:
    _require(isinstance(value, str) and 0 < len(value) <= most, f"{name} must be 1 to {most} characters")


def _items(value: Any, least: int, most: int, name: str) -> list[Json]:
    fits = isinstance(value, list) and least <= len(value) <= most
    _require(fits and all(isinstance(v, dict) for v in value), f"{name} must be {least} to {most} objects")
    return value


def _unique(ids: list[Any], name: str) -> None:
    for value in ids:
        _string(value, 255, name)
    _require(len(set(ids)) == len(ids), f"{name} is repeated")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ApiError("invalid_blocks", response_metadata={"messages": [f"[ERROR] {problem}"]})
