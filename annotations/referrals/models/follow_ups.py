from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Concern(models.TextChoices):
    DISPUTED = "disputed", _("Opinions differ")
    UNREAD = "unread", _("New information")
    UNOPENED = "unopened", _("Urgent news not opened")
    BIOPSY_AWAITED = "biopsy_awaited", _("Biopsy result awaited")


class FollowUp(models.Model):
    """Something that must not be forgotten, whatever the case's state. The row goes when a person has dealt with it."""

    referral = models.ForeignKey("Referral", models.PROTECT, related_name="follow_ups", db_index=False)
    concern = models.CharField(max_length=15, choices=Concern)
    since = models.DateTimeField(default=timezone.now)
    remind_at = models.DateTimeField(null=True, db_index=True, help_text="Null after the last reminder.")
    reminders = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["referral", "concern"], name="follow_up_per_concern")]
        indexes = [models.Index(fields=["concern", "since"], name="follow_ups_by_age")]

    def __str__(self) -> str:
        return self.concern
