import random
import re
from dataclasses import replace

import pytest

from memory.audience import EVERYONE, Access, Audience, Channel, in_channel, in_private
from memory.discussions.annotations import MOST_FAILURES
from memory.index.vectors import Among
from memory.query.listing import listed
from memory.types import Account
from tests.keyword_annotator import KeywordAnnotator
from tests.keyword_tracker import KeywordTracker
from tests.memory.team import ANA, BOB, GENERAL, LEADS, START

APART, BRIDGED = frozenset(), frozenset({"slack", "discord"})


def slack(name, access, *readers, **more):
    return Channel(name, name, "slack:T", access, frozenset(f"slack:{one}" for one in readers), **more)


def discord(name, *readers, access=Access.ROLES, space="discord:1", **more):
    accounts = frozenset(one if one.startswith("role:") else f"discord:{one}" for one in readers)
    return Channel(name, name, space, access, accounts, **more)


CHANNELS = {
    one.id: one
    for one in (
        slack("public", Access.PUBLIC, "ana"),
        slack("guests", Access.PUBLIC, "ana", "gus", outsiders=True),
        slack("private", Access.PRIVATE, "ana"),
        slack("twin", Access.PRIVATE, "ana"),
        discord("lobby", EVERYONE, "role:mod", "mo", "pat"),
        discord("mods", "role:mod", "mo"),
        discord("unread"),
        discord("thread", "mo", access=Access.PRIVATE, parent="mods"),
        discord("shared thread", "mo", access=Access.PRIVATE, parent="mods", outsiders=True),
        discord("elsewhere", EVERYONE, "role:mod", "mo", space="discord:2"),
    )
}


@pytest.mark.parametrize(
    ("here", "shared", "others"),
    [
        ("public", APART, {"guests"}),
        ("private", APART, {"public", "guests"}),
        ("guests", BRIDGED, set()),
        ("lobby", APART, set()),
        ("mods", APART, {"lobby"}),
        ("unread", APART, set()),
        ("thread", APART, {"mods", "lobby"}),
        ("shared thread", APART, set()),
        ("public", BRIDGED, {"guests", "lobby", "elsewhere"}),
        ("lobby", BRIDGED, {"public", "guests"}),
        ("lobby", frozenset({"slack"}), set()),
    ],
)
def test_what_a_visible_reply_may_use(here, shared, others):
    assert in_channel(CHANNELS, here, shared) == Audience(frozenset({here, *others}), here)


@pytest.mark.parametrize(
    ("account", "shared", "readable"),
    [
        (Account("slack:ana", ""), APART, {"public", "guests", "private", "twin"}),
        (Account("slack:bob", ""), APART, {"public", "guests"}),
        (Account("slack:bob", ""), BRIDGED, {"public", "guests", "lobby", "elsewhere"}),
        (Account("slack:gus", "", guest=True), BRIDGED, {"guests"}),
        (Account("slack:ana", "", left=True), BRIDGED, set()),
        (Account("discord:pat", ""), APART, {"lobby"}),
        (Account("discord:pat", ""), BRIDGED, {"lobby", "public", "guests"}),
        (Account("discord:stranger", ""), BRIDGED, set()),
    ],
)
def test_what_a_private_reply_may_use(account, shared, readable):
    assert in_private(CHANNELS, [account], shared).channels == readable


