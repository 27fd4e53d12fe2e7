"""Step 1, Anchor: whom and what a question is about, and when. It needs no generative call."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from itertools import dropwhile

from memory.audience import Audience
from memory.chat.mentions import Mention, find_mentions
from memory.language.dates import Period, find_period
from memory.language.text import STOP_WORDS, WORD, content_words, language_of, one_line
from memory.query import cues
from memory.query.kinds import Asks
from memory.store import Memory
from memory.types import Person

SIMPLE_QUESTION = 18  # Words.


@dataclass(frozen=True)
class Asking:
    """Who is asking, and what went before."""

    person: Person | None = None
    zone: tzinfo | None = None
    earlier: Sequence[str] = ()  # Their thread's previous questions, oldest first.
    mentioned: frozenset[str] = frozenset()  # Accounts that they @-mentioned, which settles a shared name.
    now: float = field(default_factory=time.time)
    thread: str | None = None  # The first message of the thread in which it was asked.
    kind: Asks | None = None  # Set by a command or a menu, which needs no guessing.


@dataclass(frozen=True)
class Intent:
    """What a trained model makes of an English question."""

    everyone: bool  # It asks for each person's view.
    view: bool  # It asks for the view of those whom it names.
    topic: Sequence[tuple[int, int]]  # Where the words are that name its subject.


Understand = Callable[[str], Intent]


@dataclass(frozen=True)
class Anchor:
    question: str
    topic: str
    people: tuple[Person, ...] = ()
    informant: Person | None = None  # The A of "what does A think of B".
    everyone: bool = False
    view: bool = False  # It asks what `people` think, which is their rows of a survey.
    group: bool = False
    historical: bool = False
    period: Period | None = None
    channels: frozenset[str] | None = None
    ambiguous: tuple[Person, ...] = ()
    language: str = "en"
    zone: tzinfo = UTC  # The team's.
    keywords: str = ""  # What a model that saw the first answer wants searched as well.
    kind: Asks = Asks.FACT
    thread: str | None = None  # The first message of the thread that "this" or "it" means.

    @property
    def named(self) -> tuple[Person, ...]:
        return (self.informant, *self.people) if self.informant else self.people

    @property
    def has_several_parts(self) -> bool:
        return len(self.question.split()) > SIMPLE_QUESTION


def anchor(
    memory: Memory, audience: Audience, question: str, asking: Asking, understand: Understand
) -> Anchor:
    found = _anchor_one(memory, audience, one_line(question), asking, understand)
    if not asking.earlier:
        return found
    before = anchor(
        memory, audience, asking.earlier[-1], replace(asking, earlier=asking.earlier[:-1]), understand
    )
    vague = len(content_words(found.topic)) <= 2 and cues.POINTS_BACK.search(question)
    if found.topic and not vague and not cues.FOLLOWS_UP.match(question):
        return found
    topic = one_line(f"{before.topic} {found.topic}") if vague or not found.topic else found.topic
    # Read alone, "what about glazes?" would pass for a survey.
    everyone = found.everyone and not (found.topic and cues.FOLLOWS_UP.match(question))
    whom = found if found.people or everyone or found.ambiguous else before
    view = bool(whom.people) and not whom.everyone and (found.view or before.view or before.everyone)
    period = found.period or before.period
    return replace(whom, question=topic or found.question, topic=topic, period=period, view=view)


def _anchor_one(
    memory: Memory, audience: Audience, question: str, asking: Asking, understand: Understand
) -> Anchor:
    rest, channels = _take_channels(memory, audience, question)
    mentions = [_settled(memory, rest, one, asking) for one in find_mentions(memory.roster, audience, rest)]
    people = [mention.people[0] for mention in mentions if len(mention.people) == 1]
    informant = None
    if len(people) == len(mentions) == 2 and cues.VIEW_OF.match(rest[mentions[0].end : mentions[1].start]):
        informant = people.pop(0)
    if asking.person and cues.ABOUT_ASKER.search(question):
        if len(people) == 1 and re.search(r"\b(about|of) me\b", question, re.IGNORECASE):
            informant = people.pop()
        people.append(asking.person)
    nameless = _blanked(rest, mentions)
    period = find_period(
        one_line(nameless),
        asking.now,
        asking.zone or memory.policy.timezone,
        memory.messages.latest_time(audience),
    )
    if period and period.strict:
        nameless = nameless.replace(period.phrase, " " * len(period.phrase))
    language = language_of(nameless)
    intent = understand(rest)
    if language == "en":
        everyone = intent.everyone
        said = (
            word for word in WORD.finditer(nameless) if any(a <= word.start() < b for a, b in intent.topic)
        )
        topic = " ".join(dropwhile(STOP_WORDS.__contains__, (word[0] for word in said)))
    else:
        everyone, topic = (
            bool(cues.EVERYONE_ELSEWHERE.search(question)),
            cues.topic_elsewhere(nameless, language),
        )
    # A long question wants more than a row.
    asks_a_view = language == "en" and intent.view and len(question.split()) <= SIMPLE_QUESTION
    return Anchor(
        question=question,
        topic=topic,
        people=tuple(dict.fromkeys(people)),
        informant=informant,
        everyone=everyone,
        view=asks_a_view and bool(people and topic) and not (everyone or informant),
        group=bool(cues.ABOUT_GROUP.search(question)),
        historical=bool(cues.ABOUT_HISTORY.search(question)) and not cues.TAKES_YES_OR_NO.match(question),
        period=period,
        channels=channels,
        ambiguous=next((mention.people for mention in mentions if len(mention.people) > 1), ()),
        language=language,
        zone=memory.policy.timezone,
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


def _blanked(text: str, mentions: Sequence[Mention]) -> str:
    """Without the names, and with every other word where it was."""
    for mention in mentions:
        end = mention.end + 2 * text.startswith(("'s", "’s"), mention.end)
        text = text[: mention.start] + " " * (end - mention.start) + text[end:]
    return text
