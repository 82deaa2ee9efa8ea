"""What `deferring` keeps."""

from django.db import models

from annotations.jobs.models import Job
from annotations.studies.models.study import Study


class KeptOutcome(models.Model):
    """What a page shows, where that takes too long to work out in a request. A job can always make it again."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100, help_text="A newer one of the same name replaces it.")
    revision = models.PositiveBigIntegerField(help_text="The study's, when it was asked for.")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    content = models.TextField(blank=True, help_text="JSON, once the job is done. As text, since jsonb reorders keys.")

    def __str__(self) -> str:
        return self.name
