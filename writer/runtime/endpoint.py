"""A model behind an OpenAI-compatible endpoint, such as llama-server, Ollama or vLLM."""

import asyncio
import logging
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from writer.runtime.completions import Completion
from writer.runtime.dialect import REASONING_TOKENS, Dialect
from writer.runtime.prompt import ModelError, Prompt, Reply, Steps
from writer.runtime.trial import TRIAL

logger = logging.getLogger(__name__)

ATTEMPTS = 3
PAUSE_SECONDS = 0.5
PARALLEL = 4
STEP_SECONDS = 0.1
REFUSALS = (400, 403, 422, 451)  # Of one of a request's fields, of its text, or of every request.
_TOO_LONG = re.compile(r"context.(size|length|window)|maximum model length", re.IGNORECASE)
_OUT_OF_TOKENS = "output limit was reached"  # One of OpenAI's ways to cut a reasoning model off.
_CHECK_URL = "Check its url, which usually ends in /v1, and its model."


class EndpointModel:
    """Endpoints take no priors, so the model's own choice of opening stands."""

    def __init__(
        self,
        url: str,
        name: str,
        api_key: str | None = None,
        timeout: float = 60,
        key_name: str = "SAYSO_API_KEY",
    ) -> None:
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise ModelError(f"{key_name} holds a character that no key has. Copy it again.")
        self.name, self._timeout = name, timeout
        self._hints = dict.fromkeys((401, 403), f"Check {key_name}.") | {429: "It is limiting requests."}
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._dialect, self._probing = Dialect(), asyncio.Lock()
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        # Message text goes to the configured host alone, never through a proxy from the environment.
        self._client = httpx.AsyncClient(headers=headers, timeout=None, trust_env=False)
        # Unlike a blocking request, one on an event loop can be dropped, which frees the server too.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="endpoint", daemon=True)
        self._thread.start()

    def steps(self, prompts: Sequence[Prompt]) -> Steps:
        """It pauses often, so that a caller past its deadline can close it and so hang up."""
        replies = asyncio.run_coroutine_threadsafe(self._complete(prompts), self._loop)
        try:
            while not wait([replies], STEP_SECONDS).done:
                yield
            return replies.result()
        finally:
            replies.cancel()

    def close(self) -> None:
        if not self._loop.is_closed():
            asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _hang_up(self) -> None:
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await self._client.aclose()

    async def _complete(self, prompts: Sequence[Prompt]) -> list[Reply]:
        replies: dict[int, Reply] = {}

        async def work_through(waiting: list[int]) -> None:
            while waiting:
                index = waiting.pop(0)
                replies[index] = await self._reply(prompts[index])

        # A server that is too slow for several prompts at once may still manage one.
        for width in (PARALLEL, 1):
            waiting = [index for index in range(len(prompts)) if index not in replies]
            lanes = [asyncio.create_task(work_through(waiting)) for _ in range(width)]
            try:
                with suppress(TimeoutError):
                    await asyncio.gather(*lanes)
                    return [replies[index] for index in range(len(prompts))]
            finally:
                for lane in lanes:
                    lane.cancel()
        raise self._error(f"no reply in {self._timeout:g} seconds", "Raise its timeout_seconds.")

    async def _reply(self, prompt: Prompt) -> Reply:
        dialect = self._dialect
        body, had_room = dialect.body(self.name, prompt), dialect.reasons
        completion = self._read(await self._post(body))
        if completion is None:
            await self._probe(replace(TRIAL, preamble=prompt.preamble))
        elif not completion.finished and not dialect.reasons:
            if completion.reasoned:
                dialect.reasons = True
            elif dialect.reasons is None:
                # Inside a <think> that the template opened, reasoning looks like any text until it ends.
                await self._probe(replace(TRIAL, max_tokens=REASONING_TOKENS), of_reasoning=True)
        unanswered = completion is None or not completion.finished
        if unanswered and dialect.body(self.name, prompt) != body:
            return await self._reply(prompt)
        if completion is None or completion.declined:
            logger.warning("%s declined one prompt, and takes others. It may filter content.", self.name)
            return Completion(declined=True).to_reply(prompt)
        if had_room and not completion.finished:
            logger.warning("%s ran out of tokens. If it reasons, turn that off on its server.", self.name)
            return Reply(finished=False)
        return completion.to_reply(prompt)

    async def _probe(self, harmless: Prompt, *, of_reasoning: bool = False) -> None:
        """Adapt until the server takes a prompt that holds no message. If it never does, that is an error."""
        dialect = self._dialect
        async with self._probing:
            if of_reasoning and dialect.reasons is not None:
                return
            while True:
                response = await self._post(dialect.body(self.name, harmless))
                if completion := self._read(response):
                    break
                if not dialect.give_way(response.text):
                    raise self._failure(response)
            if of_reasoning:
                dialect.reasons = dialect.reasons or completion.reasoned

    def _read(self, response: httpx.Response) -> Completion | None:
        """None if the request was refused."""
        if response.is_client_error and (response.status_code == 413 or _TOO_LONG.search(response.text)):
            raise self._error("the prompt is too long for it", "Give its model a larger context.")
        if response.status_code in REFUSALS:
            return Completion(reasoned=True) if _OUT_OF_TOKENS in response.text else None
        if not response.is_success:
            raise self._failure(response)
        try:
            return Completion.of(response.json()["choices"][0])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._error("its reply is not a chat completion", _CHECK_URL) from None

    def _failure(self, response: httpx.Response) -> ModelError:
        advice = "See its log." if response.is_server_error else _CHECK_URL
        return self._error(f"HTTP {response.status_code}", self._hints.get(response.status_code, advice))

    async def _post(self, body: dict[str, Any]) -> httpx.Response:
        """The first response that is not a passing failure, or else the last."""
        for attempt in range(1, ATTEMPTS + 1):
            pause = attempt * PAUSE_SECONDS
            try:
                async with asyncio.timeout(self._timeout):
                    response = await self._client.post(self._url, json=body)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = type(error).__name__
            else:
                pause = max(pause, asked := _retry_after(response))
                passing = response.status_code in (408, 429) or response.is_server_error
                if not passing or attempt == ATTEMPTS or asked > self._timeout:
                    return response
            if attempt < ATTEMPTS:
                await asyncio.sleep(pause)
        raise self._error(problem, "Check its url, and that it is running.")

    def _error(self, problem: str, advice: str) -> ModelError:
        host = self._url.split("@")[-1]  # A URL can carry a password.
        return ModelError(f"The endpoint {host} failed ({problem}). {advice}")


def _retry_after(response: httpx.Response) -> float:
    """The header holds either seconds or a date."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0
