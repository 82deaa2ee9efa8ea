"""One attempt at a job, under a lease that a heartbeat renews."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import QuerySet
from django.utils import timezone

from annotations.jobs.models import Job, due_in

LEASE = timedelta(seconds=10)
HEARTBEAT_SECONDS = 1.0

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job was cancelled, or another worker took it over. The handler must stop."""


class NotYet(Exception):
    """From a handler: run me again in so many seconds. It counts as no attempt."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


class Run:
    """What a handler is given."""

    def __init__(self, job: Job, lease: uuid.UUID) -> None:
        self.job = job
        self._lease = lease
        self._lost = threading.Event()
        self._progress: dict[str, object] = {}

    def held(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt holds its lease."""
        return Job.objects.filter(pk=self.job.pk, lease=self._lease)

    def progress(self, done: int, total: int, message: str = "") -> None:
        """Report progress, which the heartbeat stores. Cheap enough for a loop. Raises once the job is cancelled."""
        self._progress = {"done": int(done), "total": int(total), "message": message[:300]}
        self.check()

    def check(self) -> None:
        if self._lost.is_set():
            raise LeaseLost

    def confirm(self) -> None:
        """Call last in the transaction that stores the outcome: it commits only if the lease is still held."""
        self._renew()
        self.check()

    def commit(self) -> None:
        """As `confirm`, for an outcome that takes further transactions to store. The job can no longer be cancelled."""
        self.held().update(committed_at=timezone.now())
        self.confirm()

    def _renew(self) -> None:
        if not self.held().update(**due_in(LEASE), **self._progress):
            self._lost.set()

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        stopped = threading.Event()

        def beat() -> None:
            while not stopped.wait(HEARTBEAT_SECONDS):
                try:
                    self._renew()
                except (DatabaseError, InterfaceError):
                    logger.warning("Job %s could not renew its lease.", self.job.pk)
                    connection.close()
            connection.close()

        thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
