import pytest

from memory.types import GROUP, Kind, Layer
from memory.writing.checks import possible_subjects
from tests.chats import chat
from tests.memory.notes import NOTES
from tests.scripted import ScriptedWriter
from writer.encoders.saliency import SaliencyFilter
from writer.notes.choosing import PRIOR_FLOOR
from writer.notes.prompts import NOTE
from writer.notes.vocabulary import SourceVocabulary
from writer.notes.writer import ModelWriter
from writer.runtime.local import LocalModel
from writer.runtime.prompt import Reply, run_to_end

CHAT = """
1 Ada: I think we should replace the paper rota with an app, it would save me hours
2 Bo ^1: hard no from me
3 Cy: anyone seen my umbrella?
4 Di: I heard Bo is moving to the Leeds office
5 Ada: Decided: the shop closes at 5 from 9 March
6 Cy: For the new people, our standing rule: bread is never discounted before 4pm
7 Di: haha thanks
"""


@pytest.fixture(scope="module")
def saliency():
    return SaliencyFilter()


@pytest.fixture
def writer_with(saliency):
    """A Writer whose model gives the reply whose key is in the message, and skips the rest."""

    def build(script):
        def complete(prompts):
            writer.prompts += prompts
            return [
                next(
                    (reply for key, reply in script.items() if key in one.text.splitlines()[-1]),
                    Reply("skip"),
                )
                for one in prompts
            ]

        writer = ModelWriter(complete, lambda: "scripted")
        writer.saliency, writer.prompts = saliency, []
        return writer

    return build


def heads(memory):
    return {chain[-1].from_ids[0]: chain[-1] for chain in memory.records.all(memory.operator_audience())}


def test_the_filter_holds_back_small_talk_and_suggests_the_owner(memory, writer_with):
    writer = writer_with({})
    chat(memory, CHAT, writer)
    suggested = [max(prompt.openings, key=prompt.openings.get) for prompt in writer.prompts]
    assert suggested == ["stance: Ada", "stance: Bo", "hearsay: Bo", "decision:", "norm:"]
    assert all(min(prompt.openings.values()) >= PRIOR_FLOOR for prompt in writer.prompts)


def test_records_reach_all_four_layers_and_a_terse_reply_cites_its_proposal(memory, writer_with):
    script = {
        "hard no": Reply("stance: Bo", "opposes replacing the paper rota with an app."),
        "Leeds": Reply("hearsay: Bo", "is moving to the Leeds office."),
        "Decided": Reply("decision:", "The shop closes at 5 from 9 March."),
        "standing rule": Reply("norm:", "Bread is never discounted before 4pm."),
    }
    chat(memory, CHAT, writer_with(script))
    assert {one.from_ids: (one.layer, one.owner_name, one.source_name) for one in heads(memory).values()} == {
        ("2", "1"): (Layer.CORE, "Bo", "Bo"),
        ("4",): (Layer.PROFILE, "Bo", "Di"),
        ("5",): (Layer.INTERACTION, "GROUP", "Ada"),
        ("6",): (Layer.INSIGHT, "GROUP", "Cy"),
    }


def test_the_model_can_overrule_the_filters_owner_and_kind(memory, writer_with):
    chat(
        memory,
        CHAT,
        writer_with({"Decided": Reply("commitment: Ada", "will close the shop at 5 from 9 March.")}),
    )
    assert [(one.owner_name, one.kind) for one in heads(memory).values()] == [("Ada", Kind.COMMITMENT)]


def test_vague_and_ungrounded_wording_is_never_stored(memory, writer_with):
    script = {
        "hard no": Reply("stance: Bo", "disagrees with it."),
        "Decided": Reply("decision:", "The shop closes at 7."),
    }
    chat(memory, CHAT, writer_with(script))
    quoted = [one.content.partition("”")[0] for one in heads(memory).values()]
    assert quoted == ["“hard no from me", "“Decided: the shop closes at 5 from 9 March"]


