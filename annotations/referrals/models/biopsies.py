from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations.diagnoses.models import CLASS_LABELS
from annotations.referrals.models.opinions import MAX_TEXT
from concordance.report.language import clinical_term


class Histology(models.TextChoices):
    """The broad group of a result."""

    BCC = "bcc", _("Basal cell carcinoma")
    SCC = "scc", _("Squamous cell carcinoma")
    MELANOMA = "melanoma", _("Melanoma")
    OTHER_MALIGNANT = "other_malignant", _("Other malignant")
    ACTINIC_KERATOSIS = "actinic_keratosis", _("Actinic keratosis")
    SEBORRHOEIC_KERATOSIS = "seborrhoeic_keratosis", _("Seborrhoeic keratosis")
    NEVUS = "nevus", _("Nevus")
    OTHER_BENIGN = "other_benign", _("Other benign")
    OTHER = "other", _("Other premalignant or uncertain")
    INCONCLUSIVE = "inconclusive", _("Inconclusive")


class Biopsy(models.Model):
    """A correction adds a row. A result that is only a broad group has no diagnosis or code."""

    referral = models.ForeignKey("Referral", models.PROTECT, related_name="biopsies")
    result = models.CharField(_("result"), max_length=30, choices=Histology)
    diagnosis = models.CharField(max_length=200, blank=True)
    diagnosis_key = models.CharField(max_length=60, blank=True)
    code = models.CharField(max_length=8, blank=True)
    diagnosis_class = models.CharField(max_length=15, choices=CLASS_LABELS, blank=True)
    urgent = models.BooleanField(default=False, help_text="The list marked its diagnosis as urgent.")
    note = models.TextField(_("note"), max_length=MAX_TEXT, blank=True)
    letter = models.ForeignKey(
        "Letter",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="The reply when the case's first result came, so that hindsight changes no figure.",
    )
    missed = models.BooleanField(default=False, help_text="It is a cancer that this reply did not suspect.")
    is_current = models.BooleanField(default=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    recorded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["referral"], condition=Q(is_current=True), name="one_current_biopsy")
        ]

    def __str__(self) -> str:
        return f"biopsy {self.pk}"

    @property
    def title(self) -> str:
        return clinical_term(self.diagnosis) or self.get_result_display()
