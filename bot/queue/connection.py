"""Reaching Redis, and the keys kept there. Its URL and its errors can hold secrets, so neither is quoted."""

import logging
import time
from typing import Any

from redis import Redis, RedisError, ResponseError, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from bot.config import Secrets, Settings
from bot.findings import Finding
from memory.errors import SaysoError

logger = logging.getLogger(__name__)

_PREFIX = "sayso:1"  # The number changes with the JSON, so that versions which differ never meet.
# A stream's entries are tickets, {"job": key}. They hold no text, since XDEL leaves the bytes in place.
STREAMS = {True: f"{_PREFIX}:live", False: f"{_PREFIX}:backlog"}
GROUP = "workers"
# JOBS:team:token is a hash of `job` and `beat` (seconds between signs of life), and later of `result`.
JOBS = f"{_PREFIX}:job"
WORKERS = f"{_PREFIX}:workers"  # Names, each scored by when it counts as gone on Redis's clock.
TIMEOUT_SECONDS = 5
QUIET_SECONDS = 60
NO_WORKER = "No worker is connected to Redis. Start `sayso worker` with the same queue.redis_url."

Client = Any  # redis-py types each reply as the union of its sync and async forms.


def connect(settings: Settings) -> Client:
    """Make a client. It connects when it is first used."""
    if not settings.queue.redis_url:
        raise SaysoError("queue.redis_url is not set. Set it to the Redis that the bot uses.")
    password = Secrets().sayso_redis_password
    try:
        client = Redis.from_url(
            settings.queue.redis_url,
            password=password.get_secret_value() if password else None,
            protocol=2,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),  # A repeated read could claim a second job.
        )
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # Refuses an unknown option in the URL.
    except (ValueError, TypeError, RedisError):
        raise SaysoError(
            "queue.redis_url is not valid. Write it like redis://host:6379/0, "
            "with any password in SAYSO_REDIS_PASSWORD."
        ) from None
    return client


def create_groups(client: Client) -> None:
    for stream in STREAMS.values():
        try:
            client.xgroup_create(stream, GROUP, id="0", mkstream=True)
        except ResponseError as error:
            if not str(error).startswith("BUSYGROUP"):
                raise


def redis_time(client: Client) -> float:
    seconds, microseconds = client.time()
    return float(seconds + microseconds / 1e6)


def count_workers(client: Client) -> int:
    return int(client.zcount(WORKERS, redis_time(client), "+inf"))


def bell_of(job_key: str) -> str:
    """The list that wakes a job's bot when there is a result."""
    return job_key.rpartition(":")[0] + ":bell"


def was_emptied(error: RedisError) -> bool:
    return isinstance(error, ResponseError) and "NOGROUP" in str(error)


def explain(error: RedisError) -> str:
    if isinstance(error, exceptions.AuthenticationError):
        return "Redis wants another password. Check SAYSO_REDIS_PASSWORD."
    if isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError):
        return "Cannot reach Redis. Check queue.redis_url, and that Redis is running."
    if isinstance(error, exceptions.OutOfMemoryError):
        return "Redis is out of memory. Raise its maxmemory."
    if was_emptied(error):
        return "Redis was emptied."
    return (
        f"Redis refused a command ({type(error).__name__}). Check the database number in queue.redis_url, "
        "and that Redis is a writable primary, version 6.2 or later."
    )


def redis_finding(settings: Settings) -> Finding:
    if not settings.queue.redis_url:
        return Finding("Redis", True, "Not used: the Writer runs in the bot.")
    try:
        with connect(settings) as client:
            create_groups(client)
            workers = count_workers(client)
    except SaysoError as error:
        return Finding("Redis", False, str(error))
    except RedisError as error:
        return Finding("Redis", False, explain(error))
    return Finding("Redis", workers > 0, f"Workers connected: {workers}." if workers else NO_WORKER)


class Trouble:
    """Logs when a trouble begins and ends, and at most once a minute if it comes and goes."""

    def __init__(self, all_clear: str) -> None:
        self._all_clear, self._announced, self._quiet_until = all_clear, False, 0.0

    def seen(self, problem: str) -> None:
        if not self._announced and time.monotonic() >= self._quiet_until:
            self._announced, self._quiet_until = True, time.monotonic() + QUIET_SECONDS
            logger.warning("%s", problem)

    def over(self) -> None:
        if self._announced:
            self._announced = False
            logger.info("%s", self._all_clear)
