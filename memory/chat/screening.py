"""Holding back what one person says of another's private life. Every read of messages or records ends here.

A message that the annotator has yet to reach is screened as it is read, so none is ever served unscreened.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Protocol

from memory.audience import Audience
from memory.chat.mentions import Mention, find_mentions, spoken_about
from memory.chat.roster import Roster
from memory.language.name_use import Use
from memory.language.speech import own_words
from memory.language.text import one_line
from memory.storage.database import AMONG, Database
from memory.types import Message

ANY_NAME = "Sam"  # Every member's name reads the same, so no name is more suspect than another.
SOMEONE_ELSE = "\ufffc"  # Stands for a member whom the text speaks of.
MOST_REMEMBERED = 100_000
JUST_BEFORE = 6  # Messages.
_LAST_HELD = "last_held_back"
_EARLIER = """SELECT seq, messages.id, account, person, text, reply_to
    FROM messages JOIN accounts ON accounts.id = account WHERE channel = ?2 AND purpose = 'chat'"""


class Sensitivity(IntEnum):
    """These numbers are stored."""

    ORDINARY = 0
    OWN = 1  # The speaker's own health, faith, family, pay or the like.
    OF_HEARER = 2  # That of whoever it is said to.
    UNCLEAR = 3  # It may be someone else's.
    OF_OTHERS = 4


class Screen(Protocol):
    def read(self, texts: Sequence[str]) -> list[Sensitivity]:
        """The texts have `SOMEONE_ELSE` or `ANY_NAME` in place of the members' names."""

    def repeats(self, text: str, told: str) -> bool:
        """Whether all that is sensitive in the text is on a matter that `told` discloses."""


