import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import replace

import pytest

from memory.audience import Channel
from memory.chat.capture import SECONDS_A_DAY, Outcome
from memory.records import corrections
from memory.store import Memory
from memory.types import GROUP, Incoming, Policy
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, START, Team, files_holding

# The word index stores a word without the letters that it shares with the one before, so its tail is sought.
WORD, TAIL = "zqxjkvwmbrtlp", "vwmbrtlp"
SECRET = f"I prefer {WORD}"
ERASURES = {
    "delete": lambda team, message: team.memory.erasure.messages([message.id]),
    "edit": lambda team, message: team.edit(message, "never mind"),
    "forget": lambda team, message: team.memory.erasure.person(team.person(ANA)),
    "optout": lambda team, message: team.memory.erasure.opt_out(team.person(ANA), ANA),
    "purge": lambda team, message: team.memory.erasure.channel(GENERAL),
    "retention": lambda team, message: team.memory.erasure.older_than(message.ts + 1),
}


def on_disk(team):
    return files_holding(team.memory.db.folder, TAIL)


@pytest.mark.parametrize("how", ERASURES)
def test_erased_words_leave_every_file_and_do_not_come_back(team, how):
    memory = team.memory
    team.writer.on(SECRET).on("same here", f"Also prefers {WORD}")
    message = team.say(ANA, SECRET, thread="slack:thread")
    team.say(BOB, "same here", thread="slack:thread")
    team.note(CAI, "I prefer Redis", DESIGN)
    memory.indexing.catch_up()
    memory.journal.note_reply("slack:reply", [message.id])
    assert len(team.chains()) == 3
    assert on_disk(team)
    ERASURES[how](team, message)
    assert team.chains() == [["I prefer Redis"]]
    assert memory.journal.stale_replies() == ["slack:reply"]
    memory.erasure.opt_in(ANA)
    assert memory.capture.store(message) is Outcome.ERASED
    team.write()
    assert memory.erasure.scrub()
    assert on_disk(team) == []
    assert team.chains() == [["I prefer Redis"]]


def test_words_stored_and_erased_in_one_transaction_are_scrubbed(team):
    with team.memory.db.transaction():
        team.memory.erasure.messages([team.say(ANA, SECRET).id])
    assert team.memory.erasure.scrub()
    assert on_disk(team) == []


def test_a_large_word_index_is_scrubbed_again_and_again(team):
    memory, secrets = team.memory, []
    for batch in range(3):
        with memory.db.transaction():
            for number in range(600):
                team.say(BOB, " ".join(f"{hash((batch, number, word)):x}" for word in range(80)))
            secrets.append(team.say(ANA, f"{'padding ' * 900} {batch}{WORD}"))
    assert memory.db.value("SELECT count(*) FROM message_words_data") > 500
    for batch, message in enumerate(secrets):
        memory.erasure.messages([message.id])
        assert memory.erasure.scrub()
        assert files_holding(memory.db.folder, f"{batch}{WORD}") == []
    assert on_disk(team) == []
    assert len(memory.messages.matching(team.everything, [f"{hash((1, 1, 1)):x}"], 5)) == 1


