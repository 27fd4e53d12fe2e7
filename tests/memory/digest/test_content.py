"""What goes into a digest. A false change of mind or dispute is worse than a missed one."""

from memory.digest.build import make_digest, still_holds
from memory.digest.items import Section
from memory.records.corrections import correct
from memory.types import Kind
from tests.memory.team import ANA, BOB, CAI, GENERAL, LEADS, START

DAY = 86_400
SELF = object()


def record(team, account, said, content=None, *, owner=SELF, kind=None, after=None, on=None, **details):
    """Store a message with its record, which is a quote unless `content` words it. Returns the record."""
    memory, message = team.memory, team.say(account, said, **details)
    ids = [message.id, *([on.from_ids[0]] if on else [])]
    sources = [memory.messages.get(team.everything, ids)[id_] for id_ in ids]
    owner = account if owner is SELF else owner
    kind = kind or {account: Kind.STANCE, None: Kind.DECISION}.get(owner, Kind.OBSERVATION)
    content = content or f"“{said}”"
    vector = memory.embedder.embed([content])[0]
    memory.records.add(sources, owner, kind, content, vector, model="test", chain=after and after.chain)
    return memory.records.claimed_in(team.everything, [sources[0].seq])[0][-1]


def found(team, section, since=0, **options):
    digest = make_digest(team.memory, team.memory.channel_audience(GENERAL), since, **options)
    return [[note.record.id for note in item.notes] for item in digest.items if item.section is section]


def each_alone(team, cases):
    """Yield each case with the time from which to make its digest, too far from the last to see it."""
    for number, case in enumerate(cases, 1):
        yield case, START + number * 100 * DAY


def test_only_a_reversal_is_a_change_of_mind(team):
    cases = [
        (True, "supports moving the wiki to Notion", "opposes the Notion wiki"),
        (True, "prefers cedar for the beds", "prefers larch for the beds"),
        (True, "prefers cedar", "prefers larch over cedar"),
        (True, "“cedar please”", "“I've changed my mind, cedar rots”"),
        (False, "supports the Notion wiki", "strongly supports the Notion wiki"),
        (False, "supports the Notion wiki", "has moved half of the wiki to Notion"),
        (False, "supports delaying the launch", "opposes the launch"),
        (False, "supports Postgres", "opposes moving away from Postgres"),
        (False, "supports moving from Jira to Trello", "opposes moving from Trello to Jira"),
        (False, "prefers Postgres for the ledger", "prefers Redis for the cache"),
        (False, "“cedar please”", "“I haven't changed my mind on cedar”"),
        (False, "“cedar please”", "“If cedar rots I take it back”"),
        (False, "“cedar please”", "“I was wrong about the price, cedar is cheaper”"),
        (False, "“cedar please”", "“I changed my mind on lunch”"),
        (False, "“I changed my mind, larch”", "“like I told Bob, I changed my mind and want larch”"),
    ]
    for (changed, first, second), ts in each_alone(team, cases):
        old = record(team, ANA, first.strip("“”"), first, ts=ts - 1)
        new = record(team, ANA, second.strip("“”"), second, ts=ts, after=old)
        assert found(team, Section.CHANGE_OF_MIND, ts) == [[old.id, new.id]] * changed, second


def test_only_opposed_views_on_one_thing_are_a_dispute(team):
    cases = [
        (True, "supports moving the wiki to Notion", "is against moving the wiki to Notion"),
        (True, "prefers cedar for the beds", "“I am against cedar, it costs too much”"),
        (True, "prefers cedar for the beds", "prefers larch for the beds"),
        (False, "supports cedar for the beds", "opposes larch for the beds"),
        (False, "supports cedar for the beds", "opposes cedar for the shed"),
        (False, "prefers silent voice acting", "opposes voice acting"),
        (False, "supports deposits only for surgery", "opposes deposits"),
    ]
    for (disputed, first, second), ts in each_alone(team, cases):
        views = [record(team, who, it.strip("“”"), it, ts=ts).id for who, it in ((ANA, first), (BOB, second))]
        assert found(team, Section.DISPUTE, ts) == [views] * disputed, second


