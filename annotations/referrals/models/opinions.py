"""What reviewers gave, as they gave it. Nothing here is ever edited. A `Letter` holds what it came to."""

from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.referrals.statements import Statement

if TYPE_CHECKING:
    from annotations.referrals.models.letters import Letter

MAX_TEXT = 10_000


class Outcome(models.TextChoices):
    REASSURE = "reassure", _("Reassure")
    TREAT = "treat", _("Treat in primary care")
    MONITOR = "monitor", _("Monitor")
    CLINIC = "clinic", _("See in clinic")
    BIOPSY = "biopsy", _("Biopsy or excise")


VISITS = (Outcome.CLINIC, Outcome.BIOPSY)  # a specialist will see the lesion


class Confidence(models.IntegerChoices):
    VERY_LOW = 1, _("Very low")
    LOW = 2, _("Low")
    MODERATE = 3, _("Moderate")
    HIGH = 4, _("High")
    VERY_HIGH = 5, _("Very high")


class Opinion(models.Model):
    referral = models.ForeignKey("Referral", models.PROTECT, related_name="opinions", db_index=False)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    signature = models.TextField(help_text="The author's name when they signed.")
    signed_at = models.DateTimeField(default=timezone.now)
    blind = models.BooleanField(default=True, help_text="The author had been shown no other opinion, and no biopsy.")

    protocol = models.JSONField(null=True, help_text="The questions that were answered, as they were asked.")
    answers = models.JSONField(help_text="By question: 1, 0, or null for cannot assess.")
    diagnosis = models.CharField(_("diagnosis"), max_length=200, blank=True)
    confidence = models.PositiveSmallIntegerField(_("confidence"), choices=Confidence, null=True, blank=True)
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome)
    advice = models.TextField(_("advice"), max_length=MAX_TEXT, blank=True)
    urgent = models.BooleanField(_("urgent"), default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["referral", "author"], name="opinion_per_reviewer")]

    def __str__(self) -> str:
        return f"opinion {self.pk}"

    @property
    def letter(self) -> "Letter":
        """Its latest. Prefetch `letters` to ask this of several."""
        return list(self.letters.all())[-1]

    @property
    def statement(self) -> Statement:
        return self.letter.statement

    @property
    def first_statement(self) -> Statement:
        return self.letters.all()[0].statement


class Addendum(models.Model):
    """A signed correction of one's own opinion. A blank diagnosis or outcome was not given."""

    opinion = models.ForeignKey(Opinion, models.PROTECT, related_name="addenda")
    text = models.TextField(_("addendum"), max_length=MAX_TEXT)
    diagnosis = models.CharField(_("diagnosis"), max_length=200, blank=True)
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome, blank=True)
    signed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"addendum {self.pk}"


class Consultation(models.Model):
    """A request for a second opinion. It ends when the colleague signs or declines, or the case is closed."""

    referral = models.ForeignKey("Referral", models.PROTECT, related_name="consultations")
    colleague = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    asked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["colleague", "referral"], condition=Q(ended_at=None), name="one_open_consultation"
            )
        ]

    def __str__(self) -> str:
        return f"consultation {self.pk}"
