from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations

import pytest

from memory.chat.capture import Outcome
from memory.chat.plain import PlainMessage, store_plain
from memory.language.text import content_words
from memory.store import Memory
from memory.types import Policy, Purpose
from tests.memory.team import ANA, BOB, GENERAL, START, Team


@pytest.mark.parametrize(("last", "kept"), [("third", ["third"]), ("", [])])
def test_the_newest_revision_wins_in_any_order(team, last, kept):
    for order in permutations(enumerate(["first", "second", last])):
        message = team.draft(ANA, "")
        for revision, text in order * 2:
            team.edit(message, text, revision)
        stored = team.memory.messages.get(team.everything, [message.id])
        assert [one.text for one in stored.values()] == kept, order
    assert not team.memory.messages.matching(team.everything, ["first", "second"], 5)


def test_a_deletion_wins_in_any_order(team):
    for order in permutations([0, 1, "delete"]):
        message = team.draft(ANA, "")
        for step in order:
            if step == "delete":
                team.memory.erasure.messages([message.id])
            else:
                team.edit(message, f"text {step}", step)
    assert team.texts() == []


def test_a_revision_with_the_same_text_is_not_written_again(team):
    message = team.note(ANA, "I prefer Postgres")
    assert team.edit(message, message.text) is Outcome.DUPLICATE
    assert (team.waiting(), team.chains()) == (0, [["I prefer Postgres"]])


@pytest.mark.parametrize("change", [{"text": "other"}, {"account": BOB, "revision": 1}, {"ts": START - 9}])
def test_a_different_message_cannot_take_an_id(team, change):
    assert team.memory.capture.store(replace(team.say(ANA, "mine"), **change)) is Outcome.CONFLICT
    assert team.texts() == ["mine"]


def test_an_edit_erases_the_old_words_even_without_consent_to_store_the_new(team, embedder):
    message = team.say(ANA, "old words")
    with Memory(team.memory.db.folder, embedder, Policy(opt_in=True)) as strict:
        assert Team(strict).edit(message, "new words") is Outcome.NO_CONSENT
    assert team.texts() == []


def test_questions_are_neither_evidence_nor_writer_input(team):
    team.say(ANA, "what about Postgres?", purpose=Purpose.QUESTION)
    assert (team.texts(), team.waiting(), team.memory.indexing.pending()) == ([], 0, 0)
    assert not team.memory.messages.matching(team.everything, ["postgres"], 5)


def test_the_same_events_from_many_threads_are_stored_once(team):
    messages = [team.draft(ANA, f"note {number}") for number in range(20)]
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(team.memory.capture.store, messages * 3))
    assert outcomes.count(Outcome.STORED) == len(team.texts()) == 20


def test_reactions_come_and_go_and_an_edit_clears_them(team):
    message, capture = team.say(ANA, "ship it"), team.memory.capture
    for emoji in ("+1", "+1", "eyes"):
        capture.react(message.id, BOB, emoji)
    capture.unreact(message.id, BOB, "eyes")
    assert team.memory.messages.reactions(team.everything, [message.id]) == [
        (message.id, team.person(BOB).id, "+1")
    ]
    team.edit(message, "drop it")
    assert team.memory.messages.reactions(team.everything, [message.id]) == []


@pytest.mark.parametrize(
    "text",
    [
        '"',
        'a" OR "b',
        "NEAR(a b)",
        "text:a",
        "a*",
        "^a",
        "-a",
        "AND",
        "(",
        "'; DROP TABLE messages; --",
        "a\0b",
        "?1",
    ],
)
def test_search_syntax_is_only_text(team, text):
    team.say(ANA, "alpha beta")
    team.say(BOB, text)
    assert 1 not in team.memory.messages.matching(team.everything, [text], 5)
    assert team.memory.messages.count_holding(team.everything, text, 5) <= 1
    assert team.texts() == ["alpha beta", text]


def test_half_a_surrogate_pair_is_replaced(team):
    message = team.say(ANA, "cut \ud83d")
    assert team.texts() == ["cut \ufffd"]
    assert team.memory.capture.store(message) is Outcome.DUPLICATE


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("我们决定迁移数据库", "数据库"),
        ("データベースを移行します", "データベース"),
        ("데이터베이스를 옮깁니다", "데이터베이스"),
        ("เราจะย้ายฐานข้อมูล", "ฐานข้อมูล"),
        ("Мы выбрали новый сервер", "новый"),
        ("Η βάση δεδομένων", "βάση"),
        ("Die Straße ist gesperrt", "Straße"),
        ("le café ferme", "cafe"),
        ("we’re migrating", "migrations"),
    ],
)
def test_words_are_found_in_any_script_until_erased(team, text, query):
    team.say(BOB, "unrelated")
    message, messages = team.say(ANA, text), team.memory.messages
    assert list(messages.matching(team.everything, content_words(query), 5)) == [2]
    assert list(messages.matching(team.everything, [query], 5)) == [2]
    team.memory.erasure.messages([message.id])
    assert team.memory.db.column("SELECT rowid FROM message_words(?)", content_words(query)[0]) == []


def test_one_private_line_makes_an_imported_channel_private_for_good(memory):
    store_plain(
        memory, [PlainMessage("1", "hr", "Ana", 1, "a"), PlainMessage("2", "hr", "Bob", 2, "b", private=True)]
    )
    store_plain(memory, [PlainMessage("3", "hr", "Cai", 3, "c"), PlainMessage("4", "all", "Dee", 4, "d")])
    readers = [
        name
        for name in ("Ana", "Bob", "Cai", "Dee")
        if "import:hr" in memory.private_audience([f"import:{name}"]).channels
    ]
    assert readers == ["Ana", "Bob", "Cai"]
    assert memory.channel_audience("import:all").channels == {"import:all"}


def test_only_a_finished_scan_moves_the_checkpoint(team):
    channels = team.memory.channels
    channels.save_scan_state(GENERAL, {"cursor": "x"})
    assert channels.scan_progress(GENERAL) == (None, {"cursor": "x"})
    channels.finish_scan(GENERAL, 5)
    assert channels.scan_progress(GENERAL) == (5, {})


def test_a_batch_is_stored_as_its_messages_would_be_one_by_one(team):
    root, gone = team.draft(ANA, "root"), team.say(ANA, "gone")
    team.memory.erasure.messages([gone.id])
    reply = team.draft(ANA, "reply", reply_to=root.id)
    deeper = team.draft(ANA, "deeper", reply_to=reply.id)
    batch = [root, reply, deeper, root, team.draft(ANA, " "), replace(root, id=gone.id)]
    outcomes = team.memory.capture.store_all([*batch, replace(reply, text="edited", revision=1)])
    later = [Outcome.DUPLICATE, Outcome.EMPTY, Outcome.ERASED, Outcome.EDITED]
    assert outcomes == [Outcome.STORED] * 3 + later
    stored = team.memory.db.rows("SELECT text, thread FROM messages ORDER BY seq")
    assert stored == [("root", None), ("deeper", root.id), ("edited", root.id)]
