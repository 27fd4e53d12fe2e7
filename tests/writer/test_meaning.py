"""Wording is checked for meaning, in records and replies alike."""

import pytest

from memory.errors import SaysoError
from memory.query.anchor import Anchor
from memory.query.answer import Answer, Statement
from tests.chats import chat
from writer.encoders.entailment import Entailment
from writer.notes.meaning import SURE, Claim, borne_out, shared_entailment
from writer.notes.writer import ModelWriter
from writer.runtime.prompt import Reply
from writer.runtime.trust import NO_TRUST, Skill
from writer.training.wordings import VALIDATION, Fault, pass_rates, written
from writer.wording.checks import checked

WORDING = frozenset({Skill.WORDING})
FAIR = [("Kai", "Decided: the fair is on 9 May")]


def recorded(memory, said, opening, wording, trust=NO_TRUST):
    writer = ModelWriter(lambda prompts: [Reply(opening, wording)] * len(prompts), str, None, lambda: trust)
    chat(memory, f"1 Ada: {said}", writer)
    [[record]] = memory.records.all(memory.operator_audience())
    return record.content


def stands(memory, said, question, sentence):
    chat(memory, f"1 Ada: {said}")
    [message] = memory.messages.get(memory.operator_audience(), ["1"]).values()
    answer = Answer(Anchor(question, question), evidence=[message])
    return checked(answer, sentence, [Statement(said, message, ("1",))]) is not None


def test_the_shipped_adapter_passes_many_faithful_wordings_and_few_others():
    faithful, unfaithful = pass_rates(shared_entailment(), written(VALIDATION)[::4], SURE)
    assert faithful >= 0.5 and unfaithful <= 0.05


def test_sarcasm_is_seldom_taken_literally():
    literal = [one.claim for one in written(VALIDATION) if one.fault is Fault.SARCASM]
    assert sum(map(borne_out, literal)) <= len(literal) / 6
    said = [("Ana", "oh great, thrilled to spend £19 a day on a train to sit on zoom calls")]
    assert not borne_out(Claim(said, "Ana is thrilled to spend £19 a day on a train"), trusted=True)


@pytest.mark.parametrize(
    ("said", "opening", "faithful", "unfaithful"),
    [
        (
            "The audit is on 25 July",
            "decision:",
            "The audit is on 25 July",
            "The audit is on the last day of July",
        ),
        (
            "SQS for me, because of the S3 archive",
            "stance: Ada",
            "prefers SQS because of the S3 archive",
            "prefers SQS over S3 archive",
        ),
        (
            "I'll paint the door on Friday",
            "commitment: Ada",
            "will paint the door on Friday",
            "painted the door on Friday",
        ),
        (
            "Keep the paper rota! An app won't work offline",
            "stance: Ada",
            "wants to keep the paper rota",
            "opposes keeping the paper rota",
        ),
    ],
)
@pytest.mark.parametrize("kept", [True, False])
def test_a_record_that_does_not_follow_is_quoted(memory, said, opening, faithful, unfaithful, kept):
    wording = faithful if kept else unfaithful
    assert recorded(memory, said, opening, wording) == (wording if kept else f"“{said}”")


def test_a_proposal_is_not_worded_as_a_decision(memory):
    said = "I think we should close the shop at 5"
    assert recorded(memory, said, "decision:", "The shop closes at 5") == f"“{said}”"


def test_a_trusted_model_is_quoted_over_if_it_surely_says_the_opposite(memory):
    said = "I am against closing the shop on Sundays"
    assert (
        recorded(memory, said, "stance: Ada", "supports closing the shop on Sundays", WORDING) == f"“{said}”"
    )


@pytest.mark.parametrize(("trust", "kept"), [(NO_TRUST, False), (WORDING, True)])
def test_in_another_language_only_a_trusted_models_wording_stands(memory, trust, kept):
    said, wording = "estoy en contra de cerrar la tienda los domingos", "está en contra de cerrar la tienda"
    assert recorded(memory, said, "stance: Ada", wording, trust) == (wording if kept else f"“{said}”")


def test_without_the_encoder_only_a_trusted_models_wording_stands(monkeypatch):
    def missing(self, pairs):
        raise SaysoError("Could not download it.")

    claim = Claim(FAIR, "The fair is on 9 May.")
    assert borne_out(claim)
    monkeypatch.setattr(Entailment, "judge", missing)
    assert not borne_out(claim)
    assert borne_out(claim, trusted=True)


def test_a_claim_is_checked_against_its_part_of_a_long_message():
    said = f"{'The chairs are stacked in the shed, behind the mower. ' * 80}\n\n{FAIR[0][1]}"
    assert borne_out(Claim([("Kai", said)], "The fair is on 9 May."))


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [("The fair is on 16 May.", True), ("Yes, the fair is on 16 May.", False), ("Yes.", False)],
)
def test_a_yes_must_answer_the_question_whatever_follows_it(memory, sentence, kept):
    said = "The fair is no longer on 9 May. It is on 16 May"
    assert stands(memory, said, "Is the fair on 9 May?", sentence) == kept
