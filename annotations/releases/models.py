from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.jobs.models import Job
from annotations.studies.models import Case, Member, Study


class Release(models.Model):
    """A numbered data set. The build fills in `built_at` and what follows it, once."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="releases", db_index=False)
    number = models.PositiveIntegerField()
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    description = models.TextField(_("description"), max_length=2000, blank=True)
    creator = models.CharField(_("credit"), max_length=500, blank=True)
    licence = models.CharField(_("licence"), max_length=200, blank=True)
    include_images = models.BooleanField(_("include the pictures"), default=False)
    rename_images = models.BooleanField(_("replace the images' names with their numbers"), default=True)
    typed_sites = models.BooleanField(_("publish sites as they were typed"), default=False)
    validation_percent = models.PositiveSmallIntegerField(_("validation (%)"), default=15)
    test_percent = models.PositiveSmallIntegerField(_("test (%)"), default=15)
    stratified = models.BooleanField(_("spread every answer over the splits"), default=False)

    built_at = models.DateTimeField(null=True)
    revision = models.PositiveBigIntegerField(null=True, help_text="The study's, when the snapshot was taken.")
    path = models.CharField(max_length=100, blank=True)
    size = models.PositiveBigIntegerField(null=True)
    sha256 = models.CharField(max_length=64, blank=True)
    summary = models.JSONField(default=dict, help_text="Counts, settings and each question's kappa.")
    images = models.ManyToManyField(Case, related_name="releases")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="release_per_number")]

    def __str__(self) -> str:
        return f"release {self.number}"

    @property
    def name(self) -> str:
        return f"{self.study.slug}-release-{self.number}"


class Contents(models.Model):
    """A built release's ground truth and readings by study image, so that nothing has to parse its ZIP."""

    release = models.OneToOneField(Release, models.CASCADE, primary_key=True, related_name="contents")
    protocol_json = models.TextField()
    data = models.BinaryField(help_text="See `arrays.py`.")
    inventory = models.TextField(blank=True, help_text="See `inventory.py`. If blank, it is read from the ZIP.")

    def __str__(self) -> str:
        return f"contents of {self.release_id}"


class Pseudonym(models.Model):
    """A rater's name in every release and report of their study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    member = models.OneToOneField(Member, models.PROTECT, null=True, related_name="+")
    former_name = models.CharField(
        max_length=150, blank=True, help_text="Whose it was, if they were merged or removed."
    )
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="pseudonym_per_number")]

    def __str__(self) -> str:
        return f"pseudonym {self.number}"
