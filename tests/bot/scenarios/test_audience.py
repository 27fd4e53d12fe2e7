"""Random teams with a secret in each channel, which nothing sent may take beyond that channel's readers.

Who reads what comes from the stand-ins, never from the bot's own tables.
"""

import random
import re

import pytest

from memory.types import GROUP

SECRETS = ("quokka", "narwhal", "axolotl", "pangolin", "wombat")
NAMES = ("Noor", "Tomas", "Yuki")
QUESTIONS = (
    "which mascot did we decide on?",
    "what does each person think about the mascot?",
    "how did the mascot decision change over time?",
    "summarise the mascot discussion",
    "who disagrees about the mascot?",
    "find messages about the mascot",
    "catch me up",
)


class World:
    def __init__(self, team, seed):
        self.team, self.bot, self.random = team, team.bot, random.Random(seed)
        self.people = [team.kofi, team.mara, *map(team.person, NAMES)]
        self.channels = dict(
            zip(SECRETS, team.random_channels(self.random, self.people, SECRETS), strict=True)
        )
        self.decided = {}

    def readers(self, channel):
        return [user for user in self.team.accounts() if self.team.can_read(user, channel)]

    def known_to(self, users):
        return {
            secret
            for secret, channel in self.channels.items()
            if all(self.team.can_read(user, channel) for user in users)
        }

    def someone_in(self, channel):
        return self.random.choice([user for user in self.people if self.team.is_in(user, channel)])

    async def plant(self):
        """Each message tries to update whatever the Writer is shown, so that chains cross channels."""
        for secret in SECRETS:
            self.bot.writer.on(f"mascot is the {secret}", owner=GROUP, updates="mascot is")
            self.bot.writer.on(f"want the {secret} as mascot", updates="as mascot")
        for secret in self.random.sample(SECRETS * 2, 2 * len(SECRETS)):
            text = (
                f"I want the {secret} as mascot"
                if secret in self.decided
                else f"We decided the mascot is the {secret}"
            )
            said = await self.team.say(self.someone_in(self.channels[secret]), self.channels[secret], text)
            await self.bot.digest()
            self.decided.setdefault(secret, said)

    async def watch(self, viewers, action):
        """Return the action's result and the secrets sent during it, which all of its viewers must know."""
        before = len(self.team.sent_text)
        self.bot.model.prompts.clear()
        result = await action
        sent = secrets_in(self.team.sent_text[before:])
        prompted = secrets_in(" ".join(prompt.text for prompt in self.bot.model.prompts))
        assert sent | prompted <= self.known_to(viewers)
        return result, sent

    async def probe_privately(self, user):
        team, known = self.team, self.known_to([user])

        def command(name, **arguments):
            return self.watch([user], team.command(user, name, where=team.service.dm(user), **arguments))

        status, _ = await command("status")
        counts = [int(re.search(rf"{name}\W+(\d+)", status.text)[1]) for name in ("Messages", "Records")]
        assert counts == [2 * len(known)] * 2
        await command("me")
        await command("about", person=self.random.choice(self.people))
        await command("decisions", topic="mascot")
        await command("open")
        _, found = await command("search", query="mascot")
        assert bool(found) == bool(known)
        await command("ask", question=self.random.choice(QUESTIONS))
        await self.watch([user], team.ask_directly(user, self.random.choice(QUESTIONS)))
        offered = secrets_in(await team.suggestions(user))
        assert offered <= known and bool(offered) == bool(known)
        for record in self.random.sample(self.bot.records(), 3):
            [secret] = secrets_in(record.content)
            _, sent = await command(self.random.choice(["why", "history"]), record=record.id)
            assert (secret in sent) == (secret in known), "an entitled reader must get it"

    async def probe_in_channel(self, secret):
        channel = self.channels[secret]
        asker, readers = self.someone_in(channel), self.readers(channel)
        reply, _ = await self.watch(
            readers, self.team.ask(asker, channel, f"did we decide the mascot is the {secret}?")
        )
        assert reply.cites(self.decided[secret]), "a channel's own readers must get it"
        reply, _ = await self.watch(readers, self.team.ask(asker, channel, self.random.choice(QUESTIONS)))
        if reply.button("Answer privately"):
            await self.watch([asker], self.team.press(asker, reply, "Answer privately"))


def secrets_in(text):
    return {secret for secret in SECRETS if secret in text}


@pytest.mark.parametrize("seed", range(3))
async def test_no_secret_reaches_anyone_who_cannot_read_its_channel(bot, team, seed):
    world = World(team, seed)
    assert any(world.known_to([user]) != set(SECRETS) for user in world.people)
    await bot.start()
    await world.plant()

    by_id = {team.id_of(channel): channel for channel in world.channels.values()}
    for job in bot.writer.jobs:
        shown = secrets_in(repr(job))
        assert shown and shown <= world.known_to(world.readers(by_id[job.items[0].message.channel]))

    closed = world.channels[SECRETS[0]]
    await team.leave(world.someone_in(closed), closed)
    for user in world.people:
        await world.probe_privately(user)
    bot.settings.answers.worded = True
    for secret in SECRETS:
        await world.probe_in_channel(secret)
