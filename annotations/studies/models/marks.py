"""What is drawn on a case's first picture, in that picture's own pixels."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.studies.models.cases import Case


class Framed(models.Model):
    height = models.PositiveIntegerField()
    width = models.PositiveIntegerField()

    class Meta:
        abstract = True

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width


class Drawing(Framed):
    """A reading's marks. It never changes, so revisions that leave the marks alone share one.

    A mark counts only while its reading answers that the feature is present.
    """

    image = models.ForeignKey(Case, models.CASCADE, related_name="drawings")
    marks = models.JSONField(help_text="By question, the `counts` of COCO's compressed run-length encoding.")

    def __str__(self) -> str:
        return f"drawing {self.pk}"


class Basis(models.TextChoices):
    MAJORITY = "majority", _("Accepted the majority's mask")
    STAPLE = "staple", _("Accepted STAPLE's mask")
    DRAWN = "drawn", _("Drawn or edited")
    NONE = "none", _("Taken back")


class RegionDecision(Framed):
    """An adjudicator's mask or, on a training image, the model region. A later one adds a row."""

    image = models.ForeignKey(Case, models.CASCADE, related_name="region_decisions")
    question = models.CharField(max_length=255)
    counts = models.TextField(blank=True, help_text="As in a drawing. Blank takes the earlier decision back.")
    basis = models.CharField(max_length=10, choices=Basis)
    reason = models.CharField(max_length=500, blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    is_current = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["image", "question"], condition=models.Q(is_current=True), name="one_current_region_decision"
            )
        ]

    def __str__(self) -> str:
        return f"region decision {self.pk}"
