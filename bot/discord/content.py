"""All that a reader sees in a message, as Discord's markup. Other people's words are quoted lines.

It knows no SDK objects, so that an export is read as the live bot would read it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from discord import ComponentType, MessageType

from memory.language.text import one_line, storable

Json = Mapping[str, Any]

# These notices hold a name or a topic that their author typed.
_LEAD_INS = {
    MessageType.thread_created: "Started a thread",
    MessageType.channel_name_change: "Changed the title to",
    MessageType.stage_start: "Started a stage",
    MessageType.stage_topic: "Changed the stage's topic to",
}
SPEECH = (
    *(MessageType.default, MessageType.reply),
    *(MessageType.chat_input_command, MessageType.context_menu_command),  # An app's answer to a command.
)
WORDED = (*SPEECH, *_LEAD_INS, MessageType.auto_moderation_action)

_MESSAGE_LINK = re.compile(r"discord(?:app)?\.com/channels/\d+/\d+/\d+")
_SMALL_QUOTE = re.compile(r"^-# (?=> )", re.MULTILINE)  # How some bridges show what a reply answers.
_BRIDGED_PARENT = re.compile(r" \(re @([^:\n]{1,80}): (.*)\)\Z", re.DOTALL)  # And how Matterbridge does.


@dataclass(frozen=True)
class Shown:
    """A message's parts. Embeds and components are in the API's JSON."""

    content: str = ""
    embeds: Sequence[Json] = ()
    components: Sequence[Json] = ()
    type: MessageType = MessageType.default
    app_names: Sequence[str] = ()  # What its poster goes by, if that is a bot or a webhook.
    title: str = ""  # Of the forum post that it opens.
    poll: Sequence[str] = ()  # The question, then the answers.
    forwarded: Sequence["Shown"] = ()
    # A thread that begins at an earlier message is named after that message's words, unless renamed.
    names_earlier_message: bool = False


def to_markup(shown: Shown) -> str:
    """The preview of a linked page is left out: Discord adds it later, and changes it without an edit."""
    if shown.type is MessageType.auto_moderation_action:
        return _quoted("Flagged by AutoMod", [one.get("description") for one in shown.embeds])
    if lead_in := _LEAD_INS.get(shown.type):
        if shown.names_earlier_message:
            return _quoted(lead_in, [shown.content])
        return shown.content and f"{lead_in}: {shown.content}"
    content, repeated = shown.content, []
    if shown.app_names:
        content = _SMALL_QUOTE.sub("", content)
        if parent := _BRIDGED_PARENT.search(content):
            repeated.append(_quoted(f"In reply to {parent[1]}", [parent[2]]))
            content = content[: parent.start()]
    own = [shown.title, content, *shown.poll[:1], " / ".join(shown.poll[1:]), *_card(shown.components)]
    for embed in _written_embeds(shown) if shown.app_names else ():
        author = (embed.get("author") or {}).get("name")
        if author and author not in shown.app_names:
            repeated.append(_quoted(f"From {author}", _embedded(embed)))
        elif shown.content and _MESSAGE_LINK.search((embed.get("description") or "").partition("\n")[0]):
            repeated.append(_quoted("In reply to", _embedded(embed)))
        else:
            own += _embedded(embed)
    return _lines([*own, *repeated, *map(_forward, shown.forwarded)])


def distinct_answers(answers: Mapping[int, str]) -> dict[int, str]:
    """A poll's answers by id. Those that read alike are numbered, so that their votes stay apart."""
    texts = {id_: one_line(storable(text)) for id_, text in answers.items()}
    uses = Counter(texts.values())
    return {id_: text if uses[text] == 1 else f"{text} ({id_})" for id_, text in texts.items()}


def _forward(shown: Shown) -> str:
    """Discord does not say who wrote it."""
    embedded = [part for embed in _written_embeds(shown) for part in _embedded(embed)]
    return _quoted("Forwarded", [shown.content, *_card(shown.components), *embedded])


def _written_embeds(shown: Shown) -> list[Json]:
    """An export gives no type, and some previews are rich too. A preview's address is in the content."""
    return [
        embed
        for embed in shown.embeds
        if embed.get("type", "rich") == "rich" and not (embed.get("url") and embed["url"] in shown.content)
    ]


def _embedded(embed: Json) -> list[str]:
    fields = [
        ": ".join(filter(None, (_visible(field.get("name")), _visible(field.get("value")))))
        for field in embed.get("fields") or ()
    ]
    footer = (embed.get("footer") or {}).get("text")
    return [*map(_visible, (embed.get("title"), embed.get("description"))), *fields, _visible(footer)]


def _card(components: Iterable[Json]) -> Iterator[str]:
    """Buttons, menus and pictures say nothing."""
    for component in components:
        if component.get("type") == ComponentType.text_display.value:
            yield component.get("content") or ""
        yield from _card(component.get("components") or ())


def _visible(text: str | None) -> str:
    """A field must have a name and a value, so apps give it an invisible one."""
    return (text or "").strip(" \n\N{ZERO WIDTH SPACE}")


def _quoted(heading: str, parts: Iterable[str | None]) -> str:
    words = _lines(parts)
    return words and "\n".join(f"> {line}" for line in f"{heading}:\n{words}".splitlines() if line.strip())


def _lines(parts: Iterable[str | None]) -> str:
    return "\n".join(part for part in parts if part and part.strip())
