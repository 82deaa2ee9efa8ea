"""Blind repeats: a share of the images comes back to each rater after a gap."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet

from annotations.studies.models import Assignment, Member, Stage, Study
from annotations.studies.models.readings import READABLE


def gap(study: Study) -> timedelta:
    return timedelta(days=study.repeat_gap_days)


def _repeat_of(first: Assignment) -> Assignment:
    return Assignment(
        member_id=first.member_id, image_id=first.image_id, occasion=1, stage=Stage.WAITING, stage_at=first.stage_at
    )


def plan_after(study: Study, first: Assignment) -> None:
    if first.occasion == 0 and not first.image.is_training and first.image.repeat_draw < study.repeat_percent:
        Assignment.objects.bulk_create([_repeat_of(first)], ignore_conflicts=True)


def plan_all(study: Study) -> None:
    """Bring the repeats that nobody has seen yet into line with the study's share."""
    assignments = Assignment.objects.filter(member__study=study)
    assignments.filter(stage=Stage.WAITING, image__repeat_draw__gte=study.repeat_percent).delete()
    repeated = Assignment.objects.filter(member=OuterRef("member"), image=OuterRef("image"), occasion=1)
    firsts = assignments.filter(
        ~Exists(repeated),
        occasion=0,
        readings__revision=1,
        readings__flag="",
        image__is_training=False,
        image__repeat_draw__lt=study.repeat_percent,
    )
    Assignment.objects.bulk_create(map(_repeat_of, firsts), batch_size=1000)


def waiting(member: Member) -> QuerySet[Assignment]:
    return member.assignments.filter(READABLE, stage=Stage.WAITING).order_by("stage_at")
