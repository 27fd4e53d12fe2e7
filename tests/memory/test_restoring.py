import shutil
import sqlite3
from contextlib import closing
from datetime import UTC

import pytest

from memory.audience import Access, Channel
from memory.backup import restoring
from memory.backup.backups import back_up
from memory.digest.schedules import Every, Schedules
from memory.errors import SaysoError
from memory.query.anchor import Anchor
from memory.query.remembering import remember, unposted
from memory.records import corrections
from memory.storage.folder import serving_lock
from memory.store import Memory
from memory.types import Purpose
from tests.memory.team import ANA, BOB, CAI, DESIGN, GENERAL, LEADS, HashEmbedder, Team, files_holding

DEE = "slack:dee"


class Site(Team):
    """A team whose folder can be backed up, damaged and restored."""

    def __init__(self, root):
        self.root, self.folder = root, root / "data"
        (root / "backups").mkdir(parents=True)
        self.backup, self.database = root / "backups" / "1.db", self.folder / "sayso.db"
        super().__init__(Memory(self.folder, HashEmbedder()))

    def back_up(self, name="backups/1.db"):
        back_up(self.memory, self.root / name)
        return self.root / name

    def stop(self):
        self.memory.erasure.ledger.save()
        self.memory.close()

    def reopen(self):
        self.memory = Memory(self.folder, HashEmbedder())

    def restore(self, *ledgers, path=None, **options):
        restored = restoring.restore(self.folder, path or self.backup, HashEmbedder(), ledgers, **options)
        self.reopen()
        return restored

    def holds(self, word):
        return files_holding(self.folder, word)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.memory.close()


@pytest.fixture(params=["database", "ledger"])
def go_back(request, site):
    """Restore, learning what happened since from the database, or from its ledger alone."""

    def go_back():
        site.stop()
        if request.param == "ledger":
            site.database.unlink()
        return site.restore()

    return go_back


def test_erased_and_edited_text_stays_gone(site, go_back):
    site.note(ANA, "the quokka stays")
    deleted, edited = site.note(BOB, "zebrawood goes"), site.note(CAI, "xylograph at first")
    site.back_up()
    later = site.say(ANA, "said after the backup")
    site.memory.erasure.messages([deleted.id])
    site.edit(edited, "second thoughts")
    restored = go_back()
    assert site.texts() == ["the quokka stays", *["second thoughts"] * restored.current]
    assert site.chains() == [["the quokka stays"]]
    assert not site.holds("zebrawood") + site.holds("xylograph")
    outcomes = [site.memory.capture.store(one) for one in (deleted, edited, later)]
    assert outcomes == ["erased earlier", "erased earlier", "stored"]


def test_digests_keep_their_later_schedule_and_what_they_told(site, go_back):
    told, schedules = site.say(ANA, "the quokka stays"), Schedules(site.memory.db)
    schedules.start(GENERAL, Every.DAILY, told.ts, UTC)
    site.back_up()
    site.say(ANA, "said after the backup")
    seqs = site.memory.db.column("SELECT seq FROM messages ORDER BY seq")
    schedules.start(DESIGN, Every.WEEKLY, told.ts, UTC)
    schedules.finish(DESIGN, site.everything, seqs)
    schedules.stop(GENERAL)
    later = schedules.all()
    go_back()
    schedules = Schedules(site.memory.db)
    assert schedules.all() == later and later[GENERAL].every is None
    assert schedules.told(DESIGN) == {seqs[0]}


def test_opt_outs_reach_accounts_that_are_new_or_were_linked_since(site, go_back):
    site.join("discord:bob", "Bobby")
    site.note("discord:bob", "zebrawood from my other account")
    site.note(ANA, "the kiln belongs to Deirdre")
    site.note(CAI, "the quokka stays")
    site.back_up()
    site.memory.roster.link(site.person(BOB), ["discord:bob"])
    site.memory.erasure.opt_out(site.person(BOB), BOB)
    site.memory.erasure.opt_out(site.join(DEE, "Deirdre"), DEE)
    go_back()
    assert site.chains() == [["the quokka stays"]] and not site.holds("zebrawood")
    consenting = filter(site.memory.capture.consents, (ANA, BOB, CAI, DEE, "discord:bob"))
    assert list(consenting) == [ANA, CAI] and site.person(DEE).opted_out