def test_a_reader_delays_the_scrub_and_an_idle_connection_does_not(team):
    message, erasure = team.note(ANA, SECRET), team.memory.erasure
    with closing(sqlite3.connect(team.memory.db.path, isolation_level=None)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM messages").fetchall()
        erasure.messages([message.id])
        assert not erasure.scrub()
        other.execute("COMMIT")
        assert erasure.scrub()
        assert on_disk(team) == []


@pytest.mark.parametrize("how", ERASURES)
def test_whatever_opens_the_folder_finishes_an_erasure_that_was_killed(team, tmp_path, embedder, how):
    message = team.note(ANA, SECRET)
    team.memory.erasure.ledger.save()
    ERASURES[how](team, message)
    killed = tmp_path / "killed"
    subprocess.run(["cp", "-r", team.memory.db.folder, killed], check=True)
    assert files_holding(killed, TAIL)
    with Memory(killed, embedder):
        assert files_holding(killed, TAIL) == []
    with closing(sqlite3.connect(killed / "ledger.db")) as ledger:
        assert (message.id,) in ledger.execute("SELECT message FROM erased")


def test_forgetting_reaches_records_about_someone_but_not_other_peoples_messages(team):
    own = team.note(BOB, "I prefer Postgres")
    team.note(ANA, "Bob hates Redis", owner="Bob")
    team.note(ANA, "Bob owns billing", owner=GROUP)
    kept = team.note(ANA, "I prefer Mongo")
    team.memory.capture.react(kept.id, BOB, "+1")
    erased = team.memory.erasure.person(team.person(BOB))
    assert (erased.messages, erased.records) == (1, 3)
    assert team.chains() == [["I prefer Mongo"]]
    assert team.texts() == ["Bob hates Redis", "Bob owns billing", "I prefer Mongo"]
    team.memory.capture.react(kept.id, BOB, "+1")
    assert team.memory.messages.reactions(team.everything, [kept.id]) == []
    assert team.memory.capture.store(replace(own, id="under-a-prefix")) is Outcome.ERASED


def test_a_message_dated_far_ahead_does_not_silence_someone_forgotten(team):
    team.say(ANA, "a mistyped year", ts=4_000_000_000)
    team.memory.erasure.person(team.person(BOB))
    assert team.memory.capture.store(Incoming("new", GENERAL, BOB, time.time() + 5, "back again")) == "stored"


def test_old_messages_make_no_new_records_about_someone_forgotten(team):
    team.memory.erasure.person(team.person(BOB))
    team.note(ANA, "Bob hates Redis", owner="Bob")
    team.note(ANA, "Bob owns billing", owner=GROUP)
    assert team.chains() == []
    team.note(BOB, "I prefer Postgres", ts=time.time() + 5)
    assert team.chains() == [["I prefer Postgres"]]


@pytest.mark.parametrize(
    ("name", "naming", "innocent"),
    [
        ("Will Stone", "Will owns billing", "We will launch in spring"),
        ("Will Stone", "Billing goes to Will", "Will need a second launch"),
        ("Mark Ito", "Billing goes to Mark", "We mark tickets as done"),
        ("Alex Chen", "Alex owns billing", "Alex Kim owns search"),
        ("the", None, "We keep the ledger"),
    ],
)
def test_opting_out_spares_records_that_only_share_a_word_with_the_name(team, name, naming, innocent):
    team.join("slack:kim", "Alex Kim")
    leaver = team.join("slack:leaver", name)
    for text in filter(None, (naming, innocent)):
        team.note(ANA, text, owner=GROUP)
    assert len(team.chains()) == 1 + bool(naming)
    team.memory.erasure.opt_out(leaver, "slack:leaver")
    assert team.chains() == [[innocent]]
    for text in filter(None, (naming, innocent)):
        team.say(BOB, text, DESIGN)
    team.write()
    assert team.chains() == [[innocent], [innocent]]


def test_opting_out_covers_linked_accounts_and_corrections_until_opting_in(team):
    memory = team.memory
    memory.roster.link(team.person(ANA), [BOB])
    team.note(BOB, "I prefer Postgres")
    corrections.correct(memory, team.chain("I prefer Postgres"), BOB, SECRET)
    memory.erasure.opt_out(team.person(ANA), ANA)
    meanwhile = team.draft(BOB, "while out", ts=time.time())
    assert memory.capture.store(meanwhile) is Outcome.NO_CONSENT
    assert (team.texts(), team.chains()) == ([], [])
    memory.erasure.opt_in(ANA)
    assert memory.capture.store(meanwhile) is Outcome.ERASED
    team.say(BOB, "back again", ts=time.time() + 5)
    assert not team.person(BOB).opted_out


def test_one_account_cannot_opt_in_for_another_that_opted_out_itself(team):
    team.memory.roster.link(team.person(ANA), [BOB])
    for account in (ANA, BOB):
        team.memory.erasure.opt_out(team.person(account), account)
    team.memory.erasure.opt_in(ANA)
    assert [team.memory.capture.consents(one) for one in (ANA, BOB)] == [True, False]


def test_opt_in_mode_keeps_nothing_by_or_owned_by_the_others(tmp_path, embedder):
    with Memory(tmp_path / "data", embedder, Policy(opt_in=True)) as memory:
        team = Team(memory)
        memory.erasure.opt_in(ANA)
        assert memory.capture.store(team.draft(BOB, "hello")) is Outcome.NO_CONSENT
        team.note(ANA, "Bob hates Redis", owner="Bob")
        team.note(ANA, "I prefer Postgres")
        assert team.chains() == [["I prefer Postgres"]]


def test_a_purge_covers_private_threads_and_unseen_history(team):
    team.memory.channels.save(Channel("slack:side", "side", "slack:T", parent=GENERAL))
    team.say(ANA, "aside", "slack:side")
    team.memory.erasure.channel(GENERAL)
    assert team.memory.capture.store(team.draft(ANA, "backfilled")) is Outcome.ERASED
    team.say(ANA, "later", ts=time.time() + 5)
    assert team.texts() == ["later"]


def test_messages_beyond_the_retention_period_are_not_stored(tmp_path, embedder):
    with Memory(tmp_path / "data", embedder, Policy(retention_days=30)) as memory:
        team = Team(memory)
        assert memory.capture.store(team.draft(ANA, "old", ts=START)) is Outcome.TOO_OLD
        assert (
            memory.capture.store(team.draft(ANA, "new", ts=time.time() - 29 * SECONDS_A_DAY))
            is Outcome.STORED
        )
