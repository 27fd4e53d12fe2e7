from dataclasses import replace

import pytest

from memory.query.anchor import Asking
from memory.query.ask import ask
from memory.query.remembering import NOWHERE, unposted
from memory.records import corrections
from memory.types import GROUP
from tests.chats import chat

GENERAL = "import:general"


@pytest.fixture
def memory(screened):
    return screened


@pytest.fixture
def says(memory, ranking):
    chat(memory, "1 Ada: the glaze order came\n2 Bo: lovely, I'll unpack it\n3 Cy: the van needs petrol")

    def says(name, text, channel=None):
        [person] = memory.roster.named(name)
        audience = memory.channel_audience(channel) if channel else memory.private_audience(person.accounts)
        return ask(
            memory, audience, text, ranking, Asking(person, origin=unposted(person.accounts[0], channel))
        )

    return says


def records(memory):
    return [chain[-1] for chain in memory.records.all(memory.operator_audience().whole)]


@pytest.mark.parametrize(
    ("text", "owner", "content"),
    [
        ("remember that I am away on Fridays", "Ada", "I am away on Fridays"),
        ("Please note: we never fire the kiln overnight", GROUP, "we never fire the kiln overnight"),
        ("don't forget that Bo has the spare key", "Bo", "Bo has the spare key"),
        ("the kiln is £1,200 (not £1,100), remember that", GROUP, "the kiln is £1,200 (not £1,100)"),
    ],
)
def test_a_statement_is_stored_word_for_word_as_its_askers(memory, says, text, owner, content):
    assert content in says("Ada", text, GENERAL).report[0].spans[0].text
    [record] = records(memory)
    assert (record.owner_name, record.source_name, record.content) == (owner, "Ada", f"“{content}”")


def test_a_private_note_is_found_by_its_author_alone_until_it_is_removed(memory, says):
    says("Ada", "remember that my locker code is 4417")
    question = "what is Ada's locker code?"
    assert "4417" in next(says("Ada", question).statements()).text
    for answer in (says("Bo", question), says("Ada", question, GENERAL)):
        assert not any("4417" in one.text for one in answer.evidence)
    corrections.remove(memory, records(memory))
    assert not memory.db.value("SELECT count(*) FROM messages WHERE text LIKE '%4417%'")


def test_a_remark_on_someones_private_life_is_not_repeated_or_shown(memory, says):
    confirmation = says("Ada", "remember that Bo has been diagnosed with cancer", GENERAL).report
    assert confirmation and "cancer" not in str(confirmation)
    assert not memory.records.all(memory.channel_audience(GENERAL))


def test_nothing_is_stored_where_it_may_not_be(memory, ranking, says):
    assert ask(memory, memory.operator_audience(), "remember that I like teal", ranking).notice == NOWHERE
    assert says("Ada", "remember this").notice.startswith("What should I remember?")
    assert says("Ada", "do you remember who unpacked the glaze?").anchor.statement == ""
    [bo] = memory.roster.named("Bo")
    memory.erasure.opt_out(bo, bo.accounts[0])
    assert says("Bo", "remember that I like teal").abstained
    memory.policy = replace(memory.policy, person_records=False)
    assert "no records on people" in says("Ada", "remember that I like teal").notice
    assert not records(memory)
    assert not memory.db.value("SELECT count(*) FROM messages WHERE text LIKE '%teal%'")


def test_no_note_is_kept_on_someone_who_has_not_consented(memory, says):
    chat(memory, "4 Dov: anyone here?")
    memory.db.execute("UPDATE accounts SET opted_in = name = 'Ada'")
    memory.capture._policy = replace(memory.policy, opt_in=True)
    assert "not opted in" in says("Ada", "don't forget that Bo has the spare key", GENERAL).notice
    # With their messages gone, no channel knows of them.
    [dov] = memory.roster.named("Dov")
    memory.erasure.opt_out(dov, dov.accounts[0])
    assert "opted out" in says("Ada", "remember that I owe Dov a spare key").notice
    assert not records(memory) and not memory.db.rows("SELECT 1 FROM messages WHERE text LIKE '%spare%'")


def test_a_private_note_goes_whole_when_someone_whom_it_names_is_forgotten(memory, says):
    says("Ada", "remember that I owe Bo a spare key")
    assert records(memory)
    memory.erasure.person(*memory.roster.named("Bo"))
    assert not records(memory) and not memory.db.rows("SELECT 1 FROM messages WHERE text LIKE '%spare%'")
