"""What goes into a digest. A false change of mind or dispute is worse than a missed one."""

from datetime import UTC

import pytest

from bot.chat.digest_view import DigestWording
from memory.digest.build import make_digest, still_holds
from memory.digest.items import Role, Section
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Act
from memory.records.corrections import correct, remove
from memory.store import Memory
from memory.types import Kind, Policy
from tests.keyword_tracker import KeywordTracker
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, LEADS, START, HashEmbedder

DAY = 86_400
SELF = object()


def record(team, account, said, content=None, *, owner=SELF, kind=None, after=None, **details):
    """Store a message with its record, which is a quote unless `content` words it. Returns the record."""
    memory, message = team.memory, team.say(account, said, **details)
    sources = list(memory.messages.get(team.everything, [message.id]).values())
    owner = account if owner is SELF else owner
    kind = kind or {account: Kind.STANCE, None: Kind.DECISION}.get(owner, Kind.OBSERVATION)
    content = content or f"“{said}”"
    vector = memory.embedder.embed([content])[0]
    memory.records.add(sources, owner, kind, content, vector, model="test", chain=after and after.chain)
    return memory.records.claimed_in(team.everything, [sources[0].seq])[0][-1]


def view(team, account, text, side, *, matter="beds", sure=1.0, reversal=0.3, **details):
    team.annotator.on(text, Act.VIEW, side=side, matter=matter, sure=sure, reversal=reversal)
    return team.say(account, text, **details)


def digest_of(team, since=0, **options):
    list(annotate_all(team.memory, team.annotator))
    return make_digest(team.memory, team.memory.channel_audience(GENERAL), team.annotator, since, **options)


def found(team, section, since=0, **options):
    """Each item's records, and the messages that it quotes without one."""
    items = digest_of(team, since, **options).items
    return [
        [(one.record or one.message).id for one in item.notes] for item in items if item.section is section
    ]


def debate(team):
    team.annotator.on("Cedar or larch?", Act.QUESTION, matter="beds")
    team.say(CAI, "Cedar or larch?")
    return view(team, ANA, "cedar please", "cedar"), view(team, BOB, "larch, it is cheaper", "larch")


@pytest.mark.parametrize(
    ("later", "shown"),
    [
        ([{"side": "larch"}], [0, 2]),
        ([{"side": "larch"}, {"side": "larch"}], [0, 2, 3]),
        ([{"side": "cedar"}, {"side": "larch"}], [2, 3]),
        ([{"side": "cedar"}], None),
        ([{"side": None}], None),
        ([{"side": "larch", "sure": 0.6}], None),
        ([{"side": "larch", "matter": "shed"}], None),
        ([{"side": "larch", "reversal": 0}], None),
        ([{"side": None, "reversal": 0.9}], [0, 2]),
    ],
)
def test_only_a_sure_move_within_a_discussion_is_a_change_of_mind(team, later, shown):
    said = [*debate(team), *(view(team, ANA, f"thought {at}", **one) for at, one in enumerate(later))]
    assert found(team, Section.CHANGE_OF_MIND) == ([[said[at].id for at in shown]] if shown else [])


def test_a_change_of_mind_is_told_once_and_quoted_under_what_it_answers(team):
    debate(team)
    view(team, ANA, "fine, larch", "larch", ts=START + 30 * DAY)
    digest = digest_of(team, START + 29 * DAY)
    [item] = digest.items
    text = " ".join(span.text for span in DigestWording(digest, team.memory.policy.timezone).line(item).spans)
    assert text.startswith("On Cai's “Cedar or larch?” Ana, before: “cedar please” (14 Nov")
    assert "Now: “fine, larch” (14 Dec" in text
    assert not digest_of(team, told=digest.covered).items
    assert not digest_of(team, START + 31 * DAY).items


