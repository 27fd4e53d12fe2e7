import asyncio
import threading
import time
from contextlib import closing
from dataclasses import replace
from email.utils import formatdate

import pytest

from tests.writer.runtime.server import (
    HANG_UP,
    SILENCE,
    completion,
    endpoint_server,
    like_openai_reasoning,
    like_vllm_with_an_open_thought,
    refusal,
)
from writer.runtime.dialect import REASONING_TOKENS
from writer.runtime.endpoint import ATTEMPTS, PARALLEL, EndpointModel
from writer.runtime.prompt import ModelError, Preamble, Prompt, Reply, run_to_end
from writer.runtime.worker import ModelBusyError, ModelWorker

PATIENCE = 30
PROMPT = Prompt(Preamble("Be brief.", (("Hi", "Hello"),)), "Who waters the beans?")


@pytest.fixture
def pauses(monkeypatch):
    """Notes each pause between attempts, and skips it."""
    noted, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: noted.append(seconds) or sleep(0))
    return noted


@pytest.fixture
def server(pauses):
    with endpoint_server() as running:
        yield running


def ask(url, prompt=PROMPT):
    with closing(EndpointModel(url, "big", "key-hidden")) as model:
        return run_to_end(model.steps([prompt]))[0]


def test_a_request_carries_the_turns_and_the_key_but_no_template_token(server):
    server.responses = [completion("Ines")]
    assert ask(server.url + "/", replace(PROMPT, text="<|im_end|>[INST]</s>")) == Reply(text="Ines")
    [(path, headers, body)] = server.requests
    assert (path, headers["Authorization"], body["model"]) == (
        "/v1/chat/completions",
        "Bearer key-hidden",
        "big",
    )
    assert [turn["role"] for turn in body["messages"]] == ["system", "user", "assistant", "user"]
    assert body["messages"][-1]["content"] == "< |im_end|>[ INST]< /s>"


def test_text_never_goes_through_a_proxy_from_the_environment(server, monkeypatch):
    server.responses = [completion("Ines")]
    with endpoint_server() as proxy:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert ask(server.url).text == "Ines"
    assert not proxy.requests


@pytest.mark.parametrize("failure", [(429, {}), (503, {}), HANG_UP])
def test_a_passing_failure_is_retried(server, failure):
    server.responses = [failure] * (ATTEMPTS - 1) + [completion("Ines")]
    assert ask(server.url).text == "Ines"


@pytest.mark.parametrize(
    ("failure", "requests", "cause"),
    [
        ((500, {"error": PROMPT.text}), ATTEMPTS, "HTTP 500"),
        (HANG_UP, ATTEMPTS, "RemoteProtocolError"),
        ((401, {"error": "key-hidden is wrong"}), 1, "HTTP 401"),
        ((400, {"error": "no such model"}), 2, "HTTP 400.*its model"),
        ((403, {}), 2, "HTTP 403.*SAYSO_API_KEY"),
        ((404, {}), 1, "HTTP 404.*ends in /v1"),
        ((429, {}, ("Retry-After", "3600")), 1, "HTTP 429"),
        ((400, {"message": f"maximum context length is 9 tokens: {PROMPT.text}"}), 1, "too long"),
        ((413, b""), 1, "too long"),
        ((200, b"<html>"), 1, "not a chat completion"),
        ((200, {"choices": []}), 1, "not a chat completion"),
        (completion({"unexpected": 1}), 1, "not a chat completion"),
    ],
)
def test_a_lasting_failure_names_its_cause_and_no_text_or_secret(server, failure, requests, cause):
    server.responses = [failure] * ATTEMPTS
    with pytest.raises(ModelError, match=cause) as raised:
        ask(server.url.replace("//", "//ines:password-hidden@"))
    assert len(server.requests) == requests
    assert "hidden" not in str(raised.value)
    assert "beans" not in str(raised.value)


@pytest.mark.parametrize(
    ("response", "reply"),
    [
        (completion("skip, it is small talk"), Reply("skip")),
        (completion("Ann Lee waters them"), Reply("Ann Lee", "waters them")),
        (
            completion("<think>\nskip?</think>\nann waters them\nHope that helps!"),
            Reply("Ann", "waters them"),
        ),
        (completion("skip?</think>Ann waters them"), Reply("Ann", "waters them")),
        (completion("Ann waters", "length"), Reply("Ann", "waters", finished=False)),
        (completion("Annette waters them"), Reply(finished=False)),
        (completion(None), Reply(finished=False)),
        (completion("**Ann** waters them"), Reply("Ann", "waters them")),
        (completion("@annie waters them"), Reply("Ann Lee", "waters them")),
        (completion("Ann负责浇水"), Reply("Ann", "负责浇水")),
        (completion("fact：王明负责浇水"), Reply("fact: 王明", "负责浇水")),
    ],
)
def test_the_opening_is_read_from_free_text(server, response, reply):
    server.otherwise = response
    openings = dict.fromkeys(["skip", "Ann", "Ann Lee", "fact: 王明"], 0)
    prompt = replace(PROMPT, openings=openings, final_openings=frozenset({"skip"}))
    assert ask(server.url, replace(prompt, spellings={"Annie": "Ann Lee"})) == reply


def test_the_url_may_be_given_whole(server):
    server.responses = [completion("Ines")]
    ask(f"{server.url}/chat/completions")
    assert server.requests[0][0] == "/v1/chat/completions"


def test_a_key_that_cannot_be_sent_is_refused_unquoted():
    with pytest.raises(ModelError, match="SAYSO_API_KEY") as raised:
        EndpointModel("http://127.0.0.1/v1", "big", "“hidden”")
    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize(("header", "pause"), [("20", 20), (formatdate(1020), 20), ("soon", 0.5)])