def test_short_answers_are_opposed_only_under_a_plain_proposal_or_choice(team):
    cases = [
        (True, "Should we open on Sundays?", "yes, good money", "No. We are stretched"),
        (True, "Stay on Unity or port to Godot?", "unity pls", "I'm for godot"),
        (False, "Stay on Unity or port to Godot?", "yes", "no"),
        (False, "Stay on Unity or port to Godot?", "unity pls", "please not godot"),
        (False, "We should not open on Sundays", "agreed", "no, never"),
        (False, "Should we open on Sundays?", "yes", "no idea"),
        (False, "Is staging up?", "yes", "no"),
        (True, "Should we ship on Friday?", "+1", "No, too risky"),
        (False, "Should we ship on Friday?", "No, too risky", "+1, way too risky"),
    ]
    for (disputed, asked, first, second), ts in each_alone(team, cases):
        opener = record(team, CAI, asked, ts=ts, kind=Kind.FACT)
        views = [record(team, who, said, ts=ts, on=opener).id for who, said in ((ANA, first), (BOB, second))]
        assert found(team, Section.DISPUTE, ts) == [views] * disputed, second


def test_a_dispute_is_not_news_twice_and_ends_with_a_decision_or_a_new_view(team):
    ana = record(team, ANA, "Notion!", "supports the Notion wiki")
    bob = record(team, BOB, "Too slow", "opposes the Notion wiki")
    later, dispute = START + DAY, [[ana.id, bob.id]]
    record(team, CAI, "I like my new keyboard", ts=later)
    assert not found(team, Section.DISPUTE, later)
    record(team, CAI, "The newsletter goes out on Fridays", owner=None, ts=later)
    assert found(team, Section.DISPUTE, later) == dispute
    softened = record(team, BOB, "Notion got faster, fine by me", ts=later)
    assert not found(team, Section.DISPUTE)
    team.memory.erasure.messages(softened.from_ids)
    record(team, ANA, "The wiki moves to Notion", owner=None, channel=LEADS, ts=later)
    assert found(team, Section.DISPUTE) == dispute  # A private decision does not show through.
    record(team, ANA, "The wiki moves to Notion", owner=None, ts=later)
    record(team, BOB, "I still hate it", after=bob, ts=later + 1)
    assert not found(team, Section.DISPUTE)


def test_hearsay_is_disputed_only_by_its_subjects_own_word(team):
    rumour = record(team, ANA, "Bob is leaving", "is leaving", owner=BOB)
    record(team, CAI, "I never said that")
    record(team, BOB, "No lunch for me today")
    assert not found(team, Section.DISPUTE) and not found(team, Section.HEARSAY)
    assert found(team, Section.HEARSAY, reader=team.person(BOB)) == [[rumour.id]]
    denial = record(team, BOB, "I never said that")
    assert found(team, Section.DISPUTE) == [[rumour.id, denial.id]]
    other = record(team, ANA, "Cai wants Jira", "wants Jira", owner=CAI)
    correct(team.memory, [other], CAI, "Trello suits me")
    assert [other.id, team.chain("Trello suits me")[-1].id] in found(team, Section.DISPUTE)


def test_a_tellers_own_view_is_not_taken_for_their_subjects(team):
    record(team, BOB, "Not Postgres", "opposes Postgres")
    record(team, ANA, "I'm for Postgres, but Bob is against it", owner=BOB)
    assert not found(team, Section.DISPUTE)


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
    own = record(team, ANA, "After my surgery I'll do the audit", "will do the audit", kind=Kind.COMMITMENT)
    record(team, ANA, "I am sick, so the launch moves", owner=None)
    policy = record(team, ANA, "Sick leave needs no note", owner=None)
    naming = record(team, ANA, "As Bob asked, we use Jira", "the team uses Jira", owner=None)
    assert found(team, Section.DECISION) == [[naming.id], [policy.id]]
    assert not found(team, Section.COMMITMENT)
    assert found(team, Section.COMMITMENT, own={own.id}) == [[own.id]]
    memory.erasure.opt_out(team.person(BOB), BOB)
    assert found(team, Section.DECISION) == [[policy.id]]
    digest = make_digest(memory, team.everything, 0)
    assert still_holds(memory, team.everything, digest)
    memory.erasure.records([policy.id])
    assert not still_holds(memory, team.everything, digest)
