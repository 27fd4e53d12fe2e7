"""Discord's documented limits on what a bot sends."""

import re

from .errors import ApiError, require
from .state import COMPONENTS_V2, flatten

NAME = re.compile(r"[-_\w]{1,32}")


def length(value, what, most, least=0):
    """Return the length of a string or list, refusing one that is out of range."""
    size = len(value or "")
    require(least <= size <= most, f"{what} must be {least} to {most} in length, not {size}")
    return size


def check_message(message):
    length(message.content, "content", 2000)
    length(message.embeds, "embeds", 10)
    length(message.files, "files", 10)
    require(sum(map(_check_embed, message.embeds)) <= 6000, "embeds exceed 6000 characters together")
    items = list(flatten(message.components))
    if message.flags & COMPONENTS_V2:
        has_legacy = message.content or message.embeds or message.poll
        require(not has_legacy, "layout components exclude content, embeds and polls")
        length(items, "components", 40)
        text = "".join(item.get("content", "") for item in items)
        require(len(text.encode("utf-16-le", "replace")) <= 2 * 4000, "component text exceeds 4000")
    else:
        length(message.components, "component rows", 5)
        require(all(row["type"] == 1 for row in message.components), "layout components need their flag")
    _check_components(items)
    if not (message.content.strip() or message.embeds or message.components or message.files):
        raise ApiError(400, 50006, "Cannot send an empty message")


def _check_embed(embed):
    size = length(embed.get("title"), "embed title", 256)
    size += length(embed.get("description"), "embed description", 4096)
    size += length(embed.get("footer", {}).get("text"), "embed footer", 2048)
    size += length(embed.get("author", {}).get("name"), "embed author", 256)
    length(embed.get("fields"), "embed fields", 25)
    for field in embed.get("fields", []):
        size += length(field["name"], "field name", 256) + length(field["value"], "field value", 1024)
    return size


def _check_components(items):
    ids = [item["custom_id"] for item in items if "custom_id" in item]
    require(len(ids) == len(set(ids)), "custom_id is repeated")
    for custom_id in ids:
        length(custom_id, "custom_id", 100, 1)
    for item in items:
        match item["type"]:
            case 1:
                length(item["components"], "action row", 5, 1)
            case 2:
                length(item.get("label"), "button label", 80, 0 if item.get("emoji") else 1)
                length(item.get("url"), "button url", 512)
            case 3:
                length(item.get("placeholder"), "select placeholder", 150)
                length(item.get("options"), "select options", 25, 1)
                for option in item["options"]:
                    length(option["label"], "option label", 100, 1)
                    length(option["value"], "option value", 100, 1)
                    length(option.get("description"), "option description", 100)
            case 4:
                length(item.get("label"), "input label", 45)
                length(item.get("placeholder"), "input placeholder", 100)
                length(item.get("value"), "input value", item.get("max_length") or 4000)
                require((item.get("max_length") or 0) <= 4000, "max_length exceeds 4000")
            case 9:
                length(item["components"], "section", 3, 1)
                require(all(one["type"] == 10 for one in item["components"]), "a section holds only text")
                require(item.get("accessory", {}).get("type") in (2, 11), "a section needs an accessory")
            case 10:
                length(item["content"].strip(), "text display", 4000, 1)
            case 17:
                length(item["components"], "container", 40, 1)
                allowed = all(one["type"] in (1, 9, 10, 12, 13, 14) for one in item["components"])
                require(allowed, "a container cannot hold that")
            case 18:
                length(item["label"], "label", 45, 1)
                length(item.get("description"), "label description", 100)


def check_modal(modal):
    length(modal.get("title"), "modal title", 45, 1)
    length(modal.get("custom_id"), "custom_id", 100, 1)
    length(modal.get("components"), "modal components", 5, 1)
    _check_components(list(flatten(modal["components"])))


def check_choices(choices):
    """Check a list of choices and return how many characters it holds."""
    length(choices, "choices", 25)
    return sum(
        length(choice["name"], "choice name", 100, 1) + length(str(choice["value"]), "choice value", 100)
        for choice in choices
    )


def check_commands(commands):
    length(commands, "commands", 100)
    keys = [(command["name"], command.get("type", 1)) for command in commands]
    require(len(keys) == len(set(keys)), "command names must be unique")
    for command in commands:
        if command.get("type", 1) == 1:
            require(_check_option(command) <= 8000, f"{command['name']} exceeds 8000 characters")
        else:
            length(command["name"], "context menu name", 32, 1)
            require(not (command.get("description") or command.get("options")), "a menu entry is only a name")
    for kind in (2, 3):
        length([key for key in keys if key[1] == kind], "context menu commands", 15)


def _check_option(option):
    name, children = option["name"], option.get("options", [])
    require(NAME.fullmatch(name) and name == name.lower(), f"{name!r} is not a valid name")
    length(children, f"options of {name}", 25)
    require(len({child["name"] for child in children}) == len(children), f"{name} repeats an option")
    required = [bool(child.get("required")) for child in children]
    require(required == sorted(required, reverse=True), f"required options of {name} must come first")
    size = len(name) + length(option.get("description"), f"description of {name}", 100, 1)
    return size + check_choices(option.get("choices", [])) + sum(map(_check_option, children))