class Screening:
    def __init__(self, db: Database, roster: Roster, screen: Screen | None) -> None:
        self._db, self._roster, self._screen = db, roster, screen
        self._remembered: dict[tuple[int, int], Sensitivity] = {}

    def shown(self, audience: Audience, messages: list[Message]) -> list[Message]:
        """Those that the audience may see, with the sensitive ones marked."""
        if audience.unscreened or not messages:
            return messages
        return [
            replace(message, sensitive=True) if level else message
            for message, level in zip(messages, self._levels(messages), strict=True)
            if level <= Sensitivity.OWN
            or self.is_by_or_about(message, audience.readers)
            or (level is Sensitivity.OF_HEARER and self._was_invited(message, audience.readers))
        ]

    def is_by_or_about(self, message: Message, accounts: Collection[str]) -> bool:
        if not accounts or message.account in accounts:
            return bool(accounts)
        mentions = find_mentions(self._roster, self._everywhere(), message.text, Use.PERHAPS)
        subjects = (one.people for one in spoken_about(message.text, mentions) or mentions)
        return any(len(people) == 1 and {*people[0].accounts} & {*accounts} for people in subjects)

    def read(self, messages: Sequence[Message]) -> list[Sensitivity]:
        """Screen these very texts, whatever is stored."""
        if self._screen is None or not messages:
            return [Sensitivity.ORDINARY] * len(messages)
        texts = [self._masked(message) for message in messages]
        levels = self._screen.read(texts)
        for at in [at for at, level in enumerate(levels) if level is Sensitivity.OWN]:
            # In what is quoted or pasted, "I" is someone else.
            said = own_words(texts[at])
            if said != one_line(texts[at]) and self._screen.read([said]) != [Sensitivity.OWN]:
                levels[at] = Sensitivity.OF_OTHERS
            # "Cancer, sadly" is of whoever was asked after.
            elif SOMEONE_ELSE in self._masked(self._answered(messages[at])):
                levels[at] = Sensitivity.UNCLEAR
        return levels

    def store(self, messages: Sequence[Message]) -> None:
        """Each is read anew, as what it answers may have come or gone. The stricter level stands."""
        if self._screen is not None:
            rows = list(zip(self.read(messages), (one.seq for one in messages), strict=True))
            with self._db.transaction():
                self._db.execute_many(
                    """INSERT INTO screenings SELECT seq, ? FROM messages WHERE seq = ?
                    ON CONFLICT DO UPDATE SET sensitivity = max(sensitivity, excluded.sensitivity)""",
                    rows,
                )
                if held := [seq for level, seq in rows if level > Sensitivity.OWN]:
                    titled = f"SELECT title FROM title_sources WHERE message {AMONG}"
                    self._db.execute(f"DELETE FROM titles WHERE id IN ({titled})", held)
                    self._db.set_setting(_LAST_HELD, str(time.time_ns()))

    def last_change(self) -> str | None:
        """It differs once another message has been held back."""
        return self._db.setting(_LAST_HELD)

    def reconsider(self, seqs: Collection[int], up_to: Sensitivity) -> None:
        """Have these screened anew when they are next read, except those above a level."""
        self._db.execute(f"DELETE FROM screenings WHERE message {AMONG} AND sensitivity <= ?", seqs, up_to)
        self._remembered = {}

    def _levels(self, messages: Sequence[Message]) -> list[Sensitivity]:
        sql = f"SELECT message, sensitivity FROM screenings WHERE message {AMONG}"
        stored = dict(self._db.rows(sql, [one.seq for one in messages]))
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered = {}  # Replaced and not cleared, as another thread may be reading it.
        remembered = self._remembered
        new = [one for one in messages if one.seq not in stored and _key(one) not in remembered]
        remembered.update(zip(map(_key, new), self.read(new), strict=True))
        return [
            Sensitivity(stored[one.seq]) if one.seq in stored else remembered[_key(one)] for one in messages
        ]

    def _was_invited(self, message: Message, readers: Collection[str]) -> bool:
        """Whether its hearer is the reader, or has just told the channel of the matter.

        It is never stored, since what they told may be erased.
        """
        mentions = find_mentions(self._roster, self._everywhere(), message.text, Use.PERHAPS)
        named = {person.id for one in mentions for person in one.people} - {message.person}
        rows = self._db.rows(
            f"""{_EARLIER} AND messages.id = ?1
            UNION SELECT * FROM ({_EARLIER}
            AND ts <= ?3 AND (ts, seq) < (?3, ?4) ORDER BY ts DESC, seq DESC LIMIT ?5)""",
            *(message.reply_to, message.channel, *message.order, JUST_BEFORE),
        )
        earlier = [
            replace(message, seq=seq, id=id_, account=account, person=person, text=text, reply_to=parent)
            for seq, id_, account, person, text, parent in rows
            if person != message.person and (not named or person in named)
        ]
        if any(one.id == message.reply_to and one.account in readers for one in earlier):
            return True
        return self._screen is not None and any(
            self._screen.repeats(self._masked(message), self._masked(one))
            for one, level in zip(earlier, self._levels(earlier), strict=True)
            if level is Sensitivity.OWN
        )

    def _masked(self, message: Message) -> str:
        """The whole roster counts, since a newcomer is on it before they are in any channel."""
        text = message.text.replace(SOMEONE_ELSE, " ")
        return masked(text, find_mentions(self._roster, None, text, Use.PERHAPS), message.person)

    def _answered(self, message: Message) -> Message:
        """The message, with the text of the one that it replies to."""
        text = self._db.value("SELECT text FROM messages WHERE id = ?", message.reply_to)
        return replace(message, text=text or "")

    def _everywhere(self) -> Audience:
        """A remark is no less private for being made where its subject never goes."""
        return Audience(frozenset(self._db.column("SELECT id FROM channels")))


def masked(text: str, mentions: Sequence[Mention], speaker: int) -> str:
    subjects = spoken_about(text, mentions)
    for mention in reversed(mentions):
        is_other = mention in subjects and any(one.id != speaker for one in mention.people)
        before = text[: mention.start].removesuffix("@")
        text = before + (SOMEONE_ELSE if is_other else ANY_NAME) + text[mention.end :]
    return text


def _key(message: Message) -> tuple[int, int]:
    """A transaction that is rolled back gives its `seq` to the next message."""
    return message.seq, hash(message.text)
