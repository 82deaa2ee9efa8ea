"""Blind repeats: a share of the images comes back to each rater after a gap.

Nothing that a rater can see may depend on which images those are. So every reading is put away, out of the rater's
sight, before its image could come back, and by one rule for all. Totals and dates follow from the study's settings.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotations.database import save_columns
from annotations.studies.models import Assignment, Member, Stage, Study
from annotations.studies.models.readings import FIRST_LOOK, READABLE
from annotations.studies.rounds import rounds_of

SITTING = timedelta(hours=1)
KEPT_IN_SIGHT = 5  # readings, however short the gap, so that a slip can be corrected
SPARE_OCCASION = 2**15 - 1


def gap(study: Study) -> timedelta:
    return timedelta(days=study.repeat_gap_days)


def expected(study: Study, first_readings: int) -> int:
    return round(first_readings * study.repeat_percent / 100)


def _beside(read: Assignment, occasion: int, **state: object) -> Assignment:
    """Another occasion of the same rater, case and round."""
    return Assignment(
        member_id=read.member_id, image_id=read.image_id, round_id=read.round_id, occasion=occasion, **state
    )


def _repeat_of(first: Assignment) -> Assignment:
    return _beside(first, 1, stage=Stage.WAITING, stage_at=first.stage_at)


def plan_after(study: Study, read: Assignment, *, flagged: bool) -> None:
    """Call when an assignment is first read, and when its flag comes or goes. A flagged image does not come back."""
    if not study.repeat_percent:
        return
    planned = Assignment.objects.filter(member=read.member_id, image=read.image_id, round=read.round_id, occasion=1)
    is_first = read.occasion == 0 and not read.follows
    comes_back = is_first and not read.image.is_training and read.image.repeat_draw < study.repeat_percent
    if comes_back and flagged:
        planned.filter(stage=Stage.WAITING).delete()
    if comes_back and not flagged and not planned.exists():
        _repeat_of(read).save()
    else:
        # Use up an id all the same. Otherwise a gap in the rater's ids would follow just the images that come back.
        spare = _beside(read, SPARE_OCCASION)
        spare.save()
        spare.delete()


def other_occasion(occasion: int) -> QuerySet[Assignment]:
    """For a subquery: the assignment of the outer one's rater, case and round."""
    return Assignment.objects.filter(
        member=OuterRef("member"), image=OuterRef("image"), round=OuterRef("round"), occasion=occasion
    )


def plan_all(study: Study, image_ids: Collection[int] | None = None) -> None:
    """Bring the repeats that nobody has seen yet into line with the study's share."""
    assignments = Assignment.objects.filter(Q(member__study=study) if image_ids is None else Q(image__in=image_ids))
    assignments.filter(stage=Stage.WAITING, image__repeat_draw__gte=study.repeat_percent).delete()
    firsts = assignments.filter(
        ~Exists(other_occasion(1)),
        FIRST_LOOK,
        readings__is_current=True,
        readings__flag="",
        image__is_training=False,
        image__repeat_draw__lt=study.repeat_percent,
    )
    Assignment.objects.bulk_create(map(_repeat_of, firsts), batch_size=1000)


def _waiting(member: Member, read_by: datetime) -> QuerySet[Assignment]:
    return member.assignments.filter(READABLE, stage=Stage.WAITING, stage_at__lte=read_by).order_by("stage_at")


def due(study: Study, member: Member) -> Assignment | None:
    """The next repeat whose gap has passed and whose first reading is put away."""
    if not study.repeat_percent or member.put_away_until is None:
        return None
    return _waiting(member, min(member.put_away_until, timezone.now() - gap(study))).first()


def put_away_for_washout(study: Study, member: Member) -> None:
    """Before a washout, a reading stays in sight for one sitting."""
    if washouts := [each.washout for each in rounds_of(study) if each.washout]:
        _put_away(member, (timezone.now() - min(SITTING, min(washouts) / 2)).replace(second=0, microsecond=0))


def put_away_older(study: Study, member: Member) -> None:
    """A reading stays in sight for half the gap, so that the other half passes without a reminder of it."""
    put_away_for_washout(study, member)
    if not study.repeat_percent:
        return
    now, half = timezone.now(), gap(study) / 2
    _put_away(member, (now - max(half, SITTING)).replace(second=0, microsecond=0))
    if half < SITTING:
        # Several at a time: one by one, each could be matched with the repeat that it sets free.
        in_sight = member.assignments.filter(stage=Stage.DONE, stage_at__gt=member.put_away_until)
        times = list(in_sight.order_by("-stage_at").values_list("stage_at", flat=True)[: 2 * KEPT_IN_SIGHT])
        if len(times) == 2 * KEPT_IN_SIGHT:
            _put_away(member, min(times[KEPT_IN_SIGHT], now - half))


def put_away_latest(study: Study, member: Member) -> bool:
    """For a rater with nothing else to read. Says whether that has set a repeat free."""
    now = timezone.now()
    if not study.repeat_percent or not _waiting(member, now - gap(study)).exists():
        return False
    _put_away(member, now - gap(study) / 2)
    return True


def _put_away(member: Member, until: datetime) -> None:
    if member.put_away_until is None or until > member.put_away_until:
        member.put_away_until = until
        save_columns(member, "put_away_until")


def all_due_at(study: Study, member: Member) -> datetime | None:
    """When the gap will have passed for all that they have read, or None if it has. To the hour, to name no image."""
    if not study.repeat_percent:
        return None
    firsts = member.assignments.filter(stage=Stage.DONE, occasion=0, image__is_training=False)
    latest = firsts.filter(stage_at__gt=timezone.now() - gap(study)).order_by("-stage_at").first()
    if latest is None:
        return None
    return (latest.stage_at + gap(study)).replace(minute=0, second=0, microsecond=0) + timedelta(hours=1)
