"""When each rater last read, and when they will finish at their recent pace."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery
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


def _read_here(member: Any) -> QuerySet[Assignment]:
    return Assignment.objects.filter(member=member, stage=Stage.DONE, readings__revision=1, readings__imported=False)


def last_read_at(member: Member) -> datetime | None:
    if member.user_id is None or not member.done:
        return None
    return _read_here(member).order_by("-stage_at").values_list("stage_at", flat=True).first()


def paces_of(study: Study, rows: Sequence[Progress]) -> list[Pace]:
    """The pace is that of the last two weeks, or of the time since they began, but never of less than a day."""
    now, own = timezone.now(), _read_here(OuterRef("pk"))
    found = study.members.exclude(user=None).values_list(
        "pk",
        Subquery(own.order_by("stage_at").values("stage_at")[:1]),
        Subquery(own.order_by("-stage_at").values("stage_at")[:1]),
        Subquery(own.filter(stage_at__gte=now - RECENT).values("member").annotate(n=Count("pk")).values("n")),
    )
    activity = {pk: rest for pk, *rest in found}
    return [_pace(study, row, now, *activity.get(row.member.pk, (now, None, 0))) for row in rows]


def _pace(
    study: Study, progress: Progress, now: datetime, first_at: datetime, last_at: datetime | None, lately: int
) -> Pace:
    member, finish = progress.member, None
    left = 0 if study.closed_at or progress.total is None else progress.total - progress.done
    if left and lately:
        span = min(max(now - first_at, DAY), RECENT)
        needs = span * min(left / lately, FURTHEST / span)
        finish = timezone.localdate(max(now + needs, progress.not_before or now))
    is_late = (
        left
        and member.user_id
        and member.reads
        and study.deadline
        and (finish or timezone.localdate()) > study.deadline
    )
    return Pace(progress, last_at, finish, bool(is_late))
