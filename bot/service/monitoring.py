"""/health and /metrics. Neither holds a name or any text, and neither asks for a password."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus

from aiohttp import web
from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from bot.chat.assistant import Assistant
from bot.chat.feedback import RATINGS
from bot.failures import log_failure
from bot.service import latencies
from memory.errors import SaysoError

logger = logging.getLogger(__name__)

FAILED_IN_A_ROW = 3


@dataclass(frozen=True, eq=False)  # A registry hashes its collectors.
class Vitals(Collector):
    connected: dict[str, bool]
    stalled: bool
    writer_lag: float
    live_writer_lag: float
    waiting: int
    failed_segments: int
    embedder_lag: float
    unembedded: int
    unannotated: int
    failed_messages: int

    @property
    def problems(self) -> list[str]:
        down = [f"{name} is disconnected" for name, connected in self.connected.items() if not connected]
        return [*down, "the Writer has stalled"] if self.stalled else down

    def collect(self) -> Iterator[Metric]:
        for name, value, meaning in (
            ("healthy", not self.problems, "Whether /health passes."),
            ("writer_stalled", self.stalled, "Whether segments wait and none is being finished."),
            ("writer_lag_seconds", self.writer_lag, "The longest that a closed segment has waited."),
            ("writer_live_lag_seconds", self.live_writer_lag, "The same, without the backlog."),
            ("writer_waiting_messages", self.waiting, "Messages that the Writer has yet to see."),
            ("writer_failed_segments", self.failed_segments, "Segments set aside after repeated failures."),
            ("embedder_lag_seconds", self.embedder_lag, "Time since the embedder was last level."),
            ("embedder_waiting_messages", self.unembedded, "Messages that have no vector yet."),
            ("annotator_waiting_messages", self.unannotated, "Messages that the annotator has yet to read."),
            (
                "annotator_failed_messages",
                self.failed_messages,
                "Messages set aside after repeated failures.",
            ),
        ):
            yield GaugeMetricFamily(f"sayso_{name}", meaning, float(value))
        platforms = GaugeMetricFamily(
            "sayso_platform_connected", "Whether the platform's events arrive.", labels=["platform"]
        )
        for name, connected in self.connected.items():
            platforms.add_metric([name], float(connected))
        yield platforms


class Monitor:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._settings = assistant, assistant.engine.settings.monitoring
        self._started = self._embedder_level_at = time.time()

    def embedder_is_level(self) -> None:
        self._embedder_level_at = time.time()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        host, port = self._settings.host, self._settings.port
        if port is None:
            yield
            return
        app = web.Application()
        app.add_routes([web.get("/health", self._health), web.get("/metrics", self._metrics)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except (OSError, ValueError) as error:
                number = getattr(error, "errno", None) or 0
                raise SaysoError(
                    f"Cannot listen on {host}, port {port}: "
                    f"{os.strerror(number) if number > 0 else 'no such host'}. "
                    "Check monitoring.host and monitoring.port."
                ) from None
            logger.info("/health and /metrics are on %s, port %d.", host, port)
            yield
        finally:
            await runner.cleanup()

    async def _health(self, request: web.Request) -> web.Response:
        vitals = await self._vitals()
        problems = vitals.problems if vitals else ["the database cannot be read"]
        status = HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK
        return web.json_response({"healthy": not problems, "problems": problems}, status=status)

    async def _metrics(self, request: web.Request) -> web.Response:
        if (vitals := await self._vitals()) is None:
            raise web.HTTPServiceUnavailable(text="The database cannot be read.")
        registry = CollectorRegistry()
        for collector in (vitals, latencies.CAPTURE, latencies.FAST_REPLY, latencies.WORDED_REPLY, RATINGS):
            registry.register(collector)
        ProcessCollector(registry=registry)
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(registry), headers={"Content-Type": content_type})

    async def _vitals(self) -> Vitals | None:
        connected = {name: await one.connected() for name, one in self._assistant.platforms.items()}
        try:
            return await asyncio.to_thread(self._read, connected)
        except sqlite3.DatabaseError as error:
            log_failure(error)
            return None

    def _read(self, connected: dict[str, bool]) -> Vitals:
        memory, now = self._assistant.memory, time.time()
        segments, everything = memory.segments, memory.operator_audience()
        due, unembedded = segments.due_since(), memory.indexing.pending()
        # A long backlog is no stall while segments are being finished, and neither is the time spent down.
        progressed = max(segments.last_finished() or 0, self._started)
        idle = now - max(due or now, progressed)
        # A Writer that fails on everything leaves nothing waiting.
        failing = segments.count_failed_since(progressed) >= FAILED_IN_A_ROW
        return Vitals(
            connected,
            stalled=failing or idle > self._settings.stall_seconds,
            writer_lag=max(now - (due or now), 0),
            live_writer_lag=max(now - (segments.due_since(live_only=True) or now), 0),
            waiting=segments.count_waiting(everything),
            failed_segments=segments.count_failed(everything),
            embedder_lag=max(now - self._embedder_level_at, 0) if unembedded else 0,
            unembedded=unembedded,
            unannotated=memory.annotations.count_waiting(everything),
            failed_messages=memory.annotations.count_failed(everything),
        )