def test_a_dispute_is_not_news_twice_and_ends_with_a_decision_or_a_new_view(team):
    dispute, later = [[one.id for one in debate(team)]], START + DAY
    assert found(team, Section.DISPUTE) == dispute
    assert not found(team, Section.DISPUTE, told=digest_of(team).covered)
    record(team, CAI, "I like my new keyboard", ts=later)
    assert not found(team, Section.DISPUTE, later)
    record(team, CAI, "The newsletter goes out on Fridays", owner=None, ts=later)
    assert found(team, Section.DISPUTE, later) == dispute
    softened = view(team, BOB, "either is fine by me", None, ts=later)
    assert not found(team, Section.DISPUTE)
    team.memory.erasure.messages([softened.id])
    team.annotator.on("Cedar it is", Act.DECISION, matter="beds")
    team.say(ANA, "Cedar it is", LEADS, later)
    assert found(team, Section.DISPUTE) == dispute  # A private decision does not show through.
    elsewhere = team.say(ANA, "Cedar it is", DESIGN, later)
    assert not found(team, Section.DISPUTE)
    team.memory.erasure.messages([elsewhere.id])
    team.say(ANA, "Cedar it is", ts=later)
    view(team, BOB, "I still hate it", "larch", ts=later + 1)
    assert not found(team, Section.DISPUTE)


def test_a_dispute_fades_and_a_decision_that_only_the_writer_saw_settles_it(team):
    debate(team)
    record(team, CAI, "The newsletter goes out on Fridays", owner=None, ts=START + 15 * DAY)
    assert found(team, Section.DECISION, START + DAY) and not found(team, Section.DISPUTE, START + DAY)
    view(team, BOB, "larch, I insist", "larch", ts=START + 15 * DAY)
    assert found(team, Section.DISPUTE)
    team.annotator.on("Ordered the cedar", matter="beds")
    record(team, CAI, "Ordered the cedar", owner=None, ts=START + 16 * DAY)
    assert not found(team, Section.DISPUTE)


def test_the_trained_annotator_finds_a_plain_dispute(team, annotator):
    team.annotator, dee = annotator, "slack:dee"
    team.join(dee, "Dee")
    opener = team.say(ANA, "I propose that we move the wiki to Notion. What do you all think?")
    views = [
        team.say(account, text, reply_to=opener.id, thread=opener.id).id
        for account, text in (
            (BOB, "I agree, I am all for moving to Notion. Its search is better."),
            (CAI, "I disagree, I am against moving to Notion. It is too slow."),
            (dee, "No, I am against it too. I would rather keep the wiki that we have."),
        )
    ]
    [dispute] = digest_of(team).items
    roles = {note.message.id: role for role, note in dispute.parts}
    assert [roles.get(one) for one in views] == [Role.SIDE, Role.OTHER_SIDE, Role.OTHER_SIDE]
    team.say(ANA, "Decided: we are moving the wiki to Notion.", reply_to=opener.id, thread=opener.id)
    assert not found(team, Section.DISPUTE) and not found(team, Section.CHANGE_OF_MIND)


def test_messages_that_wait_for_the_annotator_are_read_too(team):
    ana, _ = debate(team)
    assert found(team, Section.DISPUTE)
    now = view(team, ANA, "fine, larch", "larch")
    [item] = make_digest(team.memory, team.everything, team.annotator, 0).items
    assert (item.section, [one.message.id for one in item.notes]) == (
        Section.CHANGE_OF_MIND,
        [ana.id, now.id],
    )
    assert team.memory.annotations.count_waiting(team.everything) == 1


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda team, bob: remove(team.memory, [bob]),
        lambda team, bob: correct(team.memory, [bob], BOB, "I only asked the price"),
        lambda team, bob: team.memory.erasure.opt_out(team.person(BOB), BOB),
    ],
)
def test_a_view_that_was_withdrawn_is_in_no_dispute_or_change(team, withdraw):
    ana = view(team, ANA, "cedar please", "cedar")
    team.annotator.on("larch?!", side="larch", matter="beds")
    bob = record(team, BOB, "larch?!", "prefers larch")
    assert found(team, Section.DISPUTE) == [[ana.id, bob.id]]
    withdraw(team, bob)
    assert not digest_of(team).items
    if not team.person(BOB).opted_out:
        view(team, BOB, "cedar then", "cedar")
        assert not digest_of(team).items


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("larch, for my asthma", {}),
        ("larch, with what I am going through", {"sensitive": 0.9}),
        ("larch, says the brochure", {"pasted": 0.9}),
        ("larch, like Dee said", {}),
    ],
)
def test_a_view_without_a_record_is_quoted_as_discreetly_as_one_with(team, text, labels):
    team.memory.erasure.opt_out(team.join("slack:dee", "Dee"), "slack:dee")
    view(team, ANA, "cedar please", "cedar")
    team.annotator.on(text, side="larch", matter="beds", **labels)
    team.say(BOB, text)
    assert not digest_of(team).items
    view(team, CAI, "larch", "larch")
    assert len(found(team, Section.DISPUTE)[0]) == 2


