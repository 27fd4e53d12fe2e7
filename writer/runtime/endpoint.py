"""A model behind an OpenAI-compatible endpoint, such as llama-server, Ollama or vLLM."""

import re
import time
from collections.abc import Sequence

import httpx

from writer.runtime.prompt import ModelError, Prompt, Reply, Steps, defuse

ATTEMPTS = 3
_REASONING = re.compile(r"<think>.*?</think>", re.DOTALL)


class EndpointModel:
    """Endpoints take no priors, so the model's own choice of opening stands."""

    def __init__(self, url: str, name: str, api_key: str | None = None, timeout: float = 60) -> None:
        self.name = name
        self._url = url.rstrip("/") + "/chat/completions"
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        # Message text goes to the configured host alone, never through a proxy from the environment.
        self._client = httpx.Client(headers=headers, timeout=timeout, trust_env=False)

    def steps(self, prompts: Sequence[Prompt]) -> Steps:
        replies = []
        for prompt in prompts:
            replies.append(_to_reply(prompt, *self._request(prompt)))
            yield
        return replies

    def close(self) -> None:
        self._client.close()

    def _request(self, prompt: Prompt) -> tuple[str, bool]:
        body = {
            "model": self.name,
            "messages": prompt.preamble.turns(defuse(prompt.text)),
            "temperature": 0,
            "max_tokens": prompt.max_tokens + 16,
        }
        problem = ""
        for attempt in range(ATTEMPTS):
            time.sleep(attempt * 0.5)
            try:
                response = self._client.post(self._url, json=body)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = type(error).__name__
                continue
            if response.is_success:
                try:
                    choice = response.json()["choices"][0]
                    text = _REASONING.sub("", choice["message"]["content"] or "")
                    return text, choice.get("finish_reason") != "length"
                except (ValueError, LookupError, TypeError):
                    problem = "its reply is not a chat completion"
                    break
            problem = f"HTTP {response.status_code}"
            if response.status_code != httpx.codes.TOO_MANY_REQUESTS and not response.is_server_error:
                break
        host = self._url.split("@")[-1]  # A URL can carry a password.
        raise ModelError(f"The endpoint {host} failed ({problem}). Check its url, model and API key.")


def _to_reply(prompt: Prompt, text: str, finished: bool) -> Reply:
    text = text.strip()
    if prompt.grammar and "\n" in text:
        text, finished = text.splitlines()[0], True
    if not prompt.openings:
        return Reply(text=text, finished=finished)
    for opening in sorted(prompt.openings, key=len, reverse=True):
        if re.match(re.escape(opening) + r"(?!(?<=\w)\w)", text, re.IGNORECASE):
            if opening in prompt.final_openings:
                return Reply(opening)
            return Reply(opening, text[len(opening) :].strip(), finished)
    return Reply(finished=False)
