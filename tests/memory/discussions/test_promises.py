"""Erasure, consent, restore and export reach annotations, discussions, titles, options and positions."""

import json
import subprocess
import time

import pytest

from memory.discussions.annotating import annotated
from memory.privacy.exporting import export
from memory.query.listing import listed
from memory.records import corrections
from memory.store import Memory
from memory.types import GROUP, Policy
from tests.keyword_annotator import KeywordAnnotator, state_of
from tests.memory.team import ANA, BOB, CAI, DESIGN, Team, files_holding
from tests.memory.test_erasure import ERASURES, TAIL, WORD
from tests.memory.test_restoring import go_back, site  # noqa: F401

HEARSAY = "Bob told me he wants cedar on the fence"


def read(team):
    KeywordAnnotator().read(team.memory)
    return shown(team)


def shown(team):
    return list(listed(team.memory, team.everything, KeywordAnnotator()))


def subjects(team):
    return team.memory.db.column("SELECT about FROM annotations WHERE about IS NOT NULL")


def stands(discussion):
    return {theirs[-1].message.speaker: theirs[-1].option for theirs in discussion.positions}


def labels_on_disk(team, text):
    # In another process: closing the database file in this one would drop its SQLite locks.
    stored = subprocess.check_output(["cat", *team.memory.db.folder.glob("*.db*")])
    return state_of(text).astype("<f2").tobytes() in stored


def debate(team):
    """Ana opens it, alone on her side, and a model has titled it from her words."""
    message = team.say(ANA, f"I prefer {WORD} for the fence")
    team.say(BOB, "I prefer larch for the fence")
    team.say(CAI, "I prefer oak for the fence")
    [before] = read(team)
    assert before.tally == {WORD: 1, "larch": 1, "oak": 1}
    sources = [one.seq for one in before.messages]
    team.memory.titles.put(sources, f"Fence of {WORD}", of_option=False)
    team.memory.titles.put(sources, f"{WORD} wood", of_option=True)
    [titled] = shown(team)
    assert (titled.title, stands(titled)["Ana"]) == (f"Fence of {WORD}", f"{WORD} wood")
    return message


@pytest.mark.parametrize("how", ERASURES)
def test_erasure_reaches_titles_options_positions_and_tallies_at_once(team, how):
    message = debate(team)
    assert labels_on_disk(team, message.text)
    ERASURES[how](team, message)
    for found in (shown(team), read(team)):
        assert TAIL not in repr(found)
        assert [one.tally for one in found if one.positions] == [{"larch": 1, "oak": 1}] * (how != "purge")
    assert team.memory.erasure.scrub()
    assert not files_holding(team.memory.db.folder, TAIL) and not labels_on_disk(team, message.text)
    assert team.memory.db.value("SELECT count(*) FROM discussions") == len(found)


@pytest.mark.parametrize("how", [one for one in ERASURES if one != "retention"] + ["remove"])
def test_a_restore_brings_none_of_it_back(site, go_back, how):  # noqa: F811
    message = debate(site)
    site.write(site.writer.on(WORD))
    site.back_up()
    if how == "remove":
        corrections.remove(site.memory, site.chain(WORD))
    else:
        ERASURES[how](site, message)
    go_back()
    for found in (shown(site), read(site)):
        assert [stands(one) for one in found if one.positions] == [{"Bob": "larch", "Cai": "oak"}] * (
            how != "purge"
        )
        assert TAIL not in repr([(one.title, one.tally) for one in found])
    assert how == "remove" or not (site.holds(TAIL) or labels_on_disk(site, message.text))


def test_a_restore_keeps_discussions_and_forgets_whom_hearsay_was_about(site, go_back):  # noqa: F811
    site.say(ANA, HEARSAY)
    site.say(CAI, "I prefer oak for the fence")
    before = read(site)
    assert subjects(site) == [BOB]
    site.back_up()
    site.memory.erasure.person(site.person(BOB))
    go_back()
    assert (shown(site), subjects(site)) == (before, [])


@pytest.mark.parametrize("opts_out", [False, True])
def test_nothing_stays_or_becomes_about_someone_who_was_erased(team, opts_out):
    memory, hearsay = team.memory, team.say(ANA, HEARSAY)
    read(team)
    assert subjects(team) == [BOB]
    memory.journal.note_reply("slack:reply", [hearsay.id])
    bob = team.person(BOB)
    memory.erasure.opt_out(bob, BOB) if opts_out else memory.erasure.person(bob)
    assert (subjects(team), memory.journal.stale_replies()) == ([], ["slack:reply"])
    backfilled = memory.messages.get(team.everything, [team.say(CAI, HEARSAY).id]).values()
    assert [one.about for one in annotated(memory, KeywordAnnotator(), backfilled).values()] == [None]
    read(team)
    assert subjects(team) == []
    team.say(CAI, HEARSAY, ts=time.time() + 5)
    read(team)
    assert subjects(team) == ([] if opts_out else [BOB])


def test_an_opt_out_while_a_batch_is_read_holds(team):
    team.say(ANA, HEARSAY)
    put = team.memory.annotations.put
    team.memory.annotations.put = lambda read: (
        team.memory.erasure.opt_out(team.person(BOB), BOB) and put(read)
    )
    assert len(read(team)) == 1 and subjects(team) == []