def test_an_opt_out_spares_an_account_that_was_unlinked_since(site, go_back):
    site.memory.roster.link(site.person(BOB), [CAI])
    site.say(BOB, "zebrawood goes")
    site.say(CAI, "the quokka stays")
    site.back_up()
    site.memory.roster.unlink(CAI)
    site.memory.erasure.opt_out(site.person(BOB), BOB)
    go_back()
    assert site.texts() == ["the quokka stays"]
    assert site.person(BOB).opted_out and not site.person(CAI).opted_out


def test_those_who_were_forgotten_or_opted_in_again_are_heard_from_then_on(site, go_back):
    site.memory.erasure.opt_out(site.person(CAI), CAI)
    site.note(ANA, "Bob likes zebrawood", owner="Bob")
    site.back_up()
    site.memory.erasure.person(site.person(BOB))
    site.memory.erasure.opt_in(CAI)
    until = dict(site.memory.db.rows("SELECT id, erased_until FROM accounts"))
    go_back()
    assert site.chains() == []
    for account in (BOB, CAI):
        drafts = (site.draft(account, "hello", ts=until[account] + shift) for shift in (0, 0.001))
        assert list(map(site.memory.capture.store, drafts)) == ["erased earlier", "stored"]


def test_a_removed_record_is_neither_restored_nor_written_again(site, go_back):
    said = site.note(ANA, "Bob likes zebrawood", owner="Bob")
    site.note(CAI, "the quokka stays")
    site.back_up()
    corrections.remove(site.memory, site.chain("Bob likes zebrawood"))
    go_back()
    site.edit(said, "Bob likes zebrawood a lot")
    site.write()
    assert site.chains() == [["the quokka stays"]]


def test_what_was_remembered_since_is_kept_and_what_was_removed_since_is_not(site):
    def keep(statement, origin):
        assert remember(site.memory, Anchor("", "", statement=statement), origin).report

    keep("my locker is zebrawood", unposted(ANA))
    site.back_up()
    corrections.remove(site.memory, site.chain("“my locker is zebrawood”"))
    site.join(DEE, "Dee")
    site.say(DEE, "hello")
    keep("my desk is by the door", unposted(ANA))
    keep("Dee has the key", site.say(BOB, "remember that Dee has the key", purpose=Purpose.QUESTION))
    site.stop()
    site.restore()
    assert site.chains(site.memory.channel_audience(GENERAL)) == [["“Dee has the key”"]]
    assert site.chain("“Dee has the key”")[0].owner_name == "Dee" and not site.waiting()
    assert ["“my desk is by the door”"] in site.chains(site.memory.private_audience([ANA]))
    assert not site.holds("zebrawood")


@pytest.mark.parametrize("from_a_survey", [False, True])
def test_a_corrected_record_is_never_current_again(site, go_back, from_a_survey):
    id_ = site.note(ANA, "I prefer cedar").id
    site.back_up()
    said, chain = site.memory.messages.get(site.everything, [id_])[id_], site.chain("I prefer cedar")
    if from_a_survey:
        corrections.correct_view(site.memory, ANA, "I prefer larch", said.channel, said, said, chain)
    else:
        corrections.correct(site.memory, chain, ANA, "I prefer larch")
    restored = go_back()
    if restored.current:
        assert site.chains() == [["I prefer cedar", "I prefer larch"]]
        assert site.memory.record_vectors.get([site.chain("I prefer larch")[-1].seq])
    else:
        assert (site.chains(), restored.miscorrected) == ([], 1)


def test_channels_stay_purged_off_and_narrowed_and_rights_stay_withdrawn(site, go_back):
    memory = site.memory
    site.note(ANA, "zebrawood goes", LEADS)
    site.say(BOB, "the quokka stays", DESIGN)
    memory.roster.set_admin(BOB, True)
    site.back_up()
    memory.erasure.channel(LEADS)
    memory.channels.switch(GENERAL, False)
    memory.channels.save(Channel(DESIGN, "design", "slack:T", Access.PRIVATE, {BOB}))
    memory.channels.save(Channel("slack:new", "new", "slack:T", Access.PUBLIC))
    memory.channels.switch("slack:new", False)
    memory.roster.set_admin(BOB, False)
    site.join(CAI, "Cai", guest=True)
    go_back()
    memory = site.memory
    assert not site.holds("zebrawood")
    assert memory.capture.store(site.draft(ANA, "older than the purge", LEADS)) == "erased earlier"
    assert [memory.channels.switched(one) for one in (GENERAL, "slack:new", DESIGN)] == [False, False, None]
    assert [site.texts(memory.private_audience([one])) for one in (ANA, BOB)] == [[], ["the quokka stays"]]
    assert not memory.roster.is_admin(BOB) and memory.roster.account(CAI).guest


