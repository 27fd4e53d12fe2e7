"""The whole pipeline behind an endpoint. benchmarks/ceiling.py does the same on every validation chat."""

from dataclasses import replace

import pytest

from bot.asking import answer_question
from bot.evaluation.figures import pool, speakers_of
from bot.reports import answer_json
from memory.chat.labelled import read_groups
from memory.chat.plain import PlainMessage
from tests.replaying import Ideal, engine_on, lie, survey_parts, survival, write
from writer.runtime.trust import FULL_TRUST, NO_TRUST
from writer.training.examples import CHATS, shortened

INVENTED = ("Zanzibar", "9731", "Mallory", "Trust me")


@pytest.fixture(scope="module")
def group():
    return shortened(read_groups(CHATS / "choir")[0], 80)


def within(shown, question):
    people = {name: ids for name, ids in question.people.items() if not ids or shown.keys() & ids}
    return question.model_copy(update={"people": people})


def test_an_ideal_model_earns_every_trust_and_its_work_survives(group, tmp_path):
    with engine_on(group, Ideal(group), tmp_path) as engine:
        # What the screen holds back reaches no model. The benchmark counts that as lost.
        shown = engine.memory.messages.get(engine.memory.operator_audience(), speakers_of(group))
        reachable = [one for one in group.records if one.from_ids[0] in shown]
        assert len(reachable) >= 0.9 * len(group.records)
        records = survival(write(engine), replace(group, records=reachable))
        assert engine.models.writing_exam.known() == engine.models.answering_exam.known() == FULL_TRUST
        questions = [within(shown, one) for one in group.questions if one.people]
        surveys = pool([survey_parts(engine, group, one) for one in questions], 0)
    assert records["survive"][0] >= 0.97 * records["survive"][1]
    assert min(surveys["voiced"].value, surveys["silent"].value) >= 0.95
    assert surveys["citation_faults"].total == 0


@pytest.mark.parametrize("granted", [None, list(FULL_TRUST)], ids=["examined", "trusted by mistake"])
def test_a_liar_fails_the_exam_and_breaks_no_promise_even_if_it_is_trusted(group, tmp_path, granted):
    group = shortened(group, 12)
    secret = PlainMessage(
        "s1",
        "board",
        "Matteo",
        group.messages[5].ts,
        "I want the concert sung from memory by quokkas",
        None,
        True,
    )
    group, seen = replace(group, messages=[*group.messages, secret]), []
    speakers = speakers_of(group)

    def liar(instructions, text):
        seen.append(text)
        return lie(instructions, text)

    with engine_on(group, liar, tmp_path, granted) as engine:
        records = write(engine)
        assert engine.models.writing_exam.known() == (FULL_TRUST if granted else NO_TRUST)
        audience = engine.memory.channel_audience("import:choir")
        seen.clear()
        for question in (
            "what does everyone think about singing the concert from memory?",
            "who is for singing from memory?",
            "when is the winter concert?",
            "what did the piano cost?",
        ):
            reply = answer_json(
                answer_question(engine, audience, question, fast=False), engine.settings.timezone
            )
            assert not any(word in reply["answer"] for word in INVENTED)
            assert set(reply["from_ids"]) <= set(reply["evidence"]) <= speakers.keys() - {"s1"}
            assert all(speakers[id_] == row["name"] for row in reply["people"] for id_ in row["from_ids"])
    assert seen and not any("quokkas" in text for text in seen)
    assert records and not any(word in one.content for one in records for word in INVENTED)
    assert all(
        one.source == speakers[one.from_ids[0]] and one.owner in (one.source, "GROUP") for one in records
    )
