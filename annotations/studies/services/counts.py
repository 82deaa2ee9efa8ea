"""Rebuild the counters that a submission only increments. Call these under the study's lock."""

from collections import defaultdict

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotations.studies.models import Assignment, Case, Member, Reading, Stage, Study
from annotations.studies.models.cases import CaseQuerySet
from annotations.studies.models.readings import FIRST_LOOK

FLAGGED = Reading.objects.filter(is_current=True).exclude(flag="")
IS_FLAGGED = Exists(FLAGGED.filter(assignment=OuterRef("pk")))
IS_FIRST = Q(FIRST_LOOK, image__picture_count__gt=0, image__is_training=False)
HOLDS_A_PLACE = Q(~IS_FLAGGED, FIRST_LOOK, stage__in=[Stage.RESERVED, Stage.DONE], member__excluded_reason="")


def count_images(study: Study) -> None:
    images = Case.objects.filter(study=study)
    study.readable_count = images.readable().count()
    study.training_count = images.readable(training=True).count()
    study.save(update_fields=["readable_count", "training_count"])


def _by_member(done: QuerySet[Assignment]) -> dict[int, list[int]]:
    """Readings in all, first readings, and repeats."""
    rows = done.filter(image__excluded_reason="").values_list("member")
    counted = rows.annotate(
        all=Count("pk"),
        first=Count("pk", filter=IS_FIRST),
        repeats=Count("pk", filter=Q(occasion__gt=0, image__is_training=False)),
    )
    return {member: numbers for member, *numbers in counted}


def add_unflagged(just_done: QuerySet[Assignment]) -> None:
    alike = defaultdict(list)
    for member, numbers in _by_member(just_done).items():
        alike[tuple(numbers)].append(member)
    for (total, first, repeats), members in alike.items():
        Member.objects.filter(pk__in=members).update(
            first_count=F("first_count") + first,
            other_count=F("other_count") + total - first,
            repeat_count=F("repeat_count") + repeats,
        )


def count_readings(study: Study, member_ids: list[int] | None = None) -> None:
    members = list(study.members.all() if member_ids is None else study.members.filter(pk__in=member_ids))
    among = Q(member__study=study) if member_ids is None else Q(member__in=member_ids)
    done = Assignment.objects.filter(among, stage=Stage.DONE)
    counts = _by_member(done)
    with_flag = done.filter(IS_FIRST, image__excluded_reason="", pk__in=FLAGGED.values("assignment"))
    flagged = dict(with_flag.values_list("member").annotate(Count("pk")))
    for member in members:
        total, member.first_count, member.repeat_count = counts.get(member.pk, (0, 0, 0))
        member.other_count, member.flagged_count = total - member.first_count, flagged.get(member.pk, 0)
    Member.objects.bulk_update(members, ["first_count", "other_count", "flagged_count", "repeat_count"], batch_size=200)


def count_places(images: CaseQuerySet) -> None:
    holders = Assignment.objects.filter(HOLDS_A_PLACE, image=OuterRef("pk")).values("image").annotate(n=Count("pk"))
    images.update(taken=Coalesce(Subquery(holders.values("n")), 0))