def test_an_erasure_follows_a_channel_that_changed_its_id(site, go_back):
    said = site.note(ANA, "zebrawood goes", DESIGN)
    site.say(BOB, "the quokka stays", DESIGN)
    site.back_up()
    site.memory.channels.change_id(DESIGN, "slack:moved")
    site.memory.erasure.messages([said.id.replace(DESIGN, "slack:moved")])
    go_back()
    assert site.texts() == ["the quokka stays"] and site.memory.channels.get(DESIGN) is None


def test_a_change_of_id_is_followed_where_no_message_shows_it(site, go_back):
    site.say(BOB, "the quokka stays", DESIGN)
    site.back_up()
    site.memory.channels.change_id(DESIGN, "slack:moved")
    site.memory.channels.change_id("slack:moved", "slack:again")
    go_back()
    assert site.memory.channels.moves() == {DESIGN: "slack:again", "slack:moved": "slack:again"}
    assert site.texts(site.memory.private_audience([BOB])) == ["the quokka stays"]


def test_a_change_of_id_reaches_the_ledger_without_delay(site):
    site.memory.erasure.ledger.save()
    site.memory.channels.change_id(DESIGN, "slack:moved")
    site.memory.close()
    site.reopen()
    site.memory.erasure.scrub()
    site.memory.close()
    site.database.unlink()
    site.restore(path=site.folder / "ledger.db")
    assert site.memory.channels.moves() == {DESIGN: "slack:moved"}


def test_an_erasure_under_an_old_id_in_a_folder_started_afresh_counts(site):
    said = site.say(ANA, "zebrawood goes", DESIGN)
    site.memory.channels.change_id(DESIGN, "slack:moved")
    site.back_up()
    site.stop()
    shutil.rmtree(site.folder)
    with Memory(site.folder, HashEmbedder()) as afresh:
        Team(afresh).memory.erasure.messages([said.id])
    site.restore(need_ledger=False)
    assert site.texts() == [] and site.memory.channels.get(DESIGN) is None


def test_nothing_is_answered_twice_and_later_replies_can_be_redacted(site, go_back):
    site.back_up()
    later = site.say(ANA, "said after the backup")
    site.memory.journal.first_time("answered 7")
    site.memory.journal.note_reply("slack:reply", [later.id])
    site.memory.journal.log_admin_action(ANA, "channel on")
    go_back()
    journal = site.memory.journal
    assert not journal.first_time("answered 7") and not journal.stale_replies()
    assert [action for *_, action in journal.admin_log()] == ["channel on", "restore"]
    site.memory.erasure.messages([later.id])
    assert journal.stale_replies() == ["slack:reply"]


def test_the_index_goes_and_withdrawn_reactions_stay_withdrawn(site):
    said = site.say(ANA, "the quokka stays")
    for account in (BOB, CAI):
        site.memory.capture.react(said.id, account, "+1")
    (site.folder / "chroma").mkdir()
    site.back_up()
    site.memory.capture.unreact(said.id, BOB)
    identity = site.memory.db.setting("index")
    site.stop()
    site.restore()
    assert not (site.folder / "chroma").exists() and site.memory.db.setting("index") != identity
    assert site.memory.messages.reactions(site.everything, [said.id]) == [
        (said.id, site.person(CAI).id, "+1")
    ]


@pytest.fixture
def erased_since(site):
    site.say(ANA, "the quokka stays")
    said = site.say(BOB, "zebrawood goes")
    site.back_up()
    site.memory.erasure.messages([said.id])
    return site


@pytest.mark.parametrize("source", ["backups/2.db", "elsewhere.db"])
def test_with_the_folder_lost_a_newer_backup_is_the_ledger(erased_since, source):
    site = erased_since
    newer = site.back_up(source)
    site.stop()
    shutil.rmtree(site.folder)
    site.restore(*[newer] * (newer.parent != site.backup.parent))
    assert site.texts() == ["the quokka stays"]


def test_with_no_ledger_at_all_the_operator_must_say_so(erased_since):
    site = erased_since
    site.stop()
    shutil.rmtree(site.folder)
    Memory(site.folder, HashEmbedder()).close()  # As a service that restarts would.
    with pytest.raises(SaysoError, match="--no-ledger"):
        site.restore()
    assert not site.restore(need_ledger=False).later and len(site.texts()) == 2


