"""Who sees which job, and how the queues stand."""

from collections.abc import Callable
from datetime import timedelta

from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from annotations.accounts.models import User
from annotations.jobs.models import OPEN_STATES, Job, State
from annotations.jobs.registry import QUEUES, kinds

RECENT = timedelta(hours=24)

# Higher apps add a function here that says whose jobs, by subject, a user oversees.
overseers: list[Callable[[User], Q]] = []
# And one here that says whether a job's result and error are kept from a user who may follow its progress.
veils: list[Callable[[User, Job], bool]] = []


def jobs_for(user: User) -> QuerySet[Job]:
    if user.is_admin:
        return Job.objects.all()
    visible = Q(requested_by=user, subject="")
    for overseen in overseers:
        visible |= overseen(user)
    return Job.objects.filter(visible)


def failing_jobs() -> QuerySet[Job]:
    """Jobs with a key that have failed and not succeeded since, even if they are queued or running again."""
    again = Q(state__in=OPEN_STATES, failing_since__isnull=False)
    return Job.objects.filter(Q(state=State.FAILED) | again).exclude(key="")


def failed_jobs() -> QuerySet[Job]:
    """Those of the last day, and any that still leaves a result stale."""
    return Job.objects.filter(state=State.FAILED, finished_at__gt=timezone.now() - RECENT) | failing_jobs()


def jobs_under_way() -> QuerySet[Job]:
    return Job.objects.filter(state__in=OPEN_STATES, failing_since=None).order_by("pk")


def lag_seconds() -> dict[str, float]:
    """For each queue, how long the oldest job that is due has waited for a worker."""
    now, lag = timezone.now(), dict.fromkeys(map(str, QUEUES), 0.0)
    waiting = Job.objects.filter(state__in=OPEN_STATES, due_at__lt=now, kind__in=kinds)
    for kind, since in waiting.values_list("kind").annotate(Min("due_at")):
        queue = kinds[kind].queue
        lag[queue] = max(lag[queue], round((now - since).total_seconds(), 1))
    return lag
