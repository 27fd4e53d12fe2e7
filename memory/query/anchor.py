"""Step 1, Anchor: whom and what a question is about, and when. It needs no generative call."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from memory.audience import Audience
from memory.chat.mentions import Mention, find_mentions
from memory.language.text import content_words, language_of, one_line
from memory.query import phrasing
from memory.query.periods import Period, find_period
from memory.store import Memory
from memory.types import Person

LONGEST_SURVEY = 140  # A longer question that names someone is about them.
SIMPLE_QUESTION = 18  # Words.


@dataclass(frozen=True)
class Asking:
    """Who is asking, and what went before."""

    person: Person | None = None
    zone: tzinfo | None = None
    earlier: Sequence[str] = ()  # Their thread's previous questions, oldest first.
    mentioned: frozenset[str] = frozenset()  # Accounts that they @-mentioned, which settles a shared name.
    now: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Anchor:
    question: str
    topic: str
    people: tuple[Person, ...] = ()
    informant: Person | None = None  # The A of "what does A think of B".
    everyone: bool = False
    group: bool = False
    historical: bool = False
    period: Period | None = None
    channels: frozenset[str] | None = None
    ambiguous: tuple[Person, ...] = ()
    language: str = "en"
    keywords: str = ""  # What a model that saw the first answer wants searched as well.

    @property
    def named(self) -> tuple[Person, ...]:
        return (self.informant, *self.people) if self.informant else self.people

    @property
    def has_several_parts(self) -> bool:
        return len(self.question.split()) > SIMPLE_QUESTION


def anchor(memory: Memory, audience: Audience, question: str, asking: Asking) -> Anchor:
    found = _anchor_one(memory, audience, one_line(question), asking)
    if not asking.earlier:
        return found
    before = anchor(memory, audience, asking.earlier[-1], replace(asking, earlier=asking.earlier[:-1]))
    vague = len(content_words(found.topic)) <= 2 and phrasing.POINTS_BACK.search(question)
    if found.topic and not vague and not phrasing.FOLLOWS_UP.match(question):
        return found
    topic = one_line(f"{before.topic} {found.topic}") if vague or not found.topic else found.topic
    whom = found if found.people or found.everyone or found.ambiguous else before
    return replace(whom, question=topic or found.question, topic=topic, period=found.period or before.period)


def _anchor_one(memory: Memory, audience: Audience, question: str, asking: Asking) -> Anchor:
    rest, channels = _take_channels(memory, audience, question)
    mentions = [_settled(memory, rest, one, asking) for one in find_mentions(memory.roster, audience, rest)]
    people = [mention.people[0] for mention in mentions if len(mention.people) == 1]
    informant = None
    if len(people) == len(mentions) == 2 and phrasing.VIEW_OF.match(
        rest[mentions[0].end : mentions[1].start]
    ):
        informant = people.pop(0)
    if asking.person and phrasing.ABOUT_ASKER.search(question):
        if len(people) == 1 and re.search(r"\b(about|of) me\b", question, re.IGNORECASE):
            informant = people.pop()
        people.append(asking.person)
    rest = _without(rest, mentions)
    period = find_period(
        rest, asking.now, asking.zone or memory.policy.timezone, memory.messages.latest_time(audience)
    )
    if period and period.strict:
        rest = rest.replace(period.phrase, " ")
    language = language_of(rest)
    return Anchor(
        question=question,
        topic=phrasing.topic_of(rest, language),
        people=tuple(dict.fromkeys(people)),
        informant=informant,
        everyone=_asks_everyone(question, bool(mentions)),
        group=bool(phrasing.ABOUT_GROUP.search(question)),
        historical=bool(phrasing.ABOUT_HISTORY.search(question)),
        period=period,
        channels=channels,
        ambiguous=next((mention.people for mention in mentions if len(mention.people) > 1), ()),
        language=language,
    )


def _asks_everyone(question: str, names_someone: bool) -> bool:
    survey = phrasing.find_survey(question)
    if survey is None or not names_someone:
        return survey is not None
    # "Where do people stand on Ana's plan" is a survey; "what do people say Ana thinks" is about her.
    in_topic = re.search(r"\b(on|about|of|with|to|for|against)\b", question[survey.start() :], re.IGNORECASE)
    about_them = re.search(r"\bany(one|body)\b", survey[0], re.IGNORECASE) or not in_topic
    return len(question) < LONGEST_SURVEY and bool(
        phrasing.INCLUDES_EVERYONE.search(question) or not about_them
    )


def _settled(memory: Memory, text: str, mention: Mention, asking: Asking) -> Mention:
    """An @-mention means its own account, even if the audience knows only a namesake."""
    namesakes = memory.roster.named(text[mention.start : mention.end]) if asking.mentioned else []
    picked = tuple(person for person in namesakes if not asking.mentioned.isdisjoint(person.accounts))
    return replace(mention, people=picked or mention.people)


def _take_channels(memory: Memory, audience: Audience, question: str) -> tuple[str, frozenset[str] | None]:
    """Only the audience's channels count, so a question cannot probe for the names of others."""
    named = set()
    if "#" in question or "channel" in question.lower():
        for channel in memory.channels.all().values():
            name = re.escape(channel.name)
            # "About archiving #random" asks about the channel, and not within it.
            pattern = rf"(?:^|\b(?:in|from|within|over at) )(?:#{name}(?![\w-])|\bthe {name} channel\b)"
            if channel.id in audience.channels and re.search(pattern, question, re.IGNORECASE):
                named.add((channel.id, pattern))
    for _, pattern in named:
        question = re.sub(pattern, " ", question, flags=re.IGNORECASE)
    return question, frozenset(channel for channel, _ in named) or None


def _without(text: str, mentions: Sequence[Mention]) -> str:
    for mention in reversed(mentions):
        text = text[: mention.start].removesuffix("@") + " " + re.sub(r"^['’]s\b", "", text[mention.end :])
    return text
