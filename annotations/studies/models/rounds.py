"""A study's rounds, and what each shows to raters."""

from datetime import timedelta

from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotations.studies.models.cases import Case
from annotations.studies.models.sources import source_field
from annotations.studies.models.study import Study


class Timing(models.TextChoices):
    AT_ONCE = "at-once", _("Straight after each case")
    WASHOUT = "washout", _("After a washout")
    AFTERWARDS = "afterwards", _("Once the rater has finished the round before")
    IMPORTED = "imported", _("Read elsewhere, and imported")


class AdviceKind(models.TextChoices):
    MODEL = "model", _("A model’s predictions")
    VOTES = "votes", _("The panel’s anonymous votes, on disputed cases only")


class Round(models.Model):
    """One pass over a study's cases. Blind repeats lie within it. The first has no `timing` and no `advice`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rounds", db_index=False)
    number = models.PositiveSmallIntegerField(help_text="1, 2, 3... within the study.")
    name = models.CharField(max_length=60, blank=True)
    pictures = models.JSONField(default=list, help_text="The kinds of picture that raters see. If none, all.")
    fields = models.JSONField(default=list, help_text="The names of the case's fields that raters see.")
    timing = models.CharField(max_length=10, choices=Timing, blank=True)
    washout_days = models.FloatField(default=0)
    counterbalanced = models.BooleanField(default=False, help_text="Half the raters read it before the first round.")
    advice = models.CharField(max_length=5, choices=AdviceKind, blank=True)
    basis = models.JSONField(default=dict, help_text="The model's name, or what made a case disputed.")
    source = source_field()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="round_per_number")]

    def __str__(self) -> str:
        return self.name or gettext("Round %d") % self.number

    @property
    def key(self) -> str:
        """Its name in tables and JSON, which never change with the language."""
        return self.name or str(self.number)

    @property
    def washout(self) -> timedelta:
        return timedelta(days=self.washout_days)

    @property
    def is_read_here(self) -> bool:
        return self.timing != Timing.IMPORTED


class Advice(models.Model):
    """What a round shows beside one case, fixed when the round is added. It covers only the cases that have some."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="advice_rows", db_index=False)
    image = models.ForeignKey(Case, models.CASCADE, related_name="+")
    shown = models.JSONField(
        help_text="By question: a model's `answer` and `probability`, or the `votes` for each answer."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "image"], name="advice_per_case")]

    def __str__(self) -> str:
        return f"advice on case {self.image_id}"
