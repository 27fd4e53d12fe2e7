"""Audiences, erasure, consent, the screen, restores and exports all reach tasks."""

import json
import random
import time

import pytest

from memory.audience import in_channel, in_private
from memory.privacy.exporting import export
from memory.records import corrections
from memory.store import Memory
from memory.tasks.marks import Mark
from memory.types import Policy
from tests.keyword_screen import KeywordScreen
from tests.keyword_tracker import KeywordTracker
from tests.memory.tasks.test_following import listed, mark, read
from tests.memory.team import ANA, BOB, CAI, GENERAL, LEADS, HashEmbedder, Team, files_holding
from tests.memory.test_audience import APART, random_workspace
from tests.memory.test_erasure import ERASURES, TAIL, WORD
from tests.memory.test_restoring import go_back, site  # noqa: F401

SAYINGS = (
    "I'll paint the {} by Friday",
    "On it",
    "Finished the {}",
    "Moving the {} to Monday",
    "Dropping the {}",
)


@pytest.mark.parametrize("seed", range(2))
def test_an_audience_sees_the_tasks_that_it_would_if_no_other_channel_existed(tmp_path, seed):
    chance = random.Random(seed)
    channels, _, accounts = random_workspace(chance)
    said = [
        (
            chance.choice(accounts[:2]).id,
            chance.choice(SAYINGS).format(chance.choice(["fence", "van"])),
            channel,
        )
        for channel in chance.choices([*channels], k=50)
    ]

    def found(name, kept, audiences):
        with Memory(tmp_path / name, HashEmbedder()) as memory:
            team = Team(memory)
            with memory.db.transaction():
                for account in accounts:
                    memory.roster.see(account)
                for channel in channels.values():
                    memory.channels.save(channel)
                for draft in [team.draft(*one) for one in said]:
                    if draft.channel in kept:
                        memory.capture.store(draft)
            KeywordTracker().read(memory)
            return [
                [
                    (one.owner.name, one.text, one.due, one.status, one.from_ids)
                    for one in memory.tasks.find(each)
                ]
                for each in audiences
            ]

    audiences = [
        in_channel(channels, "s0", APART),
        *(in_private(channels, [one], APART) for one in accounts[4:8:3]),
    ]
    seen = found("all", channels, audiences)
    assert any(len({id_.partition(":")[0] for id_ in task[-1]}) > 1 for each in seen for task in each)
    for number, audience in enumerate(audiences):
        assert [seen[number]] == found(str(number), audience.channels, [audience])


def test_what_is_finished_in_private_stays_open_for_everyone_else(team):
    team.say(ANA, "I'll paint the fence")
    done = team.say(ANA, "Finished the fence", LEADS)
    public = team.memory.channel_audience(GENERAL)
    assert [read(team, one)[0][-1] for one in (team.everything, public)] == ["done", "open"]
    seq = team.memory.messages.get(team.everything, [done.id])[done.id].seq
    assert not team.memory.tasks.in_messages(public, [seq])


@pytest.mark.parametrize("how", ERASURES)
def test_erasure_reaches_promises_and_requests_at_once(team, how):
    message = team.say(ANA, f"I'll order the {WORD}")
    team.say(BOB, "On it")
    assert len(read(team)) == 2 and all(TAIL in text for _, text, *_ in listed(team))
    team.memory.tasks.marks.put(list(team.memory.tasks.find(team.everything))[1], Mark.DONE)
    ERASURES[how](team, message)
    assert [text for _, text, *_ in listed(team)] == ["“On it”"] * (how != "purge")
    assert TAIL not in repr(read(team))
    assert team.memory.erasure.scrub() and not files_holding(team.memory.db.folder, TAIL)
    assert how == "edit" or not team.memory.db.rows("SELECT 1 FROM task_marks")


