from django.db import models

from annotations.studies.models.study import Study

NO_IMAGE = 0


class Change(models.Model):
    """A revision that touched only the readings of one image, or of NO_IMAGE. Any other revision has no row."""

    # A constraint would cost every submission a lock.
    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    revision = models.PositiveBigIntegerField()
    number = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["study", "revision"], name="change_by_revision")]

    def __str__(self) -> str:
        return f"revision {self.revision}"
