"""Who sees which job."""

from collections.abc import Callable

from django.db.models import Q, QuerySet

from annotations.accounts.models import User
from annotations.jobs.models import OPEN_STATES, Job, State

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
