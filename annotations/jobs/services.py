"""Ask for work. Call these inside the transaction that makes the work necessary."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import get_language

from annotations.accounts.models import User
from annotations.compiled import Compiled
from annotations.jobs import broker
from annotations.jobs.models import OPEN_STATES, Job, State, due_in

_locked_job = Compiled(
    lambda kind, key: Job.objects.select_for_update().only("kind", "state", "run_again").filter(kind=kind, key=key)
)


def _wake_on_commit(job: Job) -> None:
    transaction.on_commit(partial(broker.wake, job.pk, job.kind))


def start(
    kind: str, *, params: dict[str, Any] | None = None, title: str = "", subject: str = "", user: User | None = None
) -> Job:
    """Queue one job. `params` are the handler's keyword arguments. It runs in the present language."""
    job = Job.objects.create(
        kind=kind, params=params or {}, title=title[:300], subject=subject, requested_by=user, language=get_language()
    )
    _wake_on_commit(job)
    return job


@transaction.atomic(savepoint=False)
def request(kind: str, *, key: str, params: dict[str, Any] | None = None, subject: str = "") -> None:
    """Make sure that the job with this key runs after the present transaction. A burst of requests is one run.

    The row stays locked until the commit, so no worker can take it and miss the change.
    """
    job, created = _locked_job.first(kind, key), False
    if job is None:
        defaults = {"params": params or {}, "subject": subject}
        job, created = Job.objects.select_for_update().get_or_create(kind=kind, key=key, defaults=defaults)
    if created:
        _wake_on_commit(job)
    elif job.state == State.RUNNING and not job.run_again:
        Job.objects.filter(pk=job.pk).update(run_again=True)
    elif job.state == State.FAILED:  # it keeps its error, and waits out its pause
        _queue(job, Q(), due_at=timezone.now() + _pause_left(job))
    elif not job.is_open:
        _queue(job, Q(), due_at=timezone.now(), finished_at=None)


def _pause_left(job: Job) -> timedelta:
    return max(timedelta(), job.due_at - max(job.woken_at, timezone.now()))


def restart(job: Job) -> None:
    """Queue at once a job that has ended, or that pauses after a failure."""
    idle = ~Q(state__in=OPEN_STATES) | Q(state=State.QUEUED, failing_since__isnull=False)
    forgotten = {} if job.key else {"error": "", "finished_at": None}
    _queue(job, idle, due_at=timezone.now(), **forgotten)


def _queue(job: Job, condition: Q, **changes: object) -> None:
    row = Job.objects.filter(condition, pk=job.pk)
    if row.update(state=State.QUEUED, attempts=0, woken_at=timezone.now(), done=0, **changes):
        _wake_on_commit(job)


def cancel(job: Job) -> None:
    """Takes the lease away. The worker notices at its next heartbeat, and can store nothing meanwhile."""
    Job.objects.filter(pk=job.pk, state__in=OPEN_STATES, committed_at=None).update(
        state=State.CANCELLED, lease=None, run_again=False, finished_at=timezone.now()
    )
    job.refresh_from_db()


def hand_back_running() -> None:
    """Once every worker has been stopped on purpose: their attempts do not count against the jobs."""
    Job.objects.filter(state=State.RUNNING, attempts__gt=0).update(
        state=State.QUEUED, lease=None, attempts=F("attempts") - 1, **due_in()
    )
