"""Which referrals went into which studies. This link stays on the clinic's side."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotations.referrals.models.referrals import Photo
from annotations.studies.models import Case, Study


class Sample(models.Model):
    """One random draw, with what is needed to describe and repeat it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="+")
    key = models.CharField(max_length=64, help_text="The secret behind the study's pseudonyms. Its draws share it.")
    seed = models.PositiveIntegerField()
    first_day = models.DateField(null=True)
    last_day = models.DateField(null=True)
    biopsied_only = models.BooleanField(default=False)
    eligible = models.PositiveIntegerField()
    cases = models.PositiveIntegerField(default=0)
    images = models.PositiveIntegerField(default=0)
    drawn_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    drawn_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"sample {self.pk}"


class SampledPhoto(models.Model):
    """It outlives a withdrawal, so that the releases which hold the image can still be listed."""

    sample = models.ForeignKey(Sample, models.PROTECT, related_name="+")
    photo = models.ForeignKey(Photo, models.PROTECT, related_name="uses")
    image = models.ForeignKey(Case, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"sampled photo {self.pk}"
