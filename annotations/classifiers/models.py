"""Experiments, the models that they train, and what an enabled model says of a picture."""

from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotations.images.models import ImageFile
from annotations.jobs.models import Job
from annotations.studies.models import Case, Study
from concordance.from_json import from_json
from concordance.protocol import Protocol
from concordance.protocol.shipped.bcc import BCC

if TYPE_CHECKING:
    from concordance.learning.results import Measures

SIDES = ("a", "b")


class Experiment(models.Model):
    """One classifier trained twice, on two ground truths. `plan` is what was asked; `results` come at the end."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="experiments", db_index=False)
    number = models.PositiveIntegerField(help_text="1, 2, 3... within the study.")
    plan = models.JSONField()
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveBigIntegerField(null=True, help_text="The study's, when its labels were read.")
    results = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="experiment_per_number")]

    def __str__(self) -> str:
        return f"experiment {self.number}"


class ExperimentImage(models.Model):
    """An image that both models trained on, or were tested on."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="images", db_index=False)
    image = models.ForeignKey(Case, models.PROTECT, related_name="+")
    is_test = models.BooleanField()
    scores = models.JSONField(default=dict, help_text="By question: each model's probability, and the test truth.")
    distance = models.PositiveSmallIntegerField(default=0, help_text="On how many questions the models differ.")
    criteria_distance = models.PositiveSmallIntegerField(default=0, help_text="On how many criteria.")
    only = models.TextField(
        default="",
        help_text='Where one model alone says yes: " 0a 3b " is A to the first question and B to the fourth.',
    )

    class Meta:
        indexes = [
            models.Index(fields=["experiment", "-distance", "image"], condition=Q(distance__gt=0), name="disagreements")
        ]
        constraints = [models.UniqueConstraint(fields=["experiment", "image"], name="image_once_per_experiment")]

    def __str__(self) -> str:
        return f"image {self.image_id} of experiment {self.experiment_id}"


class TrainedModel(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="trained", db_index=False)
    side = models.CharField(max_length=1, choices=[(side, side.upper()) for side in SIDES])
    card = models.JSONField()
    withdrawn_at = models.DateTimeField(null=True, help_text="When consent was withdrawn for an image that it learned.")
    is_enabled = models.BooleanField(default=False, help_text="Whether it scores referrals.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["experiment", "side"], name="model_per_side"),
            models.UniqueConstraint(fields=["is_enabled"], condition=Q(is_enabled=True), name="one_enabled_model"),
            models.CheckConstraint(condition=Q(is_enabled=False) | Q(withdrawn_at=None), name="withdrawn_model_is_off"),
        ]

    def __str__(self) -> str:
        return f"{self.experiment.study.slug}-{self.experiment.number}{self.side}"

    @property
    def path(self) -> str:
        return f"models/{self.experiment_id}{self.side}.zip"

    @property
    def protocol(self) -> Protocol:
        return Protocol.from_dict(self.card["protocol"])

    @property
    def measures(self) -> "Measures":
        from concordance.learning.results import Measures  # loads SciPy, which most commands never need

        return from_json(Measures, self.card)

    def may_be_guessing(self, key: str) -> bool:
        """Whether it did not clearly beat chance at this question, on its own training labels."""
        return self.measures.questions[key].may_be_guessing

    @property
    def bcc_key(self) -> str | None:
        """The output that is the probability of BCC: a question of that name, or that answer to the diagnosis."""
        names = BCC.diagnosis_names
        found = (
            question.key
            for question in self.protocol.questions
            if question.key.rpartition("=")[2].casefold() in names or question.label.casefold() in names
        )
        return next(found, None)


class Suggestion(models.Model):
    """What a model makes of one picture. It goes when the picture is purged."""

    file = models.ForeignKey(ImageFile, models.CASCADE, related_name="suggestions", db_index=False)
    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="+")
    findings = models.JSONField(help_text="By question: its probability, whether that means present, and a heat map.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "model"], name="suggestion_per_picture_and_model")]

    def __str__(self) -> str:
        return f"suggestion {self.pk}"

    @property
    def bcc(self) -> dict:
        return self.findings[self.model.bcc_key]
