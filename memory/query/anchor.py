"""Step 1, Anchor: whom and what a question is about, and when. It needs no generative call."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from itertools import dropwhile

from memory.audience import Audience
from memory.chat.mentions import Mention, find_mentions
from memory.chat.screening import ANY_NAME
from memory.language.dates import Period, find_period
from memory.language.text import STOP_WORDS, WORD, language_of, one_line
from memory.query import cues
from memory.query.follow_ups import continued, repeated, with_pronoun
from memory.query.kinds import ASK_NOTHING, NEED_NO_TOPIC, OF_TASKS, Asks, Trait
from memory.store import Memory
from memory.types import Incoming, Person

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
    origin: Incoming | None = None  # The message that asks, where what it says may be remembered.


@dataclass(frozen=True)
class Intent:
    """What a trained model makes of an English question."""

    kind: Asks
    topic: Sequence[tuple[int, int]]  # Where the words are that name its subject.
    traits: frozenset[Trait] = frozenset()
    left_out: Sequence[tuple[int, int]] = ()  # Where the names are in "everyone but Ana".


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
    traits: frozenset[Trait] = frozenset()
    left_out: tuple[Person, ...] = ()  # Named only to be left out of a plan.
    statement: str = ""  # What is to be remembered.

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
    found = _anchor_one(memory, audience, one_line(question), asking, understand)
    follows = Trait.FOLLOWS in found.traits
    points_back = follows or (not found.topic and cues.THIS.search(found.question))
    stands_alone = found.topic or found.period or found.kind in NEED_NO_TOPIC
    if asking.thread and not (follows and asking.earlier):
        if points_back or _is_on_its_thread(found):
            found = replace(found, thread=asking.thread)
    elif asking.earlier and found.kind not in ASK_NOTHING and (points_back or not stands_alone):
        *earlier, last = asking.earlier
        asked = replace(asking, earlier=earlier, kind=None, origin=None)
        before = anchor(memory, audience, last, asked, understand, answered_about)
        if before.kind in ASK_NOTHING:
            asking = replace(asking, earlier=earlier)
            return anchor(memory, audience, question, asking, understand, answered_about)
        if cues.HE_OR_SHE.search(question) and not found.people:
            # "Who disagrees with Ana?" is answered with others than it names.
            of_others = not before.people or before.kind in (Asks.DISSENT, Asks.AGREEMENT)
            answered = answered_about(last, asked) if answered_about and of_others else ()
            # But after "who agrees with Ana?", the same again is still about her.
            again = found.kind in (Asks.DISSENT, Asks.AGREEMENT) and before.people
            found = with_pronoun(found, before.people if again else answered or before.people)
        found = repeated(before, found) if Trait.REPEATS in found.traits else continued(before, found)
    return _with_rows(found)


def _is_on_its_thread(found: Anchor) -> bool:
    """Without a topic it is, unless it asks for all of someone's tasks, or for a period's news."""
    if found.kind in OF_TASKS:
        return found.kind is Asks.TASKS and not (found.topic or found.people or found.period)
    return not (found.topic or found.period or found.channels or found.informant)


def _with_rows(found: Anchor) -> Anchor:
    """Say whose views it asks for. A long question wants more than a row, and so does "why?"."""
    if found.kind is Asks.VIEW and (
        found.informant or found.has_several_parts or not found.people or cues.ASKS_WHY.search(found.question)
    ):
        found = replace(found, kind=Asks.FACT)
    if found.topic and found.kind is not Asks.FACT:  # But "when is it due?" needs both.
        found = replace(found, thread=None)
    view = found.kind is Asks.VIEW and bool(found.topic or found.thread)
    return replace(found, everyone=found.kind is Asks.SURVEY, view=view)


def _anchor_one(
    memory: Memory, audience: Audience, question: str, asking: Asking, understand: Understand
) -> Anchor:
    rest, channels = _take_channels(memory, audience, question)
    mentions = [_settled(memory, rest, one, asking) for one in find_mentions(memory.roster, audience, rest)]
    masked, nameless, places = _masked(rest, mentions)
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
    if asking.person and Trait.MINE in intent.traits:
        if len(people) == 1 and cues.VIEW_OF.match(rest, mentions[0].end) and not topic:
            informant = people.pop()
        people.append(asking.person)
    kind = asking.kind or intent.kind
    return Anchor(
        question=question,
        topic=topic,
        people=tuple(dict.fromkeys(people)),
        informant=informant,
        group=Trait.GROUP in intent.traits,
        historical=Trait.HISTORY in intent.traits and not cues.TAKES_YES_OR_NO.match(question),
        period=period,
        channels=channels,
        ambiguous=next((mention.people for mention in mentions if len(mention.people) > 1), ()),
        language=language,
        zone=memory.policy.timezone,
        kind=kind,
        statement=_statement(question, masked, intent) if kind is Asks.REMEMBER else "",
        traits=intent.traits,
        left_out=tuple(
            person
            for mention, at in zip(mentions, places, strict=True)
            if any(start == at for start, _ in intent.left_out)
            for person in mention.people
        ),
    )


def _statement(question: str, masked: str, intent: Intent) -> str:
    """All but the words that ask for it to be remembered. Any after it go only if a mark sets them apart."""
    if not intent.topic:
        return ""
    opening, closing = masked[: intent.topic[0][0]].rstrip("“\"'(@#"), masked[intent.topic[-1][1] :]
    said, closing = question.removeprefix(opening), closing.lstrip("”\"')%")
    return said.removesuffix(closing) if closing.lstrip().startswith(tuple(",.-?")) else said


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


def _masked(text: str, mentions: Sequence[Mention]) -> tuple[str, str, list[int]]:
    """The text with one name for every name, the same with blanks for them, and where they lie in both."""
    masked, nameless, places, end = "", "", [], 0
    for mention in mentions:
        between = text[end : mention.start].removesuffix("@")
        owning = "'s" * text.startswith(("'s", "’s"), mention.end)
        places.append(len(masked + between))
        masked += between + ANY_NAME + owning
        nameless += between + " " * len(ANY_NAME + owning)
        end = mention.end + len(owning)
    return masked + text[end:], nameless + text[end:], places
