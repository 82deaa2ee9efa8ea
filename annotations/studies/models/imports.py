"""The record of each imported table, with what undoing it needs, and the tables that wait to be confirmed."""

import uuid
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotations.jobs.models import Job
from annotations.studies.models.cases import Case, PendingDetails
from annotations.studies.models.study import Study

DRAFT_FOLDER = "uploads/drafts"  # backups leave out `uploads`
MAX_FILE_NAME_LENGTH = 255
FAILED = "failed"  # in the report of an import that undid itself
NOT_COUNTS = ("description", "remembered", "id", "created_at", FAILED)  # of a report


class Import(models.Model):
    """The readings, raters and images that it made name it as their `source`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="imports")
    purpose = models.CharField(max_length=20)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    file_name = models.CharField(max_length=MAX_FILE_NAME_LENGTH, blank=True)
    draft = models.UUIDField(null=True, unique=True, help_text="So that a second confirmation finds the first.")

    signature = models.TextField(blank=True, help_text="Equal for tables with the same columns.")
    mapping = models.JSONField(default=dict, help_text="How the table was read, in full.")
    chosen = models.JSONField(default=dict, help_text="The part of `mapping` that a person gave. It is used again.")
    report = models.JSONField(default=dict)
    rests_on = models.JSONField(default=list, help_text="The ids of imports whose readings it repeats or corrects.")

    undone_at = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    undo_report = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.file_name or f"import {self.pk}"

    @property
    def description(self) -> str:
        return self.report["description"]

    @property
    def counts(self) -> dict[str, Any]:
        return {name: value for name, value in self.report.items() if name not in NOT_COUNTS}


class ImportStep(models.Model):
    """A part of a committed import that has yet to reach the study's tables. They are taken in order."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="steps")
    action = models.CharField(max_length=30)
    data = models.BinaryField(help_text="The action's arguments, as deflated JSON.")

    def __str__(self) -> str:
        return f"{self.action} {self.pk}"


class DetailChange(models.Model):
    """What a standing import said of one image, or of a name that waits for one, and what was known until then.

    An image's rows are in the order in which they took effect. A null in `after` took a value back.
    """

    source = models.ForeignKey(Import, models.CASCADE, related_name="detail_changes")
    kind = models.CharField(max_length=10, help_text="metadata or reference")
    image = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+")
    waiting = models.ForeignKey(PendingDetails, models.CASCADE, null=True, related_name="changes")
    before = models.JSONField()
    after = models.JSONField()
    overruled = models.BooleanField(default=False, help_text="A person has since set a value, which left this row.")

    def __str__(self) -> str:
        return f"change {self.pk}"


class Draft(models.Model):
    """A table that waits in the file store to be confirmed. It is not de-identified, so no backup holds it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    study = models.ForeignKey(Study, models.CASCADE, related_name="drafts")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    file_name = models.CharField(max_length=MAX_FILE_NAME_LENGTH)
    is_large = models.BooleanField(help_text="Only a job may read it.")

    purpose = models.CharField(max_length=20, blank=True, help_text="If blank, the first preview proposes one.")
    name = models.CharField(max_length=MAX_FILE_NAME_LENGTH, blank=True, help_text="For a set of predictions.")
    chosen = models.JSONField(null=True, help_text="The author's own mapping. Null until the first preview.")
    remembered = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    version = models.PositiveIntegerField(default=0, help_text="Raised by each change of the four above.")

    preview = models.TextField(blank=True, help_text="A large one's, as JSON.")
    preview_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    import_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.file_name

    @property
    def path(self) -> str:
        return f"{DRAFT_FOLDER}/{self.pk.hex}"
