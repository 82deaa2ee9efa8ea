"""Who is asked to read what, and what they answered."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from annotations.studies.models.cases import Case
from annotations.studies.models.marks import Drawing
from annotations.studies.models.sources import source_field
from annotations.studies.models.study import Member, round_field

READABLE = Q(image__picture_count__gt=0, image__excluded_reason="")  # of assignments
FIRST_LOOK = Q(occasion=0, follows=False)  # of assignments: what the counters and the sharing of work go by
LATE = Q(is_current=True, is_counted=False)  # of readings: it arrived after closing or unblinding


class Stage(models.TextChoices):
    WAITING = "waiting"  # a repeat whose turn has not come
    RESERVED = "reserved"
    LAPSED = "lapsed"
    DONE = "done"


class Assignment(models.Model):
    """One rater's turn at one case, in one round. Its readings are the revisions of their answers."""

    member = models.ForeignKey(Member, models.PROTECT, related_name="assignments", db_index=False)
    image = models.ForeignKey(Case, models.PROTECT, related_name="assignments")
    round = round_field()
    occasion = models.PositiveSmallIntegerField(default=0, help_text="0, or 1 and up for a repeat within the round.")
    follows = models.BooleanField(
        default=False, help_text="Its rater had the case in another round, which is now locked."
    )
    stage = models.CharField(max_length=8, choices=Stage, default=Stage.RESERVED)
    stage_at = models.DateTimeField(
        default=timezone.now, help_text="When it was reserved, lapsed or first read. While waiting, when the gap began."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "image", "occasion", "round"], name="assignment_per_slot")
        ]
        indexes = [
            models.Index(fields=["member", "stage", "stage_at", "id"], name="assignment_by_stage"),
        ]

    def __str__(self) -> str:
        return f"assignment {self.pk}"


class Reading(models.Model):
    """One revision of one rater's answers on one image. Only `is_current` and `is_counted` ever change.

    Bit i of a mask is the protocol's i-th criterion. One that is neither assessed nor declined is unanswered.
    """

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="readings", db_index=False)
    revision = models.PositiveIntegerField(default=1)
    is_current = models.BooleanField(default=True)
    is_counted = models.BooleanField(default=True, help_text="The last revision before closing or unblinding.")

    present = models.BigIntegerField(default=0)
    assessed = models.BigIntegerField(default=0)
    declined = models.BigIntegerField(default=0, help_text='Answered "cannot assess".')
    other_answers = models.TextField(
        default="{}", help_text='JSON: a level or a remark by key; null is "cannot assess".'
    )
    drawing = models.ForeignKey(Drawing, models.PROTECT, null=True, related_name="readings", db_index=False)
    flag = models.CharField(max_length=200, blank=True, help_text="Why the image is unusable. It then gives no vote.")
    comment = models.TextField(blank=True)

    submission_id = models.CharField(max_length=64, blank=True)
    submitted_at = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField(null=True, help_text="Spent on the first revision. A correction carries it forward.")
    correction_seconds = models.FloatField(null=True, help_text="Spent on this revision, if it is not the first.")
    blind = models.BooleanField(
        null=True,
        help_text="False in a later round, after unblinding, or after a look at hidden data. Else unknown if imported.",
    )
    after_unblinding = models.BooleanField(default=False)
    surplus = models.BooleanField(default=False, help_text="It arrived after its reservation lapsed.")
    stale = models.BooleanField(default=False, help_text="It arrived after a newer correction, and never took effect.")
    imported = models.BooleanField(default=False)
    source = source_field()
    viewer_tools = models.BooleanField(
        null=True, help_text="Whether zoom and the like were allowed; unknown if imported."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "revision"], name="reading_per_revision"),
            models.UniqueConstraint(fields=["assignment"], condition=Q(is_current=True), name="one_current_reading"),
            models.UniqueConstraint(fields=["assignment"], condition=Q(is_counted=True), name="one_counted_reading"),
            models.UniqueConstraint(
                fields=["assignment", "submission_id"], condition=~Q(submission_id=""), name="reading_per_submission"
            ),
            models.CheckConstraint(
                condition=Q(present=F("present").bitand(F("assessed"))),  # type: ignore[arg-type]
                name="present_is_assessed",
            ),
            models.CheckConstraint(
                condition=Q(is_counted=False) | Q(after_unblinding=False), name="counted_before_unblinding"
            ),
        ]
        indexes = [
            models.Index(fields=["assignment"], condition=~Q(flag=""), name="flagged"),
            models.Index(fields=["assignment"], condition=LATE, name="late"),
            models.Index(fields=["drawing"], condition=Q(drawing__isnull=False), name="drawn"),
        ]

    def __str__(self) -> str:
        return f"reading {self.pk}"

    @property
    def packed(self) -> tuple[int, int, int, str]:
        return self.present, self.assessed, self.declined, self.other_answers