def test_opt_outs_in_a_folder_that_was_started_afresh_count_too(erased_since):
    site = erased_since
    newer = site.back_up("elsewhere.db")
    site.stop()
    shutil.rmtree(site.folder)
    with Memory(site.folder, HashEmbedder()) as afresh:
        afresh.erasure.opt_out(Team(afresh).person(ANA), ANA)
    site.restore(newer)
    assert site.texts() == []


def test_a_damaged_database_still_gives_what_its_ledger_file_lacks(erased_since):
    site = erased_since
    size = site.memory.db.value("PRAGMA page_size")
    page = site.memory.db.value("SELECT rootpage FROM sqlite_master WHERE name = 'messages'")
    site.memory.close()
    with site.database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert not site.restore().current and site.texts() == ["the quokka stays"]


def test_an_unreadable_database_is_replaced(erased_since):
    site = erased_since
    site.stop()
    site.database.write_bytes(b"zebrawood" * 999)
    site.database.with_name("sayso.db-wal").write_bytes(b"zebrawood" * 999)
    site.restore()
    assert site.texts() == ["the quokka stays"] and not site.holds("zebrawood")


def test_a_lost_database_is_not_started_afresh_without_its_opt_outs(site):
    site.memory.erasure.opt_out(site.person(BOB), BOB)
    site.stop()
    site.database.unlink()
    with pytest.raises(SaysoError, match="is lost"):
        site.reopen()
    site.restore(path=site.folder / "ledger.db")
    assert site.person(BOB).opted_out


def test_a_backup_that_was_copied_in_by_hand_is_not_served(erased_since):
    site = erased_since
    site.stop()
    shutil.copy(site.backup, site.database)
    with pytest.raises(SaysoError, match="is a backup"):
        site.reopen()
    site.restore()
    assert site.texts() == ["the quokka stays"]


def change(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(sql)


def of_another_team(path):
    with Memory(path.parent / "other", HashEmbedder()) as other:
        other.channels.save(Channel("slack:other", "other", "slack:U"))
        path.unlink()
        back_up(other, path)


NEWER = "INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES ('sayso', 'm999', '')"
SPOILT = {
    "missing": (lambda path: path.unlink(), "no file"),
    "empty": (lambda path: path.write_bytes(b""), "not from Sayso"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
    "one word": (lambda path: path.write_bytes(path.read_bytes().replace(b"a stays", b"a goes!")), "damaged"),
    "another program's": (lambda path: (path.unlink(), change(path, "CREATE TABLE t (a)")), "not from Sayso"),
    "newer": (lambda path: change(path, NEWER), "newer Sayso"),
    "another team's": (of_another_team, "different teams"),
    "a ledger": (lambda path: shutil.copy(path.parents[1] / "data" / "ledger.db", path), "is a ledger"),
}


@pytest.mark.parametrize("how", SPOILT)
def test_a_bad_backup_is_refused_and_changes_nothing(erased_since, how):
    site, (spoil, reason) = erased_since, SPOILT[how]
    site.stop()
    before = site.database.read_bytes()
    spoil(site.backup)
    with pytest.raises(SaysoError, match=reason):
        site.restore()
    assert site.database.read_bytes() == before and not list(site.folder.glob("*partial*"))


def test_an_older_backup_is_no_ledger(erased_since):
    site = erased_since
    newer = site.back_up("elsewhere.db")
    site.stop()
    with pytest.raises(SaysoError, match="older than the backup"):
        site.restore(site.backup, path=newer)


def test_a_folder_in_use_is_refused(erased_since):
    site = erased_since
    with serving_lock(site.folder, ""), pytest.raises(SaysoError, match="`sayso serve` is using"):
        site.restore()
    with pytest.raises(SaysoError, match="Another program has"):
        site.restore()
    assert site.memory.capture.store(site.draft(ANA, "still writable")) == "stored"


@pytest.mark.parametrize("last", ["ledger.db", "sayso.db"])
def test_a_restore_that_is_cut_short_leaves_the_old_data(erased_since, monkeypatch, last):
    site, put_in_place = erased_since, restoring.put_in_place
    site.say(ANA, "said after the backup")
    site.stop()

    def until_interrupted(draft, target):
        if target.name == last:
            raise KeyboardInterrupt
        put_in_place(draft, target)

    monkeypatch.setattr(restoring, "put_in_place", until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        site.restore()
    site.reopen()
    assert site.texts() == ["the quokka stays", "said after the backup"]
