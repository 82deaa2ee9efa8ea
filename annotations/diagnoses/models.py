from django.db import models
from django.utils.translation import gettext_lazy as _

from concordance.vocabulary import MAX_LETTERS, DiagnosisClass

CLASS_LABELS = {
    DiagnosisClass.MALIGNANT.value: _("Malignant"),
    DiagnosisClass.PREMALIGNANT.value: _("Premalignant"),
    DiagnosisClass.BENIGN.value: _("Benign"),
    DiagnosisClass.INFLAMMATORY.value: _("Inflammatory"),
    DiagnosisClass.UNCERTAIN.value: _("Uncertain"),
}
CLASS_CHOICES = list(CLASS_LABELS.items())


class Entry(models.Model):
    """An admin's own diagnosis, or their version of the shipped one that has this key. None is ever deleted."""

    key = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=MAX_LETTERS)
    synonyms = models.JSONField(default=list)
    code = models.CharField(max_length=8)
    diagnosis_class = models.CharField(max_length=15, choices=CLASS_LABELS)
    urgent = models.BooleanField(default=False)
    within = models.SlugField(max_length=60, blank=True, help_text="The key of a wider diagnosis that includes it.")
    borders = models.JSONField(default=list, help_text="Keys of those that its names mention: it may be one of them.")
    retired = models.BooleanField(default=False, help_text="It is no longer offered, but is still recognised.")

    def __str__(self) -> str:
        return self.name