def test_a_quote_no_longer_holds_once_its_record_is_removed(team):
    debate(team)
    digest = digest_of(team)
    assert still_holds(team.memory, team.everything, digest)
    team.writer.on("cedar please")
    team.write()
    remove(team.memory, team.chain("cedar please"))
    assert not still_holds(team.memory, team.everything, digest)


def test_without_person_records_no_view_is_listed(team):
    debate(team)
    assert digest_of(team).items
    with Memory(team.memory.db.folder, HashEmbedder(), Policy(person_records=False)) as memory:
        assert not make_digest(memory, team.everything, team.annotator, 0).items


def test_hearsay_is_disputed_only_by_its_subjects_own_word(team):
    rumour = record(team, ANA, "Bob is leaving", "is leaving", owner=BOB)
    team.annotator.on("Not true", answers="Bob is leaving", agreement=-0.9)
    team.annotator.on("No way", answers="Not true", agreement=-0.9)
    team.annotator.on("Word gets around", answers="Bob is leaving")
    for account, text in ((CAI, "Not true"), (BOB, "No way"), (BOB, "Word gets around")):
        team.say(account, text)
    assert not found(team, Section.DISPUTE) and not found(team, Section.HEARSAY)
    assert found(team, Section.HEARSAY, reader=team.person(BOB)) == [[rumour.id]]
    denial = team.say(BOB, "Not true")
    assert found(team, Section.DISPUTE) == [[rumour.id, denial.id]]
    other = record(team, ANA, "Cai wants Jira", "wants Jira", owner=CAI)
    correct(team.memory, [other], CAI, "Trello suits me")
    assert [other.id, team.chain("Trello suits me")[-1].id] in found(team, Section.DISPUTE)


def test_tasks_are_news_when_they_are_made_and_when_they_move_on(team):
    def told(since):
        digest = digest_of(team, since)
        return [
            " ".join(one.text for one in DigestWording(digest, UTC).line(item).spans) for item in digest.items
        ]

    record(team, ANA, "I shall eat my hat on Friday", kind=Kind.COMMITMENT)
    team.say(BOB, "I'll paint the fence")
    team.say(CAI, "I'll sell the van")
    team.say(BOB, "Finished the fence", ts=START + DAY)
    KeywordTracker().read(team.memory)
    fence = "Bob: “I'll paint the fence” · seems done · Bob, 15 Nov 2023: “Finished the fence” in #general"
    assert told(0) == [fence, "Cai: “I'll sell the van” · said 14 Nov 2023 in #general"]
    assert told(START + DAY) == [fence]


def test_a_decision_shows_what_it_replaced_but_not_what_was_corrected(team):
    first = record(team, ANA, "Launch is on 3 May", owner=None)
    second = record(team, ANA, "Launch is on 9 May", owner=None, after=first, ts=START + DAY)
    third = record(team, BOB, "Launch is on 12 May", owner=None, after=first, ts=START + DAY + 1)
    assert found(team, Section.DECISION, START + DAY) == [[third.id, second.id, first.id]]
    record(team, CAI, "Launch is on 12 May!", owner=None, after=first, ts=START + 2 * DAY)
    assert not found(team, Section.DECISION, START + 2 * DAY)
    correct(team.memory, team.chain("“Launch is on 12 May!”"), ANA, "Launch is on 21 May")
    assert found(team, Section.DECISION) == [[team.chain("Launch is on 21 May")[-1].id]]


def test_nothing_sensitive_about_a_person_and_nobody_who_opted_out_appears(team):
    memory = team.memory
    team.annotator.on("I am in for scans, so the demo moves", sensitive=0.9)
    record(team, ANA, "I am sick, so the launch moves", owner=None)
    record(team, ANA, "I am in for scans, so the demo moves", owner=None)
    policy = record(team, ANA, "Sick leave needs no note", owner=None)
    naming = record(team, ANA, "As Bob asked, we use Jira", "the team uses Jira", owner=None)
    assert found(team, Section.DECISION) == [[naming.id], [policy.id]]
    memory.erasure.opt_out(team.person(BOB), BOB)
    assert found(team, Section.DECISION) == [[policy.id]]
    digest = make_digest(memory, team.everything, team.annotator, 0)
    assert still_holds(memory, team.everything, digest)
    memory.erasure.records([policy.id])
    assert not still_holds(memory, team.everything, digest)
