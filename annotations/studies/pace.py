"""When each rater last read, and when they will finish at their recent pace."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotations.studies.models import Assignment, Member, Stage, Study
from annotations.studies.progress import Progress

RECENT = timedelta(days=14)
DAY = timedelta(days=1)
FURTHEST = timedelta(days=3650)


@dataclass(frozen=True)
class Pace:
    """There is no `finish` for someone who has finished, has no known total, or has not read lately."""

    progress: Progress
    last_at: datetime | None
    finish: date | None
    is_late: bool


def _read_here(member: Member) -> QuerySet[Assignment]:
    return member.assignments.filter(stage=Stage.DONE, readings__revision=1, readings__imported=False)


def last_read_at(member: Member) -> datetime | None:
    if member.user_id is None or not member.done:
        return None
    return _read_here(member).order_by("-stage_at").values_list("stage_at", flat=True).first()


def pace_of(study: Study, progress: Progress) -> Pace:
    """The pace is that of the last two weeks, or of the time since they began, but never of less than a day."""
    member, now = progress.member, timezone.now()
    last_at, finish = last_read_at(member), None
    left = 0 if study.closed_at or progress.total is None else progress.total - progress.done
    if left and last_at and now - last_at < RECENT:
        times = _read_here(member).order_by("stage_at").values_list("stage_at", flat=True)
        span = min(max(now - times[0], DAY), RECENT)
        needs = span * min(left / times.filter(stage_at__gte=now - RECENT).count(), FURTHEST / span)
        finish = timezone.localdate(max(now + needs, progress.not_before or now))
    is_late = (
        left
        and member.user_id
        and member.reads
        and study.deadline
        and (finish or timezone.localdate()) > study.deadline
    )
    return Pace(progress, last_at, finish, bool(is_late))
