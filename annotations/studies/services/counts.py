"""Rebuild the counters that a submission only increments. Call these under the study's lock."""

from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from annotations.studies.models import Assignment, Case, Member, Reading, Stage, Study
from annotations.studies.models.cases import CaseQuerySet
from annotations.studies.models.readings import FIRST_LOOK

FLAGGED = Reading.objects.filter(is_current=True).exclude(flag="")
IS_FLAGGED = Exists(FLAGGED.filter(assignment=OuterRef("pk")))
HOLDS_A_PLACE = Q(~IS_FLAGGED, FIRST_LOOK, stage__in=[Stage.RESERVED, Stage.DONE], member__excluded_reason="")


def count_images(study: Study) -> None:
    images = Case.objects.filter(study=study)
    study.readable_count = images.readable().count()
    study.training_count = images.readable(training=True).count()
    study.save(update_fields=["readable_count", "training_count"])


def count_readings(study: Study) -> None:
    first = Q(FIRST_LOOK, image__picture_count__gt=0, image__is_training=False)
    done = Assignment.objects.filter(member__study=study, stage=Stage.DONE, image__excluded_reason="")
    rows = done.values_list("member").annotate(
        all=Count("pk"),
        first=Count("pk", filter=first),
        repeats=Count("pk", filter=Q(occasion__gt=0, image__is_training=False)),
    )
    counts = {member: numbers for member, *numbers in rows}
    flagged = dict(done.filter(first, pk__in=FLAGGED.values("assignment")).values_list("member").annotate(Count("pk")))
    members = list(study.members.all())
    for member in members:
        total, member.first_count, member.repeat_count = counts.get(member.pk, (0, 0, 0))
        member.other_count, member.flagged_count = total - member.first_count, flagged.get(member.pk, 0)
    Member.objects.bulk_update(members, ["first_count", "other_count", "flagged_count", "repeat_count"], batch_size=200)


def count_places(images: CaseQuerySet) -> None:
    holders = Assignment.objects.filter(HOLDS_A_PLACE, image=OuterRef("pk")).values("image").annotate(n=Count("pk"))
    images.update(taken=Coalesce(Subquery(holders.values("n")), 0))
