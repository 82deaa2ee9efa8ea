"""What reviewers and pathologists said of a referral. Nothing here is ever edited."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from concordance.protocol.shipped.bcc import BCC_PROTOCOL

CLINIC_PROTOCOL = BCC_PROTOCOL
MAX_TEXT = 10_000


class Outcome(models.TextChoices):
    REASSURE = "reassure", _("Reassure")
    TREAT = "treat", _("Treat in primary care")
    MONITOR = "monitor", _("Monitor")
    CLINIC = "clinic", _("See in clinic")
    BIOPSY = "biopsy", _("Biopsy or excise")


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

    answers = models.JSONField(help_text="By question of the BCC protocol: 1, 0, or null for cannot assess.")
    diagnosis = models.CharField(_("diagnosis"), max_length=200, blank=True)
    confidence = models.PositiveSmallIntegerField(_("confidence"), choices=Confidence, null=True, blank=True)
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome)
    advice = models.TextField(_("advice"), max_length=MAX_TEXT, blank=True)
    urgent = models.BooleanField(_("urgent"), default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["referral", "author"], name="opinion_per_reviewer")]

    def __str__(self) -> str:
        return f"opinion {self.pk}"


class Addendum(models.Model):
    """A signed note on one's own opinion. It may replace the diagnosis or the outcome."""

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


class Histology(models.TextChoices):
    BCC = "bcc", _("Basal cell carcinoma")
    SCC = "scc", _("Squamous cell carcinoma")
    MELANOMA = "melanoma", _("Melanoma")
    OTHER_MALIGNANT = "other_malignant", _("Other malignant")
    ACTINIC_KERATOSIS = "actinic_keratosis", _("Actinic keratosis")
    SEBORRHOEIC_KERATOSIS = "seborrhoeic_keratosis", _("Seborrhoeic keratosis")
    NEVUS = "nevus", _("Nevus")
    OTHER_BENIGN = "other_benign", _("Other benign")
    INCONCLUSIVE = "inconclusive", _("Inconclusive")


class Biopsy(models.Model):
    """A correction adds a row."""

    referral = models.ForeignKey("Referral", models.PROTECT, related_name="biopsies")
    result = models.CharField(_("result"), max_length=30, choices=Histology)
    note = models.TextField(_("note"), max_length=MAX_TEXT, blank=True)
    is_current = models.BooleanField(default=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    recorded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["referral"], condition=Q(is_current=True), name="one_current_biopsy")
        ]

    def __str__(self) -> str:
        return f"biopsy {self.pk}"
