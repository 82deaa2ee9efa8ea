from django.db import models
from django.utils import timezone


def picture_path(sha256: str, extension: str) -> str:
    return f"images/{sha256[:2]}/{sha256}.{extension}"


def thumbnail_path(sha256: str) -> str:
    return f"thumbnails/{sha256[:2]}/{sha256}.jpg"


class ImageFile(models.Model):
    """A cleaned picture, stored once however many studies and referrals use it. Refer to it with PROTECT."""

    sha256 = models.CharField(max_length=64, unique=True)
    extension = models.CharField(max_length=4)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    fingerprint = models.BinaryField(null=True, help_text="None until a job has taken it; empty if the file is lost.")
    is_recognisable = models.BooleanField(default=False, help_text="Its DICOM file said that it shows who it is of.")

    def __str__(self) -> str:
        return self.sha256

    @property
    def path(self) -> str:
        return picture_path(self.sha256, self.extension)

    @property
    def thumbnail_path(self) -> str:
        return thumbnail_path(self.sha256)
