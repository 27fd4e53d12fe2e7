"""What an untrusted model is asked, and what is recorded without it, with the shipped small models."""

import pytest

from memory.chat.labelled import read_groups
from memory.discussions.annotating import annotate_all
from memory.records.scoring import as_ideal, match_records
from memory.writing.loop import write_all
from tests.chats import chat
from writer.notes.prompts import NOTE
from writer.notes.writer import ModelWriter
from writer.runtime.prompt import Reply
from writer.runtime.trust import NO_TRUST, Skill
from writer.training.examples import CHATS, shortened, throwaway_store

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
