"""One team's memory: its data folder, opened."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from memory.audience import Audience, in_channel, in_private
from memory.chat.capture import Capture
from memory.chat.channels import Channels
from memory.chat.messages import Messages
from memory.chat.roster import Roster
from memory.chat.screening import Screen, Screening
from memory.discussions.annotations import Annotations
from memory.discussions.titles import Titles
from memory.index.chroma import ChromaIndex
from memory.index.indexing import Indexing
from memory.index.vectors import VectorStore
from memory.privacy.erasure import Erasure
from memory.privacy.journal import Journal
from memory.privacy.renaming import Renaming
from memory.privacy.scrubbing import Scrubber
from memory.records.chains import Records
from memory.storage.database import Database
from memory.tasks.steps import Steps
from memory.tasks.tasks import Tasks
from memory.types import Embedder, Policy
from memory.writing.segments import Segments


class Memory:
    """Safe to use from any thread, and from several processes at once."""

    def __init__(
        self, folder: Path, embedder: Embedder, policy: Policy | None = None, screen: Screen | None = None
    ) -> None:
        """Without a screen, an unread message counts as ordinary. That is for tools that show no text."""
        self.policy = policy or Policy()
        self.embedder = embedder
        self.db = db = Database(folder)
        if db.setting("index") is None:
            db.execute("INSERT OR IGNORE INTO settings VALUES ('index', ?)", secrets.token_hex(8))
        self.index = ChromaIndex(folder, db.setting("index") or "")
        self.message_vectors = VectorStore(db, self.index, "message_vectors")
        self.record_vectors = VectorStore(db, self.index, "record_vectors")
        self.indexing = Indexing(db, embedder, self.message_vectors, self.record_vectors)
        self.channels = Channels(db, erase=lambda ids: self.erasure.messages(ids))
        self.roster: Roster = Roster(db, self.channels, on_new_name=lambda name: self.renaming.seen(name))
        self.erasure: Erasure = Erasure(
            db, self.roster, Scrubber(db, self.index), store=lambda one: self.capture.store(one)
        )
        self.capture: Capture = Capture(db, self.erasure, self.policy)
        self.screening = Screening(db, self.roster, screen)
        self.renaming: Renaming = Renaming(db, self.roster, self.erasure, self.screening)
        self.messages = Messages(db, self.screening)
        self.annotations = Annotations(db, self.messages, self.policy)
        self.titles = Titles(db)
        self.steps = Steps(db, self.policy)
        self.tasks = Tasks(db, self.messages, self.roster, self.steps, self.policy)
        self.records = Records(db, self.messages, self.record_vectors, self.policy.person_records)
        self.segments = Segments(db)
        self.journal = Journal(db)
        self.renaming.finish_upgrade()
        self.erasure.finish_interrupted()

    def channel_audience(self, channel_id: str) -> Audience:
        return in_channel(self.channels.all(), channel_id, self.policy.shared_platforms)

    def private_audience(self, account_ids: Iterable[str]) -> Audience:
        accounts = list(filter(None, map(self.roster.account, account_ids)))
        spoke_in = self.roster.spoke_in([one.id for one in accounts])
        return in_private(self.channels.all(), accounts, self.policy.shared_platforms, spoke_in)

    def operator_audience(self) -> Audience:
        """Every channel: whoever holds the data folder can read it anyway."""
        return Audience(frozenset(self.channels.all()))

    def zone_of(self, *accounts: str) -> tzinfo:
        """The first time zone that a platform gave for these accounts, or else the team's."""
        for account in map(self.roster.account, accounts):
            if account and account.timezone:
                with suppress(ZoneInfoNotFoundError, ValueError):
                    return ZoneInfo(account.timezone)
        return self.policy.timezone

    def close(self) -> None:
        self.index.close()
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