@pytest.mark.parametrize(
    "reply",
    [
        Reply("stance: Bo", "supports replacing the paper rota."),
        Reply("stance: Bo", "opposes the", finished=False),
    ],
)
def test_reversed_or_unsure_wording_gives_way_to_the_quote(memory, writer_with, reply):
    chat(memory, CHAT, writer_with({"hard no": reply}))
    assert heads(memory)["2"].content.startswith("“hard no from me”, after Ada's “I think we should replace")


@pytest.mark.parametrize("said", ["I'm with Bo on the rota", "same as bo, keep the paper rota"])
def test_siding_with_someone_is_quoted_since_the_model_did_not_see_their_side(memory, writer_with, said):
    writer = writer_with({said: Reply("stance: Cy", "supports replacing the paper rota.")})
    chat(memory, "\n".join([*CHAT.splitlines()[1:3], f"3 Cy ^1: {said}"]), writer)
    assert heads(memory)["3"].content.startswith(f"“{said}”")


@pytest.mark.parametrize(
    ("said", "wording", "quoted"),
    [
        ("I'll send the invoices before Friday", "will send the invoices on Friday", True),
        ("I'll send the invoices before then", "will send the invoices on 14 May", True),
        ("I'll run the front desk until 14 May", "will run the front desk on 14 May", True),
        ("I'll send the invoices before Friday", "will send the invoices by Friday", False),
        ("I'll send the invoices on Friday", "will send the invoices on Friday", False),
    ],
)
def test_a_deadline_worded_as_a_date_gives_way_to_the_quote(memory, writer_with, said, wording, quoted):
    chat(memory, f"1 Ada: {said}", writer_with({said: Reply("commitment: Ada", f" {wording}")}))
    [record] = heads(memory).values()
    assert ("“" in record.content) == quoted


def test_the_same_matter_moving_on_is_an_update_and_another_matter_is_not(memory, writer_with):
    script = {
        "on 9 May": Reply("decision:", "The spring fair is on 9 May."),
        "to 16 May": Reply("decision:", "The spring fair moves to 16 May."),
        "van": Reply("decision:", "The team leases an electric van."),
    }
    writer = writer_with(script)
    chat(
        memory,
        """1 Ada: Decided: the spring fair is on 9 May
        2 Ada +9d: Change of plan: the spring fair moves to 16 May
        3 Ada +18d: Decided: we lease an electric van""",
        writer,
    )
    assert {id_: bool(head.supersedes) for id_, head in heads(memory).items()} == {"2": True, "3": False}
    assert not any("9 May" in prompt.text for prompt in writer.prompts[1:] if prompt.preamble == NOTE)


def test_relative_dates_are_pinned_before_the_model_reads_them(memory, writer_with):
    writer = writer_with({"invoices": Reply("commitment: Bo", "will send the invoices by 3 March.")})
    chat(memory, "1 Bo: I'll take the invoices and send them by tomorrow", writer)
    assert "by 3 March" in writer.prompts[0].text
    assert heads(memory)["1"].content == "will send the invoices by 3 March"


def test_in_a_language_that_the_filter_does_not_know_the_model_decides_alone(memory, writer_with):
    writer = writer_with({"contra": Reply("stance: Bo", "está en contra de cerrar la tienda los domingos.")})
    chat(
        memory,
        """1 Ada: ¿alguien ha visto mi paraguas? creo que lo dejé en la cocina
        2 Bo: estoy en contra de cerrar la tienda los domingos""",
        writer,
    )
    assert [set(prompt.openings.values()) for prompt in writer.prompts] == [{0.0}, {0.0}]
    assert list(heads(memory)) == ["2"]


@pytest.mark.parametrize(
    ("text", "ended", "allowed"),
    [
        (" opposes replacing the rota", True, True),
        (" opposes the Grafa", False, True),
        (" opposes the Grafa", True, False),
        (" opposes the spreadsheet ", False, False),
        (" wants 12 ", False, False),
    ],
)
def test_decoding_is_kept_to_the_sources_words(text, ended, allowed):
    assert SourceVocabulary(["replace the rota with Grafana"])(text, ended) is allowed


