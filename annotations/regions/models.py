"""Derived data: a worker can always make it again."""

from django.db import models
from django.utils import timezone

from annotations.studies.models import Case, Study


class ImageOverlap(models.Model):
    """How the marks of one feature on one image overlap."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    image = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    question = models.CharField(max_length=255)
    signature = models.CharField(max_length=32, help_text="Of the image's votes. While it holds, so does the row.")
    answered = models.PositiveIntegerField(help_text="Raters who said whether it is present.")
    marked = models.PositiveIntegerField()
    dice = models.FloatField(null=True, help_text="The mean over pairs; null for one mark.")
    facts = models.JSONField(help_text="An `Overlap`, whose raters are members' ids.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "question"], name="overlap_per_feature")]
        indexes = [models.Index(fields=["study", "dice"], name="overlaps_by_dice")]

    def __str__(self) -> str:
        return f"overlap {self.pk}"


class RegionResult(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    revision = models.PositiveBigIntegerField()
    computed_at = models.DateTimeField(default=timezone.now)
    agreement_json = models.TextField(help_text="A `RegionAgreement`. As text, since jsonb reorders keys.")

    def __str__(self) -> str:
        return f"regions of study {self.study_id} at revision {self.revision}"
