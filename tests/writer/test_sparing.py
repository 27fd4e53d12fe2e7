"""What an untrusted model is asked, and what is recorded without it, with the shipped small models."""

from statistics import mean

import pytest

from memory.chat.labelled import read_groups
from memory.chat.plain import PlainMessage, store_plain
from memory.discussions.annotating import annotate_all
from memory.records.scoring import as_ideal, match_records
from memory.writing.loop import write_all
from memory.writing.prepare import prepare
from tests.chats import chat
from writer.encoders.labels import KINDS, Label
from writer.notes.prompts import NOTE
from writer.notes.quoting import quotes
from writer.notes.writer import ModelWriter
from writer.runtime.prompt import Reply
from writer.runtime.trust import NO_TRUST, Skill
from writer.training.examples import CHATS, shortened, throwaway_store
from writer.training.implied import implied_labels

THREAD = """
1 Ada: I think we should replace the paper rota with an app
2 Bo ^1: yes please, fully agree
3 Cy ^1: I would rather not, since half of us have no smartphone and the signal in the stock room is hopeless
4 Di: anyone seen my umbrella?
5 Ada: Decided: the shop closes at 5 from 9 March
"""


def write(memory, annotator, wording=None, trust=NO_TRUST):
    """The prompts and the records. The model follows the filter, and gives up unless it has a wording."""
    asked = []

    def complete(prompts):
        asked.extend(prompts)
        openings = [max(one.openings, key=one.openings.get, default="") for one in prompts]
        return [Reply(one, wording or "", finished=bool(wording)) for one in openings]

    sum(annotate_all(memory, annotator))
    list(write_all(memory, ModelWriter(complete, str, trust=lambda: trust)))
    return asked, [one for chain in memory.records.all(memory.operator_audience()) for one in chain]


def test_only_a_short_plain_reply_is_worded_and_the_rest_is_quoted_at_once(memory, annotator, monkeypatch):
    monkeypatch.setattr("writer.notes.writer.borne_out", lambda claim, trusted: claim.plain)
    chat(memory, THREAD)
    [prompt], records = write(memory, annotator, "supports replacing the paper rota with an app.")
    assert prompt.text.endswith('Bo replies: "yes please, fully agree"')
    found = {one.from_ids: one.content for one in records}
    assert found.pop(("3", "1")).endswith(
        "”, after Ada's “I think we should replace the paper rota with an app”"
    )
    assert found == {
        ("1",): "“I think we should replace the paper rota with an app”",
        ("2", "1"): "supports replacing the paper rota with an app",
        ("5",): "“Decided: the shop closes at 5 from 9 March”",
    }


@pytest.mark.parametrize(("skills", "count"), [({Skill.WORDING}, 4), ({Skill.WORDING, Skill.LABELLING}, 5)])
def test_a_trusted_model_is_spared_nothing(memory, annotator, skills, count):
    chat(memory, THREAD)
    asked, _ = write(memory, annotator, trust=frozenset(skills))
    assert sum(one.preamble == NOTE for one in asked) == count


def test_a_quote_that_cannot_be_given_its_topic_is_no_record(memory, annotator):
    chat(memory, "1 Ada: morning\n2 Bo: I really think it is a bad idea, we should not do that")
    assert write(memory, annotator)[1] == []


def test_the_shipped_scorers_find_the_records_of_a_validation_team_with_few_prompts(embedder, annotator):
    team = shortened(read_groups(CHATS / "restaurant")[0], 70)
    with throwaway_store(team, embedder) as memory:
        asked, records = write(memory, annotator)
    counts = match_records(list(map(as_ideal, records)), team.records)
    assert 2 * counts.matched / (counts.written + counts.ideal) >= 0.8
    assert 0 < len(asked) <= counts.written / 3


def test_the_shipped_scorers_find_the_views_and_decisions_of_a_chat_in_another_voice(embedder, annotator):
    team = shortened(whole := read_groups(CHATS / "thread-oakline-joinery")[0], 70)
    with throwaway_store(team, embedder) as memory:
        kinds = {one.from_ids[0]: one.kind for one in write(memory, annotator)[1]}
    shown = {one.id for one in team.messages}
    implied = {id_: label for id_, label in implied_labels(whole).items() if id_ in shown}
    wanted = [kinds.get(id_) == KINDS[label] for id_, label in implied.items() if label is not Label.SKIP]
    assert mean(wanted) >= 0.55
    assert mean(id_ in kinds for id_, label in implied.items() if label is Label.SKIP) <= 0.15


@pytest.mark.parametrize(("times", "live"), [([0] * 6 + [60] * 6, True), (range(0, 7200, 600), False)])
def test_a_meeting_is_live_even_if_its_log_gives_only_the_minute(memory, times, live):
    store_plain(
        memory, [PlainMessage(str(at), "dev", "Ada", ts, f"point {at}") for at, ts in enumerate(times)]
    )
    memory.segments.close_ready()
    job = prepare(memory, memory.segments.next())
    assert len(job.items) == 12 and job.is_live is live


def test_a_long_message_is_quoted_from_its_start_and_a_short_reply_shows_more_of_it(memory):
    first = (
        "The rota app crashed twice on Monday and lost the whole of the weekend's shifts for the stock room."
    )
    second = "Nobody at the supplier answered the phone until Wednesday, and then they blamed our old router."
    third = "So I say that we go back to the paper rota, and ask them for every penny of the licence fee."
    chat(memory, f"1 Ada: {first} {second} {third}\n2 Ada: {first} {third}\n3 Bo ^2: yes please")
    memory.segments.close_ready()
    long, _, reply = prepare(memory, memory.segments.next()).items
    assert quotes(long)[0].text == f"“{first} {second} …”"
    assert quotes(reply)[1].text == f"“yes please”, after Ada's “{first} {third}”"
