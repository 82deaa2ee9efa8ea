"""What is kept after a withdrawal, so that nothing of it can come back."""

import secrets

from django.db import models
from django.utils import timezone

from annotations.studies.models.cases import MAX_NAME_LENGTH, Case, PlacedFile
from annotations.studies.models.study import Study


def new_secret() -> str:
    return secrets.token_hex(32)


class WithdrawnPicture(models.Model):
    """It enters no study again."""

    sha256 = models.CharField(max_length=64, unique=True)
    fingerprint = models.BinaryField(null=True, help_text="None for a mere copy, so that likeness never spreads.")

    def __str__(self) -> str:
        return self.sha256


class ErasedPicture(models.Model):
    """What a withdrawn case showed, so that the clinic can list the releases that held a referral's photo."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    sha256 = models.CharField(max_length=64, db_index=True)

    def __str__(self) -> str:
        return self.sha256


class NameKey(models.Model):
    """The key of a study's digests. It is not the site's secret key, since it must come back with a backup."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    secret = models.CharField(max_length=64, default=new_secret)

    def __str__(self) -> str:
        return f"name key of {self.study_id}"


class WithdrawnName(models.Model):
    """The keyed digest of an erased image's name, or of its patient's, by which an old table's row is passed over."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="withdrawn_name_per_digest")]

    def __str__(self) -> str:
        return self.digest


class LeftNames(models.Model):
    """A deleted study's withdrawn names. The next study of its short name takes them over."""

    slug = models.SlugField(max_length=60, unique=True)
    secret = models.CharField(max_length=64)
    digests = models.JSONField()

    def __str__(self) -> str:
        return f"names left by {self.slug}"


class Hold(models.Model):
    """A case or an example that is set aside until the manager erases or keeps it: a picture was withdrawn elsewhere.

    Meanwhile the case has no pictures and is excluded, and the example does not exist, so no reader of either can err.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="holds")
    is_identical = models.BooleanField(help_text="Otherwise it is a resized, recompressed or converted copy.")
    created_at = models.DateTimeField(default=timezone.now)

    image = models.OneToOneField(Case, models.PROTECT, null=True, related_name="hold")
    excluded_reason = models.CharField(max_length=500, blank=True, help_text="The image's own, from before.")
    question = models.CharField(max_length=MAX_NAME_LENGTH, blank=True, help_text="The example's.")
    caption = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return f"hold {self.pk}"


class HeldPicture(PlacedFile):
    """An example's picture, or each of a case's."""

    hold = models.ForeignKey(Hold, models.CASCADE, related_name="pictures")

    def __str__(self) -> str:
        return f"picture {self.position} of hold {self.hold_id}"
