"""The installation's vital signs. They are counts and times alone, since /healthz tells them to anyone."""

import os
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.conf import settings
from django.db import connection

from annotations.jobs import presence
from annotations.jobs.selectors import failed_jobs, failing_jobs, lag_seconds

BROKER_PATIENCE_SECONDS = 0.3
MOST_LIVE_LAG_SECONDS = 15
LEAST_FREE_BYTES = 1_000_000

T = TypeVar("T")


class Probe(Generic[T]):
    """Asks from one thread, so that a caller can stop waiting. Callers share a question that is under way."""

    def __init__(self, ask: Callable[[], T]) -> None:
        self._ask, self._thread, self._lock = ask, ThreadPoolExecutor(1, ask.__name__), threading.Lock()
        self._answer: Future[T] | None = None

    def answer(self, seconds: float) -> T:
        """Raises TimeoutError after so many seconds."""
        with self._lock:
            if self._answer is None or self._answer.done():
                self._answer = self._thread.submit(self._ask)
            answer = self._answer
        return answer.result(seconds)


@dataclass(frozen=True)
class Vitals:
    database: bool
    broker: bool
    workers: dict[str, bool]
    lag_seconds: dict[str, float]
    failed_jobs: int
    failing_results: int

    @property
    def behind(self) -> bool:
        """Long jobs may rightly queue for hours, so only the live queue's wait is a fault."""
        return self.lag_seconds["live"] > MOST_LIVE_LAG_SECONDS

    @property
    def status(self) -> str:
        if not self.database:
            return "down"
        working = self.broker and all(self.workers.values())
        return "ok" if working and not self.behind and not self.failing_results else "degraded"


def take() -> Vitals:
    alive = presence.alive()
    return Vitals(
        database=_takes_writes(),
        broker=broker_answers(),
        workers={role: role in alive for role in presence.ROLES},
        lag_seconds=lag_seconds(),
        failed_jobs=failed_jobs().count(),
        failing_results=failing_jobs().count(),
    )


def broker_answers() -> bool:
    """From a thread, since looking up a host's name has no timeout."""
    if not settings.REDIS_URL:
        return os.access(settings.BROKER_FOLDER, os.W_OK)
    import redis  # slow to import, and one machine has none

    try:
        return _ping.answer(BROKER_PATIENCE_SECONDS)
    except (TimeoutError, redis.RedisError):
        return False


def _ping_redis() -> bool:
    import redis

    with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1) as client:
        return bool(client.ping())


_ping = Probe(_ping_redis)


def _takes_writes() -> bool:
    if connection.vendor == "sqlite":
        return shutil.disk_usage(connection.settings_dict["NAME"]).free > LEAST_FREE_BYTES
    with connection.cursor() as cursor:
        cursor.execute("SHOW transaction_read_only")
        return cursor.fetchone()[0] == "off"
