"""Wakes whatever is owed and unleased, so that no job depends on its first message."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F
from django.utils import timezone

from annotations.jobs import broker
from annotations.jobs.models import OPEN_STATES, Job, State, due_in
from annotations.jobs.registry import QUEUES, Queue, chores, kinds

SWEEP_SECONDS = 1.0
WAKE_AGAIN_AFTER = timedelta(seconds=3)
MOST_PER_SWEEP = 50
CLOCK_SLACK = timedelta(seconds=2)

logger = logging.getLogger(__name__)


def wake_overdue() -> int:
    _follow_clock_back()
    _notice_lapsed_leases()
    return sum(map(_wake_overdue_on, QUEUES))


def _follow_clock_back() -> None:
    """A lease or wait that was set in what is now the future starts again, at its own length."""
    ahead = Job.objects.filter(state__in=OPEN_STATES, woken_at__gt=timezone.now() + CLOCK_SLACK)
    for pk, due_at, woken_at in list(ahead.values_list("pk", "due_at", "woken_at")):
        ahead.filter(pk=pk, woken_at=woken_at).update(**due_in(due_at - woken_at))


def _notice_lapsed_leases() -> None:
    """A lease also lapses while the database is away or the machine sleeps, so its worker gets a moment to renew it."""
    lapsed = Job.objects.filter(state=State.RUNNING, due_at__lte=timezone.now(), woken_at__lt=F("due_at"))
    if lapsed.exists():
        with transaction.atomic():  # on SQLite this may wait, so the time is read inside
            lapsed.update(woken_at=timezone.now())


def _wake_overdue_on(queue: Queue) -> int:
    now = timezone.now()
    overdue = Job.objects.filter(
        state__in=OPEN_STATES,
        due_at__lte=now,
        woken_at__lte=now - WAKE_AGAIN_AFTER,
        kind__in=[name for name, kind in kinds.items() if kind.queue == queue],
    )
    candidates = list(overdue.order_by("woken_at").values_list("pk", "kind")[:MOST_PER_SWEEP])
    if not candidates or (broker.backlog(queue) or 0) >= MOST_PER_SWEEP:
        return 0  # with no worker reading, more messages would only fill the broker
    woken = [job_id for job_id, kind in candidates if broker.wake(job_id, kind)]
    return Job.objects.filter(pk__in=woken).update(woken_at=now) if woken else 0


def sweep_until(stopped: threading.Event) -> None:
    next_at: dict[Callable[[], object], float] = {}
    while True:
        for function, every in {wake_overdue: 0.0, **chores}.items():
            if time.monotonic() >= next_at.get(function, 0.0):
                next_at[function] = time.monotonic() + every
                _survive(function)
        if stopped.wait(SWEEP_SECONDS):
            connection.close()
            return


def _survive(function: Callable[[], object]) -> None:
    try:
        function()
    except (DatabaseError, InterfaceError) as error:
        logger.warning("The sweep cannot use the database (%s).", type(error).__name__)
        connection.close()
    except Exception:
        logger.exception("The sweep's %s failed.", function.__name__)