def random_workspace(chance):
    """Channels, and for each the accounts that the platform itself would let read it."""
    members, guests = [f"s{n}" for n in range(5)], ["g0", "g1"]
    roles = {
        f"d{n}": {EVERYONE, *chance.sample(["role:a", "role:b"], chance.randint(0, 2))} for n in range(6)
    }
    channels, can_read = [], {}
    for number in range(5):
        inside = chance.sample(members + guests, chance.randint(1, 4))
        access = chance.choice([Access.PUBLIC, Access.PRIVATE])
        channels.append(slack(f"s{number}", access, *inside, outsiders=bool(set(inside) & set(guests))))
        can_read[f"s{number}"] = {f"slack:{one}" for one in inside + members * (access is Access.PUBLIC)}
        allowed = set(chance.sample([EVERYONE, "role:a", "role:b"], chance.randint(1, 2)))
        viewers = [one for one, held in roles.items() if held & allowed and chance.random() > 0.1]
        invited = chance.sample(viewers, len(viewers) // 2)
        channels.append(discord(f"d{number}", *allowed, *viewers))
        channels.append(discord(f"t{number}", *invited, access=Access.PRIVATE, parent=f"d{number}"))
        can_read[f"d{number}"] = {f"discord:{one}" for one in viewers}
        can_read[f"t{number}"] = {f"discord:{one}" for one in invited}
    accounts = [Account(f"slack:{one}", one, guest=one in guests) for one in members + guests]
    return (
        {one.id: one for one in channels},
        can_read,
        accounts + [Account(f"discord:{one}", one) for one in roles],
    )


def check_audiences(seed):
    """Returns how often one channel may quote another."""
    quoted = 0
    channels, can_read, accounts = random_workspace(random.Random(seed))
    for here in channels:
        for source in in_channel(channels, here, APART).channels - {here}:
            quoted += 1
            assert can_read[here] <= can_read[source], (seed, here, source)
    for account in accounts:
        readable = {channel for channel in channels if account.id in can_read[channel]}
        assert in_private(channels, [account], APART).channels == readable, (seed, account.id)
    return quoted


def test_nobody_is_shown_a_channel_that_they_cannot_read():
    assert sum(map(check_audiences, range(300))) > 1000


@pytest.mark.parametrize("seed", range(5))
def test_no_title_option_position_or_tally_comes_from_a_channel_that_a_reader_cannot_read(team, seed):
    check_what_is_read(team, seed)


def check_what_is_read(team, seed):
    chance, memory, annotator = random.Random(seed), team.memory, KeywordAnnotator()
    channels, can_read, accounts = random_workspace(chance)
    with memory.db.transaction():
        for account in accounts:
            memory.roster.see(account)
        for channel in channels.values():
            memory.channels.save(channel)
        # Every channel speaks of the same matter at the same time, and some messages reply across channels.
        said = []
        for id_ in chance.sample([*channels] * 3, 3 * len(channels)):
            parent = chance.choice(said).id if said and chance.random() < 0.3 else None
            text = f"I prefer in_{id_}_{chance.choice('ab')} for the fence"
            said.append(team.say(chance.choice(accounts).id, text, id_, reply_to=parent))
    annotator.read(memory)
    every = memory.annotations.discussions(team.everything)
    for one in list(listed(memory, team.everything, annotator))[::2]:
        memory.titles.put([each.seq for each in one.messages], one.messages[0].text, of_option=False)

    def sources(audience):
        found = list(listed(memory, audience, annotator))
        assert found == list(listed(memory, audience, annotator, every)), "a number opens no discussion"
        assert sum(len(one.messages) for one in found) == 3 * len(audience.channels & channels.keys())
        shown = repr(
            [(one.title, one.tally, one.replies, [each.text for each in one.messages]) for one in found]
        )
        stands = [stand for one in found for theirs in one.positions for stand in theirs]
        return {*re.findall(r"(?:in_|')([sdt]\d)[_:]", shown), *(one.message.channel for one in stands)}

    for here in channels:
        assert all(
            can_read[here] <= can_read[source] for source in sources(in_channel(channels, here, APART))
        ), (seed, here)
    for account in accounts:
        readable = {channel for channel in channels if account.id in can_read[channel]}
        assert sources(in_private(channels, [account], APART)) == readable, (seed, account.id)


def every_read(team, audience, message):
    memory, seqs = team.memory, range(1, 20)
    messages, records = memory.messages, memory.records
    stored = messages.get(team.everything, [message.id])[message.id]
    record, vector = records.all(team.everything)[0][0], memory.indexing.embed(["merger"])[0]
    return [
        messages.get(audience, [message.id]),
        messages.numbered(audience, seqs),
        messages.in_thread(audience, message.id, 5),
        messages.after(audience, stored, 5),
        messages.before(audience, replace(stored, ts=2 * START), 5),
        messages.matching(audience, ["merger"], 5),
        messages.count_holding(audience, "merger", 5),
        messages.count(audience),
        messages.latest_time(audience),
        messages.reactions(audience, [message.id]),
        messages.questions_in(audience, message.id, 2 * START, 5),
        records.all(audience),
        records.chain_of(audience, record.id),
        records.owned_by(audience, record.owner),
        records.numbered(audience, seqs),
        records.claimed_in(audience, seqs),
        records.count(audience),
        memory.message_vectors.nearest(audience, vector, 5),
        memory.record_vectors.nearest(audience, vector, 5),
        memory.message_vectors.nearest_among(audience, vector, 5, Among([ANA])),
        memory.segments.count_waiting(audience),
        memory.annotations.discussions(audience),
        memory.annotations.in_discussions(audience, seqs),
        memory.annotations.count_waiting(audience),
        memory.annotations.count_failed(audience),
        list(memory.tasks.find(audience)),
        memory.tasks.in_messages(audience, seqs),
        list(listed(memory, audience, KeywordAnnotator(), seqs)),
    ]


def test_every_read_takes_its_audience_into_account(team):
    memory = team.memory
    message = team.note(ANA, "I back the merger", LEADS)
    team.say(ANA, "I'll say more on that later", LEADS, thread=message.id)
    team.say(ANA, "who backs it?", LEADS, thread=message.id, purpose="question")
    memory.capture.react(message.id, ANA, "+1")
    memory.indexing.embed_batch()
    KeywordTracker().read(memory)
    team.say(ANA, "this one waits", LEADS)
    team.say(ANA, "this one is set aside", LEADS)
    for _ in range(MOST_FAILURES):
        memory.annotations.note_failure([memory.capture.last_seq()])
    assert all(every_read(team, memory.private_audience([ANA]), message))
    for audience in (
        Audience(),
        memory.channel_audience(GENERAL),
        memory.channel_audience("slack:unknown"),
        memory.private_audience([BOB]),
        memory.private_audience(["slack:unknown"]),
        memory.private_audience([]),
    ):
        assert not any(every_read(team, audience, message))


def test_a_sealed_channel_is_seen_only_in_itself(team):
    team.memory.channels.seal(GENERAL)
    assert team.memory.channel_audience(GENERAL).channels == {GENERAL}
    assert GENERAL not in team.memory.channel_audience(LEADS).channels
    assert GENERAL not in team.memory.private_audience([ANA]).channels
