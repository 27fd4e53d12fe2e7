"""The Writer behind an endpoint, which writes as it likes."""

from contextlib import closing

import pytest

from memory.chat.plain import PlainMessage, store_plain
from memory.writing.loop import write_all
from tests.writer.runtime.server import completion, endpoint_server, refusal
from writer.encoders.saliency import WEIGHTS
from writer.notes.writer import ModelWriter
from writer.runtime.endpoint import EndpointModel
from writer.runtime.trust import NO_TRUST, Skill
from writer.runtime.worker import ModelWorker

OVEN = "I think we should buy a bigger oven, it would save us hours"
FILTERED = refusal("The response was filtered.", code="content_filter")


@pytest.fixture
def written(memory):
    """Each line is a speaker, their message, and the endpoint's response to it."""

    def written(*lines, filter_path=None, trust=NO_TRUST):
        def respond(body):
            last = body["messages"][-1]["content"].splitlines()[-1]
            found = next((response for _, text, response in lines if text in last), "skip")
            return completion(found) if isinstance(found, str) else found

        messages = (PlainMessage(str(at), "shop", one[0], 1.7e9 + at, one[1]) for at, one in enumerate(lines))
        store_plain(memory, list(messages))
        with (
            endpoint_server() as server,
            closing(ModelWorker(lambda: EndpointModel(server.url, "big"))) as model,
        ):
            server.otherwise = respond
            writer = ModelWriter(model.complete, model.model_name, filter_path, lambda: trust)
            tallies = list(write_all(memory, writer))
        records = [chain[-1] for chain in memory.records.all(memory.operator_audience())]
        return {one.owner_name: one.content for one in records}, sum(one.refused.total() for one in tallies)

    return written


def test_a_note_may_use_the_name_that_the_message_used(written):
    assert written(
        ("Bea Almeida", "hello all", "skip"),
        ("José Ruiz", "I want a bigger oven", "stance: Jose wants a bigger oven."),
        ("kai.tan", "I heard Bea is moving to Leeds", "hearsay: Bea is moving to Leeds."),
    ) == ({"José Ruiz": "wants a bigger oven", "Bea Almeida": "is moving to Leeds"}, 0)


def test_chinese_needs_no_space_after_the_name(written):
    line = ("王明", "我支持周日关门休息", "stance: 王明支持周日关门休息")
    assert written(line, trust=frozenset({Skill.WORDING})) == ({"王明": "支持周日关门休息"}, 0)


def test_a_name_that_could_be_someone_elses_is_not_taken_for_the_speakers(written):
    assert written(
        ("Ana Ruiz", "hello all", "skip"),
        ("Ana Lee", "Ana Ruiz wants a bigger oven", "stance: Ana Ruiz wants a bigger oven."),
    ) == ({}, 1)


@pytest.mark.parametrize("response", [FILTERED, "Here is your note!"])
@pytest.mark.parametrize(
    ("filter_path", "kept", "dropped"),
    [(WEIGHTS, {"Bo": "“I am against closing on Sundays”"}, 0), (None, {}, 1)],
)
def test_a_message_with_no_usable_reply_is_quoted_or_else_reported(
    written, response, filter_path, kept, dropped
):
    assert written(
        ("Bo", "I am against closing on Sundays", response),
        ("Ada", OVEN, "stance: Ada wants a bigger oven."),
        filter_path=filter_path,
        trust=frozenset({Skill.WORDING}),
    ) == ({"Ada": "wants a bigger oven"} | kept, dropped)


def test_a_model_that_only_reasons_fails_its_segment(written, memory):
    assert written(("Ada", OVEN, completion("", "length")), filter_path=WEIGHTS) == ({}, 0)
    assert memory.segments.count_failed(memory.operator_audience()) == 1
