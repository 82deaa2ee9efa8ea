from django.db import models
from django.utils.translation import gettext_lazy as _

from annotations.jobs.models import Job
from annotations.studies.models import Study


class Truth(models.TextChoices):
    REFERENCE = "reference", _("Reference results")
    LEAVE_ONE_OUT = "leave-one-out", _("The consensus of the other raters")
    CONSENSUS = "consensus", _("The consensus of all raters")


class Assessment(models.Model):
    """A manager's request to fit one model, or all seven, to one question."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="assessments")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    question = models.CharField(max_length=255)
    truth = models.CharField(max_length=20, choices=Truth)
    model_keys = models.JSONField()
    folds = models.PositiveSmallIntegerField(default=0)
    seed = models.PositiveIntegerField(default=0)
    draws = models.PositiveIntegerField(null=True, help_text="For each chain. Null lets the size of the study decide.")

    revision = models.PositiveBigIntegerField(null=True, help_text="Of the study, when its readings were taken.")
    method = models.CharField(max_length=20, blank=True, help_text="Of the consensus, if that is the truth.")
    image_ids = models.JSONField(default=list)
    erased = models.BooleanField(default=False, help_text="Its fits held an image whose consent was withdrawn.")

    def __str__(self) -> str:
        return f"ability at {self.question}"

    @property
    def question_title(self) -> str:
        protocol = self.study.protocol
        return protocol.question(self.question).title if self.question in protocol.keys else self.question


class ModelFit(models.Model):
    """`result` is an `Ability` as JSON. `score` and `conclusion` repeat the small parts of it that lists show."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="fits", db_index=False)
    model = models.CharField(max_length=20)
    score = models.JSONField()
    conclusion = models.JSONField(null=True)
    result = models.JSONField()
    posterior = models.CharField(max_length=100, help_text="The NetCDF file's name in the file store.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assessment", "model"], name="fit_per_model")]

    def __str__(self) -> str:
        return self.model
