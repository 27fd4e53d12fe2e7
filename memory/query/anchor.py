"""Step 1, Anchor: whom and what a question is about, and when. It needs no generative call."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from memory.audience import Audience
from memory.mentions import Mention, find_mentions
from memory.query.periods import Period, find_period
from memory.store import Memory
from memory.text import STOP_WORDS, WORD, content_words, fold, one_line
from memory.types import Person


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)


_CROWD = r"(?:people|folks|peeps|members?|team(?:mates)?|crew|staff|group|room|others|colleagues|guys|y'?all|we|us|anyone|anybody)"
_OPINION = (
    r"(?:think|thinks|thought|thoughts|feel|feels|felt|feelings?|stands?|stances?|views?|opinions?|takes?|positions?"
    r"|prefers?|preferences?|votes?|voted|reckon|lean|leaning|keen|reacts?|reacted|reactions?|sentiment|mood|verdicts?"
    r"|on board|in favou?r|against|happy (?:with|about)|sold on|make of|comes? down|split on|divided|land on)"
)
_EVERYONE = _any_of(
    r"(?:each|every|per|by|all the|all) (?:single )?(?:person|people|members?|teammate|colleague|of (?:us|you|them|the \w+))",
    r"(?:we|you|they|us) (?:all|each)|one by one|name by name|individual(?:ly|s)?|round the (?:room|table)",
    r"around the (?:room|table)|roll ?call|show of hands|straw poll|poll the|(?:temperature|pulse|vibe) check|tally",
    r"(?:every(?:one|body)|each).*\b(?:want|wants|like|likes|say|said|at|on|for|" + _OPINION + ")",
    r"(?:" + _OPINION + r").*\bevery(?:one|body)",
    rf"{_CROWD}(?:['’]s?)?\b.{{0,25}}\b{_OPINION}",
    r"(?:do|would|did) (?:people|folks|members|staff) (?:\w+ )?(?:want|like|support|mind)",
    r"how (?:do|does|did|is|are) (?:the|our) [\w -]{1,30} (?:feel|feeling|split|divided|leaning)",
    r"(?:what|where) (?:do|does|did) (?:the|our) [\w -]{1,30} (?:think|stand|make of)",
    r"who(?:['’]s| is| are| was| were)? (?:\w+ ){0,2}(?:for|pro|anti|against|in favou?r|keen|on board|on (?:which|what|team)|sold)",
    r"who (?:\w+ )?(?:wants?|wanted|supports?|supported|opposes?|opposed|prefers?|backs?|favou?rs?|objects?|objected"
    r"|agrees?|agreed with|disagrees?|disagreed|likes?|hates?|thinks? what|stands?|voted|leans?)",
    r"who\b.*\b(?:and|vs|or) who|which (?:of us|members|people|side|camp)|for (?:and|or|vs) against|yay or nay",
    r"(?:the|any) (?:camps|sides|objections)|opinions|views on|stances|thoughts on|takes on|positions on",
    # The commonest ways to say it in Spanish, Portuguese, French, German, Italian and Dutch.
    r"cada (?:uno|una|persona|um|pessoa)|todos|chacun|chaque personne|tout le monde|jede[r]?|ognuno|ciascuno|iedereen",
)
_EVERYONE_UNSPACED = re.compile("每个人|每個人|大家|各自|みんな|それぞれ|全員|각자|모두")
_GROUP = _any_of(r"decid\w+|decisions?|agreed?|settled?|outcome|rules?|policy|norms?|plan|official\w*|we|our")
_HISTORY = _any_of(
    r"always|originally|initially|at first|used to|before|previous\w*|earlier|history|over time|how many times",
    r"chang\w+|switch\w*|shift\w*|slip\w*|mov(?:ed|ing)|evolv\w+|revers\w+|still|any ?more|came round|timeline",
)
_SELF = re.compile(
    r"\b(?:(?:did|have|had|was) I|(?:do|would) I (?:think|want|prefer|owe|like|stand)|about me|am I (?:for|against|supposed)"
    r"|my (?:own )?(?:view|stance|take|opinion|position|tasks?|commitments?))\b",
    re.IGNORECASE,
)
_VIEW_OF = re.compile(
    r"\s*(?:['’]s )?(?:\w+ )?(?:thinks?|thought|says?|said|feels?|felt|view|opinion|take) (?:of|about|on) @?$",
    re.I,
)
_FOLLOW_UP = re.compile(r"\s*(?:and|what about|how about|same for|also)\b", re.IGNORECASE)
_POINTS_BACK = _any_of("it|that|this|he|she|they|him|her|them|his|their")
# Words that shape a question and say nothing of its topic.
_SCAFFOLD = frozenset(
    """everyone everybody person people folks member members teammate teammates think thinks thought thoughts
    feel feels felt feeling feelings stand stands stance stances view views opinion opinions take takes position
    positions personally individually individual say says said tell give go let's lets please pls list
    summarise summarize rundown breakdown regarding re vs versus currently actually honestly pro anti
    against favour favor side sides camp camps keen reckon whether whats wheres whos hows y'all anybody
    idea question true rumour rumor days nowadays sayso poll verdict reveal reveals suggest suggests mention
    mentioned message messages conversation""".split()  # noqa: SIM905
)
_SCAFFOLD_PHRASES = _any_of(
    "one by one|name by name|a?round the (?:room|table)|roll ?call|show of hands|on board|comes? down|make of",
    r"(?:the|our) (?:whole )?(?:team|group|crew)(?:['’]s)?|^team|(?:temperature|pulse|vibe) check|right now",
)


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

    @property
    def named(self) -> tuple[Person, ...]:
        return (self.informant, *self.people) if self.informant else self.people


def anchor(memory: Memory, audience: Audience, question: str, asking: Asking) -> Anchor:
    found = _anchor_one(memory, audience, one_line(question), asking)
    if not asking.earlier:
        return found
    before = anchor(memory, audience, asking.earlier[-1], replace(asking, earlier=asking.earlier[:-1]))
    vague = len(content_words(found.topic)) <= 2 and _POINTS_BACK.search(question)
    if found.topic and not vague and not _FOLLOW_UP.match(question):
        return found
    topic = one_line(f"{before.topic} {found.topic}") if vague or not found.topic else found.topic
    whom = found if found.people or found.everyone or found.ambiguous else before
    return replace(whom, question=topic or found.question, topic=topic, period=found.period or before.period)


def _anchor_one(memory: Memory, audience: Audience, question: str, asking: Asking) -> Anchor:
    rest, channels = _take_channels(memory, audience, question)
    mentions = [_settled(one, asking) for one in find_mentions(memory.roster, audience, rest)]
    people = [mention.people[0] for mention in mentions if len(mention.people) == 1]
    informant = None
    if len(people) == len(mentions) == 2 and _VIEW_OF.match(rest[mentions[0].end : mentions[1].start]):
        informant = people.pop(0)
    if asking.person and _SELF.search(question):
        if len(people) == 1 and re.search(r"\babout me\b", question, re.IGNORECASE):
            informant = people.pop()
        people.append(asking.person)
    rest = _without(rest, mentions)
    period = find_period(
        rest, asking.now, asking.zone or memory.policy.timezone, memory.messages.latest_time(audience)
    )
    if period and period.strict:
        rest = rest.replace(period.phrase, " ")
    surveys = bool(_EVERYONE.search(question) or _EVERYONE_UNSPACED.search(question))
    # "Where do people stand on Ana's plan" names Ana as part of its topic; "Ana and the others" does not.
    if (
        surveys
        and mentions
        and (len(content_words(question)) > 16 or not _EVERYONE.search(question[: mentions[0].start]))
    ):
        surveys = (
            bool(re.search(r"\b(every(one|body)|each (person|of us)|the others)\b", question, re.I))
            and len(question) < 120
        )
    return Anchor(
        question=question,
        topic=_topic(rest),
        people=tuple(dict.fromkeys(people)),
        informant=informant,
        everyone=surveys,
        group=bool(_GROUP.search(question)),
        historical=bool(_HISTORY.search(question)),
        period=period,
        channels=channels,
        ambiguous=next((mention.people for mention in mentions if len(mention.people) > 1), ()),
    )


def _settled(mention: Mention, asking: Asking) -> Mention:
    picked = tuple(person for person in mention.people if not asking.mentioned.isdisjoint(person.accounts))
    return replace(mention, people=picked or mention.people)


def _take_channels(memory: Memory, audience: Audience, question: str) -> tuple[str, frozenset[str] | None]:
    """Only the audience's channels count, so a question cannot probe for the names of others."""
    named = set()
    if "#" in question or "channel" in question.lower():
        for channel in memory.channels.all().values():
            name = re.escape(channel.name)
            pattern = rf"(?:\b(?:in|from) )?(?:#{name}(?![\w-])|\bthe {name} channel\b)"
            if channel.id in audience.channels and re.search(pattern, question, re.IGNORECASE):
                named.add((channel.id, pattern))
    for _, pattern in named:
        question = re.sub(pattern, " ", question, flags=re.IGNORECASE)
    return question, frozenset(channel for channel, _ in named) or None


def _without(text: str, mentions: Sequence[Mention]) -> str:
    for mention in reversed(mentions):
        text = text[: mention.start].removesuffix("@") + " " + re.sub(r"^['’]s\b", "", text[mention.end :])
    return text


def _topic(text: str) -> str:
    """The question without its asking words. Small words between topic words stay, as the embedder reads them."""
    text = _EVERYONE_UNSPACED.sub(" ", _SCAFFOLD_PHRASES.sub(" ", text))
    kept = [word for word in WORD.findall(text) if fold(word).removesuffix("'s") not in _SCAFFOLD]
    telling = [index for index, word in enumerate(kept) if fold(word).removesuffix("'s") not in STOP_WORDS]
    return " ".join(kept[telling[0] : telling[-1] + 1]) if telling else ""
