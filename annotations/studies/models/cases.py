"""A study's cases, their pictures, and what is known about them apart from readings."""

from collections.abc import Iterable

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from annotations.images.models import ImageFile
from annotations.jobs.models import Job
from annotations.studies.models.sources import source_field
from annotations.studies.models.study import Study

EVERYONE = 1_000_000  # as a number of readings wanted
MAX_NAME_LENGTH = 255
ERASED_NAME = " erased "  # and the image's number. Real names are trimmed, so none can be the same
METADATA_FIELDS = ("lesion", "patient", "age", "sex", "site")


class CaseQuerySet(models.QuerySet["Case"]):
    def present(self) -> "CaseQuerySet":
        return self.filter(withdrawn_at=None)

    def analysed(self) -> "CaseQuerySet":
        """Those that statistics, the consensus and exports cover."""
        return self.present().filter(excluded_reason="", is_training=False)

    def readable(self, *, training: bool = False) -> "CaseQuerySet":
        return self.filter(picture_count__gt=0, excluded_reason="", is_training=training)

    def showing(self, files: Iterable[ImageFile]) -> "CaseQuerySet":
        """Those with one of these among their pictures."""
        return self.filter(pk__in=Picture.objects.filter(file__in=files).values("case"))

    def files(self) -> models.QuerySet[ImageFile]:
        """Of all their pictures, but not those that are held."""
        return ImageFile.objects.filter(pk__in=Picture.objects.filter(case__in=self).values("file"))


class Case(models.Model):
    """What a rater reads. Tables, exports, routes and pages call it an image, and so do the fields that refer to it.

    One that came from a label table may have no picture yet. A withdrawn one is an empty row that releases point to.
    """

    study = models.ForeignKey(Study, models.PROTECT, related_name="images", db_index=False)
    number = models.PositiveIntegerField(help_text="1, 2, 3... within the study.")
    name = models.CharField(max_length=MAX_NAME_LENGTH, help_text="The file's name, without its extension.")
    picture_count = models.PositiveSmallIntegerField(default=0, help_text="Kept by `services.pictures`.")
    added_at = models.DateTimeField(default=timezone.now)
    source = source_field()

    lesion = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    patient = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    age = models.PositiveSmallIntegerField(null=True)
    sex = models.CharField(max_length=10, blank=True)
    site = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)

    set_name = models.CharField(max_length=60, blank=True, help_text="Of the set by which panels read it.")
    is_training = models.BooleanField(default=False)
    excluded_reason = models.CharField(max_length=500, blank=True)
    withdrawn_at = models.DateTimeField(null=True)

    wanted = models.PositiveIntegerField(default=EVERYONE, help_text="How many raters should read it.")
    taken = models.PositiveIntegerField(default=0, help_text="How many have read or reserved it.")
    everyone_draw = models.FloatField(help_text="Uniform on 0-100. Below the study's share, everyone reads it.")
    repeat_draw = models.FloatField(help_text="Uniform on 0-100. Below the study's share, it is read twice.")

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="image_per_number"),
            models.UniqueConstraint(fields=["study", "name"], name="image_per_name"),
            models.CheckConstraint(
                condition=Q(withdrawn_at=None) | Q(picture_count=0), name="withdrawn_case_has_no_picture"
            ),
        ]
        indexes = [
            models.Index(fields=["study", "taken", "number"], condition=Q(taken__lt=F("wanted")), name="image_by_need"),
            models.Index(fields=["study", "number"], condition=Q(is_training=True), name="training_images"),
            models.Index(fields=["study", "number"], condition=~Q(excluded_reason=""), name="excluded_images"),
            models.Index(fields=["study", "number"], condition=Q(picture_count=0), name="cases_without_picture"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_picture(self) -> bool:
        return self.picture_count > 0

    @property
    def first_file(self) -> ImageFile | None:
        """What stands for the case wherever one picture is shown."""
        first = next(iter(self.pictures.all()), None)
        return first.file if first else None


class PictureKind(models.TextChoices):
    DERMOSCOPIC = "dermoscopic", _("Dermoscopic")
    CLOSE_UP = "close-up", _("Close-up")
    OVERVIEW = "overview", pgettext_lazy("kind of photo", "Overview")


class PlacedFile(models.Model):
    """A file, and its place among the pictures of a case."""

    file = models.ForeignKey(ImageFile, models.PROTECT, related_name="+")
    position = models.PositiveSmallIntegerField(default=0, help_text="0, 1, 2... within the case.")
    kind = models.CharField(max_length=12, choices=PictureKind, default=PictureKind.DERMOSCOPIC)

    class Meta:
        abstract = True
        ordering = ["position"]


class Picture(PlacedFile):
    study = models.ForeignKey(Study, models.CASCADE, related_name="pictures", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="pictures", db_index=False)

    class Meta(PlacedFile.Meta):
        constraints = [
            models.UniqueConstraint(fields=["case", "position"], name="picture_per_position"),
            models.UniqueConstraint(fields=["study", "file"], name="picture_per_file"),
        ]

    def __str__(self) -> str:
        return f"picture {self.position} of case {self.case_id}"


class ImageAlias(models.Model):
    """Another name by which a table may call an image. No image of the study has it as its own."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    image = models.ForeignKey(Case, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    is_copy = models.BooleanField(help_text="The name of a duplicate file. Otherwise, of the picture's own file.")
    position = models.PositiveSmallIntegerField(
        null=True, help_text="Of the picture that had this name before grouping."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="alias_per_name")]

    def __str__(self) -> str:
        return self.name


class PrivateFields(models.Model):
    """An image's other metadata, as text by name. It may hold a diagnosis or a date of birth, so it is for managers."""

    image = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="private_fields")
    values = models.JSONField()

    def __str__(self) -> str:
        return f"private fields of {self.image_id}"

    @property
    def in_order(self) -> list[tuple[str, str]]:
        return sorted(self.values.items(), key=lambda field: field[0].casefold())


class Reference(models.Model):
    """What is known of an image apart from raters: a biopsy result, or a training image's model answers.

    `answers` maps question keys to levels. A change adds a row.
    """

    image = models.ForeignKey(Case, models.PROTECT, related_name="references")
    answers = models.JSONField()
    is_current = models.BooleanField(default=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["image"], condition=Q(is_current=True), name="one_current_reference")
        ]

    def __str__(self) -> str:
        return f"reference {self.pk}"


class PendingDetails(models.Model):
    """Metadata or reference results that were uploaded before their image. They apply when it arrives."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    metadata = models.JSONField(default=dict)
    reference = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="pending_details_per_name")]

    def __str__(self) -> str:
        return self.name


class Example(models.Model):
    """A picture that shows raters what a criterion looks like."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="examples")
    question = models.CharField(max_length=MAX_NAME_LENGTH)
    file = models.ForeignKey(ImageFile, models.PROTECT, related_name="+")
    caption = models.CharField(max_length=200, blank=True)

    def __str__(self) -> str:
        return f"example of {self.question}"


class Upload(models.Model):
    """A ZIP or large table that waits in the file store for its job. It is not de-identified, so it is soon deleted."""

    path = models.CharField(max_length=100)
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return self.path
