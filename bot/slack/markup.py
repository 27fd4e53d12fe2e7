"""Slack's message markup as readable text."""

import re
from collections.abc import Mapping

from rich.emoji import Emoji, NoEmoji

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
_ENTITY = re.compile("|".join(_ENTITIES))
_QUOTED = re.compile(r"```.*?```|`[^`\n]*`|^(?:&gt;){3}.*|^&gt;[^\n]*", re.DOTALL | re.MULTILINE)


def mentioned_users(text: str) -> set[str]:
    return {target[1:] for target, _ in _TOKEN.findall(text) if target.startswith("@")}


def unlabelled_channels(text: str) -> set[str]:
    return {target[1:] for target, label in _TOKEN.findall(text) if target.startswith("#") and not label}


def addresses(text: str, user: str) -> bool:
    """Whether the poster mentions the user, outside quotes and code."""
    return user in mentioned_users(_QUOTED.sub("", text))


def without_mention(text: str, user: str) -> str:
    # Matching only from the start of a run of spaces keeps a long run from taking minutes.
    return re.sub(rf"(?<![ \t])[ \t]*<@{re.escape(user)}(?:\|[^<>]*)?>[,:]?", "", text).strip()


def to_text(text: str, users: Mapping[str, str], channels: Mapping[str, str]) -> str:
    """`users` gives what each mention becomes, and `channels` the names that the text leaves out."""

    def readable(token: re.Match[str]) -> str:
        target, label = _unescape(token[1]), _unescape(token[2] or "")
        match target[0]:
            case "@":
                return users[token[1][1:]]
            case "#":
                return f"#{label or channels[token[1][1:]]}"
            case "!":
                return label or ("@group" if target.startswith("!subteam") else f"@{target[1:]}")
        # Slack labels a bare address with itself, less its scheme.
        return label or target if target.endswith(label) else f"{label} ({target})"

    # One pass, so that neither a name nor an unescaped bracket is read as markup.
    either = f"{_TOKEN.pattern}|{_ENTITY.pattern}"
    return re.sub(either, lambda found: _ENTITIES.get(found[0]) or readable(found), text)


def to_emoji(reaction: str) -> str:
    """The character for a reaction, without its skin tone. A custom one stays `:name:`."""
    name = reaction.partition("::")[0]
    for spelling in (name, name.replace("-", "_")):
        try:
            return str(Emoji(spelling))
        except NoEmoji:
            continue
    return f":{name}:"


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[0]], text)
