from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.writer.runtime.server import HANG_UP, completion, endpoint_server
from writer.runtime.endpoint import ATTEMPTS, EndpointModel
from writer.runtime.prompt import ModelError, Preamble, Prompt, Reply, run_to_end

PROMPT = Prompt(Preamble("Be brief.", (("Hi", "Hello"),)), "Who waters the beans?")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("writer.runtime.endpoint.time", SimpleNamespace(sleep=lambda seconds: None))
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
        (completion("Ann waters", "length"), Reply("Ann", "waters", finished=False)),
        (completion("Annette waters them"), Reply(finished=False)),
        (completion(None), Reply(finished=False)),
    ],
)
def test_the_opening_is_read_from_free_text(server, response, reply):
    server.responses = [response]
    openings = dict.fromkeys(["skip", "Ann", "Ann Lee"], 0)
    assert ask(server.url, replace(PROMPT, openings=openings, final_openings=frozenset({"skip"}))) == reply