def test_a_title_that_names_someone_goes_when_they_are_erased(team):
    team.say(ANA, "Bob should paint the fence")
    team.say(ANA, "sell the van")
    for one, title in zip(read(team), ("Selling the van", "Fence duty for Bob"), strict=True):
        team.memory.titles.put([one.messages[0].seq], title, of_option=False)
    team.memory.erasure.person(team.person(BOB))
    assert team.memory.db.column("SELECT text FROM titles WHERE text IS NOT NULL") == ["Selling the van"]


def test_linked_accounts_count_once_and_hearsay_follows_the_right_one_when_they_part(team):
    roster = team.memory.roster
    team.join("discord:bea", "Bea")
    roster.link(team.person(BOB), ["discord:bea"])
    team.say(BOB, "I prefer oak for the fence")
    team.say("discord:bea", "I prefer larch for the fence")
    team.say(ANA, HEARSAY)
    assert (read(team)[0].tally, subjects(team)) == ({"oak": 0, "larch": 1}, ["discord:bea"])
    roster.unlink("discord:bea")
    assert (shown(team)[0].tally, subjects(team)) == ({"oak": 1, "larch": 1}, [])
    read(team)
    assert subjects(team) == [BOB]


def test_a_removed_or_corrected_record_leaves_no_position_subject_or_decision(team):
    memory = team.memory
    said = ("I prefer oak for the fence", "I prefer ash for the fence", "Decided: oak for the fence")
    team.note(BOB, said[0])
    team.note(CAI, said[1])
    team.note(ANA, said[2], owner=GROUP)
    team.note(ANA, HEARSAY, owner="Bob")
    [before] = read(team)
    assert (stands(before), before.state, subjects(team)) == ({"Bob": "oak", "Cai": "ash"}, "settled", [BOB])
    corrections.correct(memory, team.chain(said[1]), CAI, "I have no view")
    for content in (said[0], said[2], HEARSAY):
        corrections.remove(memory, team.chain(content))
    memory.annotations.read_again([one.seq for one in before.messages])
    for [after] in (shown(team), read(team)):
        assert (after.positions, after.tally, after.state, subjects(team)) == ([], {}, "open", [])
        assert len(after.messages) == 4


def test_in_opt_in_mode_hearsay_is_only_about_those_who_opted_in(tmp_path, embedder):
    with Memory(tmp_path / "data", embedder, Policy(opt_in=True)) as memory:
        team = Team(memory)
        for account in (ANA, CAI):
            memory.erasure.opt_in(account)
        team.say(ANA, HEARSAY)
        team.say(ANA, HEARSAY.replace("Bob", "Cai"))
        read(team)
        assert subjects(team) == [CAI]


def test_without_person_records_nobody_has_a_position_or_is_a_subject(team, embedder):
    class Nameless(KeywordAnnotator):
        def sides(self, views):
            return [type(side)(side.views) for side in super().sides(views)]

    for account, text in ((ANA, HEARSAY), (BOB, "I prefer oak for the fence"), (CAI, "I prefer ash")):
        team.say(account, text)
    read(team)
    assert list(next(listed(team.memory, team.everything, Nameless())).tally) == ["With Bob", "With Cai"]
    with Memory(team.memory.db.folder, embedder, Policy(person_records=False)) as memory:
        team.memory = memory
        team.say(CAI, HEARSAY)
        messages = memory.messages.numbered(team.everything, range(9))
        assert [one.about for one in annotated(memory, Nameless(), messages).values()] == [None] * 4
        read(team)
        [found] = listed(memory, team.everything, Nameless())
        assert (found.positions, found.tally) == ([], {"Option A": 1, "Option B": 1})
        assert subjects(team) == [BOB], "only what was stored before"


def test_an_export_has_the_labels_of_someones_messages_and_of_those_about_them(team, tmp_path):
    def rows(person, name):
        export(team.memory, folder := tmp_path / f"{name}-{bool(person)}", person)
        return list(map(json.loads, (folder / f"{name}.jsonl").read_text().splitlines()))

    hearsay, other = team.say(ANA, HEARSAY), team.say(CAI, "paint the fence", DESIGN)
    own = team.say(BOB, "I prefer oak for the fence", DESIGN)
    latest = read(team)[0]
    team.memory.titles.put([one.seq for one in latest.messages], "The fence", of_option=False)
    theirs = rows(team.person(BOB), "annotations")
    assert [(one["message"], one["act"], one["about_account"], one["answers"]) for one in theirs] == [
        (hearsay.id, "hearsay", BOB, None),
        (own.id, "view", None, other.id),
    ]
    assert (theirs[0]["channel"], theirs[1]["discussion"]) == ("general", latest.id)
    assert not files_holding(tmp_path / "annotations-True", "paint")
    assert not (tmp_path / "annotations-True" / "titles.jsonl").exists()
    assert len(rows(None, "annotations")) == 3
    assert rows(None, "titles") == [{"message": other.id, "of_option": False, "text": "The fence"}]
