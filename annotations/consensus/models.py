from django.conf import settings
from django.db import models
from django.utils import timezone

from annotations.studies.models import Case, Import, Study


class Result(models.Model):
    """The newest analysis of a study. Derived data: a worker can always make it again.

    It is a full fit at `fitted_revision`, followed from there to `revision`. It is settled while the two are equal.
    """

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="result")
    revision = models.PositiveBigIntegerField()
    format = models.PositiveSmallIntegerField(default=1)  # not RESULT_FORMAT, so raising that needs no migration
    method = models.CharField(max_length=20)
    protocol_json = models.TextField()
    raters = models.JSONField(help_text="Names, in the order that the parts index them.")
    computed_at = models.DateTimeField(default=timezone.now)
    fitted_revision = models.PositiveBigIntegerField(default=0)
    fitted_at = models.DateTimeField(null=True)
    fit_seconds = models.FloatField(default=0, help_text="Of CPU time.")
    fitted_weight = models.FloatField(default=0, help_text="The study's `Size.weight` then.")
    statistics_json = models.TextField(help_text="Less those of raters and pairs. As text, since jsonb reorders keys.")
    counts = models.BinaryField(default=b"", help_text="What `Running` needs for those, and to follow new readings.")
    review = models.JSONField(help_text="What awaits adjudication; see `review.py`.")

    def __str__(self) -> str:
        return f"study {self.study_id} at revision {self.revision}"


class ResultPart(models.Model):
    """The readings and consensus of a run of image numbers, so that a page loads only the images that it shows.

    As fitted, or else `is_recent`: only the images that have been read since, as they now stand.
    """

    result = models.ForeignKey(Result, models.CASCADE, related_name="parts", db_index=False)
    index = models.PositiveIntegerField()
    is_recent = models.BooleanField(default=False)
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result", "index", "is_recent"], name="part_per_index")]

    def __str__(self) -> str:
        return f"part {self.index}"


class PictureFit(models.Model):
    """What was last learned from the pictures, for an image-aided consensus. Derived data, as a `Result` is."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="picture_fit")
    revision = models.PositiveBigIntegerField(help_text="The study's last, for which learning again would give this.")
    digest = models.CharField(max_length=64, help_text="Of the votes, pictures and groups that it learned from.")
    learned_at = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField(help_text="Less the time to look at new pictures.")

    def __str__(self) -> str:
        return f"pictures of study {self.study_id}"


class PictureScores(models.Model):
    """Its evidence on a run of image numbers, a row for each number."""

    fit = models.ForeignKey(PictureFit, models.CASCADE, related_name="parts", db_index=False)
    index = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fit", "index"], name="scores_per_index")]

    def __str__(self) -> str:
        return f"scores {self.index}"


class Decision(models.Model):
    """An adjudicator's answer. It overrides the inferred one in the final ground truth, and changes no reading.

    A later decision adds a row. One with a blank answer takes the earlier back.
    """

    study = models.ForeignKey(Study, models.PROTECT, related_name="decisions")
    image = models.ForeignKey(Case, models.PROTECT, related_name="decisions")
    question = models.CharField(max_length=255)
    answer = models.TextField(blank=True, help_text="A level of the question.")
    reason = models.CharField(max_length=500)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    is_current = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["image", "question"], condition=models.Q(is_current=True), name="one_current_decision"
            )
        ]

    def __str__(self) -> str:
        return f"decision {self.pk}"


class PredictionSet(models.Model):
    """A model's answers, uploaded for comparison. No statistic or consensus depends on them."""

    MAX_NAME_LENGTH = 80

    study = models.ForeignKey(Study, models.CASCADE, related_name="prediction_sets", db_index=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    description = models.TextField(help_text="How the table was read.")
    images = models.PositiveIntegerField()
    questions = models.JSONField(help_text="The key and levels of each column of `data`.")
    data = models.BinaryField(help_text="Compressed 16-bit codes, a row per image number.")
    chances = models.BinaryField(null=True, help_text="Likewise, as 64-bit floats, the probability of each level.")
    source = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="prediction_sets")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="predictions_per_name")]

    def __str__(self) -> str:
        return self.name