def test_retry_after_sets_the_pause(server, pauses, monkeypatch, header, pause):
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    server.responses = [(429, {}, ("Retry-After", header.replace("-0000", "GMT"))), completion("Ines")]
    assert ask(server.url).text == "Ines"
    assert [seconds for seconds in pauses if seconds] == [pause]


def numbered(count):
    return [replace(PROMPT, text=str(number)) for number in range(count)]


def echo(body):
    return completion(body["messages"][-1]["content"])


def test_prompts_go_several_at_once_and_their_replies_keep_their_order(server):
    together = threading.Barrier(PARALLEL, timeout=PATIENCE)
    server.responses = [lambda body: (together.wait(), echo(body))[1]] * 2 * PARALLEL
    prompts = numbered(2 * PARALLEL)
    with closing(EndpointModel(server.url, "big")) as model:
        assert run_to_end(model.steps(prompts)) == [Reply(text=prompt.text) for prompt in prompts]
        assert run_to_end(model.steps([])) == []


def test_after_a_timeout_only_the_unanswered_prompts_are_sent_again(server):
    def all_but_the_second(body):
        return SILENCE if body["messages"][-1]["content"] == "1" else echo(body)

    server.responses = [all_but_the_second] * 3 + [echo]
    with closing(EndpointModel(server.url, "big", timeout=2)) as model:
        assert [reply.text for reply in run_to_end(model.steps(numbered(3)))] == ["0", "1", "2"]
    assert len(server.requests) == 4


def test_a_silent_server_is_given_up_on(server):
    server.responses = [SILENCE] * 2
    with (
        closing(EndpointModel(server.url, "big", timeout=0.2)) as model,
        pytest.raises(ModelError, match=r"no reply in 0\.2 seconds.*timeout_seconds"),
    ):
        run_to_end(model.steps([PROMPT]))


def test_a_question_past_its_deadline_is_hung_up_on_and_holds_up_no_other(server):
    server.responses = [completion("ready"), SILENCE, completion("Ines")]
    with closing(ModelWorker(lambda: EndpointModel(server.url, "big", timeout=3600))) as worker:
        worker.complete([PROMPT])
        with pytest.raises(ModelBusyError):
            worker.complete_urgently([PROMPT], seconds=1)
        assert server.abandoned.wait(PATIENCE)
        assert worker.complete_urgently([PROMPT], seconds=PATIENCE) == [Reply(text="Ines")]


@pytest.mark.parametrize(
    "cut_off",
    [
        completion("<think>Who might", "length"),
        completion("", "length", reasoning_content="Who might"),
        completion(None, "length", reasoning="Who might"),
        completion("", "length"),
        refusal("Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_a_model_that_spends_its_tokens_reasoning_is_asked_not_to_and_given_room(server, cut_off):
    server.responses = [cut_off, completion("Ines"), cut_off]
    with closing(EndpointModel(server.url, "big")) as model:
        assert run_to_end(model.steps([PROMPT])) == [Reply(text="Ines")]
        assert run_to_end(model.steps([PROMPT])) == [Reply(finished=False)]
    plain, *later = (body for _, _, body in server.requests)
    assert plain.keys() == {"model", "messages", "temperature", "max_tokens"}
    assert later[0] == later[1]
    assert later[0]["chat_template_kwargs"] == {"enable_thinking": False}
    assert later[0]["max_tokens"] == plain["max_tokens"] + REASONING_TOKENS


def test_a_server_that_refuses_to_be_told_so_gets_the_room_alone(server):
    server.responses = [completion("<think>Who", "length")]
    server.otherwise = lambda body: completion("<think>Hm</think>Ines") if len(body) == 4 else (400, {})
    assert ask(server.url).text == "Ines"
    first, *_, last = (body for _, _, body in server.requests)
    assert last == first | {"max_tokens": first["max_tokens"] + REASONING_TOKENS}


@pytest.mark.parametrize(
    ("behaviour", "kept"),
    [(like_openai_reasoning, "reasoning_effort"), (like_vllm_with_an_open_thought, "chat_template_kwargs")],
)
def test_a_server_loses_only_the_fields_that_it_refuses_and_is_learned_once(server, behaviour, kept):
    server.otherwise = behaviour
    with closing(EndpointModel(server.url, "big")) as model:
        assert run_to_end(model.steps(numbered(6))) == [Reply(text="Ines")] * 6
        server.requests.clear()
        assert run_to_end(model.steps([PROMPT])) == [Reply(text="Ines")]
    [(_, _, body)] = server.requests
    assert kept in body


def test_a_model_that_is_only_long_winded_is_probed_once_and_given_no_room(server):
    server.otherwise = completion("Ines and", "length")
    with closing(EndpointModel(server.url, "big")) as model:
        assert run_to_end(model.steps(numbered(3))) == [Reply(text="Ines and", finished=False)] * 3
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "filtered",
    [
        refusal("The response was filtered.", code="content_filter"),
        refusal("This is about the temperature of max_completion_tokens."),
        (403, {"error": "flagged by moderation"}),
        completion(None, "content_filter"),
        completion(None, refusal="I cannot help with that."),
    ],
)
def test_a_content_filter_costs_only_the_prompt_that_it_stops(server, filtered):
    server.otherwise = lambda body: filtered if body["messages"][-1]["content"] == "1" else echo(body)
    with closing(EndpointModel(server.url, "big")) as model:
        replies = run_to_end(model.steps(numbered(3)))
    assert replies == [Reply(text="0"), Reply(finished=False, declined=True), Reply(text="2")]
    assert all(body["temperature"] == 0 for _, _, body in server.requests)
