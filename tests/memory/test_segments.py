import pytest

from memory.errors import SaysoError
from memory.types import GROUP, Kind
from memory.writing.apply import apply
from memory.writing.job import Action, Operation
from memory.writing.loop import write_next
from memory.writing.prepare import prepare
from memory.writing.segments import MOST_FAILURES, SEGMENT_SIZE
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, LEADS, START, Writes


def interrupted(team, event):
    """The team's Writer, with something happening while it works on its first job."""
    events = [event]

    def act(job):
        while events:
            events.pop()()
        return team.writer.write(job).actions

    return Writes(act)


def test_a_segment_closes_when_full_or_quiet_and_holds_one_channel(team):
    for number in range(SEGMENT_SIZE + 2):
        team.say(ANA, f"line {number}")
    last = team.say(BOB, "elsewhere", DESIGN)
    for quiet_since, sizes in ((START, [SEGMENT_SIZE]), (last.ts, [2]), (last.ts + 1, [1])):
        team.memory.segments.close_ready(quiet_since)
        assert [tally.messages for tally in iter(lambda: write_next(team.memory, team.writer), None)] == sizes


def test_a_segment_is_applied_exactly_once(team):
    memory = team.memory
    team.writer.on("I prefer Postgres")
    team.say(ANA, "I prefer Postgres")
    memory.segments.close_ready()
    segment = memory.segments.next()
    job = prepare(memory, segment)
    assert [apply(memory, segment, job, team.writer.write(job)).added for _ in range(2)] == [1, 0]
    assert (team.write(), team.chains()) == ([], [["I prefer Postgres"]])


def test_a_failure_half_way_stores_nothing_of_the_segment(team, monkeypatch):
    team.writer.on("I prefer Postgres").on("I prefer Redis")
    team.say(ANA, "I prefer Postgres")
    team.say(BOB, "I prefer Redis")
    put, calls = team.memory.record_vectors.put, []

    def killed_at_the_second(vectors):
        calls.append(put(vectors))
        if len(calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(team.memory.record_vectors, "put", killed_at_the_second)
    with pytest.raises(KeyboardInterrupt):
        team.write()
    assert (team.chains(), team.waiting()) == ([], 2)
    team.write()
    assert team.chains() == [["I prefer Postgres"], ["I prefer Redis"]]


def test_a_message_edited_while_the_model_works_is_written_in_its_new_words(team):
    team.writer.on("I prefer Mongo").on("I prefer Postgres")
    message = team.say(ANA, "I prefer Mongo")
    team.write(interrupted(team, lambda: team.edit(message, "I prefer Postgres")))
    assert (team.chains(), team.waiting()) == ([["I prefer Postgres"]], 0)


def test_a_message_erased_while_the_model_works_reaches_no_record(team):
    team.writer.on("I prefer Mongo").on("same here", "Also prefers Mongo").on("I like tea")
    message = team.say(ANA, "I prefer Mongo")
    team.say(BOB, "same here")
    team.say(CAI, "I like tea")
    team.write(interrupted(team, lambda: team.memory.erasure.messages([message.id])))
    assert (team.chains(), team.waiting()) == ([["I like tea"]], 0)


def test_an_opt_out_while_the_model_works_is_honoured(team):
    team.writer.on("Bob hates Redis", owner="Bob")
    team.say(ANA, "Bob hates Redis")
    team.write(interrupted(team, lambda: team.memory.erasure.opt_out(team.person(BOB), BOB)))
    assert (team.chains(), team.waiting()) == ([], 0)


def test_a_channel_that_changes_id_while_the_model_works_is_still_written(team):
    team.writer.on("I prefer Postgres")
    team.say(ANA, "I prefer Postgres")
    team.write(interrupted(team, lambda: team.memory.channels.change_id(GENERAL, "slack:moved")))
    assert (team.chains(), team.waiting()) == ([["I prefer Postgres"]], 0)


def test_a_message_that_is_written_again_does_not_repeat_its_other_records(team):
    team.writer.on("same here", "Also prefers Mongo").on("I like tea", kind=Kind.PREFERENCE)
    context = team.say(ANA, "I prefer Mongo")
    team.say(BOB, "same here, and I like tea")
    team.write()
    team.memory.erasure.messages([context.id])
    assert team.waiting() == 1
    team.writer.rules[1].content = "Likes tea"
    team.write()
    assert team.chains() == [["I like tea"]]


def poisoned(team):
    def act(job):
        if any("poison" in item.message.text for item in job.items):
            raise ValueError("poison")
        return team.writer.write(job).actions

    return Writes(act)


def test_a_failing_segment_is_set_aside_and_can_be_retried(team, caplog):
    segments = team.memory.segments
    team.writer.on("I dislike poison").on("I like tea")
    team.say(ANA, "I dislike poison")
    team.say(BOB, "I like tea", DESIGN)
    assert len(team.write(poisoned(team))) == MOST_FAILURES + 1
    assert (team.chains(), team.waiting(), segments.count_failed(team.everything)) == ([["I like tea"]], 1, 1)
    assert "ValueError" in caplog.text
    assert "poison" not in caplog.text
    assert segments.retry_failed() == 1
    team.write()
    assert (len(team.chains()), team.waiting(), segments.count_failed(team.everything)) == (2, 0, 0)


def test_a_failed_segment_whose_messages_are_erased_is_not_counted(team):
    message = team.say(ANA, "poison")
    team.write(poisoned(team))
    team.memory.erasure.messages([message.id])
    assert team.memory.segments.count_failed(team.everything) == 0


def test_a_missing_model_is_not_the_segments_fault(team):
    def act(job):
        raise SaysoError("No model.")

    team.say(ANA, "hello")
    for _ in range(MOST_FAILURES):
        with pytest.raises(SaysoError):
            team.write(Writes(act))
    assert team.memory.segments.next() is not None


def test_broken_text_from_a_model_does_not_fail_the_segment(team):
    message, ana = team.say(ANA, "I prefer Postgres"), team.person(ANA).id
    team.write(
        Writes(lambda job: [Action(Operation.ADD, message.id, ana, Kind.STANCE, "Prefers Postgres \ud83d")])
    )
    assert team.chains() == [["Prefers Postgres \ufffd"]]


def test_bots_and_mere_quotations_never_reach_the_writer(team):
    team.join("slack:ci", "CI", bot=True)
    team.say("slack:ci", "I prefer green builds")
    team.say(ANA, "> I prefer Mongo")
    team.write()
    assert (team.writer.jobs, team.waiting()) == ([], 0)


def test_the_job_does_not_grow_with_the_store(team):
    team.writer.on("I prefer the ledger").on("We keep the ledger", owner=GROUP)
    sizes = []
    for more in (15, 45):
        for _ in range(more):
            team.say(ANA, "I prefer the ledger. We keep the ledger.")
        team.write()
        team.say(ANA, "about the ledger")
        team.write()
        sizes.append(len(team.writer.jobs[-1].heads))
    assert len(team.chains()) == 120
    assert 0 < sizes[1] <= 12 and 0 < sizes[0] <= 12


def test_the_writer_sees_only_what_its_channel_may_use_and_nothing_later(team):
    team.note(ANA, "I prefer Mongo", DESIGN)
    secret = team.note(ANA, "I prefer Oracle", LEADS, updates="Mongo")
    team.note(ANA, "I prefer Sybase", DESIGN, ts=START + 9000)
    team.say(ANA, "I prefer another database", reply_to=secret.id)
    team.write()
    job = team.writer.jobs[-1]
    assert [head.record.content for head in job.heads] == ["I prefer Mongo"]
    assert "Oracle" not in repr(job)
