"""Take a job, run its handler and record how it ended."""

import logging
import uuid
from datetime import timedelta

from celery.exceptions import SoftTimeLimitExceeded
from django.db import connection, transaction
from django.db.models import Case, F, QuerySet, Value, When
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, override

from annotations.errors import Busy, Unavailable
from annotations.jobs import broker, slots
from annotations.jobs.models import OPEN_STATES, Job, State, due_in
from annotations.jobs.registry import Kind, kinds
from annotations.jobs.run import LEASE, LeaseLost, NotYet, Run
from annotations.jobs.sweep import WAKE_AGAIN_AFTER
from concordance.errors import InputError

PAUSE_AFTER_FAILURE = timedelta(seconds=30)
BUSY_SECONDS = 1

logger = logging.getLogger(__name__)


def run_job(job_id: int) -> bool:
    """False when there was nothing to do: the job has ended, is not due, is held by another, or must wait for room."""
    name = _due(job_id).values_list("kind", flat=True).first()
    if name is None:
        return False
    kind = kinds[name]
    with slots.room_in(kind.lane) as room:
        run = _take(job_id) if room else None
        if run is not None:
            with override(run.job.language):
                _attempt(run, kind)
    return run is not None


def _attempt(run: Run, kind: Kind) -> None:
    if run.job.attempts > kind.attempts:
        reason = ngettext(
            "The worker stopped %d time while running this job. It may need more memory or time.",
            "The worker stopped %d times while running this job. It may need more memory or time.",
            kind.attempts,
        )
        _fail(run, reason % kind.attempts)
        return
    try:
        with run.heartbeat():
            result = kind.handler(run, **run.job.params)
    except LeaseLost:
        pass
    except NotYet as later:
        _put_off(run, later.seconds, attempts=0)
    except Busy:
        _put_off(run, BUSY_SECONDS, attempts=0)
    except SoftTimeLimitExceeded:
        minutes = max(1, kind.seconds // 60)
        reason = ngettext(
            "The job was stopped at its limit of %d minute.", "The job was stopped at its limit of %d minutes.", minutes
        )
        _fail(run, reason % minutes)
    except Unavailable as error:
        _retry(run, kind, str(error))
    except InputError as error:
        _fail(run, str(error))
    except Exception as error:
        logger.exception("Job %s failed.", run.job)
        _retry(run, kind, _("An unexpected error (%s). The worker's log has the details.") % type(error).__name__)
    else:
        _end(run, State.DONE, result=result, error="", done=F("total"), failing_since=None)


def _due(job_id: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, state__in=OPEN_STATES, due_at__lte=timezone.now())


def _take(job_id: int) -> Run | None:
    lease = uuid.uuid4()
    with transaction.atomic():  # on SQLite this may wait, so the time is read inside
        taken = _due(job_id).update(
            state=State.RUNNING, lease=lease, attempts=F("attempts") + 1, run_again=False, **due_in(LEASE)
        )
    return Run(Job.objects.get(pk=job_id), lease) if taken else None


def _end(run: Run, state: State, pause: timedelta = timedelta(), **outcome: object) -> None:
    """In one statement, so that a request arriving now is either seen here or finds the job ended."""
    run.held().update(
        state=Case(When(run_again=True, then=Value(State.QUEUED)), default=Value(state)),
        lease=None,
        attempts=0,
        finished_at=timezone.now(),
        **due_in(pause),
        **outcome,
    )
    if not pause and Job.objects.filter(pk=run.job.pk, state=State.QUEUED).exists():
        broker.wake(run.job.pk, run.job.kind)


def _fail(run: Run, error: str) -> None:
    if run.job.key:  # each new request queues it again, which must neither hide the failure nor keep a worker busy
        _end(run, State.FAILED, PAUSE_AFTER_FAILURE, error=error, failing_since=run.job.failing_since or timezone.now())
    else:
        _end(run, State.FAILED, error=error)


def _retry(run: Run, kind: Kind, error: str) -> None:
    if not connection.in_atomic_block:
        connection.close()  # the error may have been a lost connection
    if run.job.attempts >= kind.attempts:
        _fail(run, error)
    else:
        _put_off(run, kind.backoff * 2 ** (run.job.attempts - 1), error=error)


def _put_off(run: Run, seconds: float, **changes: object) -> None:
    queued = run.held().update(state=State.QUEUED, lease=None, **due_in(timedelta(seconds=seconds)), **changes)
    if queued and seconds < WAKE_AGAIN_AFTER.total_seconds():  # the sweep sees to a longer wait
        broker.wake(run.job.pk, run.job.kind, after=seconds)