def test_a_real_model_writes_records_whose_sources_are_right(memory, small_model, saliency):
    model = LocalModel(small_model)
    writer = ModelWriter(lambda prompts: run_to_end(model.steps(prompts)), lambda: model.name)
    writer.saliency = saliency
    chat(memory, CHAT, writer)
    model.close()
    speakers = {line.split()[0]: line.split()[1].rstrip(":") for line in CHAT.strip().splitlines()}
    written = heads(memory)
    assert len(written) >= 3 and not {"3", "7"} & set(written)
    assert all(
        record.source_name == speakers[id_] and record.model == model.name for id_, record in written.items()
    )


def test_everyday_words_cannot_pass_from_another_channel_into_a_record(memory, writer_with):
    plan = "wants to fire the whole sales team"
    chat(
        memory,
        "1 Ada: I want to fire the whole sales team",
        ScriptedWriter().on("fire", plan),
        "design",
    )
    chat(memory, "2 Ada +1d: I still want to do that with the team", ScriptedWriter().on("still", plan))
    assert list(heads(memory)) == ["1"]


@pytest.mark.parametrize(("owner", "kind"), [(GROUP, Kind.FACT), (None, Kind.FACT), ("Bo", Kind.OBSERVATION)])
def test_hearsay_on_health_is_not_recorded_under_any_owner(screened, owner, kind):
    writer = ScriptedWriter().on("cancer", "He has cancer", owner=owner, kind=kind)
    chat(screened, "1 Bo: hello\n2 Ada: Bo is out, he has cancer", writer)
    assert not screened.records.count(screened.operator_audience())
    assert "cancer" not in repr(writer.jobs)


def test_numbers_and_dates_shared_with_other_messages_are_not_taken_for_borrowed_words(memory):
    writer = ScriptedWriter().on("I want", "wants two approvals from mon 9th")
    chat(memory, "1 Ada: I want two approvals from mon 9th\n2 Bo: two approvals from mon 9th?", writer)
    assert list(heads(memory)) == ["1"]


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("Ana: he was very easy to work with", []),
        ("Ana, Bo: Cy is easy to work with", ["Cy"]),
        ("Ana, she is moving to Leeds", []),
        ("@Ana he is moving to Leeds", []),
        ("he is moving to Leeds, Ana", []),
        ("@Ana is moving to Leeds", ["Ana"]),
        ("Ana, Bo and I met in Leeds", ["Ana", "Bo"]),
    ],
)
def test_someone_who_is_only_addressed_is_no_subject_of_hearsay(memory, text, subjects):
    writer = ScriptedWriter()
    chat(memory, f"1 Ana: hi\n2 Bo: hi\n3 Cy: hi\n4 Di: {text}", writer)
    assert [person.name for person in possible_subjects(writer.jobs[0].items[-1])] == subjects


def test_a_reply_to_someone_in_a_thread_is_read_against_their_message_not_the_proposal(memory):
    writer = ScriptedWriter()
    chat(memory, "1 Ada: I want two approvals\n2 Colin ^1: would a bot count?\n3 Ada ^1: no Colin 😄", writer)
    assert [one.message.id for one in writer.jobs[0].items[-1].parents] == ["2"]


def test_each_passage_of_a_long_message_can_make_a_record(memory, writer_with):
    script = {
        "closes at 5": Reply("decision:", "The shop closes at 5 from 9 March."),
        "paper rota": Reply("decision:", "We drop the paper rota."),
    }
    text = f"Decided: the shop closes at 5 from 9 March.\\n\\n{NOTES}\\n\\nDecided: we drop the paper rota."
    chat(memory, f"1 Ada: {text}", writer_with(script))
    contents = [chain[-1].content for chain in memory.records.all(memory.operator_audience())]
    assert sorted(matter for one in contents for matter in script if matter in one) == sorted(script)
    assert len(contents) == 2
