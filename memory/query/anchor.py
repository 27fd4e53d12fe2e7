"""Step 1, Anchor: whom and what a question is about, and when. It needs no generative call."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from itertools import dropwhile

from memory.audience import Audience
from memory.chat.mentions import Mention, find_mentions, mentions_of
from memory.chat.screening import ANY_NAME
from memory.language.dates import Period, find_period
from memory.language.text import STOP_WORDS, WORD, language_of, one_line
from memory.query import cues
from memory.query.kinds import Asks
from memory.store import Memory
from memory.types import Person

SIMPLE_QUESTION = 18  # Words.
_OF_VIEWS = (Asks.SURVEY, Asks.DISSENT, Asks.AGREEMENT, Asks.REASONS, Asks.SILENT, Asks.VOTE)
_NAME_OTHERS = (Asks.DISSENT, Asks.AGREEMENT)  # Their answers are not about those whom they name.
_NEED_NO_TOPIC = (
    *(Asks.TASKS, Asks.OVERDUE, Asks.CHANGES, Asks.OPEN),
    *(Asks.REMEMBER, Asks.GREETING, Asks.THANKS),
)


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

    kind: Asks
    topic: Sequence[tuple[int, int]]  # Where the words are that name its subject.
    historical: bool = False  # It asks how things were, or how they changed.
    group: bool = False  # It asks what the team decided or does.
    about_asker: bool = False
    follows_up: bool = False  # It leans on the question before: "when was that?"
    repeats: bool = False  # It is the question before, of someone or something else: "and Elena?"


Understand = Callable[[str], Intent]
AnsweredAbout = Callable[[str, Asking], Sequence[Person]]  # Whom the answer to a question tells of.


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
    memory: Memory,
    audience: Audience,
    question: str,
    asking: Asking,
    understand: Understand,
    answered_about: AnsweredAbout | None = None,
) -> Anchor:
    """Read a question in its conversation: after the questions before it, and in its thread."""
    found, intent = _anchor_one(memory, audience, one_line(question), asking, understand)
    points_back = intent.follows_up or (not found.topic and cues.THIS.search(found.question))
    stands_alone = found.topic or found.period or found.kind in _NEED_NO_TOPIC
    if asking.thread and not (intent.follows_up and asking.earlier):
        if points_back or _is_on_its_thread(found):
            found = replace(found, thread=asking.thread)
    elif asking.earlier and (points_back or not stands_alone):
        *earlier, last = asking.earlier
        asked = replace(asking, earlier=earlier, kind=None)
        before = anchor(memory, audience, last, asked, understand, answered_about)
        if cues.HE_OR_SHE.search(question) and not found.people:
            unnamed = not before.people or before.kind in _NAME_OTHERS
            answered = answered_about(last, asked) if answered_about and unnamed else ()
            found = _with_pronoun(found, answered or before.people)
        found = _repeated(before, found) if intent.repeats else _continued(before, found)
    return _with_rows(found)


def _is_on_its_thread(found: Anchor) -> bool:
    """Without a topic it is, unless it asks for all of someone's tasks, or for a period's news."""
    if found.kind in (Asks.TASKS, Asks.OVERDUE):
        return found.kind is Asks.TASKS and not (found.topic or found.people or found.period)
    return not (found.topic or found.period or found.channels or found.informant)


def _with_pronoun(found: Anchor, meant: Sequence[Person]) -> Anchor:
    if len(meant) != 1:
        return replace(found, ambiguous=found.ambiguous or tuple(meant))
    question = cues.HE_OR_SHE.sub(lambda _: meant[0].name, found.question)
    return replace(found, question=question, people=tuple(meant))


def _repeated(before: Anchor, found: Anchor) -> Anchor:
    """The question before, with what this one puts in the place of its person, topic or period."""
    question, kind, people = before.question, before.kind, found.people or before.people
    if found.kind is Asks.SURVEY:  # "And everyone else?"
        kind, people = kind if kind in (Asks.TASKS, Asks.OVERDUE) else Asks.SURVEY, ()
    elif found.people and not before.people and kind in _OF_VIEWS:
        kind = Asks.VIEW
    if found.topic:
        swapped = before.topic and before.topic in question
        question = question.replace(before.topic, found.topic) if swapped else found.topic
    if found.people:
        names = [mention for one in before.people for mention in mentions_of(one, question)]
        name = " and ".join(one.name for one in found.people)
        question = question[: names[0].start] + name + question[names[0].end :] if names else before.topic
    return replace(
        before,
        question=question or found.question,
        kind=kind,
        topic=found.topic or before.topic,
        thread=None if found.topic else before.thread,
        people=people,
        ambiguous=found.ambiguous,
        period=found.period or before.period,
        channels=found.channels or before.channels,
    )


def _continued(before: Anchor, found: Anchor) -> Anchor:
    """A new question, on what the one before was about."""
    if found.kind in _NEED_NO_TOPIC:
        same = {before.kind, found.kind} <= {Asks.TASKS, Asks.OVERDUE} and not found.people
        return replace(found, people=before.people, topic=found.topic or before.topic) if same else found
    kind, question, people = found.kind, found.question, found.people
    if kind is Asks.REASONS and before.kind is Asks.VIEW:
        people = people or before.people
    elif kind is Asks.REASONS and before.kind not in _OF_VIEWS and not before.group:
        kind, question = Asks.FACT, f"{question.rstrip('?')} {before.question}"  # Nothing was chosen.
    if kind in (Asks.FACT, Asks.VIEW, Asks.AGREEMENT):
        people = people or before.people
    points_back = not found.topic or cues.THIS.search(question)
    if points_back and before.topic not in question:
        named, swapped = cues.THIS.subn(lambda _: before.topic, question, count=1)
        question = named if swapped else f"{question} {before.topic}"
    return replace(
        found,
        question=question,
        kind=kind,
        people=people,
        topic=one_line(f"{before.topic} {found.topic}") if points_back else found.topic,
        thread=before.thread if points_back else None,
        period=found.period or before.period,
        channels=found.channels or before.channels,
    )


def _with_rows(found: Anchor) -> Anchor:
    """Say whose views it asks for. A long question wants more than a row."""
    if found.kind is Asks.VIEW and (found.informant or found.has_several_parts or not found.people):
        found = replace(found, kind=Asks.FACT)
    if found.topic and found.kind is not Asks.FACT:  # But "when is it due?" needs both.
        found = replace(found, thread=None)
    view = found.kind is Asks.VIEW and bool(found.topic or found.thread)
    return replace(found, everyone=found.kind is Asks.SURVEY, view=view)


def _anchor_one(
    memory: Memory, audience: Audience, question: str, asking: Asking, understand: Understand
) -> tuple[Anchor, Intent]:
    rest, channels = _take_channels(memory, audience, question)
    mentions = [_settled(memory, rest, one, asking) for one in find_mentions(memory.roster, audience, rest)]
    masked, nameless = _masked(rest, mentions)
    period = find_period(
        one_line(nameless),
        asking.now,
        asking.zone or memory.policy.timezone,
        memory.messages.latest_time(audience),
    )
    if period and period.strict:
        nameless = nameless.replace(period.phrase, " " * len(period.phrase))
    if (language := language_of(nameless)) == "en":
        intent = understand(masked)
        said = (
            word for word in WORD.finditer(nameless) if any(a <= word.start() < b for a, b in intent.topic)
        )
        topic = " ".join(dropwhile(STOP_WORDS.__contains__, (word[0] for word in said)))
    else:
        intent = Intent(Asks.SURVEY if cues.EVERYONE_ELSEWHERE.search(question) else Asks.FACT, ())
        topic = cues.topic_elsewhere(nameless, language)
    people = [mention.people[0] for mention in mentions if len(mention.people) == 1]
    informant = None
    if len(people) == len(mentions) == 2 and cues.VIEW_OF.fullmatch(rest, mentions[0].end, mentions[1].start):
        informant = people.pop(0)
    if asking.person and intent.about_asker:
        if len(people) == 1 and cues.VIEW_OF.match(rest, mentions[0].end) and not topic:
            informant = people.pop()
        people.append(asking.person)
    found = Anchor(
        question=question,
        topic=topic,
        people=tuple(dict.fromkeys(people)),
        informant=informant,
        group=intent.group,
        historical=intent.historical and not cues.TAKES_YES_OR_NO.match(question),
        period=period,
        channels=channels,
        ambiguous=next((mention.people for mention in mentions if len(mention.people) > 1), ()),
        language=language,
        zone=memory.policy.timezone,
        kind=asking.kind or intent.kind,
    )
    return found, intent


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


def _masked(text: str, mentions: Sequence[Mention]) -> tuple[str, str]:
    """With every name the same one, and with blanks for those. The other words lie alike in both."""
    masked = nameless = text
    for mention in reversed(mentions):
        start = mention.start - text.endswith("@", 0, mention.start)
        owning = "'s" * text.startswith(("'s", "’s"), mention.end)
        name, end = ANY_NAME + owning, mention.end + len(owning)
        masked = masked[:start] + name + masked[end:]
        nameless = nameless[:start] + " " * len(name) + nameless[end:]
    return masked, nameless
