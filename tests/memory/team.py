"""A small Slack workspace around a real store, and a cheap embedder for bulk."""

import subprocess
import zlib
from dataclasses import replace
from itertools import count

import numpy as np

from memory.audience import Access, Channel
from memory.types import Account, Incoming
from memory.writing.job import Written
from memory.writing.loop import write_all
from tests.scripted import ScriptedWriter

START = 1_700_000_000
GENERAL, DESIGN, LEADS = "slack:general", "slack:design", "slack:leads"
ANA, BOB, CAI = "slack:ana", "slack:bob", "slack:cai"


class Team:
    def __init__(self, memory):
        self.memory, self.writer, self._numbers = memory, ScriptedWriter(), count(1)
        for account, name in ((ANA, "Ana"), (BOB, "Bob"), (CAI, "Cai")):
            self.join(account, name)
        for channel in (GENERAL, DESIGN):
            memory.channels.save(Channel(channel, channel[6:], "slack:T", Access.PUBLIC, {ANA, BOB, CAI}))
        memory.channels.save(Channel(LEADS, "leads", "slack:T", Access.PRIVATE, {ANA}))

    @property
    def everything(self):
        return self.memory.operator_audience()

    def join(self, account, name, **details):
        self.memory.roster.see(Account(account, name, **details))
        return self.person(account)

    def person(self, account):
        return self.memory.roster.person_of(account)

    def draft(self, account, text, channel=GENERAL, ts=None, **details):
        number = next(self._numbers)
        return Incoming(f"{channel}:{number}", channel, account, ts or START + 60 * number, text, **details)

    def say(self, *arguments, **details):
        message = self.draft(*arguments, **details)
        assert self.memory.capture.store(message) == "stored"
        return message

    def edit(self, message, text, revision=1):
        return self.memory.capture.store(replace(message, text=text, revision=revision))

    def note(self, account, text, channel=GENERAL, ts=None, **rule):
        """Say something, and have the Writer record it word for word."""
        self.writer.on(text, **rule)
        message = self.say(account, text, channel, ts)
        self.write()
        return message

    def write(self, writer=None):
        return list(write_all(self.memory, writer or self.writer))

    def texts(self, audience=None):
        numbers = range(1, self.memory.capture.last_seq() + 1)
        return [one.text for one in self.memory.messages.numbered(audience or self.everything, numbers)]

    def chains(self, audience=None):
        return [
            [one.content for one in chain] for chain in self.memory.records.all(audience or self.everything)
        ]

    def chain(self, content):
        chains = self.memory.records.all(self.everything)
        return next(chain for chain in chains if chain[-1].content == content)

    def waiting(self):
        return self.memory.segments.count_waiting(self.everything)


class Writes:
    """A Writer whose actions come from a function of the job."""

    def __init__(self, act):
        self._act = act

    def write(self, job):
        return Written("test", self._act(job))


class HashEmbedder:
    name = "hash"

    def embed(self, texts):
        rows = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=8) for text in texts])
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def files_holding(folder, word):
    # In another process: closing the database file in this one would drop its SQLite locks.
    found = subprocess.run(["grep", "-rlaiF", word, str(folder)], capture_output=True, text=True)
    assert found.returncode < 2, found.stderr
    return found.stdout.split()