@pytest.mark.parametrize("opts_out", [False, True])
def test_nothing_stays_or_becomes_the_task_of_someone_erased_or_names_them(team, opts_out):
    memory, assigned = team.memory, team.say(ANA, "Bob, sell the van please")
    team.say(CAI, "I'll write the review of Bob")
    team.say(CAI, "I'll paint the fence")
    assert len(read(team)) == 3
    memory.journal.note_reply("slack:reply", [assigned.id])
    memory.tasks.marks.set_reminders(BOB, True)
    memory.erasure.opt_out(team.person(BOB), BOB) if opts_out else memory.erasure.person(team.person(BOB))
    assert memory.journal.stale_replies() == ["slack:reply"] and not memory.tasks.marks.reminded()
    team.say(ANA, "Bob, mend the gate please")  # From history.
    assert listed(team) == read(team) == [("Cai", "“I'll paint the fence”", None, "open")]
    assert BOB not in memory.db.column("SELECT owner FROM task_steps")
    team.say(ANA, "Bob, mend the shed please", ts=time.time() + 5)
    assert len(read(team)) == 2 - opts_out


def test_a_removed_or_corrected_record_leaves_no_task(team):
    for text in ("I'll paint the fence", "I'll sell the van", "I'll mend the gate"):
        team.note(ANA, text)
    assert len(read(team)) == 3
    corrections.remove(team.memory, team.chain("I'll paint the fence"))
    corrections.correct(team.memory, team.chain("I'll sell the van"), ANA, "I am keeping it")
    assert [text for _, text, *_ in listed(team)] == ["“I'll mend the gate”"]


def test_nothing_sensitive_is_quoted_to_others_though_it_can_close_a_task(tmp_path):
    with Memory(tmp_path / "data", HashEmbedder(), screen=KeywordScreen("surgery")) as memory:
        team = Team(memory)
        team.say(ANA, "I'll do the audit after my surgery")
        team.say(ANA, "I'll paint the fence")
        team.say(CAI, "Dropping the fence, as Ana has surgery")
        team.say(CAI, "Who can cover while Ana has surgery?")
        team.say(BOB, "On it")
        assert read(team, memory.channel_audience(GENERAL)) == [
            ("Bob", "“On it”", None, "open"),
            ("Ana", "“I'll paint the fence”", None, "dropped"),
        ]
        assert "audit" in repr(listed(team, memory.private_audience([ANA])))


def test_no_task_is_kept_or_shown_without_person_records_or_without_consent(team):
    team.say(ANA, "I'll paint the fence")
    assert read(team)
    with Memory(team.memory.db.folder, team.memory.embedder, Policy(person_records=False)) as team.memory:
        team.say(BOB, "I'll sell the van")
        assert not read(team) and team.memory.db.column("SELECT owner FROM task_steps") == [ANA]
    with Memory(team.memory.db.folder, team.memory.embedder, Policy(opt_in=True)) as team.memory:
        team.memory.erasure.opt_in(ANA)
        team.say(ANA, "Cai, mend the gate please")
        assert [owner for owner, *_ in read(team)] == ["Ana"]


def test_marks_and_reminders_made_since_a_backup_outlive_its_restoring(site, go_back):  # noqa: F811
    site.say(ANA, "I'll paint the fence")
    read(site)
    mark(site, Mark.NOT_MINE)
    for account in (BOB, CAI):
        site.memory.tasks.marks.set_reminders(account, True)
    site.back_up()
    mark(site, Mark.DONE)
    site.memory.tasks.marks.set_reminders(ANA, True)
    site.memory.tasks.marks.set_reminders(BOB, False)
    site.memory.erasure.person(site.person(CAI))
    go_back()
    assert (read(site)[0][-1], site.memory.tasks.marks.reminded()) == ("done", [ANA])


def test_an_export_has_someones_tasks_marks_and_choice_of_reminders(team, tmp_path):
    promise = team.say(BOB, "I'll paint the fence")
    read(team)
    mark(team, Mark.DONE)
    team.memory.tasks.marks.set_reminders(BOB, True)
    team.say(ANA, "I'll sell the van")
    team.say(ANA, "Bob, mend the gate please", LEADS)
    read(team)
    export(team.memory, tmp_path / "bob", team.person(BOB))
    [task], [marked], [person] = (
        map(json.loads, (tmp_path / "bob" / f"{name}.jsonl").read_text().splitlines())
        for name in ("tasks", "task_marks", "people")
    )
    assert (task["from_ids"], task["status"], marked["mark"]) == ([promise.id], "done", "done")
    assert person["reminders"]
